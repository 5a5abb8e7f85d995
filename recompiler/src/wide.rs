//! Integers of up to four words, computed without branches.

use std::ops::{Deref, DerefMut};

use heaviside_ir::{Builder, Value};

/// The words of an integer, the lowest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wide {
    words: [Value; 4],
    len: usize,
}

impl Deref for Wide {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.words[..self.len]
    }
}

impl DerefMut for Wide {
    fn deref_mut(&mut self) -> &mut [Value] {
        &mut self.words[..self.len]
    }
}

impl Wide {
    #[inline]
    pub(crate) fn from_fn(len: usize, mut word: impl FnMut(usize) -> Value) -> Self {
        let words = std::array::from_fn(|at| if at < len { word(at) } else { Value::NONE });
        Self { words, len }
    }

    pub(crate) fn new(words: &[Value]) -> Self {
        Self::from_fn(words.len(), |at| words[at])
    }

    /// The words of a value of 32 or 64 bits.
    pub(crate) fn of(b: &mut Builder, value: Value) -> Self {
        if b.ty(value).is_words() { Self::new(&[value]) } else { Self::new(&b.unpack64(value)) }
    }

    pub(crate) fn constant(b: &mut Builder, len: usize, bits: u128) -> Self {
        Self::from_fn(len, |at| b.constant((bits >> (32 * at)) as u32))
    }

    pub(crate) fn to_array<const N: usize>(self) -> [Value; N] {
        std::array::from_fn(|at| self.word(at))
    }

    pub(crate) fn bits(&self) -> u32 {
        32 * self.len as u32
    }

    /// A word; those beyond either end are zero.
    pub(crate) fn word(&self, at: usize) -> Value {
        self.get(at).copied().unwrap_or(Builder::ZERO)
    }

    pub(crate) fn top(&self) -> Value {
        self[self.len - 1]
    }

    pub(crate) fn with_top(mut self, word: Value) -> Self {
        self.words[self.len - 1] = word;
        self
    }

    pub(crate) fn resized(self, len: usize) -> Self {
        Self::from_fn(len, |at| self.word(at))
    }

    /// Combines each word with its like.
    pub(crate) fn zip(self, other: Self, mut combine: impl FnMut(Value, Value) -> Value) -> Self {
        Self::from_fn(self.len, |at| combine(self[at], other[at]))
    }

    pub(crate) fn select(b: &mut Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        then.zip(otherwise, |then, otherwise| b.select(condition, then, otherwise))
    }

    pub(crate) fn zero_if(self, b: &mut Builder, condition: Value) -> Self {
        Self::from_fn(self.len, |at| b.select(condition, Builder::ZERO, self[at]))
    }

    pub(crate) fn complement_if(self, b: &mut Builder, condition: Value) -> Self {
        let mask = b.bits_if(condition, u32::MAX);
        Self::from_fn(self.len, |at| b.bit_xor(self[at], mask))
    }

    pub(crate) fn negate_if(self, b: &mut Builder, condition: Value) -> Self {
        if let [word] = *self {
            let negated = b.ineg(word);
            return Self::new(&[b.select(condition, negated, word)]);
        }
        self.complement_if(b, condition).increment_if(b, condition)
    }

    pub(crate) fn increment_if(self, b: &mut Builder, mut carry: Value) -> Self {
        Self::from_fn(self.len, |at| {
            let one = b.bits_if(carry, 1);
            let sum = b.iadd(self[at], one);
            if at + 1 < self.len {
                carry = b.ult(sum, self[at]);
            }
            sum
        })
    }

    /// The wrapping sum with another integer and a `Bool`.
    pub(crate) fn add(self, b: &mut Builder, other: Self, mut carry: Value) -> Self {
        self.zip(other, |x, y| {
            let (partial, one) = (b.iadd(x, y), b.bits_if(carry, 1));
            let sum = b.iadd(partial, one);
            let (first, second) = (b.ult(partial, y), b.ult(sum, partial));
            carry = b.or(first, second);
            sum
        })
    }

    /// The wrapping difference.
    pub(crate) fn subtract(self, b: &mut Builder, other: Self) -> Self {
        let mut borrows = Builder::FALSE;
        self.zip(other, |x, y| {
            let (partial, one) = (b.isub(x, y), b.bits_if(borrows, 1));
            let (first, second) = (b.ult(x, y), b.ult(partial, one));
            borrows = b.or(first, second);
            b.isub(partial, one)
        })
    }

    /// The product, in `len` words. Neither factor may have the top bit of its top word.
    pub(crate) fn multiply(self, b: &mut Builder, other: Self, len: usize) -> Self {
        let mut product = |x, y| Self::new(&[b.imul(x, y), b.umul_high(x, y)]);
        let low = product(self[0], other[0]);
        if self.len == 1 {
            return low.resized(len);
        }
        let [left, right, high] = [(0, 1), (1, 0), (1, 1)].map(|(x, y)| product(self[x], other[y]));
        let middle = left.add(b, right, Builder::FALSE).resized(3);
        let upper = Self::new(&[low[1], high[0], high[1]]).add(b, middle, Builder::FALSE);
        Self::new(&[low[0], upper[0], upper[1], upper[2]])
    }

