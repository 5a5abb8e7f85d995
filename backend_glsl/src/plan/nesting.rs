//! The backward sweep, which meets every reader of a value before the value itself.
//!
//! It decides what nests in its reader's expression, and where `precise` must stand. That qualifier
//! reaches every operation that feeds a variable, so one *anchor* serves all of those.

use heaviside_ir::{
    Behaviour, BuiltIn, FloatMode, Function, Inst, Op, Relations, Semantic, Stage, Type, Value,
};

use super::demands::{AS_FLOAT, AS_INTEGER, Demand, OPTIONAL, Rule, Wish, shared_demand};
use super::{Input, Plan, Reading, Role};
use crate::forms::list_kind;
use crate::types::Ty;

/// The most operations that nest in one statement. This also bounds the writer's recursion.
pub(super) const STATEMENT_SIZE: i8 = 7;

/// How far an anchor reaches, in instructions. Mesa spreads `precise` by one variable for each pass
/// over the shader, so long chains would make its compile time quadratic.
const ANCHOR_REACH: u32 = 1024;

/// The nearest instructions after the sweep that an expression must not be moved past.
struct Horizon {
    marker: Value,
    effect: Value,
}

impl Plan {
    pub(super) fn find_nesting(&mut self, input: Input<'_>) {
        let insts = &input.function.insts[..];
        let end = Value(insts.len() as u32);
        let mut horizon = Horizon { marker: end, effect: end };
        self[Value::NONE].next = end;
        for (index, inst) in insts.iter().enumerate().rev() {
            let value = Value(index as u32);
            match inst.op {
                Op::Nop => {}
                Op::Const | Op::Undef => {
                    // A word takes any type; this one spells an index or a count without a suffix.
                    let ty = Ty::of(inst.ty);
                    self[value].set_type(if inst.ty.is_words() { ty.signed() } else { ty });
                    self[value].role = Role::Literal;
                }
                Op::Uniform => self[value].set_type(Ty::UINT),
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                    self.visit_arithmetic::<2>(value, inst, horizon.marker)
                }
                Op::Fma => self.visit_arithmetic::<3>(value, inst, horizon.marker),
                Op::Extract | Op::FNeg | Op::Not if self.repeat_modifier(insts, value, inst) => {}
                op if Rule::of(op).is_plain => {
                    let is_typed = self.type_or_defer(value, inst);
                    let may_nest = self[value].reading.root <= horizon.marker;
                    let (reading, optional) = self.place_result(value, inst, may_nest, is_typed);
                    self.read_inline_operands(inst, reading, self[value].demand, optional);
                }
                _ => self.visit(input, value, inst, &mut horizon),
            }
        }
    }

    /// Puts a statement or a marker before those that the sweep has passed.
    #[inline(always)]
    pub(super) fn link(&mut self, statement: Value) {
        self[statement].next = std::mem::replace(&mut self[Value::NONE].next, statement);
    }

    /// Gives a float its type, which needs no choosing unless it comes from something that has its
    /// own. Anything else waits for the forward sweep. Says whether it has a type now.
    #[inline(always)]
    fn type_or_defer(&mut self, value: Value, inst: &Inst) -> bool {
        let is_typed = Rule::of(inst.op).keeps_floats && inst.ty.is_float();
        if is_typed {
            self[value].set_type(Ty::of(inst.ty));
        } else {
            self.pending.push(value);
        }
        is_typed
    }

    /// The operations that may be contracted, which are also most of a shader.
    #[inline(always)]
    fn visit_arithmetic<const OPERANDS: usize>(
        &mut self,
        value: Value,
        inst: &Inst,
        marker: Value,
    ) {
        let entry = &mut self[value];
        if inst.ty != Type::F32 {
            entry.set_type(Ty::of(inst.ty));
        }
        let is_precise = inst.float_mode().contains(FloatMode::PRECISE);
        let may_nest = entry.reading.root <= marker;
        let (reading, optional) = self.nest_or_assign(value, may_nest, is_precise, true);
        for position in 0..OPERANDS {
            self.read(inst.operand(position), reading, AS_FLOAT | optional);
        }
    }

    #[inline(never)]
    fn visit(&mut self, input: Input<'_>, value: Value, inst: &Inst, horizon: &mut Horizon) {
        let function = input.function;
        let is_typed = self.type_or_defer(value, inst);
        let entry = &mut self[value];
        let may_nest = match inst.op.behaviour() {
            Behaviour::Constant => return,
            Behaviour::Pure if is_repeated(function, inst) => return,
            Behaviour::Pure => entry.reading.root <= horizon.marker,
            Behaviour::Reads | Behaviour::Convergent => {
                entry.reading.root <= horizon.effect
                    && entry.demand & OPTIONAL == 0
                    && !keeps_order(input, inst)
            }
            Behaviour::Effect => {
                if inst.op != Op::StoreOutput || input.program.usage.ops.contains(Op::LoadOutput) {
                    horizon.effect = value;
                }
                return self.visit_effect(input, value, inst);
            }
            Behaviour::Structure if inst.op == Op::Phi => {
                entry.role = Role::Phi;
                return entry.anchor_here(value);
            }
            Behaviour::Structure | Behaviour::Terminator => {
                *horizon = Horizon { marker: value, effect: value };
                return self.visit_control(function, value, inst);
            }
        };
        let (reading, optional) = self.place_result(value, inst, may_nest, is_typed);
        // Tests for NaN repeat the operands.
        if inst.op == Op::FCompare && needs_nan_tests(inst.relations()) {
            self.read(inst.operand(0), reading, AS_FLOAT);
            self.read(inst.operand(1), reading, AS_FLOAT);
        }
        self.read_operands(function, inst, reading, self[value].demand, optional);
    }

    /// [`Self::nest_or_assign`], for any operation but arithmetic.
    #[inline(always)]
    fn place_result(
        &mut self,
        value: Value,
        inst: &Inst,
        may_nest: bool,
        is_typed: bool,
    ) -> (Reading, Demand) {
        let is_precise = Rule::of(inst.op).is_precise;
        let (mut reading, optional) = self.nest_or_assign(value, may_nest, is_precise, is_typed);
        if !inst.ty.is_float() || inst.op == Op::Call {
            reading.anchor = Value::NONE;
        }
        (reading, optional)
    }

    /// Gives the reading of the value's operands, and whether evaluating them may be skipped.
    #[inline(always)]
    fn nest_or_assign(
        &mut self,
        value: Value,
        may_nest: bool,
        is_precise: bool,
        is_typed: bool,
    ) -> (Reading, Demand) {
        let entry = &self[value];
        let (mut reading, mut optional) = (entry.reading, entry.demand & OPTIONAL);
        if entry.readers == 1
            && entry.role == Role::Nested
            && may_nest
            && (reading.anchor != Value::NONE || !is_precise)
            && self[reading.root].size < STATEMENT_SIZE
        {
            self[reading.root].size += 1;
        } else {
            let entry = &mut self[value];
            if entry.role == Role::Nested {
                entry.role = Role::Assigned;
            }
            entry.anchor_here(value);
            (reading, optional) = (entry.reading, 0);
            let is_statement = entry.is_statement();
            // It has a type, but not yet its shared variable.
            if is_typed && entry.is_tracked {
                self.pending.push(value);
            }
            if is_statement {
                self.link(value);
            }
        }
        if is_precise {
            self[reading.anchor].is_precise = true;
        }
        (reading, optional)
    }

    /// Whether a sign or a swizzle can do without a variable, wherever it is read.
    #[inline(always)]
    pub(super) fn is_repeated_modifier(&self, insts: &[Inst], inst: &Inst) -> bool {
        let operand = inst.operand(0);
        let would_stack = matches!(insts[operand.index()].op, Op::FNeg | Op::Not);
        !would_stack && !self[operand].is_tracked
    }

    /// Lets each reader spell a sign or a swizzle anew, if it can, and hands them to its operand.
    #[inline(always)]
    fn repeat_modifier(&mut self, insts: &[Inst], value: Value, inst: &Inst) -> bool {
        if !self.is_repeated_modifier(insts, inst) {
            return false;
        }
        let operand = inst.operand(0);
        if inst.op != Op::FNeg || inst.ty != Type::F32 {
            self.pending.push(value);
        }
        let own = &self[value];
        let (reading, readers) = (own.reading, own.readers);
        let demand =
            if inst.op == Op::FNeg { own.demand & OPTIONAL | AS_FLOAT } else { own.demand };
        self.read(operand, reading, demand);
        self[operand].readers += readers.saturating_sub(1);
        true
    }

    fn visit_effect(&mut self, input: Input<'_>, value: Value, inst: &Inst) {
        let entry = &mut self[value];
        entry.role = if entry.readers == 0 { Role::Statement } else { Role::Assigned };
        let is_anchor = inst.op == Op::StoreOutput && can_be_precise(input, inst);
        let reading = Reading { root: value, anchor: if is_anchor { value } else { Value::NONE } };
        self.link(value);
        self.read_operands(input.function, inst, reading, AS_INTEGER, 0);
    }

    #[inline(always)]
    pub(super) fn read_operands(
        &mut self,
        function: &Function,
        inst: &Inst,
        reading: Reading,
        own: Demand,
        optional: Demand,
    ) {
        if !inst.op.has_list() {
            return self.read_inline_operands(inst, reading, own, optional);
        }
        let shared = shared_demand(inst, own);
        for (position, &operand) in function.list(inst).iter().enumerate() {
            if operand != Value::NONE {
                let wish = Wish::of(list_kind(inst.op, position));
                self.read(operand, reading, wish.demand(shared) | optional);
            }
        }
    }

    #[inline(always)]
    fn read_inline_operands(
        &mut self,
        inst: &Inst,
        reading: Reading,
        own: Demand,
        optional: Demand,
    ) {
        let (rule, shared) = (Rule::of(inst.op), shared_demand(inst, own));
        for (position, wish) in rule.wishes.iter().enumerate() {
            if position >= rule.operands.into() {
                break;
            }
            self.read(inst.operand(position), reading, wish.demand(shared) | optional);
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, value: Value, reading: Reading, demand: Demand) {
        let entry = &mut self[value];
        entry.readers += 1;
        entry.demand |= demand;
        entry.reading.root = reading.root;
        if reading.anchor != Value::NONE {
            entry.reading.anchor = reading.anchor;
        }
        if entry.is_tracked {
            self.liveness.note_use(value, reading.root);
        }
    }
}

