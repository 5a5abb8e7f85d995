//! What the fuzz targets share.

pub mod input;
pub mod pipeline;
mod settings;

use heaviside::{Bindings, Compiler, Guest, Preset};
use heaviside_cache::file::Reader;

/// Translates for one of the built-in profiles, which the size of the input picks.
pub fn translate(guest: &dyn Guest, input: &[u8]) {
    let profile = (Preset::ALL[input.len() % Preset::ALL.len()].profile)();
    if let Err(error) = Compiler::new().translate(guest, &profile, &mut Bindings::default()) {
        pipeline::assert_not_internal(&error);
    }
}

/// Reads a cache file, and translates its pipelines.
pub fn read_cache(path: &std::path::Path, input: &[u8]) {
    let Ok(reader) = Reader::open(path) else { return };
    let _ = reader.check_structure();
    reader.entries().flatten().for_each(|entry| translate(&entry.capture.snapshot, input));
}
