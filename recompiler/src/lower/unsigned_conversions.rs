//! The `avoid_unsigned_conversions` workaround: a driver that merges the signed and the unsigned
//! conversion of one value gets only signed ones.

use heaviside_ir::{Builder, FloatMode, Function, Inst, Op, Program, Relations, Type, Value};

use super::Context;
use crate::ErrorKind;

/// Each unsigned conversion, with the signed one that the driver takes it for.
pub(super) const PAIRS: [[Op; 2]; 2] =
    [[Op::UnsignedToFloat, Op::SignedToFloat], [Op::FloatToUnsigned, Op::FloatToSigned]];

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let has_both = |pair: &[Op; 2]| pair.iter().all(|&op| program.usage.ops.contains(op));
    if !context.profile.workarounds.avoid_unsigned_conversions || !PAIRS.iter().any(has_both) {
        return Ok(false);
    }
    context.rewrite_everywhere(program, |b, inst| {
        is_replaceable(b.function(), &inst).then(|| match inst.op {
            Op::UnsignedToFloat => to_float(b, inst.ty, inst.operand(0)),
            _ => to_word(b, inst.operand(0)),
        })
    })
}

/// Whether the program has an `unsigned` conversion of a kind that this pass replaces.
pub(super) fn holds_replaceable(program: &Program, unsigned: Op) -> bool {
    program.usage.ops.contains(unsigned)
        && program.functions().any(|function| {
            function.insts.iter().any(|inst| inst.op == unsigned && is_replaceable(function, inst))
        })
}

/// Whether it converts between an unsigned word and a float or a double.
fn is_replaceable(function: &Function, inst: &Inst) -> bool {
    let (integer, float) = match inst.op {
        Op::UnsignedToFloat => (function[inst.operand(0)].ty, inst.ty),
        Op::FloatToUnsigned => (inst.ty, function[inst.operand(0)].ty),
        _ => return false,
    };
    integer.is_words() && float != Type::F16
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
