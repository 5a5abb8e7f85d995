//! What every table holds: compressed bytes, named and checked by their hash.

use xxhash_rust::xxh3::xxh3_128;

use super::error::Cause;
use super::{Error, Result};

pub(super) type Hash = [u8; 16];

pub(super) fn hash(bytes: &[u8]) -> Hash {
    xxh3_128(bytes).to_be_bytes()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Table {
    Programs,
    Pipelines,
    Attachments,
}

impl Table {
    pub(super) const ALL: [Self; 3] = [Self::Programs, Self::Pipelines, Self::Attachments];

    pub(super) const fn name(self) -> &'static str {
        ["programs", "pipelines", "attachments"][self as usize]
    }

    /// The most bytes of a row, unpacked.
    pub(super) const fn limit(self) -> usize {
        match self {
            Self::Programs => 8 << 20,
            Self::Pipelines => 4 << 20,
            Self::Attachments => 1 << 20,
        }
    }

    fn check(self, bytes: usize) -> Result<()> {
        let limit = self.limit();
        if bytes <= limit { Ok(()) } else { Err(Error::TooLarge { bytes, limit }) }
    }
}

pub(super) struct Row {
    pub(super) hash: Hash,
    /// The unpacked size in four little-endian bytes, then an LZ4 block.
    pub(super) data: Vec<u8>,
}

impl Row {
    pub(super) fn pack(table: Table, bytes: &[u8]) -> Result<Self> {
        table.check(bytes.len())?;
        Ok(Self { hash: hash(bytes), data: lz4_flex::block::compress_prepend_size(bytes) })
    }

    pub(super) fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { hash: row.get(0)?, data: row.get(1)? })
    }

    pub(super) fn unpack(&self, table: Table) -> Result<Vec<u8>, Cause> {
        let bytes = decompress(table, &self.data)?;
        if hash(&bytes) == self.hash { Ok(bytes) } else { Err("a checksum does not match".into()) }
    }
}

/// The record in a row's data, unchecked.
pub(super) fn decompress(table: Table, data: &[u8]) -> Result<Vec<u8>, Cause> {
    let (size, block) = data.split_first_chunk().ok_or("a record is cut off")?;
    let size = u32::from_le_bytes(*size) as usize;
    table.check(size)?;
    let mut bytes = vec![0; size];
    lz4_flex::block::decompress_into(block, &mut bytes)?;
    Ok(bytes)
}
