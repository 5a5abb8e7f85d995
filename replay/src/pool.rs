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
        let programs = ProgramKind::ALL.into_iter().filter_map(|program| case.code(program));
        let large_programs = programs.map(<[u8]>::len).any(|bytes| bytes > OPTIMIZED_BYTES);
        self.lend(Kind { api, large_programs }, work)
    }

    fn lend<T>(&self, kind: Kind, work: impl FnOnce(&mut Worker) -> T) -> Result<T, DriverError> {
        let idle = self.idle().extract_if(.., |(other, _)| *other == kind).next();
        let mut worker = match idle {
            Some((_, worker)) => worker,
            None => self.start(kind)?,
        };
        let result = work(&mut worker);
        self.idle().push((kind, worker));
        Ok(result)
    }

    fn start(&self, kind: Kind) -> Result<Worker, DriverError> {
        let mut command = (self.command)();
        if kind.large_programs {
            command.env("GALLIVM_PERF", "nopt");
        }
        Worker::start(command, kind.api, &self.options, self.timeout)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Kind, Worker)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
