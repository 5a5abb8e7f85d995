//! Finds the two subroutines with which NVN enters and leaves a fragment's critical section.
//!
//! Each first calls a routine that elects a lane. One then polls memory until the warp's ordering
//! ticket comes up; the other fences and advances the counter. No host has that memory, so taken
//! literally the first would wait for ever.

use heaviside_isa::{Instruction, Opcode, Operation, Predicate, SpecialRegister};

use super::code::{Code, Word, instruction_words};

/// Neither subroutine is longer than this.
const MOST_WORDS: Word = 48;

/// What a subroutine does for the interlock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interlock {
    Begin,
    End,
}

fn instructions(code: &Code, words: std::ops::Range<Word>) -> impl Iterator<Item = Instruction> {
    instruction_words(words).filter_map(|word| code.instruction(word))
}

/// Whether the code before `end` reads the ordering ticket, which only the interlock has a use for.
pub(super) fn reads_ticket(code: &Code, end: Word) -> bool {
    instructions(code, 0..end).any(|instruction| {
        matches!(instruction.operation(), Some(Operation::S2r(read)) if read.register == SpecialRegister::ORDERING_TICKET)
    })
}

/// The part of the interlock that the subroutine at `entry` has the shape of, if either.
pub(super) fn shape_of(code: &Code, entry: Word) -> Option<Interlock> {
    let mut body = instructions(code, entry..entry.saturating_add(MOST_WORDS));
    body.next().filter(|first| first.opcode() == Opcode::Cal)?;
    let [mut loads, mut branches, mut fences, mut counts] = [false; 4];
    for instruction in body {
        use Opcode::*;
        match instruction.opcode() {
            Ret if instruction.guard() == Predicate::TRUE => {
                return match (loads, branches, fences, counts) {
                    (true, true, _, false) => Some(Interlock::Begin),
                    (false, false, true, true) => Some(Interlock::End),
                    _ => None,
                };
            }
            Ldg => loads = true,
            Bra => branches = true,
            Membar => fences = true,
            Red => counts = true,
            Ret | Nop | Depbar | Mov | S2r | Vote | Popc | Flo | Shr | Lop | Xmad | Isetp
            | Psetp => {}
            _ => return None,
        }
    }
    None
}
