//! Finds a function's accesses to attributes, in one sweep.

use std::ops::Range;

use heaviside_ir::{Function, Inst, Op, Value};

use crate::attribute::{Reach, Word, WordSet, word_of};

/// An instruction that gives one word: a scalar access, or the extraction from a vector one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    pub(super) at: Value,
    pub(super) word: Word,
    /// Where the access stands. For a scalar one that is `at`.
    pub(super) source: Value,
    pub(super) access: Inst,
}

/// Stores to fixed addresses that stand side by side.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// Their positions. There are none before an end that follows something else.
    pub(super) stores: Range<u32>,
    /// The [`Op::Return`], [`Op::EmitVertex`] or [`Op::EndPrimitive`] that directly follows, if one does.
    pub(super) end: Option<Op>,
}

/// Where a function accesses attributes, and which.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub(super) loads: Vec<Load>,
    pub(super) runs: Vec<Run>,
    /// The words that may be loaded or interpolated.
    pub(crate) read: WordSet,
    pub(super) read_back: WordSet,
    pub(super) stored: WordSet,
    /// Whether some address is known only at run time. Such accesses are in the sets, not the lists.
    pub(super) has_indexed: bool,
}

/// Whether an operation is worth a second look. A table keeps the sweep over the others short.
static IS_OF_INTEREST: [bool; 256] = {
    use Op::*;
    let ops = [
        Extract,
        LoadAttribute,
        LoadAttributeAt,
        InterpolateAttribute,
        ReadBackAttribute,
        StoreAttribute,
        Return,
        EmitVertex,
        EndPrimitive,
    ];
    let (mut table, mut index) = ([false; _], 0);
    while index < ops.len() {
        table[ops[index] as usize] = true;
        index += 1;
    }
    table
};

impl Survey {
    pub(crate) fn take(&mut self, main: &Function) {
        self.loads.clear();
        self.runs.clear();
        (self.read, self.read_back, self.stored, self.has_indexed) = Default::default();
        let mut rest = main.insts.iter();
        while let Some(inst) = rest.find(|inst| IS_OF_INTEREST[inst.op as usize]) {
            self.note(main, Value((main.insts.len() - rest.len() - 1) as u32), inst);
        }
    }

    #[inline]
    fn note(&mut self, main: &Function, at: Value, inst: &Inst) {
        let is_input =
            |inst: &Inst| matches!(inst.op, Op::LoadAttribute | Op::InterpolateAttribute);
        match inst.op {
            Op::Extract => {
                let (source, access) = (inst.operand(0), main[inst.operand(0)]);
                if is_input(&access) {
                    let word = word_of(&access) + Word::from(inst.component());
                    self.read.insert(word);
                    self.loads.push(Load { at, word, source, access });
                }
            }
            Op::Return | Op::EmitVertex | Op::EndPrimitive => {
                self.run_up_to(at).end = Some(inst.op)
            }
            _ if inst.attribute_address() != Value::NONE => {
                self.has_indexed = true;
                *self.words_of(inst.op) |= Reach::of(inst).words();
            }
            Op::StoreAttribute => {
                self.stored.insert(word_of(inst));
                self.run_up_to(at).stores.end += 1;
            }
            _ if inst.ty.components() == 1 => {
                self.words_of(inst.op).insert(word_of(inst));
                self.loads.push(Load { at, word: word_of(inst), source: at, access: *inst });
            }
            _ => {}
        }
    }

    fn words_of(&mut self, op: Op) -> &mut WordSet {
        match op {
            Op::StoreAttribute => &mut self.stored,
            Op::ReadBackAttribute => &mut self.read_back,
            _ => &mut self.read,
        }
    }

    /// The run that stops just before a position, which may be a new and empty one.
    #[inline]
    fn run_up_to(&mut self, at: Value) -> &mut Run {
        if self.runs.last().is_none_or(|run| run.stores.end != at.0) {
            self.runs.push(Run { stores: at.0..at.0, end: None });
        }
        let last = self.runs.len() - 1;
        &mut self.runs[last]
    }
}
