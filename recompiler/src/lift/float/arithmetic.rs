//! Sums, products, minima and maxima.

use std::hint::cold_path;

use heaviside_ir::{Builder, FloatMode, Op, Relations, Type, Value};
use heaviside_isa::{Flush, Predicate, Rounding, Scale, Source, op};

use super::mode;
use crate::lift::Lifter;

impl Lifter<'_> {
    #[inline(always)]
    pub(in crate::lift) fn fadd(&mut self, op: op::Fadd) {
        let (a, b) = (
            self.with_sign(self.register(op.a), op.abs_a, false),
            self.float(op.b, op.abs_b, false),
        );
        let (a, b) = ((a, op.negate_a), (b, op.negate_b));
        let sum = if op.rounding == Rounding::Nearest
            && let Some(other) = self.sum_with_zero(a, b, op.saturate)
        {
            other
        } else if let Some(fused) = self.exactly_fused(a, b, mode(op.flush, op.rounding)) {
            fused
        } else {
            self.float_sum(a, b, mode(op.flush, op.rounding))
        };
        self.set_float(op.dest, sum, op.saturate, op.set_cc);
    }

    /// Compilers add minus zero to apply modifiers. That changes only denormals and NaN bits.
    #[inline(always)]
    pub(super) fn sum_with_zero(
        &mut self,
        a: (Value, bool),
        b: (Value, bool),
        saturates: bool,
    ) -> Option<Value> {
        let (((other, negate), (Builder::ZERO, is_minus_zero))
        | ((Builder::ZERO, is_minus_zero), (other, negate))) = (a, b)
        else {
            return None;
        };
        ((is_minus_zero || saturates) && self.b.optimizes() && !self.profile.exact_floats)
            .then(|| self.with_sign(other, false, negate))
    }

    /// The sum of two terms of any width, each perhaps negated.
    #[inline(always)]
    pub(super) fn float_sum(
        &mut self,
        a: (Value, bool),
        b: (Value, bool),
        mode: FloatMode,
    ) -> Value {
        let (op, operands) = match (a, b) {
            ((a, false), (b, false)) => (Op::FAdd, [a, b]),
            ((a, false), (b, true)) | ((b, true), (a, false)) => (Op::FSub, [a, b]),
            ((a, true), (b, true)) => (Op::FSub, [self.b.fneg(a), b]),
        };
        self.b.float_op(op, mode, operands)
    }

    #[inline(always)]
    pub(in crate::lift) fn fmul(&mut self, op: op::Fmul) {
        let (mut a, mut b) = (self.register(op.a), self.float(op.b, false, op.negate_b));
        let mode = mode(op.flush != Flush::None, op.rounding);
        if let (Source::Immediate(_), Scale::None, Flush::None | Flush::Ftz) =
            (op.b, op.scale, op.flush)
            && let Some(product) = self.scaled_by_constant(a, b, mode)
        {
            return self.set_float(op.dest, product, op.saturate, op.set_cc);
        }
        if op.scale != Scale::None {
            cold_path();
            [a, b] = self.scaled_factors([a, b], op.scale, mode);
        }
        if let Some(attribute) = self.restored_attribute(a, b) {
            return self.set_float(op.dest, attribute, op.saturate, op.set_cc);
        }
        let mut product = self.b.typed_float_op(Op::FMul, Type::F32, mode, [a, b]);
        if op.flush == Flush::Fmz {
            cold_path();
            product = self.unless_a_factor_is_zero([a, b], product, None);
        }
        self.set_float(op.dest, product, op.saturate, op.set_cc);
    }

    /// Scales one factor. The guest scales without rounding, so with exact floats it is the factor
    /// that the scale cannot push out of range unless the product leaves it too.
    fn scaled_factors(&mut self, [a, b]: [Value; 2], scale: Scale, mode: FloatMode) -> [Value; 2] {
        let scale = [1.0, 0.5, 0.25, 0.125, 8.0, 4.0, 2.0][scale as usize];
        let mut factors = [a, b];
        if self.profile.exact_floats {
            let [size_a, size_b] = factors.map(|factor| self.b.shl_imm(factor, 1));
            let is_a_less = self.b.ult(size_a, size_b);
            let takes_a = self.b.not_if(is_a_less, scale < 1.0);
            factors = [self.b.select(takes_a, a, b), self.b.select(takes_a, b, a)];
        }
        let scale = self.b.float(scale);
        [self.b.float_op(Op::FMul, mode, [factors[0], scale]), factors[1]]
    }

    #[inline(always)]
    pub(in crate::lift) fn ffma(&mut self, op: op::Ffma) {
        let (a, b) = (self.register(op.a), self.float(op.b, false, op.negate_a != op.negate_b));
        let c = self.float(op.c, false, op.negate_c);
        let mode = mode(op.flush != Flush::None, op.rounding);
        if let Some(attribute) = self.restored_attribute(a, b) {
            let sum = self.b.float_op(Op::FAdd, mode, [attribute, c]);
            return self.set_float(op.dest, sum, op.saturate, op.set_cc);
        }
        let mut result = self.b.typed_float_op(Op::Fma, Type::F32, mode, [a, b, c]);
        if op.flush == Flush::Fmz {
            cold_path();
            result = self.unless_a_factor_is_zero([a, b], result, Some(c));
        }
        self.set_float(op.dest, result, op.saturate, op.set_cc);
    }

    /// `.FMZ`: zero times anything, infinities and NaN included, is +0. `result` is the product
    /// plus any addend, as computed without that rule.
    pub(super) fn unless_a_factor_is_zero(
        &mut self,
        factors: [Value; 2],
        result: Value,
        addend: Option<Value>,
    ) -> Value {
        // Beside an ordinary constant, the rule changes only the sign of a zero.
        let is_ordinary = |&factor: &Value| match (self.b.as_constant(factor), self.b.ty(factor)) {
            (Some(bits), Type::F16) => (1..31).contains(&(bits >> 10 & 31)),
            (bits, _) => bits.is_some_and(|bits| f32::from_bits(bits).is_normal()),
        };
        if self.b.optimizes() && !self.profile.exact_floats && factors.iter().any(is_ordinary) {
            return result;
        }
        let zero = self.b.constant_of(self.b.ty(result), 0);
        let instead = match addend {
            Some(addend) if self.profile.exact_floats => {
                self.b.float_op(Op::FAdd, self.b.inst(result).float_mode(), [zero, addend])
            }
            _ => addend.unwrap_or(zero),
        };
        let [first, second] =
            factors.map(|factor| self.compare_floats(Relations::EQUAL, true, factor, zero));
        let has_zero = self.b.or(first, second);
        self.b.select(has_zero, instead, result)
    }

    #[inline(always)]
    pub(in crate::lift) fn fmnmx(&mut self, op: op::Fmnmx) {
        let a = self.with_sign(self.register(op.a), op.abs_a, op.negate_a);
        let b = self.float(op.b, op.abs_b, op.negate_b);
        let result = self.float_extreme([a, b], op.predicate, op.flush);
        self.set_float(op.dest, result, false, op.set_cc);
    }

    /// The lesser operand if the predicate holds, and otherwise the greater.
    #[inline(always)]
    pub(super) fn float_extreme(
        &mut self,
        operands: [Value; 2],
        predicate: Predicate,
        flush: bool,
    ) -> Value {
        let mode = mode(flush, Rounding::Nearest) - FloatMode::PRECISE;
        match self.predicate(predicate) {
            Builder::TRUE => self.b.float_op(Op::FMin, mode, operands),
            Builder::FALSE => self.b.float_op(Op::FMax, mode, operands),
            wants_less => {
                let [least, greatest] =
                    [Op::FMin, Op::FMax].map(|op| self.b.float_op(op, mode, operands));
                self.b.select(wants_less, least, greatest)
            }
        }
    }
}
