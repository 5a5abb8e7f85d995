//! Reading files from a temporary folder.
#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::path::{Path, PathBuf};

use heaviside::Snapshot;
use heaviside_dumps::{Content, Dump, Options, Record, Result, read};

/// A path under the workspace's `tests`.
pub fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(path)
}

/// The folder of every case of the corpus.
pub fn case_folders() -> impl Iterator<Item = PathBuf> {
    let entries =
        |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|it| it.unwrap().path());
    entries(data("corpus")).flat_map(entries)
}

pub fn bytes(path: &str) -> Vec<u8> {
    fs::read(data(path)).unwrap()
}

/// Writes the files, and reads the first.
pub fn records(files: &[(&str, &[u8])]) -> Result<Vec<Record>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    let mut records = Vec::new();
    read(&folder.path().join(files[0].0), &Options::default(), &mut |it| records.push(it))?;
    Ok(records)
}

#[track_caller]
pub fn dumps(files: &[(&str, &[u8])]) -> Vec<Dump> {
    records(files).unwrap().into_iter().map(|record| record.dump.unwrap()).collect()
}

#[track_caller]
pub fn only(files: &[(&str, &[u8])]) -> Dump {
    let [dump] = dumps(files).try_into().unwrap();
    dump
}

pub fn snapshot(dump: &Dump) -> &Snapshot {
    let Content::Snapshot(snapshot) = &dump.content else { panic!("a case") };
    snapshot
}

pub fn assembled(text: &str) -> Vec<u8> {
    heaviside_isa::assemble(text).unwrap().to_bytes()
}

/// Writes at an offset, growing the file with zeros as needed.
pub fn put(file: &mut Vec<u8>, at: usize, bytes: &[u8]) {
    file.resize(file.len().max(at + bytes.len()), 0);
    file[at..][..bytes.len()].copy_from_slice(bytes);
}

pub fn put_words(file: &mut Vec<u8>, at: usize, words: &[usize]) {
    put(file, at, &words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect::<Vec<_>>());
}

/// Appends, and gives the offset.
pub fn append(file: &mut Vec<u8>, bytes: &[u8]) -> usize {
    file.extend_from_slice(bytes);
    file.len() - bytes.len()
}
