//! The reusable compiler.

use heaviside_ir::{Bindings, Profile, Stage};

use crate::{Error, ErrorKind, Guest, Key, ProgramIdentity, ProgramKind, Translation};

/// Translates guest programs. Keep one for each thread: it reuses its buffers, so that a warm
/// translation allocates only its result.
#[derive(Debug, Default)]
pub struct Compiler {}

fn pending<T>() -> Result<T, Error> {
    Err(Error { program: ProgramKind::Vertex, site: None, kind: ErrorKind::NoProgram })
}

impl Compiler {
    /// A compiler with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Translates and links every program that the guest has. On success, `bindings` moves past those taken.
    pub fn translate(
        &mut self,
        _guest: &dyn Guest,
        _profile: &Profile,
        _bindings: &mut Bindings,
    ) -> Result<Translation, Error> {
        pending()
    }

    /// Translates one stage alone, so that it works with any neighbours.
    pub fn translate_stage(
        &mut self,
        _guest: &dyn Guest,
        _stage: Stage,
        _profile: &Profile,
        _bindings: &mut Bindings,
    ) -> Result<Translation, Error> {
        pending()
    }

    /// The answers that the last translation used, whether it succeeded or not.
    pub fn last_key(&self) -> Key {
        Key::default()
    }

    /// Finds the extent and the hash of a program.
    pub fn identify(
        &mut self,
        _guest: &dyn Guest,
        _program: ProgramKind,
    ) -> Result<ProgramIdentity, Error> {
        pending()
    }

    /// Records what a translation for any profile could ask of the guest. It never fails: the
    /// snapshot of a pipeline that cannot be translated reproduces the failure.
    pub fn snapshot(&mut self, _guest: &dyn Guest) -> crate::Snapshot {
        crate::Snapshot::default()
    }

    /// The names that [`Compiler::ir_text`] takes, in the order in which the passes run.
    pub fn passes() -> impl Iterator<Item = &'static str> {
        ["lift"].into_iter()
    }

    /// The IR of each stage of the linked pipeline after the named pass, or after all of them.
    pub fn ir_text(
        &mut self,
        _guest: &dyn Guest,
        _profile: &Profile,
        _after: Option<&str>,
    ) -> Result<Vec<(Stage, String)>, Error> {
        pending()
    }

    /// A program's control flow graph, in the DOT language.
    pub fn flow_graph_dot(
        &mut self,
        _guest: &dyn Guest,
        _program: ProgramKind,
    ) -> Result<String, Error> {
        pending()
    }
}
