//! A compiler that has refused a program gives what a fresh one gives.

use std::sync::LazyLock;

use heaviside::{Bindings, Compiler, Profile, Translation};
use heaviside_dumps::Case;

use crate::Dispatch;

/// A small program that goes through most passes.
pub fn probe() -> Case {
    let body = "
        STL [0x0], RZ;
        top: LDL R1, [0x0]; IADD R1, R1, R0; STL [0x0], R1; SHFL.BFLY PT, R0, R0, 0x1, 0x1f;
        ISETP.GT.AND P0, PT, R0, R1, PT; @P0 BRA top;
        LDL R0, [0x0]; FADD.RZ R0, R0, R1; TEXS.LZ RZ, R0, R0, R0, 0x8, 2D, R;";
    Dispatch::lanes(body, &[[0]; 64], 1).state(|state| state.local_memory_size = 16).case()
}

/// Panics unless the compiler translates the [`probe`] as a fresh one does.
#[track_caller]
pub fn assert_as_good_as_new(compiler: &mut Compiler) {
    static FRESH: LazyLock<[(Case, Profile, Translation); 2]> = LazyLock::new(|| {
        [Profile::vulkan_full(), Profile::opengl()].map(|profile| {
            let case = probe();
            let fresh = Compiler::new().translate(&case, &profile, &mut Bindings::default());
            (case, profile, fresh.unwrap())
        })
    });
    for (case, profile, fresh) in FRESH.iter() {
        let used = compiler.translate(case, profile, &mut Bindings::default());
        assert!(used.as_ref() == Ok(fresh), "a used compiler differs from a fresh one");
    }
}
