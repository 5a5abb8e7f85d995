//! Flushes denormals in the shader, where they would show and the host cannot be relied on to do it.
//!
//! A denormal shows when it is compared, rounded up or down, or given to a logarithm, a root or a
//! reciprocal, which all treat it very differently from zero. It also shows as the result of a
//! minimum, a maximum or `MUFU`, unless only flushing instructions read that. Sums and products are
//! left to the host: a denormal moves their results by next to nothing.
//!
//! Most programs need a little of this, so the pass edits them in place.

use std::iter::successors;

use heaviside_ir::{
    Denormals, Feature, FloatMode, Function, Inserter, Inst, Op, Program, Read, Relations, Type,
    Value, refill,
};

use super::controls;
use super::format::Format;
use crate::lower::Context;
use crate::{ErrorKind, limits};

/// The pass's buffers.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// For each value, whether some reader would tell a denormal from zero.
    is_exposed: Vec<bool>,
    /// The instructions that may need flushing, last first.
    sites: Vec<Value>,
}

/// The pass. It leaves no dead code and no type to infer, so it never asks for a cleanup.
pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let profile = context.profile;
    let host_flushes = controls::choose_denormals(program, profile);
    // Exact floats flush at every instruction.
    if profile.exact_floats {
        return Ok(false);
    }
    let has_gaps = profile.workarounds.flush_extremes_and_roundings;
    let Some(first) = first_site(program, host_flushes, has_gaps) else { return Ok(false) };
    let arithmetic = if host_flushes { Denormals::Flush } else { Denormals::Unspecified };
    let Program { main: function, usage, .. } = program;
    let (scratch, inserter) = (&mut *context.flush, &mut *context.inserter);
    scratch.find_sites(function, first);
    while let Some(site) = scratch.sites.pop() {
        let inst = &function[site];
        if !host_flushes || function[inst.operand(0)].ty == Type::F16 || has_gaps && is_gap(inst.op)
        {
            let is_exposed = scratch.is_exposed[site.index()];
            Site { function, inserter, at: site, is_exposed, arithmetic }.flush();
            usage.ops.insert(&function[site]);
            limits::check_instructions(context.builder, function.insts.len())?;
        }
    }
    if inserter.finish(function, usage) && !host_flushes {
        program.fall_back(Feature::FlushFloat32Denormals);
    }
    Ok(false)
}

/// A position before which nothing needs flushing, unless nothing does at all.
fn first_site(program: &Program, host_flushes: bool, has_gaps: bool) -> Option<Value> {
    let Program { main, usage, .. } = program;
    // No control flushes halves.
    if !host_flushes && controls::flushes_anything(program)
        || usage.types.contains(Type::F16) && usage.ops.contains(Op::FCompare)
    {
        return Some(Value::NONE);
    }
    if !has_gaps || !usage.ops.float_modes(GAPS).contains(FloatMode::FLUSH) {
        return None;
    }
    // Most operands come from arithmetic, which has flushed them.
    let next_gap = |&after: &Value| main.find_where(after, is_gap);
    successors(next_gap(&Value::NONE), next_gap).find(|&at| {
        let shown =
            if matches!(main[at].op, Op::FMin | Op::FMax) { at } else { main[at].operand(0) };
        main.may_be_denormal(shown, Denormals::Flush)
    })
}

/// What a host that needs `flush_extremes_and_roundings` does not flush.
const GAPS: &[Op] = &[Op::FMin, Op::FMax, Op::Floor, Op::Ceil];

#[inline]
fn is_gap(op: Op) -> bool {
    GAPS.contains(&op)
}

fn flushes(inst: &Inst) -> bool {
    inst.op.inline_reads()[0] == Read::Float && inst.float_mode().contains(FloatMode::FLUSH)
}

/// What an operation does with a denormal operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    /// It has none, or gives the same as for zero.
    Blind,
    /// Arithmetic that is left to the host. It is blind if it flushes.
    Arithmetic,
    /// It passes it on to its own readers.
    Transparent,
    /// It may need code to flush.
    Site,
    Exposing,
}

