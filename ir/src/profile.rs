//! Host profiles: what the host has, its limits, and the workarounds that its driver needs.

use serde::{Deserialize, Serialize};

/// The graphics API that consumes the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Vulkan 1.1 or later.
    Vulkan,
    /// OpenGL 4.5 core, with `glClipControl` set to depths from zero to one.
    OpenGl,
}

/// The language of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// SPIR-V.
    Spirv,
    /// GLSL 4.50.
    Glsl,
}

/// How binding numbers are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BindingScheme {
    /// One counter for everything.
    Unified,
    /// A counter each for uniform buffers, storage buffers, textures and images.
    Split,
    /// A set for each of those four kinds; the binding is the stage times the kind's limit, plus the slot.
    Fixed,
}

macro_rules! flags {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$field_doc])* pub $field: bool,)* }

        impl $name {
            /// Every flag set.
            pub const ALL: Self = Self { $($field: true,)* };

            /// Each flag with its key.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, bool)> + use<> {
                [$((stringify!($field), self.$field),)*].into_iter()
            }

            /// The key of the first flag that `other` lacks.
            pub fn first_missing_from(&self, other: &Self) -> Option<&'static str> {
                if self.intersection(other) == *self {
                    return None;
                }
                self.iter().zip(other.iter()).find_map(|((key, own), (_, has))| (own && !has).then_some(key))
            }

            /// The flags that either has.
            pub fn union(&self, other: &Self) -> Self {
                Self { $($field: self.$field || other.$field,)* }
            }

            /// The flags that both have.
            pub fn intersection(&self, other: &Self) -> Self {
                Self { $($field: self.$field && other.$field,)* }
            }
        }
    };
}

flags! {
    /// Optional features of a host. Each one that is missing has a fallback, or is refused by name.
    Features {
        /// Several typed views of one buffer binding.
        descriptor_aliasing,
        /// Arrays of textures indexed by values that differ between lanes, and separate samplers.
        descriptor_indexing,
        /// Loads and stores through 64-bit device addresses.
        device_addresses,
        /// Reads past the range bound to a uniform buffer give zeros, as with `robustBufferAccess2`.
        robust_uniform_buffers,
        /// Push constants.
        push_constants,
        /// 8-bit elements in storage buffers.
        int8,
        /// 16-bit elements in storage buffers.
        int16,
        /// 64-bit integers.
        int64,
        /// Arithmetic on halves.
        float16,
        /// Arithmetic on doubles.
        float64,
        /// 64-bit atomics on storage buffers.
        int64_atomics,
        /// Atomic addition of floats in storage buffers.
        float_atomics,
        /// A fused multiply-add really rounds once.
        fused_multiply_add,
        /// Float control: denormal floats can be flushed.
        flush_float32_denormals,
        /// Float control: denormal floats can be kept.
        preserve_float32_denormals,
        /// Float control: denormal halves can be kept.
        preserve_float16_denormals,
        /// Float control: denormal doubles can be kept.
        preserve_float64_denormals,
        /// Float control: signed zeros, infinities and NaN can be preserved, in every width that the host has.
        preserve_float_specials,
        /// Float control: rounding to the nearest can be required, in every width that the host has.
        round_to_nearest,
        /// Demotion to a helper invocation.
        demote,
        /// Fragment shader interlock.
        interlock,
        /// Image loads without a declared format.
        typeless_image_loads,
        /// Image stores without a declared format.
        typeless_image_stores,
        /// Gather offsets that are not constants.
        dynamic_gather_offsets,
        /// Texel buffers in signed normalised formats.
        snorm_texel_buffers,
        /// Colour targets whose channels lie in BGRA order.
        bgra_targets,
        /// Vertex formats that convert integers to floats without normalising.
        scaled_vertex_formats,
        /// Layer and viewport outputs from vertex and tessellation stages.
        vertex_layer_and_viewport,
        /// The viewport mask output.
        viewport_mask,
        /// The base vertex, base instance and draw index as built-ins.
        draw_parameters,
        /// The pipeline can clip depth at minus w.
        depth_clip_control,
        /// Clip distances.
        clip_distances,
        /// The geometry stage.
        geometry,
        /// Several geometry streams.
        geometry_streams,
        /// The tessellation stages.
        tessellation,
        /// Transform feedback.
        transform_feedback,
        /// Ballots and votes, in the stages that have subgroup operations.
        subgroup_ballot,
        /// Shuffles, likewise.
        subgroup_shuffle,
        /// Quad operations in fragment and compute stages.
        subgroup_quad,
        /// Subgroup operations in the fragment stage; compute always has them.
        subgroups_in_fragment,
        /// Subgroup operations in vertex, tessellation and geometry stages.
        subgroups_in_vertex_stages,
        /// A compute pipeline can require full subgroups of a given size.
        subgroup_size_control,
        /// Vulkan's maximal reconvergence: lanes that part surely meet again where their construct ends.
        maximal_reconvergence,
        /// A clock that shaders can read.
        clock,
    }
}

