//! Textures and images.

use heaviside_isa::Instruction;

use super::Lifter;

#[derive(Debug, Default)]
pub(super) struct State {}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_textures(&mut self) {}

    /// Whether a predicated instruction takes derivatives, so that it must run in every lane, with
    /// its results selected afterwards. Its translation must then have no effect.
    pub(super) fn needs_whole_quads(&self, _instruction: Instruction) -> bool {
        false
    }
}
