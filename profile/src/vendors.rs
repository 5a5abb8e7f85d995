//! Profiles of particular drivers. Each holds on the oldest hardware that emulators run on, so a
//! profile made from the device's own report is usually faster.

use crate::device::Driver::*;
use crate::device::faults;
use crate::presets::opengl_core;
use crate::{Features, Limits, Profile};

/// Maxwell and later.
pub(crate) fn nvidia() -> Profile {
    let full = Profile::vulkan_full();
    let features = Features {
        float_atomics: true,
        flushes_by_default: true,
        depth_clip_control: true,
        viewport_mask: true,
        geometry_passthrough: true,
        ..full.features
    };
    let limits =
        Limits { uniform_buffers: 15, geometry_words: 1024, max_subgroup_size: 32, ..full.limits };
    faults::of_drivers(&[Nvidia], Profile { features, limits, ..full })
}

pub(crate) fn nvidia_opengl() -> Profile {
    let core = opengl_core();
    let features = Features {
        fused_multiply_add: true,
        flushes_by_default: true,
        typeless_image_loads: true,
        vertex_layer_and_viewport: true,
        subgroup_ballot: true,
        subgroup_shuffle: true,
        subgroup_quad: true,
        subgroups_in_fragment: true,
        subgroups_in_vertex_stages: true,
        ..core.features
    };
    let limits = Limits {
        shared_memory_bytes: 48 << 10,
        storage_alignment: 16,
        geometry_vertices: 1024,
        min_subgroup_size: 32,
        max_subgroup_size: 32,
        ..core.limits
    };
    faults::of_drivers(&[Nvidia], Profile { features, limits, ..core })
}

/// Polaris and later. Before RDNA, a subgroup always has 64 lanes.
pub(crate) fn amd() -> Profile {
    let full = Profile::vulkan_full();
    let features = Features {
        float16: false,
        flush_float32_denormals: true,
        preserve_float16_denormals: false,
        preserve_float32_denormals: true,
        preserve_float64_denormals: true,
        interlock: false,
        quad_divergent_lod: false,
        subgroup_size_control: false,
        ..full.features
    };
    let limits = Limits {
        shared_memory_bytes: 32 << 10,
        geometry_vertices: 256,
        geometry_words: 1024,
        ..full.limits
    };
    faults::of_drivers(&[Amd, AmdMesa], Profile { features, limits, ..full })
}

/// Skylake and later.
pub(crate) fn intel() -> Profile {
    let full = Profile::vulkan_full();
    let features = Features {
        float64: false,
        int64: false,
        int64_atomics: false,
        device_addresses: false,
        flush_float32_denormals: true,
        preserve_float32_denormals: true,
        typeless_image_loads: false,
        quad_divergent_lod: false,
        ..full.features
    };
    let limits = Limits {
        textures: 64,
        images: 16,
        shared_memory_bytes: 32 << 10,
        storage_alignment: 64,
        vertex_attributes: 29,
        fragment_inputs: 29,
        geometry_vertices: 256,
        geometry_words: 1024,
        min_subgroup_size: 8,
        max_subgroup_size: 32,
        ..full.limits
    };
    faults::of_drivers(&[IntelWindows, IntelMesa], Profile { features, limits, ..full })
}

/// The 600 series and later. Its older drivers have subgroups only in compute, with no ballot or shuffle.
pub(crate) fn adreno() -> Profile {
    let phone = Profile::vulkan_minimal();
    let features = Features {
        vertex_stores: true,
        dynamic_gather_offsets: true,
        clip_distances: true,
        cull_distances: true,
        geometry: true,
        tessellation: true,
        ..phone.features
    };
    let limits = Limits {
        uniform_buffers: 14,
        storage_buffers: 24,
        textures: 16,
        images: 4,
        shared_memory_bytes: 16 << 10,
        vertex_attributes: 16,
        fragment_inputs: 28,
        workgroup_threads: 512,
        geometry_vertices: 256,
        geometry_words: 1024,
        ..phone.limits
    };
    faults::of_drivers(&[Qualcomm], Profile { features, limits, ..phone })
}

/// Valhall (G57, G77) and later.
pub(crate) fn mali() -> Profile {
    let phone = Profile::vulkan_minimal();
    let features = Features {
        int16: true,
        float16: true,
        snorm_texel_buffers: true,
        typeless_image_loads: true,
        geometry: true,
        tessellation: true,
        subgroup_ballot: true,
        subgroup_shuffle: true,
        subgroup_quad: true,
        subgroups_in_fragment: true,
        ..phone.features
    };
    let limits = Limits {
        storage_buffers: 35,
        vertex_attributes: 16,
        fragment_inputs: 28,
        workgroup_threads: 512,
        geometry_vertices: 256,
        geometry_words: 1024,
        min_subgroup_size: 4,
        max_subgroup_size: 16,
        ..phone.limits
    };
    faults::of_drivers(&[Arm], Profile { features, limits, ..phone })
}

/// MoltenVK 1.2.7 and later on Apple's GPUs, where a subgroup may have as few as four lanes.
pub(crate) fn moltenvk() -> Profile {
    let phone = Profile::vulkan_minimal();
    let features = Features {
        vertex_stores: true,
        int8: true,
        int16: true,
        float16: true,
        demote: true,
        bgra_targets: true,
        snorm_texel_buffers: true,
        typeless_image_loads: true,
        vertex_layer_and_viewport: true,
        clip_distances: true,
        tessellation: true,
        tessellation_lines_and_points: false,
        subgroup_ballot: true,
        subgroup_shuffle: true,
        subgroup_quad: true,
        subgroups_in_fragment: true,
        ..phone.features
    };
    let limits = Limits {
        textures: 16,
        storage_alignment: 16,
        vertex_attributes: 31,
        varyings: 31,
        fragment_inputs: 31,
        geometry_vertices: 0,
        geometry_words: 0,
        min_subgroup_size: 4,
        max_subgroup_size: 32,
        ..phone.limits
    };
    let profile = Profile { spirv_minor_version: 5, features, limits, ..phone };
    faults::of_drivers(&[MoltenVk], profile)
}
