//! Binding numbers that are set aside in advance.

use serde::{Deserialize, Serialize};

use super::BlockBuffer;

/// The numbers of one kind of binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BindingRange {
    /// The descriptor set.
    pub set: u8,
    /// The first number of the stage at position 0.
    pub first: u16,
    /// How many numbers a stage has.
    pub count: u16,
    /// How far on those of the next position start.
    pub stride: u16,
}

impl BindingRange {
    /// The first number of the stage at a position.
    pub fn start(&self, position: u8) -> u32 {
        u32::from(self.first) + u32::from(position) * u32::from(self.stride)
    }
}

/// The numbers of every kind. A kind that is left out has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BindingRanges {
    /// The positions of the vertex, control, evaluation, geometry and fragment stages. That of compute is 0.
    pub positions: [u8; 5],
    /// Uniform buffers. Where a stage has 18 or more, a bank takes its own number among them.
    pub uniform_buffer: BindingRange,
    /// Storage buffers.
    pub storage_buffer: BindingRange,
    /// Textures.
    pub texture: BindingRange,
    /// Texture buffers.
    pub texture_buffer: BindingRange,
    /// Images.
    pub image: BindingRange,
    /// Image buffers.
    pub image_buffer: BindingRange,
    /// Arrays of textures and of samplers. All stages share these numbers, so `stride` is not used.
    pub texture_array: BindingRange,
    /// Arrays of images, likewise.
    pub image_array: BindingRange,
}

impl Default for BindingRanges {
    fn default() -> Self {
        let none = BindingRange::default();
        Self {
            positions: [0, 1, 2, 3, 4],
            uniform_buffer: none,
            storage_buffer: none,
            texture: none,
            texture_buffer: none,
            image: none,
            image_buffer: none,
            texture_array: none,
            image_array: none,
        }
    }
}

impl BindingRanges {
    /// Whether a number lies in two ranges, or is that of the renderer's block too.
    pub(super) fn overlap(&self, block: Option<BlockBuffer>) -> bool {
        let of_stages = [
            self.uniform_buffer,
            self.storage_buffer,
            self.texture,
            self.texture_buffer,
            self.image,
            self.image_buffer,
        ];
        let block = block.map_or_else(Default::default, |BlockBuffer { set, binding }| {
            BindingRange { set, first: binding, count: 1, stride: 0 }
        });
        let placed = (of_stages.into_iter().flat_map(|range| self.positions.map(|at| (range, at))))
            .chain([self.texture_array, self.image_array, block].map(|range| (range, 0)));
        let mut spans = [(0, 0, 0); 6 * 5 + 3];
        for (span, (range, at)) in spans.iter_mut().zip(placed.filter(|it| it.0.count > 0)) {
            *span = (range.set, range.start(at), range.start(at) + u32::from(range.count));
        }
        spans.sort_unstable();
        spans.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].2 > pair[1].1)
    }
}
