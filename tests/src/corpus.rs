//! Finding the corpus's cases, and judging one on a profile.

use std::fs;
use std::path::{Path, PathBuf};

use heaviside::{Code, Features, Profile, Shader};
use heaviside_dumps::Case;
use heaviside_replay::{DeviceInfo, Linking, check};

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

/// How far a case that did not fail was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It gave its expected result.
    Right,
    /// Its translation is valid, but every driver at hand has this fault.
    OnlyValid(String),
}

/// Translates, validates and runs a case, on each host that can show something new.
pub fn judge(case: &Case, profile: &Profile) -> Result<Verdict, String> {
    let verdict = |run: &Run| {
        let mismatches = Vec::from_iter(check(case, &run.outputs).iter().map(ToString::to_string));
        if mismatches.is_empty() { Ok(Verdict::Right) } else { Err(mismatches.join("\n")) }
    };
    let on_recent = || {
        let run = Run::new(case, profile, Host::Recent, Linking::Together);
        run.and_then(|run| verdict(&run)).map_err(|error| format!("on the recent Mesa: {error}"))
    };
    let run = Run::new(case, profile, Host::System, Linking::Together)?;
    let has_recent = Host::Recent.is_installed();
    match (verdict(&run), known_fault(&Host::System.device(profile.api), &run.shaders)) {
        (Err(_), Some(_)) if has_recent => on_recent(),
        (Err(_), Some(fault)) => Ok(Verdict::OnlyValid(fault.into())),
        (Ok(_), _) if has_recent && recent_needs_fewer_fallbacks(&run, profile) => on_recent(),
        (verdict, _) => verdict,
    }
}

/// Whether the run fell back from a feature that the profile and the recent Mesa both have.
fn recent_needs_fewer_fallbacks(run: &Run, wanted: &Profile) -> bool {
    let has = |features: Features, key: &str| features.iter().any(|flag| flag == (key, true));
    let taken = run.shaders.iter().flat_map(|shader| &shader.resources.fallbacks);
    taken
        .filter(|key| has(wanted.features, key) && !has(run.profile.features, key))
        .any(|key| has(Host::Recent.device(wanted.api).profile.features, key))
}

/// What the device gets wrong that the shaders use.
fn known_fault(device: &DeviceInfo, shaders: &[Shader]) -> Option<&'static str> {
    let version = device.driver.split_once("Mesa ")?.1.split('.').next()?.parse::<u32>().ok()?;
    let is_old = device.name.starts_with("llvmpipe") && version < 26;
    (is_old && shaders.iter().any(|shader| interpolates_at_offset(&shader.code)))
        .then_some("this llvmpipe interpolates at an offset with the centre's w")
}

fn interpolates_at_offset(code: &Code) -> bool {
    /// `OpExtInst` with two operands, and the number of `InterpolateAtOffset` in GLSL.std.450.
    const INSTRUCTION: (u32, u32) = (7 << 16 | 12, 78);
    match code {
        Code::Glsl(text) => text.contains("interpolateAtOffset"),
        Code::Spirv(words) => words.windows(5).any(|words| (words[0], words[4]) == INSTRUCTION),
    }
}
