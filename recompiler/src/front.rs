//! Takes one stage from guest code to IR that a back end can spell.

use heaviside_ir::{Builder, Cleanup, Inserter, Profile, Program, Rewriter, Stage};
use heaviside_isa::{Interpolation, ProgramHeader};

use crate::flow::{Calls, Fault, Flow, read_header};
use crate::key::Recorder;
use crate::lift::{self, Companions, Lifter};
use crate::link::{self, Neighbours, Previous};
use crate::lower::{self, BEFORE_CLEANUP, PASSES};
use crate::structure::Structurizer;
use crate::{Error, ErrorKind, Observer, Phase, ProgramKind, fixed, limits};

pub(crate) const LIFT: &str = "lift";
const LINK: &str = "link";
pub(crate) const CLEANUP: &str = "cleanup";

/// The name of every pass, in order.
pub(crate) fn pass_names() -> impl Iterator<Item = &'static str> {
    let before_link = fixed::FRAGMENT_INPUTS.iter().map(|&(name, _)| name);
    let after_link =
        fixed::VERTEX_OUTPUTS.iter().chain(fixed::FRAGMENT_OUTPUTS).map(|&(name, _)| name);
    let lowerings = PASSES.iter().map(|pass| pass.name);
    [LIFT]
        .into_iter()
        .chain(before_link)
        .chain([LINK])
        .chain(after_link)
        .chain(BEFORE_CLEANUP.iter().map(|pass| pass.name))
        .chain([CLEANUP])
        .chain(lowerings)
}

/// What is wanted of every stage of one translation.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) is_linked: bool,
    /// The stages that are not the guest's, but stand in for what the host lacks.
    pub(crate) generated: [Option<Stage>; 2],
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
            generated: [None; 2],
            last_pass: None,
            observer: None,
            calls: Calls::Inlined,
        }
    }

    /// Asks for every pass, on a stage that must work with any neighbours.
    pub(crate) fn alone(profile: &'a Profile) -> Self {
        Self { is_linked: false, ..Self::linked(profile) }
    }

    /// Whether a pass comes no later than the last one that is wanted.
    #[inline]
    fn wants(&self, pass: &str) -> bool {
        self.last_pass.is_none_or(|last| {
            pass_names().find(|&name| name == pass || name == last) == Some(pass)
        })
    }

    pub(crate) fn begin(&self, phase: Phase) {
        if let Some(observe) = self.observer {
            observe(Some(phase));
        }
    }
}

/// Where a program's way through the passes starts.
#[derive(Clone, Copy)]
enum Start<'a> {
    Lifted(&'a Neighbours<'a>),
    /// After the lowering with this name.
    After(&'a str),
}

/// The reusable buffers of every phase before emission.
#[derive(Debug, Default)]
pub(crate) struct FrontEnd {
    /// The first half of a vertex stage, and the main program of any stage.
    flows: [Flow; 2],
    structurizer: Structurizer,
    builder: Builder,
    lifting: lift::Scratch,
    linking: link::Scratch,
    rewriter: Rewriter,
    inserter: Inserter,
    cleanup: Cleanup,
    routines: Option<Box<lower::float::Library>>,
    flush: lower::float::flush::Scratch,
    memory: lower::memory::Scratch,
    textures: lower::texture::Scratch,
    warp: lower::warp::Scratch,
    conditions: lower::uniform_conditions::Scratch,
    stage: lower::stage::Scratch,
    contraction: lower::contraction::Scratch,
    loops: lower::loops::Scratch,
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

/// A stage's header. That of a vertex stage with two halves covers both.
fn joint_header(guest: &Recorder<'_>, stage: Stage) -> Result<ProgramHeader, Error> {
    let mut header = header_of(guest, stage.into())?;
    if stage == Stage::Vertex && guest.has_program(ProgramKind::VertexA) {
        let first = header_of(guest, ProgramKind::VertexA)?;
        first
            .inputs()
            .for_each(|address| _ = header.add_input(address, Interpolation::Perspective));
        first.outputs().for_each(|address| _ = header.add_output(address));
        header.set_local_memory_low(header.local_memory_low().max(first.local_memory_low()));
        header.set_local_memory_high(header.local_memory_high().max(first.local_memory_high()));
        header.set_call_stack_size(header.call_stack_size().max(first.call_stack_size()));
    }
    Ok(header)
}

/// The stages that must be generated, if these are the guest's.
pub(crate) fn stages_to_generate(
    guest: &mut Recorder<'_>,
    stages: impl Iterator<Item = Stage>,
    request: Request<'_>,
) -> Result<[Option<Stage>; 2], Error> {
    let (mut control, mut last) = (None, None);
    for stage in stages.filter(|&stage| stage < Stage::Fragment) {
        if stage == Stage::TessEval {
            control = link::stage_to_generate_before(request.profile, guest);
        }
        last = Some(stage);
    }
    let Some(last) = last else { return Ok([None; 2]) };
    let header = joint_header(guest, last)?;
    Ok([
        control,
        link::stage_to_generate_after(last, &header, request.is_linked, request.profile, guest),
    ])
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
        let stage = program.stage;
        let is_generated = |stage| request.generated.contains(&Some(stage));
        let header = |stage| match stage {
            _ if !is_generated(stage) => joint_header(guest, stage),
            Stage::Geometry => Ok(link::generated_header(None)),
            _ => Ok(link::generated_header(Some(&joint_header(guest, Stage::TessEval)?))),
        };
        let previous = previous
            .map(|stage| {
                Ok(Previous { stage, header: header(stage)?, is_generated: is_generated(stage) })
            })
            .transpose()?;
        let has_vertex_a = stage == Stage::Vertex && guest.has_program(ProgramKind::VertexA);
        let companions = Companions {
            vertex_a: has_vertex_a.then(|| header_of(guest, ProgramKind::VertexA)).transpose()?,
            control: previous.filter(|it| it.stage == Stage::TessControl).map(|it| it.header),
        };
        let (is_linked, is_generated) = (request.is_linked, is_generated(stage));
        let neighbours =
            Neighbours { stage, header: header(stage)?, is_generated, is_linked, previous, next };
        self.lift(guest, program, &neighbours, companions, request)?;
        self.run_passes(guest, program, Start::Lifted(&neighbours), request)
    }

