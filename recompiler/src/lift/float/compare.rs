//! Float comparisons.

use heaviside_ir::{Builder, FloatMode, Relations, Value};
use heaviside_isa::{FloatComparison, op};

use crate::lift::Lifter;

/// The encoding has a bit for each outcome, in the same order.
pub(super) fn relations(comparison: FloatComparison) -> Relations {
    Relations::from_bits_truncate(comparison as u16 * Relations::LESS.bits())
}

impl Lifter<'_> {
    pub(super) fn compare_floats(
        &mut self,
        relations: Relations,
        flush: bool,
        a: Value,
        b: Value,
    ) -> Value {
        let mode = if flush { FloatMode::FLUSH } else { FloatMode::empty() };
        self.b.fcompare_in(mode, relations, a, b)
    }

    /// The guest's comparison of two floats. Without `.FTZ`, compilers also use it on the high words
    /// of doubles, which may look denormal. That cannot matter beside a normal constant.
    #[inline]
    fn test_floats(&mut self, relations: Relations, flush: bool, a: Value, b: Value) -> Value {
        if flush || self.b.function().is_normal_constant(b) {
            return self.compare_floats(relations, flush, a, b);
        }
        self.b.fcompare_in(FloatMode::KEEP_DENORMALS, relations, a, b)
    }

    pub(in crate::lift) fn fset(&mut self, op: op::Fset) {
        let a = self.with_sign(self.register(op.a), op.abs_a, op.negate_a);
        let b = self.float(op.b, op.abs_b, op.negate_b);
        let test = self.test_floats(relations(op.comparison), op.flush, a, b);
        self.set_test_register(
            op.dest,
            test,
            (op.combine, op.predicate),
            op.boolean_float,
            op.set_cc,
        );
    }

    pub(in crate::lift) fn fsetp(&mut self, op: op::Fsetp) {
        let a = self.with_sign(self.register(op.a), op.abs_a, op.negate_a);
        let b = self.float(op.b, op.abs_b, op.negate_b);
        let test = self.test_floats(relations(op.comparison), op.flush, a, b);
        self.set_test_predicates(
            [op.dest_predicate, op.dest_predicate2],
            test,
            (op.combine, op.predicate),
        );
    }

    pub(in crate::lift) fn fcmp(&mut self, op: op::Fcmp) {
        let (b, c) = (self.source(op.b), self.source(op.c));
        let test = self.test_floats(relations(op.test), op.flush, c, Builder::ZERO);
        let result = self.b.select(test, self.register(op.a), b);
        self.set_register(op.dest, result);
    }

    /// The slow path is always right, and is needed whenever an exponent is extreme.
    pub(in crate::lift) fn fchk(&mut self, op: op::Fchk) {
        const MODERATE: std::ops::Range<u32> = 127 - 50..127 + 50;
        let [a, b] = [self.register(op.a), self.source(op.b)].map(|operand| {
            let exponent = self.b.field(operand, 23, 8, false);
            self.b.iadd_imm(exponent, MODERATE.start.wrapping_neg())
        });
        let (furthest, span) = (self.b.umax(a, b), self.b.constant(MODERATE.end - MODERATE.start));
        let is_extreme = self.b.ule(span, furthest);
        self.set_predicate(op.dest_predicate, is_extreme);
    }
}
