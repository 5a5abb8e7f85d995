//! What an OpenGL context has, as a profile.

use gl::types::GLenum;
use heaviside::Profile;

use super::Context;
use crate::DeviceInfo;
use crate::driver::{fuses_multiply_add, has_guest_gather_offsets};

// From `GL_KHR_shader_subgroup`.
const SUBGROUP_SIZE: GLenum = 0x9532;
const SUBGROUP_STAGES: GLenum = 0x9533;
const SUBGROUP_FEATURES: GLenum = 0x9534;
const SUBGROUP_VOTE_AND_BALLOT: u32 = 0x0a;
const SUBGROUP_SHUFFLE: u32 = 0x10;
const SUBGROUP_QUAD: u32 = 0x80;

pub(super) fn describe(context: &Context) -> DeviceInfo {
    let extensions = context.extensions();
    let has = |name: &str| extensions.iter().any(|extension| extension == name);
    let subgroup = |name| has("GL_KHR_shader_subgroup").then(|| context.integer(name));
    let subgroups = |name, bits| subgroup(name).is_some_and(|value| value & bits == bits);
    let core = Profile::opengl();
    let features = {
        let mut found = core.features;
        found.int64 = has("GL_ARB_gpu_shader_int64");
        found.fused_multiply_add = fuses_multiply_add(&context.string(gl::VENDOR));
        found.demote = has("GL_EXT_demote_to_helper_invocation");
        found.interlock = has("GL_ARB_fragment_shader_interlock");
        found.typeless_image_loads = has("GL_EXT_shader_image_load_formatted");
        found.dynamic_gather_offsets = has_guest_gather_offsets(
            context.integer(gl::MIN_PROGRAM_TEXTURE_GATHER_OFFSET) as i32,
            context.integer(gl::MAX_PROGRAM_TEXTURE_GATHER_OFFSET) as i32,
        );
        found.vertex_layer_and_viewport = has("GL_ARB_shader_viewport_layer_array");
        found.viewport_mask = has("GL_NV_viewport_array2");
        found.draw_parameters = has("GL_ARB_shader_draw_parameters");
        found.subgroup_ballot = subgroups(SUBGROUP_FEATURES, SUBGROUP_VOTE_AND_BALLOT);
        found.subgroup_shuffle = subgroups(SUBGROUP_FEATURES, SUBGROUP_SHUFFLE);
        found.subgroup_quad = subgroups(SUBGROUP_FEATURES, SUBGROUP_QUAD);
        found.subgroups_in_fragment = subgroups(SUBGROUP_STAGES, gl::FRAGMENT_SHADER_BIT);
        found.subgroups_in_vertex_stages = subgroups(
            SUBGROUP_STAGES,
            gl::VERTEX_SHADER_BIT
                | gl::TESS_CONTROL_SHADER_BIT
                | gl::TESS_EVALUATION_SHADER_BIT
                | gl::GEOMETRY_SHADER_BIT,
        );
        found.clock = has("GL_ARB_shader_clock");
        found
    };
    let least =
        |names: [GLenum; 3]| names.map(|name| context.integer(name)).into_iter().min().unwrap_or(0);
    let limits = {
        let mut found = core.limits;
        found.uniform_buffers = least([
            gl::MAX_VERTEX_UNIFORM_BLOCKS,
            gl::MAX_FRAGMENT_UNIFORM_BLOCKS,
            gl::MAX_COMPUTE_UNIFORM_BLOCKS,
        ]);
        found.storage_buffers = least([
            gl::MAX_VERTEX_SHADER_STORAGE_BLOCKS,
            gl::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS,
            gl::MAX_COMPUTE_SHADER_STORAGE_BLOCKS,
        ]);
        found.textures = least([
            gl::MAX_VERTEX_TEXTURE_IMAGE_UNITS,
            gl::MAX_TEXTURE_IMAGE_UNITS,
            gl::MAX_COMPUTE_TEXTURE_IMAGE_UNITS,
        ]);
        found.images = least([
            gl::MAX_VERTEX_IMAGE_UNIFORMS,
            gl::MAX_FRAGMENT_IMAGE_UNIFORMS,
            gl::MAX_COMPUTE_IMAGE_UNIFORMS,
        ]);
        found.uniform_buffer_bytes = context.integer(gl::MAX_UNIFORM_BLOCK_SIZE);
        found.shared_memory_bytes = context.integer(gl::MAX_COMPUTE_SHARED_MEMORY_SIZE);
        found.storage_alignment = context.integer(gl::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT);
        found.vertex_attributes = context.integer(gl::MAX_VERTEX_ATTRIBS);
        found.varyings = (context.integer(gl::MAX_VERTEX_OUTPUT_COMPONENTS))
            .min(context.integer(gl::MAX_FRAGMENT_INPUT_COMPONENTS))
            / 4;
        // The limits along the axes are never below the guest's.
        found.workgroup_threads = context.integer(gl::MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
        found.geometry_vertices = context.integer(gl::MAX_GEOMETRY_OUTPUT_VERTICES);
        found.geometry_words = context.integer(gl::MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS);
        found.min_subgroup_size = subgroup(SUBGROUP_SIZE).unwrap_or(core.limits.min_subgroup_size);
        found.max_subgroup_size = subgroup(SUBGROUP_SIZE).unwrap_or(core.limits.max_subgroup_size);
        found
    };
    DeviceInfo::new(
        context.string(gl::RENDERER),
        context.string(gl::VERSION),
        core.with_features(features).with_limits(limits),
    )
}
