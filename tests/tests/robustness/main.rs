//! Bad input, limits and random programs.

#[macro_use(test)]
extern crate heaviside_tests;

mod findings;
mod growth;
mod indices;
#[path = "../../../fuzz/src/input.rs"]
mod input;
mod limits;
#[path = "../../../fuzz/src/pipeline.rs"]
#[allow(dead_code, reason = "the fuzz targets use the rest")]
mod pipeline;
mod random;
mod reuse;
#[path = "../../../fuzz/src/settings.rs"]
mod settings;
mod wild;

use std::ops::Range;

use heaviside_tests::main;

/// The seeds of a random test: `HEAVISIDE_SEEDS`, such as `100..200`, replaces the usual ones.
fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("HEAVISIDE_SEEDS") else { return usual };
    let (start, end) = text.split_once("..").expect("HEAVISIDE_SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}
