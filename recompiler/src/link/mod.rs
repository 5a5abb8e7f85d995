//! Links a stage to its neighbours: each access to a guest attribute becomes one to a variable.
//!
//! Stages are linked from the last to the first. A stage declares the inputs that it reads, and the
//! one before it follows suit; a store that no variable carries is dropped, and cleanup then drops its
//! computation. Every shader comes this way, so the accesses are edited where they stand. The function
//! is copied only if it has indexed accesses, or forwards words that its code does not store.

mod feedback;
mod forward;
mod indexed;
mod inputs;
mod loads;
mod lone;
mod neighbours;
mod outputs;
mod ports;
mod stores;
mod survey;
mod targets;

use heaviside_ir::{Feature, Inserter, Profile, Program, Stage, Value};

pub(crate) use self::forward::{
    generated_header, stage_to_generate_after, stage_to_generate_before,
};
pub(crate) use self::neighbours::{Neighbours, Previous};
pub(crate) use self::survey::Survey;
use crate::ErrorKind;
use crate::key::Recorder;
use crate::lower::Context;

type Linked<T = ()> = Result<T, ErrorKind>;

/// The buffers that linking reuses from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// The accesses of the program in hand. Whoever changes that takes it again.
    pub(crate) survey: Survey,
    inputs: inputs::Inputs,
    outputs: outputs::Outputs,
    /// Among inputs and among outputs.
    locations: [ports::Locations; 2],
    /// A bit for each stream that transform feedback records.
    recorded_streams: u8,
}

/// Declares one stage's variables, and points its accesses at them.
struct Linker<'a> {
    program: &'a mut Program,
    stage: Stage,
    neighbours: &'a Neighbours<'a>,
    profile: &'a Profile,
    guest: Recorder<'a>,
    scratch: &'a mut Scratch,
    inserter: &'a mut Inserter,
    /// The load that is being linked.
    load: Value,
}

impl<'a> Linker<'a> {
    fn new(
        context: &'a mut Context<'_>,
        neighbours: &'a Neighbours<'a>,
        scratch: &'a mut Scratch,
        program: &'a mut Program,
    ) -> Self {
        let (profile, guest) = (context.profile, context.guest.reborrow());
        Self {
            stage: program.stage,
            program,
            neighbours,
            profile,
            guest,
            scratch,
            inserter: context.inserter,
            load: Value::NONE,
        }
    }

    /// Reports that the load being linked may not give exactly what it gives on the guest.
    fn approximate(&mut self, description: &'static str) {
        let address = self.program.main.address(self.load).unwrap_or(0);
        self.program.approximate(address, description);
    }
}

/// The pass. The survey in `scratch` must be that of `program`.
pub(crate) fn run(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    scratch: &mut Scratch,
    program: &mut Program,
) -> Linked {
    (scratch.locations, scratch.recorded_streams) = Default::default();
    scratch.inputs.start(neighbours);
    if neighbours.is_generated && neighbours.stage == Stage::Geometry {
        program.prefer(
            context.profile.features.vertex_layer_and_viewport,
            Feature::VertexLayerAndViewport,
        );
    }
    // Outputs come first, as they say which words are worth forwarding or indexing.
    Linker::new(context, neighbours, scratch, program).declare_outputs()?;
    if scratch.survey.has_indexed {
        indexed::expand(context, neighbours, scratch, program)?;
        scratch.survey.take(&program.main);
    }
    if forward::run(context, neighbours, scratch, program) {
        scratch.survey.take(&program.main);
    }
    let mut linker = Linker::new(context, neighbours, scratch, program);
    linker.link_loads()?;
    linker.link_stores();
    context.inserter.finish(&mut program.main, &mut program.usage);
    Ok(())
}

/// Refuses a feature that is needed and has no fallback.
fn require(is_present: bool, feature: Feature) -> Linked {
    if is_present { Ok(()) } else { Err(ErrorKind::MissingFeature(feature)) }
}
