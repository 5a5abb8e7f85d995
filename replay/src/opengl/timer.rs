//! Times the driver's compiler.

use std::time::{Duration, Instant};

use heaviside::{Code, Language, Stage};

use super::{Objects, OpenGl, Result, program};
use crate::job::Module;
use crate::{DeviceInfo, DriverOptions, Job};

/// An OpenGL device in this process, which builds programs and never runs them.
pub struct LinkTimer(OpenGl);

impl LinkTimer {
    /// Opens a device. Turn the driver's shader cache off first.
    pub fn open(options: &DriverOptions) -> Result<Self> {
        OpenGl::open(options).map(Self)
    }

    /// What the device is and has.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// How long the driver takes to compile the stages and link them into one program.
    pub fn time(&mut self, stages: &[(Stage, Code)]) -> Result<Duration> {
        let modules = Vec::from_iter(stages.iter().map(|(stage, code)| Module {
            stage: *stage,
            language: if matches!(code, Code::Glsl(_)) { Language::Glsl } else { Language::Spirv },
            code: code.as_bytes().to_vec(),
            subgroup_size: None,
            descriptors: Vec::new(),
            push_constants: None,
        }));
        let job = Job::default();
        self.0.context.make_current()?;
        let mut objects = Objects::create(&self.0.context, &job)?;
        let start = Instant::now();
        program::link(&mut objects, &modules, false)?;
        Ok(start.elapsed())
    }
}
