//! Attribute addresses that are known only at run time.

use heaviside_ir::{Builder, Inst, Op, Value};

use super::word_of;
use super::words::{self, Word, WordSet};
use crate::limits::Limit;

/// An indexed access may become a comparison with every word that it can name.
pub(crate) const COMPARISONS: Limit = Limit::new("comparisons for indexed attributes", 1 << 15);

/// The byte address `index + offset`, in a vertex's space or in the patch's.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    /// [`Value::NONE`] if the address is fixed.
    index: Value,
    offset: u32,
    is_patch: bool,
}

impl Address {
    #[inline]
    pub(crate) fn new(b: &Builder, base: Value, offset: i32, is_patch: bool) -> Self {
        let (index, known) = match b.as_constant(base) {
            Some(known) => (Value::NONE, known),
            None => b.as_binary_with_constant(base, Op::IAdd).unwrap_or((base, 0)),
        };
        Self { index, offset: known.wrapping_add_signed(offset), is_patch }
    }

    #[inline]
    fn space(self) -> std::ops::Range<Word> {
        if self.is_patch { words::PATCH..words::END } else { 0..words::PATCH }
    }

    /// The word that a fixed address names. Past the end of its space, that is one that reads as zero.
    #[inline]
    pub(crate) fn fixed(self) -> Option<Word> {
        let space = self.space();
        let word = space.start + self.offset as Word / 4;
        (self.index == Value::NONE).then_some(if word < space.end { word } else { words::NOWHERE })
    }

    /// The address so many words on.
    #[inline]
    pub(crate) fn after(self, words: u8) -> Self {
        Self { offset: self.offset.wrapping_add(4 * u32::from(words)), ..self }
    }

    /// The whole address as one value, which is a multiple of four.
    pub(crate) fn value(self, b: &mut Builder) -> Value {
        let index = self.aligned_index(b);
        b.iadd_imm(index, self.offset & !3)
    }

    fn aligned_index(self, b: &mut Builder) -> Value {
        b.bit_and_imm(self.index.present().unwrap_or(Builder::ZERO), !3)
    }

    /// What the index must be for the address to name a word.
    fn index_of(self, word: Word) -> u32 {
        (4 * (word - self.space().start) as u32).wrapping_sub(self.offset & !3)
    }

    /// Whether the address names this word of its space.
    pub(crate) fn names(self, b: &mut Builder, word: Word) -> Value {
        let index = self.aligned_index(b);
        b.ieq_imm(index, self.index_of(word))
    }

    /// The words that the address can name, by what is known of its index.
    pub(crate) fn reach(self, b: &mut Builder) -> Reach {
        let index = self.aligned_index(b);
        let (bound, zeros) = (b.upper_bound(index), b.low_zero_bits(index));
        let mut named = self.space().filter(|&word| {
            self.index_of(word) <= bound && self.index_of(word).trailing_zeros() >= zeros
        });
        let stride = 1 << zeros.saturating_sub(2).min(words::PATCH.ilog2());
        match (named.next(), named.next_back()) {
            (Some(first), last) => {
                Reach { first, count: (last.unwrap_or(first) - first) / stride + 1, stride }
            }
            (None, _) => Reach { first: self.space().start, count: 0, stride },
        }
    }
}

/// Evenly spaced words, of which an indexed access names at most one.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    first: Word,
    count: usize,
    stride: usize,
}

impl Reach {
    /// The reach of an access that has an address operand.
    pub(crate) fn of(access: &Inst) -> Self {
        let (count, stride) = (access.immediate() & 0xffff, access.immediate() >> 16);
        Self { first: word_of(access), count: count as usize, stride: stride as usize }
    }

    /// The same access with this reach.
    pub(crate) fn limit(self, access: Inst) -> Inst {
        let steps = (self.stride << 16 | self.count) as u32;
        access.with_attribute(self.first as u16).with_immediate(steps)
    }

    pub(crate) fn is_patch(self) -> bool {
        self.first >= words::PATCH
    }

    pub(crate) fn words(self) -> WordSet {
        (0..self.count).map(|step| self.first + step * self.stride).collect()
    }
}
