//! Bitwise logic.

use heaviside_ir::{Builder, Value};
use heaviside_isa::{LogicOperation, Predicate, Register, ResultTest, op};

use crate::lift::Lifter;
use crate::lift::flags::Flag;

/// The truth table of each of `LOP3`'s operands.
const OPERAND_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

impl Lifter<'_> {
    #[inline]
    pub(in crate::lift) fn complement_if(&mut self, value: Value, complement: bool) -> Value {
        if complement { self.b.bit_not(value) } else { value }
    }

    /// The bits of `inserted` where `mask` has ones, and those of `base` elsewhere.
    pub(in crate::lift) fn merge_bits(
        &mut self,
        base: Value,
        inserted: Value,
        mask: Value,
    ) -> Value {
        let others = self.b.bit_not(mask);
        let (kept, inserted) = (self.b.bit_and(base, others), self.b.bit_and(inserted, mask));
        self.b.bit_or(kept, inserted)
    }

    pub(in crate::lift) fn lop(&mut self, op: op::Lop) {
        let (a, b) = (self.register(op.a), self.source(op.b));
        let (a, b) = (self.complement_if(a, op.invert_a), self.complement_if(b, op.invert_b));
        let result = match op.operation {
            LogicOperation::And => self.b.bit_and(a, b),
            LogicOperation::Or => self.b.bit_or(a, b),
            LogicOperation::Xor => self.b.bit_xor(a, b),
            LogicOperation::PassB => b,
        };
        self.set_logic_result(
            op.dest,
            result,
            (op.dest_predicate, op.test),
            op.set_cc,
            op.extended,
        );
    }

    pub(in crate::lift) fn lop3(&mut self, op: op::Lop3) {
        let operands = [self.register(op.a), self.source(op.b), self.register(op.c)];
        let result = self.truth_table(op.truth_table, operands);
        self.set_logic_result(
            op.dest,
            result,
            (op.dest_predicate, op.test),
            op.set_cc,
            op.extended,
        );
    }

    #[inline]
    fn set_logic_result(
        &mut self,
        dest: Register,
        result: Value,
        (predicate, test): (Predicate, ResultTest),
        set_cc: bool,
        extended: bool,
    ) {
        if predicate != Predicate::TRUE {
            let mut is_zero = self.b.ieq(result, Builder::ZERO);
            if extended {
                let was_zero = self.flag(Flag::Zero);
                is_zero = self.b.and(is_zero, was_zero);
            }
            let holds = match test {
                ResultTest::False | ResultTest::True => Builder::boolean(test == ResultTest::True),
                ResultTest::Zero | ResultTest::NonZero => {
                    self.b.not_if(is_zero, test == ResultTest::NonZero)
                }
            };
            self.set_predicate(predicate, holds);
        }
        self.set_word_of_integer(dest, result, set_cc, extended);
    }

    /// Splits the function on the operand that leaves the least to compute. Each level removes one of three.
    fn truth_table(&mut self, table: u8, operands: [Value; 3]) -> Value {
        let splits = (0..3)
            .map(|operand| (operand, cofactors(table, operand)))
            .filter(|(_, (clear, set))| clear != set);
        let is_trivial = |table: u8| table == 0 || table == 0xff;
        let Some((operand, (clear, set))) = splits.min_by_key(|&(_, (clear, set))| {
            let needs_merge = !(is_trivial(clear) || is_trivial(set) || clear == !set);
            let merges_operands = [clear, set].iter().all(|table| OPERAND_TABLES.contains(table));
            (needs_merge, needs_merge && !merges_operands)
        }) else {
            return if table == 0 { Builder::ZERO } else { Builder::ONES };
        };
        let selector = operands[operand];
        let (rest, negate, combine): (_, _, fn(&mut Builder, Value, Value) -> Value) =
            match (clear, set) {
                (0, rest) => (rest, false, Builder::bit_and),
                (rest, 0xff) => (rest, false, Builder::bit_or),
                (rest, 0) => (rest, true, Builder::bit_and),
                (0xff, rest) => (rest, true, Builder::bit_or),
                _ if clear == !set => (clear, false, Builder::bit_xor),
                _ => {
                    let (clear, set) =
                        (self.truth_table(clear, operands), self.truth_table(set, operands));
                    return self.merge_bits(clear, set, selector);
                }
            };
        let (selector, rest) =
            (self.complement_if(selector, negate), self.truth_table(rest, operands));
        combine(self.b, selector, rest)
    }
}

/// The truth tables of a function with one operand fixed at zero, and at one.
fn cofactors(table: u8, operand: usize) -> (u8, u8) {
    let (mask, distance) = (OPERAND_TABLES[operand], 4 >> operand);
    let (clear, set) = (table & !mask, table & mask);
    (clear | clear << distance, set | set >> distance)
}
