//! Filling multisample textures. No API copies into one, so each sample is drawn: a point for each
//! texel, under a sample mask, one layer at a time.

use heaviside::{
    AttributeType, Bindings, Compiler, ComponentType, Format, InputTopology, OutputTopology,
    ProgramKind, ProgramSnapshot, Shader, Snapshot,
};
use heaviside_dumps::case::Topology;

use super::{Planner, Result};
use crate::Error;
use crate::job::{Attribute, ColorTarget, Draw, Image, Pass, Work};

/// Attribute 0 is the position. Attribute 1 is the texel.
const VERTEX: &str = "
    .stage vertex; .input generic0, generic1; .output position, point_size, generic0
    ALD.128 R0, a[0x80]; AST.128 a[0x70], R0; AST a[0x6c], R3
    ALD.128 R0, a[0x90]; AST.128 a[0x80], R0; EXIT";

const FRAGMENT: &str = "
    .stage fragment; .input generic0 flat; .color 0 rgba
    IPA.CONSTANT R0, a[0x80], RZ; IPA.CONSTANT R1, a[0x84], RZ
    IPA.CONSTANT R2, a[0x88], RZ; IPA.CONSTANT R3, a[0x8c], RZ; EXIT";

impl Planner<'_> {
    /// Adds the passes that put the data, sample after sample, into an image.
    pub fn fill_samples(&mut self, index: usize, data: &[u8]) -> Result<()> {
        let image = self.job.images[index].clone();
        let [width, height, layers] = image.size;
        let format = if image.is_depth() { Format::R32Float } else { image.format };
        let shaders = self.point_shaders(&image)?;
        let modules = self.modules(&shaders)?;
        for (texels, part) in data.chunks(image.base_bytes() / layers as usize).zip(0..) {
            let (sample, layer) = (part / layers, part % layers);
            let points = texels.chunks(format.bytes() as usize).zip(0..).map(|(texel, number)| {
                let centre =
                    |at: u32, length: u32| (2 * (at % length) + 1) as f32 / length as f32 - 1.0;
                let depth =
                    if image.is_depth() { bytemuck::pod_read_unaligned(texel) } else { 0.0 };
                [centre(number, width), centre(number / width, height), depth, 1.0]
            });
            let points: Vec<_> = points.collect();
            let mut attribute = |location, format: Format, data: &[u8]| {
                let (buffer, stride) = (self.add_padded(data)?.buffer, format.bytes());
                Ok(Attribute {
                    location,
                    buffer,
                    stride,
                    format,
                    scaled: false,
                    per_instance: false,
                })
            };
            let attributes = [
                attribute(0, Format::Rgba32Float, bytemuck::cast_slice(&points)),
                attribute(1, format, texels),
            ];
            let color = ColorTarget { image: index, mask: 0xf, resolve: None };
            let draw = Draw {
                topology: Topology::Points,
                vertices: 0..points.len() as u32,
                instances: 0..1,
                attributes: attributes.into_iter().collect::<Result<_>>()?,
                size: image.size,
                layer: Some(layer),
                samples: image.samples,
                sample_mask: 1 << sample,
                viewports: vec![[0.0, 0.0, width as f32, height as f32]],
                colors: Vec::from_iter((!image.is_depth()).then_some(color)),
                depth: image.is_depth().then_some(index),
                rasterized: OutputTopology::Points,
                ..Draw::default()
            };
            let work = Work::Draw(Box::new(draw));
            self.job.passes.push(Pass { modules: modules.clone(), separable: false, work });
        }
        Ok(())
    }

    fn point_shaders(&self, image: &Image) -> Result<Vec<Shader>> {
        let mut guest = Snapshot::default();
        for (kind, text) in [(ProgramKind::Vertex, VERTEX), (ProgramKind::Fragment, FRAGMENT)] {
            let assembly =
                heaviside_isa::assemble(text).map_err(|error| Error::Invalid(error.to_string()))?;
            guest.programs.insert(kind, ProgramSnapshot { address: 0, code: assembly.to_bytes() });
        }
        let texels = image.format.component_type();
        guest.state.input_topology = InputTopology::Points;
        guest.state.target_types[0] = (!image.is_depth()).then_some(texels);
        guest.state.attribute_types[1] = match texels {
            ComponentType::Float => AttributeType::Float,
            ComponentType::Uint => AttributeType::Uint,
            ComponentType::Sint => AttributeType::Sint,
        };
        let profile = self.profile.with_layout(None);
        Ok(Compiler::new().translate(&guest, &profile, &mut Bindings::default())?.shaders)
    }
}
