//! Errors and panics leave a compiler as good as new.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use heaviside::{
    Bindings, Compiler, ErrorKind, Guest, HandleLocation, PipelineState, Profile, ProgramKind,
    Stage, TextureInfo,
};
use heaviside_dumps::Case;
use heaviside_tests::{assert_as_good_as_new, probe};

/// A guest that panics when it has been asked for its state so many times.
struct Impatient<'a>(&'a Case, Cell<u32>);

impl Guest for Impatient<'_> {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.0.program_address(program)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.0.read_code(program, offset, buffer)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        self.0.constant(stage, bank, offset)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        self.0.texture(stage, handle)
    }

    fn state(&self) -> &PipelineState {
        self.1.set(self.1.get().checked_sub(1).expect("the guest gives up"));
        self.0.state()
    }
}

#[test]
fn a_guest_that_panics_leaves_nothing_behind() {
    let (guest, profile) = (&probe(), &Profile::opengl());
    let mut compiler = Compiler::new();
    for answers in 0.. {
        let guest = Impatient(guest, Cell::new(answers));
        let translate = || compiler.translate(&guest, profile, &mut Bindings::default());
        if catch_unwind(AssertUnwindSafe(translate)).is_ok() {
            return assert_ne!(answers, 0);
        }
        assert_as_good_as_new(&mut compiler);
    }
}

#[test]
fn an_unknown_pass_is_an_error() {
    let (guest, profile) = (&probe(), &Profile::vulkan());
    let error = Compiler::new().ir_text(guest, profile, Some("lfit")).unwrap_err();
    assert_eq!(error.kind, ErrorKind::UnknownPass("lfit".into()));
}
