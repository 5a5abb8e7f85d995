//! The backward sweep's part at markers and jumps: it finds each edge's phis and each arm's end.

use heaviside_ir::{Behaviour, Function, Inst, Op, Value};

use super::demands::{AS_INTEGER, shared_demand};
use super::liveness::Life;
use super::nesting::STATEMENT_SIZE;
use super::{Edge, Mark, Plan, Reading, Role};

/// The copies of one edge share their room for nesting, which grows for up to this many of them.
const COPIES_WITH_ROOM: u32 = 4;

/// A marker whose edges the sweep is counting.
#[derive(Clone, Copy, Debug)]
pub struct Join {
    next_edge: Edge,
    last_jump: Option<Value>,
    /// The marker that closes the arm that the sweep is in, and whether a terminator ends that arm.
    arm: (Value, bool),
}

impl Join {
    fn take_edge(&mut self) -> Edge {
        let edge = self.next_edge;
        self.next_edge.later += 1;
        edge
    }
}

impl Plan {
    /// Marks the values that may share a variable: only their uses need recording.
    pub(super) fn track_phis(&mut self, function: &Function) {
        for (phi, inst) in function.iter().filter(|(_, inst)| inst.op == Op::Phi) {
            for &value in function.list(inst).iter().chain([&phi]) {
                self[value].is_tracked = function[value].op.behaviour() != Behaviour::Constant;
                self.liveness.lives[value.index()] = Life::default();
            }
        }
    }

    #[inline(never)]
    pub(super) fn visit_control(&mut self, function: &Function, value: Value, inst: &Inst) {
        let mut mark = Mark::default();
        if matches!(inst.op, Op::If | Op::Else | Op::Case | Op::Loop)
            && let Some(join) = self.joins.last()
        {
            (mark.arm_end, mark.arm_is_terminated) = join.arm;
        }
        match inst.op {
            Op::EndIf | Op::EndSwitch => {
                let join = self.join(function, value);
                self.joins.push(join);
                self.close_arm(function, value, &mut mark);
            }
            Op::Else | Op::Case => self.close_arm(function, value, &mut mark),
            Op::If | Op::Switch => _ = self.joins.pop(),
            Op::EndLoop => {
                let exit = self.join(function, value);
                let header = self.join(function, inst.opening_marker());
                self.joins.push(exit);
                self.loops.push([exit, header]);
            }
            Op::Break | Op::Continue | Op::Loop => {
                if let Some(joins) = self.loops.last_mut() {
                    let join = &mut joins[usize::from(inst.op != Op::Break)];
                    mark.edge = join.take_edge();
                    mark.last_continue = *join.last_jump.get_or_insert(value);
                }
                if inst.op == Op::Loop {
                    mark.continues = mark.edge.later;
                    self.joins.pop();
                    self.loops.pop();
                }
            }
            _ => {}
        }
        self.read_edge(function, value, mark.edge);
        (self[value].role, self[value].slot) = (Role::Statement, self.marks.len() as u32);
        self.marks.push(mark);
        self.link(value);
        if !inst.op.has_list() {
            let reading = Reading { root: value, anchor: Value::NONE };
            self.read_operands(function, inst, reading, AS_INTEGER, 0);
        }
    }

    fn join(&mut self, function: &Function, marker: Value) -> Join {
        let start = self.phis.len() as u32;
        self.phis.extend(function.phis(marker).map(|(phi, _)| phi));
        let next_edge = Edge { phis: (start, self.phis.len() as u32), later: 0 };
        Join { next_edge, last_jump: None, arm: (marker, true) }
    }

    /// Enters, from below, the arm that a marker closes, and notes the edge out of it.
    fn close_arm(&mut self, function: &Function, marker: Value, mark: &mut Mark) {
        let mut before = function.insts[..marker.index()].iter().rev().map(|inst| inst.op);
        let last = before.find(|op| op.behaviour() != Behaviour::Constant).unwrap_or(Op::Nop);
        let is_terminated = last.behaviour() == Behaviour::Terminator || last == Op::Switch;
        let Some(join) = self.joins.last_mut() else { return };
        join.arm = (marker, is_terminated);
        if !is_terminated {
            (mark.edge, mark.is_reached_from_above) = (join.take_edge(), true);
        }
    }

    fn read_edge(&mut self, function: &Function, position: Value, edge: Edge) {
        let copies = (edge.phis.1 - edge.phis.0).clamp(1, COPIES_WITH_ROOM) as i8;
        self[position].size = STATEMENT_SIZE - copies * STATEMENT_SIZE;
        for index in edge.phis.0..edge.phis.1 {
            let phi = self.phis[index as usize];
            let source = edge.source(function, phi);
            let is_back_edge = phi < position;
            let anchor = match self[phi].reading.anchor {
                _ if !function[phi].ty.is_float() => Value::NONE,
                // Not all readers of a loop's phi have been seen, so it anchors its back edges itself.
                _ if is_back_edge => phi,
                anchor => anchor,
            };
            let demand = shared_demand(&function[phi], self[phi].demand);
            self.read(source, Reading { root: position, anchor }, demand);
            self.liveness.note_flow(source, phi, is_back_edge);
        }
    }
}
