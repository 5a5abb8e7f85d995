//! The cache file.

#[path = "../common/mod.rs"]
mod common;
mod damage;
mod format;
mod processes;
mod warm_up;

use std::ops::Range;
use std::path::{Path, PathBuf};

use common::*;
use heaviside::Api;
use heaviside_cache::file::{Damage, PipelineKey, Reader};
use heaviside_cache::{Cache, Request, Warmed};
use tempfile::TempDir;

/// A path that nothing has yet, and what removes it.
fn new_path() -> (PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (folder.path().join("game.hvcache"), folder)
}

fn key(number: u32) -> PipelineKey {
    PipelineKey { api: Some(Api::Vulkan), bytes: number.to_le_bytes().into() }
}

fn number_of(key: &PipelineKey) -> u32 {
    u32::from_le_bytes(key.bytes[..].try_into().unwrap())
}

/// Draws a numbered program, and records its number as its key.
fn play(cache: &Cache, number: u32) {
    let guest = numbered(number);
    draw(cache, &guest);
    cache.record_key(&cache.identify(&guest, Request::default()), &guest, key(number));
}

fn write_numbered(path: &Path, numbers: Range<u32>) {
    let cache = new_cache();
    cache.record_to(path).unwrap();
    numbers.for_each(|number| play(&cache, number));
    cache.flush().unwrap();
}

fn warm(cache: &Cache, file: Reader) -> (Vec<Warmed>, Vec<Damage>) {
    let (mut warmed, mut damage) = (Vec::new(), Vec::new());
    cache.warm_up(file, |item| item.map_or_else(|it| damage.push(it), |it| warmed.push(it))).run();
    (warmed, damage)
}

/// The numbers in the keys of a sound file, in order.
fn numbers_in(path: &Path) -> Vec<u32> {
    let file = Reader::open(path).unwrap();
    file.check_structure().unwrap();
    let attachments = file.entries().flat_map(|entry| entry.unwrap().attachments);
    attachments.map(|attachment| number_of(&attachment.into_key().unwrap())).collect()
}
