//! Adds instructions to a function in place. A pass that adds a few to most programs costs far less
//! so than by a [`Rewriter`](crate::Rewriter), but nothing is simplified, and the types must be final.

use std::ops::Range;

use crate::{Behaviour, Builder, Function, Inst, Op, Usage, Value};

/// A reusable inserter of instructions that are no markers, phis or terminators.
///
/// New instructions wait at the end of the function, where they can be read and used as operands,
/// until [`Inserter::finish`] moves each to its place and renumbers the rest.
#[derive(Debug, Default)]
pub struct Inserter {
    /// The old instruction that each new one goes before, and where that waits.
    places: Vec<(Value, Value)>,
    constants: Vec<(Inst, Value)>,
    waiting: Vec<Inst>,
    renumbered: Vec<Value>,
}

impl Inserter {
    /// Adds an instruction before an old one, which is no phi, and after those already added there.
    #[inline]
    pub fn insert(&mut self, function: &mut Function, before: Value, inst: Inst) -> Value {
        let value = Value(function.insts.len() as u32);
        self.places.push((before, value));
        function.insts.push(inst);
        value
    }

    /// Puts an instruction in the first of some free places, or before their end if none is left.
    #[inline]
    pub fn insert_in(
        &mut self,
        function: &mut Function,
        room: &mut Range<u32>,
        inst: Inst,
    ) -> Value {
        match room.next() {
            Some(free) => {
                function[Value(free)] = inst;
                Value(free)
            }
            None => self.insert(function, Value(room.end), inst),
        }
    }

    /// A constant for an old instruction, or for what goes before it. It takes the place of a removed
    /// instruction if it can. Calls must come in the order of the stream, and ask for few different constants.
    #[inline]
    pub fn constant(&mut self, function: &mut Function, reader: Value, inst: Inst) -> Value {
        if Builder::ZERO < reader && inst == function[Builder::ZERO] {
            return Builder::ZERO;
        }
        match self.constants.iter().find(|known| known.0 == inst) {
            Some(&(_, value)) => value,
            None => self.add_constant(function, reader, inst),
        }
    }

    fn add_constant(&mut self, function: &mut Function, reader: Value, inst: Inst) -> Value {
        // Past the first marker, a free place may be one where nothing can stand, as among phis.
        let free = function
            .find_where(Value::NONE, |op| matches!(op, Op::Nop | Op::If | Op::Loop | Op::Switch))
            .filter(|&at| at < reader && function[at].op == Op::Nop);
        let value = self.insert_in(function, &mut (free.unwrap_or(reader).0..reader.0), inst);
        self.constants.push((inst, value));
        value
    }

    /// Puts the new instructions in their places, and records their operations and types. Says
    /// whether there were any.
    #[inline(never)]
    pub fn finish(&mut self, function: &mut Function, usage: &mut Usage) -> bool {
        self.constants.clear();
        if self.places.is_empty() {
            return false;
        }
        self.places.sort_unstable();
        let old_count = function.insts.len() - self.places.len();
        self.renumber(old_count as u32);
        let Self { places, waiting, renumbered, .. } = self;
        let renumbered = renumbered.as_slice();
        let new = move |value: Value| renumbered[value.index()];
        waiting.clear();
        waiting.extend(places.iter().map(|&(_, value)| function[value]));

        // From the end back, so that nothing is overwritten before it has moved.
        let mut end = old_count;
        for (earlier, ((place, _), inst)) in places.iter().zip(waiting.iter()).enumerate().rev() {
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
        let ends = self.places.iter().map(|(place, _)| place.0).chain([old_count]);
        for (shift, end) in (0..).zip(ends) {
            let start = self.renumbered.len() as u32;
            self.renumbered.extend((start + shift..end + shift).map(Value));
        }
        self.renumbered.resize(old_count as usize + self.places.len(), Value::NONE);
        for ((place, value), earlier) in self.places.iter().zip(0..) {
            self.renumbered[value.index()] = Value(place.0 + earlier);
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Program, Type};

    fn program(body: &str) -> Program {
        let text = format!(
            "stage compute
             buffer @data {{space: storage, source: {{descriptor: {{bank: 0, offset: 0}}}}}}
             main\n%word = Load u32 @data 0\n{body}\nReturn"
        );
        text.parse().unwrap()
    }

    #[test]
    fn instructions_reach_their_places_in_whatever_order_they_are_added() {
        let with = |then, after| {
            program(&format!(
                "%is_zero = IEq bool %word, 0\nIf %is_zero\n{then}\nElse\nEndIf
                 %either = Phi u32 %then, %word\n{after}\nStore u32 @data 0, %after"
            ))
        };
        let mut edited = with("%then = INeg u32 %word", "%after = INeg u32 %either");
        let (main, mut inserter) = (&mut edited.main, Inserter::default());
        let negations: Vec<_> = main.find_all(Op::INeg).collect();
        for &at in negations.iter().rev() {
            let inverse = Inst::new(Op::BitNot, Type::U32, [main[at].operand(0)]);
            let inverse = inserter.insert(main, at, inverse);
            main[at].set_operand(0, inverse);
        }
        assert!(inserter.finish(main, &mut edited.usage));
        let expected = with(
            "%first = BitNot u32 %word\n%then = INeg u32 %first",
            "%second = BitNot u32 %either\n%after = INeg u32 %second",
        );
        assert_eq!(edited.main.insts, expected.main.insts);
        assert_eq!(edited.main.lists, expected.main.lists);
    }

    #[test]
    fn a_constant_takes_a_free_place_before_its_reader_and_outside_every_branch() {
        let dead = "%dead = INeg u32 %word";
        let store = "Store u32 @data 0, %word";
        for (body, fits) in [
            (format!("{dead}\n{store}"), true),
            (format!("{store}\n{dead}"), false),
            (
                format!("%is_zero = IEq bool %word, 0\nIf %is_zero\n{dead}\nElse\nEndIf\n{store}"),
                false,
            ),
        ] {
            let Program { main, usage, .. } = &mut program(&body);
            let [dead, store] = [Op::INeg, Op::Store].map(|op| main.find(op, Value::NONE).unwrap());
            main[dead] = Inst::NOP;
            let (mut inserter, seven) = (Inserter::default(), Inst::constant(Type::U32, 7));
            let value = inserter.constant(main, store, seven);
            assert_eq!(inserter.constant(main, store, seven), value);
            assert_eq!((main[value], value == dead), (seven, fits), "{body}");
            assert_eq!(inserter.finish(main, usage), !fits);
        }
    }
}