    pub(crate) fn is_less(self, b: &mut Builder, other: Self, signed: bool) -> Value {
        (0..self.len).fold(Builder::FALSE, |is_rest_less, at| {
            let (x, y) = (self[at], other[at]);
            let is_less = if signed && at + 1 == self.len { b.slt(x, y) } else { b.ult(x, y) };
            if at == 0 {
                return is_less;
            }
            let is_tied = b.ieq(x, y);
            b.select(is_tied, is_rest_less, is_less)
        })
    }

    pub(crate) fn shift_left_by(self, b: &mut Builder, count: u32) -> Self {
        let (words, bits) = (count as usize / 32, count % 32);
        Self::from_fn(self.len, |at| {
            let word = b.shl_imm(self.word(at.wrapping_sub(words)), bits);
            if bits == 0 {
                return word;
            }
            let carried = b.ushr_imm(self.word(at.wrapping_sub(words + 1)), 32 - bits);
            b.bit_or(word, carried)
        })
    }

    /// Shifts by 1 to 31 bits.
    pub(crate) fn shift_right_by(self, b: &mut Builder, count: u32) -> Self {
        Self::from_fn(self.len, |at| {
            let word = b.ushr_imm(self[at], count);
            let carried = b.shl_imm(self.word(at + 1), 32 - count);
            b.bit_or(word, carried)
        })
    }

    /// The sizes, in words, of the steps that make up any shift by whole words.
    fn steps(self) -> impl Iterator<Item = usize> {
        [2, 1].into_iter().filter(move |&step| step < self.len)
    }

    /// Shifts right by less than the width. Also gives a word that is zero unless a set bit fell off.
    pub(crate) fn shift_right(mut self, b: &mut Builder, count: Value) -> (Self, Value) {
        let mut lost = Builder::ZERO;
        for step in self.steps() {
            let (moves, dropped) = (b.has_bits(count, 32 * step as u32), any(b, &self[..step]));
            let dropped = b.select(moves, dropped, Builder::ZERO);
            lost = b.bit_or(lost, dropped);
            self = Self::select(b, moves, Self::from_fn(self.len, |at| self.word(at + step)), self);
        }
        let bits = b.bit_and_imm(count, 31);
        // In two steps, as a shift by 32 is unspecified.
        let spill = |b: &mut Builder, word| {
            let (word, rest) = (b.shl_imm(word, 1), b.bit_xor_imm(bits, 31));
            b.shl(word, rest)
        };
        let shifted = Self::from_fn(self.len, |at| {
            let (word, carried) = (b.ushr(self[at], bits), spill(b, self.word(at + 1)));
            b.bit_or(word, carried)
        });
        let dropped = spill(b, self[0]);
        (shifted, b.bit_or(lost, dropped))
    }

    /// Shifts right by any count. The lowest bit tells of whatever fell off, as rounding needs.
    pub(crate) fn shift_right_sticky(self, b: &mut Builder, count: Value) -> Self {
        let count = b.umin_imm(count, self.bits() - 1);
        let (shifted, lost) = self.shift_right(b, count);
        shifted.sticky(b, lost)
    }

    /// The top `len` words, with the lowest bit telling of the others, or with zeros below.
    pub(crate) fn top_words(self, b: &mut Builder, len: usize) -> Self {
        let lost = any(b, &self[..self.len.saturating_sub(len)]);
        Self::from_fn(len, |at| self.word((at + self.len).wrapping_sub(len))).sticky(b, lost)
    }

    fn sticky(mut self, b: &mut Builder, lost: Value) -> Self {
        if lost != Builder::ZERO {
            let bit = b.umin_imm(lost, 1);
            self[0] = b.bit_or(self[0], bit);
        }
        self
    }

    /// Shifts left until the top bit is set, if any is, and says how far.
    pub(crate) fn normalize(mut self, b: &mut Builder) -> (Self, Value) {
        let mut count = Builder::ZERO;
        for step in self.steps() {
            let upper = any(b, &self[self.len - step..]);
            let moves = b.ieq(upper, Builder::ZERO);
            let moved = self.shift_left_by(b, 32 * step as u32);
            self = Self::select(b, moves, moved, self);
            let distance = b.bits_if(moves, 32 * step as u32);
            count = b.bit_or(count, distance);
        }
        let top = b.bit_or_imm(self.top(), 1);
        let highest = b.uhighest_bit(top);
        let bits = b.bit_xor_imm(highest, 31);
        let shifted = Self::from_fn(self.len, |at| {
            let below = b.ushr_imm(self.word(at.wrapping_sub(1)), 1);
            let (word, carried) = (b.shl(self[at], bits), b.ushr(below, highest));
            b.bit_or(word, carried)
        });
        (shifted, b.bit_or(count, bits))
    }
}

/// A word that is zero only if all of these are.
pub(crate) fn any(b: &mut Builder, words: &[Value]) -> Value {
    words.iter().fold(Builder::ZERO, |all, &word| b.bit_or(all, word))
}
