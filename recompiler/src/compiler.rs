//! The reusable compiler: the whole pipeline, from guest bytes to host code.

use heaviside_ir::{Language, Profile, Program, ResourceTable, Stage};
use heaviside_spirv::EmitError;

use crate::emulate::Emulator;
use crate::front::{FrontEnd, Request, pass_names, stages_to_generate};
use crate::key::{Answers, Recorder};
use crate::layout::Binder;
use crate::primitives::{Part, Parts, lacks_primitive_ids};
use crate::{
    Bindings, Code, Error, ErrorKind, Guest, Key, Observer, Phase, ProgramIdentity, ProgramKind,
    Shader, Translation,
};

/// Translates guest programs. Keep one for each thread: it reuses its buffers, so that a warm
/// translation allocates only its result. After an error it is as good as new.
#[derive(Debug, Default)]
pub struct Compiler {
    pub(crate) front: FrontEnd,
    /// The latest program of each stage.
    pub(crate) programs: [Program; Stage::ALL.len()],
    pub(crate) facts: Answers,
    pub(crate) emulator: Box<Emulator>,
    /// Made by the first profile that has a layout.
    binder: Option<Box<Binder>>,
    spirv: heaviside_spirv::EmitContext,
    glsl: heaviside_glsl::Emitter,
    /// Whether work has begun and not ended. It stays set if a guest's method panics.
    is_midway: bool,
}

/// A set of stages, which iterates in pipeline order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stages(u8);

impl Stages {
    pub(crate) fn only(stage: Stage) -> Self {
        Self(1 << stage as u8)
    }

    pub(crate) fn of(guest: &dyn Guest) -> Self {
        let present =
            Stage::ALL.into_iter().filter(|&stage| guest.program_address(stage.into()).is_some());
        Self(present.fold(0, |set, stage| set | 1 << stage as u8))
    }

    /// The program that stands for the pipeline in an error that belongs to none.
    pub(crate) fn first(self) -> ProgramKind {
        self.iter().next().map_or(ProgramKind::Vertex, Into::into)
    }

    pub(crate) fn contains(self, stage: Stage) -> bool {
        self.0 & Self::only(stage).0 != 0
    }

    pub(crate) fn without(self, stage: Stage) -> Self {
        Self(self.0 & !Self::only(stage).0)
    }

    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = Stage> {
        Stage::ALL.into_iter().filter(move |&stage| self.contains(stage))
    }
}

impl Compiler {
    /// A compiler with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops a debug build from verifying the IR after each pass, which is slow and allocates.
    /// A release build never verifies.
    pub fn without_verification(mut self) -> Self {
        self.front.skips_verification = true;
        self
    }

    /// Translates and links every program that the guest has. On success, `bindings` moves past those taken.
    pub fn translate(
        &mut self,
        guest: &dyn Guest,
        profile: &Profile,
        bindings: &mut Bindings,
    ) -> Result<Translation, Error> {
        self.run(guest, Stages::of(guest), Request::linked(profile), bindings)
    }

    /// As [`Compiler::translate`], telling a profiler which phase it is in.
    pub fn translate_observed(
        &mut self,
        guest: &dyn Guest,
        profile: &Profile,
        bindings: &mut Bindings,
        observer: Observer<'_>,
    ) -> Result<Translation, Error> {
        let request = Request { observer: Some(observer), ..Request::linked(profile) };
        let result = self.run(guest, Stages::of(guest), request, bindings);
        observer(None);
        result
    }

    /// Translates one stage alone, so that it works with any neighbours for which its key holds.
    pub fn translate_stage(
        &mut self,
        guest: &dyn Guest,
        stage: Stage,
        profile: &Profile,
        bindings: &mut Bindings,
    ) -> Result<Translation, Error> {
        self.run(guest, Stages::only(stage), Request::alone(profile), bindings)
    }

    /// An estimate of the memory that it holds between translations. That grows with the largest
    /// program that it has seen, and is given back when a translation fails.
    pub fn retained_bytes(&self) -> usize {
        /// What all passes and a back end keep for one instruction of the IR, roughly.
        const PER_INSTRUCTION: usize = 128;
        let instructions = self.programs.iter().map(|program| program.main.insts.capacity());
        self.front.retained_bytes() + PER_INSTRUCTION * instructions.sum::<usize>()
    }

    /// The answers that the last translation used, whether it succeeded or not.
    pub fn last_key(&self) -> Key {
        Key::from(self.facts.as_slice())
    }

    /// Finds the extent and the hash of a program. Its jump tables decide how far its code reaches.
    pub fn identify(
        &mut self,
        guest: &dyn Guest,
        program: ProgramKind,
    ) -> Result<ProgramIdentity, Error> {
        self.facts.clear();
        let (header, code) =
            self.front.read(&mut Recorder::new(guest, &mut self.facts), program)?;
        let header = &header.to_bytes()[..program.header_bytes() as usize];
        let start = guest.program_address(program).unwrap_or(0);
        let hash = xxhash_rust::xxh3::xxh3_128_with_seed(code, xxhash_rust::xxh3::xxh3_64(header));
        Ok(ProgramIdentity {
            range: start..start.saturating_add((header.len() + code.len()) as u32),
            hash,
        })
    }

