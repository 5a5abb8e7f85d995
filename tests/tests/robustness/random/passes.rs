//! Each pass keeps a random program's results, as the interpreter computes them.

use heaviside::{Compiler, Preset, Profile, Workarounds};
use heaviside_dumps::case::Output;
use heaviside_replay::{Error, Interpreter, Outputs};

use super::program::Program;
use super::{Results, STATEMENTS, difference};

fn words(outputs: Result<Outputs, Error>) -> Results {
    let outputs = outputs.map_err(|error| error.to_string())?;
    Ok([0, 2].map(|buffer| bytemuck::pod_collect_to_vec(&outputs[&Output::Memory(buffer)].bytes)))
}

/// Seeds take the presets in turn, each with subgroups of some size that it allows. Every other
/// seed has all workarounds and little room, so that the rarer passes have work too.
fn profile(seed: u64) -> (&'static str, Profile) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let preset = Preset::ALL[(seed / 2) as usize % Preset::ALL.len()];
    let mut profile = (preset.profile)();
    let limits = &mut profile.limits;
    let sizes = limits.min_subgroup_size.ilog2()..=limits.max_subgroup_size.ilog2();
    limits.min_subgroup_size = 1 << random.u32(sizes);
    if seed % 2 == 1 {
        (limits.uniform_buffers, limits.shared_memory_bytes) = (2, 1024);
        profile.workarounds = Workarounds::ALL;
    }
    (preset.name, profile)
}

/// The first step of the translation that changes the results, and how.
fn fault(program: &Program, profile: &Profile, compiler: &mut Compiler) -> Option<String> {
    let (case, interpreter) = (program.dispatch().case(), Interpreter::default());
    let setup = Interpreter::setup(&case, profile);
    let plain = Interpreter::setup(&case, &profile.with_optimize(false));
    let expected = words(interpreter.run_after("lift", &plain, compiler));
    let mut latest = Vec::new();
    for pass in Compiler::passes() {
        let ir = compiler.ir(&case, &setup.profile, Some(pass)).unwrap_or_default();
        if std::mem::replace(&mut latest, ir) == latest && !latest.is_empty() {
            continue;
        }
        let found = words(interpreter.run_after(pass, &setup, compiler));
        if let Some(cause) = difference(&expected, &found) {
            return Some(format!("after `{pass}`, {cause}"));
        }
    }
    let cause = difference(&expected, &words(interpreter.run(&setup, compiler)))?;
    Some(format!("by the rules of a host, {cause}"))
}

#[test]
fn each_pass_keeps_the_results() {
    let compiler = std::cell::RefCell::new(Compiler::new());
    let failures = crate::seeds(0..2 * Preset::ALL.len() as u64).filter_map(|seed| {
        let (program, (name, profile)) = (Program::new(seed, STATEMENTS), profile(seed));
        let fault = |program: &Program| fault(program, &profile, &mut compiler.borrow_mut());
        fault(&program)?;
        let small = program.shrink(|it| fault(it).is_some());
        Some(format!("seed {seed} on {name}: {}\n{}", fault(&small)?, small.text()))
    });
    let failures = Vec::from_iter(failures);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
