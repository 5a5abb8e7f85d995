//! Runs jobs on OpenGL 4.5, in a context that shows nothing.
//!
//! Every `gl` call here needs a current context with its functions loaded. [`Context`] sees to
//! that, cannot leave its thread, and is borrowed by whatever makes such calls.

mod context;
mod detect;
mod formats;
mod objects;
mod pass;
#[cfg_attr(windows, path = "wgl.rs")]
#[cfg_attr(not(windows), path = "egl.rs")]
mod platform;
mod program;
mod timer;

use self::{context::Context, objects::Objects, program::Linked};
use crate::{DeviceInfo, Driver, DriverError, DriverOptions, Job, Times};

type Result<T> = std::result::Result<T, DriverError>;

pub(crate) struct OpenGl {
    info: DeviceInfo,
    context: Context,
}

impl OpenGl {
    pub fn open(options: &DriverOptions) -> Result<Self> {
        let context = Context::open(options)?;
        Ok(Self { info: DeviceInfo::of(&detect::report(&context))?, context })
    }

    fn run(&self, job: &Job) -> Result<Vec<Vec<u8>>> {
        let mut objects = Objects::create(&self.context, job)?;
        for pass in &job.passes {
            let linked = Linked::new(&mut objects, pass)?;
            pass::prepare(&mut objects, pass, linked)?;
            pass::run(&mut objects, pass);
        }
        Ok(job.results.iter().map(|&result| objects.read(result)).collect())
    }
}

impl Driver for OpenGl {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn execute(&mut self, job: &Job) -> Result<Vec<Vec<u8>>> {
        self.context.make_current()?;
        let results = match job.timed_runs {
            Some(runs) => self.time(job, runs).map(Times::to_results),
            None => self.run(job),
        };
        let errors = self.context.check();
        results.and_then(|results| errors.map(|()| results))
    }
}
