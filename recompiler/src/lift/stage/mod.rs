//! Attributes, special registers and everything else that depends on the stage.

use heaviside_ir::{ConstantAddress, Op, Program, Stage, Value};
use heaviside_isa::ProgramHeader;

use super::{Lifted, Lifter};

/// The stages that this one is linked with. Stages are lifted from the last to the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbours<'a> {
    /// Whether the pipeline is translated as a whole. If not, any stage may lie on either side.
    pub(crate) is_linked: bool,
    /// The stage before, with its header.
    pub(crate) previous: Option<(Stage, ProgramHeader)>,
    /// The stage after, already translated.
    pub(crate) next: Option<&'a Program>,
    /// The header of the vertex stage's first half, when lifting a vertex stage that has one.
    pub(crate) vertex_a: Option<ProgramHeader>,
}

#[derive(Debug, Default)]
pub(super) struct State {}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_stage(&mut self) -> Lifted {
        Ok(())
    }

    /// Runs between the two halves of a vertex stage.
    pub(crate) fn begin_vertex_b(&mut self) {}

    /// Runs before every marker and terminator: stores that were held back must be made.
    pub(super) fn flush_outputs(&mut self) {}

    /// `EXIT`. It must end the arm.
    pub(super) fn exit(&mut self) -> Lifted {
        self.b.terminate(Op::Return, Value::NONE);
        Ok(())
    }

    /// Runs after the last instruction.
    pub(super) fn finish_stage(&mut self) -> Lifted {
        Ok(())
    }

    /// Whether some words of the bank are draw parameters.
    pub(super) fn has_draw_parameters(&mut self, _bank: u8) -> bool {
        false
    }

    /// The host's value of a word that is a draw parameter.
    pub(super) fn draw_parameter(&mut self, _address: ConstantAddress) -> Option<Value> {
        None
    }
}
