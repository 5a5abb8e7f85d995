//! The enumerations that instructions' modifiers decode to.

/// Declares enumerations, each variant with its raw value and its spelling.
/// A spelling in parentheses is accepted but not printed.
macro_rules! modifiers {
    ($(
        $(#[$meta:meta])*
        $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $value:literal $spelling:literal,)* }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name {
            $($(#[$variant_meta])* #[doc = concat!("Spelled `", $spelling, "`.")] $variant = $value,)*
        }

        impl crate::field::Value for $name {
            const KIND: crate::field::Kind = crate::field::Kind::Choice(&[$(($value, $spelling),)*]);

            #[inline]
            fn from_raw(raw: u64) -> Option<Self> {
                // A table, as a match on values with gaps becomes an indirect jump.
                const VARIANTS: [Option<$name>; ($($value |)* 0usize) + 1] = {
                    let mut variants = [None; _];
                    $(variants[$value] = Some($name::$variant);)*
                    variants
                };
                *VARIANTS.get(usize::try_from(raw).ok()?)?
            }

            #[inline]
            fn to_raw(self) -> u64 {
                self as u64
            }
        }
    )*};
}

mod arithmetic;
mod control;
mod graphics;
mod memory;

pub use arithmetic::*;
pub use control::*;
pub use graphics::*;
pub use memory::*;
