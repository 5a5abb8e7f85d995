//! Arithmetic on 64-bit integers that are held as two words.

use heaviside_ir::{Builder, Value};

/// A 64-bit integer, low word first.
pub(crate) type Wide = [Value; 2];

/// An address plus an instruction's signed offset.
pub(crate) fn displace(b: &mut Builder, address: Wide, displacement: i32) -> Wide {
    let displacement = [displacement, displacement >> 31].map(|word| b.constant(word as u32));
    add_wide(b, address, displacement)
}

pub(crate) fn add_wide(b: &mut Builder, x: Wide, y: Wide) -> Wide {
    let (low, high) = (b.iadd(x[0], y[0]), b.iadd(x[1], y[1]));
    let carries = b.ult(low, y[0]);
    let carry = b.bits_if(carries, 1);
    [low, b.iadd(high, carry)]
}

pub(crate) fn subtract_wide(b: &mut Builder, x: Wide, y: Wide) -> Wide {
    let (low, high) = (b.isub(x[0], y[0]), b.isub(x[1], y[1]));
    let borrows = b.ult(x[0], y[0]);
    let borrow = b.bits_if(borrows, 1);
    [low, b.isub(high, borrow)]
}

pub(crate) fn is_less_wide(b: &mut Builder, x: Wide, y: Wide, signed: bool) -> Value {
    let by_high = if signed { b.slt(x[1], y[1]) } else { b.ult(x[1], y[1]) };
    let (is_tied, by_low) = (b.ieq(x[1], y[1]), b.ult(x[0], y[0]));
    b.select(is_tied, by_low, by_high)
}
