//! The steps of the last access, which its neighbours mostly share.

use heaviside_ir::{BufferId, Value};

use crate::memory::{Last, Offset};

/// What [`Memory`](super::Memory) remembers while it adds to one function.
#[derive(Debug, Default)]
pub(crate) struct Recent {
    pub(super) remainder: Last<BufferId, Value>,
    /// By an offset, a remainder and the size of an element.
    pub(super) index: Last<(Offset, Value, u32), Value>,
}
