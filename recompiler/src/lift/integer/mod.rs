//! Integer instructions. A 64-bit value stays a pair of words, as the guest has it.

mod add;
mod bits;
mod compare;
mod exact;
mod logic;
mod multiply;
mod shift;
mod video;

pub(super) use self::multiply::PartialProducts;
