//! Walking code of unknown length.

use heaviside_isa::{
    DisassemblyOptions, GROUP_SIZE, Instruction, Opcode, Operation, ProgramHeader, Target,
    WORD_SIZE, disassemble, is_closing_branch, is_scheduling_word, next_instruction,
};

use crate::bytes::Fields;

/// The instructions with their addresses, up to the first word that is none, or to the branch that
/// closes the program, which is included.
pub(crate) fn instructions(code: &[u8]) -> impl Iterator<Item = (u32, Instruction)> {
    let words = (0..=u32::MAX).step_by(WORD_SIZE as usize).zip(code.as_chunks().0);
    let (mut furthest_target, mut is_closed) = (0, false);
    words.filter(|&(address, _)| !is_scheduling_word(address)).map_while(move |(address, word)| {
        let instruction = Instruction::decode(u64::from_le_bytes(*word)).filter(|_| !is_closed)?;
        if let Some(target) = branch_target(instruction, address) {
            // An endless loop in the middle of a program has a way round it.
            is_closed =
                furthest_target <= address && is_closing_branch(instruction.bits(), address);
            furthest_target = furthest_target.max(target);
        }
        Some((address, instruction))
    })
}

/// The address after the branch that closes a program, if it has one.
pub(crate) fn closed_length(code: &[u8]) -> Option<u32> {
    let (address, last) = instructions(code).last()?;
    is_closing_branch(last.bits(), address).then_some(address + WORD_SIZE)
}

/// The same, with the `NOP`s that pad it.
pub(crate) fn padded_length(code: &[u8]) -> Option<u32> {
    let is_nop = |at| {
        code.u64(u64::from(at))
            .ok()
            .and_then(Instruction::decode)
            .is_some_and(|it| it.opcode() == Opcode::Nop)
    };
    let mut last = closed_length(code)? - WORD_SIZE;
    while is_nop(next_instruction(last)) {
        last = next_instruction(last);
    }
    Some((last + WORD_SIZE).next_multiple_of(GROUP_SIZE).min(code.len() as u32))
}

pub(crate) fn branch_target(instruction: Instruction, address: u32) -> Option<u32> {
    use Opcode::*;
    if !matches!(instruction.opcode(), Bra | Cal | Ssy | Pbk | Pcnt) {
        return None;
    }
    let target = match instruction.operation()? {
        Operation::Bra(it) => it.target,
        Operation::Cal(it) => it.target,
        Operation::Ssy(it) => it.target,
        Operation::Pbk(it) => it.target,
        Operation::Pcnt(it) => it.target,
        _ => return None,
    };
    let Target::Relative(distance) = target else { return None };
    address.checked_add(WORD_SIZE)?.checked_add_signed(distance)
}

/// Code without the words of zeros that files pad it with, which are no instructions.
pub fn without_padding(code: &[u8]) -> &[u8] {
    let used = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    code.get(..used.next_multiple_of(WORD_SIZE as usize)).unwrap_or(code)
}

/// A listing in which lines can be added and removed: it has labels, and no trace of the scheduling.
pub fn editable_listing(header: Option<ProgramHeader>, code: &[u8]) -> String {
    let mut code = without_padding(code).to_vec();
    for group in code.chunks_mut(GROUP_SIZE as usize) {
        group.iter_mut().take(WORD_SIZE as usize).for_each(|byte| *byte = 0);
    }
    disassemble(&code, DisassemblyOptions { header, labels: true, scheduling_words: false })
}
