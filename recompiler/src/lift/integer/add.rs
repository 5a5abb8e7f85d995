//! Additions, and the carry chains that they make.

use heaviside_ir::{Builder, Value};
use heaviside_isa::{AddendPart, Predicate, SumShift, op};

use crate::lift::Lifter;
use crate::lift::flags::{Flag, Producer};
use crate::wide::Wide;

/// One term of a sum, and whether it is negated.
pub(super) type Term = (Value, bool);

/// The modifiers of a sum.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    pub(super) plus_one: bool,
    /// Adds the carry; negation is then only a complement, the lowest word having added its one.
    pub(super) extended: bool,
    pub(super) saturate: bool,
    pub(super) set_cc: bool,
}

impl Lifter<'_> {
    pub(in crate::lift) fn iadd(&mut self, op: op::Iadd) {
        let op::Iadd { plus_one, extended, saturate, set_cc, .. } = op;
        let (a, b) = (self.register(op.a), self.source(op.b));
        let sum = self.add(
            (a, op.negate_a),
            (b, op.negate_b),
            Sum { plus_one, extended, saturate, set_cc },
        );
        self.set_register(op.dest, sum);
    }

    pub(in crate::lift) fn iscadd(&mut self, op: op::Iscadd) {
        let (a, b) = (self.b.shl_imm(self.register(op.a), op.shift.into()), self.source(op.b));
        let modifiers = Sum { plus_one: op.plus_one, set_cc: op.set_cc, ..Sum::default() };
        let sum = self.add((a, op.negate_a), (b, op.negate_b), modifiers);
        self.set_register(op.dest, sum);
    }

    pub(in crate::lift) fn lea(&mut self, op: op::Lea) {
        let (low, shift) = (self.register(op.a), u32::from(op.shift));
        let mut scaled = self.b.shl_imm(if op.high { self.register(op.c) } else { low }, shift);
        if op.high && shift != 0 {
            let shifted_in = self.b.ushr_imm(low, 32 - shift);
            scaled = self.b.bit_or(scaled, shifted_in);
        }
        let base = self.source(op.b);
        let sum = self.add(
            (scaled, op.negate_a),
            (base, false),
            Sum { extended: op.extended, set_cc: op.set_cc, ..Sum::default() },
        );
        if op.dest_predicate != Predicate::TRUE {
            // The shared and local windows lie in the first 4 GiB.
            let is_outside_windows = self.b.ine(sum, Builder::ZERO);
            self.set_predicate(op.dest_predicate, is_outside_windows);
        }
        self.set_register(op.dest, sum);
    }

    pub(super) fn add(&mut self, a: Term, b: Term, modifiers: Sum) -> Value {
        let (result, producer) = match (a, b) {
            _ if modifiers.extended || modifiers.plus_one => self.add_with_carry(a, b, modifiers),
            ((a, false), (b, true)) | ((b, true), (a, false)) => {
                (self.b.isub(a, b), Producer::Difference { a, b })
            }
            ((a, _), (b, _)) => {
                let sum = self.b.iadd(a, b);
                (sum, Producer::Sum { a, b, partial: sum })
            }
        };
        if modifiers.saturate {
            return self.saturate_sum(result, producer, modifiers);
        }
        if modifiers.set_cc {
            self.set_flags(result, producer, modifiers.extended);
        }
        result
    }

    fn add_with_carry(&mut self, a: Term, b: Term, modifiers: Sum) -> (Value, Producer) {
        let [a, b] = [a, b].map(|(value, negate)| self.complement_if(value, negate));
        let carry =
            if modifiers.extended { self.flag_as_word(Flag::Carry) } else { self.b.constant(1) };
        let partial = self.b.iadd(a, b);
        (self.b.iadd(partial, carry), Producer::Sum { a, b, partial })
    }

    fn flag_as_word(&mut self, flag: Flag) -> Value {
        let is_set = self.flag(flag);
        self.b.bits_if(is_set, 1)
    }

    /// A sum that overflows has the wrong sign, which tells which end to clamp it to.
    fn saturate_sum(&mut self, result: Value, producer: Producer, modifiers: Sum) -> Value {
        let earlier = self.pending_flags;
        self.set_flags(result, producer, modifiers.extended);
        let overflows = self.flag(Flag::Overflow);
        if !modifiers.set_cc {
            self.pending_flags = earlier;
        }
        let sign = self.b.sshr_imm(result, 31);
        let limit = self.b.bit_xor_imm(sign, 1 << 31);
        self.b.select(overflows, limit, result)
    }

    pub(in crate::lift) fn iadd3(&mut self, op: op::Iadd3) {
        let words = [self.register(op.a), self.source(op.b), self.register(op.c)];
        let parts =
            [(op.select_a, op.negate_a), (op.select_b, op.negate_b), (op.select_c, op.negate_c)];
        let [a, b, c] = std::array::from_fn(|at| {
            let (part, negate) = parts[at];
            let value = match part {
                AddendPart::Whole => words[at],
                half => self.b.field(
                    words[at],
                    if half == AddendPart::HighHalf { 16 } else { 0 },
                    16,
                    false,
                ),
            };
            (value, negate)
        });
        let sum = if op.set_cc || op.extended || op.shift == SumShift::Right {
            self.add_three_exactly([a, b, c], op)
        } else {
            let a = if a.1 && b.1 { (self.b.ineg(a.0), false) } else { a };
            let partial = self.add(a, b, Sum::default());
            let partial =
                if op.shift == SumShift::Left { self.b.shl_imm(partial, 16) } else { partial };
            self.add((partial, false), c, Sum::default())
        };
        self.set_register(op.dest, sum);
    }

    /// The carry of `a + b` goes to the overflow flag, and that of adding `c` to the carry flag.
    fn add_three_exactly(&mut self, terms: [Term; 3], op: op::Iadd3) -> Value {
        // The high word of a sum counts its carries.
        let plus = |b: &mut Builder, sum: Wide, word: Value| {
            sum.add(b, Wide::new(&[word, Builder::ZERO]), Builder::FALSE)
        };
        let plus_term = |lifter: &mut Self, sum: Wide, (value, negate): Term| {
            let value = lifter.complement_if(value, negate);
            let sum = plus(lifter.b, sum, value);
            sum.increment_if(lifter.b, Builder::boolean(negate && !op.extended))
        };
        let [carry, second_carry] = [Flag::Carry, Flag::SecondCarry]
            .map(|flag| if op.extended { self.flag(flag) } else { Builder::FALSE });

        let first = plus_term(self, Wide::new(&[Builder::ZERO; 2]), terms[0]);
        let first = plus_term(self, first, terms[1]).increment_if(self.b, second_carry);
        let partial = match op.shift {
            SumShift::None => first[0],
            SumShift::Left => self.b.shl_imm(first[0], 16),
            SumShift::Right => first.shift_right_by(self.b, 16)[0],
        };
        let second = plus_term(self, Wide::new(&[partial, Builder::ZERO]), terms[2]);
        let second = second.increment_if(self.b, carry);
        if op.set_cc {
            let [overflows, mut carries] =
                [first, second].map(|sum| self.b.ine(sum.top(), Builder::ZERO));
            if terms[0].1 && terms[1].1 {
                // Two negated zeros carry twice, and leave nothing for `c` to carry with.
                let carries_twice = self.b.ieq_imm(first.top(), 2);
                carries = self.b.or(carries, carries_twice);
            }
            // A shift has taken the first carry in, or dropped it.
            let is_passed_on = if op.shift == SumShift::None { overflows } else { Builder::FALSE };
            self.set_flags(second[0], Producer::Plain, op.extended);
            self.set_flag(Flag::Carry, carries);
            self.set_flag(Flag::Overflow, overflows);
            self.set_flag(Flag::SecondCarry, is_passed_on);
        }
        second[0]
    }
}