static READERS: [Reader; Op::ALL.len()] = {
    use Op::*;
    let (mut readers, mut index) = ([Reader::Exposing; _], 0);
    while index < Op::ALL.len() {
        readers[index] = match Op::ALL[index] {
            Nop | Const | Uniform | Extract => Reader::Blind,
            RoundEven | Trunc | FloatToSigned | FloatToUnsigned | IsNan | Cos => Reader::Blind,
            FAdd | FSub | FMul | Fma | FConvert => Reader::Arithmetic,
            FNeg | FAbs | Saturate | Select => Reader::Transparent,
            FCompare | FMin | FMax | Floor | Ceil => Reader::Site,
            FDiv | Sqrt | InverseSqrt | Exp2 | Log2 | Sin => Reader::Site,
            _ => Reader::Exposing,
        };
        index += 1;
    }
    readers
};

impl Scratch {
    /// Finds the sites from `first` on, and which of them are exposed.
    #[inline(never)]
    fn find_sites(&mut self, function: &Function, first: Value) {
        self.sites.clear();
        refill(&mut self.is_exposed, function.insts.len(), false);
        let is_exposed = &mut self.is_exposed[..];
        // Phis have lists, so this covers the readers that come before a value.
        function.lists.iter().for_each(|operand| is_exposed[operand.index()] = true);
        let flushes = |inst: &Inst| inst.float_mode().contains(FloatMode::FLUSH);
        let matters = |inst: &Inst| match READERS[inst.op as usize] {
            Reader::Blind => false,
            reader => reader != Reader::Arithmetic || !flushes(inst),
        };
        let mut rest = &function.insts[first.index()..];
        while let Some((inst, earlier)) =
            rest.iter().rposition(matters).map(|at| (&rest[at], &rest[..at]))
        {
            let index = first.index() + earlier.len();
            let exposes_operands = match READERS[inst.op as usize] {
                Reader::Transparent => is_exposed[index],
                Reader::Site if flushes(inst) || inst.op == Op::FCompare => {
                    self.sites.push(Value(index as u32));
                    !flushes(inst)
                }
                _ => true,
            };
            if exposes_operands {
                for position in 0..inst.op.inline_operands().min(3) {
                    is_exposed[inst.operand(position).index()] = true;
                }
            }
            rest = earlier;
        }
    }
}

/// One instruction, and what is put before it.
struct Site<'a> {
    function: &'a mut Function,
    inserter: &'a mut Inserter,
    at: Value,
    /// Whether some reader would tell a denormal result from zero.
    is_exposed: bool,
    /// What the host's arithmetic does with denormals.
    arithmetic: Denormals,
}

