//! Why a program did not run to its end.

use heaviside_ir::{Op, Stage, VerifyError};

/// Why a program did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is no compute program.
    #[error("the interpreter runs only compute programs, not a {0} stage")]
    NotCompute(Stage),
    /// It is malformed.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
    /// The machine's subgroups have an impossible size.
    #[error("a subgroup has a power of two of lanes, at most 128, and not {0}")]
    SubgroupSize(u32),
    /// The values and the memory of one workgroup exceed this many bytes.
    #[error("a workgroup needs more than the interpreter's {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// It was still running after this many steps.
    #[error("the program did not end within {0} steps")]
    StepLimit(u64),
    /// One of its instructions could not be run.
    #[error("{fault}, at address {address:#06x}")]
    Fault {
        /// What was wrong.
        fault: Fault,
        /// The guest address from which the instruction came.
        address: u32,
    },
}

/// Why an instruction could not be run. All but the first are faults of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It needs textures, images or a graphics stage.
    #[error("the interpreter has no textures, images or graphics stages, and cannot run `{0:?}`")]
    Unsupported(Op),
    /// It is the guest's, or rounds in a direction, and the rules are a host's.
    #[error("no host can run this `{0:?}`, which a pass should have lowered")]
    NotLowered(Op),
    /// Some threads wait at a barrier while others are elsewhere or have ended.
    #[error("not every thread of the workgroup reaches this barrier")]
    DivergentBarrier,
    /// An access lies outside shared or private memory, or a device address names no memory.
    #[error("an access lies outside its memory")]
    OutOfBounds,
    /// A thread reached [`Op::Unreachable`].
    #[error("a thread reached unreachable code")]
    Unreachable,
}
