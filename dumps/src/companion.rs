//! Files that belong together: `x.code` and `x.control`, `x.bin` and `x.c1`, a dump and its
//! settings, the four of a Ryujinx cache.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::case::DESCRIPTION_FILE;
use crate::limits::Limit;
use crate::{Error, Result};

pub(crate) const LITERALS: &str = "c1";
pub(crate) const SETTINGS: &str = "toml";

/// What a code blob's name has where its control blob's has the other.
const BLOB_NAMES: [(&str, &str); 2] = [("code", "control"), ("code", "ctrl")];

/// Whether a folder is a case.
pub fn is_case(folder: &Path) -> bool {
    folder.join(DESCRIPTION_FILE).is_file()
}

/// The path through which a set of files is read, if this is one of its other files.
pub fn leader(path: &Path) -> Option<PathBuf> {
    if path.ends_with(DESCRIPTION_FILE) {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        return Some(folder.unwrap_or(Path::new(".")).to_owned());
    }
    let described = is_attachment(path).then(|| namesake(path)).flatten();
    let path = described.as_deref().unwrap_or(path);
    cache_leader(path).or_else(|| code_of(path)).or(described)
}

/// Whether a file only adds to another one.
pub(crate) fn is_companion(path: &Path) -> bool {
    is_attachment(path) || cache_leader(path).is_some() || code_of(path).is_some()
}

fn is_attachment(path: &Path) -> bool {
    has_extension(path, LITERALS) || has_extension(path, SETTINGS)
}

/// The file that has the same name as an attachment, but for its extension.
fn namesake(path: &Path) -> Option<PathBuf> {
    let names = path.with_file_name(".").read_dir().ok()?.flatten().map(|it| it.file_name());
    let paths = names.map(|name| path.with_file_name(name));
    paths
        .filter(|it| it.file_stem() == path.file_stem() && !is_attachment(it) && it.is_file())
        .min()
}

fn cache_leader(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?.to_lowercase();
    match &name[..] {
        "shared.data" | "guest.toc" => sibling(path, "shared.toc"),
        "guest.data" => sibling(path, "shared.toc").or_else(|| sibling(path, "guest.toc")),
        _ => None,
    }
}

/// The control blob beside a code blob.
pub(crate) fn control_of(path: &Path) -> Option<PathBuf> {
    BLOB_NAMES.iter().find_map(|(code, control)| {
        renamed(path, code, control).or_else(|| attachment(path, control))
    })
}

/// The code blob beside a control blob.
fn code_of(path: &Path) -> Option<PathBuf> {
    BLOB_NAMES.iter().find_map(|(code, control)| {
        let plain = || attachment(path, "bin").filter(|_| has_extension(path, control));
        renamed(path, control, code).or_else(plain)
    })
}

/// The file whose name has `new` in the place of the last `old`.
fn renamed(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let at = name.to_ascii_lowercase().rfind(old)?;
    let (start, end) = (&name[..at], &name[at + old.len()..]);
    in_either_case(new, |new| path.with_file_name(format!("{start}{new}{end}")))
}

/// The file with the same stem and this extension.
pub(crate) fn attachment(path: &Path, extension: &str) -> Option<PathBuf> {
    in_either_case(extension, |extension| path.with_extension(extension)).filter(|it| it != path)
}

/// The file with this name in the same folder.
pub(crate) fn sibling(path: &Path, name: &str) -> Option<PathBuf> {
    let (stem, extension) = name.split_once('.')?;
    let with_stem = |stem: &str| {
        in_either_case(extension, |extension| path.with_file_name(stem).with_extension(extension))
    };
    with_stem(stem).or_else(|| with_stem(&stem.to_uppercase()))
}

fn in_either_case(part: &str, path_with: impl Fn(&str) -> PathBuf) -> Option<PathBuf> {
    [part, &part.to_uppercase()].into_iter().map(path_with).find(|path| path.is_file())
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

pub(crate) fn read_file(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(Error::io(path))?;
    limit.check(file.metadata().map_err(Error::io(path))?.len())?;
    file.take(limit.most).read_to_end(&mut bytes).map_err(Error::io(path))?;
    Ok(bytes)
}
