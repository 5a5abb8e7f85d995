//! A compiler that has refused a program gives what a fresh one gives.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use heaviside::{
    Bindings, Compiler, ErrorKind, Guest, HandleLocation, PipelineState, Profile, ProgramKind,
    Snapshot, Stage, TextureInfo, Translation,
};

use crate::limits::{END, START, code, compute};

/// Small programs that go through most passes, with a profile and a fresh compiler's translation.
static PROBES: LazyLock<[(Snapshot, Profile, Translation); 2]> = LazyLock::new(|| {
    [Profile::vulkan_full(), Profile::opengl()].map(|profile| {
        let mut guest = compute(code(&format!(
            "{START} STL [0x0], RZ;
             top: LDL R1, [0x0]; IADD R1, R1, R0; STL [0x0], R1; SHFL.BFLY PT, R0, R0, 0x1, 0x1f;
             ISETP.GT.AND P0, PT, R0, R1, PT; @P0 BRA top;
             LDL R0, [0x0]; FADD.RZ R0, R0, R8; TEXS.LZ RZ, R0, R0, R0, 0x8, 2D, R; {END}"
        )));
        guest.state.local_memory_size = 16;
        let fresh = Compiler::new().translate(&guest, &profile, &mut Bindings::default()).unwrap();
        (guest, profile, fresh)
    })
});

#[track_caller]
pub fn assert_as_good_as_new(compiler: &mut Compiler) {
    for (guest, profile, fresh) in PROBES.iter() {
        let used = compiler.translate(guest, profile, &mut Bindings::default());
        assert!(used.as_ref() == Ok(fresh), "a used compiler differs from a fresh one");
    }
}

/// A guest that panics when it has been asked for its state so many times.
struct Impatient<'a>(&'a Snapshot, Cell<u32>);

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
    let (guest, profile, _) = &PROBES[1];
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
    let (guest, profile, _) = &PROBES[0];
    let error = Compiler::new().ir_text(guest, profile, Some("lfit")).unwrap_err();
    assert_eq!(error.kind, ErrorKind::UnknownPass("lfit".into()));
}
