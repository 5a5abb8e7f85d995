//! The attributes, targets and fixed state of a draw.

use heaviside::{
    ComponentType, Dimension, Format, Guest, OutputTopology, ResourceTable, Semantic, Shader,
    Stage, TessellationPrimitive,
};
use heaviside_dumps::case::{self, Output, Topology};

use super::{Planner, Result, require};
use crate::job::{Attribute, ColorTarget, Draw, Image, Range, Readback};
use crate::{Error, Layout};

/// The guest's viewports.
const VIEWPORTS: usize = 16;
/// The guest's transform feedback buffers.
const FEEDBACK_BUFFERS: usize = 4;

impl Planner<'_> {
    /// The shaders start with a vertex stage.
    pub fn draw(&mut self, draw: &case::Draw, shaders: &[Shader]) -> Result<Draw> {
        let tables = || shaders.iter().map(|shader| &shader.resources);
        let table = |stage| tables().find(|table| table.stage == stage);
        let is_tessellated = table(Stage::TessEval).is_some();
        require((draw.topology == Topology::Patches) == is_tessellated, || {
            "patches and a tess_eval stage need each other".into()
        })?;
        require(!is_tessellated || (1..=32).contains(&draw.patch_size), || {
            "a patch has from 1 to 32 control points".into()
        })?;
        require(!draw.size.contains(&0), || "its targets are empty".into())?;
        require(draw.samples.is_power_of_two(), || "`samples` is no power of two".into())?;
        let run = |first: u32, count| {
            let end = first.checked_add(count).filter(|&end| i32::try_from(end).is_ok());
            end.map(|end| first..end).ok_or_else(|| Error::Invalid("it draws too much".into()))
        };
        let vertices = run(draw.first_vertex, draw.vertex_count)?;
        let instances = run(draw.first_instance, draw.instance_count)?;

        let state = self.case.state();
        let vertex = &shaders[0].resources;
        let last = tables().rfind(|table| table.stage != Stage::Fragment).unwrap_or(vertex);
        let mut viewports = draw.viewports.clone();
        viewports.resize(VIEWPORTS, [0.0, 0.0, draw.size[0] as f32, draw.size[1] as f32]);
        Ok(Draw {
            topology: draw.topology,
            patch_size: draw.patch_size,
            tessellation_levels: draw.tessellation_levels.unwrap_or([1.0; _]),
            attributes: self.attributes(draw, vertex, [vertices.end, instances.end])?,
            vertices,
            instances,
            size: draw.size,
            samples: draw.samples,
            sample_mask: u32::MAX,
            viewports,
            depth_from_minus_one: state.depth_from_minus_one
                && self.profile.features.depth_clip_control,
            clip_distances: last.clip_distance_mask & state.clip_distances.unwrap_or(u8::MAX),
            colors: self
                .color_targets(draw, table(Stage::Fragment).map_or(0, |it| it.color_mask))?,
            blend: draw.blend,
            depth: draw.depth_target.then(|| self.depth_target(draw)).transpose()?,
            feedback: self.feedback_buffers(draw)?,
            rasterized: rasterized(draw.topology, last),
        })
    }

    /// One for each location that the vertex stage reads. `ends` are those of its vertices and instances.
    fn attributes(
        &mut self,
        draw: &case::Draw,
        vertex: &ResourceTable,
        ends: [u32; 2],
    ) -> Result<Vec<Attribute>> {
        let mut read = std::collections::BTreeMap::new();
        for input in &vertex.inputs {
            if let Semantic::Location { location, .. } = input.semantic {
                let locations = (u32::from(location)..).take(input.elements.unwrap_or(1).into());
                read.extend(locations.map(|location| (location, input.component_type)));
            }
        }
        let attribute = |(location, declared): (u32, ComponentType)| {
            let given = draw.attributes.iter().find(|it| u32::from(it.location) == location);
            let Some(&case::Attribute { format, data, per_instance, .. }) = given else {
                let format = match declared {
                    ComponentType::Float => Format::Rgba32Float,
                    ComponentType::Uint => Format::Rgba32Uint,
                    ComponentType::Sint => Format::Rgba32Sint,
                };
                let buffer = self.add_padded(&[])?.buffer;
                return Ok(Attribute {
                    location,
                    buffer,
                    stride: 0,
                    format,
                    scaled: false,
                    per_instance: false,
                });
            };
            let (data, stride) = (self.case.blob(data), format.bytes());
            let bytes = u64::from(ends[usize::from(per_instance)]) * u64::from(stride);
            require(data.len() as u64 >= bytes, || {
                format!("attribute {location} has {} bytes, and the draw reads {bytes}", data.len())
            })?;
            let scaled = declared == ComponentType::Float && format.component_type() != declared;
            require(!scaled || format.bits()[0] < 32, || {
                format!("attribute {location} is scaled, which no format of 32-bit integers can be")
            })?;
            let buffer = self.add_padded(data)?.buffer;
            Ok(Attribute { location, buffer, stride, format, scaled, per_instance })
        };
        read.into_iter().map(attribute).collect()
    }

    fn color_targets(&mut self, draw: &case::Draw, written: u32) -> Result<Vec<ColorTarget>> {
        let target = |(&format, number): (&Format, u32)| {
            let bgra = self.case.state().bgra_targets >> number & 1 != 0;
            require(format != Format::D32Float && (!bgra || format == Format::Rgba8Unorm), || {
                format!("colour target {number} cannot have this format")
            })?;
            // Without the feature, the shader has swapped the channels itself.
            let single =
                Image { bgra: bgra && self.profile.features.bgra_targets, ..target(draw, format) };
            let image = self.add_image(Image { samples: draw.samples, ..single.clone() })?;
            let resolve = (draw.samples > 1).then(|| self.add_image(single)).transpose()?;
            let layout = Layout { format, bgra, size: draw.size };
            self.read_back(
                Output::Color(number),
                Some(layout),
                Readback::Image(resolve.unwrap_or(image)),
            );
            Ok(ColorTarget { image, mask: written >> (4 * number) & 0xf, resolve })
        };
        draw.color_targets.iter().zip(0..).map(target).collect()
    }

    fn depth_target(&mut self, draw: &case::Draw) -> Result<usize> {
        let format = Format::D32Float;
        let image = self.add_image(Image { samples: draw.samples, ..target(draw, format) })?;
        if draw.samples == 1 {
            let layout = Layout { format, bgra: false, size: draw.size };
            self.read_back(Output::Depth, Some(layout), Readback::Image(image));
        }
        Ok(image)
    }

    fn feedback_buffers(&mut self, draw: &case::Draw) -> Result<Vec<Range>> {
        let (sizes, recorded) = (&draw.feedback_sizes, self.case.state().transform_feedback.len());
        let are_words = sizes.iter().all(|&size| size != 0 && size % 4 == 0);
        require(are_words && sizes.len() == recorded && recorded <= FEEDBACK_BUFFERS, || {
            format!(
                "each of at most {FEEDBACK_BUFFERS} feedback buffers needs a size in whole words"
            )
        })?;
        let buffer = |(&size, number): (&u32, u32)| {
            let range = self.add_buffer(size.into(), Vec::new())?;
            self.read_back(Output::Feedback(number), None, Readback::Buffer(range));
            Ok(range)
        };
        sizes.iter().zip(0..).map(buffer).collect()
    }
}

fn target(draw: &case::Draw, format: Format) -> Image {
    Image::new(
        if draw.size[2] == 1 { Dimension::D2 } else { Dimension::D2Array },
        format,
        draw.size,
    )
}

/// The primitives that come out of the last stage before the rasteriser.
fn rasterized(topology: Topology, last: &ResourceTable) -> OutputTopology {
    let tessellation = last.modes.tessellation;
    match topology {
        _ if last.stage == Stage::Geometry => last.modes.output_topology,
        Topology::Points => OutputTopology::Points,
        Topology::Patches if tessellation.point_mode => OutputTopology::Points,
        Topology::Lines | Topology::LinesAdjacency => OutputTopology::LineStrip,
        Topology::Patches if tessellation.primitive == TessellationPrimitive::Isolines => {
            OutputTopology::LineStrip
        }
        _ => OutputTopology::TriangleStrip,
    }
}
