//! Text files as people save them.

use std::borrow::Cow;
use std::path::Path;

use crate::Result;
use crate::companion::read_file;
use crate::limits::TEXT_BYTES;

/// Reads a text file, within the size limit, and decodes it as [`decode_text`] does.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode_text(&read_file(path, TEXT_BYTES)?).into_owned())
}

/// UTF-8, or UTF-16 with a byte order mark; the mark is dropped.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Every binary format has a zero byte near its start; only UTF-16 text has, after its mark.
pub(crate) fn is_text(head: &[u8]) -> bool {
    let has_mark = encoding_rs::Encoding::for_bom(head).is_some();
    if has_mark { !decode_text(head).contains('\0') } else { !head.contains(&0) }
}
