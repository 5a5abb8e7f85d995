//! Every case of the corpus on every reference profile, named such as `vulkan/game/pbr_basic`.

use heaviside_tests::{Verdict, corpus, corpus_case, judge, reference_profiles};
use libtest_mimic::{Arguments, Completion, Trial};

fn main() -> std::process::ExitCode {
    let cases = corpus();
    let trials = reference_profiles().flat_map(|(name, profile)| {
        cases.iter().cloned().map(move |case| {
            Trial::ignorable_test(format!("{name}/{case}"), move || {
                Ok(match judge(&corpus_case(&case), &profile)? {
                    Verdict::Right => Completion::Completed,
                    Verdict::OnlyValid(why) => {
                        Completion::ignored_with(format!("only validated: {why}"))
                    }
                })
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
