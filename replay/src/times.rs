//! How long a driver takes to compile a case's shaders, and a GPU to run them.

use std::num::NonZero;
use std::time::Duration;

use heaviside::Shader;

use crate::{Driver, DriverError, Error, Setup, plan};

/// The times of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    /// The time to make its pipelines or programs, once. A driver's shader cache shortens it.
    pub compile: Duration,
    /// The least time that the GPU took for all its passes, with the barriers between them.
    pub gpu: Duration,
}

impl Times {
    /// The lesser of each time.
    pub fn min(self, other: Self) -> Self {
        Self { compile: self.compile.min(other.compile), gpu: self.gpu.min(other.gpu) }
    }

    /// The results of a job that is timed.
    pub(crate) fn to_results(self) -> Vec<Vec<u8>> {
        [self.compile, self.gpu]
            .map(|time| (time.as_nanos() as u64).to_le_bytes().to_vec())
            .to_vec()
    }

    fn from_results(results: &[Vec<u8>]) -> Option<Self> {
        let time =
            |bytes: &[u8]| Some(Duration::from_nanos(u64::from_le_bytes(bytes.try_into().ok()?)));
        let [compile, gpu] = results else { return None };
        Some(Self { compile: time(compile)?, gpu: time(gpu)? })
    }
}

impl Setup<'_> {
    /// Runs a translation of the case so many times, each from the case's own data, and times it.
    pub fn time(
        &self,
        shaders: &[Shader],
        driver: &mut dyn Driver,
        runs: NonZero<u32>,
    ) -> Result<Times, Error> {
        let (mut job, _) = plan::plan(self, shaders)?;
        job.results.clear();
        job.timed_runs = Some(runs);
        let times = Times::from_results(&driver.execute(&job)?);
        Ok(times.ok_or_else(|| DriverError::Unsupported("timers".into()))?)
    }
}
