//! What a draw reads, and what transform feedback writes, when the host makes its primitives.

use heaviside::{ComponentType, Format, Guest, ResourceTable, Semantic, Shader, Stage, Topology};
use heaviside_dumps::case::{self, Output};

use super::{Planner, Result, require};
use crate::Error;
use crate::job::{Attribute, Draw, Feedback, FeedbackBuffer, Indices, Range, Readback};

/// The guest's transform feedback buffers.
const FEEDBACK_BUFFERS: usize = 4;
/// The one index that restarts a strip on every host.
const RESTART: u32 = u32::MAX;

fn too_much() -> Error {
    Error::Invalid("it draws too much".into())
}

fn run(first: u32, count: u32) -> Result<std::ops::Range<u32>> {
    let end = first.checked_add(count).filter(|&end| i32::try_from(end).is_ok());
    end.map(|end| first..end).ok_or_else(too_much)
}

impl<'a> Planner<'a> {
    /// The guest's own draw. The shaders start with a vertex stage.
    pub fn guest_draw(&mut self, draw: &case::Draw, shaders: &[Shader]) -> Result<Draw> {
        let is_tessellated = shaders.iter().any(|it| it.resources.stage == Stage::TessEval);
        require((draw.topology == Topology::Patches) == is_tessellated, || {
            "patches and a tess_eval stage need each other".into()
        })?;
        require(!is_tessellated || (1..=32).contains(&draw.patch_size), || {
            "a patch has from 1 to 32 control points".into()
        })?;
        let (mut counts, mut indices) = (draw.counts(), None);
        if let Some(given) = draw.indices {
            let widened = self.host_indices(draw, given)?;
            let buffer = self.add_padded(bytemuck::cast_slice(&widened))?.buffer;
            let restarts = given.restart.is_some() && !draw.topology.is_list();
            indices = Some(Indices { buffer, restarts, base_vertex: given.base_vertex });
            (counts.first, counts.vertices) = (0, widened.len() as u32);
        }
        let arguments = counts.arguments(indices.is_some());
        let indirect = draw.indirect.then(|| self.add_padded(bytemuck::cast_slice(&arguments)));
        let targets = self.targets(draw, shaders, draw.topology)?;
        Ok(Draw {
            patch_size: draw.patch_size,
            upper_left_domain: self.profile.has_upper_left_domain(),
            vertices: run(counts.first, counts.vertices)?,
            instances: run(counts.first_instance, counts.instances)?,
            indices,
            indirect: indirect.transpose()?,
            attributes: self.attributes(draw, &shaders[0].resources)?,
            feedback: self.host_feedback(draw, targets.rasterized.vertices())?,
            ..targets
        })
    }

    /// The indices that the draw reads, with `None` for each restart.
    fn indices(&self, draw: &case::Draw, given: case::Indices) -> Result<Vec<Option<u32>>> {
        let all = self.case.blob(given.data).chunks_exact(given.size as usize);
        let read = run(draw.first_vertex, draw.vertex_count)?;
        require(all.len() >= read.end as usize, || {
            format!("there are {} indices, and the draw reads {}", all.len(), read.end)
        })?;
        let index =
            |bytes: &[u8]| bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
        let indices = all.skip(read.start as usize).take(read.len()).map(index);
        Ok(indices.map(|index| Some(index).filter(|&it| Some(it) != given.restart)).collect())
    }

    /// The same as words. Not every host can restart a list, so there the vertices that restart
    /// would leave over are taken out.
    fn host_indices(&self, draw: &case::Draw, given: case::Indices) -> Result<Vec<u32>> {
        let indices = self.indices(draw, given)?;
        if !draw.topology.is_list() {
            return Ok(indices.iter().map(|index| index.unwrap_or(RESTART)).collect());
        }
        let vertices = draw.topology.primitive().map_or(draw.patch_size, |it| it.vertices());
        let primitives =
            indices.split(Option::is_none).flat_map(|it| it.chunks_exact(vertices as usize));
        Ok(primitives.flatten().flatten().copied().collect())
    }

