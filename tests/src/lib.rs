//! Runs shaders on real drivers, for the tests that cross crates.
//!
//! [`Dispatch`] and [`Draw`] make a case of a few lines of assembly. Running one translates it,
//! validates the output with `spirv-val` or `glslangValidator`, and runs it under the validation
//! layers. Any failure is a panic that shows the cause. A test target that uses [`main`] reports
//! a test whose driver is missing as ignored.
//!
//! ```no_run
//! use heaviside_tests::{Dispatch, for_each_profile};
//!
//! for_each_profile(|profile| {
//!     let sums = Dispatch::lanes("IADD R0, R0, R1;", &[[1, 2], [u32::MAX, 5]], 1);
//!     assert_eq!(sums.run(profile), [3, 4]);
//! });
//! ```
#![forbid(unsafe_code)]

mod corpus;
mod dispatch;
mod draw;
mod granting;
mod harness;
mod host;
mod reuse;
mod run;
mod scene;
mod shapes;
mod validate;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use corpus::{corpus, corpus_case, corpus_folder, judge, judge_interpreted};
pub use dispatch::{Compute, Dispatch};
pub use draw::{Draw, Graphics};
pub use granting::granting;
pub use harness::{Registered, main, run_trials, trial};
use heaviside::{Preset, Profile};
pub use heaviside_test_macros::test;
pub use host::{Host, needs_drivers};
#[doc(hidden)]
pub use inventory;
pub use reuse::{assert_as_good_as_new, probe};
pub use run::{Run, on_small_stack};
pub use scene::{Scene, Work};
pub use shapes::Shape;
pub use validate::{glslang_extension, shares_patch_locations, validate};

/// The five profiles on which everything must work.
pub fn reference_profiles() -> impl Iterator<Item = (&'static str, Profile)> {
    Preset::ALL[..5].iter().map(|preset| (preset.name, (preset.profile)()))
}

/// Calls a test with each reference profile, and panics with the names of those on which it did.
#[track_caller]
pub fn for_each_profile(mut test: impl FnMut(&Profile)) {
    let mut fails = |profile| {
        let result = catch_unwind(AssertUnwindSafe(|| test(&profile)));
        result.is_err_and(|payload| !harness::is_abandonment(&*payload))
    };
    let failed: Vec<_> = reference_profiles().filter(|it| fails(it.1)).map(|it| it.0).collect();
    assert!(failed.is_empty(), "failed on {}", failed.join(", "));
}

/// The bits of each float.
pub fn bits<const N: usize>(floats: [f32; N]) -> [u32; N] {
    floats.map(f32::to_bits)
}
