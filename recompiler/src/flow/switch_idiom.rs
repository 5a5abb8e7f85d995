//! Reads the code before an indirect jump, to find its table and how long that is.

use heaviside_isa::{
    BooleanOperation, Instruction, IntegerComparison, LogicOperation, Operation, Predicate,
    Register, Source, op,
};

use super::code::{Code, Word, instruction_words};
use super::transfer::Transfer;

/// How many words before an indirect jump are searched for the code that loads its target.
const LOOK_BACK: Word = 96;

/// A jump table in a constant buffer.
pub(super) struct TableLoad {
    pub(super) bank: u8,
    pub(super) offset: u32,
    pub(super) entries: Option<u32>,
}

/// The instructions that run just before a word, nearest first.
fn preceding(code: &Code, word: Word) -> impl Iterator<Item = (Word, Instruction)> {
    let words = instruction_words(word.saturating_sub(LOOK_BACK)..word).rev();
    words.map_while(|word| Some((word, code.instruction(word)?))).take_while(|&(_, instruction)| {
        Transfer::of(instruction).is_none_or(|transfer| transfer.runs_on())
    })
}

fn writes(instruction: Instruction, register: Register) -> bool {
    let spans = instruction.writes().registers;
    spans
        .iter()
        .any(|&(first, count)| first != Register::ZERO && register.0.wrapping_sub(first.0) < count)
}

/// The instruction that gave a register the value it has at a word, if one did unconditionally.
fn definition(code: &Code, word: Word, register: Register) -> Option<(Word, Operation)> {
    let (word, instruction) =
        preceding(code, word).find(|&(_, instruction)| writes(instruction, register))?;
    Some((word, instruction.operation().filter(|_| instruction.guard() == Predicate::TRUE)?))
}

/// Recognises a switch: an index is bounded, multiplied by four, and loads the target from a table.
pub(super) fn find_table_load(code: &Code, jump: Word, register: Register) -> Option<TableLoad> {
    let (word, Operation::Ldc(load)) = definition(code, jump, register)? else { return None };
    Some(TableLoad {
        bank: load.bank,
        offset: load.offset as u32,
        entries: count_entries(code, word, load.index),
    })
}

/// How many words of a table a register's byte offset can reach.
pub(super) fn count_entries(code: &Code, word: Word, offset: Register) -> Option<u32> {
    match definition(code, word, offset) {
        _ if offset == Register::ZERO => Some(1),
        Some((word, Operation::Shl(shift))) if shift.b == Source::Immediate(2) => {
            find_bound(code, word, shift.a)
        }
        Some((_, Operation::Lop(logic))) => mask_of(&logic).map(|mask| mask / 4 + 1),
        _ => None,
    }
}

fn mask_of(logic: &op::Lop) -> Option<u32> {
    match logic.b {
        Source::Immediate(mask) if logic.operation == LogicOperation::And && !logic.invert_b => {
            Some(mask)
        }
        _ => None,
    }
}

/// How many values a register can have at a word: a minimum or a mask made it, or a comparison
/// sent the others away.
fn find_bound(code: &Code, word: Word, register: Register) -> Option<u32> {
    // For each predicate, whether a later transfer is taken when it is false.
    let mut leaves_on_false = [None; 8];
    for (word, instruction) in preceding(code, word) {
        let guard = instruction.guard();
        if Transfer::OPCODES.contains(&instruction.opcode()) {
            leaves_on_false[usize::from(guard.index)] = Some(guard.negated);
        }
        match instruction.operation()? {
            Operation::Isetp(test) if guard == Predicate::TRUE => {
                let leaves = leaves_on_false[usize::from(test.dest_predicate.index)].take();
                let tests_index = test.a == register || is_mask_of(code, word, test.a, register);
                if let Some(bound) =
                    leaves.filter(|_| tests_index).and_then(|on_false| bound_of(&test, on_false))
                {
                    return Some(bound);
                }
            }
            _ if !writes(instruction, register) => {}
            _ if guard != Predicate::TRUE => return None,
            Operation::Imnmx(clamp) if !clamp.signed && clamp.predicate == Predicate::TRUE => {
                let Source::Immediate(last) = clamp.b else { return None };
                return last.checked_add(1);
            }
            Operation::Lop(logic) => return mask_of(&logic)?.checked_add(1),
            _ => return None,
        }
    }
    None
}

/// A compiler that knows an index to be narrow may test a masked copy of it.
fn is_mask_of(code: &Code, word: Word, tested: Register, index: Register) -> bool {
    matches!(definition(code, word, tested), Some((_, Operation::Lop(logic))) if logic.a == index && mask_of(&logic).is_some())
}

/// How many values get past a test, given the outcome on which the others leave.
fn bound_of(test: &op::Isetp, leaves_on_false: bool) -> Option<u32> {
    use IntegerComparison::*;
    let is_plain = !test.signed
        && !test.extended
        && test.predicate == Predicate::TRUE
        && test.combine == BooleanOperation::And;
    match (test.b, test.comparison, leaves_on_false) {
        _ if !is_plain => None,
        (Source::Immediate(last), Greater, false) | (Source::Immediate(last), LessEqual, true) => {
            last.checked_add(1)
        }
        (Source::Immediate(end), GreaterEqual, false) | (Source::Immediate(end), Less, true) => {
            Some(end)
        }
        _ => None,
    }
}
