//! The cache file's records, under right checksums: a pipeline, an attachment, then programs.
#![no_main]

use heaviside_cache::Capture;
use heaviside_cache::file::Writer;
use heaviside_fuzz::input::parts;
use xxhash_rust::xxh3::xxh3_128;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.hvcache");
    Writer::open(&path).unwrap().add(&[Capture::default().into()]).unwrap();
    let database = rusqlite::Connection::open(&path).unwrap();
    let inserts = [
        "INSERT OR IGNORE INTO pipelines (hash, data) VALUES (?, ?)",
        "INSERT INTO attachments (pipeline, hash, data) SELECT hash, ?, ? FROM pipelines",
        "INSERT OR IGNORE INTO programs (hash, data) VALUES (?, ?)",
    ];
    for (index, record) in parts(input).take(8).enumerate() {
        let row = (xxh3_128(record).to_be_bytes(), lz4_flex::block::compress_prepend_size(record));
        database.execute(inserts[index.min(2)], row).unwrap();
    }
    heaviside_fuzz::read_cache(&path, input);
});
