//! Running cases on the interpreter, in place of a driver.

use std::time::Duration;

use heaviside::{Compiler, Profile};
use heaviside_dumps::Case;
use heaviside_replay::Interpreter;

use crate::device::Attempt;

/// A timeout becomes a number of steps, so that a verdict never depends on the machine's speed.
const STEPS_PER_SECOND: f64 = 5e7;

pub fn with_timeout(timeout: Duration) -> Interpreter {
    Interpreter { step_limit: (timeout.as_secs_f64() * STEPS_PER_SECOND) as u64 }
}

pub fn attempt(interpreter: Interpreter, case: &Case, profile: &Profile) -> Attempt {
    let (setup, compiler) = (Interpreter::setup(case, profile), &mut Compiler::new());
    match setup.translate(compiler) {
        Ok(shaders) => Attempt { shaders, outputs: interpreter.run(&setup, compiler) },
        Err(error) => Attempt { shaders: Vec::new(), outputs: Err(error.into()) },
    }
}
