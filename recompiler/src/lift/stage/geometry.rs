//! The geometry stage: what its header declares, and `OUT`.

use heaviside_ir::{Builder, Inst, Op, OutputTopology, Stage, Type};
use heaviside_isa::{self as isa, OutputMode, op};

use crate::ErrorKind;
use crate::attribute::STREAMS;
use crate::lift::{Lifted, Lifter};

const MOST_VERTICES: u32 = 1024;
const MOST_INVOCATIONS: u32 = 32;

impl Lifter<'_> {
    pub(super) fn begin_geometry(&mut self) -> Lifted {
        let modes = &mut self.program.modes;
        modes.input_topology = self.guest.input_topology();
        if self.header.passthrough() {
            let (vertices, topology) =
                (modes.input_topology.own_vertices(), modes.input_topology.output());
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

    pub(in crate::lift) fn out(&mut self, out: op::Out) -> Lifted {
        if self.stage != Stage::Geometry || self.header.passthrough() {
            return Err(ErrorKind::Invalid(
                "only a geometry program that is no passthrough emits vertices",
            ));
        }
        let stream = self.source(out.b);
        let stream = self.b.bit_and_imm(stream, (STREAMS - 1).into());
        if out.mode != OutputMode::Cut {
            self.flush_outputs();
        }
        for candidate in 0..STREAMS {
            let emit = |builder: &mut Builder| {
                let steps =
                    [(Op::EmitVertex, OutputMode::Cut), (Op::EndPrimitive, OutputMode::Emit)];
                for (op, _) in steps.into_iter().filter(|&(_, skipped_by)| out.mode != skipped_by) {
                    builder.push(Inst::new(op, Type::Void, []).with_stream(candidate));
                }
            };
            self.accessing(|lifter| match lifter.b.ieq_imm(stream, candidate.into()) {
                Builder::FALSE => {}
                Builder::TRUE => emit(lifter.b),
                is_chosen => lifter.b.if_then(is_chosen, emit),
            });
        }
        // The handle only tells the hardware where the next vertex goes.
        self.set_register(out.dest, Builder::ZERO);
        Ok(())
    }
}
