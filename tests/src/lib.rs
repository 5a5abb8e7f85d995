//! The corpus and the tests that cross crates.
