//! Finding the files and cases under the paths on the command line.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use heaviside_dumps::{Neighbors, is_case, leader, leaders};
use walkdir::WalkDir;

use crate::terminal::printable;

/// A path of the command line.
pub struct Root {
    pub path: PathBuf,
    /// Its folder under `--out`, which no other has.
    pub name: OsString,
    pub selection: Selection,
}

/// The records of a file that the command line names, each as `FILE:RECORD`. Empty for all of them.
#[derive(Clone, Default)]
pub struct Selection(pub Vec<String>);

impl Selection {
    /// The place of each name that covers a record. That of an archive's member covers all within it.
    pub fn covering(&self, record: Option<&str>) -> impl Iterator<Item = usize> {
        let printed = record.filter(|_| !self.0.is_empty()).map(printable);
        let covers = move |name: &String| {
            let rest = printed.as_ref().and_then(|it| it.strip_prefix(name.as_str()));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.0.iter().enumerate().filter(move |(_, name)| covers(name)).map(|(index, _)| index)
    }
}

/// Splits `FILE:RECORD`, as messages print it, unless a file has that whole name.
pub fn split_record(path: &Path) -> (PathBuf, Option<String>) {
    let split =
        path.to_str().filter(|text| text.contains(':') && !path.exists()).and_then(|text| {
            let mut splits = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
            splits.find(|(file, _)| Path::new(file).is_file())
        });
    split.map_or((path.into(), None), |(file, record)| (file.into(), Some(record.into())))
}

/// A file or a case's folder.
pub struct Entry {
    pub path: PathBuf,
    /// Its place under `--out`, which no other entry has.
    pub mirror: PathBuf,
    /// Whether the command line names it, and not only a folder above it.
    pub is_named: bool,
    pub neighbors: Neighbors,
    pub selection: Selection,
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
    roots(paths).into_iter().flat_map(move |Root { path: root, name, selection }| {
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
                let (path, selection) = (entry.into_path(), selection.clone());
                return Some(Ok(Entry { path, mirror, is_named, neighbors, selection }));
            }
        })
    })
}

/// Each path with a name of its own. The files of a set count as one path.
pub fn roots(paths: &[PathBuf]) -> Vec<Root> {
    let (files, records): (Vec<_>, Vec<_>) = paths.iter().map(|path| split_record(path)).unzip();
    let mut selections = HashMap::<PathBuf, Selection>::new();
    for (file, record) in files.iter().zip(&records) {
        if let Some(record) = record {
            selections
                .entry(leader(file).unwrap_or(file.clone()))
                .or_default()
                .0
                .push(record.clone());
        }
    }
    // A file that is also named whole is read whole.
    files
        .iter()
        .zip(&records)
        .filter(|it| it.1.is_none())
        .for_each(|it| drop(selections.remove(it.0)));
    let roots = leaders(&files);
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
    let root =
        |(path, name)| Root { selection: selections.remove(&path).unwrap_or_default(), path, name };
    roots.into_iter().zip(distinct).map(root).collect()
}

/// The last part of a path, also of one such as `.` or `..`.
fn own_name(path: &Path) -> OsString {
    let resolved = || Some(path.canonicalize().ok()?.file_name()?.to_owned());
    path.file_name().map(OsString::from).or_else(resolved).unwrap_or("root".into())
}
