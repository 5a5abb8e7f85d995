//! The choice between `int`, `uint` and `float` for each word, made so as to need few casts.

use heaviside_ir::{Function, Inst, Op, Space, Type, Value};

use super::demands::{AS_FLOAT, AS_SIGNED, AS_UNSIGNED, Demand, OPTIONAL};
use super::{Input, Plan, Role};
use crate::forms::{Form, Kind, list_kind};
use crate::symbols::{Symbols, element_type};
use crate::types::{Scalar, Ty};

impl Plan {
    /// The type of an instruction's expression.
    #[inline]
    pub(super) fn natural_type(
        &self,
        input: Input<'_>,
        symbols: &Symbols,
        value: Value,
        inst: &Inst,
    ) -> Ty {
        let own = Ty::of(inst.ty);
        match Form::of(inst.op).gives {
            Kind::Float => own.float(),
            Kind::Signed => own.signed(),
            Kind::Unsigned | Kind::Integer => own.unsigned(),
            Kind::Shared if inst.ty.is_float() => own,
            Kind::Shared => self.shared_type(input.function, value, inst),
            Kind::Any => match inst.op {
                Op::Extract | Op::ExtractDynamic => self[inst.operand(0)].ty.component(),
                Op::LoadInput
                | Op::LoadOutput
                | Op::InterpolateAtCentroid
                | Op::InterpolateAtSample
                | Op::InterpolateAtOffset => {
                    let variable = inst.place().variable;
                    own.with(symbols.variables[usize::from(variable.0)].ty.scalar())
                }
                _ => resource_type(input, inst, self[value].demand),
            },
        }
    }

    /// Whether an operation that works alike on both kinds of integer is done on signed ones.
    fn shared_type(&self, function: &Function, value: Value, inst: &Inst) -> Ty {
        let (mut signed, mut unsigned) = (false, false);
        let mut note = |operand: Value| {
            let sign = self.sign(operand);
            signed |= sign == Some(true);
            unsigned |= sign == Some(false);
        };
        if inst.op.has_list() {
            for (position, &operand) in function.list(inst).iter().enumerate() {
                if list_kind(inst.op, position) == Kind::Shared && operand < value {
                    note(operand);
                }
            }
        } else {
            // An unused argument is zero, which names the absent operand, and that has no sign.
            for (position, kind) in Form::of(inst.op).takes.into_iter().enumerate() {
                if kind == Kind::Shared {
                    note(inst.operand(position));
                }
            }
        }
        let is_signed = if signed == unsigned {
            self[value].demand & (AS_SIGNED | AS_UNSIGNED) == AS_SIGNED
        } else {
            signed
        };
        if is_signed { Ty::of(inst.ty).signed() } else { Ty::of(inst.ty) }
    }

    /// Whether a value is a signed integer; `None` if it becomes either kind equally well.
    #[inline(always)]
    pub fn sign(&self, value: Value) -> Option<bool> {
        let entry = &self[value];
        let is_neutral = entry.role == Role::Literal || entry.ty.is(Scalar::Float);
        (!is_neutral).then(|| entry.ty.is_signed())
    }
}

/// The type of a value's variable: where its readers agree, one cast there serves them all.
#[inline]
pub(super) fn variable_type(natural: Ty, demand: Demand, is_phi: bool) -> Ty {
    match demand & !OPTIONAL {
        _ if natural.is(Scalar::Float) => natural,
        AS_FLOAT if !is_phi => natural.float(),
        AS_SIGNED => natural.signed(),
        AS_UNSIGNED => natural.unsigned(),
        _ => natural,
    }
}

/// The type of what comes out of a buffer or a texture; for other operations, their own.
fn resource_type(input: Input<'_>, inst: &Inst, demand: Demand) -> Ty {
    match inst.op {
        Op::Load | Op::Atomic | Op::CompareSwap => {
            let space = input.program[inst.buffer()].space;
            let element = Ty::of(element_type(space, inst.ty, input.profile));
            let plain = if space == Space::Uniform { Type::U32x4 } else { Type::U32 };
            let has_macro =
                inst.op == Op::Load && element == Ty::of(plain) && space != Space::Device;
            if has_macro && demand & !OPTIONAL == AS_FLOAT { element.float() } else { element }
        }
        op if op.is_texture_access() => {
            Ty::of(inst.ty).with(input.program[inst.texture()].component_type.into())
        }
        _ => Ty::of(inst.ty),
    }
}
