//! The compression that games wrap their shader archives in.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

use crate::bytes::Sequence;
use crate::limits::FILE_BYTES;
use crate::{Error, Result};

const YAZ0_MAGIC: &[u8] = b"Yaz0";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

pub(crate) fn matches(file: &[u8]) -> bool {
    file.starts_with(YAZ0_MAGIC) || file.starts_with(ZSTD_MAGIC)
}

pub(crate) fn unpack(file: &[u8]) -> Result<Vec<u8>> {
    match file.strip_prefix(YAZ0_MAGIC) {
        Some(rest) => unpack_yaz0(rest),
        None => {
            let bad = |error| Error::malformed(format!("bad Zstandard data: {error}"));
            let mut stream = StreamingDecoder::new(file).map_err(bad)?.take(FILE_BYTES.most + 1);
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).map_err(Error::stream)?;
            FILE_BYTES.check(bytes.len() as u64).map(|_| bytes)
        }
    }
}

/// Each flag byte tells, for eight items, whether it is one literal byte or a copy of earlier ones.
fn unpack_yaz0(mut input: &[u8]) -> Result<Vec<u8>> {
    let size = FILE_BYTES.check(u32::from_be_bytes(input.next_array()?))? as usize;
    input.next_array::<8>()?;
    let mut output = Vec::new();
    while output.len() < size {
        let flags = input.next_u8()?;
        for bit in (0..8).rev() {
            if output.len() >= size {
                break;
            } else if flags >> bit & 1 == 1 {
                output.push(input.next_u8()?);
                continue;
            }
            let copy = usize::from(u16::from_be_bytes(input.next_array()?));
            let length = match copy >> 12 {
                0 => usize::from(input.next_u8()?) + 0x12,
                short => short + 2,
            };
            let start = output.len().checked_sub((copy & 0xfff) + 1);
            let start = start.ok_or_else(|| Error::malformed("bad Yaz0 data"))?;
            // The copy may overlap its own result.
            (start..start + length).for_each(|at| output.push(output[at]));
        }
    }
    output.truncate(size);
    Ok(output)
}
