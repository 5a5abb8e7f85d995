//! What a file may hold. Each limit is far above any real file, and past it reading is refused.

use crate::{Error, Result};

/// A limit, with the name under which an error reports it.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    pub(crate) most: u64,
}

impl Limit {
    pub(crate) fn check(self, count: impl Into<u64>) -> Result<u64> {
        let (count, Self { what, most }) = (count.into(), self);
        if count <= most { Ok(count) } else { Err(Error::Limit { what, most }) }
    }
}

/// It also holds after unpacking. Emulators' caches are streamed, and may be of any size.
pub(crate) const FILE_BYTES: Limit = Limit { what: "bytes in a file", most: 512 << 20 };
pub(crate) const TEXT_BYTES: Limit = Limit { what: "bytes of text", most: 32 << 20 };
pub(crate) const CODE_BYTES: Limit = Limit { what: "bytes of code", most: 4 << 20 };
pub(crate) const BANK_BYTES: Limit = Limit { what: "bytes in a constant buffer", most: 1 << 16 };
pub(crate) const TABLE_ENTRIES: Limit = Limit { what: "entries in a table", most: 1 << 16 };
/// Over all the members and layers of one file.
pub(crate) const UNPACKED_BYTES: Limit =
    Limit { what: "bytes unpacked from one file", most: 2 << 30 };
pub(crate) const NESTING: Limit = Limit { what: "layers of archives and compression", most: 6 };
/// Past either, a pipeline is read without those names.
pub(crate) const RESOURCES: Limit = Limit { what: "resources of one kind", most: 256 };
pub(crate) const NAMES: Limit = Limit { what: "names in a table", most: 1 << 13 };
/// A longer name is cut to this many bytes.
pub(crate) const LONGEST_NAME: u16 = 1024;
