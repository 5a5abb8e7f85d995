//! The extensions that a shader may ask for, under each API's names.

use heaviside_ir::{Api, Profile};

use crate::text::Text;

macro_rules! extensions {
    ($($name:ident: $vulkan:tt $(or $opengl:tt)?;)*) => {
        /// A part of the language that is not in GLSL 4.50.
        #[derive(Clone, Copy, Debug)]
        pub enum Extension { $($name,)* }

        /// For each extension, its names on Vulkan and on OpenGL.
        const NAMES: &[[&[&str]; 2]] = &[$(extensions!(@names $vulkan $($opengl)?),)*];
    };
    (@names $both:tt) => { [&$both, &$both] };
    (@names $vulkan:tt $opengl:tt) => { [&$vulkan, &$opengl] };
}

extensions! {
    Int8: ["EXT_shader_explicit_arithmetic_types_int8", "EXT_shader_8bit_storage"] or ["NV_gpu_shader5"];
    Int16: ["EXT_shader_explicit_arithmetic_types_int16", "EXT_shader_16bit_storage"] or ["NV_gpu_shader5"];
    Int64: ["ARB_gpu_shader_int64"];
    Float16: ["EXT_shader_explicit_arithmetic_types_float16"] or ["AMD_gpu_shader_half_float", "NV_gpu_shader5"];
    Int64Atomics: ["EXT_shader_atomic_int64"] or ["NV_shader_atomic_int64"];
    FloatAtomics: ["EXT_shader_atomic_float"] or ["NV_shader_atomic_float"];
    BufferReference: ["EXT_buffer_reference"];
    NonUniformIndex: ["EXT_nonuniform_qualifier"] or ["NV_gpu_shader5"];
    SpirvIntrinsics: ["EXT_spirv_intrinsics"];
    Demote: ["EXT_demote_to_helper_invocation"];
    Interlock: ["ARB_fragment_shader_interlock"];
    Clock: ["ARB_shader_clock"];
    TypelessLoads: ["EXT_shader_image_load_formatted"];
    DrawParameters: ["ARB_shader_draw_parameters"];
    VertexLayer: ["ARB_shader_viewport_layer_array"];
    ViewportMask: ["NV_viewport_array2"];
    Passthrough: ["NV_geometry_shader_passthrough"];
    MaximalReconvergence: ["EXT_maximal_reconvergence"];
    ArbBallot: ["ARB_shader_ballot"];
    SubgroupBasic: ["KHR_shader_subgroup_basic"];
    SubgroupBallot: ["KHR_shader_subgroup_ballot"];
    SubgroupShuffle: ["KHR_shader_subgroup_shuffle"];
    SubgroupQuad: ["KHR_shader_subgroup_quad"];
}

/// Whether the host has `KHR_shader_subgroup`. An OpenGL host with ballots alone has the ARB's.
pub fn has_khr_subgroups(profile: &Profile) -> bool {
    profile.api == Api::Vulkan
        || profile.features.subgroup_shuffle
        || profile.features.subgroup_quad
}

/// The extensions that the text so far needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extensions(u32);

impl Extensions {
    pub fn require(&mut self, extension: Extension) {
        self.0 |= 1 << extension as u32;
    }

    /// Writes the version and the requests.
    pub fn write_preamble(mut self, api: Api, text: &mut Text) {
        text.push("#version 450\n");
        while self.0 != 0 {
            let names = NAMES[self.0.trailing_zeros() as usize][api as usize];
            // Where OpenGL has several names, they are rival vendors', and one is enough.
            let are_rivals = api == Api::OpenGl && names.len() > 1;
            for name in names {
                text.push("#extension GL_").push(name);
                text.push(if are_rivals { " : enable\n" } else { " : require\n" });
            }
            self.0 &= self.0 - 1;
        }
    }
}
