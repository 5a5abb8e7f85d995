//! Fragment interlock. NVN enters and leaves it through two subroutines, which flow recovery finds.
//!
//! A host must pass each end exactly once, outside control flow. Lifting leaves room at the calls, the
//! entry and the exits; if the calls do not qualify, the critical section becomes the whole program.

use heaviside_ir::{Inst, Language, Op, Type, Value};

use crate::flow;
use crate::lift::Lifter;

/// Room for one instruction.
#[derive(Clone, Copy, Debug)]
struct Room {
    at: Value,
    is_top_level: bool,
}

#[derive(Debug, Default)]
pub(super) struct Interlock {
    entry: Value,
    begins: Vec<Room>,
    ends: Vec<Room>,
    exits: Vec<Room>,
}

impl Interlock {
    pub(super) fn clear(&mut self) {
        [&mut self.begins, &mut self.ends, &mut self.exits].into_iter().for_each(Vec::clear);
    }
}

impl Lifter<'_> {
    fn leave_room(&mut self) -> Room {
        Room { at: self.b.push(Inst::NOP), is_top_level: self.b.depth() == 0 }
    }

    pub(super) fn note_entry(&mut self) {
        self.scratch.stage.interlock.entry = self.leave_room().at;
    }

    pub(super) fn note_exit(&mut self) {
        let room = self.leave_room();
        self.scratch.stage.interlock.exits.push(room);
    }

    /// A call of the subroutine that enters the critical section, or of the one that leaves it.
    pub(in crate::lift) fn interlock_call(&mut self, part: flow::Interlock) {
        if !self.profile.features.interlock {
            return self.approximate(
                "fragments of one pixel are not ordered, as the host has no interlock",
            );
        }
        let room = self.leave_room();
        let interlock = &mut self.scratch.stage.interlock;
        if part == flow::Interlock::Begin { &mut interlock.begins } else { &mut interlock.ends }
            .push(room);
    }

    pub(super) fn place_interlock(&mut self) {
        let Interlock { entry, begins, ends, exits } = &self.scratch.stage.interlock;
        let mut place = |at: Value, op| self.program.main[at] = Inst::new(op, Type::Void, []);
        match (&begins[..], &ends[..]) {
            ([], _) => {}
            ([begin], [end])
                if begin.is_top_level
                    && end.is_top_level
                    && begin.at < end.at
                    && exits.iter().all(|exit| end.at < exit.at) =>
            {
                place(begin.at, Op::BeginInterlock);
                place(end.at, Op::EndInterlock);
            }
            _ => {
                place(*entry, Op::BeginInterlock);
                // GLSL forbids the call inside control flow and after a return; ending the program ends the section.
                let may_end = self.profile.language == Language::Spirv
                    || matches!(exits[..], [Room { is_top_level: true, .. }]);
                exits.iter().filter(|_| may_end).for_each(|exit| place(exit.at, Op::EndInterlock));
            }
        }
    }
}
