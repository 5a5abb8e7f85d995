//! The method of `compare --time`, which docs/compare.md explains.

use std::num::NonZero;
use std::path::Path;

use anyhow::{Result, ensure};
use heaviside::{Compiler, Profile, Shader};
use heaviside_dumps::Case;
use heaviside_replay::{Driver, Linking, Setup, Times, check};
use serde_json::json;

use crate::device::{Attempt, Runner};

/// One context can be three times slower than the next on the same shader.
const CONTEXTS: usize = 5;
const RUNS_IN_A_CONTEXT: NonZero<u32> = NonZero::new(3).unwrap();

/// The times of a case. What gave no result, and a source that the case lacks, have none.
pub struct Timed {
    pub profiles: Vec<Option<Result<Times>>>,
    pub source: Option<Result<Times>>,
}

/// Shaders to time, and their best times so far.
struct Side<'a> {
    setup: Setup<'a>,
    shaders: &'a [Shader],
    best: Option<Result<Times>>,
}

/// Times the shaders of each profile's attempt at the case in a folder, and its source.
pub fn time(
    runner: &Runner,
    (case, folder): (&Case, &Path),
    profiles: &[Profile],
    attempts: &[Attempt],
) -> Result<Timed> {
    let (enlarged, warm_up) = (case.enlarged(), warm_up(case)?);
    let side =
        |setup, shaders| Side { setup: Setup { case: &enlarged, ..setup }, shaders, best: None };
    let mut sides = Vec::new();
    for (profile, attempt) in profiles.iter().zip(attempts) {
        sides.push(match attempt.outputs {
            Ok(_) => {
                Some(side(runner.setup(case, profile, &runner.device(profile)?)?, &attempt.shaders))
            }
            Err(_) => None,
        });
    }
    let (source, fault) = match source(runner, case, folder) {
        Ok(source) => (source, None),
        Err(error) => (None, Some(Err(error))),
    };
    let mut source = source.as_ref().map(|(setup, shaders)| side(*setup, shaders));
    // The sides take turns, so that a slow spell of the machine falls on all alike.
    for _ in 0..CONTEXTS {
        for side in sides.iter_mut().chain([&mut source]).flatten() {
            side.best = Some(match side.best.take() {
                None => side.time(runner, &warm_up),
                Some(best) => best.and_then(|best| Ok(best.min(side.time(runner, &warm_up)?))),
            });
        }
    }
    let best = |side: Option<Side>| side?.best;
    Ok(Timed { profiles: sides.into_iter().map(best).collect(), source: fault.or(best(source)) })
}

impl Side<'_> {
    fn time(&self, runner: &Runner, warm_up: &Case) -> Result<Times> {
        let mut worker = runner.pool.fresh(self.setup.profile.api, self.setup.case)?;
        let first = Setup { case: warm_up, ..self.setup };
        first.run(&first.translate(&mut Compiler::new())?, &mut worker)?;
        Ok(self.setup.time(self.shaders, &mut worker, RUNS_IN_A_CONTEXT)?)
    }
}

/// The source as shaders for OpenGL. It is run once first, since its time says nothing unless it does
/// the case's work.
fn source<'a>(
    runner: &Runner,
    case: &'a Case,
    folder: &Path,
) -> Result<Option<(Setup<'a>, Vec<Shader>)>> {
    let Some(sources) = case.sources(folder)? else { return Ok(None) };
    let profile = Profile::opengl();
    runner.pool.with_case(profile.api, case, |worker| {
        let setup = Setup::new(case, &profile, worker.info(), Linking::Together);
        let shaders = setup.with_sources(&mut Compiler::new(), &sources)?;
        let mismatches = check(case, &setup.run(&shaders, worker)?);
        ensure!(mismatches.is_empty(), "its result is wrong: {}", mismatches[0]);
        Ok(Some((setup, shaders)))
    })?
}

/// Empty programs. A driver sets its compiler up when it first needs it, which is no part of any
/// shader's time.
fn warm_up(case: &Case) -> Result<Case> {
    let stage = |name| json!({"stage": name, "file": name, "workgroup_size": [1, 1, 1]});
    let description = match case.description().dispatch {
        Some(_) => json!({"stages": [stage("compute")], "dispatch": {"groups": [1, 1, 1]}}),
        None => json!({
            "stages": [stage("vertex"), stage("fragment")],
            "draw": {"topology": "triangles", "vertex_count": 3, "size": [1, 1, 1], "color_targets": ["rgba8_unorm"]},
        }),
    };
    let program = |stage: &str| Ok(format!(".stage {stage}\nEXIT ;\n").into_bytes());
    Ok(Case::new(serde_json::from_value(description)?, Vec::new(), program)?)
}
