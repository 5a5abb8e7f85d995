//! The terms in which both the lifter and the passes speak of guest memory. Nothing here reads a profile.

mod atomic;
pub(crate) mod bank;
mod last;
mod location;
mod offset;
mod pairs;
pub(crate) mod provenance;
mod transfer;
mod update;
mod writer;

use heaviside_ir::Value;
pub(crate) use heaviside_ir::{Caching, GuestAccess as Access, GuestAction as Action};

pub(crate) use self::atomic::{host_operation, next_wide, next_word};
pub(crate) use self::last::Last;
pub(crate) use self::location::Location;
pub(crate) use self::offset::{Offset, first_bit, narrow_part};
pub(crate) use self::pairs::{Wide, add_wide, displace, is_less_wide, subtract_wide};
pub(crate) use self::writer::{
    Memory, Recent, Storage, declare_buffer, find_buffer, result_of_chosen,
};

/// The bytes that a constant buffer can have.
pub(crate) const BANK_BYTES: u32 = 1 << 16;
/// The number of constant buffers that a stage has.
pub(crate) const BANKS: u8 = 18;

/// What an access reads or writes, lowest word first. Unused ones are absent.
pub(crate) type Words = [Value; 4];

pub(crate) const NO_WORDS: Words = [Value::NONE; 4];

/// The words that `word` gives for the positions below `count`.
#[inline(always)]
pub(crate) fn first_words(count: usize, mut word: impl FnMut(usize) -> Value) -> Words {
    let mut words = NO_WORDS;
    for (position, slot) in words.iter_mut().enumerate().take(count) {
        *slot = word(position);
    }
    words
}
