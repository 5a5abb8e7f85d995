//! The `avoid_negation` workaround: a float is negated by a subtraction. Most programs negate
//! something, so the pass edits them in place.

use heaviside_ir::{FloatMode, Inst, Op, Program, Value};

use crate::ErrorKind;
use crate::lower::Context;

/// The pass. It leaves no dead code and no type to infer, so it never asks for a cleanup.
pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.avoid_negation || !program.usage.ops.contains(Op::FNeg) {
        return Ok(false);
    }
    let Program { main, helpers, usage, .. } = program;
    for function in helpers.iter_mut().chain([main]) {
        let mut next = function.find(Op::FNeg, Value::NONE);
        while let Some(at) = next {
            let (ty, operand) = (function[at].ty, function[at].operand(0));
            // Only from minus zero does a zero change its sign.
            let minus_zero = Inst::constant(ty.as_integer(), 1 << (8 * ty.bytes() - 1));
            let minus_zero = context.inserter.constant(function, at, minus_zero);
            function[at] =
                Inst::new(Op::FSub, ty, [minus_zero, operand]).with_float_mode(FloatMode::PRECISE);
            usage.ops.insert(&function[at]);
            next = function.find(Op::FNeg, at);
        }
        context.inserter.finish(function, usage);
    }
    usage.ops.remove(Op::FNeg);
    Ok(false)
}
