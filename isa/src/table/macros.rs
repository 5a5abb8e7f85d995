//! What the table's entries expand to.

/// Declares a struct for each opcode, with its description, decoder and encoder.
macro_rules! instructions {
    ($(
        $(#[$meta:meta])*
        $name:ident $syntax:literal $([$($shared_rule:expr),*])? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty = $place:expr,)*
        } forms {
            $($top:literal $([$($rule:expr),*])? $($form_syntax:literal)? $({ $($moved:ident: $new_place:expr),* })?,)*
        } $(=> writes($adjust:expr))?
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            $(#[doc = glossary!($field)] $(#[$field_meta])* pub $field: $type,)*
        }

        // Which of these warnings arise depends on the entry: it may have no field, or move them all.
        #[allow(clippy::needless_update, unused_assignments, unused_variables)]
        const _: () = {
            struct Layout {
                $($field: Field,)*
            }

            const USUAL: Layout = Layout { $($field: $place,)* };
            const SHARED_RULES: &[Rule] = &[$($($shared_rule),*)?];

            impl Layout {
                const fn to_array(&self) -> [Field; <[&str]>::len(&[$(stringify!($field)),*])] {
                    [$(self.$field),*]
                }

                const fn rare_bits(&self) -> u64 {
                    0 $(| if crate::form::is_rare(stringify!($field)) { self.$field.mask() } else { 0 })*
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn read(&self, word: u64) -> Option<$name> {
                    Some($name { $($field: Value::from_raw(self.$field.read(word)?)?,)* })
                }
            }

            impl crate::Fields for $name {
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn visit<const ONLY_PLAIN: bool, R>(instruction: crate::Instruction, visit: impl FnOnce(Self) -> R) -> Option<R> {
                    let mut later_forms = instruction.form_of(crate::Opcode::$name)?;
                    $(
                        let Some(rest) = later_forms.checked_sub(1) else {
                            const LAYOUT: &Layout = &Layout { $($($moved: $new_place,)*)? ..USUAL };
                            let refused = if ONLY_PLAIN { const { LAYOUT.rare_bits() } } else { 0 };
                            if instruction.bits() & refused != 0 {
                                return None;
                            }
                            return Some(visit(LAYOUT.read(instruction.bits() & !refused)?));
                        };
                        later_forms = rest;
                    )*
                    None
                }
            }

            impl $name {
                pub(super) const DESCRIPTION: Description = Description {
                    syntax: $syntax,
                    fields: &[$((stringify!($field), <$type>::KIND)),*],
                    forms: &[$({
                        const LAYOUT: &Layout = &Layout { $($($moved: $new_place,)*)? ..USUAL };
                        Form::new(
                            $top,
                            [SHARED_RULES, &[$($($rule),*)?]],
                            concat!($($form_syntax)?),
                            &const { LAYOUT.to_array() },
                            Readers {
                                operation: |word| Some(Operation::$name(LAYOUT.read(word)?)),
                                writes: |word| LAYOUT.read(word).map_or(Writes::NONE, Self::writes),
                            },
                        )
                    }),*],
                };

                pub(super) fn to_raw(self) -> Vec<Option<u64>> {
                    Vec::from([$(Some(self.$field.to_raw())),*])
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn writes(self) -> Writes {
                    let writes = Writes::NONE$(.with(const { Role::of(stringify!($field)) }, self.$field.to_raw()))*;
                    $(
                        let adjust: fn(Self, Writes) -> Writes = $adjust;
                        let writes = adjust(self, writes);
                    )?
                    writes
                }
            }
        };
    )*};
}

/// Gathers the families' structs into [`Opcode`](crate::Opcode) and [`Operation`](crate::Operation).
macro_rules! opcodes {
    ($($family:ident: $($name:ident)*;)*) => {
        /// A struct of operands and modifiers for each opcode.
        pub mod op {
            $(pub use super::$family::{$($name),*};)*
        }

        /// An instruction's identity, whichever form its operands take.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $($(#[doc = concat!("See [`op::", stringify!($name), "`].")] $name,)*)*
        }

        /// An opcode with its operands and modifiers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation {
            $($(#[doc = concat!("See [`op::", stringify!($name), "`].")] $name(op::$name),)*)*
        }

        impl Opcode {
            /// Every opcode, by family.
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];

            /// NVIDIA's name, such as `FADD`.
            pub fn mnemonic(self) -> &'static str {
                self.description().mnemonic()
            }

            pub(crate) const fn description(self) -> &'static crate::form::Description {
                match self {
                    $($(Self::$name => &op::$name::DESCRIPTION,)*)*
                }
            }
        }

        impl Operation {
            /// Which instruction this is.
            #[inline]
            pub fn opcode(&self) -> Opcode {
                match self {
                    $($(Self::$name(_) => Opcode::$name,)*)*
                }
            }

            pub(crate) fn to_raw(self) -> Vec<Option<u64>> {
                match self {
                    $($(Self::$name(operation) => operation.to_raw(),)*)*
                }
            }
        }
    };
}
