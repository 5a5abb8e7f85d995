//! What a Vulkan device has.

use super::driver::{AMD, NVIDIA};
use super::{Answers, ReportError, faults};
use crate::{Features, Limits, Profile};

// `VkShaderStageFlagBits`.
const VERTEX_STAGES: u32 = 0xf;
const FRAGMENT: u32 = 0x10;
const COMPUTE: u32 = 0x20;
// `VkSubgroupFeatureFlagBits`.
const BALLOT: u32 = 0x8;
const SHUFFLE: u32 = 0x10;
const QUAD: u32 = 0x80;
// `VkFormatFeatureFlagBits`.
const UNIFORM_TEXEL_BUFFER: u32 = 0x8;
const VERTEX_BUFFER: u32 = 0x40;
// `VkShaderFloatControlsIndependence`.
const ONLY_32_BIT: u32 = 0;
const ALL_WIDTHS: u32 = 1;
const NO_WIDTH: u32 = 2;

/// The enumerants above by their names, as JSON has them.
pub(super) const ENUMERANTS: &[(&str, u32)] = &[
    ("VK_SHADER_STAGE_VERTEX_BIT", 0x1),
    ("VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT", 0x2),
    ("VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT", 0x4),
    ("VK_SHADER_STAGE_GEOMETRY_BIT", 0x8),
    ("VK_SHADER_STAGE_FRAGMENT_BIT", FRAGMENT),
    ("VK_SHADER_STAGE_COMPUTE_BIT", COMPUTE),
    ("VK_SUBGROUP_FEATURE_BALLOT_BIT", BALLOT),
    ("VK_SUBGROUP_FEATURE_SHUFFLE_BIT", SHUFFLE),
    ("VK_SUBGROUP_FEATURE_QUAD_BIT", QUAD),
    ("VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT", UNIFORM_TEXEL_BUFFER),
    ("VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT", VERTEX_BUFFER),
    ("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY", ONLY_32_BIT),
    ("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL", ALL_WIDTHS),
    ("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE", NO_WIDTH),
];

pub(super) fn claims(device: &Answers<'_>) -> Result<Profile, ReportError> {
    let minor = device.limit("apiVersion", 0) >> 12 & 0x3ff;
    let mut profile = Profile { limits: limits(device), ..Profile::vulkan_full() };
    profile.features = features(device, minor, &profile.limits);
    add_float_controls(device, &mut profile.features);
    faults::add_known_features(device.identity()?.drivers, &mut profile);
    device.number("apiVersion").ok_or(ReportError::Missing("apiVersion"))?;
    Ok(profile.with_spirv_minor_version(match minor {
        0 => return Err(ReportError::TooOld("Vulkan 1.1")),
        1 => 3,
        2 => 5,
        _ => 6,
    }))
}

fn features(device: &Answers<'_>, minor: u32, limits: &Limits) -> Features {
    let has = |feature| device.has(feature);
    let subgroups = |operation| device.has_bits("subgroupSupportedOperations", operation);
    let subgroups_in = |stages| device.has_bits("subgroupSupportedStages", stages);
    let is_subset = device.has_extension("VK_KHR_portability_subset");
    let has_layer_outputs = device.has_all(&["shaderOutputLayer", "shaderOutputViewportIndex"]);
    let most_warps = device.limit("maxComputeWorkgroupSubgroups", 0);
    Features {
        descriptor_aliasing: true,
        descriptor_indexing: device.has_all(&[
            "shaderSampledImageArrayNonUniformIndexing",
            "shaderStorageImageArrayNonUniformIndexing",
            "shaderUniformTexelBufferArrayNonUniformIndexing",
            "shaderStorageTexelBufferArrayNonUniformIndexing",
        ]),
        quad_divergent_lod: has("quadDivergentImplicitLod"),
        // An older extension has a feature of the same name, for other SPIR-V.
        device_addresses: has("bufferDeviceAddress")
            && (minor >= 2 || device.has_extension("VK_KHR_buffer_device_address")),
        robust_uniform_buffers: has("robustBufferAccess2"),
        push_constants: true,
        vertex_stores: has("vertexPipelineStoresAndAtomics"),
        int8: device.has_all(&["shaderInt8", "storageBuffer8BitAccess"]),
        int16: device.has_all(&["shaderInt16", "storageBuffer16BitAccess"]),
        int64: has("shaderInt64"),
        float16: has("shaderFloat16"),
        float64: has("shaderFloat64"),
        int64_atomics: device.has_all(&["shaderInt64", "shaderBufferInt64Atomics"]),
        float_atomics: has("shaderBufferFloat32AtomicAdd"),
        demote: has("shaderDemoteToHelperInvocation"),
        interpolation_functions: has("sampleRateShading")
            && (!is_subset || has("shaderSampleRateInterpolationFunctions")),
        interlock: has("fragmentShaderPixelInterlock"),
        typeless_image_loads: has("shaderStorageImageReadWithoutFormat"),
        typeless_image_stores: has("shaderStorageImageWriteWithoutFormat"),
        dynamic_gather_offsets: has("shaderImageGatherExtended")
            & device.has_guest_gather_offsets(["minTexelGatherOffset", "maxTexelGatherOffset"]),
        snorm_texel_buffers: device
            .has_bits("VK_FORMAT_R16_SNORM.bufferFeatures", UNIFORM_TEXEL_BUFFER),
        bgra_targets: true,
        scaled_vertex_formats: device
            .has_bits("VK_FORMAT_R8G8B8A8_USCALED.bufferFeatures", VERTEX_BUFFER),
        // Before SPIR-V 1.5, the output names the extension's capability.
        vertex_layer_and_viewport: has("multiViewport")
            && match minor {
                ..2 => device.has_extension("VK_EXT_shader_viewport_index_layer"),
                _ => has_layer_outputs,
            },
        geometry_passthrough: device.has_extension("VK_NV_geometry_shader_passthrough"),
        viewport_mask: device.has_extension("VK_NV_viewport_array2"),
        draw_parameters: has("shaderDrawParameters")
            || device.has_extension("VK_KHR_shader_draw_parameters"),
        depth_clip_control: has("depthClipControl"),
        clip_distances: has("shaderClipDistance"),
        cull_distances: has("shaderCullDistance"),
        // Early MoltenVK claims the stage, and allows it no vertex.
        geometry: has("geometryShader") && limits.geometry_vertices != 0,
        geometry_streams: device.has_all(&["geometryShader", "geometryStreams"]),
        tessellation: has("tessellationShader"),
        tessellation_lines_and_points: !is_subset
            || device.has_all(&["tessellationIsolines", "tessellationPointMode"]),
        transform_feedback: has("transformFeedback"),
        subgroup_ballot: subgroups(BALLOT),
        subgroup_shuffle: subgroups(SHUFFLE),
        subgroup_quad: subgroups(QUAD),
        subgroups_in_fragment: subgroups_in(FRAGMENT),
        subgroups_in_vertex_stages: subgroups_in(VERTEX_STAGES),
        subgroup_size_control: device.has_all(&["subgroupSizeControl", "computeFullSubgroups"])
            & device.has_bits("requiredSubgroupSizeStages", COMPUTE)
            && most_warps >= limits.workgroup_threads.min(1024) / limits.max_subgroup_size.min(32),
        maximal_reconvergence: has("shaderMaximalReconvergence"),
        clock: has("shaderSubgroupClock"),
        ..Features::default()
    }
}

