//! Finds a function's accesses to attributes, in one sweep.

use std::ops::Range;

use heaviside_ir::{Function, Inst, Op, Value};

use crate::attribute::{Reach, Word, WordSet, word_of};

/// An access that reads, and instructions side by side that each give one word of it.
#[derive(Clone, Debug)]
pub(super) struct Load {
    /// Where the access stands.
    pub(super) source: Value,
    pub(super) access: Inst,
    /// The positions of extractions from a vector access, or that of a scalar access itself.
    pub(super) words: Range<u32>,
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

impl Survey {
    /// Surveys a whole function.
    pub(crate) fn take(&mut self, main: &Function) {
        self.take_within(main, std::slice::from_ref(&(0..main.insts.len() as u32)));
    }

    /// Surveys a function whose accesses and ends of vertices all lie in these spans, which are in order.
    pub(crate) fn take_within(&mut self, main: &Function, spans: &[Range<u32>]) {
        self.loads.clear();
        self.runs.clear();
        (self.read, self.read_back, self.stored, self.has_indexed) = Default::default();
        for span in spans {
            span.clone().for_each(|at| self.note(main, Value(at)));
        }
    }

    #[inline]
    fn note(&mut self, main: &Function, at: Value) {
        let inst = &main[at];
        match inst.op {
            Op::Extract => self.note_extraction(main, at, inst),
            Op::StoreAttribute if inst.attribute_address() == Value::NONE => {
                self.stored.insert(word_of(inst));
                self.run_up_to(at).stores.end += 1;
            }
            Op::Return | Op::EmitVertex | Op::EndPrimitive => {
                self.run_up_to(at).end = Some(inst.op)
            }
            // The extractions say what is read of a vector.
            Op::LoadAttribute | Op::InterpolateAttribute if inst.ty.components() > 1 => {}
            Op::LoadAttribute
            | Op::InterpolateAttribute
            | Op::LoadAttributeAt
            | Op::ReadBackAttribute
            | Op::StoreAttribute => {
                self.note_word(at, inst);
            }
            _ => {}
        }
    }

    #[inline]
    fn note_extraction(&mut self, main: &Function, at: Value, extraction: &Inst) {
        let (source, access) = (extraction.operand(0), &main[extraction.operand(0)]);
        if !matches!(access.op, Op::LoadAttribute | Op::InterpolateAttribute) {
            return;
        }
        self.read.insert(word_of(access) + Word::from(extraction.component()));
        match self.loads.last_mut() {
            Some(load) if (load.source, load.words.end) == (source, at.0) => load.words.end += 1,
            _ => self.loads.push(Load { source, access: *access, words: at.0..at.0 + 1 }),
        }
    }

    /// Notes a scalar load, or an access by an index.
    fn note_word(&mut self, at: Value, access: &Inst) {
        if access.attribute_address() == Value::NONE {
            self.words_of(access.op).insert(word_of(access));
            self.loads.push(Load { source: at, access: *access, words: at.0..at.0 + 1 });
        } else {
            self.has_indexed = true;
            *self.words_of(access.op) |= Reach::of(access).words();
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
