//! The support values that a guest gives with its state, for a renderer that has no place for them.

use std::hash::{Hash, Hasher};

use heaviside_ir::SupportValue;
use serde::{Deserialize, Serialize};

/// A float that equals another when their bits do.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FloatBits(pub f32);

impl PartialEq for FloatBits {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for FloatBits {}

impl Hash for FloatBits {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// The [support values](SupportValue) of a draw, as far as they are known. One is read only where
/// the profile's [`Layout`](heaviside_profile::Layout) has no place for it. It is then built into the
/// shader, so another value makes another variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DrawConstants {
    /// The reference of the alpha test.
    pub alpha_reference: Option<FloatBits>,
    /// The state's point size.
    pub point_size: Option<FloatBits>,
    /// The guest's width and height of the render area.
    pub render_area: Option<[FloatBits; 2]>,
    /// The host size of the render targets, divided by the guest's.
    pub render_scale: Option<FloatBits>,
    /// The same of every texture that is scaled, for a renderer that says only which ones are.
    pub texture_scale: Option<FloatBits>,
    /// The four outer and two inner levels of tessellation without a control stage.
    pub tessellation_levels: Option<[FloatBits; 6]>,
    /// The first instance of the draw.
    pub base_instance: Option<u32>,
    /// The samples in each pixel of the render targets.
    pub sample_count: Option<u32>,
}

impl DrawConstants {
    /// The bits of a value, or else the field of the state that lacks it.
    pub(crate) fn bits(&self, value: SupportValue) -> Result<u32, &'static str> {
        use SupportValue::*;
        let float = |float: Option<FloatBits>| float.map(|it| it.0.to_bits());
        let area = |axis: usize| float(self.render_area.map(|area| area[axis]));
        match value {
            AlphaReference => float(self.alpha_reference).ok_or("draw_constants.alpha_reference"),
            PointSize => float(self.point_size).ok_or("draw_constants.point_size"),
            RenderWidth => area(0).ok_or("draw_constants.render_area"),
            RenderHeight => area(1).ok_or("draw_constants.render_area"),
            RenderScale => float(self.render_scale).ok_or("draw_constants.render_scale"),
            TextureScale(_) => float(self.texture_scale).ok_or("draw_constants.texture_scale"),
            TessellationLevel(level) => {
                float(self.tessellation_levels.map(|levels| levels[usize::from(level)]))
                    .ok_or("draw_constants.tessellation_levels")
            }
            BaseInstance => self.base_instance.ok_or("draw_constants.base_instance"),
            SampleCount => self.sample_count.ok_or("draw_constants.sample_count"),
            StorageRemainder(_) | DrawnLayer | DrawnViewport => Err("draw_constants"),
        }
    }
}
