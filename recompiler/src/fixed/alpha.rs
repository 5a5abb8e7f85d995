//! The alpha test, and the dithering of alpha into coverage. Both discard.

use heaviside_ir::{
    Builder, BuiltIn, ComponentType, Direction, FloatMode, Op, Program, Relations, Semantic,
    SupportValue, Type, Value,
};

use super::{Changed, stored_to};
use crate::Comparison;
use crate::link::Neighbours;
use crate::lower::Context;

const ALPHA: u8 = 3;

pub(super) fn run(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    let first = program.find(Direction::Output, Semantic::Location { location: 0, component: 0 });
    let gives_alpha = neighbours.header.color_mask(0) >> ALPHA & 1 == 1;
    // Integer targets have neither.
    let Some(color) =
        first.filter(|&it| gives_alpha && program[it].component_type == ComponentType::Float)
    else {
        return Ok(false);
    };
    let (test, dithers) = (context.guest.alpha_test(), context.guest.alpha_to_coverage_dither());
    if test.is_none() && !dithers {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        let alpha = match stored_to(color, &inst).map(|value| (value, inst.place().component)) {
            Some((color, None)) => b.extract(color, ALPHA.into()),
            Some((alpha, Some(ALPHA))) => alpha,
            _ => return Ok(None),
        };
        let mut fails = Builder::FALSE;
        if let Some(comparison) = test {
            let reference = program.load_support(b, SupportValue::AlphaReference);
            fails = b.fcompare(passing_relations(comparison).complement(), alpha, reference);
        }
        if dithers {
            program
                .approximate(b.address(), "alpha is dithered over whole pixels, not over samples");
            let threshold = dither_threshold(b, program);
            let is_uncovered = b.fcompare(Relations::LESS | Relations::UNORDERED, alpha, threshold);
            fails = b.or(fails, is_uncovered);
        }
        b.demote_if(fails);
        Ok(None)
    })
}

/// The pixel's entry in a two-by-two Bayer matrix: 1, 5, 7 and 3 eighths.
fn dither_threshold(b: &mut Builder, program: &mut Program) -> Value {
    let position = program.load_built_in(b, BuiltIn::FragCoord);
    let [x, y] = [0, 1].map(|component| {
        let coordinate = b.extract(position, component);
        let pixel = b.convert(Op::FloatToUnsigned, Type::U32, coordinate);
        b.bit_and_imm(pixel, 1)
    });
    let diagonal = b.bit_xor(x, y);
    let high = b.shl_imm(diagonal, 1);
    let rank = b.bit_or(high, y);
    let operands = [b.convert(Op::UnsignedToFloat, Type::F32, rank), b.float(0.25), b.float(0.125)];
    b.float_op(Op::Fma, FloatMode::empty(), operands)
}

fn passing_relations(comparison: Comparison) -> Relations {
    match comparison {
        Comparison::Never => Relations::empty(),
        Comparison::Less => Relations::LESS,
        Comparison::Equal => Relations::EQUAL,
        Comparison::LessEqual => Relations::LESS | Relations::EQUAL,
        Comparison::Greater => Relations::GREATER,
        Comparison::NotEqual => Relations::EQUAL.complement(),
        Comparison::GreaterEqual => Relations::GREATER | Relations::EQUAL,
        Comparison::Always => Relations::all(),
    }
}
