//! The cache file, as a whole.
#![no_main]

use heaviside_cache::Capture;
use heaviside_cache::file::Writer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.hvcache");
    std::fs::write(&path, input).unwrap();
    heaviside_fuzz::read_cache(&path, input);
    let _ = Writer::open(&path).and_then(|mut writer| writer.add(&[Capture::default().into()]));
});
