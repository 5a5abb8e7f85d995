//! Reading a path of any kind.

use std::path::{Path, PathBuf};

use crate::case::DESCRIPTION_FILE;
use crate::{Case, Error, Record, Result};

/// What the caller knows about the files.
#[derive(Clone, Debug, Default)]
pub struct Options {}

/// Whether a folder is a case.
pub fn is_case(folder: &Path) -> bool {
    folder.join(DESCRIPTION_FILE).is_file()
}

/// The path through which a set of files is read, if this is one of its other files.
pub fn leader(path: &Path) -> Option<PathBuf> {
    path.ends_with(DESCRIPTION_FILE).then(|| path.with_file_name("."))
}

/// Hands each record of a file or a case to `sink`.
pub fn read(path: &Path, _: &Options, sink: &mut dyn FnMut(Record)) -> Result<()> {
    if !is_case(path) {
        return Err(Error::Unrecognized);
    }
    sink(Record { name: None, dump: Case::load(path).map(Into::into) });
    Ok(())
}
