//! Little-endian fields of untrusted data.

use std::io::Read;

use crate::{Error, Result};

/// Reads at offsets that may lie outside the data.
pub(crate) trait Fields {
    /// Everything from `offset` on.
    fn after(&self, offset: impl Into<u64>) -> Result<&[u8]>;

    /// Where a part that was taken from this data starts in it.
    fn offset_of(&self, part: &[u8]) -> u64;

    fn range(&self, offset: impl Into<u64>, length: impl Into<u64>) -> Result<&[u8]> {
        let length = usize::try_from(length.into()).map_err(|_| Error::Truncated)?;
        self.after(offset)?.get(..length).ok_or(Error::Truncated)
    }

    fn array<const N: usize>(&self, offset: u64) -> Result<[u8; N]> {
        self.after(offset)?.first_chunk().copied().ok_or(Error::Truncated)
    }

    fn u8(&self, offset: u64) -> Result<u8> {
        self.array(offset).map(u8::from_le_bytes)
    }

    fn u16(&self, offset: u64) -> Result<u16> {
        self.array(offset).map(u16::from_le_bytes)
    }

    fn u32(&self, offset: u64) -> Result<u32> {
        self.array(offset).map(u32::from_le_bytes)
    }

    fn u64(&self, offset: u64) -> Result<u64> {
        self.array(offset).map(u64::from_le_bytes)
    }

    /// Three words, such as the size of a workgroup.
    fn triple(&self, offset: u64) -> Result<[u32; 3]> {
        let words = self.after(offset)?;
        Ok([words.u32(0)?, words.u32(4)?, words.u32(8)?])
    }
}

impl Fields for [u8] {
    fn after(&self, offset: impl Into<u64>) -> Result<&[u8]> {
        usize::try_from(offset.into()).ok().and_then(|at| self.get(at..)).ok_or(Error::Truncated)
    }

    fn offset_of(&self, part: &[u8]) -> u64 {
        part.as_ptr().addr().wrapping_sub(self.as_ptr().addr()) as u64
    }
}

/// The `count` bits of `word` from bit `first` up.
pub(crate) fn bits(word: u32, first: u32, count: u32) -> u32 {
    word >> first & ((1 << count) - 1)
}

/// What a field's number stands for.
pub(crate) fn pick<T: Copy>(meanings: &[T], number: u32, what: &str) -> Result<T> {
    let meaning = meanings.get(number as usize).copied();
    meaning.ok_or_else(|| Error::malformed(format!("{number} is not a {what}")))
}

/// Reads fields one after another, from data too long to hold.
pub(crate) trait Sequence: Read {
    /// Memory grows with the bytes that are there, not with the length that is claimed.
    fn next_bytes(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(1 << 16) as usize);
        (&mut *self).take(length).read_to_end(&mut bytes).map_err(Error::stream)?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(Error::Truncated) }
    }

    fn next_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map_err(Error::stream)?;
        Ok(bytes)
    }

    fn next_u8(&mut self) -> Result<u8> {
        self.next_array().map(u8::from_le_bytes)
    }

    fn next_u16(&mut self) -> Result<u16> {
        self.next_array().map(u16::from_le_bytes)
    }

    fn next_u32(&mut self) -> Result<u32> {
        self.next_array().map(u32::from_le_bytes)
    }
}

impl<R: Read + ?Sized> Sequence for R {}
