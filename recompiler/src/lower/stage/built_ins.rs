//! Values of the host's that it lacks, or that its driver gets wrong.

use heaviside_ir::{Builder, BuiltIn, Inst, Op, Program, Type};

use crate::ErrorKind;
use crate::lower::Context;

/// Stands in for `clock`.
pub(crate) fn stop_clock(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if context.profile.features.clock || !program.usage.ops.contains(Op::Clock) {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        Ok((inst.op == Op::Clock).then(|| {
            program.approximate(b.address(), "the clock stands at zero, as the host has none");
            b.vector(&[Builder::ZERO; 2])
        }))
    })
}

/// The workaround of that name: the flag passes through a float and a conversion.
pub(crate) fn front_facing_as_integer(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.front_facing_as_integer {
        return Ok(false);
    }
    let Some(flag) = program.used_input(BuiltIn::FrontFacing) else { return Ok(false) };
    context.rewrite(program, |b, _, inst| {
        Ok((inst.op == Op::LoadInput && inst.place().variable == flag).then(|| {
            let is_front = b.push(inst);
            let as_float = b.bits_if(is_front, (-1f32).to_bits());
            let as_integer = b.push(Inst::new(Op::FloatToSigned, Type::U32, [as_float]));
            b.ine(as_integer, Builder::ZERO)
        }))
    })
}
