//! The guest's attribute space, in 32-bit words. The patch's own space follows it.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

/// An attribute's address divided by four.
pub(crate) type Word = usize;

/// No program writes it, so a port that carries it gives zero.
pub(crate) const NOWHERE: Word = 0;
pub(crate) const PRIMITIVE_ID: Word = 0x60 / 4;
pub(crate) const LAYER: Word = 0x64 / 4;
pub(crate) const VIEWPORT_INDEX: Word = 0x68 / 4;
pub(crate) const POINT_SIZE: Word = 0x6c / 4;
pub(crate) const POSITION: Word = 0x70 / 4;
pub(crate) const GENERICS: Word = 0x80 / 4;
pub(crate) const COLORS: Word = 0x280 / 4;
pub(crate) const BACK_COLORS: Word = 0x2a0 / 4;
pub(crate) const CLIP_DISTANCES: Word = 0x2c0 / 4;
pub(crate) const POINT_COORD: Word = 0x2e0 / 4;
pub(crate) const FOG: Word = 0x2e8 / 4;
pub(crate) const TESS_COORD: Word = 0x2f0 / 4;
pub(crate) const INSTANCE_ID: Word = 0x2f8 / 4;
pub(crate) const VERTEX_ID: Word = 0x2fc / 4;
pub(crate) const TEXTURE_COORDS: Word = 0x300 / 4;
pub(crate) const VIEWPORT_MASK: Word = 0x3a0 / 4;
pub(crate) const FRONT_FACING: Word = 0x3fc / 4;
/// The start of the patch's space, which holds the outer tessellation levels first.
pub(crate) const PATCH: Word = 256;
pub(crate) const INNER_LEVELS: Word = PATCH + 4;
pub(crate) const PATCH_STORAGE: Word = PATCH + 6;
pub(crate) const END: Word = PATCH + 128;

/// A fragment stage stores no attributes, so what it gives has a space of its own.
pub(crate) mod fragment {
    use super::Word;

    /// Four words for each of the eight colour targets.
    pub(crate) const TARGETS: Word = super::GENERICS;
    pub(crate) const SAMPLE_MASK: Word = TARGETS + 32;
    pub(crate) const DEPTH: Word = SAMPLE_MASK + 1;
}

/// What a word reads as when no stage has written it: a vector is (0, 0, 0, 1).
pub(crate) fn default_bits(word: Word) -> u32 {
    let is_one =
        word % 4 == 3 && matches!(word, POINT_SIZE..CLIP_DISTANCES | TEXTURE_COORDS..VIEWPORT_MASK);
    if is_one { 1f32.to_bits() } else { 0 }
}

/// The words that make one vector with this one. A scalar stands alone.
#[inline]
pub(crate) fn vector_of(word: Word) -> Range<Word> {
    let first = word & !3;
    match word {
        POSITION..POINT_COORD | TEXTURE_COORDS..VIEWPORT_MASK => first..first + 4,
        POINT_COORD..FOG | TESS_COORD..INSTANCE_ID => first..first + 2,
        PATCH_STORAGE.. => first.max(PATCH_STORAGE)..first + 4,
        _ => word..word + 1,
    }
}

/// A set of words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct WordSet([u64; END / 64]);

impl WordSet {
    pub(crate) const EMPTY: Self = Self([0; END / 64]);

    /// The words that a stage can write for a vertex. The hardware supplies the others.
    pub(crate) const OUTPUTS: Self = Self::range(PRIMITIVE_ID..POINT_COORD)
        .union(Self::range(FOG..FOG + 1))
        .union(Self::range(TEXTURE_COORDS..VIEWPORT_MASK + 1));

    pub(crate) const LEVELS: Self = Self::range(PATCH..PATCH_STORAGE);
    pub(crate) const DISTANCES: Self = Self::range(CLIP_DISTANCES..POINT_COORD);

    /// The set with a bit for each word, as headers hold them.
    pub(crate) fn from_map(map: &[u8]) -> Self {
        let mut bytes = [[0; 8]; END / 64];
        bytes.as_flattened_mut()[..map.len()].copy_from_slice(map);
        Self(bytes.map(u64::from_le_bytes))
    }

    /// The set with a bit for each of a vertex's words, as the engine's state holds them.
    pub(crate) fn from_mask(mask: [u32; PATCH / 32]) -> Self {
        Self::from_map(mask.map(u32::to_le_bytes).as_flattened())
    }

    /// The inverse of [`WordSet::from_mask`].
    pub(crate) fn to_mask(self) -> [u32; PATCH / 32] {
        std::array::from_fn(|half| (self.0[half / 2] >> (32 * (half % 2))) as u32)
    }

    #[inline]
    pub(crate) const fn range(words: Range<Word>) -> Self {
        let (mut set, mut limb) = (Self::EMPTY, 0);
        while limb < set.0.len() {
            let from_start = u64::MAX.unbounded_shl(words.start.saturating_sub(64 * limb) as u32);
            let from_end = u64::MAX.unbounded_shl(words.end.saturating_sub(64 * limb) as u32);
            set.0[limb] = from_start & !from_end;
            limb += 1;
        }
        set
    }

    #[inline]
    const fn union(mut self, other: Self) -> Self {
        let mut limb = 0;
        while limb < self.0.len() {
            self.0[limb] |= other.0[limb];
            limb += 1;
        }
        self
    }

    #[inline]
    pub(crate) fn contains(&self, word: Word) -> bool {
        self.0[word / 64] >> (word % 64) & 1 == 1
    }

    #[inline]
    pub(crate) fn insert(&mut self, word: Word) {
        self.0[word / 64] |= 1 << (word % 64);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, limb| any | limb) == 0
    }

    #[inline]
    pub(crate) fn contains_any(&self, words: Range<Word>) -> bool {
        !(*self & Self::range(words)).is_empty()
    }

    /// A bit for each clip distance in the set.
    pub(crate) fn clip_distances(&self) -> u8 {
        (self.0[CLIP_DISTANCES / 64] >> (CLIP_DISTANCES % 64)) as u8
    }

    /// The words, lowest first.
    pub(crate) fn iter(mut self) -> impl Iterator<Item = Word> {
        let mut limb = 0;
        std::iter::from_fn(move || {
            while *self.0.get(limb)? == 0 {
                limb += 1;
            }
            let bits = self.0[limb];
            self.0[limb] &= bits - 1;
            Some(64 * limb + bits.trailing_zeros() as usize)
        })
    }

    #[inline]
    fn combine(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|limb| combine(self.0[limb], other.0[limb])))
    }
}

impl FromIterator<Word> for WordSet {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        let mut set = Self::EMPTY;
        words.into_iter().for_each(|word| set.insert(word));
        set
    }
}

impl BitAnd for WordSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl BitOr for WordSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for WordSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Sub for WordSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}
