//! The `avoid_unsigned_conversions` workaround: a driver that merges the signed and the unsigned
//! conversion of one value gets only signed ones.

use heaviside_ir::{Builder, FloatMode, Inst, Op, Program, Relations, Type, Value};

use super::Context;
use crate::ErrorKind;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let ops = &program.usage.ops;
    let is_mixed = |unsigned, signed| ops.contains(unsigned) && ops.contains(signed);
    let has_both = is_mixed(Op::UnsignedToFloat, Op::SignedToFloat)
        || is_mixed(Op::FloatToUnsigned, Op::FloatToSigned);
    if !context.profile.workarounds.avoid_unsigned_conversions || !has_both {
        return Ok(false);
    }
    context.rewrite(program, |b, _, inst| {
        let operand = inst.operand(0);
        Ok(match inst.op {
            Op::UnsignedToFloat if b.ty(operand).is_words() && inst.ty != Type::F16 => {
                Some(to_float(b, inst.ty, operand))
            }
            Op::FloatToUnsigned if inst.ty.is_words() && b.ty(operand) != Type::F16 => {
                Some(to_word(b, operand))
            }
            _ => None,
        })
    })
}

fn power_of_two(b: &mut Builder, ty: Type, exponent: i32) -> Value {
    let power = 2f64.powi(exponent);
    b.constant_of(
        ty,
        if ty == Type::F64 { power.to_bits() } else { (power as f32).to_bits().into() },
    )
}

/// Both halves convert exactly, so only their sum rounds.
fn to_float(b: &mut Builder, ty: Type, word: Value) -> Value {
    if b.upper_bound(word) <= i32::MAX as u32 {
        return b.push(Inst::new(Op::SignedToFloat, ty, [word]));
    }
    let [low, high] = [0, 16].map(|offset| {
        let half = b.field(word, offset, 16, false);
        b.push(Inst::new(Op::SignedToFloat, ty, [half]))
    });
    let scale = power_of_two(b, ty, 16);
    b.float_op(Op::Fma, FloatMode::PRECISE, [high, scale, low])
}

fn to_word(b: &mut Builder, float: Value) -> Value {
    const TOP: f32 = (1u32 << 31) as f32;
    let signed = |b: &mut Builder, float| b.push(Inst::new(Op::FloatToSigned, Type::U32, [float]));
    let highest = b.float_range(float).high;
    if highest < TOP {
        return signed(b, float);
    }
    let top = power_of_two(b, b.ty(float).as_float(), 31);
    let has_top_bit = b.fcompare(Relations::GREATER | Relations::EQUAL, float, top);
    if highest == TOP {
        let (top_bit, rest) = (b.constant(1 << 31), signed(b, float));
        return b.select(has_top_bit, top_bit, rest);
    }
    let lowered = b.float_op(Op::FSub, FloatMode::PRECISE, [float, top]);
    let rest = b.select(has_top_bit, lowered, float);
    let (rest, top_bit) = (signed(b, rest), b.bits_if(has_top_bit, 1 << 31));
    b.bit_or(rest, top_bit)
}
