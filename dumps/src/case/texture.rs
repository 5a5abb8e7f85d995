//! The textures and samplers of a case.

use heaviside::{Comparison, Dimension, Format};
use serde::{Deserialize, Serialize};

use super::{Blob, description::one};

/// An entry of the texture pool.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texture {
    /// Its place in the pool.
    pub index: u32,
    /// Its shape.
    #[serde(rename = "type")]
    pub dimension: Dimension,
    /// Its format.
    pub format: Format,
    /// Width, height, and depth or layers. A cube counts six layers.
    pub size: [u32; 3],
    /// The number of mipmap levels.
    #[serde(default = "one")]
    pub levels: u32,
    /// The samples of each texel.
    #[serde(default = "one")]
    pub samples: u32,
    /// Whether the guest's coordinates count texels.
    #[serde(default)]
    pub unnormalized: bool,
    /// Its size, which is the host's, divided by the size that the guest believes it has.
    #[serde(default = "one")]
    pub scale: f32,
    /// Level after level or sample after sample, each layer after layer, rows tightly packed.
    pub data: Blob,
}

impl Texture {
    /// A plain texture of one level, at index 0 and with no data yet.
    pub fn new(dimension: Dimension, format: Format, size: [u32; 3]) -> Self {
        let data = Blob::default();
        Self {
            index: 0,
            dimension,
            format,
            size,
            levels: 1,
            samples: 1,
            unnormalized: false,
            scale: 1.0,
            data,
        }
    }
}

/// An entry of the sampler pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampler {
    /// Its place in the pool.
    pub index: u32,
    /// How it filters within a level.
    pub filter: Filter,
    /// How it filters between levels.
    pub mip: MipFilter,
    /// What lies past the edges.
    pub wrap: Wrap,
    /// The depth comparison.
    pub compare: Option<Comparison>,
}

/// Filtering within a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// Filtering between levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum MipFilter {
    #[default]
    None,
    Nearest,
    Linear,
}

/// What lies past the edges of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}
