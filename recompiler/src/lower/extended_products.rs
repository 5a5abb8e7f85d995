//! The `avoid_extended_products` workaround: the high word of a product is built from 16-bit halves.
//!
//! Older Mesa folds a high word wrongly when both factors turn out to be constants. NVIDIA's
//! compiler goes wrong when one high word is added to a sum several times, as in an unrolled loop.

use heaviside_ir::{Builder, Op, Program, Value};

use super::Context;
use crate::ErrorKind;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.avoid_extended_products
        || !program.usage.ops.contains_any(&[Op::UMulHigh, Op::SMulHigh])
    {
        return Ok(false);
    }
    context.rewrite_everywhere(program, |b, inst| match inst.op {
        Op::UMulHigh => Some(unsigned_high(b, inst.operand(0), inst.operand(1))),
        Op::SMulHigh => Some(signed_high(b, inst.operand(0), inst.operand(1))),
        _ => None,
    })
}

/// Long multiplication, in which no partial sum overflows: Hacker's Delight, section 8-2.
fn unsigned_high(b: &mut Builder, x: Value, y: Value) -> Value {
    let halves = |b: &mut Builder, word| [0, 16].map(|offset| b.field(word, offset, 16, false));
    let multiply_add = |b: &mut Builder, x, y, addend| {
        let product = b.imul(x, y);
        b.iadd(product, addend)
    };
    let ([x_low, x_high], [y_low, y_high]) = (halves(b, x), halves(b, y));
    let lowest = b.imul(x_low, y_low);
    let carry = b.ushr_imm(lowest, 16);
    let middle = multiply_add(b, x_high, y_low, carry);
    let [middle_low, middle_high] = halves(b, middle);
    let other_middle = multiply_add(b, x_low, y_high, middle_low);
    let carry = b.ushr_imm(other_middle, 16);
    let high = multiply_add(b, x_high, y_high, middle_high);
    b.iadd(high, carry)
}

/// Read as unsigned, a negative factor is 2^32 too large, which adds the other factor to the high word.
fn signed_high(b: &mut Builder, x: Value, y: Value) -> Value {
    let unsigned = unsigned_high(b, x, y);
    [(x, y), (y, x)].into_iter().fold(unsigned, |high, (factor, other)| {
        let sign = b.sshr_imm(factor, 31);
        let excess = b.bit_and(sign, other);
        b.isub(high, excess)
    })
}
