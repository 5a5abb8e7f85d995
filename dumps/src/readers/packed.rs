//! The compression that games wrap their shader archives in.

use std::fmt::Display;
use std::io::Read;

use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::{Dictionary, FrameDecoder, StreamingDecoder};

use crate::bytes::{Fields, Sequence};
use crate::limits::FILE_BYTES;
use crate::{Error, Result};

const YAZ0_MAGIC: &[u8] = b"Yaz0";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// Gives the Zstandard dictionary of a number.
pub(crate) type Dictionaries<'a> = &'a dyn Fn(u32) -> Result<Vec<u8>>;

pub(crate) fn matches(file: &[u8]) -> bool {
    file.starts_with(YAZ0_MAGIC) || file.starts_with(ZSTD_MAGIC) || is_skippable_frame(file)
}

/// Zstandard lets tools put frames of their own data between the others.
fn is_skippable_frame(file: &[u8]) -> bool {
    file.u32(0).is_ok_and(|magic| magic & !0xf == 0x184d_2a50)
}

/// The contents of every frame, one after another. Only padding may lie between them or follow.
pub(crate) fn unpack(mut file: &[u8], dictionaries: Dictionaries) -> Result<Vec<u8>> {
    let (mut bytes, mut decoder) = (Vec::new(), FrameDecoder::new());
    while let Some(start) = file.iter().position(|&byte| byte != 0) {
        file = &file[start..];
        if let Some(rest) = file.strip_prefix(YAZ0_MAGIC) {
            file = rest;
            bytes.append(&mut unpack_yaz0(&mut file, bytes.len())?);
        } else if is_skippable_frame(file) {
            file = file.after(8 + u64::from(file.u32(4)?))?;
        } else if file.starts_with(ZSTD_MAGIC) {
            unpack_zstd(&mut file, &mut decoder, dictionaries, &mut bytes)?;
        } else {
            return Err(Error::malformed("other data follows the compressed data"));
        }
    }
    Ok(bytes)
}

/// Appends one frame to `bytes`.
fn unpack_zstd(
    input: &mut &[u8],
    decoder: &mut FrameDecoder,
    dictionaries: Dictionaries,
    bytes: &mut Vec<u8>,
) -> Result<()> {
    let bad = |cause: &dyn Display| Error::malformed(format!("bad Zstandard data: {cause}"));
    if let Err(FrameDecoderError::DictNotProvided { dict_id }) = decoder.reset(*input) {
        let dictionary = Dictionary::decode_dict(&dictionaries(dict_id)?).map_err(|it| bad(&it))?;
        decoder.add_dict(dictionary).map_err(|it| bad(&it))?;
    }
    let frame = StreamingDecoder::new_with_decoder(input, &mut *decoder).map_err(|it| bad(&it))?;
    let room = FILE_BYTES.most + 1 - bytes.len() as u64;
    frame.take(room).read_to_end(bytes).map_err(Error::stream)?;
    FILE_BYTES.check(bytes.len() as u64)?;
    match decoder.get_checksum_from_data() {
        stored @ Some(_) if stored != decoder.get_calculated_checksum() => {
            Err(bad(&"its checksum does not match"))
        }
        _ => Ok(()),
    }
}

/// Each flag byte tells, for eight items, whether it is one literal byte or a copy of earlier ones.
fn unpack_yaz0(input: &mut &[u8], unpacked_before: usize) -> Result<Vec<u8>> {
    let size = u32::from_be_bytes(input.next_array()?) as usize;
    FILE_BYTES.check(size as u64 + unpacked_before as u64)?;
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
