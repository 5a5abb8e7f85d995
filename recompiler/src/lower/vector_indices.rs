//! Picks a vector's component by selects, for hosts that get a run-time index wrong.

use heaviside_ir::{Builder, Op, Program, Value};

use super::Context;
use crate::ErrorKind;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.avoid_dynamic_vector_index
        || !program.usage.ops.contains(Op::ExtractDynamic)
    {
        return Ok(false);
    }
    context.rewrite(program, |b, _, inst| {
        Ok((inst.op == Op::ExtractDynamic).then(|| {
            let vector = inst.operand(0);
            let last = b.ty(vector).components() - 1;
            let components = [0, 1, 2, 3].map(|position| b.extract(vector, last.min(position)));
            pick(b, components, inst.operand(1))
        }))
    })
}

/// The one of four values that the low two bits of an index name.
pub(super) fn pick(
    b: &mut Builder,
    [first, second, third, fourth]: [Value; 4],
    index: Value,
) -> Value {
    let (is_odd, is_upper) = (b.has_bits(index, 1), b.has_bits(index, 2));
    let (lower, upper) = (b.select(is_odd, second, first), b.select(is_odd, fourth, third));
    b.select(is_upper, upper, lower)
}
