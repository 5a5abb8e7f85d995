//! Which registers a fragment program without a header leaves as its results.

use std::collections::HashSet;

use heaviside_isa::{Fields, Instruction, Opcode, ProgramHeader, Source, op};

use crate::code::{branch_target, instructions};

/// Those of eight colour targets, and four more for the sample mask and the depth.
const RESULT_REGISTERS: usize = 4 * (ProgramHeader::COLOR_TARGETS as usize + 1);

/// Where the results end.
pub(super) struct Results {
    /// The last group of four registers that holds one.
    pub(super) last_group: u32,
    /// Whether that group looks like the depth, and not like a colour.
    pub(super) ends_in_depth: bool,
}

#[derive(Clone, Copy, Default)]
struct Register {
    is_written: bool,
    /// Whether nothing has read its latest value.
    is_unread: bool,
    /// Whether that value is part of a vector, whose other parts may be all that is wanted.
    is_in_vector: bool,
    last_read: u32,
}

/// Compilers remove dead code, so a value that nothing reads is a result. Each target has four
/// registers from `R0` up, and the depth is in the second register after the last target's: with no
/// target, in `R1`.
pub(super) fn results(code: &[u8]) -> Results {
    let mut registers = [Register::default(); RESULT_REGISTERS];
    let mut loop_tops = Vec::new();
    let end = end_of_results(code);
    for (address, instruction) in instructions(code).take_while(|&(address, _)| address < end) {
        let span = vector_length(instruction);
        let span_read = if converts_a_pair(instruction) { 2 } else { span };
        for source in instruction.sources() {
            let Source::Register(first) = source else { continue };
            for register in registers.iter_mut().skip(first.0.into()).take(span_read) {
                (register.is_unread, register.last_read) = (false, address);
            }
        }
        for (first, count) in instruction.writes().registers {
            for register in registers.iter_mut().skip(first.0.into()).take(count.into()) {
                (register.is_written, register.is_unread) = (true, true);
                register.is_in_vector = count > 1 || span > 1;
            }
        }
        let target = branch_target(instruction, address);
        loop_tops.extend(target.filter(|_| instruction.opcode() == Opcode::Pcnt));
        let is_loop_end = instruction.opcode() == Opcode::Cont && instruction.is_unguarded();
        // The next round of a loop reads again what this one read.
        if let Some(top) = if is_loop_end { loop_tops.pop() } else { target } {
            registers.iter_mut().for_each(|it| it.is_unread &= it.last_read < top);
        }
    }
    let unread = |group: &[Register; 4]| group.iter().filter(|it| it.is_unread).count();
    let groups = registers.as_chunks::<4>().0;
    let written = groups.iter().take_while(|group| group.iter().any(|it| it.is_written)).count();
    // A result may be read too, so the groups below the last one with a result all count.
    let last = groups[..written].iter().rposition(|group| unread(group) > 0).unwrap_or(0);
    let depth = groups[last][1];
    let ends_in_depth = depth.is_unread && !depth.is_in_vector && unread(&groups[last]) == 1;
    Results { last_group: last as u32, ends_in_depth }
}

/// The address of the last way out. What lies past it are arms of loops and branches that were
/// moved there, whose values are read further up; but a subroutine may compute results.
fn end_of_results(code: &[u8]) -> u32 {
    let (mut exits, mut end) = (HashSet::new(), u32::MAX);
    for (address, instruction) in instructions(code) {
        let leads_out =
            || branch_target(instruction, address).is_some_and(|it| exits.contains(&it));
        match instruction.opcode() {
            Opcode::Cal | Opcode::Jcal => return u32::MAX,
            Opcode::Bra if leads_out() => end = address,
            Opcode::Exit => {
                exits.insert(address);
                end = address;
            }
            _ => {}
        }
    }
    end
}

fn converts_a_pair(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::F2f => op::F2f::of(instruction).is_some_and(|it| it.type_a.bits() == 64),
        Opcode::F2i => op::F2i::of(instruction).is_some_and(|it| it.type_a.bits() == 64),
        Opcode::I2f => op::I2f::of(instruction).is_some_and(|it| it.type_a.bits() == 64),
        _ => false,
    }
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