    /// How many elements the draw reads of an attribute for each vertex, and of one for each instance.
    pub fn element_ends(&self, draw: &case::Draw) -> Result<[u32; 2]> {
        let instances = run(draw.first_instance, draw.instance_count)?.end;
        let Some(given) = draw.indices else {
            return Ok([run(draw.first_vertex, draw.vertex_count)?.end, instances]);
        };
        let indices = self.indices(draw, given)?;
        let vertices = indices.into_iter().flatten().try_fold(0, |end, index| {
            let vertex = index.checked_add_signed(given.base_vertex).ok_or_else(too_much)?;
            Ok::<_, Error>(run(vertex, 1)?.end.max(end))
        })?;
        Ok([vertices, instances])
    }

    /// An attribute's elements, which must reach to the end that applies to it.
    pub fn attribute_data(&self, given: &case::Attribute, ends: [u32; 2]) -> Result<&'a [u8]> {
        let (data, location) = (self.case.blob(given.data), given.location);
        let bytes =
            u64::from(ends[usize::from(given.per_instance)]) * u64::from(given.format.bytes());
        require(data.len() as u64 >= bytes, || {
            format!("attribute {location} has {} bytes, and the draw reads {bytes}", data.len())
        })?;
        Ok(data)
    }

    /// One for each location that the vertex stage reads.
    fn attributes(&mut self, draw: &case::Draw, vertex: &ResourceTable) -> Result<Vec<Attribute>> {
        let ends = self.element_ends(draw)?;
        let mut read = std::collections::BTreeMap::new();
        for input in &vertex.inputs {
            if let Semantic::Location { location, .. } = input.semantic {
                let locations = (u32::from(location)..).take(input.elements.unwrap_or(1).into());
                read.extend(locations.map(|location| (location, input.component_type)));
            }
        }
        let attribute = |(location, declared): (u32, ComponentType)| {
            let given = draw.attributes.iter().find(|it| u32::from(it.location) == location);
            let Some(given @ &case::Attribute { format, per_instance, .. }) = given else {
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
            let (data, stride) = (self.attribute_data(given, ends)?, format.bytes());
            let scaled = declared == ComponentType::Float && format.component_type() != declared;
            require(!scaled || format.bits()[0] < 32, || {
                format!("attribute {location} is scaled, which no format of 32-bit integers can be")
            })?;
            let buffer = self.add_padded(data)?.buffer;
            Ok(Attribute { location, buffer, stride, format, scaled, per_instance })
        };
        read.into_iter().map(attribute).collect()
    }

    /// The feedback buffers, each after `lead` other bytes, and their counters, if there are any.
    pub fn feedback_buffers(
        &mut self,
        draw: &case::Draw,
        lead: u32,
    ) -> Result<Option<(Vec<Range>, Range)>> {
        let (sizes, recorded) = (&draw.feedback_sizes, self.case.state().transform_feedback.len());
        let is_sound = |(&size, counter): (&u32, u32)| counter < size && (size | counter) % 4 == 0;
        let are_words = sizes.iter().zip(draw.feedback_counters).all(is_sound);
        require(are_words && sizes.len() == recorded && recorded <= FEEDBACK_BUFFERS, || {
            format!(
                "each of at most {FEEDBACK_BUFFERS} feedback buffers needs a size in whole words, and a counter below that"
            )
        })?;
        if sizes.is_empty() {
            return Ok(None);
        }
        let buffer = |(&size, number): (&u32, u32)| {
            let whole = self.add_buffer(u64::from(lead) + u64::from(size), Vec::new())?;
            let range = Range { offset: lead as usize, size: size as usize, ..whole };
            self.read_back(Output::Feedback(number), None, Readback::Buffer(range));
            Ok(range)
        };
        let buffers = sizes.iter().zip(0..).map(buffer).collect::<Result<_>>()?;
        let counters = self.add_padded(bytemuck::cast_slice(&draw.feedback_counters))?;
        self.read_back(Output::FeedbackCounters, None, Readback::Buffer(counters));
        Ok(Some((buffers, counters)))
    }

    fn host_feedback(&mut self, draw: &case::Draw, corners: u32) -> Result<Option<Feedback>> {
        let Some((ranges, counters)) = self.feedback_buffers(draw, 0)? else { return Ok(None) };
        let layouts = self.case.state().transform_feedback.iter().zip(draw.feedback_counters);
        let buffers = ranges.into_iter().zip(layouts).map(|(range, (layout, recorded))| {
            let primitive_bytes = corners * u32::from(layout.stride);
            FeedbackBuffer { range, recorded, stream: layout.stream.into(), primitive_bytes }
        });
        Ok(Some(Feedback { buffers: buffers.collect(), counters }))
    }
}
