//! Adds instructions to a finished function: in free places if there are any, else by one copy at the end.

use std::ops::Range;

use heaviside_ir::{Builder, Function, Inst, Program, Type, Value};

use crate::lower::{Context, splice};

/// The instructions that found no room. They wait past the function's end, where they have values.
#[derive(Debug, Default)]
pub(super) struct Edits {
    /// The position that each belongs before, and where it waits.
    waiting: Vec<(u32, Value)>,
    /// Where the function ends without them.
    end: u32,
}

impl Edits {
    pub(super) fn start(&mut self, main: &Function) {
        self.waiting.clear();
        self.end = main.insts.len() as u32;
    }

    /// Puts an instruction in the first place of `room`, or before the end of that if it is full.
    #[inline]
    pub(super) fn add(&mut self, main: &mut Function, room: &mut Range<u32>, inst: Inst) -> Value {
        match room.next() {
            Some(free) => {
                main[Value(free)] = inst;
                Value(free)
            }
            None => self.insert(main, Value(room.end), inst),
        }
    }

    /// Puts an instruction before another.
    pub(super) fn insert(&mut self, main: &mut Function, before: Value, inst: Inst) -> Value {
        let value = Value(main.insts.len() as u32);
        main.insts.push(inst);
        self.waiting.push((before.0, value));
        value
    }

    /// A word constant.
    pub(super) fn constant(
        &mut self,
        main: &mut Function,
        room: &mut Range<u32>,
        bits: u32,
    ) -> Value {
        match bits {
            0 => Builder::ZERO,
            _ => self.add(main, room, Inst::constant(Type::U32, bits.into())),
        }
    }

    /// Moves what waits to where it belongs.
    pub(super) fn settle(&mut self, context: &mut Context<'_>, program: &mut Program) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.sort_unstable();
        let gaps = self.waiting.iter().map(|&(before, value)| (before..before, value));
        splice(context, program, self.end, gaps, |copy, value| {
            copy.rewriter.copy(copy.b, copy.old, value);
        });
    }
}
