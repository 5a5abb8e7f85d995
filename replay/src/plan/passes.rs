//! Follows a translation's list of host passes.

use heaviside::{
    DrawBuffer, FeedbackRange, GuestDraw, HostPass, Indices, OutputTopology, ScratchSize, Shader,
    Stage, Topology, VertexAttribute,
};
use heaviside_dumps::case;

use super::{Planner, Result, require};
use crate::job::{Draw, Pass, Range, Work};
use crate::{Error, Linking};

/// The most workgroups along one axis that every driver takes.
const MAX_GROUPS: u32 = 65535;

/// Bytes put before the guest's data in each buffer of an emulated draw, as a host's alignment
/// makes an emulator do.
const LEAD: u32 = 20;

/// The layer and the viewport of a draw that is repeated for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Repeat {
    pub layer: u32,
    pub viewport: u32,
}

impl Planner<'_> {
    pub fn add_passes(&mut self, shaders: &[Shader], linking: Linking) -> Result<()> {
        let description = self.case.description();
        let stages: Vec<_> = shaders.iter().map(|it| it.resources.guest_stage()).collect();
        let is_dispatch = stages == [Stage::Compute];
        let work = match (&description.draw, description.dispatch) {
            (None, Some(dispatch)) if is_dispatch => {
                let fits = dispatch.groups.iter().all(|&groups| groups <= MAX_GROUPS);
                require(fits, || format!("a dispatch has at most {MAX_GROUPS} groups each way"))?;
                Work::Dispatch(dispatch.groups)
            }
            (Some(draw), None) if stages.contains(&Stage::Vertex) => {
                if let Some(size) = HostPass::all(shaders).find_map(|pass| pass.scratch) {
                    return self.add_emulated(draw, shaders, size);
                }
                require(!stages.contains(&Stage::Compute), || {
                    "a draw has no compute stage".into()
                })?;
                Work::Draw(Box::new(self.guest_draw(draw, shaders)?))
            }
            _ => {
                let choices =
                    "it needs either `draw` and a vertex stage, or `dispatch` and a compute stage";
                return Err(Error::Invalid(choices.into()));
            }
        };
        self.add_pass(shaders, linking, work)
    }

    /// A driver waits for each pass before it starts the next, which serves as every barrier.
    fn add_pass(&mut self, shaders: &[Shader], linking: Linking, work: Work) -> Result<()> {
        let modules = self.modules(shaders)?;
        self.own_passes += 1;
        self.job.passes.push(Pass { modules, separable: linking == Linking::Separate, work });
        Ok(())
    }

    fn add_emulated(
        &mut self,
        draw: &case::Draw,
        shaders: &[Shader],
        size: ScratchSize,
    ) -> Result<()> {
        require(draw.topology != Topology::Patches, || "patches need a tess_eval stage".into())?;
        let described = self.add_draw_buffers(draw)?;
        let scratch = self.add_buffer(described.scratch_bytes(size), Vec::new())?;
        let description = self.add_padded(bytemuck::cast_slice(&described.description()))?;
        self.draw_buffers
            .extend([(DrawBuffer::Scratch, scratch), (DrawBuffer::Description, description)]);
        let at = |arguments: u32| Range { offset: arguments as usize, ..scratch };
        for HostPass { shaders, work, .. } in HostPass::all(shaders) {
            let work = match work {
                heaviside::Work::OneWorkgroup => Work::Dispatch([1; 3]),
                heaviside::Work::Dispatch { arguments } => Work::DispatchIndirect(at(arguments)),
                heaviside::Work::Draw {
                    arguments,
                    primitive,
                    for_each_layer,
                    for_each_viewport,
                } => {
                    let list = self.targets(draw, shaders, list_of(primitive))?;
                    let list = Draw { indirect: Some(at(arguments)), ..list };
                    self.add_repeated(&list, shaders, [for_each_layer, for_each_viewport])?;
                    continue;
                }
                heaviside::Work::Guest => {
                    return Err(Error::Invalid("its shaders are of two translations".into()));
                }
            };
            self.add_pass(shaders, Linking::Together, work)?;
        }
        Ok(())
    }

    fn add_repeated(
        &mut self,
        draw: &Draw,
        shaders: &[Shader],
        [for_each_layer, for_each_viewport]: [bool; 2],
    ) -> Result<()> {
        let layers = if for_each_layer { draw.size[2] } else { 1 };
        let viewports = if for_each_viewport { draw.viewports.len() } else { 1 };
        for layer in 0..layers {
            for (&area, viewport) in draw.viewports[..viewports].iter().zip(0..) {
                let mut draw = Draw { layer: for_each_layer.then_some(layer), ..draw.clone() };
                draw.viewports[0] = area;
                self.repeat = Repeat { layer, viewport };
                self.add_pass(shaders, Linking::Together, Work::Draw(Box::new(draw)))?;
            }
        }
        Ok(())
    }

    /// Makes a buffer of each thing that the draw has, and says where that lies in it.
    fn add_draw_buffers(&mut self, draw: &case::Draw) -> Result<GuestDraw> {
        let mut described = GuestDraw::new(draw.topology, draw.counts());
        described.last_vertex_provokes = draw.last_vertex_provokes;
        let add = |planner: &mut Self, which, data: &[u8]| {
            let range = planner.add_padded(&[&[0xff; LEAD as usize], data].concat())?;
            planner.draw_buffers.insert(which, range);
            Ok::<_, Error>(LEAD)
        };
        if draw.indirect {
            let arguments = draw.counts().arguments(draw.indices.is_some());
            let offset =
                add(self, DrawBuffer::IndirectArguments, bytemuck::cast_slice(&arguments))?;
            described.indirect_offset = Some(offset);
        }
        if let Some(case::Indices { size, data, restart, .. }) = draw.indices {
            let offset = add(self, DrawBuffer::Indices, self.case.blob(data))?;
            described.indices = Some(Indices { size, offset, restart });
        }
        let ends = self.element_ends(draw)?;
        for given in &draw.attributes {
            let data = self.attribute_data(given, ends)?;
            let offset = add(self, DrawBuffer::Attribute(given.location), data)?;
            let (divisor, packed) = (given.per_instance.into(), VertexAttribute::new(given.format));
            described.attributes[usize::from(given.location)] =
                Some(VertexAttribute { offset, divisor, ..packed });
        }
        if let Some((buffers, counters)) = self.feedback_buffers(draw, LEAD)? {
            self.draw_buffers.insert(DrawBuffer::FeedbackCounters, counters);
            for (range, number) in buffers.into_iter().zip(0..) {
                let bound = Range { offset: 0, size: range.offset + range.size, ..range };
                self.draw_buffers.insert(DrawBuffer::Feedback(number), bound);
                described.feedback[usize::from(number)] =
                    FeedbackRange { offset: LEAD, bytes: range.size as u32 };
            }
        }
        Ok(described)
    }
}

fn list_of(primitive: OutputTopology) -> Topology {
    match primitive {
        OutputTopology::Points => Topology::Points,
        OutputTopology::LineStrip => Topology::Lines,
        OutputTopology::TriangleStrip => Topology::Triangles,
    }
}
