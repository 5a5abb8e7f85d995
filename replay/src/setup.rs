//! A case on one profile: translating it and running it.

use heaviside::{Bindings, Compiler, Guest, Profile, Shader, Stage};
use heaviside_dumps::{Case, case::Need};

use crate::{Contents, DeviceInfo, Driver, DriverError, Outputs, plan};

/// Why a case gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It could not be translated.
    #[error(transparent)]
    Compile(#[from] heaviside::Error),
    /// It describes no work that a GPU could do.
    #[error("invalid case: {0}")]
    Invalid(String),
    /// The driver did not finish it.
    #[error(transparent)]
    Driver(#[from] DriverError),
}

/// How the stages of a pipeline meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linking {
    /// They are translated together, and OpenGL links them into one program.
    #[default]
    Together,
    /// Each is translated alone, and OpenGL makes a separable program of it.
    Separate,
}

/// A case, with the choices that its translation and its run must agree on.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// The case.
    pub case: &'a Case,
    /// The profile, which must ask for nothing that the device lacks.
    pub profile: Profile,
    /// How its stages meet.
    pub linking: Linking,
}

impl<'a> Setup<'a> {
    /// Narrows the profile to the device, and turns on exact floats if the case needs them.
    pub fn new(case: &'a Case, wanted: &Profile, device: &DeviceInfo, linking: Linking) -> Self {
        Self::as_given(case, device.narrow(wanted), linking)
    }

    /// The same with no narrowing, and no workaround added: see [`DeviceInfo::check`].
    pub fn as_given(case: &'a Case, mut profile: Profile, linking: Linking) -> Self {
        profile.exact_floats |= case.description().needs.contains(&Need::ExactFloats);
        Self { case, profile, linking }
    }

    /// The host stages, in pipeline order.
    pub fn translate(&self, compiler: &mut Compiler) -> Result<Vec<Shader>, heaviside::Error> {
        let Self { case, profile, linking } = self;
        let bindings = &mut Bindings::default();
        if *linking == Linking::Together {
            return Ok(compiler.translate(*case, profile, bindings)?.shaders);
        }
        let mut shaders = Vec::new();
        for stage in Stage::ALL {
            if case.program_address(stage.into()).is_some() {
                shaders.extend(compiler.translate_stage(*case, stage, profile, bindings)?.shaders);
            }
        }
        Ok(shaders)
    }

    /// Runs a translation of the case, wherever it comes from, and reads back all that the case has.
    pub fn run(&self, shaders: &[Shader], driver: &mut dyn Driver) -> Result<Outputs, Error> {
        let (job, outputs) = plan::plan(self, shaders)?;
        let results = outputs.into_iter().zip(driver.execute(&job)?);
        Ok(results.map(|((what, layout), bytes)| (what, Contents { bytes, layout })).collect())
    }
}
