//! What the user says of a dump, in options or in a TOML file beside it.

use std::path::PathBuf;

use heaviside::{Dimension, Format, OutputTopology, PipelineState, ProgramKind, Stage};
use heaviside_isa::ProgramHeader;
use serde::{Deserialize, Serialize};

use crate::{Driver, Error, Result};

/// Every key that an [`Overlay`](crate::Overlay) for dumps can change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The stage of code whose file does not tell.
    pub stage: Option<ProgramKind>,
    /// The driver whose conventions the code follows.
    pub driver: Option<Driver>,
    /// For each constant buffer, a file with its contents, relative to the dump's folder. A TOML
    /// file beside the dump can name none outside that folder.
    pub constants: [Option<PathBuf>; 18],
    /// The Zstandard dictionary that the dump is packed with, or an archive that has it.
    pub dictionary: Option<PathBuf>,
    /// Textures and images.
    pub textures: Vec<TextureSetting>,
    /// The parts of a missing program header that code does not settle.
    pub header: HeaderSettings,
    /// The rest of the state.
    #[serde(flatten)]
    pub state: PipelineState,
}

impl Settings {
    /// Refuses a number past the hardware's, of which a program header would keep only the low bits.
    pub(crate) fn check(&self) -> Result<()> {
        let HeaderSettings { color_targets, output_vertices, invocations, .. } = self.header;
        let bounded = [
            ("color_targets", color_targets.map(u32::from), ProgramHeader::COLOR_TARGETS),
            ("output_vertices", output_vertices, 1024),
            ("invocations", invocations, 32),
            ("local_memory_size", Some(self.state.local_memory_size), 512 << 10),
        ];
        match bounded.into_iter().find(|&(_, value, most)| value > Some(most)) {
            Some((key, _, most)) => Err(Error::malformed(format!("`{key}` is at most {most}"))),
            None => Ok(()),
        }
    }
}

/// The type of one texture or image.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextureSetting {
    /// The stage that uses it; all, if there is none.
    pub stage: Option<Stage>,
    /// The constant buffer that holds its handle; that of bound textures, if there is none.
    pub bank: Option<u8>,
    /// Where in it.
    pub offset: u16,
    /// Its shape.
    pub dimension: Dimension,
    /// Its format.
    pub format: Format,
    /// Whether coordinates count texels.
    #[serde(default)]
    pub unnormalized: bool,
}

/// Fields for a program header that is inferred.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct HeaderSettings {
    /// Fragment: how many colour targets are written.
    pub color_targets: Option<u8>,
    /// Fragment: whether the depth is written.
    pub writes_depth: Option<bool>,
    /// Tessellation control: the control points written. Geometry: the most vertices emitted.
    pub output_vertices: Option<u32>,
    /// Geometry: the primitive emitted.
    pub output_topology: Option<OutputTopology>,
    /// Geometry: the invocations for each primitive.
    pub invocations: Option<u32>,
}
