//! Decides how a linked pipeline makes its primitives: with the host's geometry stage and transform
//! feedback, with its geometry program folded away, or by emulation.
//!
//! Until that is known, the stages before the rasteriser are translated as if the host had
//! everything, and held before the last passes, which must also see the code that is added here.

use heaviside_ir::{Emulation, Profile, Program, Stage};

use crate::compiler::Stages;
use crate::emulate::{self, Emulator};
use crate::flow::read_header;
use crate::front::Request;
use crate::key::Recorder;
use crate::lower::LAST_BEFORE_EMULATION;
use crate::{Compiler, Error, ErrorKind, Guest, ProgramKind};

/// The address of that attribute.
const PRIMITIVE_ID: u32 = 0x60;

/// One program of a finished translation.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Stage(Stage),
    Step(Emulation),
}

impl Part {
    /// The guest stage that an error in it is put down to.
    pub(crate) fn guest_stage(self) -> Stage {
        match self {
            Self::Stage(stage) => stage,
            Self::Step(emulation) => emulation.step.guest_stage().unwrap_or(Stage::Vertex),
        }
    }

    pub(crate) fn emulation(self) -> Option<Emulation> {
        match self {
            Self::Stage(_) => None,
            Self::Step(emulation) => Some(emulation),
        }
    }

    pub(crate) fn program<'a>(
        self,
        programs: &'a mut [Program],
        emulator: &'a mut Emulator,
    ) -> &'a mut Program {
        match self {
            Self::Step(it) if it.step.guest_stage().is_none() => emulator.program(it.step),
            _ => &mut programs[self.guest_stage() as usize],
        }
    }
}

/// The programs of a finished translation: the steps of an emulated draw, and then the stages that
/// the host runs as they are.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    steps: emulate::Steps,
    stages: Stages,
}

impl Parts {
    pub(crate) fn iter(self) -> impl Iterator<Item = Part> {
        let steps = self.steps.into_iter().map_while(|step| step.map(Part::Step));
        steps.chain(self.stages.iter().map(Part::Stage))
    }
}

impl From<Stages> for Parts {
    fn from(stages: Stages) -> Self {
        Self { steps: Default::default(), stages }
    }
}

/// Whether the fragment program reads its primitive's number on a host that has no stage to give
/// it one. A generated geometry stage then does, and is emulated.
pub(crate) fn lacks_primitive_ids(
    guest: &Recorder<'_>,
    stages: Stages,
    request: Request<'_>,
) -> Result<bool, Error> {
    let features = &request.profile.features;
    let has_own = stages.contains(Stage::Geometry) || !stages.contains(Stage::Fragment);
    if features.geometry || features.tessellation || !request.is_linked || has_own {
        return Ok(false);
    }
    let header = read_header(guest, ProgramKind::Fragment);
    let header = header.map_err(|kind| Error::new(ProgramKind::Fragment, kind))?;
    Ok(header.reads_attribute(PRIMITIVE_ID))
}

impl<'a> Request<'a> {
    /// The same, for a stage that is held.
    pub(crate) fn held(self, assumed: &'a Profile) -> Self {
        let last_pass =
            self.last_pass.filter(|_| self.stops_early()).unwrap_or(LAST_BEFORE_EMULATION);
        Self { profile: assumed, last_pass: Some(last_pass), ..self }
    }

    /// Whether it ends before the point at which stages are held.
    fn stops_early(&self) -> bool {
        let position = |name| Compiler::passes().position(|pass| pass == name);
        self.last_pass.is_some_and(|last| position(last) <= position(LAST_BEFORE_EMULATION))
    }
}

impl Compiler {
    /// The profile for which to translate the stages before the rasteriser, if they must be held.
    pub(crate) fn assumed_profile(
        &mut self,
        guest: &dyn Guest,
        stages: Stages,
        request: Request<'_>,
    ) -> Option<Profile> {
        let mut guest = Recorder::new(guest, &mut self.facts);
        let is_held = request.is_linked
            && stages.contains(Stage::Vertex)
            && (stages.contains(Stage::Geometry)
                || !request.profile.features.transform_feedback
                    && !guest.transform_feedback().is_empty());
        is_held.then(|| emulate::assumed_profile(request.profile))
    }

    /// Folds or emulates the stages that are held, and takes them through the last passes.
    pub(crate) fn release(
        &mut self,
        guest: &dyn Guest,
        mut stages: Stages,
        request: Request<'_>,
    ) -> Result<Parts, Error> {
        if request.stops_early() {
            return Ok(stages.into());
        }
        let mut guest = Recorder::new(guest, &mut self.facts);
        let Self { front, programs, emulator, .. } = self;
        let profile = request.profile;
        let last_before = |stages: Stages, end| stages.iter().rfind(|&stage| stage < end);
        let previous = last_before(stages, Stage::Geometry).unwrap_or(Stage::Vertex);
        if stages.contains(Stage::Geometry) && profile.optimize {
            let [previous_program, geometry] = programs
                .get_disjoint_mut([previous as usize, Stage::Geometry as usize])
                .expect("the two stages differ");
            let folded = emulator.fold(previous_program, geometry, profile);
            if folded.map_err(|kind| Error::new(previous.into(), kind))? {
                front.clean_up(previous_program, profile);
                stages = stages.without(Stage::Geometry);
            } else if profile.features.geometry && profile.features.geometry_passthrough {
                let locations = profile.limits.varyings;
                if emulate::pass_through(previous_program, geometry, locations) {
                    front.clean_up(geometry, profile);
                }
            }
        }

        let last = last_before(stages, Stage::Fragment).unwrap_or(previous);
        let mut parts = Parts::from(stages);
        if let Some(missing) = emulate::missing_feature(&programs[last as usize], profile) {
            if previous != Stage::Vertex {
                return Err(Error::new(last.into(), ErrorKind::MissingFeature(missing)));
            }
            let [vertex, _, _, geometry, fragment, _] = programs;
            let guest_stages = emulate::Stages {
                vertex,
                geometry: stages.contains(Stage::Geometry).then_some(geometry),
                fragment: stages.contains(Stage::Fragment).then_some(fragment),
                input: guest.input_topology(),
            };
            let steps = emulator.run(guest_stages, missing, profile);
            parts.steps = steps.map_err(|kind| Error::new(last.into(), kind))?;
            parts.stages = stages.without(Stage::Vertex).without(Stage::Geometry);
        }
        for part in parts.iter().filter(|part| part.guest_stage() != Stage::Fragment) {
            let program = part.program(programs, emulator);
            let lowered = front.resume(&mut guest, program, LAST_BEFORE_EMULATION, request);
            lowered.map_err(|error| Error::new(part.guest_stage().into(), error.kind))?;
        }
        Ok(parts)
    }
}
