//! Profiles of particular drivers. Each describes the oldest hardware that emulators run on, so a
//! profile detected from the device is usually better.

use crate::{Features, Limits, Profile, Workarounds};

pub(crate) fn nvidia() -> Profile {
    let desktop = Profile::vulkan();
    Profile {
        features: Features {
            float16: false,
            float_atomics: true,
            viewport_mask: true,
            depth_clip_control: true,
            ..desktop.features
        },
        limits: Limits { uniform_buffers: 15, max_subgroup_size: 32, ..desktop.limits },
        workarounds: Workarounds {
            avoid_loop_booleans: true,
            pin_loops_with_high_products: true,
            ..desktop.workarounds
        },
        ..desktop
    }
}

pub(crate) fn nvidia_opengl() -> Profile {
    let core = Profile::opengl();
    Profile {
        features: Features {
            fused_multiply_add: true,
            typeless_image_loads: true,
            vertex_layer_and_viewport: true,
            subgroup_ballot: true,
            subgroup_shuffle: true,
            subgroup_quad: true,
            subgroups_in_fragment: true,
            subgroups_in_vertex_stages: true,
            ..core.features
        },
        limits: Limits {
            shared_memory_bytes: 48 << 10,
            storage_alignment: 16,
            min_subgroup_size: 32,
            max_subgroup_size: 32,
            ..core.limits
        },
        workarounds: Workarounds {
            avoid_negation: true,
            avoid_unsigned_conversions: true,
            bundle_operations: true,
            pin_loops_with_swaps: true,
            rejoin_after_loops: true,
            signedness_from_types: true,
            wrap_multiply_adds: true,
            ..core.workarounds
        },
        ..core
    }
}

pub(crate) fn amd() -> Profile {
    let desktop = Profile::vulkan();
    Profile {
        features: Features {
            float16: false,
            interlock: false,
            flush_float32_denormals: true,
            preserve_float32_denormals: true,
            preserve_float64_denormals: true,
            ..desktop.features
        },
        limits: Limits { shared_memory_bytes: 32 << 10, ..desktop.limits },
        workarounds: Workarounds {
            nudge_gathers: true,
            defer_demote: true,
            zero_unwritten_outputs: true,
            ..desktop.workarounds
        },
        ..desktop
    }
}

pub(crate) fn intel() -> Profile {
    let desktop = Profile::vulkan();
    Profile {
        features: Features {
            float16: false,
            float64: false,
            int64: false,
            int64_atomics: false,
            device_addresses: false,
            ..desktop.features
        },
        limits: Limits {
            shared_memory_bytes: 32 << 10,
            storage_alignment: 64,
            min_subgroup_size: 8,
            max_subgroup_size: 32,
            ..desktop.limits
        },
        workarounds: Workarounds {
            nudge_gathers: true,
            avoid_clamp: true,
            front_facing_as_integer: true,
            ..desktop.workarounds
        },
        ..desktop
    }
}

pub(crate) fn adreno() -> Profile {
    let phone = Profile::vulkan_minimal();
    Profile {
        features: Features {
            float16: true,
            dynamic_gather_offsets: true,
            subgroup_ballot: true,
            subgroup_shuffle: true,
            subgroups_in_fragment: true,
            ..phone.features
        },
        limits: Limits {
            uniform_buffers: 14,
            storage_alignment: 64,
            min_subgroup_size: 64,
            ..phone.limits
        },
        workarounds: Workarounds { avoid_dynamic_vector_index: true, ..phone.workarounds },
        ..phone
    }
}

pub(crate) fn mali() -> Profile {
    let phone = Profile::vulkan_minimal();
    Profile {
        features: Features {
            float16: true,
            clip_distances: false,
            dynamic_gather_offsets: true,
            typeless_image_loads: true,
            subgroup_ballot: true,
            subgroup_shuffle: true,
            subgroup_quad: true,
            subgroups_in_fragment: true,
            ..phone.features
        },
        limits: Limits { min_subgroup_size: 4, max_subgroup_size: 16, ..phone.limits },
        ..phone
    }
}

pub(crate) fn moltenvk() -> Profile {
    let phone = Profile::vulkan_minimal();
    Profile {
        spirv_minor_version: 5,
        features: Features {
            geometry: false,
            int8: true,
            int16: true,
            float16: true,
            bgra_targets: true,
            typeless_image_loads: true,
            vertex_layer_and_viewport: true,
            subgroup_ballot: true,
            subgroup_shuffle: true,
            subgroup_quad: true,
            subgroups_in_fragment: true,
            ..phone.features
        },
        limits: Limits {
            textures: 16,
            storage_alignment: 16,
            min_subgroup_size: 32,
            max_subgroup_size: 64,
            ..phone.limits
        },
        ..phone
    }
}
