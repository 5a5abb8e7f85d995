//! The corpus's compute cases on the interpreter, named such as `width-8/warp/ballot`.

use heaviside::Profile;
use heaviside_tests::{corpus, corpus_case, judge_interpreted, run_trials, trial};

/// The subgroup sizes of phones, of software, of the guest, of AMD and of Adreno.
const WIDTHS: [u32; 5] = [4, 8, 32, 64, 128];
const SUITES: [&str; 3] = ["cuda/", "cuda-random/", "warp/"];

fn with_width(width: u32) -> Profile {
    let mut profile = Profile::vulkan_full();
    (profile.limits.min_subgroup_size, profile.limits.max_subgroup_size) = (width, width);
    profile
}

fn main() -> std::process::ExitCode {
    let mut cases = corpus();
    cases.retain(|case| SUITES.iter().any(|suite| case.starts_with(suite)));
    let trials = WIDTHS.into_iter().flat_map(|width| {
        cases.iter().cloned().map(move |case| {
            trial(format!("width-{width}/{case}"), move || {
                judge_interpreted(&corpus_case(&case), &with_width(width))
            })
        })
    });
    run_trials(trials)
}
