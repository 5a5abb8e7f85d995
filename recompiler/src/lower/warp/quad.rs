//! Reads a quad's other fragments with derivatives alone, for hosts that have no shuffle.

use heaviside_ir::{Builder, BuiltIn, FloatMode, Inst, Op, Program, Type, Value};

use crate::lower::vector_indices::pick;

/// The caller's lane in its quad: bit 0 is the column and bit 1 the row.
pub(super) fn lane(b: &mut Builder, program: &mut Program) -> Value {
    let position = program.load_built_in(b, BuiltIn::FragCoord);
    let [column, row] = [0, 1].map(|axis| {
        let coordinate = b.extract(position, axis);
        let pixel = b.convert(Op::FloatToUnsigned, Type::U32, coordinate);
        let is_odd = b.bit_and_imm(pixel, 1);
        b.shl_imm(is_odd, axis as u32)
    });
    b.bit_or(column, row)
}

/// The word that another lane of the quad has. Floats hold its halves exactly, and so do their differences.
pub(super) fn shuffle(
    b: &mut Builder,
    program: &mut Program,
    word: Value,
    own: Value,
    source: Value,
) -> Value {
    let (place, distance) = (lane(b, program), b.bit_xor(own, source));
    let [low, high] = [0, 16].map(|offset| {
        let half = b.field(word, offset, 16, false);
        let here = b.convert(Op::UnsignedToFloat, Type::F32, half);
        let beside = neighbour(b, here, place, 0);
        let values = [here, beside, neighbour(b, here, place, 1), neighbour(b, beside, place, 1)];
        let picked = pick(b, values, distance);
        let half = b.convert(Op::FloatToUnsigned, Type::U32, picked);
        b.shl_imm(half, offset)
    });
    b.bit_or(low, high)
}

fn neighbour(b: &mut Builder, value: Value, place: Value, axis: usize) -> Value {
    let step = b.push(Inst::new([Op::DerivativeX, Op::DerivativeY][axis], Type::F32, [value]));
    let (is_second, back) = (b.has_bits(place, 1 << axis), b.fneg(step));
    let step = b.select(is_second, back, step);
    b.float_op(Op::FAdd, FloatMode::PRECISE, [value, step])
}
