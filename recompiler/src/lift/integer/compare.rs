//! Integer comparisons, minima and maxima.

use heaviside_ir::{Builder, Value};
use heaviside_isa::{Extension, IntegerComparison, op};

use crate::lift::Lifter;
use crate::lift::flags::{Flag, Producer};

impl Lifter<'_> {
    pub(in crate::lift) fn iset(&mut self, op: op::Iset) {
        let (a, b) = (self.register(op.a), self.source(op.b));
        let test = self.compare_words(op.comparison, op.signed, op.extended, a, b);
        self.set_test_register(
            op.dest,
            test,
            (op.combine, op.predicate),
            op.boolean_float,
            op.set_cc,
        );
    }

    pub(in crate::lift) fn isetp(&mut self, op: op::Isetp) {
        let (a, b) = (self.register(op.a), self.source(op.b));
        let test = self.compare_words(op.comparison, op.signed, op.extended, a, b);
        self.set_test_predicates(
            [op.dest_predicate, op.dest_predicate2],
            test,
            (op.combine, op.predicate),
        );
    }

    pub(in crate::lift) fn icmp(&mut self, op: op::Icmp) {
        let (b, c) = (self.source(op.b), self.source(op.c));
        let test = self.compare_integers(op.test, op.signed, c, Builder::ZERO);
        let result = self.b.select(test, self.register(op.a), b);
        self.set_register(op.dest, result);
    }

    pub(in crate::lift) fn compare_integers(
        &mut self,
        comparison: IntegerComparison,
        signed: bool,
        a: Value,
        b: Value,
    ) -> Value {
        use IntegerComparison::*;
        let (a, b) = if matches!(comparison, Greater | GreaterEqual) { (b, a) } else { (a, b) };
        match (comparison, signed) {
            (False | True, _) => Builder::boolean(comparison == True),
            (Equal, _) => self.b.ieq(a, b),
            (NotEqual, _) => self.b.ine(a, b),
            (Less | Greater, true) => self.b.slt(a, b),
            (Less | Greater, false) => self.b.ult(a, b),
            (LessEqual | GreaterEqual, true) => self.b.sle(a, b),
            (LessEqual | GreaterEqual, false) => self.b.ule(a, b),
        }
    }

    /// An extended comparison tests `a - b - 1 + carry`, the top word of a long difference. It finds
    /// equality only if that word is zero and the zero flag is set.
    fn compare_words(
        &mut self,
        comparison: IntegerComparison,
        signed: bool,
        extended: bool,
        a: Value,
        b: Value,
    ) -> Value {
        use IntegerComparison::*;
        if !extended || matches!(comparison, False | True) {
            return self.compare_integers(comparison, signed, a, b);
        }
        let mut holds = Builder::FALSE;
        if !matches!(comparison, Equal | NotEqual) {
            let (carry, by_top) =
                (self.flag(Flag::Carry), self.compare_integers(Less, signed, a, b));
            let (is_tied, borrows) = (self.b.ieq(a, b), self.b.not(carry));
            holds = self.b.select(is_tied, borrows, by_top);
        }
        if !matches!(comparison, Less | GreaterEqual) {
            let (was_zero, carry) = (self.flag(Flag::Zero), self.carry_if_zero());
            let borrow = self.b.select(carry, Builder::ZERO, Builder::ONES);
            let rest = self.b.iadd(a, borrow);
            let is_zero = self.b.ieq(rest, b);
            let is_equal = self.b.and(is_zero, was_zero);
            holds = self.b.or(holds, is_equal);
        }
        self.b.not_if(holds, matches!(comparison, NotEqual | GreaterEqual | Greater))
    }

    pub(in crate::lift) fn imnmx(&mut self, op: op::Imnmx) {
        let (a, b, wants_less) =
            (self.register(op.a), self.source(op.b), self.predicate(op.predicate));
        if op.extension != Extension::None {
            return self.extended_min_max(op, a, b, wants_less);
        }
        let mut extreme = |is_least: bool| match (is_least, op.signed) {
            _ if wants_less == Builder::boolean(!is_least) => a,
            (true, true) => self.b.smin(a, b),
            (true, false) => self.b.umin(a, b),
            (false, true) => self.b.smax(a, b),
            (false, false) => self.b.umax(a, b),
        };
        let (least, greatest) = (extreme(true), extreme(false));
        let result = self.b.select(wants_less, least, greatest);
        self.set_integer(op.dest, result, op.set_cc);
    }

    /// Words go from the highest down; the flags say whether all so far were equal, and else which was less.
    fn extended_min_max(&mut self, op: op::Imnmx, a: Value, b: Value, wants_less: Value) {
        let is_highest = op.extension == Extension::High;
        let mut is_less =
            self.compare_integers(IntegerComparison::Less, op.signed && is_highest, a, b);
        let mut are_equal = self.b.ieq(a, b);
        if !is_highest {
            let (were_equal, was_less) = (self.flag(Flag::Zero), self.flag(Flag::Sign));
            is_less = self.b.select(were_equal, is_less, was_less);
            are_equal = self.b.and(were_equal, are_equal);
        }
        let takes_b = self.b.xor(is_less, wants_less);
        let result = self.b.select(takes_b, b, a);
        if op.set_cc {
            self.set_flags(result, Producer::Plain, false);
            self.set_flag(Flag::Zero, are_equal);
            self.set_flag(Flag::Sign, is_less);
        }
        self.set_register(op.dest, result);
    }
}
