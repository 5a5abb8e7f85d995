//! Which registers a fragment program without a header leaves as its results.

use heaviside_isa::{Instruction, Opcode, ProgramHeader, Source};

use crate::code::instructions;

/// The results, in the header's terms.
pub(super) struct Results {
    pub(super) targets: u32,
    pub(super) writes_depth: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Register {
    Untouched,
    Read,
    /// Written, and not read since. The number is of the registers written together.
    Unread(u8),
}

/// Compilers remove dead code, so a value that nothing reads is a result. Each target has four
/// registers from `R0` up, and the depth is in the second register after the last target's.
pub(super) fn results(code: &[u8]) -> Results {
    let mut registers = [Register::Untouched; 260];
    for (_, instruction) in instructions(code) {
        for source in instruction.sources() {
            if let Source::Register(first) = source {
                let vector = &mut registers[first.0.into()..][..vector_length(instruction)];
                vector
                    .iter_mut()
                    .filter(|it| **it != Register::Untouched)
                    .for_each(|it| *it = Register::Read);
            }
        }
        for (first, count) in instruction.writes().registers {
            registers[first.0.into()..][..count.into()].fill(Register::Unread(count));
        }
    }
    let is_result = |register: &Register| matches!(register, Register::Unread(_));
    let groups = &registers.as_chunks::<4>().0[..=ProgramHeader::COLOR_TARGETS as usize];
    // A register that is read later may be a result too, so the first target is always taken.
    let more = groups[1..].iter().take_while(|group| group.iter().any(is_result)).count();
    let last = groups[more];
    let writes_depth = more > 0
        && last[1] == Register::Unread(1)
        && last.iter().filter(|it| is_result(it)).count() == 1;
    let targets = (1 + more as u32 - u32::from(writes_depth)).min(ProgramHeader::COLOR_TARGETS);
    Results { targets, writes_depth }
}

/// The most registers that an operand of the instruction spans.
fn vector_length(instruction: Instruction) -> usize {
    use Opcode::*;
    match instruction.opcode() {
        Tex | Tld | Tld4 | Txd | Tmml | Suld | Sust | Suatom | Sured | St | Stg | Stl | Atom => 4,
        Texs | Tlds | Tld4s | Ld | Ldg | Red | Dadd | Dmul | Dfma | Dmnmx | Dset | Dsetp => 2,
        _ => 1,
    }
}
