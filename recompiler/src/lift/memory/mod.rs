//! Constant, global, shared, local and generic memory.

use super::{Lifted, Lifter};

#[derive(Debug, Default)]
pub(super) struct State {}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_memory(&mut self) -> Lifted {
        Ok(())
    }
}
