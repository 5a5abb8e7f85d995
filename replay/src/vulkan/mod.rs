//! Runs jobs on Vulkan 1.3, through the system's loader.

mod descriptors;
mod detect;
mod formats;
mod instance;
mod pass;
mod pipeline;
mod resources;
mod scope;
mod timer;

use ash::vk;

use self::{detect::Capabilities, instance::Instance, resources::Resources, scope::Scope};
use crate::{DeviceInfo, Driver, DriverError, DriverOptions, Job, Times};

type Result<T> = std::result::Result<T, DriverError>;

impl From<vk::Result> for DriverError {
    fn from(error: vk::Result) -> Self {
        match error {
            vk::Result::ERROR_DEVICE_LOST => Self::Crashed(format!("VK_{error:?}")),
            _ => Self::Refused(format!("VK_{error:?}")),
        }
    }
}

/// A device with every feature that a profile can ask for turned on.
pub(crate) struct Vulkan {
    info: DeviceInfo,
    device: ash::Device,
    physical: vk::PhysicalDevice,
    capabilities: Capabilities,
    queue_family: u32,
    instance: Instance,
}

impl Vulkan {
    pub fn open(options: &DriverOptions) -> Result<Self> {
        let instance = Instance::new(options.validate)?;
        let (physical, queue_family) = options.choose(instance.devices())?;
        let capabilities = Capabilities::query(&instance, physical)?;
        let info = DeviceInfo::of(&capabilities.report(&instance.api, physical)?)?;
        let device = capabilities.create_device(&instance.api, physical, queue_family)?;
        let vulkan = Self { info, device, physical, capabilities, queue_family, instance };
        vulkan.instance.messages.check()?;
        Ok(vulkan)
    }

    fn run(&self, job: &Job) -> Result<Vec<Vec<u8>>> {
        let scope = Scope::begin(self)?;
        let mut resources = Resources::create(&scope, job)?;
        for pass in &job.passes {
            pass::record(&mut resources, pass)?;
        }
        let results = resources.record_readback()?;
        // Commands that the layers held back leave the rest unfit to run.
        self.instance.messages.check()?;
        resources.fill_buffers()?;
        scope.end()?;
        scope.submit()?;
        Ok(results.iter().map(|(buffer, bytes)| buffer.read(bytes.clone())).collect())
    }
}

impl Driver for Vulkan {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn execute(&mut self, job: &Job) -> Result<Vec<Vec<u8>>> {
        let results = match job.timed_runs {
            Some(runs) => self.time(job, runs).map(Times::to_results),
            None => self.run(job),
        };
        let messages = self.instance.messages.check();
        match results {
            // The layers object to all that follows the loss of a device, which must not hide it.
            Err(DriverError::Crashed(_)) => results,
            _ => messages.and(results),
        }
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // SAFETY: each job's scope has waited for its work and destroyed its objects.
        unsafe { self.device.destroy_device(None) }
    }
}
