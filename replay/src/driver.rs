//! What every way of reaching a graphics driver has in common.

use heaviside::{Api, Profile};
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
    /// Everything that it has.
    pub profile: Profile,
}

impl DeviceInfo {
    /// Describes a device, adding the workarounds that its driver is known to need.
    pub(crate) fn new(name: String, driver: String, mut profile: Profile) -> Self {
        let mesa_major = driver
            .split_once("Mesa ")
            .and_then(|(_, version)| version.split('.').next()?.parse::<u32>().ok());
        // Seen on 22.3, and not on 26.
        let is_old_mesa = mesa_major.is_some_and(|major| major < 26);
        let is_old_llvmpipe = is_old_mesa && name.contains("llvmpipe");
        profile.workarounds.avoid_extended_products |= is_old_mesa;
        profile.workarounds.pin_loop_results |= is_old_llvmpipe;
        // It has the fault on processors without AVX-512, which the driver's name does not tell.
        profile.workarounds.avoid_double_rounding |= name.contains("llvmpipe");
        profile.workarounds.omit_fences |= is_old_llvmpipe;
        profile.workarounds.avoid_offset_interpolation |= is_old_llvmpipe;
        if mesa_major.is_none() && (name.contains("NVIDIA") || driver.contains("NVIDIA")) {
            let is_opengl = profile.api == heaviside::Api::OpenGl;
            let preset = Profile::named(if is_opengl { "nvidia-opengl" } else { "nvidia" });
            let known = preset.map(|preset| preset.workarounds);
            profile.workarounds = profile.workarounds.union(&known.unwrap_or_default());
            // Its OpenGL converts 64-bit integers wrongly, which is all that they would serve for.
            profile.features.int64 &= !is_opengl;
        }
        Self { name, driver, profile }
    }

    /// The profile, less what this device lacks.
    pub fn narrow(&self, wanted: &Profile) -> Profile {
        let has = &self.profile;
        let mut limits = wanted.limits.intersection(&has.limits);
        // A profile that allows subgroups of one lane assumes nothing, which holds on any device.
        let subgroups = if wanted.limits.min_subgroup_size == 1 { wanted } else { has }.limits;
        limits.min_subgroup_size = subgroups.min_subgroup_size;
        limits.max_subgroup_size = subgroups.max_subgroup_size;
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

/// Whether a vendor's devices round a fused multiply-add once. Both APIs allow two roundings and
/// neither has a query; software rasterisers and some phones take that freedom.
pub(crate) fn fuses_multiply_add(vendor: &str) -> bool {
    ["NVIDIA", "AMD", "ATI ", "Intel"].iter().any(|name| vendor.starts_with(name))
}

/// Whether a device's range of gather offsets holds the guest's six bits. Both APIs promise only four.
pub(crate) fn has_guest_gather_offsets(least: i32, greatest: i32) -> bool {
    least <= -32 && greatest >= 31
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