impl super::Entry {
    /// Makes a value the root of its own expression, and its own anchor if it has none in reach.
    #[inline(always)]
    fn anchor_here(&mut self, value: Value) {
        let anchor = self.reading.anchor;
        let is_near = anchor != Value::NONE && anchor.0 <= value.0 + ANCHOR_REACH;
        self.reading = Reading { root: value, anchor: if is_near { anchor } else { value } };
    }
}

/// Whether `==`, `!=`, `<` and their like cannot tell these outcomes from the others.
pub fn needs_nan_tests(relations: Relations) -> bool {
    let is_inequality = relations.contains(Relations::LESS | Relations::GREATER);
    relations.contains(Relations::UNORDERED) != is_inequality
}

/// Whether a value is so short that each reader spells it anew.
#[inline]
fn is_repeated(function: &Function, inst: &Inst) -> bool {
    let is_constant = |value: Value| function[value].op.behaviour() == Behaviour::Constant;
    match inst.op {
        Op::LoadInput => {
            let vertex = &function[inst.operand(0)];
            let is_plain_input = vertex.op == Op::LoadInput && !vertex.is_indexed_place();
            (is_plain_input || is_constant(inst.operand(0))) && is_constant(inst.operand(1))
        }
        // A texel offset must be a constant expression.
        Op::Vector => function.list(inst).iter().all(|&component| is_constant(component)),
        _ => false,
    }
}

/// Whether a read must keep its place among other reads.
fn keeps_order(input: Input<'_>, inst: &Inst) -> bool {
    match inst.op {
        Op::Load => {
            let buffer = &input.program[inst.buffer()];
            buffer.coherent || buffer.volatile
        }
        Op::ImageLoad => {
            let image = &input.program[inst.texture()];
            image.coherent || image.volatile
        }
        op => op == Op::Clock,
    }
}

/// Whether a store writes floats to an output that can be declared `precise`.
fn can_be_precise(input: Input<'_>, store: &Inst) -> bool {
    store.ty.is_float()
        && match input.program[store.place().variable].semantic {
            Semantic::BuiltIn(BuiltIn::Position) => input.program.stage != Stage::TessControl,
            semantic => !matches!(semantic, Semantic::BuiltIn(_)),
        }
}
