//! Attributes, special registers and everything else that depends on the stage.

mod attributes;
mod draw_parameters;
mod feedback;
mod fragment;
mod geometry;
mod inputs;
mod interlock;
mod interpolation;
mod lone;
mod outputs;
mod patch;
mod ports;
mod rasterizer;
mod samples;
mod special;
mod words;

use heaviside_ir::{Api, BuiltIn, Feature, Op, Program, Stage, SupportValue, Value};
use heaviside_isa::ProgramHeader;

pub(crate) use self::geometry::generated_geometry_header;
pub(crate) use self::lone::is_provided;
pub(crate) use self::rasterizer::routes_primitives;
use super::{Lifted, Lifter};
use crate::limits::Limit;
use crate::{DrawParameters, ErrorKind};

/// The most threads that the guest's workgroups have.
const WORKGROUP_THREADS: u64 = 1024;

/// The stages that this one is linked with. Stages are lifted from the last to the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbours<'a> {
    /// Whether the pipeline is translated as a whole. If not, any stage may lie where none is given.
    pub(crate) is_linked: bool,
    /// Whether this is the stage of [`generated_geometry_header`], which the guest does not have.
    pub(crate) is_generated: bool,
    /// The stage before, with its header.
    pub(crate) previous: Option<(Stage, ProgramHeader)>,
    /// The stage after, already translated.
    pub(crate) next: Option<&'a Program>,
    /// The header of the vertex stage's first half, when lifting a vertex stage that has one.
    pub(crate) vertex_a: Option<ProgramHeader>,
}

#[derive(Debug, Default)]
pub(super) struct State {
    inputs: inputs::Inputs,
    outputs: outputs::Outputs,
    /// A bit for each location that is taken, among inputs and among outputs.
    locations: [u32; 2],
    adjustments: rasterizer::Adjustments,
    draw_parameters: Option<DrawParameters>,
    handover: attributes::Handover,
    /// The words that a passthrough geometry program copies.
    forwarded: words::WordSet,
    /// A bit for each stream that transform feedback records.
    recorded_streams: u8,
    barrier_sites: Vec<Value>,
    interpolants: interpolation::Interpolants,
    interlock: interlock::Interlock,
}

impl State {
    fn clear(&mut self) {
        self.outputs.clear();
        (self.locations, self.adjustments, self.handover, self.recorded_streams) =
            Default::default();
        self.draw_parameters = None;
        self.barrier_sites.clear();
        self.interpolants.clear();
        self.interlock.clear();
    }
}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_stage(&mut self) -> Lifted {
        self.scratch.stage.clear();
        if self.stage == Stage::Compute {
            return self.begin_compute();
        }
        if (self.header.stage() == Some(heaviside_isa::Stage::Fragment))
            != (self.stage == Stage::Fragment)
        {
            return Err(ErrorKind::BadHeader("it belongs to another stage"));
        }
        self.begin_inputs();
        if matches!(self.stage, Stage::TessControl | Stage::TessEval) {
            self.require(self.profile.features.tessellation, Feature::Tessellation)?;
        }
        match self.stage {
            Stage::TessControl => self.begin_tess_control()?,
            Stage::TessEval => self.begin_tess_eval()?,
            Stage::Geometry => self.begin_geometry()?,
            Stage::Fragment => {
                self.note_entry();
                return self.begin_fragment();
            }
            _ => {
                self.scratch.stage.draw_parameters = self.guest.draw_parameters();
                self.begin_handover();
            }
        }
        self.begin_outputs()?;
        if self.stage == Stage::Geometry { self.check_geometry_output() } else { Ok(()) }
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
        let limits = &self.profile.limits;
        Limit::of_host("threads in a workgroup", limits.workgroup_threads)
            .check(threads as usize)?;
        Limit::of_host("threads along a workgroup's z", limits.workgroup_depth)
            .check(size[2] as usize)?;
        self.program.modes.workgroup_size = size;
        Ok(())
    }

    fn begin_tess_eval(&mut self) -> Lifted {
        if self.profile.api == Api::Vulkan
            && matches!(self.neighbours.previous, Some((Stage::Vertex, _)))
        {
            return Err(ErrorKind::Refused("Vulkan has no tessellation without a control stage"));
        }
        self.program.modes.tessellation = self.guest.tessellation();
        Ok(())
    }

    /// Runs between the two halves of a vertex stage.
    pub(crate) fn begin_vertex_b(&mut self) {
        self.scratch.stage.handover.is_second_half = true;
    }

    /// `EXIT`. It ends the arm.
    pub(super) fn exit(&mut self) -> Lifted {
        match self.stage {
            Stage::Vertex | Stage::TessEval => self.finish_vertex()?,
            Stage::TessControl => {
                self.hold_defaults();
                self.flush_outputs();
            }
            Stage::Geometry if self.is_passthrough() => self.pass_primitive_through()?,
            Stage::Geometry => self.scratch.stage.outputs.discard(),
            Stage::Fragment => {
                self.note_exit();
                self.finish_fragment();
            }
            Stage::Compute => {}
        }
        self.b.terminate(Op::Return, Value::NONE);
        Ok(())
    }

    /// Runs once the program has its finished code.
    pub(super) fn finish_stage(&mut self) {
        match self.stage {
            Stage::TessControl => self.place_barriers(),
            Stage::Fragment => self.place_interlock(),
            _ => {}
        }
    }

    /// Refuses a feature that is needed and has no fallback.
    fn require(&self, is_met: bool, feature: Feature) -> Lifted {
        if is_met { Ok(()) } else { Err(ErrorKind::MissingFeature(feature)) }
    }

    fn built_in(&mut self, built_in: BuiltIn) -> Value {
        self.program.load_built_in(self.b, built_in)
    }

    fn support(&mut self, value: SupportValue) -> Value {
        self.program.load_support(self.b, value)
    }
}
