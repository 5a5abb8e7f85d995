//! NSO, the Switch's executable: three segments, each of which may be packed with LZ4.

use std::borrow::Cow;

use crate::bytes::Fields;
use crate::limits::FILE_BYTES;
use crate::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"NSO0\0\0\0\0";

/// The name and the contents of each segment.
pub(crate) fn segments(file: &[u8]) -> impl Iterator<Item = (String, Result<Cow<'_, [u8]>>)> {
    (0..).zip(["text", "rodata", "data"]).map(|(index, name)| (name.into(), segment(file, index)))
}

fn segment(file: &[u8], index: u64) -> Result<Cow<'_, [u8]>> {
    let [offset, _, size] = file.triple(0x10 + 0x10 * index)?;
    if file.u32(0x0c)? >> index & 1 == 0 {
        return Ok(file.range(offset, size)?.into());
    }
    let packed = file.range(offset, file.u32(0x60 + 4 * index)?)?;
    let mut bytes = vec![0; FILE_BYTES.check(size)? as usize];
    let length = lz4_flex::block::decompress_into(packed, &mut bytes)
        .map_err(|error| Error::malformed(format!("bad LZ4 data: {error}")))?;
    if length == bytes.len() { Ok(bytes.into()) } else { Err(Error::Truncated) }
}
