//! Finding the files and cases under the paths on the command line.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use heaviside_dumps::{Neighbors, is_case, leaders};
use walkdir::WalkDir;

/// A file or a case's folder.
pub struct Entry {
    pub path: PathBuf,
    /// Its place under `--out`, which no other entry has.
    pub mirror: PathBuf,
    /// Whether the command line names it, and not only a folder above it.
    pub is_named: bool,
    pub neighbors: Neighbors,
}

/// The order of the entries of a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    ByName,
    /// As the system lists them, which needs no memory for their names.
    Any,
}

/// Walks the paths, but not the folder `skipped`, into which the command writes.
pub fn walk(
    paths: &[PathBuf],
    order: Order,
    skipped: Option<&Path>,
) -> impl Iterator<Item = Result<Entry, walkdir::Error>> + Send + use<> {
    let skipped = skipped.and_then(|folder| folder.canonicalize().ok());
    roots(paths).into_iter().flat_map(move |(root, name)| {
        let walker = WalkDir::new(&root).follow_links(true);
        let mut walker =
            if order == Order::ByName { walker.sort_by_file_name() } else { walker }.into_iter();
        let skipped = skipped.clone();
        // For each depth, what lies beside the entries there.
        let mut surveys = vec![Neighbors::default()];
        std::iter::from_fn(move || {
            loop {
                let entry = match walker.next()? {
                    Ok(entry) => entry,
                    Err(error) if error.loop_ancestor().is_some() => continue,
                    Err(error) => return Some(Err(error)),
                };
                let (path, is_named) = (entry.path(), entry.depth() == 0);
                surveys.truncate(entry.depth() + 1);
                if entry.file_type().is_dir() {
                    if !is_named && skipped.is_some() && path.canonicalize().ok() == skipped {
                        walker.skip_current_dir();
                        continue;
                    } else if !is_case(path) {
                        surveys.push(Neighbors::survey(path));
                        continue;
                    }
                    walker.skip_current_dir();
                } else if !is_named && !entry.file_type().is_file() {
                    // Reading a pipe or a device could block for ever.
                    continue;
                }
                let mut mirror = PathBuf::from(&name);
                mirror.extend(path.strip_prefix(&root).unwrap_or(path));
                let neighbors = surveys[entry.depth()];
                return Some(Ok(Entry { path: entry.into_path(), mirror, is_named, neighbors }));
            }
        })
    })
}

/// Each path with a name of its own. The files of a set count as one path.
pub fn roots(paths: &[PathBuf]) -> Vec<(PathBuf, OsString)> {
    let roots = leaders(paths);
    // Some file systems ignore case.
    let folded = |name: &OsString| name.to_string_lossy().to_lowercase();
    let names: Vec<_> = roots.iter().map(|root| own_name(root)).collect();
    let given: HashSet<_> = names.iter().map(folded).collect();
    let mut uses = HashMap::<_, u32>::new();
    let distinct = names.into_iter().map(|name| {
        let count = uses.entry(folded(&name)).or_default();
        loop {
            *count += 1;
            if *count == 1 {
                return name;
            }
            let mut numbered = name.clone();
            numbered.push(format!("-{count}"));
            if !given.contains(&folded(&numbered)) {
                return numbered;
            }
        }
    });
    roots.into_iter().zip(distinct).collect()
}

/// The last part of a path, also of one such as `.` or `..`.
fn own_name(path: &Path) -> OsString {
    let resolved = || Some(path.canonicalize().ok()?.file_name()?.to_owned());
    path.file_name().map(OsString::from).or_else(resolved).unwrap_or("root".into())
}
