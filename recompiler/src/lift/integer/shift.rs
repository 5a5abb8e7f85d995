//! Shifts. The guest defines every count, and hosts only those below 32.

use heaviside_ir::{Builder, Value};
use heaviside_isa::{Extension, FunnelType, Register, op};

use crate::lift::Lifter;

const UNKNOWN_EXTENSION: &str =
    "what `.X` adds to a shift is not known; only its zero flag is extended";

impl Lifter<'_> {
    pub(in crate::lift) fn shl(&mut self, op: op::Shl) {
        let count = self.source(op.b);
        let result = self.shift_in_zeros(Builder::shl, self.register(op.a), count, op.wrap);
        self.set_shift_result(op.dest, result, op.set_cc, op.extended);
    }

    pub(in crate::lift) fn shr(&mut self, op: op::Shr) {
        let (mut value, count) = (self.register(op.a), self.source(op.b));
        if op.reverse {
            value = self.b.bit_reverse(value);
        }
        let result = if op.signed {
            let count =
                if op.wrap { self.b.bit_and_imm(count, 31) } else { self.b.umin_imm(count, 31) };
            self.b.sshr(value, count)
        } else {
            self.shift_in_zeros(Builder::ushr, value, count, op.wrap)
        };
        self.set_shift_result(op.dest, result, op.set_cc, op.extension != Extension::None);
    }

    #[inline]
    fn shift_in_zeros(
        &mut self,
        shift: fn(&mut Builder, Value, Value) -> Value,
        value: Value,
        count: Value,
        wrap: bool,
    ) -> Value {
        if self.b.as_constant(count).is_some_and(|count| count < 32) {
            return shift(self.b, value, count);
        }
        let wrapped = self.b.bit_and_imm(count, 31);
        let shifted = shift(self.b, value, wrapped);
        let is_in_range = if wrap { Builder::TRUE } else { self.b.ult_imm(count, 32) };
        self.b.select(is_in_range, shifted, Builder::ZERO)
    }

    fn set_shift_result(&mut self, dest: Register, result: Value, set_cc: bool, extended: bool) {
        if extended {
            self.approximate(UNKNOWN_EXTENSION);
        }
        self.set_word_of_integer(dest, result, set_cc, extended);
    }

    pub(in crate::lift) fn shf(&mut self, op: op::Shf) {
        let (low, count, high) = (self.register(op.a), self.source(op.b), self.register(op.c));
        let limit = if op.data_type == FunnelType::U32 { 32 } else { 64 };
        let count = if op.wrap {
            self.b.bit_and_imm(count, limit - 1)
        } else {
            self.b.umin_imm(count, limit)
        };
        let result = if op.right {
            let fill = if op.data_type == FunnelType::S64 {
                self.b.sshr_imm(high, 31)
            } else {
                Builder::ZERO
            };
            self.funnel(if op.high { [high, fill, fill] } else { [low, high, fill] }, fill, count)
        } else {
            let top = self.b.constant(64);
            let start = self.b.isub(top, count);
            self.funnel([Builder::ZERO, low, high], Builder::ZERO, start)
        };
        self.set_word_of_integer(op.dest, result, op.set_cc, op.extended);
    }

    /// The 32 bits from bit `start`, at most 64, of three words followed by `fill`.
    fn funnel(&mut self, [first, second, third]: [Value; 3], fill: Value, start: Value) -> Value {
        let (in_first, in_second) = (self.b.ult_imm(start, 32), self.b.ult_imm(start, 64));
        let [low, high] =
            [[first, second, third], [second, third, fill]].map(|[first, second, third]| {
                let later = self.b.select(in_second, second, third);
                self.b.select(in_first, first, later)
            });
        let offset = self.b.bit_and_imm(start, 31);
        // Two steps, as an offset of 0 would need a shift by 32.
        let (high, rest) = (self.b.shl_imm(high, 1), self.b.bit_xor_imm(offset, 31));
        let (low, high) = (self.b.ushr(low, offset), self.b.shl(high, rest));
        self.b.bit_or(low, high)
    }
}
