//! Text files as people save them.

use std::borrow::Cow;

/// UTF-8, or UTF-16 with a byte order mark; the mark is dropped.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
