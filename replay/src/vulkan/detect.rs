//! What a Vulkan device has: as features to turn on, and as a report.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use heaviside::{Api, Report};

use super::{Result, instance::Instance};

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
            const EXTENSIONS: &[Option<&CStr>] = &[Some(VIEWPORT_MASK), Some(PASSTHROUGH), $($extension,)*];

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

/// Reports members of a structure under their own names.
macro_rules! tell {
    ($report:ident, $structure:expr => $($member:ident)*) => {
        $($report.set(stringify!($member), $structure.$member);)*
    };
}

const VIEWPORT_MASK: &CStr = ash::nv::viewport_array2::NAME;
const PASSTHROUGH: &CStr = ash::nv::geometry_shader_passthrough::NAME;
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
    portability: PhysicalDevicePortabilitySubsetFeaturesKHR = Some(khr::portability_subset::NAME),
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR = Some(RECONVERGENCE),
    robustness: PhysicalDeviceRobustness2FeaturesEXT = Some(ext::robustness2::NAME),
    provoking: PhysicalDeviceProvokingVertexFeaturesEXT = Some(ext::provoking_vertex::NAME),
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

    /// What the device says of itself.
    pub fn report(&self, instance: &ash::Instance, device: vk::PhysicalDevice) -> Result<Report> {
        let mut report = Report::new(Api::Vulkan);
        // SAFETY: the device is one of this instance's.
        for extension in unsafe { instance.enumerate_device_extension_properties(device) }? {
            report.add_extension(&text(extension.extension_name_as_c_str()));
        }
        for (name, format) in [
            ("VK_FORMAT_R16_SNORM.bufferFeatures", vk::Format::R16_SNORM),
            ("VK_FORMAT_R8G8B8A8_USCALED.bufferFeatures", vk::Format::R8G8B8A8_USCALED),
        ] {
            // SAFETY: the device is one of this instance's.
            let properties =
                unsafe { instance.get_physical_device_format_properties(device, format) };
            report.set(name, properties.buffer_features.as_raw());
        }
        self.report_features(&mut report);
        report_properties(instance, device, &mut report);
        Ok(report)
    }

    fn report_features(&self, report: &mut Report) {
        tell! { report, self.core =>
            sample_rate_shading
            geometry_shader tessellation_shader multi_viewport vertex_pipeline_stores_and_atomics
            shader_int16 shader_int64 shader_float64 shader_clip_distance shader_cull_distance
            shader_image_gather_extended shader_storage_image_read_without_format
            shader_storage_image_write_without_format
        }
        tell! { report, self.v11 => storage_buffer16_bit_access shader_draw_parameters }
        tell! { report, self.v12 =>
            shader_int8 storage_buffer8_bit_access shader_float16 shader_buffer_int64_atomics
            buffer_device_address shader_output_layer shader_output_viewport_index
            shader_sampled_image_array_non_uniform_indexing
            shader_storage_image_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing
        }
        tell! { report, self.v13 =>
            shader_demote_to_helper_invocation subgroup_size_control compute_full_subgroups
        }
        tell! { report, self.clock => shader_subgroup_clock }
        tell! { report, self.depth_clip => depth_clip_control }
        tell! { report, self.feedback => transform_feedback geometry_streams }
        tell! { report, self.float_atomics => shader_buffer_float32_atomic_add }
        tell! { report, self.interlock => fragment_shader_pixel_interlock }
        tell! { report, self.portability =>
            tessellation_isolines tessellation_point_mode shader_sample_rate_interpolation_functions
        }
        tell! { report, self.reconvergence => shader_maximal_reconvergence }
        tell! { report, self.robustness => robust_buffer_access2 }
    }
}

fn report_properties(instance: &ash::Instance, device: vk::PhysicalDevice, report: &mut Report) {
    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default()
        .push_next(&mut v11)
        .push_next(&mut v12)
        .push_next(&mut v13);
    // SAFETY: the device has Vulkan 1.3, and so knows each structure.
    unsafe { instance.get_physical_device_properties2(device, &mut chain) };
    let core = chain.properties;

    report.set_text("deviceName", &text(core.device_name_as_c_str()));
    report.set_text("driverInfo", &text(v12.driver_info_as_c_str()));
    report.set("driverID", v12.driver_id.as_raw());
    report.set("denormBehaviorIndependence", v12.denorm_behavior_independence.as_raw());
    report.set("subgroupSupportedStages", v11.subgroup_supported_stages.as_raw());
    report.set("subgroupSupportedOperations", v11.subgroup_supported_operations.as_raw());
    report.set("requiredSubgroupSizeStages", v13.required_subgroup_size_stages.as_raw());
    let alignment = core.limits.min_storage_buffer_offset_alignment;
    report.set("minStorageBufferOffsetAlignment", alignment as i64);
    for (axis, size) in core.limits.max_compute_work_group_size.into_iter().enumerate() {
        report.set(&format!("maxComputeWorkGroupSize[{axis}]"), size);
    }
    tell! { report, core => api_version vendor_id }
    tell! { report, core.limits =>
        max_per_stage_descriptor_uniform_buffers max_per_stage_descriptor_storage_buffers
        max_per_stage_descriptor_sampled_images max_per_stage_descriptor_samplers
        max_per_stage_descriptor_storage_images max_uniform_buffer_range max_push_constants_size
        max_compute_shared_memory_size max_compute_work_group_invocations
        max_vertex_input_attributes max_vertex_output_components max_fragment_input_components
        max_geometry_output_vertices max_geometry_total_output_components
        min_texel_gather_offset max_texel_gather_offset
    }
    tell! { report, v11 => subgroup_size }
    tell! { report, v12 =>
        quad_divergent_implicit_lod shader_denorm_flush_to_zero_float32
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
        shader_rounding_mode_rte_float64 shader_signed_zero_inf_nan_preserve_float16
        shader_signed_zero_inf_nan_preserve_float32 shader_signed_zero_inf_nan_preserve_float64
    }
    tell! { report, v13 => min_subgroup_size max_subgroup_size max_compute_workgroup_subgroups }
}

fn text<E>(text: std::result::Result<&CStr, E>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}
