//! Workers that threads share.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heaviside::{Api, ProgramKind};
use heaviside_dumps::Case;

use crate::{DriverError, DriverOptions, Worker};

/// The environment variable from which the programs of this project take [`DriverOptions::device`].
pub const DEVICE_VARIABLE: &str = "HEAVISIDE_DEVICE";

/// The most bytes of guest code for which llvmpipe may run LLVM's optimiser. That takes seconds on
/// fifty loops and far longer on more, all to speed up a single draw.
const OPTIMIZED_BYTES: usize = 8 << 10;

/// What a worker is fit for.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    api: Api,
    large_programs: bool,
}

impl Kind {
    fn for_case(api: Api, case: &Case) -> Self {
        let programs = ProgramKind::ALL.into_iter().filter_map(|program| case.code(program));
        Self { api, large_programs: programs.map(<[u8]>::len).any(|bytes| bytes > OPTIMIZED_BYTES) }
    }
}

/// Lends each thread a worker. One is started only when none is idle, and lives as long as the pool.
pub struct Pool {
    command: Box<dyn Fn() -> Command + Send + Sync>,
    options: DriverOptions,
    timeout: Duration,
    idle: Mutex<Vec<(Kind, Worker)>>,
}

impl Pool {
    /// A pool that starts its workers as [`Worker::start`] does.
    pub fn new(
        command: impl Fn() -> Command + Send + Sync + 'static,
        options: DriverOptions,
        timeout: Duration,
    ) -> Self {
        Self { command: Box::new(command), options, timeout, idle: Mutex::default() }
    }

    /// Calls `work` with a worker for the API.
    pub fn with<T>(&self, api: Api, work: impl FnOnce(&mut Worker) -> T) -> Result<T, DriverError> {
        self.lend(Kind { api, large_programs: false }, work)
    }

    /// Calls `work` with a worker for the API that compiles the case in good time.
    pub fn with_case<T>(
        &self,
        api: Api,
        case: &Case,
        work: impl FnOnce(&mut Worker) -> T,
    ) -> Result<T, DriverError> {
        self.lend(Kind::for_case(api, case), work)
    }

    /// A new worker in which to time the case. It is no part of the pool, does not validate, and has
    /// the shader caches of NVIDIA's drivers and of Mesa turned off.
    pub fn fresh(&self, api: Api, case: &Case) -> Result<Worker, DriverError> {
        let mut command = self.command(Kind::for_case(api, case));
        command.env("__GL_SHADER_DISK_CACHE", "0").env("MESA_SHADER_CACHE_DISABLE", "true");
        let options = DriverOptions { validate: false, ..self.options.clone() };
        Worker::start(command, api, &options, self.timeout)
    }

    fn lend<T>(&self, kind: Kind, work: impl FnOnce(&mut Worker) -> T) -> Result<T, DriverError> {
        let idle = self.idle().extract_if(.., |(other, _)| *other == kind).next();
        let mut worker = match idle {
            Some((_, worker)) => worker,
            None => Worker::start(self.command(kind), kind.api, &self.options, self.timeout)?,
        };
        let result = work(&mut worker);
        self.idle().push((kind, worker));
        Ok(result)
    }

    fn command(&self, kind: Kind) -> Command {
        let mut command = (self.command)();
        if kind.large_programs {
            command.env("GALLIVM_PERF", "nopt");
        }
        command
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Kind, Worker)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
