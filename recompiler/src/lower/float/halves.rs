//! Halves computed as floats, which are rounded after each operation.

use heaviside_ir::{Builder, FloatMode, Function, Inst, Op, Type, Value};

use super::format::Format;
use super::{Lowering, held};

/// The float nearest to this one that a half can hold, ties to even.
///
/// It is scaled so that the half's last place is one, rounded to an integer and scaled back. No other
/// step rounds, so the host's own choice of direction does not matter.
pub(super) fn round_to_half(b: &mut Builder, float: Value) -> Value {
    let (single, half) = (Format::Single, Format::Half);
    let rebias = single.bias() - half.bias();
    let exponent = b.bit_and_imm(float, single.top(single.special_field()));
    let exponent = b.umax_imm(exponent, single.top(rebias + 1));
    let exponent = b.umin_imm(exponent, single.top(rebias + half.special_field()));
    let reflection = b.constant(single.top(2 * single.bias() + half.fraction_bits()));
    let scale = b.isub(reflection, exponent);
    let scaled = b.float_op(Op::FMul, FloatMode::PRECISE, [float, scale]);
    let rounded = b.float_op(Op::RoundEven, FloatMode::empty(), [scaled]);
    // On the way back it passes by the top of a float's range, to overflow where a half does.
    let up = b.iadd_imm(exponent, single.top(rebias - half.fraction_bits()));
    let raised = b.float_op(Op::FMul, FloatMode::PRECISE, [rounded, up]);
    let down = b.constant(single.top(half.bias()));
    b.float_op(Op::FMul, FloatMode::PRECISE, [raised, down])
}

/// The float that an instruction narrows to a half and widens again. Drivers drop such a pair.
pub(super) fn round_trip(function: &Function, inst: &Inst) -> Option<Value> {
    if (inst.op, inst.ty) != (Op::FConvert, Type::F32) {
        return None;
    }
    let half = &function[inst.operand(0)];
    let is_narrowed = (half.op, half.ty) == (Op::FConvert, Type::F16);
    is_narrowed.then(|| half.operand(0)).filter(|&float| function[float].ty.is_words())
}

impl Lowering<'_> {
    /// An operation that reads or gives halves, done with floats.
    pub(super) fn with_floats(&mut self, mut inst: Inst) -> Value {
        for position in 0..inst.op.inline_operands() {
            if self.b.ty(inst.operand(position)) == Type::F16 {
                inst.set_operand(position, held::widened(self.b, inst.operand(position)));
            }
        }
        let gives_half = inst.ty == Type::F16;
        if gives_half {
            inst.ty = Type::F32;
        }
        let float = match inst.op {
            Op::FConvert if inst.ty == Type::F32 => inst.operand(0),
            _ => self.lower(inst).unwrap_or_else(|| self.b.add(inst)),
        };
        if !gives_half {
            return float;
        }
        let can_be_inexact = matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma)
            || super::CONVERSIONS.contains(&inst.op);
        let float = if can_be_inexact { round_to_half(self.b, float) } else { float };
        held::narrowed(self.b, float)
    }

    /// [`Op::PackHalves`]. A half that was only unpacked keeps its bits, whatever they are.
    pub(super) fn pack_halves(&mut self, halves: [Value; 2]) -> Value {
        let is_unpacked = |&half: &Value| self.b.inst(half).op == Op::UnpackHalf;
        if !self.profile.exact_floats && !halves.iter().any(is_unpacked) {
            let floats = halves.map(|half| held::widened(self.b, half));
            return held::pack_floats(self.b, floats);
        }
        let [low, high] = halves.map(|half| self.bits(Format::Half, half).words[0]);
        let high = self.b.shl_imm(high, 16);
        self.b.bit_or(low, high)
    }
}