flags! {
    /// Ways round the faults of drivers. But for `omit_fences`, none changes the result on a correct driver.
    Workarounds {
        /// Moves gathers by 1/512 texel, for hosts that round ties the other way.
        nudge_gathers,
        /// Demotes only at the end of the program, for hosts that misread inputs near a demotion.
        defer_demote,
        /// Spells saturation as a minimum and a maximum.
        avoid_clamp,
        /// Spells negation as a subtraction from zero.
        avoid_negation,
        /// Builds a product's high word from 16-bit halves in GLSL, for hosts that fold `umulExtended` wrongly.
        avoid_extended_products,
        /// Reads the front-facing flag through an integer, for hosts that misread it as a boolean.
        front_facing_as_integer,
        /// Picks a vector's component by selects, never by a run-time index.
        avoid_dynamic_vector_index,
        /// Gives loops a way out that is never taken, for hosts whose lanes otherwise lose what they
        /// computed when others iterate on.
        pin_loop_results,
        /// The same, but only in a program that takes the high word of a product, for hosts that
        /// miscompile a sum of those when they can count a loop's iterations.
        pin_loops_with_high_products,
        /// The same, only in a program that has both a compare-and-swap and a switch.
        pin_loops_with_swaps,
        /// Leaves out memory fences, for software drivers that run one as a barrier, which diverged
        /// lanes must not meet. Only for a host that keeps accesses in order anyway.
        omit_fences,
        /// Converts between floats and words only as signed, where a program does both, for hosts that
        /// take one conversion for the other.
        avoid_unsigned_conversions,
        /// Joins nearby float operations into vector ones in GLSL, for hosts whose compile time
        /// follows the number of operations. Translation takes longer.
        bundle_operations,
        /// Calls `fma` through a function in GLSL, for hosts that compile that faster.
        wrap_multiply_adds,
        /// Puts a subgroup barrier after each loop in GLSL, where lanes exchange values, for hosts whose
        /// lanes may otherwise stay apart.
        rejoin_after_loops,
        /// Carries booleans round a loop as words in SPIR-V, for hosts whose compiler crashes on them.
        avoid_loop_booleans,
        /// Gives signed operations signed types in SPIR-V, and uses no unordered comparison, for hosts
        /// that read a module as if it were GLSL.
        signedness_from_types,
        /// Follows slopes to interpolate at an offset, for hosts that would use the centre's w there.
        avoid_offset_interpolation,
        /// Checks the bounds of storage accesses in the shader.
        check_storage_bounds,
        /// Writes zero to enabled clip distances and to a second blend source that the guest leaves alone.
        zero_unwritten_outputs,
    }
}

/// The numeric limits of a host. Counts are for one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Uniform buffers.
    pub uniform_buffers: u32,
    /// Storage buffers.
    pub storage_buffers: u32,
    /// Textures and texture buffers.
    pub textures: u32,
    /// Images and image buffers.
    pub images: u32,
    /// The bytes of one uniform buffer binding.
    pub uniform_buffer_bytes: u32,
    /// The bytes of push constants, for the whole pipeline.
    pub push_constant_bytes: u32,
    /// The bytes of shared memory.
    pub shared_memory_bytes: u32,
    /// What the start of a bound storage range must be a multiple of. The guest's are multiples of 16.
    pub storage_alignment: u32,
    /// The locations of vertex attributes.
    pub vertex_attributes: u32,
    /// The locations that pass from one stage to the next.
    pub varyings: u32,
    /// The threads of a workgroup, in all and along x or y.
    pub workgroup_threads: u32,
    /// The threads of a workgroup along z.
    pub workgroup_depth: u32,
    /// The vertices that one invocation of a geometry stage emits.
    pub geometry_vertices: u32,
    /// The words of all those vertices.
    pub geometry_words: u32,
    /// The fewest lanes that a subgroup may have.
    pub min_subgroup_size: u32,
    /// The most lanes that a subgroup may have.
    pub max_subgroup_size: u32,
}

/// A desktop's, so that a stored profile still opens when a limit has been added.
impl Default for Limits {
    fn default() -> Self {
        Profile::vulkan().limits
    }
}

/// Everything about the host that the output depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The API.
    pub api: Api,
    /// The language.
    pub language: Language,
    /// The minor version of SPIR-V 1.x, from 0 to 6.
    pub spirv_minor_version: u8,
    /// How binding numbers are drawn.
    pub bindings: BindingScheme,
    /// Emulates denormals, NaN bits, signed zeros and fused rounding where the host has no control for them.
    pub exact_floats: bool,
    /// Folds, simplifies and recovers idioms. Turning it off is for finding faults.
    pub optimize: bool,
    /// Carries the names of blocks and resources, and guest addresses, into the output.
    pub debug_names: bool,
    /// What the host has.
    pub features: Features,
    /// How much of it.
    pub limits: Limits,
    /// What its driver gets wrong.
    pub workarounds: Workarounds,
}

impl Profile {
    /// Why no host can be like this, if none can.
    pub fn contradiction(&self) -> Option<&'static str> {
        let Self { features, limits, .. } = self;
        let (is_opengl, is_spirv) = (self.api == Api::OpenGl, self.language == Language::Spirv);
        let has_float_controls = || {
            features.flush_float32_denormals
                || features.preserve_float32_denormals
                || features.preserve_float16_denormals
                || features.preserve_float64_denormals
                || features.preserve_float_specials
                || features.round_to_nearest
        };
        if self.spirv_minor_version > 6 {
            Some("`spirv_minor_version` is at most 6")
        } else if is_opengl && is_spirv && self.spirv_minor_version > 0 {
            Some("OpenGL takes a `spirv_minor_version` of 0")
        } else if is_opengl && (features.device_addresses || features.descriptor_indexing) {
            Some("OpenGL has neither `device_addresses` nor `descriptor_indexing`")
        } else if is_opengl && features.maximal_reconvergence {
            Some("OpenGL has no `maximal_reconvergence`")
        } else if is_opengl && has_float_controls() {
            Some("OpenGL has no float controls")
        } else if is_spirv
            && self.spirv_minor_version < 3
            && (features.subgroup_shuffle || features.subgroup_quad)
        {
            Some("`subgroup_shuffle` and `subgroup_quad` need SPIR-V 1.3")
        } else if !(1..=limits.max_subgroup_size).contains(&limits.min_subgroup_size) {
            Some("`min_subgroup_size` lies between 1 and `max_subgroup_size`")
        } else {
            None
        }
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::vulkan()
    }
}
