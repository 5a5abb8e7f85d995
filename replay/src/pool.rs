//! Workers that threads share.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heaviside::Api;

use crate::{Driver, DriverError, DriverOptions, Worker};

/// The environment variable from which the programs of this project take [`DriverOptions::device`].
pub const DEVICE_VARIABLE: &str = "HEAVISIDE_DEVICE";

/// Lends each thread a worker. One is started only when none is idle, and lives as long as the pool.
pub struct Pool {
    command: Box<dyn Fn() -> Command + Send + Sync>,
    options: DriverOptions,
    timeout: Duration,
    idle: Mutex<Vec<Worker>>,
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
        let idle = self.idle().extract_if(.., |worker| worker.info().profile.api == api).next();
        let mut worker = match idle {
            Some(worker) => worker,
            None => Worker::start((self.command)(), api, &self.options, self.timeout)?,
        };
        let result = work(&mut worker);
        self.idle().push(worker);
        Ok(result)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
