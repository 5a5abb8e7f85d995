//! Why a program cannot be spelled.

use heaviside_ir::{LimitError, Op};

/// Why a program cannot be spelled as SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EmitError {
    /// An instruction has no spelling for this profile.
    #[error("cannot spell {op:?} at {address:#06x} as SPIR-V: {reason}")]
    Unspellable {
        /// The operation.
        op: Op,
        /// The guest address from which it came.
        address: u32,
        /// What stands in the way.
        reason: &'static str,
    },
    /// The module would be past one of SPIR-V's universal limits.
    #[error(transparent)]
    Limit(LimitError),
}

/// The reason why the instruction at hand has no spelling.
pub(crate) type Refusal = &'static str;
