//! What Nintendo's resource files, BNSH and BFSHA, have in common. A pointer in one is a 64-bit
//! offset from the start of that file, and 0 is none.

use crate::Result;
use crate::bytes::Fields;
use crate::limits::{LONGEST_NAME, Limit};

/// The size of the file that starts here.
pub(crate) fn size(file: &[u8]) -> Result<u32> {
    file.u32(0x1c)
}

/// Whether the byte order mark is in its place.
pub(super) fn has_byte_order_mark(file: &[u8]) -> bool {
    file.u16(0x0c).is_ok_and(|order| order == 0xfeff)
}

/// What the pointer at `offset` in `record` points to, unless it is null.
pub(super) fn follow<'a>(file: &'a [u8], record: &[u8], offset: u64) -> Result<Option<&'a [u8]>> {
    let pointer = record.u64(offset)?;
    (pointer != 0).then(|| file.after(pointer)).transpose()
}

/// The text that the pointer at `offset` in `record` points to.
pub(super) fn text(file: &[u8], record: &[u8], offset: u64) -> Result<String> {
    let text = file.after(record.u64(offset)?)?;
    Ok(String::from_utf8_lossy(text.range(2_u32, text.u16(0)?.min(LONGEST_NAME))?).into())
}

/// One key of a dictionary.
pub(super) fn key(file: &[u8], dictionary: &[u8], index: u64) -> Result<String> {
    // The first node is the root of the search tree, and has no name.
    text(file, dictionary, 8 + 16 * (index + 1) + 8)
}

/// The keys of the dictionary that the pointer at `offset` in `record` points to. They are in the
/// order of the array that they name.
pub(super) fn keys(file: &[u8], record: &[u8], offset: u64, limit: Limit) -> Result<Vec<String>> {
    let Some(dictionary) = follow(file, record, offset)? else { return Ok(Vec::new()) };
    (0..limit.check(dictionary.u32(4)?)?).map(|index| key(file, dictionary, index)).collect()
}
