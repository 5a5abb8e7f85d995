//! The geometry stage: `OUT`, and the copying that the hardware does for a passthrough program.

use heaviside_ir::{
    Builder, Direction, Feature, InputTopology, Inst, Op, OutputTopology, Stage, Type, Value,
};
use heaviside_isa::{self as isa, OutputMode, ProgramHeader, op};

use super::feedback::STREAMS;
use super::words::{self, WordSet};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::limits::Limit;

const MOST_VERTICES: u32 = 1024;
const MOST_INVOCATIONS: u32 = 32;

/// The header of the stage that sets the layer and the viewport on a host where only a geometry
/// stage can: a passthrough program, which needs no code.
pub(crate) fn generated_geometry_header() -> ProgramHeader {
    let mut header = ProgramHeader::new(isa::Stage::Geometry);
    header.set_passthrough(true);
    header
}

/// The vertices of a primitive that are not only adjacent to it, and what they make.
fn own_vertices(topology: InputTopology) -> (&'static [u32], OutputTopology) {
    match topology {
        InputTopology::Points => (&[0], OutputTopology::Points),
        InputTopology::Lines => (&[0, 1], OutputTopology::LineStrip),
        InputTopology::LinesAdjacency => (&[1, 2], OutputTopology::LineStrip),
        InputTopology::Triangles => (&[0, 1, 2], OutputTopology::TriangleStrip),
        InputTopology::TrianglesAdjacency => (&[0, 2, 4], OutputTopology::TriangleStrip),
    }
}

impl Lifter<'_> {
    pub(super) fn is_passthrough(&self) -> bool {
        self.stage == Stage::Geometry && self.header.passthrough()
    }

    pub(super) fn begin_geometry(&mut self) -> Lifted {
        if self.neighbours.is_generated {
            self.require(self.profile.features.geometry, Feature::VertexLayerAndViewport)?;
            self.program.fall_back(Feature::VertexLayerAndViewport);
        }
        self.require(self.profile.features.geometry, Feature::Geometry)?;
        let modes = &mut self.program.modes;
        modes.input_topology = self.guest.input_topology();
        if self.header.passthrough() {
            let (vertices, topology) = own_vertices(modes.input_topology);
            (modes.output_vertices, modes.output_topology, modes.invocations) =
                (vertices.len() as u32, topology, 1);
            return Ok(());
        }
        modes.output_vertices = self.header.max_output_vertices().max(1);
        modes.invocations = self.header.threads_per_primitive().max(1);
        if modes.output_vertices > MOST_VERTICES || modes.invocations > MOST_INVOCATIONS {
            return Err(ErrorKind::BadHeader(
                "it has more vertices or invocations than the hardware runs",
            ));
        }
        modes.output_topology = match self.header.output_topology() {
            Some(isa::OutputTopology::Points) => OutputTopology::Points,
            Some(isa::OutputTopology::LineStrip) => OutputTopology::LineStrip,
            Some(isa::OutputTopology::TriangleStrip) => OutputTopology::TriangleStrip,
            None => return Err(ErrorKind::BadHeader("it names no output topology")),
        };
        Ok(())
    }

    /// Refuses a stage that may emit more than the host can hold. Its outputs have been declared.
    pub(super) fn check_geometry_output(&self) -> Lifted {
        let (limits, vertices) =
            (&self.profile.limits, self.program.modes.output_vertices as usize);
        let words: usize = (self.program.variables.iter())
            .filter(|variable| variable.direction == Direction::Output)
            .map(|output| usize::from(output.components * output.elements.unwrap_or(1)))
            .sum();
        Limit::of_host("vertices from a geometry stage", limits.geometry_vertices)
            .check(vertices)?;
        Limit::of_host("words from a geometry stage", limits.geometry_words).check(vertices * words)
    }

    /// Finds the words that a passthrough program forwards.
    pub(super) fn begin_passthrough(&mut self) -> WordSet {
        let mut forwarded = match &self.neighbours.previous {
            Some((stage, header)) => super::outputs::listed_outputs(*stage, header),
            None => {
                (self.scratch.stage.inputs.listed & WordSet::OUTPUTS)
                    - WordSet::range(0..words::POINT_SIZE)
            }
        };
        forwarded |= WordSet::range(words::POSITION..words::GENERICS);
        if !self.neighbours.is_generated {
            let skipped = self.guest.passthrough_skip_mask().map(u32::to_le_bytes);
            forwarded = forwarded - WordSet::from_map(skipped.as_flattened());
        }
        forwarded.insert(words::PRIMITIVE_ID);
        self.scratch.stage.forwarded = forwarded;
        forwarded
    }

    /// Emits the primitive that came in, with the words that the program stored in place of its own.
    pub(super) fn pass_primitive_through(&mut self) -> Lifted {
        let state = &mut self.scratch.stage;
        let own = state.outputs.carried & state.outputs.stored;
        let forwarded = (state.outputs.carried & state.forwarded) - own;
        let rest = state.outputs.carried - own - forwarded;
        state.inputs.listed |= forwarded;
        for word in own.iter() {
            let value = self.output_word(word, Value::NONE)?;
            self.scratch.stage.outputs.hold(word, value);
        }
        for &vertex in own_vertices(self.program.modes.input_topology).0 {
            let vertex = self.b.constant(vertex);
            for word in (own | forwarded | rest).iter() {
                let value = match word {
                    _ if own.contains(word) => self.scratch.stage.outputs.last_held(word),
                    _ if forwarded.contains(word) => self.input_word(word, vertex)?,
                    _ => self.b.constant(words::default_bits(word)),
                };
                self.scratch.stage.outputs.hold(word, value);
            }
            self.finish_vertex()?;
            self.b.push(Inst::new(Op::EmitVertex, Type::Void, []));
        }
        Ok(())
    }

    pub(in crate::lift) fn out(&mut self, out: op::Out) -> Lifted {
        if self.stage != Stage::Geometry || self.header.passthrough() {
            return Err(ErrorKind::Invalid(
                "only a geometry program that is no passthrough emits vertices",
            ));
        }
        let stream = self.source(out.b);
        let stream = self.b.bit_and_imm(stream, (STREAMS - 1).into());
        if out.mode != OutputMode::Cut {
            self.finish_vertex()?;
        }
        // A stream that nothing records or draws has no effect.
        let live_streams = self.scratch.stage.recorded_streams | 1;
        for candidate in (0..STREAMS).filter(|candidate| live_streams >> candidate & 1 == 1) {
            let emit = |builder: &mut Builder| {
                let steps =
                    [(Op::EmitVertex, OutputMode::Cut), (Op::EndPrimitive, OutputMode::Emit)];
                for (op, _) in steps.into_iter().filter(|&(_, skipped_by)| out.mode != skipped_by) {
                    builder.push(Inst::new(op, Type::Void, []).with_aux(candidate.into()));
                }
            };
            match self.b.ieq_imm(stream, candidate.into()) {
                Builder::FALSE => {}
                Builder::TRUE => emit(self.b),
                is_chosen => self.b.if_then(is_chosen, emit),
            }
        }
        // The handle only tells the hardware where the next vertex goes.
        self.set_register(out.dest, Builder::ZERO);
        Ok(())
    }
}
