//! The IR between passes, for the interpreter and for tests.

use heaviside_ir::{Profile, Program, Stage};

use crate::compiler::Stages;
use crate::front::{CLEANUP, Request};
use crate::key::Recorder;
use crate::lower::PASSES;
use crate::{Compiler, Error, ErrorKind, Guest};

impl Compiler {
    /// Each stage of the linked pipeline after one of [`Compiler::passes`], or after all of them.
    /// Unlike the rest of this crate's interface, the IR may change in any release.
    pub fn ir(
        &mut self,
        guest: &dyn Guest,
        profile: &Profile,
        after: Option<&str>,
    ) -> Result<Vec<Program>, Error> {
        self.programs_after(guest, Stages::of(guest), Request::linked(profile), after)
    }

    /// As [`Compiler::ir`], for one stage alone: it keeps the guest's locations and all its outputs.
    pub fn stage_ir(
        &mut self,
        guest: &dyn Guest,
        stage: Stage,
        profile: &Profile,
        after: Option<&str>,
    ) -> Result<Vec<Program>, Error> {
        self.programs_after(guest, Stages::only(stage), Request::alone(profile), after)
    }

    fn programs_after(
        &mut self,
        guest: &dyn Guest,
        stages: Stages,
        request: Request<'_>,
        after: Option<&str>,
    ) -> Result<Vec<Program>, Error> {
        if let Some(name) = after.filter(|&name| Self::passes().all(|pass| pass != name)) {
            return Err(Error::new(stages.first(), ErrorKind::UnknownPass(name.to_owned())));
        }
        let request = Request { last_pass: after, ..request };
        let parts = self.work(|compiler| compiler.build(guest, stages, request))?;
        let Self { programs, emulator, .. } = self;
        Ok(parts.iter().map(|part| part.program(programs, emulator).clone()).collect())
    }

    /// Cleans a verified program up, and runs one lowering on it: one of [`Compiler::passes`] after
    /// `cleanup`. With `cleanup` itself, it does no more. The earlier passes need a whole pipeline.
    pub fn run_pass(
        &mut self,
        name: &str,
        program: &mut Program,
        guest: &dyn Guest,
        profile: &Profile,
    ) -> Result<(), Error> {
        let names = || [CLEANUP].into_iter().chain(PASSES.iter().map(|pass| pass.name));
        if names().all(|pass| pass != name) {
            return Err(Error::new(program.stage.into(), ErrorKind::UnknownPass(name.to_owned())));
        }
        let previous = names().take_while(|&pass| pass != name).last().unwrap_or(CLEANUP);
        let request = Request { last_pass: Some(name), ..Request::linked(profile) };
        self.facts.clear();
        self.work(|Self { front, facts, .. }| {
            front.resume(&mut Recorder::new(guest, facts), program, previous, request)
        })
    }
}
