//! The layouts of existing renderers.

use super::{
    BindingRange, BindingRanges, BlockBuffer, BlockWord, Layout, RendererBlock, Supplies,
    TextureScales,
};

impl Layout {
    /// The names that [`Layout::named`] takes.
    pub const NAMES: [&str; 2] = ["yuzu", "ryujinx"];

    /// A built-in layout.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "yuzu" => Some(Self::yuzu()),
            "ryujinx" => Some(Self::ryujinx()),
            _ => None,
        }
    }

    /// The renderers of yuzu and its descendants: one counter, and their own push constants.
    pub fn yuzu() -> Self {
        let block = RendererBlock {
            bytes: 28,
            render_scale: Some(BlockWord { offset: 24, numerator: Some(1) }),
            // The renderer writes these over the textures' bits, when a shader reads them.
            render_width: Some(BlockWord::at(0)),
            render_height: Some(BlockWord::at(4)),
            texture_scales: Some(TextureScales::Bits {
                texture_offset: 0,
                texture_bits: 128,
                image_offset: 16,
                image_bits: 64,
            }),
            ..Default::default()
        };
        Self { upper_left_domain: true, ranges: None, block: Some(block), supplies: Supplies::NONE }
    }

    /// Ryujinx's renderers: a set for each of four kinds, and one support buffer at binding 0.
    pub fn ryujinx() -> Self {
        let range = |set, first, count, stride| BindingRange { set, first, count, stride };
        let ranges = BindingRanges {
            positions: [0, 3, 4, 2, 1],
            uniform_buffer: range(0, 1, 18, 18),
            storage_buffer: range(1, 0, 16, 16),
            texture: range(2, 0, 64, 128),
            texture_buffer: range(2, 64, 64, 128),
            image: range(3, 0, 16, 32),
            image_buffer: range(3, 16, 16, 32),
            texture_array: range(2, 640, 320, 0),
            image_array: range(3, 160, 80, 0),
        };
        let block = RendererBlock {
            buffer: Some(BlockBuffer { set: 0, binding: 0 }),
            bytes: 1392,
            hidden_from_middle_stages: true,
            render_width: Some(BlockWord { offset: 144, numerator: Some(2) }),
            render_height: Some(BlockWord { offset: 148, numerator: Some(2) }),
            flip_height: Some(BlockWord::at(164)),
            render_scale: Some(BlockWord::at(192)),
            texture_scales: Some(TextureScales::Rows {
                first_row: 208,
                rows: 72,
                fragment_rows: 176,
            }),
            ..Default::default()
        };
        let supplies = Supplies {
            pools: true,
            constant_samplers: true,
            r32_sint_views: true,
            unscaled_textures: true,
            ..Supplies::NONE
        };
        Self { upper_left_domain: true, ranges: Some(ranges), block: Some(block), supplies }
    }
}
