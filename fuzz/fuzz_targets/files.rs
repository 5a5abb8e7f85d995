//! The readers of dumps and cases. The input is a folder: each file's name, then its contents.
//! Each file is read as what it looks like and as one other format, and the last replaces a program
//! of the first.
#![no_main]

use std::fs;

use heaviside_dumps::{FileFormat, Options, Place, read, replace};
use heaviside_fuzz::{input::parts, translate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let mut paths = vec![folder.path().to_owned()];
    for [name, contents] in Vec::from_iter(parts(input)).as_chunks().0.iter().take(8) {
        let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
        let name = String::from_iter(name.iter().filter(is_plain).map(|&byte| char::from(byte)));
        let path = folder.path().join(name);
        paths.extend(fs::write(&path, contents).map(|()| path));
    }
    let forced = FileFormat::ALL[input.len() % FileFormat::ALL.len()];
    for (path, format) in paths.iter().flat_map(|path| [(path, None), (path, Some(forced))]) {
        let _ = read(path, &Options { format, ..Options::default() }, &mut |record| {
            record.dump.iter().for_each(|dump| translate(dump.guest(), input));
        });
    }
    if let [_, first, .., last] = &paths[..] {
        let [container, program] = [first, last].map(|path| Place { path, record: None });
        let _ = replace(container, program, &Options::default());
    }
});