impl Site<'_> {
    fn flush(&mut self) {
        use Op::*;
        let mut inst = self.function[self.at];
        match inst.op {
            FCompare => inst = self.comparison(inst),
            // A positive denormal rounds down to zero anyway.
            Floor if !self.function.may_be_negative(inst.operand(0)) => {}
            Floor | Ceil | Sqrt | InverseSqrt => self.flush_operand(&mut inst, 0, true),
            Log2 => self.flush_operand(&mut inst, 0, false),
            FDiv => self.flush_operand(&mut inst, 1, true),
            _ => {}
        }
        self.function[self.at] = inst;
        if matches!(inst.op, FMin | FMax | FDiv | Exp2 | Sin)
            && self.is_exposed
            && self.may_be_denormal(self.at)
        {
            // The readers name this place, so the flushed result takes it.
            let result = self.insert(inst);
            self.function[self.at] = self.flushed(result, true);
        }
    }

    fn may_be_denormal(&self, value: Value) -> bool {
        self.function.may_be_denormal(value, self.arithmetic)
    }

    fn insert(&mut self, inst: Inst) -> Value {
        self.inserter.insert(self.function, self.at, inst)
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Value {
        self.inserter.constant(self.function, self.at, Inst::constant(ty.as_integer(), bits.into()))
    }

    /// The least normal number of a value's type, or its negation.
    fn least_normal(&mut self, like: Value, negative: bool) -> Value {
        let ty = self.function[like].ty;
        let format = if ty == Type::F16 { Format::Half } else { Format::Single };
        self.constant(ty, format.top(1) | if negative { format.top_sign() } else { 0 })
    }

    fn magnitude(&mut self, value: Value) -> Value {
        let inst = self.function[value];
        if !self.function.may_be_negative(value) {
            return value;
        }
        let operand = if inst.op == Op::FNeg { inst.operand(0) } else { value };
        self.insert(Inst::new(Op::FAbs, inst.ty.as_float(), [operand]))
    }

    /// The last instruction of those that make a denormal zero. Without `keeps_sign`, any zero may become +0.
    fn flushed(&mut self, value: Value, keeps_sign: bool) -> Inst {
        let ty = self.function[value].ty.as_float();
        let (size, least) = (self.magnitude(value), self.least_normal(value, false));
        let is_tiny = Inst::new(Op::FCompare, Type::Bool, [size, least]);
        let is_tiny = self.insert(is_tiny.with_relations(Relations::LESS));
        let zero = self.constant(ty, 0);
        if !keeps_sign || size == value {
            return Inst::new(Op::Select, ty, [is_tiny, zero, value]);
        }
        let one = self.constant(ty, 1f32.to_bits());
        let factor = self.insert(Inst::new(Op::Select, ty, [is_tiny, zero, one]));
        Inst::new(Op::FMul, ty, [value, factor]).with_float_mode(FloatMode::PRECISE)
    }

    fn flush_operand(&mut self, inst: &mut Inst, position: usize, keeps_sign: bool) {
        if self.may_be_denormal(inst.operand(position)) {
            let flushed = self.flushed(inst.operand(position), keeps_sign);
            inst.set_operand(position, self.insert(flushed));
        }
    }

    /// Whether the guest would have flushed a value when it made it.
    fn is_flushed_result(&self, mut value: Value) -> bool {
        while matches!(self.function[value].op, Op::FNeg | Op::FAbs) {
            value = self.function[value].operand(0);
        }
        flushes(&self.function[value])
    }

    fn comparison(&mut self, mut inst: Inst) -> Inst {
        let operands = [inst.operand(0), inst.operand(1)];
        // Zero and the denormals all lie on one side of a normal number.
        if operands.iter().any(|&operand| self.function.is_normal_constant(operand)) {
            return inst;
        }
        for (position, operand) in operands.into_iter().enumerate() {
            if !flushes(&inst) && !self.is_flushed_result(operand) {
                continue;
            }
            let is_against_zero = self.function.constant(operands[1 - position]) == Some(0);
            if is_against_zero && self.may_be_denormal(operand) {
                return self.comparison_with_zero(inst, position);
            }
            self.flush_operand(&mut inst, position, false);
        }
        inst
    }

    /// Compares the operand at `position` with the edge of the denormals instead, which needs no flush.
    fn comparison_with_zero(&mut self, inst: Inst, position: usize) -> Inst {
        const LESS: Relations = Relations::LESS;
        const EQUAL: Relations = Relations::EQUAL;
        const GREATER: Relations = Relations::GREATER;
        let (relations, value) = (inst.relations(), inst.operand(position));
        let (below, above) = if position == 0 { (LESS, GREATER) } else { (GREATER, LESS) };
        let holds = [below, EQUAL, above].map(|outcome| relations.contains(outcome));
        let (value, ordered, is_edge_negative) = match holds {
            [true, false, false] => (value, LESS | EQUAL, true),
            [true, true, false] => (value, LESS, false),
            [false, true, true] => (value, GREATER, true),
            [false, false, true] => (value, GREATER | EQUAL, false),
            [false, true, false] => (self.magnitude(value), LESS, false),
            [true, false, true] => (self.magnitude(value), GREATER | EQUAL, false),
            [false, false, false] | [true, true, true] => return inst,
        };
        let edge = self.least_normal(value, is_edge_negative);
        Inst::new(Op::FCompare, Type::Bool, [value, edge])
            .with_relations(ordered | relations & Relations::UNORDERED)
    }
}
