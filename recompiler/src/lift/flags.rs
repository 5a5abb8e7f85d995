//! The condition codes. A `.CC` result is only remembered; a flag is computed when it is read.

use heaviside_ir::{Builder, Relations, Value, Var};
use heaviside_isa::ConditionCode;

use super::Lifter;
use super::operands::vars;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flag {
    Zero,
    Sign,
    Carry,
    Overflow,
    /// The overflow flag as `IADD3.X` adds it: set only where it stands for a carry of `IADD3`.
    SecondCarry,
}

impl Flag {
    pub(super) const ALL: [Self; 5] =
        [Self::Zero, Self::Sign, Self::Carry, Self::Overflow, Self::SecondCarry];

    fn var(self) -> Var {
        Var(vars::CONDITION_CODES.start + self as u32)
    }
}

/// How the latest result that set the flags came about.
#[derive(Clone, Copy, Debug)]
pub(super) enum Producer {
    /// An integer result that neither carries nor overflows.
    Plain,
    /// A float result, for which zero and sign together mean NaN.
    Float,
    /// `a + b` gave `partial`, to which a carry may have been added.
    Sum { a: Value, b: Value, partial: Value },
    /// `a - b`.
    Difference { a: Value, b: Value },
}

/// Flags that have not been computed yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    result: Value,
    producer: Producer,
    /// The zero flag of the lower words, in an extended operation.
    was_zero: Value,
}

impl Lifter<'_> {
    /// Sets all flags from a result. An extended one is zero only if the lower words were too.
    #[inline(never)]
    pub(super) fn set_flags(&mut self, result: Value, producer: Producer, is_extended: bool) {
        let was_zero = if is_extended { self.flag(Flag::Zero) } else { Builder::TRUE };
        self.pending_flags = Some(Pending { result, producer, was_zero });
    }

    /// Sets one flag, keeping the others.
    pub(super) fn set_flag(&mut self, flag: Flag, value: Value) {
        self.flush_flags();
        self.b.set(flag.var(), value);
    }

    /// Puts the flags in their variables, as control flow needs.
    #[inline]
    pub(super) fn flush_flags(&mut self) {
        if self.pending_flags.is_some() {
            for flag in Flag::ALL {
                let value = self.flag(flag);
                self.b.set(flag.var(), value);
            }
            self.pending_flags = None;
        }
    }

    pub(super) fn flag(&mut self, flag: Flag) -> Value {
        let Some(Pending { result, producer, was_zero }) = self.pending_flags else {
            return self.b.get(flag.var()).present().unwrap_or(Builder::FALSE);
        };
        let b = &mut *self.b;
        match (flag, producer) {
            (Flag::Zero | Flag::Sign, Producer::Float) => {
                let relation = if flag == Flag::Zero { Relations::EQUAL } else { Relations::LESS };
                let zero = b.constant_of(b.ty(result), 0);
                b.fcompare(relation | Relations::UNORDERED, result, zero)
            }
            (Flag::Zero, _) => {
                let is_zero = match producer {
                    Producer::Difference { a, b: other } => b.ieq(a, other),
                    _ => b.ieq(result, Builder::ZERO),
                };
                b.and(was_zero, is_zero)
            }
            (Flag::Sign, _) => b.slt(result, Builder::ZERO),
            (Flag::Carry, Producer::Difference { a, b: other }) => b.ule(other, a),
            (Flag::Carry, Producer::Sum { a, partial, .. }) if partial == result => {
                b.ult(result, a)
            }
            (Flag::Carry, Producer::Sum { a, partial, .. }) => {
                let (first, second) = (b.ult(partial, a), b.ult(result, partial));
                b.or(first, second)
            }
            (Flag::Overflow, Producer::Difference { a, b: other }) => {
                let (is_less, is_negative) = (b.slt(a, other), b.slt(result, Builder::ZERO));
                b.xor(is_less, is_negative)
            }
            (Flag::Overflow, Producer::Sum { a, b: other, .. }) => {
                let (first, second) = (b.bit_xor(a, result), b.bit_xor(other, result));
                let both = b.bit_and(first, second);
                b.slt(both, Builder::ZERO)
            }
            (Flag::Carry | Flag::Overflow | Flag::SecondCarry, _) => Builder::FALSE,
        }
    }

    /// The carry flag, for a reader that uses it only where the zero flag is set.
    pub(super) fn carry_if_zero(&mut self) -> Value {
        match self.pending_flags {
            // Equal operands borrow nothing.
            Some(Pending { producer: Producer::Difference { .. }, .. }) => Builder::TRUE,
            _ => self.flag(Flag::Carry),
        }
    }

    /// Whether the flags pass a test.
    pub(super) fn condition(&mut self, condition: ConditionCode) -> Value {
        use ConditionCode::*;
        // Each test is the negation of another.
        let (test, negate) = match condition {
            True | ClipMixed | FrustumClipMixed => return Builder::TRUE,
            False | ClipAccept | ClipReject | FrustumClipAccept | FrustumClipReject => {
                return Builder::FALSE;
            }
            GreaterEqualUnordered => (Less, true),
            NotEqualUnordered => (Equal, true),
            GreaterUnordered => (LessEqual, true),
            Greater => (LessEqualUnordered, true),
            NotEqual => (EqualUnordered, true),
            GreaterEqual => (LessUnordered, true),
            Ordered => (Unordered, true),
            NoOverflow => (Overflow, true),
            Lower => (HigherSame, true),
            NoSign => (Sign, true),
            LowerSame => (Higher, true),
            ResultGreater => (ResultLessEqual, true),
            test => (test, false),
        };
        let [zero, sign, carry, overflow] =
            [Flag::Zero, Flag::Sign, Flag::Carry, Flag::Overflow].map(|flag| self.flag(flag));
        let b = &mut *self.b;
        let holds = match test {
            Less => {
                let is_negative = b.select(zero, Builder::FALSE, sign);
                b.xor(is_negative, overflow)
            }
            Equal => b.select(sign, Builder::FALSE, zero),
            LessEqual => {
                let either = b.or(zero, overflow);
                b.xor(sign, either)
            }
            Unordered => b.and(sign, zero),
            LessUnordered => b.xor(sign, overflow),
            EqualUnordered => zero,
            LessEqualUnordered => {
                let is_less = b.xor(sign, overflow);
                b.or(is_less, zero)
            }
            Higher => b.select(zero, Builder::FALSE, carry),
            Sign => sign,
            HigherSame => carry,
            Overflow => overflow,
            _ => b.or(sign, zero),
        };
        b.not_if(holds, negate)
    }
}
