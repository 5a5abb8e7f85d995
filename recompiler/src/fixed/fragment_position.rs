//! The fragment's position, in the guest's pixels and from the guest's origin.

use heaviside_ir::{FloatMode, Op, Program, SupportValue};

use super::{Changed, alter_words};
use crate::attribute::words::POSITION;
use crate::attribute::{WordSet, word_of};
use crate::link::Neighbours;
use crate::lower::Context;

pub(super) fn run(
    context: &mut Context<'_>,
    _: &Neighbours<'_>,
    read: &WordSet,
    program: &mut Program,
) -> Changed {
    let [x, y] = [POSITION, POSITION + 1];
    let is_scaled = (read.contains(x) || read.contains(y)) && context.guest.resolution_scaling();
    let is_flipped = read.contains(y) && context.guest.y_negate();
    if !is_scaled && !is_flipped {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        if inst.op != Op::LoadAttribute || word_of(&inst) != POSITION {
            return Ok(None);
        }
        Ok(Some(alter_words(b, inst, read, |b, word, mut value| {
            if is_scaled && word <= y {
                let scale = program.load_support(b, SupportValue::RenderScale);
                value = b.float_op(Op::FDiv, FloatMode::empty(), [value, scale]);
            }
            if is_flipped && word == y {
                let height = program.load_support(b, SupportValue::RenderHeight);
                value = b.float_op(Op::FSub, FloatMode::empty(), [height, value]);
            }
            value
        })))
    })
}
