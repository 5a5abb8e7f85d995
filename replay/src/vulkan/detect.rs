//! What a Vulkan device has: as features to turn on, and as a profile.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use heaviside::{Features, Limits, Profile};

use super::{Result, instance::Instance};
use crate::DeviceInfo;
use crate::driver::{fuses_multiply_add, has_guest_gather_offsets};

/// Declares each feature structure once, with the extension that it needs, if any.
macro_rules! capabilities {
    ($($field:ident: $kind:ident = $extension:expr,)*) => {
        /// The features of a device. Those of an extension that it lacks are all false.
        #[derive(Clone, Default)]
        pub(super) struct Capabilities {
            pub core: vk::PhysicalDeviceFeatures,
            $(pub $field: vk::$kind<'static>,)*
            extensions: Vec<&'static CStr>,
        }

        impl Capabilities {
            const EXTENSIONS: &[Option<&CStr>] = &[Some(VIEWPORT_MASK), $($extension,)*];

            /// Links the structures that the device knows, for the time of one call.
            fn chained<T>(&mut self, call: impl FnOnce(&mut vk::PhysicalDeviceFeatures2) -> T) -> T {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if $extension.is_none_or(|name: &CStr| self.extensions.contains(&name)) {
                    chain = chain.push_next(&mut self.$field);
                })*
                let result = call(&mut chain);
                self.core = chain.features;
                $(self.$field.p_next = std::ptr::null_mut();)*
                result
            }
        }
    };
}

const VIEWPORT_MASK: &CStr = ash::nv::viewport_array2::NAME;
const RECONVERGENCE: &CStr = khr::shader_maximal_reconvergence::NAME;
/// Older validation layers take that extension for a mistake.
const RECONVERGENCE_SINCE: u32 = vk::make_api_version(0, 1, 3, 276);

capabilities! {
    v11: PhysicalDeviceVulkan11Features = None,
    v12: PhysicalDeviceVulkan12Features = None,
    v13: PhysicalDeviceVulkan13Features = None,
    clock: PhysicalDeviceShaderClockFeaturesKHR = Some(khr::shader_clock::NAME),
    depth_clip: PhysicalDeviceDepthClipControlFeaturesEXT = Some(ext::depth_clip_control::NAME),
    feedback: PhysicalDeviceTransformFeedbackFeaturesEXT = Some(ext::transform_feedback::NAME),
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT = Some(ext::shader_atomic_float::NAME),
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT = Some(ext::fragment_shader_interlock::NAME),
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR = Some(RECONVERGENCE),
    robustness: PhysicalDeviceRobustness2FeaturesEXT = Some(ext::robustness2::NAME),
    lines: PhysicalDeviceLineRasterizationFeaturesEXT = Some(ext::line_rasterization::NAME),
}

impl Capabilities {
    pub fn query(instance: &Instance, device: vk::PhysicalDevice) -> Result<Self> {
        let has_old_layers = instance.validation_version.is_some_and(|it| it < RECONVERGENCE_SINCE);
        let instance = &instance.api;
        // SAFETY: the device is one of this instance's.
        let present = unsafe { instance.enumerate_device_extension_properties(device) }?;
        // Modules older than SPIR-V 1.5 or 1.6 name the extensions that later became core.
        let promoted =
            [ext::shader_viewport_index_layer::NAME, ext::shader_demote_to_helper_invocation::NAME];
        let extensions = (Self::EXTENSIONS.iter().flatten().copied().chain(promoted))
            .filter(|&name| present.iter().any(|it| it.extension_name_as_c_str() == Ok(name)))
            .filter(|&name| !(has_old_layers && name == RECONVERGENCE))
            .collect();
        let mut capabilities = Self { extensions, ..Self::default() };
        // SAFETY: the chain holds only structures that the device knows.
        capabilities
            .chained(|chain| unsafe { instance.get_physical_device_features2(device, chain) });
        Ok(capabilities)
    }

    pub fn create_device(
        &self,
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        queue_family: u32,
    ) -> Result<ash::Device> {
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        Ok(self.clone().chained(|chain| {
            let create = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(chain);
            // SAFETY: the features and extensions are those that the device reported.
            unsafe { instance.create_device(device, &create, None) }
        })?)
    }

