//! Sums, products, minima and maxima.

use std::hint::cold_path;

use heaviside_ir::{Builder, FloatMode, Op, Type, Value};
use heaviside_isa::{Flush, Predicate, Rounding, Scale, op};

use super::mode;
use crate::lift::Lifter;

fn factor(scale: Scale) -> f32 {
    [1.0, 0.5, 0.25, 0.125, 8.0, 4.0, 2.0][scale as usize]
}

impl Lifter<'_> {
    #[inline(always)]
    pub(in crate::lift) fn fadd(&mut self, op: op::Fadd) {
        let (a, b) = (
            self.with_sign(self.register(op.a), op.abs_a, false),
            self.float(op.b, op.abs_b, false),
        );
        let sum = self.b.float_sum((a, op.negate_a), (b, op.negate_b), mode(op.flush, op.rounding));
        self.set_float(op.dest, sum, op.saturate, op.set_cc);
    }

    #[inline(always)]
    pub(in crate::lift) fn fmul(&mut self, op: op::Fmul) {
        let (mut a, mut b) = (self.register(op.a), self.float(op.b, false, op.negate_b));
        let mode = mode(op.flush != Flush::None, op.rounding);
        if op.scale != Scale::None {
            cold_path();
            [a, b] = self.b.scale_factors([a, b], factor(op.scale), mode);
        }
        if let Some(attribute) = self.restored_attribute(a, b) {
            return self.set_float(op.dest, attribute, op.saturate, op.set_cc);
        }
        let mut product = self.b.float_product([a, b], mode);
        if op.flush == Flush::Fmz {
            cold_path();
            product = self.b.absorb_zero_factors([a, b], product, None);
        }
        self.set_float(op.dest, product, op.saturate, op.set_cc);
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
            result = self.b.absorb_zero_factors([a, b], result, Some(c));
        }
        self.set_float(op.dest, result, op.saturate, op.set_cc);
    }

    pub(in crate::lift) fn fmnmx(&mut self, op: op::Fmnmx) {
        let a = self.with_sign(self.register(op.a), op.abs_a, op.negate_a);
        let b = self.float(op.b, op.abs_b, op.negate_b);
        let result = self.float_extreme([a, b], op.predicate, op.flush);
        self.set_float(op.dest, result, false, op.set_cc);
    }

    /// The lesser operand if the predicate holds, and otherwise the greater.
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
