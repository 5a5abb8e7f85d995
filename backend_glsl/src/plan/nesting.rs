//! The backward sweep, which meets every reader of a value before the value itself.
//!
//! It decides what nests in its reader's expression, and where `precise` must stand. That qualifier
//! reaches every operation that feeds a variable, so one *anchor* serves all of those.

use heaviside_ir::{
    Behaviour, BufferId, BuiltIn, FloatMode, Function, Inst, Op, Place, Relations, Semantic, Stage,
    TextureId, Value,
};

use super::{
    AS_FLOAT, AS_INTEGER, AS_SIGNED, AS_UNSIGNED, Demand, Edge, Input, Mark, Plan, Reading, Role,
};
use crate::forms::{Form, Kind, list_kind};

/// The most operations that nest in one statement. This also bounds the writer's recursion.
const STATEMENT_SIZE: u8 = 7;

/// How far an anchor reaches, in instructions. Mesa spreads `precise` by one variable for each pass
/// over the shader, so long chains would make its compile time quadratic.
const ANCHOR_REACH: u32 = 1024;

/// A marker with phis, whose edges the sweep is counting.
#[derive(Clone, Copy, Debug)]
pub struct Join {
    next_edge: Edge,
    last_jump: Option<Value>,
    /// The marker that closes the arm that the sweep is in, and whether a terminator ends that arm.
    arm: (Value, bool),
}

/// The nearest instructions after the sweep that an expression must not be moved past.
struct Horizon {
    marker: Value,
    effect: Value,
}

impl Plan {
    pub(super) fn find_nesting(&mut self, input: Input<'_>) {
        let function = input.function;
        let end = Value(function.insts.len() as u32);
        let mut horizon = Horizon { marker: end, effect: end };
        let reads_outputs = input.program.usage.ops.contains(Op::LoadOutput);
        for (value, inst) in function.iter().rev() {
            match inst.op.behaviour() {
                Behaviour::Constant => {}
                Behaviour::Pure | Behaviour::Reads | Behaviour::Convergent => {
                    if !is_repeated(function, inst) {
                        self.visit_value(input, value, inst, &horizon);
                    }
                }
                Behaviour::Effect => {
                    self.visit_effect(input, value, inst);
                    if inst.op != Op::StoreOutput || reads_outputs {
                        horizon.effect = value;
                    }
                }
                Behaviour::Structure if inst.op == Op::Phi => {
                    self[value].role = Role::Phi;
                    self.anchor_here(value, inst);
                }
                Behaviour::Structure | Behaviour::Terminator => {
                    self.visit_control(function, value, inst);
                    horizon = Horizon { marker: value, effect: value };
                }
            }
        }
    }

    #[inline(always)]
    fn visit_value(&mut self, input: Input<'_>, value: Value, inst: &Inst, horizon: &Horizon) {
        let entry = self[value];
        let is_precise = is_precise(inst);
        let may_move = match inst.op.behaviour() {
            Behaviour::Pure => entry.reading.position <= horizon.marker,
            _ => {
                entry.reading.position <= horizon.effect
                    && !entry.is_optional
                    && !keeps_order(input, inst)
            }
        };
        let is_anchored = !is_precise || entry.reading.anchor != Value::NONE;
        let mut is_optional = false;
        if entry.readers == 1
            && may_move
            && is_anchored
            && self[entry.reading.root].size < STATEMENT_SIZE
        {
            self[entry.reading.root].size += 1;
            is_optional = entry.is_optional;
        } else {
            self[value].role = Role::Assigned;
            self.anchor_here(value, inst);
        }
        let reading = self[value].reading;
        if is_precise {
            self[reading.anchor].is_precise = true;
        }
        self.read_operands(input.function, inst, reading, entry.demand, is_optional);
    }

    /// Makes a value the root of its own expression, and its own anchor if it has none in reach.
    #[inline(always)]
    fn anchor_here(&mut self, value: Value, inst: &Inst) {
        let reading = &mut self[value].reading;
        let is_far = reading.anchor.0.abs_diff(value.0) > ANCHOR_REACH;
        if reading.anchor == Value::NONE || is_far {
            reading.anchor = if inst.ty.is_float() { value } else { Value::NONE };
        }
        (reading.position, reading.root) = (value, value);
    }

    fn visit_effect(&mut self, input: Input<'_>, value: Value, inst: &Inst) {
        let entry = &mut self[value];
        entry.role = if entry.readers == 0 { Role::Statement } else { Role::Assigned };
        let mut reading = Reading { position: value, root: value, anchor: Value::NONE };
        match inst.op {
            Op::StoreOutput if can_be_precise(input, inst) => reading.anchor = value,
            // An atomic may become a loop, which must not evaluate its operands again.
            Op::Atomic | Op::ImageAtomic => entry.size = STATEMENT_SIZE,
            _ => {}
        }
        self.read_operands(input.function, inst, reading, AS_INTEGER, false);
    }

    #[inline(always)]
    fn read_operands(
        &mut self,
        function: &Function,
        inst: &Inst,
        reading: Reading,
        demand: Demand,
        is_optional: bool,
    ) {
        let shared = shared_demand(inst, demand);
        let demand_of =
            |kind: Kind| [AS_FLOAT, AS_SIGNED, AS_UNSIGNED, AS_INTEGER, shared, 0][kind as usize];
        if inst.op.has_list() {
            for (position, &operand) in function.list(inst).iter().enumerate() {
                if operand != Value::NONE {
                    let demand = demand_of(list_kind(inst.op, position));
                    self.read(function, operand, reading, demand, is_optional);
                }
            }
            return;
        }
        let takes = Form::of(inst.op).takes;
        let first_optional = match inst.op {
            _ if is_optional => 0,
            Op::Select | Op::And | Op::Or => 1,
            Op::FCompare => {
                // Tests for NaN repeat the operands.
                if needs_nan_tests(inst.relations()) {
                    self.read(function, inst.operand(0), reading, AS_FLOAT, true);
                    self.read(function, inst.operand(1), reading, AS_FLOAT, true);
                }
                0
            }
            _ => usize::MAX,
        };
        for (position, kind) in takes.into_iter().enumerate().take(inst.op.inline_operands()) {
            let is_optional = position >= first_optional;
            self.read(function, inst.operand(position), reading, demand_of(kind), is_optional);
        }
    }