    pub fn describe(&self, instance: &ash::Instance, device: vk::PhysicalDevice) -> DeviceInfo {
        let properties = Properties::query(instance, device);
        let formats = |format| {
            // SAFETY: the device is one of this instance's.
            unsafe { instance.get_physical_device_format_properties(device, format) }
        };
        let buffers = |format, feature| formats(format).buffer_features.contains(feature);
        type Use = vk::FormatFeatureFlags;
        let features = {
            let mut found = self.features(&properties);
            found.snorm_texel_buffers = buffers(vk::Format::R16_SNORM, Use::UNIFORM_TEXEL_BUFFER);
            found.scaled_vertex_formats = buffers(vk::Format::R8G8B8A8_USCALED, Use::VERTEX_BUFFER);
            found
        };
        let text = |text: Option<&CStr>| text.unwrap_or_default().to_string_lossy().into_owned();
        DeviceInfo::new(
            text(properties.core.device_name_as_c_str().ok()),
            text(properties.v12.driver_info_as_c_str().ok()),
            Profile::vulkan().with_features(features).with_limits(properties.limits()),
        )
    }

    fn features(&self, properties: &Properties) -> Features {
        type Operations = vk::SubgroupFeatureFlags;
        type Stages = vk::ShaderStageFlags;
        let all = |flags: &[vk::Bool32]| flags.iter().all(|&flag| flag == vk::TRUE);
        let Self { core, v11, v12, v13, .. } = self;
        let floats = &properties.v12;
        let every_width = |half: vk::Bool32, single: vk::Bool32, double: vk::Bool32| {
            single != 0 && half >= v12.shader_float16 && double >= core.shader_float64
        };
        let independent =
            floats.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE;
        let subgroups = |wanted| properties.v11.subgroup_supported_operations.contains(wanted);
        let subgroups_in = |wanted| properties.v11.subgroup_supported_stages.contains(wanted);
        let driver = floats.driver_id;
        let mut found = Features::default();
        found.descriptor_aliasing = driver != vk::DriverId::QUALCOMM_PROPRIETARY;
        found.descriptor_indexing = all(&[
            v12.shader_sampled_image_array_non_uniform_indexing,
            v12.shader_storage_image_array_non_uniform_indexing,
            v12.shader_uniform_texel_buffer_array_non_uniform_indexing,
            v12.shader_storage_texel_buffer_array_non_uniform_indexing,
        ]);
        found.device_addresses = all(&[v12.buffer_device_address]);
        found.robust_uniform_buffers = all(&[self.robustness.robust_buffer_access2]);
        found.push_constants = true;
        found.int8 = all(&[v12.shader_int8, v12.storage_buffer8_bit_access]);
        found.int16 = all(&[core.shader_int16, v11.storage_buffer16_bit_access]);
        found.int64 = all(&[core.shader_int64]);
        found.float16 = all(&[v12.shader_float16]);
        found.float64 = all(&[core.shader_float64]);
        found.int64_atomics = all(&[v12.shader_buffer_int64_atomics]);
        found.float_atomics = all(&[self.float_atomics.shader_buffer_float32_atomic_add]);
        found.fused_multiply_add = fuses_multiply_add(properties.vendor());
        found.flush_float32_denormals =
            independent && all(&[floats.shader_denorm_flush_to_zero_float32]);
        found.preserve_float32_denormals = all(&[floats.shader_denorm_preserve_float32]);
        found.preserve_float16_denormals = all(&[floats.shader_denorm_preserve_float16]);
        found.preserve_float64_denormals = all(&[floats.shader_denorm_preserve_float64]);
        found.preserve_float_specials = every_width(
            floats.shader_signed_zero_inf_nan_preserve_float16,
            floats.shader_signed_zero_inf_nan_preserve_float32,
            floats.shader_signed_zero_inf_nan_preserve_float64,
        );
        found.round_to_nearest = every_width(
            floats.shader_rounding_mode_rte_float16,
            floats.shader_rounding_mode_rte_float32,
            floats.shader_rounding_mode_rte_float64,
        );
        found.demote = all(&[v13.shader_demote_to_helper_invocation]);
        found.interlock = all(&[self.interlock.fragment_shader_pixel_interlock]);
        found.typeless_image_loads = all(&[core.shader_storage_image_read_without_format]);
        found.typeless_image_stores = all(&[core.shader_storage_image_write_without_format]);
        found.dynamic_gather_offsets = all(&[core.shader_image_gather_extended])
            && has_guest_gather_offsets(
                properties.core.limits.min_texel_gather_offset,
                properties.core.limits.max_texel_gather_offset as i32,
            );
        found.bgra_targets = true;
        found.vertex_layer_and_viewport =
            all(&[v12.shader_output_layer, v12.shader_output_viewport_index]);
        found.viewport_mask = self.extensions.contains(&VIEWPORT_MASK);
        found.draw_parameters = all(&[v11.shader_draw_parameters]);
        found.depth_clip_control = all(&[self.depth_clip.depth_clip_control]);
        found.clip_distances = all(&[core.shader_clip_distance]);
        found.geometry = all(&[core.geometry_shader]);
        found.geometry_streams = all(&[self.feedback.geometry_streams]);
        found.tessellation = all(&[core.tessellation_shader]);
        found.transform_feedback = all(&[self.feedback.transform_feedback]);
        found.subgroup_ballot = subgroups(Operations::BALLOT | Operations::VOTE);
        found.subgroup_shuffle = subgroups(Operations::SHUFFLE);
        found.subgroup_quad = subgroups(Operations::QUAD);
        found.subgroups_in_fragment = subgroups_in(Stages::FRAGMENT);
        found.subgroups_in_vertex_stages = subgroups_in(
            Stages::VERTEX
                | Stages::TESSELLATION_CONTROL
                | Stages::TESSELLATION_EVALUATION
                | Stages::GEOMETRY,
        );
        found.subgroup_size_control = all(&[v13.subgroup_size_control, v13.compute_full_subgroups])
            && properties.v13.required_subgroup_size_stages.contains(Stages::COMPUTE);
        found.maximal_reconvergence = all(&[self.reconvergence.shader_maximal_reconvergence]);
        found.clock = all(&[self.clock.shader_subgroup_clock]);
        found
    }
}