    /// Takes a program that has changed since `pass` through the passes after that one.
    pub(crate) fn resume(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        pass: &str,
        request: Request<'_>,
    ) -> Result<(), Error> {
        self.builder.budget = None;
        self.run_passes(guest, program, Start::After(pass), request)
    }

    /// Removes dead code, and records what the program uses.
    pub(crate) fn clean_up(&mut self, program: &mut Program, profile: &Profile) {
        self.cleanup.run(program, profile.features.descriptor_aliasing);
    }

    fn lift(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        neighbours: &Neighbours<'_>,
        companions: Companions,
        request: Request<'_>,
    ) -> Result<(), Error> {
        request.begin(Phase::Flow);
        let kind = ProgramKind::from(program.stage);
        let main = (!neighbours.is_generated).then_some(kind);
        let kinds = [companions.vertex_a.map(|_| ProgramKind::VertexA), main];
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
            request.profile.optimize,
            guest.reborrow(),
            neighbours.header,
            companions,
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

    fn run_passes(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        start: Start<'_>,
        request: Request<'_>,
    ) -> Result<(), Error> {
        let Request { profile, .. } = request;
        let kind = ProgramKind::from(program.stage);
        let verifies = cfg!(debug_assertions) && !self.skips_verification;
        let verify =
            |program: &Program, pass| if verifies { verify(program, pass) } else { Ok(()) };
        verify(program, LIFT)?;
        let (builder, rewriter) = (&mut self.builder, &mut self.rewriter);
        let mut context = lower::Context {
            builder,
            rewriter,
            inserter: &mut self.inserter,
            routines: &mut self.routines,
            flush: &mut self.flush,
            memory: &mut self.memory,
            textures: &mut self.textures,
            warp: &mut self.warp,
            conditions: &mut self.conditions,
            stage: &mut self.stage,
            loops: &mut self.loops,
            contraction: &mut self.contraction,
            profile,
            guest: guest.reborrow(),
            failed_at: None,
        };
        // Passes on whether a pass has changed the program, once that has been checked.
        let check =
            |context: &lower::Context<'_>, program: &Program, name, result: Result<bool, _>| {
                let has_changed = result.map_err(|error| match context.failed_at {
                    Some(address) => locate(&self.flows[1], kind, Fault { address, kind: error }),
                    None => Error::new(kind, error),
                })?;
                if has_changed {
                    let size = limits::check_lowered(context.builder, program);
                    size.map_err(|error| Error::new(kind, error))?;
                    verify(program, name)?;
                }
                Ok(has_changed)
            };

        if let Start::Lifted(neighbours) = start
            && program.stage != Stage::Compute
        {
            request.begin(Phase::Link);
            let is_fragment = program.stage == Stage::Fragment;
            self.linking.survey.take_within(&program.main, self.lifting.attribute_spans());
            for &(name, run) in
                fixed::FRAGMENT_INPUTS.iter().filter(|it| is_fragment && request.wants(it.0))
            {
                let result = run(&mut context, neighbours, &self.linking.survey.read, program);
                if check(&context, program, name, result)? {
                    self.linking.survey.take(&program.main);
                }
            }
            if !request.wants(LINK) {
                return Ok(());
            }
            let result = link::run(&mut context, neighbours, &mut self.linking, program);
            check(&context, program, LINK, result.map(|()| true))?;
            for &(name, run) in
                fixed::after_link(neighbours).iter().filter(|it| request.wants(it.0))
            {
                let result = run(&mut context, neighbours, program);
                check(&context, program, name, result)?;
            }
        }

        for pass in BEFORE_CLEANUP.iter().filter(|pass| request.wants(pass.name)) {
            let result = (pass.run)(&mut context, program);
            check(&context, program, pass.name, result)?;
        }
        let typed_views = profile.features.descriptor_aliasing;
        if !request.wants(CLEANUP) {
            // The stage before still needs to know which inputs are live.
            let mut cleaned = program.clone();
            self.cleanup.run(&mut cleaned, typed_views);
            program.usage = cleaned.usage;
            return Ok(());
        }
        request.begin(Phase::Cleanup);
        self.cleanup.run(program, typed_views);
        verify(program, CLEANUP)?;
        request.begin(Phase::Lower);
        let lowerings = match start {
            Start::Lifted(_) => PASSES,
            Start::After(done) => PASSES.rsplit(|pass| pass.name == done).next().unwrap_or(PASSES),
        };
        for pass in lowerings.iter().take_while(|pass| request.wants(pass.name)) {
            let result = (pass.run)(&mut context, program);
            if check(&context, program, pass.name, result)? {
                self.cleanup.run(program, typed_views);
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
