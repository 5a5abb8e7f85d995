//! What instructions mean, in our assembly, on the drivers.

#[macro_use(test)]
extern crate heaviside_tests;

mod flow;
mod guards;
mod integers;
mod listing;
mod warps;

use heaviside::Profile;
use heaviside_tests::{Dispatch, for_each_profile, main};

/// Runs a body with each row in R0 and up, and checks the first `M` registers against `expected`:
/// on every profile, and with optimisation off.
#[track_caller]
fn check<const N: usize, const M: usize>(
    body: &str,
    rows: &[[u32; N]],
    expected: impl Fn([u32; N]) -> [u32; M],
) {
    let expected: Vec<u32> = rows.iter().flat_map(|&row| expected(row)).collect();
    check_dispatch(&Dispatch::lanes(body, rows, M), &expected);
}

#[track_caller]
fn check_dispatch(dispatch: &Dispatch, expected: &[u32]) {
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), expected));
    assert_eq!(dispatch.run(&Profile::vulkan_full().with_optimize(false)), expected, "unoptimised");
}

/// The rows 0, 1, 2 and so on.
fn counting(count: u32) -> Vec<[u32; 1]> {
    (0..count).map(|lane| [lane]).collect()
}

/// The IR of a dispatch after all passes, for the default profile.
fn ir(dispatch: &Dispatch) -> String {
    let mut stages = heaviside::Compiler::new()
        .ir_text(&dispatch.case(), &Profile::vulkan_full(), None)
        .unwrap();
    stages.remove(0).1
}
