//! Text files as people save them.

use std::borrow::Cow;

/// UTF-8, or UTF-16 with a byte order mark; the mark is dropped.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Every binary format has a zero byte near its start; only UTF-16 text has, after its mark.
pub(crate) fn is_text(head: &[u8]) -> bool {
    let has_mark = encoding_rs::Encoding::for_bom(head).is_some();
    if has_mark { !decode_text(head).contains('\0') } else { !head.contains(&0) }
}
