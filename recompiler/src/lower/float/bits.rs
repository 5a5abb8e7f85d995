//! Floats as integers, and the operations that need no rounding of a significand.

use heaviside_ir::{Builder, Relations, Rounding, Value};

use super::format::Format;
use crate::wide::{Wide, any};

/// The encoding of a float. A half has zeros above it in its word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bits {
    pub(super) format: Format,
    pub(super) words: Wide,
}

impl Bits {
    pub(super) fn constant(b: &mut Builder, format: Format, bits: u128) -> Self {
        Self { format, words: Wide::constant(b, format.words(), bits) }
    }

    fn with_top(self, word: Value) -> Self {
        Self { words: self.words.with_top(word), ..self }
    }

    /// These bits, or the constant where the condition holds.
    pub(super) fn unless(self, b: &mut Builder, condition: Value, constant: u128) -> Self {
        let constant = Self::constant(b, self.format, constant);
        Self { words: Wide::select(b, condition, constant.words, self.words), ..self }
    }

    pub(super) fn is_negative(self, b: &mut Builder) -> Value {
        match self.format {
            Format::Half => b.has_bits(self.words.top(), self.format.top_sign()),
            _ => b.slt(self.words.top(), Builder::ZERO),
        }
    }

    pub(super) fn abs(self, b: &mut Builder) -> Self {
        self.with_top(b.bit_and_imm(self.words.top(), self.format.top_sign() - 1))
    }

    pub(super) fn negate_if(self, b: &mut Builder, condition: Value) -> Self {
        if condition == Builder::FALSE {
            return self;
        }
        let sign = b.bits_if(condition, self.format.top_sign());
        self.with_top(b.bit_xor(self.words.top(), sign))
    }

    pub(super) fn exponent_field(self, b: &mut Builder) -> Value {
        let top = self.abs(b).words.top();
        b.ushr_imm(top, self.format.field_offset())
    }

    /// The magnitude in one word, which compares with a [`Format::top`] as the whole would.
    pub(super) fn size(self, b: &mut Builder) -> Value {
        self.abs(b).words.top_words(b, 1).top()
    }

    /// Whether the magnitude is above the power of two with this exponent field.
    fn exceeds(self, b: &mut Builder, field: u32) -> Value {
        self.abs(b).is_above(b, self.format.top(field))
    }

    /// Whether the bits, as an unsigned integer, are above those of a top word with zeros below.
    fn is_above(self, b: &mut Builder, top: u32) -> Value {
        let (bound, own) = (b.constant(top), self.words.top_words(b, 1).top());
        b.ult(bound, own)
    }

    /// Whether it is NaN, and a signed integer whose order is the float's.
    fn rank(self, b: &mut Builder, are_zeros_equal: bool) -> (Value, Wide) {
        let (format, magnitude) = (self.format, self.abs(b));
        let is_low =
            if are_zeros_equal { self.is_above(b, format.top_sign()) } else { self.is_negative(b) };
        let is_nan = magnitude.is_above(b, format.top(format.special_field()));
        (is_nan, magnitude.words.complement_if(b, is_low))
    }

    pub(super) fn is_nan(self, b: &mut Builder) -> Value {
        self.exceeds(b, self.format.special_field())
    }

    /// Replaces any NaN with the guest's.
    pub(super) fn canonical(self, b: &mut Builder) -> Self {
        let is_nan = self.is_nan(b);
        self.unless(b, is_nan, self.format.nan())
    }

    /// Makes a denormal a zero of its sign, if asked.
    pub(super) fn flush_if(self, b: &mut Builder, flushes: bool) -> Self {
        if !flushes {
            return self;
        }
        let field = self.exponent_field(b);
        let is_denormal = b.ieq(field, Builder::ZERO);
        let sign = b.bit_and_imm(self.words.top(), self.format.top_sign());
        let zero = Wide::new(&[sign]).top_words(b, self.format.words());
        Self { words: Wide::select(b, is_denormal, zero, self.words), ..self }
    }

