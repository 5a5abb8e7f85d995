//! Takes one stage from guest code to IR that a back end can spell.

use heaviside_ir::{Builder, Cleanup, Profile, Program, Rewriter, Stage};
use heaviside_isa::ProgramHeader;

use crate::flow::{Calls, Fault, Flow, read_header};
use crate::key::Recorder;
use crate::lift::{self, Lifter, Neighbours};
use crate::lower::{self, PASSES};
use crate::structure::Structurizer;
use crate::{Error, ErrorKind, Observer, Phase, ProgramKind, limits};

/// The names of the passes before the lowerings.
pub(crate) const LIFT: [&str; 2] = ["lift", "cleanup"];

/// What is wanted of every stage of one translation.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) is_linked: bool,
    /// Whether the geometry stage is not the guest's, but stands in for `vertex_layer_and_viewport`.
    pub(crate) generates_geometry: bool,
    /// The pass after which to stop.
    pub(crate) last_pass: Option<&'a str>,
    pub(crate) observer: Option<Observer<'a>>,
    pub(crate) calls: Calls,
}

impl<'a> Request<'a> {
    /// Asks for every pass, on a whole pipeline.
    pub(crate) fn linked(profile: &'a Profile) -> Self {
        Self {
            profile,
            is_linked: true,
            generates_geometry: false,
            last_pass: None,
            observer: None,
            calls: Calls::Inlined,
        }
    }

    /// Asks for every pass, on a stage that must work with any neighbours.
    pub(crate) fn alone(profile: &'a Profile) -> Self {
        Self { is_linked: false, ..Self::linked(profile) }
    }

    pub(crate) fn begin(&self, phase: Phase) {
        if let Some(observe) = self.observer {
            observe(Some(phase));
        }
    }
}

/// The reusable buffers of every phase before emission.
#[derive(Debug, Default)]
pub(crate) struct FrontEnd {
    /// The first half of a vertex stage, and the main program of any stage.
    flows: [Flow; 2],
    structurizer: Structurizer,
    builder: Builder,
    lifting: lift::Scratch,
    rewriter: Rewriter,
    cleanup: Cleanup,
    routines: Option<Box<lower::float::Library>>,
    memory: lower::memory::Scratch,
    textures: lower::texture::Scratch,
    warp: lower::warp::Scratch,
    loops: Vec<lower::loop_results::OpenLoop>,
    contraction: lower::contraction::Scratch,
    /// Whether the latest stage might be much smaller with [`Calls::Shared`].
    has_inlined_much: bool,
    pub(crate) skips_verification: bool,
}

fn locate(flow: &Flow, program: ProgramKind, Fault { address, kind }: Fault) -> Error {
    Error { program, site: Some(flow.code.site(address)), kind }
}

fn header_of(guest: &Recorder<'_>, program: ProgramKind) -> Result<ProgramHeader, Error> {
    read_header(guest, program).map_err(|kind| Error::new(program, kind))
}

/// A stage's header, listing the outputs of both halves if it is a vertex stage that has two.
fn joint_header(guest: &Recorder<'_>, stage: Stage) -> Result<ProgramHeader, Error> {
    let mut header = header_of(guest, stage.into())?;
    if stage == Stage::Vertex && guest.has_program(ProgramKind::VertexA) {
        for address in header_of(guest, ProgramKind::VertexA)?.outputs() {
            header.add_output(address);
        }
    }
    Ok(header)
}

/// Whether a geometry stage must be generated to set the layer or the viewport that `stage` writes.
pub(crate) fn needs_geometry(
    guest: &mut Recorder<'_>,
    stage: Stage,
    request: Request<'_>,
) -> Result<bool, Error> {
    Ok(!request.profile.features.vertex_layer_and_viewport
        && matches!(stage, Stage::Vertex | Stage::TessEval)
        && lift::routes_primitives(&joint_header(guest, stage)?)
        && (request.is_linked || guest.feeds_rasterizer(stage)))
}

impl FrontEnd {
    /// A program's header and reachable code.
    pub(crate) fn read(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
    ) -> Result<(ProgramHeader, &[u8]), Error> {
        let [_, flow] = &mut self.flows;
        let header = header_of(guest, program)?;
        flow.scan(guest, program).map_err(|fault| locate(flow, program, fault))?;
        Ok((header, flow.reached_bytes()))
    }

    /// See [`Compiler::retained_bytes`](crate::Compiler::retained_bytes).
    pub(crate) fn retained_bytes(&self) -> usize {
        self.flows.iter().map(Flow::retained_bytes).sum()
    }

    /// The code that the last [`FrontEnd::read`] reached, even if it failed.
    pub(crate) fn reached_bytes(&self) -> &[u8] {
        self.flows[1].reached_bytes()
    }

    pub(crate) fn flow_graph_dot(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
    ) -> Result<String, Error> {
        let [_, flow] = &mut self.flows;
        header_of(guest, program)?;
        flow.recover(guest, program, Calls::Inlined)
            .map_err(|fault| locate(flow, program, fault))?;
        Ok(flow.to_dot())
    }

    /// Drops every buffer. A phase that fails stops halfway, and may leave anything in them.
    pub(crate) fn clear(&mut self) {
        *self = Self { skips_verification: self.skips_verification, ..Self::default() };
    }

