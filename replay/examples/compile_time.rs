//! Prints the time that the OpenGL driver takes to compile and link our output for each profile that
//! is named, divided by the time for the source. docs/output.md has the method.
#![allow(unsafe_code, reason = "drivers read their settings from the environment")]
#![allow(clippy::print_stdout, reason = "the figures are the result")]

use std::time::Duration;
use std::{env, error::Error, fs, path::Path};

use heaviside::{Api, Bindings, Code, Compiler, Profile, Stage};
use heaviside_dumps::Case;
use heaviside_replay::{DEVICE_VARIABLE, DriverOptions, LinkTimer};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Stages = Vec<(Stage, Code)>;

const CORPUS: &str = "tests/corpus";
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    // SAFETY: there is no other thread yet.
    unsafe {
        env::set_var("__GL_SHADER_DISK_CACHE", "0");
        env::set_var("MESA_SHADER_CACHE_DISABLE", "true");
    }
    let names = Vec::from_iter(env::args().skip(1));
    let profiles = names.iter().map(|name| {
        let profile = Profile::named(name).filter(|profile| profile.api == Api::OpenGl);
        profile.ok_or(format!("`{name}` is no built-in profile for OpenGL"))
    });
    let profiles = profiles.collect::<std::result::Result<Vec<_>, _>>()?;
    let cases = measured_cases()?;
    let device = env::var(DEVICE_VARIABLE).ok();
    let mut timer = LinkTimer::open(&DriverOptions { device, validate: false })?;
    println!("{}, {}", timer.info().name, timer.info().driver);
    println!("case,source ms,{}", names.join(","));

    let mut logarithms = vec![0.0; profiles.len()];
    for name in &cases {
        let programs = programs(&Path::new(CORPUS).join("game").join(name), &profiles)?;
        let mut best = vec![Duration::MAX; programs.len()];
        // Each round times them all, so that a slow spell of the machine falls on all alike.
        for _ in 0..ROUNDS {
            for (best, stages) in best.iter_mut().zip(&programs) {
                *best = timer.time(stages)?.min(*best);
            }
        }
        print!("{name},{:.1}", best[0].as_secs_f64() * 1e3);
        for (sum, ours) in logarithms.iter_mut().zip(&best[1..]) {
            let ratio = ours.div_duration_f64(best[0]);
            *sum += ratio.ln();
            print!(",{ratio:.2}");
        }
        println!();
    }
    let means = logarithms.iter().map(|sum| format!("{:.2}", (sum / cases.len() as f64).exp()));
    println!("geometric mean,,{}", Vec::from_iter(means).join(","));
    Ok(())
}

/// The `game` cases that yuzu translates, which the peers' figures cover.
fn measured_cases() -> Result<Vec<String>> {
    let table = fs::read_to_string(Path::new(CORPUS).join("peers.csv"))
        .map_err(|error| format!("run this in the repository's root: {error}"))?;
    let cases = table.lines().filter_map(|row| match Vec::from_iter(row.split(','))[..] {
        ["game", case, _, _, _, work, ..] if !work.is_empty() => Some(case.to_owned()),
        _ => None,
    });
    Ok(cases.collect())
}

/// The source of a case, and then its translation for each profile.
fn programs(folder: &Path, profiles: &[Profile]) -> Result<Vec<Stages>> {
    let source = [Stage::Vertex, Stage::Fragment].into_iter().map(|stage| {
        Ok((stage, Code::Glsl(fs::read_to_string(folder.join(format!("{stage}.glsl")))?)))
    });
    let mut programs = vec![source.collect::<Result<_>>()?];
    let case = Case::load(folder)?;
    for profile in profiles {
        let shaders = Compiler::new().translate(&case, profile, &mut Bindings::default())?.shaders;
        programs.push(shaders.into_iter().map(|it| (it.resources.stage, it.code)).collect());
    }
    Ok(programs)
}
