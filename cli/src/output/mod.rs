//! Writing files. No command writes one in any other way.

mod folder;
mod interrupt;
mod receipt;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io, process};

use anyhow::{Context, Result, ensure};
pub use folder::{Files, OutFolder};
use heaviside_dumps::case::DESCRIPTION_FILE;
use heaviside_dumps::is_case;
use interrupt::Uninterrupted;
pub use receipt::{Receipt, read_regular};
use xxhash_rust::xxh3::xxh3_64;

/// Untrusted text as one part of a path. A name that must change gets a hash, to stay distinct.
pub fn safe_name(name: &str) -> String {
    const MAX_LENGTH: usize = 120;
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let plain = name.chars().take(MAX_LENGTH).map(|it| if is_plain(it) { it } else { '_' });
    let plain: String = plain.collect();
    if plain == name && !name.is_empty() {
        plain
    } else {
        format!("{plain}.{:016x}", xxh3_64(name.as_bytes()))
    }
}

/// The folder for a record of a file. The members of archives get folders within folders.
pub fn record_folder(record: &str) -> PathBuf {
    const MOST_PARTS: usize = 16;
    record.splitn(MOST_PARTS, '/').map(safe_name).collect()
}

/// Knows the files that no result may replace, by whatever name it is asked to.
pub struct Guard {
    inputs: HashSet<PathBuf>,
}

impl Guard {
    /// `inputs` are the paths that the command reads.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { inputs: inputs.into_iter().flat_map(|path| path.as_ref().canonicalize()).collect() }
    }

    /// Refuses a path that leads to an input, or to a file of any case.
    pub fn check(&self, path: &Path) -> Result<()> {
        let Some(file) = path.canonicalize().ok().filter(|it| it.is_file()) else { return Ok(()) };
        let is_report = !file.ends_with(DESCRIPTION_FILE)
            && file
                .extension()
                .is_some_and(|it| ["json", "xml", "html"].map(Some).contains(&it.to_str()));
        let is_read =
            file.ancestors().any(|it| self.inputs.contains(it) && (it == file || !is_report));
        ensure!(!is_read, "{} is an input, and a result would replace it", path.display());
        let is_of_case = !is_report && file.parent().is_some_and(is_case);
        ensure!(!is_of_case, "{} belongs to a case, and a result would replace it", path.display());
        Ok(())
    }

    /// Writes a file that the user has named.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.check(path)?;
        write_whole(path, bytes)
    }
}

/// Writes a file so that it appears whole or not at all. A link, a pipe or a device stays what it is.
fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let result = match path.symlink_metadata() {
        Ok(found) if found.is_file() => replace(path, bytes, Some(found.permissions())),
        Ok(_) => fs::write(path, bytes),
        Err(_) => replace(path, bytes, None),
    };
    result.with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    static EXTENSION: LazyLock<String> = LazyLock::new(|| format!("{}.part", process::id()));
    let partial = path.with_added_extension(&*EXTENSION);
    let _whole = Uninterrupted::begin();
    let result = fs::write(&partial, bytes)
        .and_then(|()| permissions.map_or(Ok(()), |it| fs::set_permissions(&partial, it)))
        .and_then(|()| fs::rename(&partial, path));
    if result.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&partial);
    }
    result
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use super::*;

    #[test]
    fn names_stay_single_and_distinct() {
        let long = "x".repeat(5000);
        let names = ["..", ".", "", "../a", "/a", "a/b", "a\\b", "a_b", "c:", "a\0b", &long];
        let safe = names.map(safe_name);
        for name in &safe {
            let parts: Vec<_> = Path::new(name).components().collect();
            assert!(matches!(parts[..], [Component::Normal(_)]) && name.len() < 255, "{name}");
            assert_eq!(safe.iter().filter(|other| *other == name).count(), 1);
        }
        assert_eq!(safe_name("_Z6kernelPf"), "_Z6kernelPf");
    }
}
