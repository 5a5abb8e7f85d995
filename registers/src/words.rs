//! Fields of words, and the registers that both engines have.

use crate::{Error, Pool, Pools, method};

/// The `count` bits of `word` from bit `first` up.
#[inline]
pub(crate) const fn bits(word: u32, first: u32, count: u32) -> u32 {
    word >> first & u32::MAX >> (u32::BITS - count)
}

/// What a field's number stands for.
pub(crate) fn pick<T: Copy>(meanings: &[T], number: u32, field: &'static str) -> Result<T, Error> {
    meanings.get(number as usize).copied().ok_or(Error::Invalid { field, number })
}

/// An address of the GPU, which has 40 bits.
pub(crate) fn address(upper: u32, lower: u32) -> u64 {
    u64::from(bits(upper, 0, 8)) << 32 | u64::from(lower)
}

/// An engine's registers, which are named by their byte offsets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Registers<'a, const WORDS: usize>(&'a [u32; WORDS]);

impl<'a, const WORDS: usize> Registers<'a, WORDS> {
    #[inline]
    pub(crate) fn new(words: &'a [u32]) -> Result<Self, Error> {
        let too_few = Error::TooFewRegisters { given: words.len(), needed: WORDS };
        words.first_chunk().map(Self).ok_or(too_few)
    }

    #[inline]
    pub(crate) fn word(self, method: usize) -> u32 {
        self.0[method / 4]
    }

    #[inline]
    pub(crate) fn is_on(self, method: usize) -> bool {
        self.word(method) & 1 == 1
    }

    pub(crate) fn float(self, method: usize) -> f32 {
        f32::from_bits(self.word(method))
    }

    /// The address in two registers, the upper half first.
    pub(crate) fn address(self, method: usize) -> u64 {
        address(self.word(method), self.word(method + 4))
    }

    /// The start of a window of generic addresses. Zero is taken to mean that none was set.
    pub(crate) fn window(self, method: usize) -> Option<u32> {
        Some(self.word(method)).filter(|&start| start != 0)
    }

    pub(crate) fn pools(self, sampler_follows_texture: bool) -> Pools {
        let pool = |method, index_bits| {
            let (address, last) =
                (self.address(method), bits(self.word(method + 8), 0, index_bits));
            Pool { address, entries: if address == 0 { 0 } else { last + 1 } }
        };
        Pools {
            textures: pool(method::TEX_HEADER_POOL, 22),
            samplers: pool(method::TEX_SAMPLER_POOL, 20),
            sampler_follows_texture,
        }
    }
}
