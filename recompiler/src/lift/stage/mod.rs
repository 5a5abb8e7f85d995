//! Attributes, special registers and everything else that depends on the stage.
//!
//! An access to an attribute becomes an operation on its guest address. Linking decides later which
//! variable of the host carries it, if any does.

mod attributes;
mod fragment;
mod geometry;
mod handover;
mod inputs;
mod interpolation;
mod outputs;
mod samples;
mod special;

use std::ops::Range;

use heaviside_ir::{BuiltIn, Op, Stage, SupportValue, Value};
use heaviside_isa::ProgramHeader;

use super::{Lifted, Lifter, Scratch};
use crate::ErrorKind;
use crate::attribute::PATCH_VERTICES;

/// The most threads that the guest's workgroups have.
const WORKGROUP_THREADS: u64 = 1024;

/// The headers of other programs that decide what this one's instructions mean.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Companions {
    /// That of the vertex stage's first half, when lifting a vertex stage that has one.
    pub(crate) vertex_a: Option<ProgramHeader>,
    /// That of the control stage, when lifting an evaluation stage that is known to follow it.
    pub(crate) control: Option<ProgramHeader>,
}

#[derive(Debug, Default)]
pub(super) struct State {
    inputs: inputs::Inputs,
    outputs: outputs::Outputs,
    handover: handover::Handover,
    interpolants: interpolation::Interpolants,
    /// The comparisons that indexed accesses have become so far.
    comparisons: usize,
    /// See [`Scratch::attribute_spans`].
    spans: Vec<Range<u32>>,
}

impl Scratch {
    /// The parts of the latest program that access attributes or end a vertex. They spare linking a
    /// search of the whole.
    pub(crate) fn attribute_spans(&self) -> &[Range<u32>] {
        &self.stage.spans
    }
}

impl Lifter<'_> {
    /// Runs `build`, which accesses attributes or ends a vertex, and notes where its code is.
    #[inline]
    fn accessing<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.b.next_value().0;
        let built = build(self);
        self.scratch.stage.spans.push(start..self.b.next_value().0);
        built
    }

    /// Runs before the first instruction.
    pub(super) fn begin_stage(&mut self) -> Lifted {
        let state = &mut self.scratch.stage;
        state.outputs.start(self.stage, &self.header);
        state.interpolants.clear();
        state.comparisons = 0;
        state.spans.clear();
        self.begin_handover();
        if self.stage == Stage::Compute {
            return self.begin_compute();
        }
        if (self.header.stage() == Some(heaviside_isa::Stage::Fragment))
            != (self.stage == Stage::Fragment)
        {
            return Err(ErrorKind::BadHeader("it belongs to another stage"));
        }
        self.scratch.stage.inputs.clear();
        match self.stage {
            Stage::TessControl => self.begin_tess_control()?,
            Stage::TessEval => self.program.modes.tessellation = self.guest.tessellation(),
            Stage::Geometry => self.begin_geometry()?,
            _ => {}
        }
        Ok(())
    }

    fn begin_compute(&mut self) -> Lifted {
        let size = self.guest.workgroup_size();
        let threads =
            size.iter().fold(1u64, |threads, &extent| threads.saturating_mul(extent.into()));
        if size == [0; 3] {
            return Err(ErrorKind::MissingState("workgroup_size"));
        } else if !(1..=WORKGROUP_THREADS).contains(&threads) {
            return Err(ErrorKind::InvalidState("workgroup_size"));
        }
        self.program.modes.workgroup_size = size;
        Ok(())
    }

    fn begin_tess_control(&mut self) -> Lifted {
        self.program.modes.output_vertices = self.header.threads_per_primitive();
        if !(1..=PATCH_VERTICES).contains(&self.program.modes.output_vertices) {
            return Err(ErrorKind::BadHeader("a patch has from 1 to 32 vertices"));
        }
        Ok(())
    }

    /// `EXIT`. It ends the arm.
    pub(super) fn exit(&mut self) -> Lifted {
        match self.stage {
            Stage::Geometry if self.header.passthrough() => self.restate_outputs(),
            Stage::Geometry => self.scratch.stage.outputs.discard(),
            Stage::Fragment => self.accessing(Self::give_fragment),
            _ => self.flush_outputs(),
        }
        self.accessing(|lifter| lifter.b.terminate(Op::Return, Value::NONE));
        Ok(())
    }

    fn built_in(&mut self, built_in: BuiltIn) -> Value {
        self.program.load_built_in(self.b, built_in)
    }

    fn support(&mut self, value: SupportValue) -> Value {
        self.program.load_support(self.b, value)
    }
}