    #[inline(always)]
    fn read(
        &mut self,
        function: &Function,
        mut value: Value,
        reading: Reading,
        mut demand: Demand,
        is_optional: bool,
    ) {
        let mut inst = &function[value];
        while is_modifier(function, inst) {
            if inst.op == Op::FNeg {
                demand = AS_FLOAT;
            }
            value = inst.operand(0);
            inst = &function[value];
        }
        let entry = &mut self[value];
        entry.readers = entry.readers.saturating_add(1);
        entry.demand |= demand;
        entry.is_optional = is_optional;
        (entry.reading.position, entry.reading.root) = (reading.position, reading.root);
        if demand == AS_FLOAT && reading.anchor != Value::NONE {
            entry.reading.anchor = reading.anchor;
        }
        self.liveness.note_use(value, reading.position);
    }

    fn visit_control(&mut self, function: &Function, value: Value, inst: &Inst) {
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
                let header = self.join(function, Value(inst.immediate()));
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
        let slot = self.marks.len() as u32;
        self.marks.push(mark);
        (self[value].role, self[value].slot) = (Role::Statement, slot);
        if !inst.op.has_list() {
            let reading = Reading { position: value, root: value, anchor: Value::NONE };
            self.read_operands(function, inst, reading, AS_INTEGER, false);
        }
    }

    fn join(&mut self, function: &Function, marker: Value) -> Join {
        let start = self.phis.len() as u32;
        self.phis.extend(function.phis(marker).map(|(phi, _)| phi));
        Join {
            next_edge: Edge { phis: (start, self.phis.len() as u32), later: 0 },
            last_jump: None,
            arm: (marker, true),
        }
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
        for index in edge.phis.0..edge.phis.1 {
            let phi = self.phis[index as usize];
            let source = edge.source(function, phi);
            // Not all readers of a loop's phi have been seen, so it anchors its back edges itself.
            let is_back_edge = phi < position;
            let anchor = if is_back_edge { phi } else { self[phi].reading.anchor };
            self[phi].size = 0;
            let demand = shared_demand(&function[phi], self[phi].demand);
            self.read(function, source, Reading { position, root: phi, anchor }, demand, false);
            self.liveness.note_flow(source, phi, is_back_edge);
        }
    }
}

impl Join {
    fn take_edge(&mut self) -> Edge {
        let edge = self.next_edge;
        self.next_edge.later += 1;
        edge
    }
}

/// What an instruction demands of operands that have its own type.
#[inline(always)]
fn shared_demand(inst: &Inst, own: Demand) -> Demand {
    if inst.ty.is_float() { AS_FLOAT } else { own & !AS_FLOAT | AS_INTEGER }
}

/// Whether `==`, `!=`, `<` and their like cannot tell these outcomes from the others.
pub fn needs_nan_tests(relations: Relations) -> bool {
    let is_inequality = relations.contains(Relations::LESS | Relations::GREATER);
    relations.contains(Relations::UNORDERED) != is_inequality
}

#[inline(always)]
fn is_precise(inst: &Inst) -> bool {
    matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FDiv)
        && inst.float_mode().contains(FloatMode::PRECISE)
}

/// Whether this is a sign or a swizzle, which each reader spells anew. They never stack deeply.
#[inline(always)]
fn is_modifier(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Extract | Op::FNeg | Op::Not)
        && !matches!(function[inst.operand(0)].op, Op::FNeg | Op::Not)
}

/// Whether a value is so short that it never gets a variable.
#[inline(always)]
fn is_repeated(function: &Function, inst: &Inst) -> bool {
    let is_constant = |value: Value| function[value].op.behaviour() == Behaviour::Constant;
    let is_plain_input = |value: Value| {
        let inst = &function[value];
        inst.op == Op::LoadInput && inst.args[..2] == [0, 0]
    };
    match inst.op {
        Op::Uniform => true,
        Op::LoadInput => {
            let vertex = inst.operand(0);
            (is_constant(vertex) || is_plain_input(vertex)) && is_constant(inst.operand(1))
        }
        // A texel offset must be a constant expression.
        Op::Vector => function.list(inst).iter().all(|&component| is_constant(component)),
        _ => is_modifier(function, inst),
    }
}

/// Whether a read must keep its place among other reads.
fn keeps_order(input: Input<'_>, inst: &Inst) -> bool {
    match inst.op {
        Op::Load => {
            let buffer = &input.program[BufferId(inst.aux)];
            buffer.coherent || buffer.volatile
        }
        Op::ImageLoad => {
            let image = &input.program[TextureId(inst.aux)];
            image.coherent || image.volatile
        }
        op => op == Op::Clock,
    }
}

/// Whether the output that a store writes can be declared `precise`.
fn can_be_precise(input: Input<'_>, store: &Inst) -> bool {
    let semantic = input.program[Place::from_aux(store.aux).variable].semantic;
    input.program.stage != Stage::TessControl
        && !matches!(semantic, Semantic::BuiltIn(built_in) if built_in != BuiltIn::Position)
}
