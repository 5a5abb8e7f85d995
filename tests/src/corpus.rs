//! Finding the corpus's cases, and judging one on a profile.

use std::fs;
use std::path::{Path, PathBuf};

use heaviside::{Fallback, Profile};
use heaviside_dumps::Case;
use heaviside_replay::{Linking, check};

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
        let mismatches = Vec::from_iter(check(case, &run.outputs).iter().map(ToString::to_string));
        if mismatches.is_empty() { Ok(run) } else { Err(mismatches.join("\n")) }
    };
    let run = run_on(Host::System)?;
    if Host::Recent.is_installed() && recent_needs_fewer_fallbacks(&run, profile) {
        run_on(Host::Recent).map_err(|error| format!("on the recent Mesa: {error}"))?;
    }
    Ok(())
}

/// Whether the run fell back from a feature that the profile and the recent Mesa both have.
fn recent_needs_fewer_fallbacks(run: &Run, wanted: &Profile) -> bool {
    let taken = run.shaders.iter().flat_map(|shader| &shader.resources.fallbacks);
    taken.copied().any(|fallback| {
        matches!(fallback, Fallback::Feature(feature) if wanted.features[feature]
            && !run.profile.features[feature]
            && Host::Recent.device(wanted.api).profile.features[feature])
    })
}
