//! Files that belong together: `x.code` and `x.control`, `x.bin` and `x.c1`, a dump and its
//! settings, the four of a Ryujinx cache.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::bytes::Sequence;
use crate::case::DESCRIPTION_FILE;
use crate::limits::Limit;
use crate::readers::nvn::CONTROL_MAGIC;
use crate::{Error, Result};

pub(crate) const LITERALS: &str = "c1";
pub(crate) const SETTINGS: &str = "toml";

/// What the names of a code blob and its control blob have where they differ.
const CODE_NAMES: [&str; 4] = ["bytecode", "byte_code", "code", "program"];
const CONTROL_NAMES: [&str; 2] = ["control", "ctrl"];

/// What is known of the files beside a dump. By default, nothing is.
///
/// Looking for companions that are not there costs more than reading a shader, so whoever reads a
/// whole folder should [`survey`](Self::survey) it first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Neighbors {
    /// Whether no file has the extension of a companion.
    are_unrelated: bool,
}

impl Neighbors {
    /// Lists a folder once, and keeps none of its names.
    pub fn survey(folder: &Path) -> Self {
        let is_unrelated = |name: &Path| {
            !is_attachment(name) && !CONTROL_NAMES.iter().any(|it| has_extension(name, it))
        };
        let are_unrelated = folder.read_dir().is_ok_and(|mut entries| {
            entries.all(|entry| entry.is_ok_and(|it| is_unrelated(it.file_name().as_ref())))
        });
        Self { are_unrelated }
    }

    /// The companion with the same stem and this extension.
    pub(crate) fn companion(self, path: &Path, extension: &str) -> Option<PathBuf> {
        if self.are_unrelated { None } else { with_extension(path, extension) }
    }

    /// The control blob beside a code blob.
    pub(crate) fn control_of(self, path: &Path) -> Option<PathBuf> {
        CONTROL_NAMES.into_iter().find_map(|control| {
            let mut partners =
                CODE_NAMES.into_iter().filter_map(|code| renamed(path, code, control));
            partners.find(|it| is_control(it)).or_else(|| self.companion(path, control))
        })
    }
}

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

/// The paths in their order, with the files of each set replaced by one [`leader`].
pub fn leaders(paths: &[PathBuf]) -> Vec<PathBuf> {
    // The leader of an attachment takes a listing of the folder to find, and `dumps/*` names both.
    let dumps = paths.iter().filter(|path| !is_attachment(path) && path.is_file());
    let stems: HashSet<_> = dumps.map(|path| path.with_extension("")).collect();
    let is_covered = |path: &Path| is_attachment(path) && stems.contains(&path.with_extension(""));
    let mut seen = HashSet::new();
    (paths.iter().filter(|path| !is_covered(path)))
        .map(|path| leader(path).unwrap_or_else(|| path.clone()))
        .filter(|path| seen.insert(path.clone()))
        .collect()
}

/// The files beside a dump that are read with it.
pub fn companions(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let [literals, settings] =
        [LITERALS, SETTINGS].map(|extension| with_extension(path, extension));
    [Neighbors::default().control_of(path), literals, settings].into_iter().flatten()
}

/// A name under which the control blob of this code blob is found.
pub fn control_path_for(code: &Path) -> PathBuf {
    let name = code.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    let found = CODE_NAMES.into_iter().find_map(|word| around_last(name, word));
    let [control, _] = CONTROL_NAMES;
    found.map_or(code.with_extension(control), |(start, end)| {
        code.with_file_name([start, control, end].concat())
    })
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

/// The code blob beside a control blob.
fn code_of(path: &Path) -> Option<PathBuf> {
    CONTROL_NAMES.into_iter().find_map(|control| {
        let plain = || has_extension(path, control).then(|| with_extension(path, "bin"))?;
        let code = CODE_NAMES.into_iter().find_map(|code| renamed(path, control, code));
        code.filter(|_| is_control(path)).or_else(plain)
    })
}

/// The word in a name proves little, as `tess_control.bin` shows.
fn is_control(path: &Path) -> bool {
    let magic = || File::open(path).ok()?.next_array().ok();
    CONTROL_NAMES.iter().any(|it| has_extension(path, it)) || magic() == Some(CONTROL_MAGIC)
}

/// The file whose name has `new` in the place of the last `old`.
fn renamed(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    let (start, end) = around_last(path.file_name()?.to_str()?, old)?;
    in_any_case(new, |new| path.with_file_name(format!("{start}{new}{end}")))
}

/// What comes before and after the last `word` of a name, in any case.
fn around_last<'a>(name: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let at = name.to_ascii_lowercase().rfind(word)?;
    Some((&name[..at], &name[at + word.len()..]))
}

/// The file with the same stem and this extension.
fn with_extension(path: &Path, extension: &str) -> Option<PathBuf> {
    in_any_case(extension, |extension| path.with_extension(extension)).filter(|it| it != path)
}

/// The file with this name in the same folder.
pub(crate) fn sibling(path: &Path, name: &str) -> Option<PathBuf> {
    let (stem, extension) = name.split_once('.')?;
    let with_stem = |stem: &str| {
        in_any_case(extension, |extension| path.with_file_name(stem).with_extension(extension))
    };
    with_stem(stem).or_else(|| with_stem(&stem.to_uppercase()))
}

/// Tries a word of ASCII in small letters, in capitals and with a capital first.
fn in_any_case(part: &str, path_with: impl Fn(&str) -> PathBuf) -> Option<PathBuf> {
    let upper = part.to_uppercase();
    [part, &upper, &[&upper[..1], &part[1..]].concat()]
        .into_iter()
        .map(path_with)
        .find(|path| path.is_file())
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// A file that another names, and that must lie in that one's folder: whoever made a dump may not
/// choose among the user's other files. A link must stay inside as well.
pub(crate) fn named_by(owner: &Path, name: &Path) -> Result<PathBuf> {
    let path = owner.with_file_name(".").join(name);
    let stays_below =
        name.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    if stays_below {
        let target = path.canonicalize().map_err(Error::io(&path))?;
        // The owner may be a link too, into the same folder as its companions.
        let folders = [
            owner.with_file_name(".").canonicalize(),
            owner.canonicalize().map(|it| it.with_file_name("")),
        ];
        if folders.into_iter().flatten().any(|folder| target.starts_with(folder)) {
            return Ok(path);
        }
    }
    let (name, owner) = (name.display(), owner.display());
    Err(Error::malformed(format!("`{name}` lies outside the folder of {owner}")))
}

pub(crate) fn read_file(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(Error::io(path))?;
    read_rest(path, file, limit, &mut bytes)?;
    Ok(bytes)
}

pub(crate) fn read_rest(path: &Path, file: File, limit: Limit, bytes: &mut Vec<u8>) -> Result<()> {
    limit.check(file.metadata().map_err(Error::io(path))?.len())?;
    // A pipe or a device has no length to check beforehand.
    file.take(limit.most + 1).read_to_end(bytes).map_err(Error::io(path))?;
    limit.check(bytes.len() as u64).map(drop)
}
