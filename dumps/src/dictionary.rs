//! Finding the dictionary that a Zstandard frame names by its number.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::bytes::Fields;
use crate::companion::{has_extension, read_file};
use crate::limits::FILE_BYTES;
use crate::readers::{packed, sarc};
use crate::{Error, Result};

const MAGIC: &[u8] = b"\x37\xa4\x30\xec";

/// The archive in which games keep their dictionaries, from the top of their files or beside a copy.
const PACKS: [&str; 2] = ["ZsDic.pack.zs", "Pack/ZsDic.pack.zs"];

/// The dictionaries of a folder, as of its last change.
type Listing = (PathBuf, Option<SystemTime>, Vec<PathBuf>);

thread_local! {
    /// Listing a folder anew for each of its files would take quadratic time.
    static LAST_LISTING: RefCell<Listing> = RefCell::default();
}

/// Looks in the file that the user names, then beside the dump, then where games keep them.
pub(crate) fn find(id: u32, dump: &Path, named: Option<&Path>) -> Result<Vec<u8>> {
    if let Some(file) = named {
        let lacks =
            || Error::malformed(format!("{} has no Zstandard dictionary {id}", file.display()));
        return within(id, read_file(file, FILE_BYTES)?)?.ok_or_else(lacks);
    }
    let dump = std::path::absolute(dump).map_err(Error::io(dump))?;
    let folders = dump.ancestors().skip(1);
    let packs = folders.clone().flat_map(|folder| PACKS.map(|name| folder.join(name)));
    let mut files = folders.take(1).flat_map(listed_in).chain(packs).filter(|it| it.is_file());
    let found = files.find_map(|file| within(id, read_file(&file, FILE_BYTES).ok()?).ok()?);
    found.ok_or(Error::MissingDictionary(id))
}

fn listed_in(folder: &Path) -> Vec<PathBuf> {
    let changed = folder.metadata().and_then(|it| it.modified()).ok();
    LAST_LISTING.with_borrow_mut(|listing| {
        if (listing.0.as_path(), listing.1) != (folder, changed) {
            let paths = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
            let is_wanted =
                |path: &PathBuf| ["zsdic", "dict"].iter().any(|it| has_extension(path, it));
            *listing = (folder.into(), changed, paths.filter(is_wanted).collect());
        }
        listing.2.clone()
    })
}

/// The dictionary in a file that is one, or an archive of some, either of which may be packed.
fn within(id: u32, mut file: Vec<u8>) -> Result<Option<Vec<u8>>> {
    if packed::matches(&file) {
        file = packed::unpack(&file, &|id| Err(Error::MissingDictionary(id)))?;
    }
    let is_wanted =
        |bytes: &[u8]| bytes.starts_with(MAGIC) && bytes.u32(4).is_ok_and(|it| it == id);
    if file.starts_with(sarc::MAGIC) {
        let mut members = sarc::members(&file)?.filter_map(|(_, bytes)| bytes.ok());
        return Ok(members.find(|bytes| is_wanted(bytes)).map(Vec::from));
    }
    Ok(is_wanted(&file).then_some(file))
}
