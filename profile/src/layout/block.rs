//! The block of values that a renderer keeps up to date for its shaders.

use serde::{Deserialize, Serialize};

/// The uniform buffer that holds a renderer's block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockBuffer {
    /// The descriptor set, which OpenGL ignores.
    pub set: u8,
    /// The binding number.
    pub binding: u16,
}

/// The place of a float in a renderer's block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockWord {
    /// Bytes from the start of the block.
    pub offset: u16,
    /// If there is one, the word holds this number divided by the value.
    pub numerator: Option<u8>,
}

impl BlockWord {
    /// A word that holds the value itself.
    pub const fn at(offset: u16) -> Self {
        Self { offset, numerator: None }
    }
}

/// How a renderer's block says which textures and images are scaled. Offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum TextureScales {
    /// A bit for each binding of a texture, and one for each of an image, counted through the stages
    /// of the pipeline. Texel buffers have none. The state gives the scale of those that are set.
    Bits {
        /// The offset of the textures' bits.
        texture_offset: u16,
        /// How many there are.
        texture_bits: u16,
        /// The offset of the images' bits.
        image_offset: u16,
        /// How many there are.
        image_bits: u16,
    },
    /// A float every 16 bytes, whose sign does not count: a stage's texture buffers and textures, and
    /// then its image buffers and images. Arrays have none. Those of a vertex stage follow those of
    /// the fragment stage, and the stages between have none.
    Rows {
        /// The offset of the first.
        first_row: u16,
        /// How many there are.
        rows: u16,
        /// The offset of the integer that says how many the fragment stage has.
        fragment_rows: u16,
    },
}

/// Where a renderer keeps each support value. Offsets are in bytes.
///
/// A value that has no place is taken from the guest's state, and built into the shader. A storage
/// range must start at the guest's address, rounded down to the profile's `storage_alignment`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RendererBlock {
    /// Its uniform buffer. Without one it starts the push constants, and a host that has none has no block.
    pub buffer: Option<BlockBuffer>,
    /// Its size.
    pub bytes: u16,
    /// Whether the tessellation and geometry stages cannot read it.
    pub hidden_from_middle_stages: bool,
    /// The scale of the render targets.
    pub render_scale: Option<BlockWord>,
    /// The width of the render area, for positions that are in pixels.
    pub render_width: Option<BlockWord>,
    /// Its height, likewise.
    pub render_height: Option<BlockWord>,
    /// Its height, for a fragment stage whose Y is negated.
    pub flip_height: Option<BlockWord>,
    /// The reference of the alpha test.
    pub alpha_reference: Option<BlockWord>,
    /// The state's point size.
    pub point_size: Option<BlockWord>,
    /// The first of six floats: the outer and then the inner tessellation levels.
    pub tessellation_levels: Option<u16>,
    /// The first instance of the draw.
    pub base_instance: Option<u16>,
    /// The samples in each pixel.
    pub sample_count: Option<u16>,
    /// The layer of an emulated draw that is repeated for each.
    pub drawn_layer: Option<u16>,
    /// The viewport, likewise.
    pub drawn_viewport: Option<u16>,
    /// The scales of textures and images.
    pub texture_scales: Option<TextureScales>,
}

impl RendererBlock {
    /// Whether the word at an offset holds bits of [`TextureScales::Bits`].
    pub fn has_scale_bits_at(&self, offset: u16) -> bool {
        let covers =
            |(first, bytes)| offset.checked_sub(first).is_some_and(|it| u32::from(it) < bytes);
        matches!(self.texture_scales, Some(TextureScales::Bits { .. }))
            && self.scale_spans().into_iter().any(covers)
    }

    /// The offset and the bytes of each part of `texture_scales`.
    fn scale_spans(&self) -> [(u16, u32); 2] {
        match self.texture_scales {
            None => [(0, 0); 2],
            Some(TextureScales::Bits {
                texture_offset,
                texture_bits,
                image_offset,
                image_bits,
            }) => [(texture_offset, texture_bits), (image_offset, image_bits)]
                .map(|(offset, bits)| (offset, 4 * u32::from(bits.div_ceil(32)))),
            Some(TextureScales::Rows { first_row, rows, fragment_rows }) => {
                [(first_row, 16 * u32::from(rows)), (fragment_rows, 4)]
            }
        }
    }

    pub(super) fn contradiction(&self) -> Option<&'static str> {
        let floats = [
            self.render_scale,
            self.render_width,
            self.render_height,
            self.flip_height,
            self.alpha_reference,
            self.point_size,
        ];
        let integers =
            [self.base_instance, self.sample_count, self.drawn_layer, self.drawn_viewport];
        let words = floats.into_iter().flatten().map(|word| word.offset);
        let mut spans = (words.chain(integers.into_iter().flatten()).map(|offset| (offset, 4)))
            .chain(self.tessellation_levels.map(|offset| (offset, 6 * 4)))
            .chain(self.scale_spans());
        let fits = |(offset, bytes): (u16, u32)| {
            offset % 4 == 0 && u32::from(offset) + bytes <= self.bytes.into()
        };
        match self.texture_scales {
            _ if !spans.all(fits) => Some(
                "each place in the layout's block is a multiple of 4, and lies within its `bytes`",
            ),
            Some(TextureScales::Bits { .. }) if self.buffer.is_some() => {
                Some("`texture_scales` as bits need a block in the push constants")
            }
            Some(TextureScales::Rows { first_row, .. })
                if self.buffer.is_none() || first_row % 16 != 0 =>
            {
                Some("`texture_scales` as rows start at a multiple of 16 in a uniform buffer")
            }
            _ => None,
        }
    }
}
