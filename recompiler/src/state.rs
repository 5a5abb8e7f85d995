//! The guest state that a translation may ask for.

use heaviside_ir::{ComponentType, ConstantAddress, InputTopology, Tessellation};
use serde::{Deserialize, Serialize};

use crate::DrawConstants;

/// How a vertex attribute reaches the shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttributeType {
    /// As floats, normalised formats included.
    #[default]
    Float,
    /// As unsigned integers.
    Uint,
    /// As signed integers.
    Sint,
    /// As unsigned integers converted to floats.
    UnsignedScaled,
    /// As signed integers converted to floats.
    SignedScaled,
    /// Not at all: it reads as (0, 0, 0, 1).
    Disabled,
}

impl AttributeType {
    /// The type that the shader sees, unless the attribute is disabled.
    pub const fn component_type(self) -> Option<ComponentType> {
        match self {
            Self::Float | Self::UnsignedScaled | Self::SignedScaled => Some(ComponentType::Float),
            Self::Uint => Some(ComponentType::Uint),
            Self::Sint => Some(ComponentType::Sint),
            Self::Disabled => None,
        }
    }
}

/// A test of a value against a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

/// What transform feedback records in one buffer.
#[derive(Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeedbackBuffer {
    /// The geometry stream recorded.
    pub stream: u8,
    /// Bytes from one vertex to the next.
    pub stride: u16,
    /// For each word of a vertex, the attribute address divided by 4. 0 or 0xff skips the word.
    pub attributes: Vec<u8>,
}

// A derived `clone_from` would allocate anew.
impl Clone for FeedbackBuffer {
    fn clone(&self) -> Self {
        Self { attributes: self.attributes.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        (self.stream, self.stride) = (source.stream, source.stride);
        self.attributes.clone_from(&source.attributes);
    }
}

/// Where the guest's driver keeps the parameters of a draw, for the vertex stage to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DrawParameters {
    /// The base vertex.
    pub base_vertex: ConstantAddress,
    /// The base instance.
    pub base_instance: ConstantAddress,
    /// The index of the draw in a multi-draw.
    pub draw_index: ConstantAddress,
}

/// A run of 16-byte storage descriptors in a constant buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescriptorTable {
    /// The first one.
    pub first: ConstantAddress,
    /// How many there are.
    pub count: u16,
}

/// The state of a draw or a dispatch. Only the parts that a translation reads enter its key.
///
/// Arrays of six have an entry for each [`Stage`](crate::Stage).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PipelineState {
    /// The constant buffer that holds the handles of bound textures: 2 with NVN, 0 with deko3d.
    pub texture_handle_bank: u8,
    /// The constant buffer whose contents ship with the code, and so may be folded: 1 with both.
    pub literal_bank: Option<u8>,
    /// Where the driver keeps draw parameters that must come from the host, as in an indirect draw.
    pub draw_parameters: Option<DrawParameters>,
    /// Where the driver keeps each stage's storage descriptors: the ranges that an address which
    /// cannot be traced is searched in, on a host without device addresses.
    pub storage_descriptors: [Option<DescriptorTable>; 6],
    /// The generic address at which shared memory appears.
    pub shared_window: Option<u32>,
    /// The generic address at which local memory appears.
    pub local_window: Option<u32>,
    /// The bytes bound to each of a stage's 18 constant buffers, 0 for one that is unbound.
    /// Read only by programs that pick a buffer or a handle at run time. `None` if not known.
    pub bank_sizes: [Option<[u32; 18]>; 6],
    /// The number of entries of the texture pool, or 0 if not known.
    pub texture_pool_size: u32,
    /// The number of entries of the sampler pool, or 0 if not known.
    pub sampler_pool_size: u32,

    /// Compute: the size of a workgroup.
    pub workgroup_size: [u32; 3],
    /// Compute: the bytes of shared memory.
    pub shared_memory_size: u32,
    /// Compute: the bytes of local memory for each thread. Other stages have it in their header.
    pub local_memory_size: u32,

    /// The type of each vertex attribute.
    pub attribute_types: [AttributeType; 32],
    /// The primitive that reaches the geometry stage, or the rasteriser if there is none.
    pub input_topology: InputTopology,
    /// The tessellator's mode.
    pub tessellation: Tessellation,
    /// A bit for each attribute word that a passthrough geometry program does not forward.
    pub passthrough_skip_mask: [u32; 8],
    /// What transform feedback records in each buffer; empty when it is off.
    pub transform_feedback: Vec<FeedbackBuffer>,
    /// A bit for each enabled clip distance; `None` enables those that the program writes.
    pub clip_distances: Option<u8>,
    /// A bit for each distance that is enabled and culls, whatever `clip_distances` says of it: a
    /// primitive is dropped if it is negative at every vertex.
    pub cull_distances: u8,
    /// Whether clip-space depth runs from minus w, not from zero.
    pub depth_from_minus_one: bool,
    /// Whether positions are already in pixels, the viewport transform being off.
    pub viewport_transform_off: bool,
    /// Whether the point size comes from the state even where the program gives one.
    pub fixed_point_size: bool,
    /// Whether Y is negated, which flips the Y-direction register and the fragment position.
    pub y_negate: bool,
    /// Whether targets and textures may be bound at another resolution than the guest's.
    pub resolution_scaling: bool,

    /// The type of each colour target, or `None` where none is bound.
    pub target_types: [Option<ComponentType>; 8],
    /// A bit for each colour target whose channels lie in BGRA order.
    pub bgra_targets: u8,
    /// Whether depth and stencil tests run before the fragment program.
    pub early_fragment_tests: bool,
    /// The alpha test, if it is on.
    pub alpha_test: Option<Comparison>,
    /// Whether the second colour output is a blend source.
    pub dual_source_blending: bool,
    /// Whether alpha becomes coverage through a dither pattern.
    pub alpha_to_coverage_dither: bool,
    /// Whether a primitive that faces away takes the back colours in place of the front ones.
    pub two_sided_color: bool,
    /// Whether the shade model is flat: the colours are those of the provoking vertex.
    pub flat_shading: bool,

    /// The support values, for a layout that has no place for some.
    pub draw_constants: DrawConstants,
}
