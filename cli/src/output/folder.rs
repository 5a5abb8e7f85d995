//! The tree of results under `--out`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::receipt::{Receipt, read_regular, remove_results};
use super::{Guard, record_folder, write_whole};
use crate::terminal::json;
use crate::walk::{Order, Root, roots, walk};

/// The name and the contents of each file of one input. A receipt comes before the files that it lists.
pub type Files = Vec<(String, Vec<u8>)>;

/// The folder that a command mirrors its inputs in.
pub struct OutFolder<'a> {
    root: &'a Path,
    command: &'static str,
    guard: Guard,
}

impl<'a> OutFolder<'a> {
    /// Makes the folder, and removes what an earlier run of the command wrote for these paths.
    pub fn prepare(
        root: &'a Path,
        command: &'static str,
        paths: &[PathBuf],
        guard: Guard,
    ) -> Result<Self> {
        fs::create_dir_all(root).with_context(|| format!("cannot make {}", root.display()))?;
        let out = Self { root, command, guard };
        for Root { path, name, selection } in roots(paths) {
            let folder = out.beside_files(name.as_ref());
            if !selection.0.is_empty() {
                let mut records =
                    selection.0.iter().map(|record| folder.join(record_folder(record)));
                records.try_for_each(|folder| out.clear_tree(&folder))?;
            } else if folder.canonicalize().ok() == path.canonicalize().ok() && folder.is_dir() {
                // Among the inputs there may be other trees of results, which are not this run's.
                let entries = walk(&[path], Order::Any, None).flatten();
                let mirrors = entries.map(|entry| out.beside_files(&entry.mirror));
                mirrors.collect::<Vec<_>>().iter().try_for_each(|mirror| out.clear_tree(mirror))?;
            } else {
                out.clear_tree(&folder)?;
            }
        }
        Ok(out)
    }

    fn clear_tree(&self, top: &Path) -> Result<()> {
        let entries = WalkDir::new(top).contents_first(true).into_iter().flatten();
        let is_folder = |entry: &walkdir::DirEntry| {
            entry.file_type().is_dir() || entry.depth() == 0 && entry.path().is_dir()
        };
        let mut parents_of_removed = HashSet::new();
        for folder in entries.filter(is_folder).map(walkdir::DirEntry::into_path) {
            let held_results = self.clear(&folder)? | parents_of_removed.remove(&folder);
            // The system removes only a folder that is empty.
            if held_results && fs::remove_dir(&folder).is_ok() {
                parents_of_removed.extend(folder.parent().map(Path::to_owned));
            }
        }
        Ok(())
    }

    fn clear(&self, folder: &Path) -> Result<bool> {
        remove_results(folder, self.command)
            .with_context(|| format!("cannot remove the earlier results in {}", folder.display()))
    }

    /// The folder for a mirror. Where a file is in the way, as the input itself is when results go
    /// beside it, that part of the path gets `.out` added.
    fn beside_files(&self, mirror: &Path) -> PathBuf {
        let mut folder = self.root.to_owned();
        for part in mirror {
            folder.push(part);
            if folder.is_file() {
                folder.add_extension("out");
            }
        }
        folder
    }

    /// Writes the files of one input, and gives their folder. If any would replace a file that this
    /// command did not write, it writes none.
    pub fn write(&self, mirror: &Path, files: &Files) -> Result<PathBuf> {
        let mut folder = self.root.join(mirror);
        // A folder that is new has nothing to spare.
        if fs::create_dir(&folder).is_err() {
            folder = self.beside_files(mirror);
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
            self.clear(&folder)?;
            files.iter().try_for_each(|(name, bytes)| self.check(&folder.join(name), bytes))?;
        }
        files.iter().try_for_each(|(name, bytes)| write_whole(&folder.join(name), bytes))?;
        Ok(folder)
    }

    /// As [`Self::write`], for files of which none is a receipt. It adds one of this name.
    pub fn write_listed(&self, mirror: &Path, receipt: &str, mut files: Files) -> Result<PathBuf> {
        let listing = serde_json::json!({ "written": Receipt::new(self.command, &files) });
        files.insert(0, (receipt.into(), json(&listing)?.into()));
        self.write(mirror, &files)
    }

    fn check(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if path.is_symlink() {
            return self.guard.check(path);
        }
        ensure!(
            !path.is_file() || read_regular(path).as_deref() == Some(bytes),
            "{} is in the way, and is not as `{}` wrote it; move it, or choose another --out",
            path.display(),
            self.command
        );
        Ok(())
    }
}
