//! Adds instructions to a function in place. A pass that adds a few to most programs costs far less
//! so than by a [`Rewriter`](crate::Rewriter), but nothing is simplified, and the types must be final.

use crate::{Behaviour, Function, Inst, Op, Usage, Value};

/// A reusable inserter of pure instructions.
///
/// New instructions wait at the end of the function, where they can be read and used as operands,
/// until [`Inserter::finish`] moves each to its place and renumbers the rest.
#[derive(Debug, Default)]
pub struct Inserter {
    /// For each new instruction, the old one that it goes before.
    places: Vec<Value>,
    waiting: Vec<Inst>,
    renumbered: Vec<Value>,
}

impl Inserter {
    /// Forgets what a pass that failed has left.
    pub fn clear(&mut self) {
        self.places.clear();
    }

    /// Adds an instruction before an old one, which is no phi. Calls must come in the order of the stream.
    pub fn insert(&mut self, function: &mut Function, before: Value, inst: Inst) -> Value {
        debug_assert!(self.places.last().is_none_or(|&last| last <= before));
        self.places.push(before);
        function.insts.push(inst);
        Value(function.insts.len() as u32 - 1)
    }

    /// Puts the new instructions in their places, and records what they use. Says whether there were any.
    #[inline(never)]
    pub fn finish(&mut self, function: &mut Function, usage: &mut Usage) -> bool {
        if self.places.is_empty() {
            return false;
        }
        let old_count = function.insts.len() - self.places.len();
        self.renumber(old_count as u32);
        let Self { places, waiting, renumbered } = self;
        let renumbered = renumbered.as_slice();
        let new = move |value: Value| renumbered[value.index()];
        waiting.clear();
        waiting.extend_from_slice(&function.insts[old_count..]);

        // From the end back, so that nothing is overwritten before it has moved.
        let mut end = old_count;
        for (earlier, (place, inst)) in places.iter().zip(waiting.iter()).enumerate().rev() {
            function.insts.copy_within(place.index()..end, place.index() + earlier + 1);
            function.insts[place.index() + earlier] = *inst;
            usage.note_plain(inst);
            end = place.index();
        }
        function.insts.iter_mut().for_each(|inst| renumber_references(inst, new));
        function.lists.iter_mut().for_each(|operand| *operand = new(*operand));
        for origin in &mut function.origins {
            // What goes before the first instruction of a run belongs to that run.
            origin.first = Value(new(Value(origin.first.0 - 1)).0 + 1);
        }
        places.clear();
        true
    }

    fn renumber(&mut self, old_count: u32) {
        self.renumbered.clear();
        for (shift, end) in (0..).zip(self.places.iter().map(|place| place.0).chain([old_count])) {
            let start = self.renumbered.len() as u32;
            self.renumbered.extend((start + shift..end + shift).map(Value));
        }
        let new = self.places.iter().zip(0..).map(|(place, earlier)| Value(place.0 + earlier));
        self.renumbered.extend(new);
    }
}

#[inline]
fn renumber_references(inst: &mut Inst, new: impl Fn(Value) -> Value) {
    let count = inst.op.inline_operands();
    for position in 0..3 {
        if position == count {
            break;
        }
        inst.set_operand(position, new(inst.operand(position)));
    }
    if inst.op.behaviour() == Behaviour::Structure {
        renumber_links(inst, new);
    }
}

#[cold]
fn renumber_links(inst: &mut Inst, new: impl Fn(Value) -> Value) {
    if inst.op == Op::If {
        inst.set_else_marker(new(inst.else_marker()));
    }
    match inst.op {
        Op::If | Op::Loop | Op::Switch => inst.set_end_marker(new(inst.end_marker())),
        Op::EndIf | Op::EndLoop | Op::EndSwitch | Op::Phi => {
            *inst = inst.with_immediate(new(inst.opening_marker()).0);
        }
        _ => {}
    }
}
