//! What every way of reaching a graphics driver has in common.

use heaviside::{Api, Fallback, Limits, Profile, Report, ReportError};
use serde::{Deserialize, Serialize};

use crate::{Job, opengl::OpenGl, vulkan::Vulkan};

/// Which device to open, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DriverOptions {
    /// A part of the device's name, in any case. Without one, a discrete GPU is preferred.
    pub device: Option<String>,
    /// Turns on Vulkan's validation layers or OpenGL's debug output. Any message then fails the job.
    pub validate: bool,
}

impl DriverOptions {
    /// The first of the named devices that is wanted.
    pub(crate) fn choose<T>(
        &self,
        devices: impl IntoIterator<Item = (String, T)>,
    ) -> Result<T, DriverError> {
        let wanted = self.device.as_deref().unwrap_or_default();
        let mut others = Vec::new();
        for (name, device) in devices {
            if name.to_lowercase().contains(&wanted.to_lowercase()) {
                return Ok(device);
            }
            others.push(name);
        }
        Err(DriverError::Unavailable(if others.is_empty() {
            "no device has Vulkan 1.3 or OpenGL 4.5, whichever the profile needs".into()
        } else {
            format!("no device is called `{wanted}`; there are: {}", others.join(", "))
        }))
    }
}

/// Why a driver did not finish a job.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum DriverError {
    /// No device could be opened.
    #[error("no driver: {0}")]
    Unavailable(String),
    /// The job needs something that the device lacks.
    #[error("the device lacks {0}")]
    Unsupported(String),
    /// A call failed, or a shader did not compile.
    #[error("the driver refused: {0}")]
    Refused(String),
    /// The validation layers or the debug output spoke.
    #[error("validation: {}", .0.join("\n"))]
    Validation(Vec<String>),
    /// The driver's process died, or its device was lost.
    #[error("the driver crashed: {0}")]
    Crashed(String),
    /// The driver gave no answer in this time.
    #[error("the driver hung: no answer in {0:?}")]
    Hung(std::time::Duration),
}

/// An open device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// What it has that works, with the workarounds that its driver needs.
    pub profile: Profile,
    /// What it says that it has.
    pub claims: Profile,
}

impl DeviceInfo {
    /// Describes the device that gave a report.
    pub fn of(report: &Report) -> Result<Self, ReportError> {
        let text = |names: [&str; 2]| {
            names.iter().find_map(|name| report.text(name)).unwrap_or_default().to_owned()
        };
        Ok(Self {
            name: text(["deviceName", "GL_RENDERER"]),
            driver: text(["driverInfo", "GL_VERSION"]),
            profile: report.profile()?,
            claims: report.claims()?,
        })
    }

    /// Fails unless the device has all that the profile assumes, and names what it lacks.
    pub fn check(&self, wanted: &Profile) -> Result<(), DriverError> {
        let mut lacking = Vec::from_iter(wanted.unmet_by(&self.claims).map(|lack| match lack {
            Fallback::Limit(limit) => {
                format!(
                    "`{limit}` of {} (it has {})",
                    wanted.limits[limit], self.claims.limits[limit]
                )
            }
            feature => format!("`{feature}`"),
        }));
        if wanted.spirv_minor_version > self.claims.spirv_minor_version {
            lacking.push(format!("SPIR-V 1.{}", wanted.spirv_minor_version));
        }
        if lacking.is_empty() { Ok(()) } else { Err(DriverError::Unsupported(lacking.join(", "))) }
    }

    /// The profile, less what this device lacks.
    pub fn narrow(&self, wanted: &Profile) -> Profile {
        let has = &self.profile;
        let mut limits = wanted.limits.intersection(&has.limits);
        // A range of subgroup sizes that leaves out some of the device's gives way to the device's own.
        let sizes = |limits: &Limits| (limits.min_subgroup_size, limits.max_subgroup_size);
        if sizes(&limits) != sizes(&wanted.limits) {
            (limits.min_subgroup_size, limits.max_subgroup_size) = sizes(&has.limits);
        }
        wanted
            .with_spirv_minor_version(wanted.spirv_minor_version.min(has.spirv_minor_version))
            .with_features(wanted.features.intersection(&has.features))
            .with_workarounds(wanted.workarounds.union(&has.workarounds))
            .with_limits(limits)
    }
}

/// A device that runs jobs, one after another.
pub trait Driver {
    /// What the device is and has.
    fn info(&self) -> &DeviceInfo;

    /// Does the work, and gives the bytes of each of the job's results.
    fn execute(&mut self, job: &Job) -> Result<Vec<Vec<u8>>, DriverError>;
}

/// Loads the API's library and opens a device in this process, which a faulty driver can then take
/// down; a [`Worker`](crate::Worker) cannot.
pub fn open(api: Api, options: &DriverOptions) -> Result<Box<dyn Driver>, DriverError> {
    Ok(match api {
        Api::Vulkan => Box::new(Vulkan::open(options)?),
        Api::OpenGl => Box::new(OpenGl::open(options)?),
    })
}

impl From<ReportError> for DriverError {
    fn from(error: ReportError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// The messages of a driver's debug callback, which may come from any thread.
#[derive(Debug, Default)]
pub(crate) struct Messages(std::sync::Mutex<Vec<String>>);

impl Messages {
    pub fn push(&self, message: String) {
        if let Ok(mut messages) = self.0.lock() {
            messages.push(message);
        }
    }

    /// Fails with the messages since the last check, if there are any.
    pub fn check(&self) -> Result<(), DriverError> {
        let messages = self.0.lock().map(|mut held| std::mem::take(&mut *held)).unwrap_or_default();
        if messages.is_empty() { Ok(()) } else { Err(DriverError::Validation(messages)) }
    }
}
