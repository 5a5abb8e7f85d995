//! Every case of the corpus on every reference profile, named such as `vulkan/game/pbr_basic`.

use heaviside_tests::{corpus, corpus_case, judge, reference_profiles, run_trials, trial};

fn main() -> std::process::ExitCode {
    let cases = corpus();
    let trials = reference_profiles().flat_map(|(name, profile)| {
        cases.iter().cloned().map(move |case| {
            trial(format!("{name}/{case}"), move || judge(&corpus_case(&case), &profile))
        })
    });
    run_trials(trials)
}
