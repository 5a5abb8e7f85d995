//! Random valid programs give the same results on every profile, with optimisation on and off.

mod arithmetic;
mod passes;
mod program;

use heaviside::Profile;
use heaviside_replay::Linking;
use heaviside_tests::{Host, Run, reference_profiles};
use program::Program;

const STATEMENTS: usize = 10;

type Results = Result<[Vec<u32>; 2], String>;

fn results(program: &Program, profile: &Profile) -> Results {
    let run = Run::new(&program.dispatch().case(), profile, Host::System, Linking::Together)?;
    Ok([run.memory(0), run.memory(2)])
}

/// How the results differ from those that are expected, if they do.
fn difference(expected: &Results, found: &Results) -> Option<String> {
    let (expected, found) = match (expected, found) {
        (Ok(expected), Ok(found)) => (expected.concat(), found.concat()),
        (_, Err(error)) => return Some(error.clone()),
        (Err(error), _) => return Some(format!("no fault, but without optimisation: {error}")),
    };
    let word = expected.iter().zip(&found).position(|(expected, found)| expected != found)?;
    Some(format!("word {word} is {:#x}, not {:#x}", found[word], expected[word]))
}

/// The first disagreement with the unoptimised `vulkan` profile, and a program that shows it.
fn disagreement(seed: u64) -> Option<String> {
    let program = Program::new(seed, STATEMENTS);
    let plain = Profile::vulkan_full().with_optimize(false);
    let expected = results(&program, &plain);
    let both = |(name, profile): (_, Profile)| {
        [true, false].map(|optimize| (name, profile.with_optimize(optimize)))
    };
    reference_profiles().flat_map(both).filter(|it| it.1 != plain).find_map(|(name, profile)| {
        let cause = difference(&expected, &results(&program, &profile))?;
        let differs = |it: &Program| difference(&results(it, &plain), &results(it, &profile));
        let shown = match std::env::var_os("HEAVISIDE_SHRINK") {
            Some(_) => program.clone().shrink(|it| differs(it).is_some()),
            None => program.clone(),
        };
        let (optimize, text) = (profile.optimize, shown.text());
        Some(format!("seed {seed} on {name}, optimize = {optimize}: {cause}\n{text}"))
    })
}

#[test]
fn every_translation_of_a_program_gives_the_same_results() {
    let failures = Vec::from_iter(crate::seeds(0..6).filter_map(disagreement));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
