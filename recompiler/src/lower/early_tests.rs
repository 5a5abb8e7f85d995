//! Early fragment tests. The state enters the key only where the order of the tests can be seen.

use heaviside_ir::{BuiltIn, Direction, Feature, Op, Program, Semantic, Space, Stage};

use super::Context;
use crate::ErrorKind;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if program.stage == Stage::Fragment && (has_effects(program) || decides_coverage(program)) {
        program.modes.early_fragment_tests = context.guest.early_fragment_tests();
        if program.modes.early_fragment_tests
            && program.fallbacks.contains(&Feature::ClipDistances.into())
        {
            program.approximate(0, "early tests see the fragments that clip distances discard");
        }
    }
    Ok(false)
}

fn has_effects(program: &Program) -> bool {
    let usage = &program.usage;
    let mut buffers = program.buffers.iter().zip(&usage.buffers);
    buffers.any(|(buffer, usage)| usage.access.written && buffer.space != Space::Private)
        || usage.textures.iter().any(|usage| usage.access.written)
}

fn decides_coverage(program: &Program) -> bool {
    program.usage.ops.contains_any(&[Op::Demote, Op::Kill])
        || program.variables.iter().any(|variable| {
            variable.direction == Direction::Output
                && matches!(
                    variable.semantic,
                    Semantic::BuiltIn(BuiltIn::FragDepth | BuiltIn::SampleMask)
                )
        })
}
