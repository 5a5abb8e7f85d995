//! Signed integers of three words, in which the video instructions compute without overflow.
//! The upper words are dead code unless the result is clamped or compared.

use heaviside_ir::{Builder, Value};

use crate::wide::Wide;

/// The words, lowest first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exact(pub(super) [Value; 3]);

impl Exact {
    pub(super) fn extend(b: &mut Builder, word: Value, signed: bool) -> Self {
        let sign = if signed { b.sshr_imm(word, 31) } else { Builder::ZERO };
        Self([word, sign, sign])
    }

    pub(super) fn constant(b: &mut Builder, value: i64) -> Self {
        Self([value, value >> 32, value >> 63].map(|word| b.constant(word as u32)))
    }

    pub(super) fn low(self) -> Value {
        self.0[0]
    }

    fn wide(self) -> Wide {
        Wide::new(&self.0)
    }

    pub(super) fn add(self, b: &mut Builder, other: Self) -> Self {
        Self(self.wide().add(b, other.wide(), Builder::FALSE).to_array())
    }

    pub(super) fn subtract(self, b: &mut Builder, other: Self) -> Self {
        Self(self.wide().subtract(b, other.wide()).to_array())
    }

    /// The product of two values that were each extended from one word.
    pub(super) fn multiply(self, b: &mut Builder, other: Self) -> Self {
        let product = Self([
            b.imul(self.low(), other.low()),
            b.umul_high(self.low(), other.low()),
            Builder::ZERO,
        ]);
        // Read as unsigned, a negative factor is too large by 2^32.
        let [first, second] = [(self, other), (other, self)].map(|(factor, other)| {
            Self([Builder::ZERO, b.bit_and(factor.0[1], other.low()), Builder::ZERO])
        });
        let both_negative = b.bit_and(self.0[1], other.0[1]);
        let overlap = Self([Builder::ZERO, Builder::ZERO, b.bit_and_imm(both_negative, 1)]);
        product.subtract(b, first).subtract(b, second).add(b, overlap)
    }

    /// Shifts right by less than a word.
    pub(super) fn shift_right(self, b: &mut Builder, count: u32) -> Self {
        if count == 0 {
            return self;
        }
        let shifted = self.wide().shift_right_by(b, count);
        Self(shifted.with_top(b.sshr_imm(self.0[2], count)).to_array())
    }

    pub(super) fn is_less(self, b: &mut Builder, other: Self) -> Value {
        self.wide().is_less(b, other.wide(), true)
    }

    pub(super) fn select(b: &mut Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        Self(Wide::select(b, condition, then.wide(), otherwise.wide()).to_array())
    }

    /// The greater of the two if `greatest`, and otherwise the lesser.
    pub(super) fn extreme(self, b: &mut Builder, other: Self, greatest: bool) -> Self {
        let is_less = self.is_less(b, other);
        if greatest {
            Self::select(b, is_less, other, self)
        } else {
            Self::select(b, is_less, self, other)
        }
    }

    pub(super) fn distance(self, b: &mut Builder, other: Self) -> Self {
        let (is_less, up, down) =
            (self.is_less(b, other), other.subtract(b, self), self.subtract(b, other));
        Self::select(b, is_less, up, down)
    }

    /// Clamps to the range of an integer of at most 32 bits.
    pub(super) fn saturate(self, b: &mut Builder, bits: u32, signed: bool) -> Self {
        let end = 1i64 << (bits - u32::from(signed));
        let (least, greatest) =
            (Self::constant(b, if signed { -end } else { 0 }), Self::constant(b, end - 1));
        self.extreme(b, least, true).extreme(b, greatest, false)
    }
}
