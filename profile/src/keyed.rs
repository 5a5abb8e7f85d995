//! Structs whose fields have one type, each with an enum that names the fields.

/// Declares the struct and the enum. Both are stored by the fields' names.
///
/// Profiles are stored, so one may lack a field that was added after it. It then takes the value
/// after the field's `=`, which must keep the meaning that the profile had, or else `missing`.
macro_rules! keyed {
    (
        $(#[$doc:meta])* $name:ident, $key:ident: $value:ty, missing $missing:expr,
        { $($(#[$field_doc:meta])* $field:ident $(= $assumed:expr)?,)* }
        $(upgrade $upgrade:expr)?
    ) => { pastey::paste! {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct $name { $($(#[$field_doc])* pub $field: $value,)* }

        #[doc = concat!("Names a field of [`", stringify!($name), "`], and indexes it.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $key { $($(#[$field_doc])* [<$field:camel>],)* }

        impl $key {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::[<$field:camel>],)*];

            /// Its key in a profile file.
            pub const fn key(self) -> &'static str {
                match self { $(Self::[<$field:camel>] => stringify!($field),)* }
            }
        }

        impl std::fmt::Display for $key {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.key())
            }
        }

        impl $name {
            /// Each field with its name.
            pub fn iter(&self) -> impl Iterator<Item = ($key, $value)> + use<> {
                [$(($key::[<$field:camel>], self.$field),)*].into_iter()
            }
        }

        impl std::ops::Index<$key> for $name {
            type Output = $value;

            #[inline]
            fn index(&self, key: $key) -> &$value {
                match key { $($key::[<$field:camel>] => &self.$field,)* }
            }
        }

        impl std::ops::IndexMut<$key> for $name {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $value {
                match key { $($key::[<$field:camel>] => &mut self.$field,)* }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.iter().map(|(key, value)| (key.key(), value)))
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use serde::de::Error;
                const KEYS: &[&str] = &[$(stringify!($field),)*];
                let mut stored = std::collections::BTreeMap::<String, $value>::deserialize(deserializer)?;
                $($upgrade(&mut stored);)?
                let fields = Self {$(
                    $field: stored.remove(stringify!($field))$(.or(Some($assumed)))?.or($missing)
                        .ok_or_else(|| D::Error::missing_field(stringify!($field)))?,
                )*};
                stored.keys().next().map_or(Ok(fields), |key| Err(D::Error::unknown_field(key, KEYS)))
            }
        }
    }};
}

/// Declares a set of flags. One that a stored profile lacks is off, unless it is written `name = true`.
///
/// `retired` lists the flags of earlier releases, each as `old => Some(Self::New)` with the flag that now
/// does its job, or as `old => None` if the job is now always done.
macro_rules! flags {
    (
        $(#[$doc:meta])* $name:ident, $key:ident
        { $($(#[$field_doc:meta])* $field:ident $(= $assumed:expr)?,)* }
        $(retired { $($retired:ident => $heir:expr,)* })?
    ) => {
        $crate::keyed::keyed! {
            $(#[$doc])* #[derive(Default)] $name, $key: bool, missing Some(false),
            { $($(#[$field_doc])* $field $(= $assumed)?,)* }
            upgrade $name::pass_on_retired
        }

        impl $key {
            /// The keys that only earlier releases had, each with the flag that it now turns on.
            pub const RETIRED: &[(&str, Option<Self>)] = &[$($((stringify!($retired), $heir),)*)?];
        }

        impl $name {
            /// Every flag set.
            pub const ALL: Self = Self { $($field: true,)* };
            /// No flag set.
            pub const NONE: Self = Self { $($field: false,)* };

            /// The first flag that `other` lacks.
            #[inline]
            pub fn first_missing_from(&self, other: &Self) -> Option<$key> {
                if self.intersection(other) == *self {
                    return None;
                }
                self.iter().find_map(|(key, is_set)| (is_set && !other[key]).then_some(key))
            }

            /// The flags that either has.
            pub fn union(&self, other: &Self) -> Self {
                Self { $($field: self.$field || other.$field,)* }
            }

            /// The flags that both have.
            #[inline]
            pub fn intersection(&self, other: &Self) -> Self {
                Self { $($field: self.$field && other.$field,)* }
            }

            fn pass_on_retired(stored: &mut std::collections::BTreeMap<String, bool>) {
                for &(retired, heir) in $key::RETIRED {
                    if let (Some(true), Some(heir)) = (stored.remove(retired), heir) {
                        stored.insert(heir.key().into(), true);
                    }
                }
            }
        }

        impl FromIterator<$key> for $name {
            fn from_iter<I: IntoIterator<Item = $key>>(keys: I) -> Self {
                let mut flags = Self::default();
                keys.into_iter().for_each(|key| flags[key] = true);
                flags
            }
        }
    };
}

pub(crate) use {flags, keyed};
