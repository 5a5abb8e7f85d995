//! The IR between passes, for the interpreter and for tests.

use heaviside_ir::{Profile, Program};

use crate::compiler::Stages;
use crate::front::Request;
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
        let stages = Stages::of(guest);
        if let Some(name) = after.filter(|&name| Self::passes().all(|pass| pass != name)) {
            return Err(Error::new(stages.first(), ErrorKind::UnknownPass(name.to_owned())));
        }
        let request = Request { last_pass: after, ..Request::linked(profile) };
        let parts = self.work(|compiler| compiler.build(guest, stages, request))?;
        let Self { programs, emulator, .. } = self;
        Ok(parts.iter().map(|part| part.program(programs, emulator).clone()).collect())
    }
}