    /// The names that [`Compiler::ir_text`] takes, in the order in which the passes run.
    pub fn passes() -> impl Iterator<Item = &'static str> {
        pass_names()
    }

    /// The IR of each stage of the linked pipeline after the named pass, or after all of them.
    pub fn ir_text(
        &mut self,
        guest: &dyn Guest,
        profile: &Profile,
        after: Option<&str>,
    ) -> Result<Vec<(Stage, String)>, Error> {
        let programs = self.ir(guest, profile, after)?;
        Ok(programs.iter().map(|program| (program.stage, program.to_string())).collect())
    }

    /// A program's control flow graph, in the DOT language.
    pub fn flow_graph_dot(
        &mut self,
        guest: &dyn Guest,
        program: ProgramKind,
    ) -> Result<String, Error> {
        self.facts.clear();
        self.front.flow_graph_dot(&mut Recorder::new(guest, &mut self.facts), program)
    }

    /// Runs a job. One that stops halfway may leave anything in the buffers, so they are all dropped.
    pub(crate) fn work<T, E>(
        &mut self,
        job: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if std::mem::replace(&mut self.is_midway, true) {
            self.clear();
        }
        let result = job(self);
        if result.is_err() {
            self.clear();
        }
        self.is_midway = false;
        result
    }

    /// Makes it a new compiler, but for its settings and [`Compiler::last_key`].
    #[cold]
    fn clear(&mut self) {
        let Self { mut front, facts, is_midway, .. } = std::mem::take(self);
        front.clear();
        (self.front, self.facts, self.is_midway) = (front, facts, is_midway);
    }

    /// Lifts and lowers stages, the last first, so that each knows what the next one reads.
    /// Gives the programs of the result.
    pub(crate) fn build(
        &mut self,
        guest: &dyn Guest,
        mut stages: Stages,
        mut request: Request<'_>,
    ) -> Result<Parts, Error> {
        self.facts.clear();
        if let Some(cause) = request.profile.contradiction() {
            return Err(Error::new(stages.first(), ErrorKind::BadProfile(cause)));
        }
        let recorder = &mut Recorder::new(guest, &mut self.facts);
        request.generated = stages_to_generate(recorder, stages.iter(), request)?;
        if lacks_primitive_ids(recorder, stages, request)? {
            request.generated[1] = Some(Stage::Geometry);
        }
        for stage in request.generated.into_iter().flatten() {
            stages.0 |= Stages::only(stage).0;
        }
        let mut rest = stages.iter().rev().peekable();
        match rest.peek() {
            None => return Err(Error::new(ProgramKind::Vertex, ErrorKind::NoProgram)),
            Some(Stage::Compute) if stages.0.count_ones() > 1 => {
                return Err(Error::new(
                    ProgramKind::Compute,
                    ErrorKind::Invalid("a pipeline has compute or graphics programs, not both"),
                ));
            }
            Some(_) => {}
        }
        let assumed = self.assumed_profile(guest, stages, request);
        let mut next = None;
        while let Some(stage) = rest.next() {
            let (earlier, later) = self.programs.split_at_mut(stage as usize + 1);
            let program = &mut earlier[stage as usize];
            program.reset(stage);
            let next_program = next.map(|next: Stage| &later[next as usize - stage as usize - 1]);
            let mut guest = Recorder::new(guest, &mut self.facts);
            let held = assumed.as_ref().filter(|_| stage != Stage::Fragment);
            let request = held.map_or(request, |assumed| request.held(assumed));
            self.front.run(&mut guest, program, rest.peek().copied(), next_program, request)?;
            next = Some(stage);
        }
        if assumed.is_some() { self.release(guest, stages, request) } else { Ok(stages.into()) }
    }

    fn run(
        &mut self,
        guest: &dyn Guest,
        stages: Stages,
        request: Request<'_>,
        bindings: &mut Bindings,
    ) -> Result<Translation, Error> {
        self.work(|compiler| {
            let parts = compiler.build(guest, stages, request)?;
            compiler.emit(guest, parts, request, bindings)
        })
    }

    fn emit(
        &mut self,
        guest: &dyn Guest,
        parts: Parts,
        request: Request<'_>,
        bindings: &mut Bindings,
    ) -> Result<Translation, Error> {
        let mut next_bindings = *bindings;
        let mut shaders = Vec::with_capacity(parts.iter().count());
        for part in parts.iter() {
            let shader = self.emit_part(guest, part, request, &mut next_bindings);
            let shader = shader.map_err(|kind| Error::new(part.guest_stage().into(), kind))?;
            // A step that is a compute program is a pipeline of its own.
            if part.emulation().is_some() && shader.resources.stage == Stage::Compute {
                next_bindings = *bindings;
            }
            shaders.push(shader);
        }
        *bindings = next_bindings;
        Ok(Translation { shaders, key: self.last_key() })
    }

    fn emit_part(
        &mut self,
        guest: &dyn Guest,
        part: Part,
        request: Request<'_>,
        bindings: &mut Bindings,
    ) -> Result<Shader, ErrorKind> {
        let (program, profile) =
            (part.program(&mut self.programs, &mut self.emulator), request.profile);
        request.begin(Phase::Bind);
        let mut resources = if profile.layout.is_some() {
            let guest = &mut Recorder::new(guest, &mut self.facts);
            self.binder.get_or_insert_default().bind(guest, program, profile, bindings)?
        } else {
            bindings.assign(program, profile)?;
            ResourceTable::new(program, profile)
        };
        resources.emulation = part.emulation();
        if let Some(feature) = resources.features.first_missing_from(&profile.features) {
            return Err(ErrorKind::MissingFeature(feature));
        }
        request.begin(Phase::Emit);
        let code = match profile.language {
            Language::Spirv => {
                Code::Spirv(self.spirv.emit(program, profile).map_err(|error| match error {
                    EmitError::Limit(limit) => limit.into(),
                    _ => ErrorKind::internal(error),
                })?)
            }
            Language::Glsl => {
                Code::Glsl(self.glsl.emit(program, profile).map_err(ErrorKind::internal)?)
            }
        };
        Ok(Shader { code, resources })
    }
}
