//! Doubles, which lie in pairs of registers.

use heaviside_ir::{Builder, ConstantAddress, Op, Type, Value};
use heaviside_isa::{Register, Source, op};

use super::compare::relations;
use super::mode;
use crate::lift::Lifter;
use crate::lift::flags::Producer;

impl Lifter<'_> {
    /// The two words of a 64-bit operand that is not an immediate.
    pub(super) fn word_pair(&mut self, source: Source) -> [Value; 2] {
        match source {
            Source::Register(register) => self.registers(register),
            // An odd word is the high half of a value whose low half is zero.
            Source::Constant { offset, .. } if offset & 4 != 0 => {
                [Builder::ZERO, self.source(source)]
            }
            Source::Constant { bank, offset } => [offset, offset + 4]
                .map(|offset| self.constant_word(ConstantAddress { bank, offset })),
            Source::Immediate(high) => [Builder::ZERO, self.b.constant(high)],
        }
    }

    pub(super) fn double(&mut self, source: Source, abs: bool, negate: bool) -> Value {
        let words = self.word_pair(source);
        let value = self.b.pack64(Type::F64, words);
        self.with_sign(value, abs, negate)
    }

    pub(super) fn set_double(&mut self, dest: Register, value: Value, set_cc: bool) {
        if set_cc {
            self.set_flags(value, Producer::Float, false);
        }
        let words = self.b.unpack64(value);
        self.set_registers(dest, &words);
    }

    pub(in crate::lift) fn dadd(&mut self, op: op::Dadd) {
        let (a, b) = (
            self.double(Source::Register(op.a), op.abs_a, false),
            self.double(op.b, op.abs_b, false),
        );
        let sum = self.b.float_sum((a, op.negate_a), (b, op.negate_b), mode(false, op.rounding));
        self.set_double(op.dest, sum, op.set_cc);
    }

    pub(in crate::lift) fn dmul(&mut self, op: op::Dmul) {
        let factors = [
            self.double(Source::Register(op.a), false, false),
            self.double(op.b, false, op.negate_b),
        ];
        let product = self.b.float_op(Op::FMul, mode(false, op.rounding), factors);
        self.set_double(op.dest, product, op.set_cc);
    }

    pub(in crate::lift) fn dfma(&mut self, op: op::Dfma) {
        let sources = [(Source::Register(op.a), false), (op.b, op.negate_b), (op.c, op.negate_c)];
        let operands = sources.map(|(source, negate)| self.double(source, false, negate));
        let result = self.b.float_op(Op::Fma, mode(false, op.rounding), operands);
        self.set_double(op.dest, result, op.set_cc);
    }

    pub(in crate::lift) fn dmnmx(&mut self, op: op::Dmnmx) {
        let operands = [
            self.double(Source::Register(op.a), op.abs_a, op.negate_a),
            self.double(op.b, op.abs_b, op.negate_b),
        ];
        let result = self.float_extreme(operands, op.predicate, false);
        self.set_double(op.dest, result, op.set_cc);
    }

    pub(in crate::lift) fn dset(&mut self, op: op::Dset) {
        let (a, b) = (
            self.double(Source::Register(op.a), op.abs_a, op.negate_a),
            self.double(op.b, op.abs_b, op.negate_b),
        );
        let test = self.b.fcompare(relations(op.comparison), a, b);
        self.set_test_register(
            op.dest,
            test,
            (op.combine, op.predicate),
            op.boolean_float,
            op.set_cc,
        );
    }

    pub(in crate::lift) fn dsetp(&mut self, op: op::Dsetp) {
        let (a, b) = (
            self.double(Source::Register(op.a), op.abs_a, op.negate_a),
            self.double(op.b, op.abs_b, op.negate_b),
        );
        let test = self.b.fcompare(relations(op.comparison), a, b);
        self.set_test_predicates(
            [op.dest_predicate, op.dest_predicate2],
            test,
            (op.combine, op.predicate),
        );
    }
}
