//! A seeded run of what the fuzzers do, with Khronos's validators on top.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use heaviside::{Compiler, ProgramKind};
use heaviside_tests::{assert_as_good_as_new, on_small_stack, validate};

use crate::input::{SEPARATOR, SETTINGS_BYTES};
use crate::pipeline::{INSTRUCTION_BYTES, Pipeline};

/// Whether the pipeline translates. Invalid output, a panic or an internal error is an error.
fn outcome(mut pipeline: Pipeline) -> Result<bool, String> {
    // Debian 12's validators are older than its extension. `conformance.rs` tests the spelling.
    pipeline.profile.features.maximal_reconvergence = false;
    let translate = || {
        let mut compiler = Compiler::new();
        let outcome = on_small_stack(|| pipeline.translate(&mut compiler));
        // Most pipelines that translate were refused first, and repaired.
        assert_as_good_as_new(&mut compiler);
        outcome
    };
    let translation = catch_unwind(AssertUnwindSafe(translate));
    let validity = match translation {
        Ok(Ok(shaders)) => validate(&shaders, &pipeline.profile).map(|()| true),
        Ok(Err(_)) => Ok(false),
        Err(panic) => Err(panic.downcast::<String>().map_or("a panic".into(), |text| *text)),
    };
    validity.map_err(|fault| format!("{fault}\n{pipeline}"))
}

fn input(seed: u64) -> Vec<u8> {
    use ProgramKind::*;
    let mut random = Rng::with_seed(seed);
    let pipelines: [&[_]; 9] = [
        &[Compute],
        &[Compute],
        &[Fragment],
        &[Fragment],
        &[Geometry],
        &[Vertex, Fragment],
        &[VertexA, Vertex],
        &[Vertex, Geometry, Fragment],
        &[Vertex, TessControl, TessEval],
    ];
    let kinds = random.choice(pipelines).unwrap();
    let mut noise = |bytes| Vec::from_iter((0..bytes).map(|_| random.u8(..)));
    let settings = noise(SETTINGS_BYTES);
    let programs = kinds.iter().map(|&kind| {
        let bytes = kind.header_bytes() as usize + INSTRUCTION_BYTES * 30 / kinds.len();
        [vec![kind as u8], noise(bytes)].concat()
    });
    [settings, Vec::from_iter(programs).join(SEPARATOR)].concat()
}

fn assert_no_faults(outcomes: impl Iterator<Item = (String, Result<bool, String>)>) {
    let (mut faults, mut count, mut translated) = (String::new(), 0, 0);
    for (name, outcome) in outcomes {
        count += 1;
        match outcome {
            Ok(is_translated) => translated += usize::from(is_translated),
            Err(fault) => faults += &format!("input {name}: {fault}\n"),
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert!(4 * translated > count, "only {translated} of {count} were translated");
}

#[test]
fn random_instructions_give_valid_output_or_a_typed_error() {
    let run = |seed: u64| (seed.to_string(), outcome(Pipeline::of_instructions(&input(seed))));
    assert_no_faults(crate::seeds(0..150).map(run));
}

#[test]
#[ignore = "it needs the inputs that cargo-fuzz has kept, in the folder HEAVISIDE_FUZZED"]
fn what_the_fuzzers_kept_gives_valid_output() {
    let folder = std::env::var("HEAVISIDE_FUZZED").unwrap();
    let is_code = folder.trim_end_matches('/').ends_with("code");
    let pipeline = if is_code { Pipeline::of_code } else { Pipeline::of_instructions };
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    assert_no_faults(
        files.map(|file| (file.display().to_string(), outcome(pipeline(&fs::read(file).unwrap())))),
    );
}