    /// Fills `program`, which has been reset for its stage. What inlined calls cost depends on what
    /// the host makes of their code, so it shares them only once that has proved too much.
    pub(crate) fn run(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        previous: Option<Stage>,
        next: Option<&Program>,
        mut request: Request<'_>,
    ) -> Result<(), Error> {
        loop {
            let Err(error) = self.attempt(guest, program, previous, next, request) else {
                return Ok(());
            };
            let may_fit_shared = self.has_inlined_much && limits::is_growth(&error.kind);
            self.clear();
            if !may_fit_shared {
                return Err(error);
            }
            program.reset(program.stage);
            request.calls = Calls::Shared;
        }
    }

    fn attempt(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        previous: Option<Stage>,
        next: Option<&Program>,
        request: Request<'_>,
    ) -> Result<(), Error> {
        let has_vertex_a =
            program.stage == Stage::Vertex && guest.has_program(ProgramKind::VertexA);
        let is_generated = |stage| request.generates_geometry && stage == Stage::Geometry;
        let header = |stage| match is_generated(stage) {
            true => Ok(lift::generated_geometry_header()),
            false => joint_header(guest, stage),
        };
        let neighbours = Neighbours {
            is_linked: request.is_linked,
            is_generated: is_generated(program.stage),
            previous: previous.map(|stage| Ok((stage, header(stage)?))).transpose()?,
            next,
            vertex_a: has_vertex_a.then(|| header_of(guest, ProgramKind::VertexA)).transpose()?,
        };
        let header = header(program.stage)?;
        self.lift(guest, program, header, neighbours, request)?;
        self.lower(guest, program, request)
    }

    fn lift(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        header: ProgramHeader,
        neighbours: Neighbours<'_>,
        request: Request<'_>,
    ) -> Result<(), Error> {
        request.begin(Phase::Flow);
        let kind = ProgramKind::from(program.stage);
        let main = (!neighbours.is_generated).then_some(kind);
        let kinds = [neighbours.vertex_a.map(|_| ProgramKind::VertexA), main];
        let mut words = 0;
        self.has_inlined_much = false;
        for (kind, flow) in kinds.into_iter().zip(&mut self.flows) {
            let Some(kind) = kind else { continue };
            flow.recover(guest, kind, request.calls).map_err(|fault| locate(flow, kind, fault))?;
            words += flow.reached_words();
            self.has_inlined_much |= flow.has_inlined_much();
        }
        let budget =
            if self.has_inlined_much { limits::inlined_ir_budget } else { limits::ir_budget };
        self.builder.budget = Some(budget(words));

        request.begin(Phase::Lift);
        self.builder.set_exact_floats(request.profile.exact_floats);
        let lifter = Lifter::new(
            &mut self.builder,
            program,
            request.profile,
            guest.reborrow(),
            header,
            neighbours,
            &mut self.lifting,
        );
        let mut lifter = lifter.map_err(|error| Error::new(kind, error))?;
        for (kind, flow) in kinds.into_iter().zip(&mut self.flows) {
            let Some(kind) = kind.filter(|_| lifter.is_reachable()) else { continue };
            request.begin(Phase::Structure);
            let steps = self.structurizer.run(&mut flow.graph);
            request.begin(Phase::Lift);
            lifter.lift_program(flow, steps).map_err(|fault| locate(flow, kind, fault))?;
            if kind == ProgramKind::VertexA && lifter.is_reachable() {
                lifter.begin_vertex_b();
            }
        }
        lifter.finish().map_err(|error| Error::new(kind, error))
    }

    fn lower(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        request: Request<'_>,
    ) -> Result<(), Error> {
        let Request { profile, last_pass, .. } = request;
        let kind = ProgramKind::from(program.stage);
        let [lift, mut latest] = LIFT;
        let verifies = cfg!(debug_assertions) && !self.skips_verification;
        let verify =
            |program: &Program, pass| if verifies { verify(program, pass) } else { Ok(()) };
        verify(program, lift)?;
        if last_pass == Some(lift) {
            return Ok(());
        }
        request.begin(Phase::Cleanup);
        self.cleanup.run(program, profile.features.descriptor_aliasing);
        verify(program, latest)?;
        request.begin(Phase::Lower);
        let (builder, rewriter) = (&mut self.builder, &mut self.rewriter);
        let mut context = lower::Context {
            builder,
            rewriter,
            routines: &mut self.routines,
            memory: &mut self.memory,
            textures: &mut self.textures,
            warp: &mut self.warp,
            loops: &mut self.loops,
            contraction: &mut self.contraction,
            profile,
            guest: guest.reborrow(),
            failed_at: None,
        };
        for pass in PASSES {
            if last_pass == Some(latest) {
                break;
            }
            latest = pass.name;
            let has_changed =
                (pass.run)(&mut context, program).map_err(|error| match context.failed_at {
                    Some(address) => locate(&self.flows[1], kind, Fault { address, kind: error }),
                    None => Error::new(kind, error),
                })?;
            if has_changed {
                let size = limits::check_lowered(context.builder, program);
                size.map_err(|error| Error::new(kind, error))?;
                verify(program, pass.name)?;
                self.cleanup.run(program, profile.features.descriptor_aliasing);
            }
        }
        Ok(())
    }
}

/// Checks the IR after a pass.
fn verify(program: &Program, pass: &str) -> Result<(), Error> {
    heaviside_ir::verify(program).map_err(|error| {
        Error::new(
            program.stage.into(),
            ErrorKind::internal(format_args!("after `{pass}`: {error}")),
        )
    })
}
