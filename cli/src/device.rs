//! The options that choose a driver, and running cases on it.

use std::env;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use heaviside::{Api, Compiler, Profile, Shader};
use heaviside_dumps::Case;
use heaviside_replay::{
    DEVICE_VARIABLE, DeviceInfo, Driver, DriverOptions, Error, Interpreter, Linking, Outputs, Pool,
    Setup,
};

use crate::interpreter;
use crate::status::usage;

/// The hidden subcommand in which drivers run.
pub const WORKER: &str = "worker";

#[derive(Args)]
#[command(next_help_heading = "Driver")]
pub struct DeviceOptions {
    /// A part of the device's name, or `interpreter`, which needs no driver [default: a discrete GPU, if there is one]
    #[arg(long, value_name = "NAME", env = DEVICE_VARIABLE)]
    device: Option<String>,
}

#[derive(Args)]
pub struct ReplayOptions {
    #[command(flatten)]
    device: DeviceOptions,
    /// Fails a case when Vulkan's validation layers or OpenGL's debug output object
    #[arg(long)]
    validate: bool,
    /// Translates each stage alone; OpenGL then gets separable programs
    #[arg(long)]
    separate: bool,
    /// Uses the profile unchanged, and fails if the device lacks any of it [default: narrows it to the
    /// device, and adds the driver's workarounds]
    #[arg(long)]
    as_given: bool,
    /// The time after which a driver counts as hung on a case
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl DeviceOptions {
    fn names_interpreter(&self) -> bool {
        self.device.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(Interpreter::NAME))
    }

    fn pool(self, validate: bool, timeout: Duration) -> Result<Pool> {
        let program = env::current_exe()?;
        let command = move || {
            let mut command = Command::new(&program);
            command.arg(WORKER);
            command
        };
        Ok(Pool::new(command, DriverOptions { device: self.device, validate }, timeout))
    }

    pub fn detect(self, api: Api) -> Result<DeviceInfo> {
        if self.names_interpreter() {
            return Err(usage("the interpreter has no profile of its own: it takes any as given"));
        }
        Ok(self.pool(false, Duration::MAX)?.with(api, |worker| worker.info().clone())?)
    }
}

impl ReplayOptions {
    pub fn runner(self) -> Result<Runner> {
        let linking = if self.separate { Linking::Separate } else { Linking::Together };
        Ok(Runner {
            interprets: self.device.names_interpreter(),
            interpreter: interpreter::with_timeout(self.timeout),
            pool: self.device.pool(self.validate, self.timeout)?,
            linking,
            as_given: self.as_given,
        })
    }
}

/// Runs cases from any thread, each in a process that a driver's fault may end.
pub struct Runner {
    pub pool: Pool,
    linking: Linking,
    as_given: bool,
    interpreter: Interpreter,
    /// Whether the interpreter is the chosen device.
    pub interprets: bool,
}

/// One case on one profile.
pub struct Attempt {
    /// Empty if it could not be translated.
    pub shaders: Vec<Shader>,
    pub outputs: Result<Outputs, Error>,
}

impl Runner {
    /// The device that will run a profile. It fails if there is none that can.
    pub fn device(&self, profile: &Profile) -> Result<DeviceInfo> {
        if self.interprets {
            return Ok(Interpreter::info(profile));
        }
        let device = self.pool.with(profile.api, |worker| worker.info().clone())?;
        if self.as_given {
            device.check(profile)?;
        }
        Ok(device)
    }

    pub fn setup<'a>(
        &self,
        case: &'a Case,
        profile: &Profile,
        device: &DeviceInfo,
    ) -> Result<Setup<'a>, Error> {
        if !self.as_given {
            return Ok(Setup::new(case, profile, device, self.linking));
        }
        device.check(profile)?;
        Ok(Setup::as_given(case, *profile, self.linking))
    }

    /// Runs on the interpreter, whichever device is chosen.
    pub fn interpret(&self, case: &Case, profile: &Profile) -> Attempt {
        interpreter::attempt(self.interpreter, case, profile)
    }

    pub fn run(&self, case: &Case, profile: &Profile) -> Attempt {
        if self.interprets {
            return self.interpret(case, profile);
        }
        let mut shaders = Vec::new();
        let outputs = self.pool.with_case(profile.api, case, |worker| {
            let setup = self.setup(case, profile, worker.info())?;
            shaders = setup.translate(&mut Compiler::new())?;
            setup.run(&shaders, worker)
        });
        Attempt { shaders, outputs: outputs.map_err(Error::from).flatten() }
    }
}
