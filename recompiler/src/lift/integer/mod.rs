//! Integer instructions. A 64-bit value stays a pair of words, as the guest has it.

mod add;
mod bits;
mod compare;
mod logic;
mod multiply;
mod shift;
mod video;
mod wide;

pub(super) use self::multiply::PartialProducts;
