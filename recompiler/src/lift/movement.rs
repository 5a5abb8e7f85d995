//! Moves, and logic on predicates and condition codes.

use heaviside_ir::{Builder, Value};
use heaviside_isa::{BooleanOperation, Predicate, Register, op};

use super::Lifter;
use super::flags::{Flag, Producer};

/// How a test is combined with a predicate operand.
pub(super) type Combination = (BooleanOperation, Predicate);

impl Lifter<'_> {
    #[inline(always)]
    pub(super) fn mov(&mut self, op: op::Mov) {
        if op.lanes != 0xf {
            return self.move_in_lanes(op);
        }
        let value = self.source(op.a);
        self.set_register(op.dest, value);
    }

    pub(super) fn sel(&mut self, op: op::Sel) {
        let (condition, b) = (self.predicate(op.predicate), self.source(op.b));
        let value = self.b.select(condition, self.register(op.a), b);
        self.set_register(op.dest, value);
    }

    pub(super) fn lepc(&mut self, op: op::Lepc) {
        let program = crate::ProgramKind::from(self.stage);
        let start =
            self.guest.program_address(program).unwrap_or(0).wrapping_add(program.header_bytes());
        let address = self.b.constant(start.wrapping_add(self.b.address()));
        self.set_register(op.dest, address);
    }

    pub(super) fn p2r(&mut self, op: op::P2r) {
        let (mask, shift) = (self.source(op.b), 8 * u32::from(op.byte));
        let wanted = self.b.as_constant(mask).unwrap_or(u32::MAX);
        let mut bits = Builder::ZERO;
        for index in state_bits(op.flags).filter(|index| wanted >> index & 1 == 1) {
            let is_set = self.state_bit(op.flags, index);
            let bit = self.b.bits_if(is_set, 1 << (shift + u32::from(index)));
            bits = self.b.bit_or(bits, bit);
        }
        let mask = self.b.bit_and_imm(mask, 0xff);
        let mask = self.b.shl_imm(mask, shift);
        let value = self.merge_bits(self.register(op.a), bits, mask);
        self.set_register(op.dest, value);
    }

    pub(super) fn r2p(&mut self, op: op::R2p) {
        let (word, mask) = (self.register(op.a), self.source(op.b));
        for index in state_bits(op.flags) {
            let is_written = self.b.has_bits(mask, 1 << index);
            if is_written == Builder::FALSE {
                continue;
            }
            let new = self.b.has_bits(word, 1 << (op.select_a.bit_offset() + u32::from(index)));
            let old = self.state_bit(op.flags, index);
            let value = self.b.select(is_written, new, old);
            if op.flags {
                let flag = Flag::ALL[usize::from(index)];
                self.set_flag(flag, value);
                if flag == Flag::Overflow {
                    self.set_flag(Flag::SecondCarry, value);
                }
            } else {
                self.set_predicate(Predicate { index, negated: false }, value);
            }
        }
    }

    fn state_bit(&mut self, is_flag: bool, index: u8) -> Value {
        if is_flag {
            self.flag(Flag::ALL[usize::from(index)])
        } else {
            self.predicate(Predicate { index, negated: false })
        }
    }

    pub(super) fn pset(&mut self, op: op::Pset) {
        let a = self.predicate(op.a);
        let test = self.combine(a, (op.operation, op.b));
        self.set_test_register(
            op.dest,
            test,
            (op.combine, op.predicate),
            op.boolean_float,
            op.set_cc,
        );
    }

    /// The second result is the first with `a` negated.
    pub(super) fn psetp(&mut self, op: op::Psetp) {
        let a = self.predicate(op.a);
        let [first, second] = [false, true].map(|negate| {
            let a = self.b.not_if(a, negate);
            let test = self.combine(a, (op.operation, op.b));
            self.combine(test, (op.combine, op.predicate))
        });
        self.set_predicate(op.dest_predicate2, second);
        self.set_predicate(op.dest_predicate, first);
    }

    pub(super) fn cset(&mut self, op: op::Cset) {
        let test = self.condition(op.condition);
        self.set_test_register(
            op.dest,
            test,
            (op.combine, op.predicate),
            op.boolean_float,
            op.set_cc,
        );
    }

    pub(super) fn csetp(&mut self, op: op::Csetp) {
        let test = self.condition(op.condition);
        self.set_test_predicates(
            [op.dest_predicate, op.dest_predicate2],
            test,
            (op.combine, op.predicate),
        );
    }

    pub(super) fn combine(&mut self, test: Value, (operation, predicate): Combination) -> Value {
        if (operation, predicate) == (BooleanOperation::And, Predicate::TRUE) {
            return test;
        }
        let other = self.predicate(predicate);
        match operation {
            BooleanOperation::And => self.b.and(test, other),
            BooleanOperation::Or => self.b.or(test, other),
            BooleanOperation::Xor => self.b.xor(test, other),
        }
    }

    /// Writes a test to one predicate and its negation to another, each after the combination.
    pub(super) fn set_test_predicates(
        &mut self,
        [first, second]: [Predicate; 2],
        test: Value,
        combination: Combination,
    ) {
        let value = self.combine(test, combination);
        if second != Predicate::TRUE {
            let negated = self.b.not(test);
            let negated = self.combine(negated, combination);
            self.set_predicate(second, negated);
        }
        self.set_predicate(first, value);
    }

    /// Writes a test to a register: all ones or 1.0 if it holds, and otherwise zero.
    pub(super) fn set_test_register(
        &mut self,
        dest: Register,
        test: Value,
        combination: Combination,
        as_float: bool,
        set_cc: bool,
    ) {
        let test = self.combine(test, combination);
        let value = self.b.bits_if(test, if as_float { 1f32.to_bits() } else { u32::MAX });
        self.set_integer(dest, value, set_cc);
    }

    /// Writes an integer result that neither carries nor overflows.
    #[inline]
    pub(super) fn set_integer(&mut self, dest: Register, value: Value, set_cc: bool) {
        self.set_word_of_integer(dest, value, set_cc, false);
    }

    /// As [`Lifter::set_integer`]. An `extended` word is not the lowest, so it can only clear the zero flag.
    #[inline]
    pub(super) fn set_word_of_integer(
        &mut self,
        dest: Register,
        value: Value,
        set_cc: bool,
        extended: bool,
    ) {
        if set_cc {
            self.set_flags(value, Producer::Plain, extended);
        }
        self.set_register(dest, value);
    }
}

/// The numbers of the flags or of the predicates.
fn state_bits(are_flags: bool) -> std::ops::Range<u8> {
    0..if are_flags { 4 } else { 7 }
}
