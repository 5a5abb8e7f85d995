//! The two colours of OpenGL's old lighting: which side's they are, and whether they are flat.

use std::ops::Range;

use heaviside_ir::{BuiltIn, Direction, Interpolation, Op, Program, Variable};

use super::{Changed, alter_words};
use crate::attribute::words::{BACK_COLORS, CLIP_DISTANCES, COLORS};
use crate::attribute::{self, Word, WordSet, word_of};
use crate::link::Neighbours;
use crate::lower::Context;

const FRONT: Range<Word> = COLORS..BACK_COLORS;

/// With two-sided colour, a primitive that faces away has its back colours at the front ones' addresses.
pub(super) fn select_side(
    context: &mut Context<'_>,
    _: &Neighbours<'_>,
    read: &WordSet,
    program: &mut Program,
) -> Changed {
    if !read.contains_any(FRONT) || !context.guest.two_sided_color() {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        let is_input = matches!(inst.op, Op::LoadAttribute | Op::InterpolateAttribute);
        if !is_input || !FRONT.contains(&word_of(&inst)) {
            return Ok(None);
        }
        let is_front = program.load_built_in(b, BuiltIn::FrontFacing);
        let back = b.number(inst.with_attribute((word_of(&inst) + FRONT.len()) as u16));
        Ok(Some(alter_words(b, inst, read, |b, word, front| {
            let back = attribute::component(b, back, word);
            b.select(is_front, front, back)
        })))
    })
}

/// With the flat shade model, every colour is that of the provoking vertex.
pub(super) fn shade_flat(
    context: &mut Context<'_>,
    _: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    let is_color = |variable: &&mut Variable| {
        variable.direction == Direction::Input
            && (COLORS..CLIP_DISTANCES).contains(&variable.attributes[0].into())
    };
    for color in program.variables.iter_mut().filter(is_color) {
        if context.guest.flat_shading() {
            color.interpolation = Interpolation::Flat;
        }
    }
    Ok(false)
}
