//! Signed integers of three words, in which the video instructions compute without overflow.
//! The upper words are dead code unless the result is clamped or compared.

use heaviside_ir::{Builder, Value};

/// The words, lowest first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wide(pub(super) [Value; 3]);

impl Wide {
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

    pub(super) fn add(self, b: &mut Builder, other: Self) -> Self {
        self.chain(b, other, Builder::iadd, |b, before, after| b.ult(after, before))
    }

    pub(super) fn subtract(self, b: &mut Builder, other: Self) -> Self {
        self.chain(b, other, Builder::isub, Builder::ult)
    }

    /// Applies `step` word by word, and again with one where `wraps` says that the word below wrapped.
    fn chain(
        self,
        b: &mut Builder,
        other: Self,
        step: fn(&mut Builder, Value, Value) -> Value,
        wraps: fn(&mut Builder, Value, Value) -> Value,
    ) -> Self {
        let mut carry = Builder::ZERO;
        Self(std::array::from_fn(|word| {
            let partial = step(b, self.0[word], other.0[word]);
            let result = step(b, partial, carry);
            let (first, second) = (wraps(b, self.0[word], partial), wraps(b, partial, result));
            let carries = b.or(first, second);
            carry = b.bits_if(carries, 1);
            result
        }))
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
        let [low, middle] = [0, 1].map(|word| {
            let (own, above) =
                (b.ushr_imm(self.0[word], count), b.shl_imm(self.0[word + 1], 32 - count));
            b.bit_or(own, above)
        });
        Self([low, middle, b.sshr_imm(self.0[2], count)])
    }

    pub(super) fn is_less(self, b: &mut Builder, other: Self) -> Value {
        let difference = self.subtract(b, other);
        b.slt(difference.0[2], Builder::ZERO)
    }

    pub(super) fn select(b: &mut Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        Self(std::array::from_fn(|word| b.select(condition, then.0[word], otherwise.0[word])))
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
