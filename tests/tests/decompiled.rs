//! The cases that have a GLSL source, with the decompiled GLSL in its place, named such as `game/hero`.

use std::collections::BTreeMap;

use heaviside::{Compiler, Profile, Stage};
use heaviside_decompiler::{Decompiler, Options};
use heaviside_dumps::{Case, Dump};
use heaviside_replay::{Linking, Setup, check};
use heaviside_tests::{
    Host, corpus, corpus_case, corpus_folder, on_small_stack, run_trials, trial,
};

/// The decompiler and the runner number resources with the same code. The real sources of these
/// cases, which have blocks, textures, images and every stage between them, check that code.
const ORIGINALS: [&str; 5] = [
    "game/compute_blur",
    "game/particle_update",
    "game/tessellated_terrain",
    "game/tone_map",
    "stages/geometry_resources",
];

fn judge_decompiled(case: &Case) -> Result<(), String> {
    let dump = Dump::from(case.clone());
    let sources = on_small_stack(|| Decompiler::new().decompile(&dump, &Options::default()));
    let sources = sources.map_err(|error| error.to_string())?;
    judge(case, &sources.into_iter().map(|source| (source.stage, source.glsl)).collect())
}

fn judge_original(name: &str) -> Result<(), String> {
    let case = corpus_case(name);
    judge(&case, &case.sources(&corpus_folder(name)).unwrap().unwrap())
}

fn judge(case: &Case, sources: &BTreeMap<Stage, String>) -> Result<(), String> {
    let wanted = Profile::opengl();
    let setup = Setup::new(case, &wanted, &Host::System.device(wanted.api), Linking::Together);
    let shaders = setup.with_sources(&mut Compiler::new(), sources);
    let shaders = shaders.map_err(|error| error.to_string())?;
    let outputs = Host::System.with(wanted.api, |worker| setup.run(&shaders, worker));
    let mismatches = check(case, &outputs.map_err(|error| error.to_string())?);
    let mismatches = Vec::from_iter(mismatches.iter().map(ToString::to_string));
    if mismatches.is_empty() { Ok(()) } else { Err(mismatches.join("\n")) }
}

fn has_source(name: &str) -> bool {
    let files = corpus_folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().any(|file| file.extension().is_some_and(|it| it == "glsl"))
}

fn main() -> std::process::ExitCode {
    let cases = corpus().into_iter().filter(|name| name.starts_with("game/") && has_source(name));
    let decompiled =
        cases.map(|name| trial(name.clone(), move || judge_decompiled(&corpus_case(&name))));
    let originals =
        ORIGINALS.map(|name| trial(format!("original/{name}"), move || judge_original(name)));
    run_trials(decompiled.chain(originals))
}
