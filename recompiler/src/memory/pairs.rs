//! Arithmetic on 64-bit integers that are held as two words.

use heaviside_ir::{Builder, Value};

use crate::wide;

/// A 64-bit integer, low word first.
pub(crate) type Wide = [Value; 2];

/// An address plus an instruction's signed offset.
pub(crate) fn displace(b: &mut Builder, address: Wide, displacement: i32) -> Wide {
    let displacement = [displacement, displacement >> 31].map(|word| b.constant(word as u32));
    add_wide(b, address, displacement)
}

pub(crate) fn add_wide(b: &mut Builder, x: Wide, y: Wide) -> Wide {
    wide::Wide::new(&x).add(b, wide::Wide::new(&y), Builder::FALSE).to_array()
}

pub(crate) fn subtract_wide(b: &mut Builder, x: Wide, y: Wide) -> Wide {
    wide::Wide::new(&x).subtract(b, wide::Wide::new(&y)).to_array()
}

pub(crate) fn is_less_wide(b: &mut Builder, x: Wide, y: Wide, signed: bool) -> Value {
    wide::Wide::new(&x).is_less(b, wide::Wide::new(&y), signed)
}
