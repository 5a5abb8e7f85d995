//! Writing files under `--out`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, process};

use anyhow::{Context, Result};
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

/// Makes the folder for one input's results. Where a file is in the way, as the input itself is
/// when results go beside it, that part of the path gets `.out` added.
pub fn make_folder(out: &Path, mirror: &Path) -> Result<PathBuf> {
    let mut folder = out.join(mirror);
    let is_blocked = |kind| matches!(kind, ErrorKind::AlreadyExists | ErrorKind::NotADirectory);
    let mut made = fs::create_dir_all(&folder);
    if made.as_ref().is_err_and(|error| is_blocked(error.kind())) {
        folder = out.to_owned();
        for part in mirror {
            folder.push(part);
            if folder.is_file() {
                folder.add_extension("out");
            }
        }
        made = fs::create_dir_all(&folder);
    }
    made.with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

/// Writes a file so that it appears whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    static EXTENSION: LazyLock<String> = LazyLock::new(|| format!("{}.part", process::id()));
    let partial = path.with_added_extension(&*EXTENSION);
    let result = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path));
    if result.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&partial);
    }
    result.with_context(|| format!("cannot write {}", path.display()))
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
