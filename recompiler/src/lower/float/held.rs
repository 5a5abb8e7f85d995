//! How values pass between the host's operations and emulated ones.
//!
//! An emulated operation gives its result the original type by packing its bits, or by narrowing a
//! float to a half. An emulated reader looks through that. So types never change, and where the host
//! lacks one, all packing ends up dead. Phis need no care: the guest's registers are words.

use heaviside_ir::{Builder, Inst, Op, Type, Value};

use super::bits::Bits;
use super::format::Format;
use crate::wide::Wide;

/// The value of a type that has these bits.
pub(super) fn value(b: &mut Builder, ty: Type, words: Wide) -> Value {
    match ty {
        Type::F16 => b.convert(Op::UnpackHalf, ty, words[0]),
        Type::F64 | Type::U64 => b.pack64(ty, [words[0], words[1]]),
        _ => words[0],
    }
}

/// The encoding of a float.
pub(super) fn bits(b: &mut Builder, format: Format, value: Value, has_halves: bool) -> Bits {
    let inst = b.inst(value);
    // The host's would flush. The builder leaves at most a negation of an absolute value.
    if matches!(inst.op, Op::FNeg | Op::FAbs) {
        let inner = bits(b, format, inst.operand(0), has_halves);
        return if inst.op == Op::FAbs { inner.abs(b) } else { inner.negate_if(b, Builder::TRUE) };
    }
    if format != Format::Half {
        return Bits { format, words: Wide::of(b, value) };
    }
    let word = match inst.op {
        Op::Const => b.constant(inst.word()),
        Op::UnpackHalf => b.field(inst.operand(0), 16 * u32::from(inst.component()), 16, false),
        Op::FConvert if !has_halves => pack_floats(b, [inst.operand(0), Builder::ZERO]),
        _ => {
            let zero = b.constant_of(Type::F16, 0);
            b.number(Inst::new(Op::PackHalves, Type::U32, [value, zero]))
        }
    };
    Bits { format, words: Wide::new(&[word]) }
}

/// The float that equals a half, on a host that has no halves.
pub(super) fn widened(b: &mut Builder, half: Value) -> Value {
    let inst = b.inst(half);
    match inst.op {
        Op::FConvert => inst.operand(0),
        Op::UnpackHalf => {
            let pair = b.convert(Op::UnpackHalvesAsFloats, Type::F32x2, inst.operand(0));
            b.extract(pair, inst.component().into())
        }
        // A constant, which folds.
        _ => b.convert(Op::FConvert, Type::F32, half),
    }
}

/// The half that equals a float, which must be one that a half can hold.
pub(super) fn narrowed(b: &mut Builder, float: Value) -> Value {
    b.convert(Op::FConvert, Type::F16, float)
}

/// The word of two floats that halves can hold.
pub(super) fn pack_floats(b: &mut Builder, floats: [Value; 2]) -> Value {
    b.pure(Inst::new(Op::PackFloatsAsHalves, Type::U32, floats))
}