#[derive(Default)]
struct Properties {
    core: vk::PhysicalDeviceProperties,
    v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    v13: vk::PhysicalDeviceVulkan13Properties<'static>,
}

impl Properties {
    fn query(instance: &ash::Instance, device: vk::PhysicalDevice) -> Self {
        let mut all = Self::default();
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut all.v11)
            .push_next(&mut all.v12)
            .push_next(&mut all.v13);
        // SAFETY: the device has Vulkan 1.3, and so knows each structure.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        all.core = chain.properties;
        all
    }

    /// The vendor with this device's PCI id.
    fn vendor(&self) -> &'static str {
        match self.core.vendor_id {
            0x1002 => "AMD",
            0x10de => "NVIDIA",
            0x8086 => "Intel",
            _ => "",
        }
    }

    fn limits(&self) -> Limits {
        let limits = &self.core.limits;
        let [width, height, depth] = limits.max_compute_work_group_size;
        let mut found = Limits::default();
        found.uniform_buffers = limits.max_per_stage_descriptor_uniform_buffers;
        found.storage_buffers = limits.max_per_stage_descriptor_storage_buffers;
        found.textures = (limits.max_per_stage_descriptor_sampled_images)
            .min(limits.max_per_stage_descriptor_samplers);
        found.images = limits.max_per_stage_descriptor_storage_images;
        found.uniform_buffer_bytes = limits.max_uniform_buffer_range;
        found.push_constant_bytes = limits.max_push_constants_size;
        found.shared_memory_bytes = limits.max_compute_shared_memory_size;
        found.storage_alignment = limits.min_storage_buffer_offset_alignment as u32;
        found.vertex_attributes = limits.max_vertex_input_attributes;
        found.varyings =
            limits.max_vertex_output_components.min(limits.max_fragment_input_components) / 4;
        found.workgroup_threads = limits.max_compute_work_group_invocations.min(width).min(height);
        found.workgroup_depth = depth;
        found.geometry_vertices = limits.max_geometry_output_vertices;
        found.geometry_words = limits.max_geometry_total_output_components;
        found.min_subgroup_size = self.v13.min_subgroup_size;
        found.max_subgroup_size = self.v13.max_subgroup_size;
        found
    }
}
