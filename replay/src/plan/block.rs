//! The block that a renderer with a layout keeps for all the stages of a pipeline.

use heaviside::{
    Binding, BindingKind, BlockWord, RendererBlock, ResourceTable, Shader, Source, Stage,
    SupportValue, TextureScales,
};

use super::Planner;

/// What the words hold that nothing is put in, so that a shader which reads one goes wrong.
const UNSET: f32 = 7777.0;

impl Planner<'_> {
    /// The words of the block for one pass.
    pub fn renderer_block(&self, block: &RendererBlock, shaders: &[Shader]) -> Vec<u32> {
        let mut words = vec![UNSET.to_bits(); usize::from(block.bytes).div_ceil(4)];
        let tables = || shaders.iter().map(|shader| &shader.resources);
        if let Some(scales) = block.texture_scales {
            self.put_scales(scales, tables(), &mut words);
        }
        for table in tables() {
            for &value in &table.renderer_values {
                let Some(BlockWord { offset, numerator }) = place(block, table.stage, value) else {
                    continue;
                };
                let bits = self.support_word(table.guest_stage(), value);
                words[usize::from(offset / 4)] =
                    numerator.map_or(bits, |it| (f32::from(it) / f32::from_bits(bits)).to_bits());
            }
        }
        words
    }

    fn put_scales<'a>(
        &self,
        scales: TextureScales,
        tables: impl Iterator<Item = &'a ResourceTable> + Clone,
        words: &mut [u32],
    ) {
        use BindingKind::*;
        let of_kind = |table: &'a ResourceTable, kind| {
            let bindings = table.bindings.iter().filter(move |binding| binding.kind == kind);
            bindings.map(move |binding| (binding, self.scale(table.guest_stage(), binding)))
        };
        match scales {
            TextureScales::Bits { texture_offset, texture_bits, image_offset, image_bits } => {
                for (kind, offset, bits) in
                    [(Texture, texture_offset, texture_bits), (Image, image_offset, image_bits)]
                {
                    let words = &mut words[usize::from(offset / 4)..][..bits.div_ceil(32).into()];
                    words.fill(0);
                    let bindings = tables.clone().flat_map(|table| of_kind(table, kind));
                    for (bit, (_, scale)) in bindings.take(bits.into()).enumerate() {
                        words[bit / 32] |= u32::from(scale != 1.0) << (bit % 32);
                    }
                }
            }
            TextureScales::Rows { first_row, rows, fragment_rows } => {
                let of_stage = |stage| {
                    let kinds = [TextureBuffer, Texture, ImageBuffer, Image];
                    (tables.clone().filter(move |table| table.stage == stage))
                        .flat_map(move |table| {
                            kinds.into_iter().flat_map(move |kind| of_kind(table, kind))
                        })
                        .filter(|(binding, _)| binding.count == 1)
                };
                words[usize::from(fragment_rows / 4)] = of_stage(Stage::Fragment).count() as u32;
                // A fragment stage's scale may be negative, which asks for a smoothing that is optional.
                let scales = (of_stage(Stage::Fragment).map(|(_, scale)| -scale)).chain(
                    [Stage::Vertex, Stage::Compute].into_iter().flat_map(of_stage).map(|it| it.1),
                );
                let starts = words[usize::from(first_row / 4)..].iter_mut().step_by(4);
                starts
                    .zip(scales)
                    .take(rows.into())
                    .for_each(|(word, scale)| *word = scale.to_bits());
            }
            _ => {}
        }
    }

    fn scale(&self, stage: Stage, binding: &Binding) -> f32 {
        let Source::Handle { location, .. } = binding.source else { return 1.0 };
        f32::from_bits(self.support_word(stage, SupportValue::TextureScale(location)))
    }
}

fn place(block: &RendererBlock, stage: Stage, value: SupportValue) -> Option<BlockWord> {
    use SupportValue::*;
    let offset = match value {
        RenderScale => return block.render_scale,
        RenderWidth => return block.render_width,
        RenderHeight if stage == Stage::Fragment => return block.flip_height,
        RenderHeight => return block.render_height,
        AlphaReference => return block.alpha_reference,
        PointSize => return block.point_size,
        TessellationLevel(level) => block.tessellation_levels? + 4 * u16::from(level),
        BaseInstance => block.base_instance?,
        SampleCount => block.sample_count?,
        DrawnLayer => block.drawn_layer?,
        DrawnViewport => block.drawn_viewport?,
        StorageRemainder(_) | TextureScale(_) => return None,
    };
    Some(BlockWord::at(offset))
}
