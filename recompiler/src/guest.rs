//! The narrow interface through which a translation learns about the guest.

use heaviside_ir::{Dimension, Format, HandleLocation, Stage};
use serde::{Deserialize, Serialize};

use crate::PipelineState;

/// One of the programs that a guest pipeline can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each is the program of the stage of that name")]
pub enum ProgramKind {
    /// An optional first half of the vertex stage, which runs before `Vertex`.
    VertexA,
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

impl ProgramKind {
    /// Every kind, in pipeline order.
    pub const ALL: [Self; 7] = {
        use ProgramKind::*;
        [VertexA, Vertex, TessControl, TessEval, Geometry, Fragment, Compute]
    };

    /// The host stage that it becomes, or becomes part of.
    pub const fn stage(self) -> Stage {
        Stage::ALL[(self as usize).saturating_sub(1)]
    }

    /// The bytes of program header before its code.
    pub const fn header_bytes(self) -> u32 {
        if matches!(self, Self::Compute) { 0 } else { 0x50 }
    }
}

impl From<Stage> for ProgramKind {
    fn from(stage: Stage) -> Self {
        Self::ALL[stage as usize + 1]
    }
}

/// What the guest's descriptor says of a texture or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TextureInfo {
    /// Its shape.
    pub dimension: Dimension,
    /// Its format.
    pub format: Format,
    /// Whether coordinates count texels instead of running from 0 to 1.
    #[serde(default)]
    pub unnormalized: bool,
    /// Whether it has several samples for each texel.
    #[serde(default)]
    pub multisample: bool,
    /// Whether `multisample` says nothing, so that the instruction decides.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub samples_unknown: bool,
}

impl TextureInfo {
    /// A single-sample texture with normalised coordinates.
    pub const fn new(dimension: Dimension, format: Format) -> Self {
        Self { dimension, format, unnormalized: false, multisample: false, samples_unknown: false }
    }

    /// The same, with coordinates that count texels or not.
    pub const fn with_unnormalized(self, unnormalized: bool) -> Self {
        Self { unnormalized, ..self }
    }

    /// The same, with several samples for each texel or one.
    pub const fn with_multisample(self, multisample: bool) -> Self {
        Self { multisample, samples_unknown: false, ..self }
    }

    /// The same, for a guest that cannot tell how many samples it has. It then has several for a
    /// fetch that names a sample, and one for any other access.
    pub const fn with_unknown_samples(self) -> Self {
        Self { multisample: false, samples_unknown: true, ..self }
    }

    /// Whether it has several samples, given what the access expects.
    pub(crate) const fn has_samples(self, is_expected: bool) -> bool {
        if self.samples_unknown { is_expected } else { self.multisample }
    }
}

/// The guest GPU, at one draw or dispatch.
///
/// It is called only on the thread that asked for a translation, and before that call returns.
/// The answers that were used come back as the translation's [`Key`](crate::Key).
pub trait Guest {
    /// Where a program starts in the guest's code region, or `None` if the pipeline has no such
    /// program. Absolute jumps count from the same base.
    fn program_address(&self, program: ProgramKind) -> Option<u32>;

    /// Copies a program's bytes, from `offset` after its start, and says how many. A graphics program
    /// starts with its header. Its length need not be known: copy less only where memory ends.
    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize;

    /// As [`Guest::read_code`], for bytes that are asked for in advance and may lie past the
    /// program's end. It may copy fewer, or none. A guest that overrides it gets `read_code` only
    /// for bytes that were not copied here, up to one that control may reach.
    fn read_ahead(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.read_code(program, offset, buffer)
    }

    /// A word of one of a stage's constant buffers, or `None` if it is not known.
    /// Only jump tables and the [literal bank](crate::PipelineState::literal_bank) are asked for.
    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32>;

    /// The texture or image whose handle lies there, or `None` if it is not known. The instruction
    /// then decides the shape, and texels are taken to be floats.
    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo>;

    /// The rest of the state.
    fn state(&self) -> &PipelineState;
}
