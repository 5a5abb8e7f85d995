//! Conversions between number types.

use super::common::*;

const DEST_SIZE: Field = bits(8, 2);
const SOURCE_SIZE: Field = bits(10, 2);
const INTEGER_DEST: Field = DEST_SIZE.then(12, 1);
const INTEGER_SOURCE: Field = SOURCE_SIZE.then(13, 1);
const UP_TO_32_BITS: &[u8] = variants!(IntegerType: U8 U16 U32 _ S8 S16 S32 _);

const HIGH_HALF: Field = bit(41);
const PART: Field = bits(41, 2).and(SOURCE_SIZE).through(variants!(Part:
    Low Byte1 Byte2 Byte3  Low _ HighHalf _  Low Byte1 Byte2 Byte3  Low Byte1 Byte2 Byte3
));

const FROM_HALF: Rule = Is(SOURCE_SIZE, FloatType::F16 as u64);
const FROM_DOUBLE: Rule = Is(SOURCE_SIZE, FloatType::F64 as u64);
/// The same half in both halves of the word.
const HALF: Field = BITS_16.and(BITS_16).written(Notation::Half);

/// By the two sizes, the direction and the bit that asks for an integer.
const FLOAT_ROUNDINGS: [u8; 128] = {
    let mut table = [0; 128];
    let mut index = 0;
    while index < 128 {
        let (same_size, direction, to_integer) =
            (index & 3 == index >> 2 & 3, index >> 4 & 3, index >= 64);
        table[index as usize] = match (same_size, to_integer) {
            (true, true) => ConversionRounding::Round as u8 + direction,
            (true, false) if direction != 0 => ConversionRounding::Pass as u8,
            _ => direction,
        };
        index += 1;
    }
    table
};

instructions! {
    /// Converts between floats, or rounds one to an integer value.
    F2f "F2F{flush:.FTZ}{dest_type}{type_a}{rounding}{saturate:.SAT} {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Source = B,
        dest_type: FloatType = DEST_SIZE,
        type_a: FloatType = SOURCE_SIZE,
        high_a: bool = SOURCE_SIZE.and(HIGH_HALF).through(&[0, 0, 0, 0, 0, 1, 0, 0]),
        negate_a: bool = NEGATE_B,
        abs_a: bool = ABS_B,
        flush: bool = FLUSH,
        rounding: ConversionRounding = bits(8, 4).and(ROUNDING).then(42, 1).through(&FLOAT_ROUNDINGS),
        saturate: bool = SATURATE,
        set_cc: bool = SET_CC,
    } forms {
        0x5ca8,
        0x4ca8 { a: CONSTANT },
        0x38a8 [FROM_HALF, Ignores(IMMEDIATE_SIGN)] { a: HALF },
        0x38a8 [FROM_DOUBLE] { a: DOUBLE },
        0x38a8 { a: FLOAT },
    } => writes(|op, writes| writes.spanning(op.dest_type.bits().div_ceil(32) as u8))

    /// Converts a float to an integer, saturating.
    F2i "F2I{flush:.FTZ}{dest_type}{type_a}{rounding:(.ROUND)|.FLOOR|.CEIL|.TRUNC} {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Source = B,
        dest_type: IntegerType = INTEGER_DEST.through(variants!(IntegerType: _ U16 U32 U64 _ S16 S32 S64)),
        type_a: FloatType = SOURCE_SIZE,
        high_a: bool = HIGH_HALF,
        negate_a: bool = NEGATE_B,
        abs_a: bool = ABS_B,
        flush: bool = FLUSH,
        rounding: Rounding = ROUNDING,
        set_cc: bool = SET_CC,
    } forms {
        0x5cb0,
        0x4cb0 { a: CONSTANT },
        0x38b0 [FROM_HALF, Ignores(IMMEDIATE_SIGN)] { a: HALF },
        0x38b0 [FROM_DOUBLE] { a: DOUBLE },
        0x38b0 { a: FLOAT },
    } => writes(|op, writes| writes.spanning(op.dest_type.bits().div_ceil(32) as u8))

    /// Converts an integer to a float.
    I2f "I2F{dest_type}{type_a}{rounding} {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Source = B,
        dest_type: FloatType = DEST_SIZE,
        type_a: IntegerType = INTEGER_SOURCE,
        select_a: Part = PART,
        negate_a: bool = NEGATE_B,
        abs_a: bool = ABS_B,
        rounding: Rounding = ROUNDING,
        set_cc: bool = SET_CC,
    } forms {
        0x5cb8,
        0x4cb8 { a: CONSTANT },
        0x38b8 { a: INTEGER },
    } => writes(|op, writes| writes.spanning(op.dest_type.bits().div_ceil(32) as u8))

    /// Converts between integers of up to 32 bits.
    I2i "I2I{dest_type}{type_a}{saturate:.SAT} {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Source = B,
        dest_type: IntegerType = INTEGER_DEST.through(UP_TO_32_BITS),
        type_a: IntegerType = INTEGER_SOURCE.through(UP_TO_32_BITS),
        select_a: Part = PART,
        negate_a: bool = NEGATE_B,
        abs_a: bool = ABS_B,
        saturate: bool = SATURATE,
        set_cc: bool = SET_CC,
    } forms {
        0x5ce0,
        0x4ce0 { a: CONSTANT },
        0x38e0 { a: INTEGER },
    }
}
