//! Finding the corpus's cases, and judging one on a profile.

use std::fs;
use std::path::{Path, PathBuf};

use heaviside::{ErrorKind, Fallback, Feature, Profile};
use heaviside_dumps::{Case, case::Need};
use heaviside_replay::{Interpreter, Linking, Outputs, Setup, check};

use crate::run::{translate, with_compiler};
use crate::{Host, Run};

/// The folder of a case, whose name is such as `game/showcase`.
pub fn corpus_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name)
}

/// Loads a case by its name.
pub fn corpus_case(name: &str) -> Case {
    Case::load(&corpus_folder(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The name of every case, in order.
pub fn corpus() -> Vec<String> {
    let folders = |name: &str| {
        let entries = fs::read_dir(corpus_folder(name)).unwrap().map(Result::unwrap);
        let folders = entries.filter(|entry| entry.path().is_dir());
        folders.map(|entry| entry.file_name().into_string().unwrap()).collect::<Vec<_>>()
    };
    let cases =
        |suite: String| folders(&suite).into_iter().map(move |case| format!("{suite}/{case}"));
    let mut names: Vec<_> = folders("").into_iter().flat_map(cases).collect();
    names.sort();
    names
}

/// Translates, validates and runs a case, on each host that can show something new.
pub fn judge(case: &Case, profile: &Profile) -> Result<(), String> {
    let run_on = |host| {
        let run = Run::new(case, profile, host, Linking::Together)?;
        is_right(case, &run.outputs).map(|()| run)
    };
    let wants_recent = if is_fairly_refused(case, profile, Host::System) {
        profile.features.descriptor_indexing
    } else {
        recent_needs_fewer_fallbacks(&run_on(Host::System)?, profile)
    };
    if wants_recent && Host::Recent.is_installed() {
        run_on(Host::Recent).map_err(|error| format!("on the recent Mesa: {error}"))?;
    }
    Ok(())
}

/// Whether a case that says it needs descriptor indexing is refused for the lack of just that.
fn is_fairly_refused(case: &Case, profile: &Profile, host: Host) -> bool {
    case.description().needs.contains(&Need::DescriptorIndexing) && {
        let setup = Setup::new(case, profile, &host.device(profile.api), Linking::Together);
        let lack = ErrorKind::MissingFeature(Feature::DescriptorIndexing);
        !setup.profile.features.descriptor_indexing
            && translate(&setup).is_err_and(|error| error.kind == lack)
    }
}

/// Translates a case for exactly this profile, and runs it on the interpreter.
pub fn judge_interpreted(case: &Case, profile: &Profile) -> Result<(), String> {
    let setup = Interpreter::setup(case, profile);
    let outputs = with_compiler(|compiler| Interpreter::default().run(&setup, compiler));
    is_right(case, &outputs.map_err(|error| error.to_string())?)
}

fn is_right(case: &Case, outputs: &Outputs) -> Result<(), String> {
    let mismatches = Vec::from_iter(check(case, outputs).iter().map(ToString::to_string));
    if mismatches.is_empty() { Ok(()) } else { Err(mismatches.join("\n")) }
}

/// Whether the run fell back from a feature that the profile and the recent Mesa both have.
fn recent_needs_fewer_fallbacks(run: &Run, wanted: &Profile) -> bool {
    let taken = run.shaders.iter().flat_map(|shader| &shader.resources.fallbacks);
    taken.copied().any(|fallback| {
        matches!(fallback, Fallback::Feature(feature) if wanted.features[feature]
            && !run.profile.features[feature]
            && Host::Recent.is_installed()
            && Host::Recent.device(wanted.api).profile.features[feature])
    })
}
