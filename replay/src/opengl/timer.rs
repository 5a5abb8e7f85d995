//! Times the driver's compiler, and the GPU.

use std::num::NonZero;
use std::time::{Duration, Instant};

use super::{Linked, Objects, OpenGl, Result, pass};
use crate::{Job, Times};

impl OpenGl {
    pub(super) fn time(&self, job: &Job, runs: NonZero<u32>) -> Result<Times> {
        let no_job = Job::default();
        let mut programs = Objects::create(&self.context, &no_job)?;
        let (mut linked, mut compile) = (Vec::new(), Duration::ZERO);
        for (position, pass) in job.passes.iter().enumerate() {
            let start = Instant::now();
            linked.push(Linked::new(&mut programs, pass)?);
            if position >= job.preparations {
                compile += start.elapsed();
            }
        }
        let mut gpu = Duration::MAX;
        for _ in 0..runs.get() {
            gpu = gpu.min(self.time_run(job, &linked)?);
        }
        Ok(Times { compile, gpu })
    }

    /// Each pass has a timer of its own, which leaves out the time that binding takes.
    fn time_run(&self, job: &Job, linked: &[Linked]) -> Result<Duration> {
        let mut objects = Objects::create(&self.context, job)?;
        let timer = objects.object(gl::GenQueries, gl::DeleteQueries);
        let mut total = Duration::ZERO;
        for (position, (pass, &linked)) in job.passes.iter().zip(linked).enumerate() {
            pass::prepare(&mut objects, pass, linked)?;
            let mut nanoseconds = 0;
            // SAFETY: the context is current.
            unsafe {
                gl::Finish();
                gl::BeginQuery(gl::TIME_ELAPSED, timer);
                pass::run(&mut objects, pass);
                gl::EndQuery(gl::TIME_ELAPSED);
                gl::GetQueryObjectui64v(timer, gl::QUERY_RESULT, &mut nanoseconds);
            }
            if position >= job.preparations {
                total += Duration::from_nanos(nanoseconds);
            }
        }
        Ok(total)
    }
}
