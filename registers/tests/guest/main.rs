//! The guest that is made of registers and memory.

mod changes;
mod corpus;
mod decoding;
mod machine;

use std::path::{Path, PathBuf};

use heaviside::{Bindings, Compiler, Error, Guest, Profile, Shader};
use heaviside_dumps::Case;
use heaviside_registers::Engine;
use machine::Machine;

fn corpus_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus")
}

/// A case of the corpus, its machine, and an engine that has loaded it.
fn boot(name: &str) -> (Case, Machine, Engine) {
    let case = Case::load(&corpus_folder().join(name)).unwrap();
    let (machine, mut engine) = (Machine::new(&case, 0), Engine::default());
    machine.load(&mut engine);
    (case, machine, engine)
}

fn translate(guest: &dyn Guest, profile: &Profile) -> Result<Vec<Shader>, Error> {
    let mut compiler = Compiler::new().without_verification();
    compiler.translate(guest, profile, &mut Bindings::default()).map(|it| it.shaders)
}
