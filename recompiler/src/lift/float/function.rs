//! The transcendental unit.

use heaviside_ir::{FloatMode, Op, Type, Value};
use heaviside_isa::{MufuFunction, op};

use crate::lift::Lifter;

/// The high word of a double.
mod high {
    pub(super) const SIGN: u32 = 1 << 31;
    pub(super) const FRACTION_BITS: u32 = 20;
    pub(super) const LEAST_NORMAL: u32 = 1 << FRACTION_BITS;
    pub(super) const ONE: u32 = 0x3ff0_0000;
    pub(super) const INFINITY: u32 = 0x7ff0_0000;
    pub(super) const NAN: u32 = 0xfff8_0000;
    /// How much further up a float has its fields.
    pub(super) const TO_FLOAT: u32 = 3;
    /// The difference between a double's and a float's bias, in the exponent's place.
    pub(super) const REBIAS: u32 = (1023 - 127) << FRACTION_BITS;
}

impl Lifter<'_> {
    /// The host reduces the range itself, and reducing twice would give wrong angles.
    pub(in crate::lift) fn rro(&mut self, op: op::Rro) {
        let value = self.float(op.a, op.abs_a, op.negate_a);
        self.set_register(op.dest, value);
    }

    pub(in crate::lift) fn mufu(&mut self, op: op::Mufu) {
        let function = match op.function {
            MufuFunction::Cos => Op::Cos,
            MufuFunction::Sin => Op::Sin,
            MufuFunction::Exp2 => Op::Exp2,
            MufuFunction::Log2 => Op::Log2,
            MufuFunction::Sqrt => Op::Sqrt,
            MufuFunction::Reciprocal => Op::FDiv,
            MufuFunction::ReciprocalSqrt => Op::InverseSqrt,
            MufuFunction::Reciprocal64High => return self.invert_high_word(op, Op::FDiv),
            MufuFunction::ReciprocalSqrt64High => {
                return self.invert_high_word(op, Op::InverseSqrt);
            }
        };
        let operand = self.with_sign(self.register(op.a), op.abs_a, op.negate_a);
        let result = self.apply_function(function, operand);
        self.set_float(op.dest, result, op.saturate, false);
    }

    fn apply_function(&mut self, function: Op, operand: Value) -> Value {
        if function != Op::FDiv {
            return self.b.typed_float_op(function, Type::F32, FloatMode::FLUSH, [operand]);
        }
        let one = self.b.float(1.0);
        self.b.typed_float_op(Op::FDiv, Type::F32, FloatMode::FLUSH, [one, operand])
    }

    /// The reciprocal, or that of the square root, of a double's high word. Its 21 bits of precision
    /// fit a float once the exponent is set aside, so the host needs no doubles for it.
    #[cold]
    fn invert_high_word(&mut self, op: op::Mufu, function: Op) {
        let takes_root = function == Op::InverseSqrt;
        let (word, b) = (self.register(op.a), &mut *self.b);
        let magnitude = b.bit_and_imm(word, !high::SIGN);
        let sign = b.bit_and_imm(word, if op.abs_a { 0 } else { high::SIGN });
        let sign = b.bit_xor_imm(sign, if op.negate_a { high::SIGN } else { 0 });

        // A root halves the exponent, so only an even one is set aside.
        let unbiased = b.iadd_imm(magnitude, high::ONE.wrapping_neg());
        let exponent =
            b.bit_and_imm(unbiased, u32::MAX << (high::FRACTION_BITS + takes_root as u32));
        let reduced = b.isub(magnitude, exponent);
        let reduced = b.iadd_imm(reduced, high::REBIAS.wrapping_neg());
        let float = b.shl_imm(reduced, high::TO_FLOAT);
        let inverse = self.apply_function(function, float);

        let b = &mut *self.b;
        let inverse = b.ushr_imm(inverse, high::TO_FLOAT);
        let inverse = b.iadd_imm(inverse, high::REBIAS);
        let exponent = b.sshr_imm(exponent, takes_root.into());
        let inverse = b.isub(inverse, exponent);

        let [least, infinity, nan] =
            [high::LEAST_NORMAL, high::INFINITY, high::NAN].map(|bits| b.constant(bits));
        let (is_normal, is_finite) = (b.sle(least, inverse), b.ult(magnitude, infinity));
        let (is_kept, zero) = (b.and(is_normal, is_finite), b.constant(0));
        let inverse = b.select(is_kept, inverse, zero);
        let is_zero = b.ult(magnitude, least);
        let inverse = b.select(is_zero, infinity, inverse);
        let inverse = b.bit_or(inverse, sign);

        let mut is_nan = b.ult(infinity, magnitude);
        if takes_root {
            let (has_sign, is_nonzero) = (b.ine(sign, zero), b.not(is_zero));
            let is_negative = b.and(has_sign, is_nonzero);
            is_nan = b.or(is_nan, is_negative);
        }
        let result = b.select(is_nan, nan, inverse);
        self.set_float(op.dest, result, op.saturate, false);
    }
}
