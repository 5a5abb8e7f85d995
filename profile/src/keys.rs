//! Names that can be of either of two kinds.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Feature, Limit, Workaround};

macro_rules! either {
    ($(#[$doc:meta])* $name:ident { $($(#[$kind_doc:meta])* $kind:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum $name { $($(#[$kind_doc])* $kind($kind),)* }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self { $(Self::$kind(key) => key.fmt(formatter),)* }
            }
        }

        $(
            impl From<$kind> for $name {
                fn from(key: $kind) -> Self {
                    Self::$kind(key)
                }
            }

            impl PartialEq<$kind> for $name {
                fn eq(&self, key: &$kind) -> bool {
                    *self == Self::$kind(*key)
                }
            }
        )*
    };
}

either! {
    /// A feature or a workaround. It indexes a [`Profile`](crate::Profile).
    Flag {
        /// A feature.
        Feature,
        /// A workaround.
        Workaround,
    }
}

either! {
    /// Why a translation took a slower path.
    Fallback {
        /// The host lacks this feature.
        Feature,
        /// The program does not fit this limit.
        Limit,
    }
}

impl Flag {
    /// Every feature, then every workaround.
    pub fn all() -> impl Iterator<Item = Self> {
        let features = Feature::ALL.iter().copied().map(Self::from);
        features.chain(Workaround::ALL.iter().copied().map(Self::from))
    }

    /// The flags that only earlier releases had, each as its table, its key, and the flag that it now turns on.
    pub fn retired() -> impl Iterator<Item = (&'static str, &'static str, Option<Self>)> {
        let features = Feature::RETIRED.iter();
        let workarounds = Workaround::RETIRED.iter();
        (features.map(|&(key, heir)| ("features", key, heir.map(Self::from))))
            .chain(workarounds.map(|&(key, heir)| ("workarounds", key, heir.map(Self::from))))
    }
}
