//! What an OpenGL context has.

use super::{Answers, ReportError, faults};
use crate::{Features, Limits, Profile, presets};

// From `GL_KHR_shader_subgroup`.
const BALLOT: u32 = 0x8;
const SHUFFLE: u32 = 0x10;
const QUAD: u32 = 0x80;
// The bits of `glUseProgramStages`.
const FRAGMENT: u32 = 0x2;
const VERTEX_STAGES: u32 = 0x1d;

pub(super) fn claims(device: &Answers<'_>) -> Result<Profile, ReportError> {
    let core = presets::opengl_core();
    let (features, limits) = (features(device, core.features), limits(device, core.limits));
    let mut profile = Profile { features, limits, ..core };
    faults::add_known_features(device.identity()?.drivers, &mut profile);
    // The string starts with the version, whose two numbers have one digit each.
    if device.text("GL_VERSION").is_none_or(|text| !("4.5"..":").contains(&text)) {
        return Err(ReportError::TooOld("OpenGL 4.5"));
    }
    Ok(profile)
}

fn features(device: &Answers<'_>, core: Features) -> Features {
    let has = |extension| device.has_extension(extension);
    let with_subgroups = |mask, bits| has("GL_KHR_shader_subgroup") && device.has_bits(mask, bits);
    let subgroups = |operation| with_subgroups("GL_SUBGROUP_SUPPORTED_FEATURES_KHR", operation);
    let subgroups_in = |stages| with_subgroups("GL_SUBGROUP_SUPPORTED_STAGES_KHR", stages);
    Features {
        int64: has("GL_ARB_gpu_shader_int64"),
        demote: has("GL_EXT_demote_to_helper_invocation"),
        interlock: has("GL_ARB_fragment_shader_interlock"),
        typeless_image_loads: has("GL_EXT_shader_image_load_formatted"),
        dynamic_gather_offsets: device.has_guest_gather_offsets([
            "GL_MIN_PROGRAM_TEXTURE_GATHER_OFFSET",
            "GL_MAX_PROGRAM_TEXTURE_GATHER_OFFSET",
        ]),
        vertex_layer_and_viewport: has("GL_ARB_shader_viewport_layer_array"),
        // NVIDIA's driver lists the extension, but does not link such a stage with others.
        geometry_passthrough: false,
        viewport_mask: has("GL_NV_viewport_array2"),
        draw_parameters: has("GL_ARB_shader_draw_parameters"),
        subgroup_ballot: subgroups(BALLOT),
        subgroup_shuffle: subgroups(SHUFFLE),
        subgroup_quad: subgroups(QUAD),
        subgroups_in_fragment: subgroups_in(FRAGMENT),
        subgroups_in_vertex_stages: subgroups_in(VERTEX_STAGES),
        clock: has("GL_ARB_shader_clock"),
        ..core
    }
}

fn limits(device: &Answers<'_>, core: Limits) -> Limits {
    let subgroup_size = (device.has_extension("GL_KHR_shader_subgroup"))
        .then(|| device.limit("GL_SUBGROUP_SIZE_KHR", 0))
        .filter(|&size| size != 0);
    Limits {
        uniform_buffers: device.least(
            &[
                "GL_MAX_VERTEX_UNIFORM_BLOCKS",
                "GL_MAX_FRAGMENT_UNIFORM_BLOCKS",
                "GL_MAX_COMPUTE_UNIFORM_BLOCKS",
            ],
            14,
        ),
        storage_buffers: device.least(
            &[
                "GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS",
                "GL_MAX_FRAGMENT_SHADER_STORAGE_BLOCKS",
                "GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS",
            ],
            8,
        ),
        textures: device.least(
            &[
                "GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS",
                "GL_MAX_TEXTURE_IMAGE_UNITS",
                "GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS",
            ],
            16,
        ),
        images: device.least(
            &[
                "GL_MAX_VERTEX_IMAGE_UNIFORMS",
                "GL_MAX_FRAGMENT_IMAGE_UNIFORMS",
                "GL_MAX_COMPUTE_IMAGE_UNIFORMS",
            ],
            8,
        ),
        uniform_buffer_bytes: device.limit("GL_MAX_UNIFORM_BLOCK_SIZE", 16 << 10),
        shared_memory_bytes: device.limit("GL_MAX_COMPUTE_SHARED_MEMORY_SIZE", 32 << 10),
        storage_alignment: device.limit("GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT", 256),
        vertex_attributes: device.limit("GL_MAX_VERTEX_ATTRIBS", 16),
        varyings: device.limit("GL_MAX_VERTEX_OUTPUT_COMPONENTS", 64) / 4,
        fragment_inputs: device.limit("GL_MAX_FRAGMENT_INPUT_COMPONENTS", 128) / 4,
        // The limits along the axes are never below the guest's.
        workgroup_threads: device.limit("GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS", 1024),
        geometry_vertices: device.limit("GL_MAX_GEOMETRY_OUTPUT_VERTICES", 256),
        geometry_words: device.limit("GL_MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS", 1024),
        min_subgroup_size: subgroup_size.unwrap_or(core.min_subgroup_size),
        max_subgroup_size: subgroup_size.unwrap_or(core.max_subgroup_size),
        ..core
    }
}
