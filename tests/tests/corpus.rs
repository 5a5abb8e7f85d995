//! Every case of the corpus on every reference profile, named such as `vulkan/game/pbr_basic`.

use heaviside_tests::{corpus, corpus_case, judge, reference_profiles};
use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let cases = corpus();
    let trials = reference_profiles().flat_map(|(name, profile)| {
        cases.iter().cloned().map(move |case| {
            Trial::test(format!("{name}/{case}"), move || Ok(judge(&corpus_case(&case), &profile)?))
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
