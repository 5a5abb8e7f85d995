//! Colour outputs that the host cannot take as the guest gives them.

use heaviside_ir::{
    Builder, ComponentType, Direction, Feature, Op, Place, Program, Semantic, Value, Variable,
};

use super::{Changed, store};
use crate::link::Neighbours;
use crate::lower::Context;

/// The rule of `zero_unwritten_outputs` for the second blend source.
pub(super) fn zero_second_source(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    if !context.profile.workarounds.zero_unwritten_outputs
        || neighbours.header.color_mask(1) == 0xf
        || !context.guest.dual_source_blending()
    {
        return Ok(false);
    }
    let shape = Variable::at_location(Direction::Output, 0, ComponentType::Float, 4);
    let second = program.declare(Variable { semantic: Semantic::SecondBlendSource, ..shape });
    let b = context.begin_rewrite(program);
    let zeros = b.vector(&[Builder::ZERO; 4]);
    store(b, program, second, Value::NONE, zeros);
    context.finish_rewrite(program, |_, _, _| Ok(None))
}

/// The target that an output colours.
fn target_of(variable: &Variable) -> Option<u8> {
    match (variable.direction, variable.semantic) {
        (Direction::Output, Semantic::Location { location, .. }) => Some(location),
        (_, Semantic::SecondBlendSource) => Some(0),
        _ => None,
    }
}

/// Stands in for `bgra_targets`.
pub(super) fn swap_red_and_blue(
    context: &mut Context<'_>,
    _: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    if context.profile.features.bgra_targets {
        return Ok(false);
    }
    let targets = program.variables.iter().filter_map(target_of);
    let swapped = targets
        .fold(0u8, |mask, target| mask | u8::from(context.guest.target_is_bgra(target)) << target);
    if swapped == 0 {
        return Ok(false);
    }
    program.fall_back(Feature::BgraTargets);
    const ORDER: [u8; 4] = [2, 1, 0, 3];
    context.rewrite(program, |b, program, inst| {
        let is_swapped = |place: Place| {
            target_of(&program[place.variable]).is_some_and(|it| swapped >> it & 1 == 1)
        };
        if inst.op != Op::StoreOutput || !is_swapped(inst.place()) {
            return Ok(None);
        }
        let Place { variable, component } = inst.place();
        if let Some(component) = component {
            b.push(
                inst.with_place(Place { variable, component: Some(ORDER[usize::from(component)]) }),
            );
        } else {
            let channels = ORDER.map(|channel| b.extract(inst.operand(2), channel.into()));
            let color = b.vector(&channels);
            store(b, program, variable, Value::NONE, color);
        }
        Ok(Some(Value::NONE))
    })
}
