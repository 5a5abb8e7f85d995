//! The loader, the instance and its validation layers.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::{ext::debug_utils, khr::portability_enumeration, vk};

use super::Result;
use crate::{DriverError, driver::Messages};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

pub(super) struct Instance {
    pub api: ash::Instance,
    pub messages: Arc<Messages>,
    /// The version of Vulkan that the validation layers know, if they are on.
    pub validation_version: Option<u32>,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

impl Instance {
    pub fn new(validate: bool) -> Result<Self> {
        // SAFETY: the system's Vulkan loader has no preconditions for being loaded.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| {
            DriverError::Unavailable(format!("the Vulkan loader is not installed: {error}"))
        })?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"heaviside")
            .api_version(vk::API_VERSION_1_3);
        let (layers, mut extensions) = ([VALIDATION_LAYER.as_ptr()], Vec::new());
        let mut create = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            create = create.enabled_layer_names(&layers);
            extensions.push(debug_utils::NAME.as_ptr());
        }
        // The loader hides drivers that are not wholly conformant, such as MoltenVK, unless it is asked.
        // SAFETY: the loader is loaded.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }?;
        if offered
            .iter()
            .any(|it| it.extension_name_as_c_str() == Ok(portability_enumeration::NAME))
        {
            create.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            extensions.push(portability_enumeration::NAME.as_ptr());
        }
        let create = create.enabled_extension_names(&extensions);
        // SAFETY: everything that `create` points to outlives the call.
        let api = unsafe { entry.create_instance(&create, None) }.map_err(|error| {
            DriverError::Unavailable(match error {
                vk::Result::ERROR_LAYER_NOT_PRESENT => {
                    "the Vulkan validation layers are not installed".into()
                }
                _ => format!("no Vulkan driver is installed (VK_{error:?})"),
            })
        })?;
        let utilities = validate.then(|| debug_utils::Instance::new(&entry, &api));
        // SAFETY: the loader is loaded.
        let validation_version = (unsafe { entry.enumerate_instance_layer_properties() }.iter())
            .flatten()
            .find(|layer| validate && layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER))
            .map(|layer| layer.spec_version);
        let messages = Arc::default();
        let mut instance =
            Self { api, messages, validation_version, messenger: None, _entry: entry };
        if let Some(utilities) = utilities {
            type Severity = vk::DebugUtilsMessageSeverityFlagsEXT;
            let create = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::ERROR | Severity::WARNING)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(collect))
                .user_data(Arc::as_ptr(&instance.messages).cast_mut().cast());
            // SAFETY: `drop` destroys the messenger before the messages that it points to.
            let messenger = unsafe { utilities.create_debug_utils_messenger(&create, None) }?;
            instance.messenger = Some((utilities, messenger));
        }
        Ok(instance)
    }

    /// The devices with Vulkan 1.3, best first, each with a queue family that draws and computes.
    pub fn devices(&self) -> Vec<(String, (vk::PhysicalDevice, u32))> {
        type Kind = vk::PhysicalDeviceType;
        let mut found = Vec::new();
        // SAFETY: the instance is alive.
        for device in unsafe { self.api.enumerate_physical_devices() }.unwrap_or_default() {
            // SAFETY: the device is one of this instance's.
            let (properties, families) = unsafe {
                (
                    self.api.get_physical_device_properties(device),
                    self.api.get_physical_device_queue_family_properties(device),
                )
            };
            let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = families.iter().position(|family| family.queue_flags.contains(both));
            if let (Some(family), true) = (family, properties.api_version >= vk::API_VERSION_1_3) {
                let rank = [Kind::CPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU]
                    .iter()
                    .position(|&kind| kind == properties.device_type);
                let name = properties.device_name_as_c_str().unwrap_or_default();
                found.push((rank, (name.to_string_lossy().into(), (device, family as u32))));
            }
        }
        found.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        found.into_iter().map(|(_, device)| device).collect()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device, the only other child of the instance, is already destroyed.
        unsafe {
            if let Some((utilities, messenger)) = &self.messenger {
                utilities.destroy_debug_utils_messenger(*messenger, None);
            }
            self.api.destroy_instance(None);
        }
    }
}

unsafe extern "system" fn collect(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layers pass valid data, and the pointer that `Instance::new` registered.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    messages.push(text.unwrap_or_default().to_string_lossy().into());
    // Keeps the invalid call from the driver, which could crash on it and lose the message.
    vk::TRUE
}
