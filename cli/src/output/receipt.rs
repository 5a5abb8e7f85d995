//! Telling a command's own results from other files.
//!
//! Each folder of results has JSON files that list, under `written`, the hash of each file that was
//! written with them. A file that is not listed, or that has been edited since, is the user's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// No receipt is larger, so a user's large JSON file is never read whole.
const MOST_BYTES: u64 = 16 << 20;

/// What a command wrote beside one JSON file.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// The command, which leaves the results of other commands alone.
    by: String,
    /// The hash of each file, by its name.
    files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Document {
    written: Option<Receipt>,
    modes: Option<IgnoredAny>,
    approximations: Option<IgnoredAny>,
}

fn hash(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

impl Receipt {
    pub fn new(command: &str, files: &[(String, Vec<u8>)]) -> Self {
        let files = files.iter().map(|(name, bytes)| (name.clone(), hash(bytes))).collect();
        Self { by: command.into(), files }
    }

    /// The receipt in a file, if it has one of this command's.
    fn read(path: &Path, command: &str) -> Option<Self> {
        let mut text = Vec::new();
        File::open(path).ok()?.take(MOST_BYTES).read_to_end(&mut text).ok()?;
        let Document { written, modes, approximations } = serde_json::from_slice(&text).ok()?;
        // A resource table of release 0.1.0 lists nothing, and stands for the code beside it.
        let of_bare_table = || {
            modes.and(approximations)?;
            let code = ["spv", "glsl"].into_iter().find_map(|extension| {
                let code = path.with_extension(extension);
                Some((code.file_name()?.to_str()?.to_owned(), read_regular(&code)?))
            });
            Some(Self::new("compile", code.as_slice()))
        };
        written.or_else(of_bare_table).filter(|receipt| receipt.by == command)
    }
}

/// The contents of a file that is no pipe or device.
pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}

/// Removes what a command wrote into one folder, and says whether there was anything. Links stay.
pub fn remove_results(folder: &Path, command: &str) -> io::Result<bool> {
    let names: Vec<PathBuf> =
        folder.read_dir()?.map(|entry| Ok(entry?.file_name().into())).collect::<io::Result<_>>()?;
    let mut has_removed = false;
    for name in names.iter().filter(|name| name.extension().is_some_and(|it| it == "json")) {
        let path = folder.join(name);
        let Some(receipt) = path.is_file().then(|| Receipt::read(&path, command)).flatten() else {
            continue;
        };
        // Going by the folder's own names, a receipt cannot reach outside it.
        let is_unchanged = |name: &&PathBuf| {
            let listed = name.to_str().and_then(|name| receipt.files.get(name));
            listed.is_some_and(|it| {
                read_regular(&folder.join(name)).is_some_and(|now| hash(&now) == *it)
            })
        };
        // The receipt goes last, so that no result is ever left without one.
        for path in names.iter().filter(is_unchanged).chain([name]).map(|name| folder.join(name)) {
            if !path.is_symlink() {
                fs::remove_file(path)?;
                has_removed = true;
            }
        }
    }
    Ok(has_removed)
}
