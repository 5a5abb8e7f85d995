//! The layout of code: groups of a scheduling word and three instructions.
//!
//! Offsets count from the first byte of code, after the program header if there is one.

use crate::{ConditionCode, Instruction, Operation, Predicate, Target};

/// The bytes in an instruction or a scheduling word.
pub const WORD_SIZE: u32 = 8;

/// The bytes in a scheduling word and its three instructions.
pub const GROUP_SIZE: u32 = 32;

/// The bits of a scheduling word that belong to each instruction.
const CONTROL_BITS: u32 = 21;

/// Where an instruction's three reuse flags lie among its bits.
const REUSE_SHIFT: u32 = 17;

/// A scheduling word with the longest stall and no scoreboard for each instruction.
pub(crate) const DEFAULT_SCHEDULE: u64 =
    0x7ef | 0x7ef << CONTROL_BITS | 0x7ef << (2 * CONTROL_BITS);

/// Where the bits of the instruction at `offset` lie in its scheduling word.
pub(crate) const fn control_shift(offset: u32) -> u32 {
    (offset % GROUP_SIZE / WORD_SIZE - 1) * CONTROL_BITS
}

/// Where the reuse flags of the instruction at `offset` lie in its scheduling word.
pub(crate) const fn reuse_shift(offset: u32) -> u32 {
    control_shift(offset) + REUSE_SHIFT
}

/// Whether the word at `offset` holds scheduling data, not an instruction.
#[inline]
pub const fn is_scheduling_word(offset: u32) -> bool {
    offset.is_multiple_of(GROUP_SIZE)
}

/// The offset of the first instruction after the word at `offset`.
#[inline]
pub const fn next_instruction(offset: u32) -> u32 {
    let next = offset.wrapping_add(WORD_SIZE);
    if is_scheduling_word(next) { next.wrapping_add(WORD_SIZE) } else { next }
}

/// Whether `word`, at `offset`, is the branch to itself with which compilers close a program.
/// The first instruction of a group may branch to its scheduling word instead.
pub fn is_closing_branch(word: u64, offset: u32) -> bool {
    let Some(instruction) = Instruction::decode(word) else { return false };
    let Some(Operation::Bra(branch)) = instruction.operation() else { return false };
    let Target::Relative(distance) = branch.target else { return false };
    let target = offset.wrapping_add(WORD_SIZE).wrapping_add_signed(distance);
    instruction.guard() == Predicate::TRUE
        && branch.condition == ConditionCode::True
        && (target == offset || is_scheduling_word(target) && next_instruction(target) == offset)
}
