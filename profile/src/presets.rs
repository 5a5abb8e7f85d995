//! The built-in profiles.

use crate::device::Driver::*;
use crate::device::faults;
use crate::{Api, BindingScheme, Features, Language, Limits, Profile, Workarounds, vendors};

/// A built-in profile.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    /// The name that selects it.
    pub name: &'static str,
    /// The host that it describes.
    pub description: &'static str,
    /// Makes the profile.
    pub profile: fn() -> Profile,
}

impl Preset {
    /// Every built-in profile. The first five are the reference profiles.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        Self::new("vulkan", Profile::vulkan, "Vulkan 1.3 on any GPU of NVIDIA, AMD or Intel"),
        Self::new("vulkan-minimal", Profile::vulkan_minimal, "a poor phone's Vulkan 1.1"),
        Self::new("opengl", Profile::opengl, "OpenGL 4.5 on any of those, from GLSL"),
        Self::new("opengl-spirv", Profile::opengl_spirv, "OpenGL 4.5 with ARB_gl_spirv"),
        Self::new("vulkan-full", Profile::vulkan_full, "nearly every feature, to be narrowed to a device"),
        Self::new("nvidia", vendors::nvidia, "NVIDIA's Vulkan driver"),
        Self::new("nvidia-opengl", vendors::nvidia_opengl, "NVIDIA's OpenGL driver"),
        Self::new("amd", vendors::amd, "AMD's Vulkan drivers (never run on the hardware)"),
        Self::new("intel", vendors::intel, "Intel's Vulkan drivers (never run on the hardware)"),
        Self::new("adreno", vendors::adreno, "Qualcomm's Vulkan driver (never run on the hardware)"),
        Self::new("mali", vendors::mali, "Arm's Vulkan driver (never run on the hardware)"),
        Self::new("moltenvk", vendors::moltenvk, "Vulkan on Apple's GPUs (never run on the hardware)"),
    ];

    const fn new(name: &'static str, profile: fn() -> Profile, description: &'static str) -> Self {
        Self { name, description, profile }
    }
}

impl Profile {
    /// The built-in profile with this name.
    pub fn named(name: &str) -> Option<Self> {
        Preset::ALL.iter().find(|preset| preset.name == name).map(|preset| (preset.profile)())
    }

    /// Vulkan 1.3, right as it is on any GPU of NVIDIA, AMD or Intel: only what they all have, and the
    /// workarounds of them all. The profile of a device's own [`Report`](crate::Report) is faster.
    pub fn vulkan() -> Self {
        let vendors = [vendors::nvidia(), vendors::amd(), vendors::intel()];
        vendors.iter().fold(Self::vulkan_full(), |all, one| Self {
            features: all.features.intersection(&one.features),
            limits: all.limits.intersection(&one.limits),
            workarounds: all.workarounds.union(&one.workarounds),
            ..all
        })
    }

    /// Vulkan 1.3 with nearly every feature and no workaround. No one GPU is sure to run it as it is.
    pub fn vulkan_full() -> Self {
        Self {
            api: Api::Vulkan,
            language: Language::Spirv,
            spirv_minor_version: 6,
            bindings: BindingScheme::Unified,
            exact_floats: false,
            contract_arithmetic: false,
            optimize: true,
            debug_names: false,
            features: Features {
                viewport_mask: false,
                geometry_passthrough: false,
                depth_clip_control: false,
                flushes_by_default: false,
                flush_float32_denormals: false,
                preserve_float32_denormals: false,
                preserve_float64_denormals: false,
                float_atomics: false,
                maximal_reconvergence: false,
                ..Features::ALL
            },
            limits: Limits {
                uniform_buffers: 18,
                storage_buffers: 64,
                textures: 1 << 20,
                images: 1 << 20,
                uniform_buffer_bytes: 1 << 16,
                push_constant_bytes: 128,
                shared_memory_bytes: 48 << 10,
                storage_alignment: 16,
                vertex_attributes: 32,
                varyings: 32,
                fragment_inputs: 32,
                workgroup_threads: 1024,
                workgroup_depth: 64,
                geometry_vertices: 1024,
                geometry_words: 1 << 14,
                min_subgroup_size: 32,
                max_subgroup_size: 64,
            },
            workarounds: Workarounds::default(),
            layout: None,
        }
    }

    /// A poor phone's Vulkan 1.1: no geometry or tessellation, no clip distances, no aliasing,
    /// only 32-bit types, and subgroups of unknown size.
    pub fn vulkan_minimal() -> Self {
        Self {
            spirv_minor_version: 3,
            features: Features {
                push_constants: true,
                tessellation_lines_and_points: true,
                interpolation_functions: true,
                typeless_image_stores: true,
                draw_parameters: true,
                ..Features::default()
            },
            limits: Limits {
                uniform_buffers: 12,
                storage_buffers: 16,
                textures: 32,
                images: 8,
                uniform_buffer_bytes: 1 << 16,
                push_constant_bytes: 128,
                shared_memory_bytes: 32 << 10,
                storage_alignment: 256,
                min_subgroup_size: 1,
                max_subgroup_size: 128,
                ..Self::vulkan_full().limits
            },
            ..Self::vulkan_full()
        }
    }

    /// OpenGL 4.5 core, from GLSL: split bindings, no extension but `ARB_shader_draw_parameters`, and
    /// the workarounds of every desktop driver.
    pub fn opengl() -> Self {
        faults::of_drivers(
            &[Nvidia, NvidiaMesa, Amd, AmdMesa, IntelWindows, IntelMesa],
            opengl_core(),
        )
    }

    /// OpenGL 4.5 with `ARB_gl_spirv`: split bindings, no aliasing.
    pub fn opengl_spirv() -> Self {
        Self::opengl().with_language(Language::Spirv)
    }
}

/// What every desktop driver of OpenGL 4.5 has, before its faults are counted.
pub(crate) fn opengl_core() -> Profile {
    let minimal = Profile::vulkan_minimal();
    Profile {
        api: Api::OpenGl,
        language: Language::Glsl,
        spirv_minor_version: 0,
        bindings: BindingScheme::Split,
        features: Features {
            vertex_stores: true,
            float64: true,
            typeless_image_stores: true,
            dynamic_gather_offsets: true,
            scaled_vertex_formats: true,
            draw_parameters: true,
            depth_clip_control: true,
            clip_distances: true,
            cull_distances: true,
            geometry: true,
            geometry_streams: true,
            tessellation: true,
            tessellation_lines_and_points: true,
            interpolation_functions: true,
            transform_feedback: true,
            ..Features::default()
        },
        limits: Limits {
            uniform_buffers: 14,
            push_constant_bytes: 0,
            vertex_attributes: 16,
            geometry_vertices: 256,
            geometry_words: 1024,
            ..minimal.limits
        },
        ..minimal
    }
}
