//! The support block: values that change from draw to draw, and so must never make a variant.

use serde::{Deserialize, Serialize};

use crate::{ConstantAddress, HandleLocation};

/// One 32-bit word of a support block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SupportValue {
    /// `u32`: bytes from the start of the range bound for this storage descriptor to the guest's
    /// address. It is not zero where the host's alignment forced the range to start earlier.
    StorageRemainder(ConstantAddress),
    /// `f32`: the host size of this texture or image, divided by the guest's.
    TextureScale(HandleLocation),
    /// `f32`: the host size of the render targets, divided by the guest's.
    RenderScale,
    /// `f32`: the guest's width of the render area.
    RenderWidth,
    /// `f32`: the guest's height of the render area.
    RenderHeight,
    /// `f32`: the reference of the alpha test.
    AlphaReference,
    /// `f32`: the fixed point size.
    PointSize,
    /// `u32`: the first instance of the draw, on a host without draw parameters.
    BaseInstance,
    /// `u32`: the samples in each pixel of the render targets.
    SampleCount,
    /// `f32`: a level for tessellation without a control stage: 0 to 3 are the outer, 4 and 5 the inner.
    TessellationLevel(u8),
    /// `u32`: the layer that is attached, in a draw that is [repeated](crate::Work::Draw) for each.
    DrawnLayer,
    /// `u32`: the guest's viewport that stands in viewport 0, in a draw that is repeated for each.
    DrawnViewport,
}

/// The embedder's values for one stage of one draw. The defaults suit a single-sample draw
/// from instance 0 in which nothing is scaled.
pub trait DrawValues {
    /// See [`SupportValue::StorageRemainder`].
    fn storage_remainder(&self, descriptor: ConstantAddress) -> u32;

    /// See [`SupportValue::RenderWidth`] and [`SupportValue::RenderHeight`].
    fn render_area(&self) -> [f32; 2];

    /// See [`SupportValue::AlphaReference`].
    fn alpha_reference(&self) -> f32;

    /// See [`SupportValue::PointSize`].
    fn point_size(&self) -> f32;

    /// See [`SupportValue::TextureScale`].
    fn texture_scale(&self, _texture: &HandleLocation) -> f32 {
        1.0
    }

    /// See [`SupportValue::RenderScale`].
    fn render_scale(&self) -> f32 {
        1.0
    }

    /// See [`SupportValue::BaseInstance`].
    fn base_instance(&self) -> u32 {
        0
    }

    /// See [`SupportValue::SampleCount`].
    fn sample_count(&self) -> u32 {
        1
    }

    /// See [`SupportValue::TessellationLevel`].
    fn tessellation_level(&self, _level: u8) -> f32 {
        1.0
    }

    /// See [`SupportValue::DrawnLayer`].
    fn drawn_layer(&self) -> u32 {
        0
    }

    /// See [`SupportValue::DrawnViewport`].
    fn drawn_viewport(&self) -> u32 {
        0
    }
}

/// A stage's support block: little-endian words with no padding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SupportBlock {
    /// The byte offset in the push constants. With `None`, the block is the uniform buffer whose
    /// source is [`Source::Support`](crate::Source::Support).
    pub push_constant_offset: Option<u32>,
    /// What each word holds.
    pub values: Vec<SupportValue>,
}

impl SupportBlock {
    /// The words of the block for one draw.
    pub fn fill<'a>(&'a self, draw: &'a impl DrawValues) -> impl ExactSizeIterator<Item = u32> {
        self.values.iter().map(|value| match value {
            SupportValue::StorageRemainder(descriptor) => draw.storage_remainder(*descriptor),
            SupportValue::TextureScale(texture) => draw.texture_scale(texture).to_bits(),
            SupportValue::RenderScale => draw.render_scale().to_bits(),
            SupportValue::RenderWidth => draw.render_area()[0].to_bits(),
            SupportValue::RenderHeight => draw.render_area()[1].to_bits(),
            SupportValue::AlphaReference => draw.alpha_reference().to_bits(),
            SupportValue::PointSize => draw.point_size().to_bits(),
            SupportValue::BaseInstance => draw.base_instance(),
            SupportValue::SampleCount => draw.sample_count(),
            SupportValue::TessellationLevel(level) => draw.tessellation_level(*level).to_bits(),
            SupportValue::DrawnLayer => draw.drawn_layer(),
            SupportValue::DrawnViewport => draw.drawn_viewport(),
        })
    }
}
