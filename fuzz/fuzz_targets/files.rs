//! The readers of dumps and cases. The input is a folder: each file's name, then its contents.
#![no_main]

use std::fs;

use heaviside_dumps::{Options, read};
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
    for path in paths {
        let _ = read(&path, &Options::default(), &mut |record| {
            record.dump.iter().for_each(|dump| translate(dump.guest(), input));
        });
    }
});
