//! The targets and fixed state of a draw.

use heaviside::{
    Dimension, Format, Guest, InputTopology, OutputTopology, ResourceTable, Shader, Stage,
    TessellationPrimitive, Topology,
};
use heaviside_dumps::case::{self, Output};

use super::{Planner, Result, require};
use crate::Layout;
use crate::job::{ColorTarget, Draw, Image, Readback};

/// The guest's viewports.
const VIEWPORTS: usize = 16;

impl Planner<'_> {
    /// A draw of no vertices, with the case's targets and state. The shaders start with a vertex stage.
    pub fn targets(
        &mut self,
        draw: &case::Draw,
        shaders: &[Shader],
        topology: Topology,
    ) -> Result<Draw> {
        let tables = || shaders.iter().map(|shader| &shader.resources);
        let table = |stage| tables().find(|table| table.stage == stage);
        require(!draw.size.contains(&0), || "its targets are empty".into())?;
        require(draw.samples.is_power_of_two(), || "`samples` is no power of two".into())?;
        let state = self.case.state();
        let vertex = &shaders[0].resources;
        let last = tables().rfind(|table| table.stage != Stage::Fragment).unwrap_or(vertex);
        let mut viewports = draw.viewports.clone();
        viewports.resize(VIEWPORTS, [0.0, 0.0, draw.size[0] as f32, draw.size[1] as f32]);
        Ok(Draw {
            topology,
            last_vertex_provokes: draw.last_vertex_provokes,
            tessellation_levels: draw.tessellation_levels.unwrap_or([1.0; _]),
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
            rasterized: rasterized(topology, last),
            ..Draw::default()
        })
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
    match topology.primitive().map(InputTopology::output) {
        _ if last.stage == Stage::Geometry => last.modes.output_topology,
        Some(drawn) => drawn,
        None if tessellation.point_mode => OutputTopology::Points,
        None if tessellation.primitive == TessellationPrimitive::Isolines => {
            OutputTopology::LineStrip
        }
        None => OutputTopology::TriangleStrip,
    }
}