    pub(super) fn compare(self, b: &mut Builder, relations: Relations, other: Self) -> Value {
        let [(is_nan, x), (is_other_nan, y)] = [self, other].map(|bits| bits.rank(b, true));
        // With equality, it is shorter to rule the other outcomes out.
        let holds_if_equal = relations.contains(Relations::EQUAL);
        let mut differs = Builder::FALSE;
        for (relation, x, y) in [(Relations::LESS, x, y), (Relations::GREATER, y, x)] {
            if relations.contains(relation) != holds_if_equal {
                let is_less = x.is_less(b, y, true);
                differs = b.or(differs, is_less);
            }
        }
        let if_ordered = b.not_if(differs, holds_if_equal);
        let is_unordered = b.or(is_nan, is_other_nan);
        let if_unordered = Builder::boolean(relations.contains(Relations::UNORDERED));
        b.select(is_unordered, if_unordered, if_ordered)
    }

    /// The lesser or the greater. Minus zero is below zero, and a number wins over NaN.
    pub(super) fn extreme(self, b: &mut Builder, other: Self, wants_less: bool) -> Self {
        let [(is_nan, x), (is_other_nan, y)] = [self, other].map(|bits| bits.rank(b, false));
        let wins = if wants_less { x.is_less(b, y, true) } else { y.is_less(b, x, true) };
        let wins = b.select(is_nan, Builder::FALSE, wins);
        let wins = b.or(wins, is_other_nan);
        let is_neither = b.and(is_nan, is_other_nan);
        let winner = Self { words: Wide::select(b, wins, self.words, other.words), ..self };
        winner.unless(b, is_neither, self.format.nan())
    }

    pub(super) fn saturate(self, b: &mut Builder) -> Self {
        let one = self.format.bias();
        let (is_large, is_negative, is_nan) =
            (self.exceeds(b, one), self.is_negative(b), self.is_nan(b));
        let is_zero = b.or(is_negative, is_nan);
        self.unless(b, is_large, self.format.power(one)).unless(b, is_zero, 0)
    }

    pub(super) fn round_to_integer(self, b: &mut Builder, rounding: Rounding) -> Self {
        let format = self.format;
        let (is_negative, field) = (self.is_negative(b), self.exponent_field(b));
        let magnitude = self.abs(b).words;

        // From one up, the bits below the point are a tail of the fraction.
        let whole_bits = b.iadd_imm(field, format.bias().wrapping_neg());
        let whole_bits = b.umin_imm(whole_bits, format.fraction_bits());
        let fraction = Wide::constant(b, format.words(), format.power(1) - 1);
        let (tail, _) = fraction.shift_right(b, whole_bits);
        let (increment, reaches_one) = if rounding == Rounding::Nearest {
            let unit = tail.increment_if(b, Builder::TRUE);
            let last_bit = magnitude.zip(unit, |word, unit| b.bit_and(word, unit));
            let last_bit = any(b, &last_bit);
            let is_odd = b.ine(last_bit, Builder::ZERO);
            (tail.increment_if(b, is_odd).shift_right_by(b, 1), self.exceeds(b, format.bias() - 1))
        } else {
            let (grows, is_nonzero) = (grows(b, rounding, is_negative), self.exceeds(b, 0));
            let shrinks = b.not(grows);
            (tail.zero_if(b, shrinks), b.and(grows, is_nonzero))
        };
        let words = magnitude.add(b, increment, Builder::FALSE).zip(tail, |word, tail| {
            let head = b.bit_not(tail);
            b.bit_and(word, head)
        });

        let is_small = b.ult_imm(field, format.bias());
        let (is_one, is_nan) = (b.and(is_small, reaches_one), self.is_nan(b));
        Self { format, words }
            .unless(b, is_small, 0)
            .unless(b, is_one, format.power(format.bias()))
            .negate_if(b, is_negative)
            .unless(b, is_nan, format.nan())
    }
}

/// Whether a directed rounding moves an inexact number of this sign away from zero.
pub(super) fn grows(b: &mut Builder, rounding: Rounding, is_negative: Value) -> Value {
    match rounding {
        Rounding::Down => is_negative,
        Rounding::Up => b.not(is_negative),
        Rounding::Nearest | Rounding::Zero => Builder::FALSE,
    }
}