fn add_float_controls(device: &Answers<'_>, features: &mut Features) {
    let widths = [features.float16, true, features.float64];
    let in_every_width = |controls: [&'static str; 3]| {
        controls
            .map(|control| device.has(control))
            .into_iter()
            .zip(widths)
            .all(|(has, is_used)| has || !is_used)
    };
    features.preserve_float_specials = in_every_width([
        "shaderSignedZeroInfNanPreserveFloat16",
        "shaderSignedZeroInfNanPreserveFloat32",
        "shaderSignedZeroInfNanPreserveFloat64",
    ]);
    features.round_to_nearest = in_every_width([
        "shaderRoundingModeRTEFloat16",
        "shaderRoundingModeRTEFloat32",
        "shaderRoundingModeRTEFloat64",
    ]);

    // The output chooses a denormal mode for each width apart, which some devices do not allow.
    let independence = device.limit("denormBehaviorIndependence", NO_WIDTH);
    let [half, double] =
        ["shaderDenormPreserveFloat16", "shaderDenormPreserveFloat64"].map(|it| device.has(it));
    let may_differ = independence == ALL_WIDTHS || !(features.float16 && features.float64);
    let has_others = independence != NO_WIDTH && (may_differ || half == double);
    let has_single = |control| device.has(control) && independence != NO_WIDTH;
    features.flush_float32_denormals = has_single("shaderDenormFlushToZeroFloat32");
    features.preserve_float32_denormals = has_single("shaderDenormPreserveFloat32");
    features.preserve_float16_denormals = half && has_others;
    features.preserve_float64_denormals = double && has_others;
}

fn limits(device: &Answers<'_>) -> Limits {
    let [min_subgroup_size, max_subgroup_size] = subgroup_sizes(device);
    Limits {
        uniform_buffers: device.limit("maxPerStageDescriptorUniformBuffers", 12),
        storage_buffers: device.limit("maxPerStageDescriptorStorageBuffers", 4),
        textures: device
            .least(&["maxPerStageDescriptorSampledImages", "maxPerStageDescriptorSamplers"], 16),
        images: device.limit("maxPerStageDescriptorStorageImages", 4),
        uniform_buffer_bytes: device.limit("maxUniformBufferRange", 16 << 10),
        push_constant_bytes: device.limit("maxPushConstantsSize", 128),
        shared_memory_bytes: device.limit("maxComputeSharedMemorySize", 16 << 10),
        storage_alignment: device.limit("minStorageBufferOffsetAlignment", 256),
        vertex_attributes: device.limit("maxVertexInputAttributes", 16),
        varyings: device.limit("maxVertexOutputComponents", 64) / 4,
        fragment_inputs: device.limit("maxFragmentInputComponents", 64) / 4,
        workgroup_threads: device.least(
            &[
                "maxComputeWorkGroupInvocations",
                "maxComputeWorkGroupSize[0]",
                "maxComputeWorkGroupSize[1]",
            ],
            128,
        ),
        workgroup_depth: device.limit("maxComputeWorkGroupSize[2]", 64),
        geometry_vertices: device.limit("maxGeometryOutputVertices", 256),
        geometry_words: device.limit("maxGeometryTotalOutputComponents", 1024),
        min_subgroup_size,
        max_subgroup_size,
    }
}

/// The fewest and the most lanes of a subgroup.
fn subgroup_sizes(device: &Answers<'_>) -> [u32; 2] {
    let [least, most, usual] =
        ["minSubgroupSize", "maxSubgroupSize", "subgroupSize"].map(|name| device.limit(name, 0));
    if (1..=most).contains(&least) {
        [least, most]
    } else if usual != 0 && [NVIDIA, AMD].contains(&device.limit("vendorID", 0)) {
        [usual; 2]
    } else {
        // Other vendors report one size, and choose another for each shader.
        [1, 128]
    }
}
