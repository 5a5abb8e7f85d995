//! Pairs of 16-bit floats. A constant operand is always one 32-bit float.

use super::common::*;

/// The top ten bits of each half.
const PAIR: Field = scaled(6, 20, 10)
    .skip_to(22)
    .then(30, 9)
    .and(IMMEDIATE_SIGN)
    .immediate()
    .written(Notation::HalfPair);
const PAIR_32: Field = BITS_32.written(Notation::HalfPair);
const AS_FLOAT: Field = fixed(HalfSwizzle::F32 as u8);

const OUTPUT: Field = bits(49, 2);
const SELECT_A: Field = bits(47, 2);
const SELECT_B: Field = bits(28, 2);
const HALF_NEGATE_A: Field = bit(43);
const HALF_ABS_A: Field = bit(44);
const HALF_NEGATE_B: Field = bit(31);
const HALF_ABS_B: Field = bit(30);
const HALF_SATURATE: Field = bit(32);
const COMPARISON: Field = bits(35, 4);

// A constant or an immediate pushes these fields up.
const UPPER_SELECT: Field = bits(53, 2);
const UPPER_NEGATE: Field = bit(56);
const UPPER_ABS: Field = bit(54);
const UPPER_SATURATE: Field = bit(52);
const UPPER_COMPARISON: Field = bits(49, 4);
const UPPER_RESULT_MODE: Field = bit(53);
const UPPER_NEGATE_C: Field = bit(51);
const UPPER_FLUSH: Field = bits(57, 2);
const FLUSH_32: Field = bits(55, 2);

instructions! {
    /// `a + b` in each lane.
    Hadd2 "HADD2{output}{flush:.FTZ}{saturate:.SAT} {dest}, {a}, {b}" [ADDER] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        select_a: HalfSwizzle = SELECT_A,
        negate_a: bool = HALF_NEGATE_A,
        abs_a: bool = HALF_ABS_A,
        select_b: HalfSwizzle = SELECT_B,
        negate_b: bool = HALF_NEGATE_B,
        abs_b: bool = HALF_ABS_B,
        output: HalfOutput = OUTPUT,
        flush: bool = bit(39),
        saturate: bool = HALF_SATURATE,
    } forms {
        0x5d10,
        0x7a80 [Ignores(bits(51, 3))] {
            b: CONSTANT, select_b: AS_FLOAT, negate_b: UPPER_NEGATE, abs_b: UPPER_ABS, saturate: UPPER_SATURATE
        },
        0x7a00 [Ignores(bits(51, 4))] {
            b: PAIR, select_b: ABSENT, negate_b: ABSENT, abs_b: ABSENT, saturate: UPPER_SATURATE
        },
        0x2c00 "HADD2_32I" {
            b: PAIR_32, select_a: UPPER_SELECT, negate_a: UPPER_NEGATE, abs_a: ABSENT, select_b: ABSENT,
            negate_b: ABSENT, abs_b: ABSENT, output: ABSENT, flush: bit(55), saturate: UPPER_SATURATE
        },
    }

    /// `a * b` in each lane.
    Hmul2 "HMUL2{output}{flush}{saturate:.SAT} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        select_a: HalfSwizzle = SELECT_A,
        negate_a: bool = ABSENT,
        abs_a: bool = HALF_ABS_A,
        select_b: HalfSwizzle = SELECT_B,
        negate_b: bool = HALF_NEGATE_B,
        abs_b: bool = HALF_ABS_B,
        output: HalfOutput = OUTPUT,
        flush: Flush = bits(39, 2),
        saturate: bool = HALF_SATURATE,
    } forms {
        0x5d08,
        0x7880 [Ignores(bits(51, 3).then(56, 1))] {
            b: CONSTANT, select_b: AS_FLOAT, negate_b: HALF_NEGATE_A, abs_b: UPPER_ABS, saturate: UPPER_SATURATE
        },
        0x7800 [Ignores(bits(51, 4))] {
            b: PAIR, negate_a: HALF_NEGATE_A, select_b: ABSENT, negate_b: ABSENT, abs_b: ABSENT,
            saturate: UPPER_SATURATE
        },
        0x2a00 "HMUL2_32I" {
            b: PAIR_32, select_a: UPPER_SELECT, abs_a: ABSENT, select_b: ABSENT, negate_b: ABSENT,
            abs_b: ABSENT, output: ABSENT, flush: FLUSH_32, saturate: UPPER_SATURATE
        },
    }

    /// `a * b + c` in each lane, rounded once.
    Hfma2 "HFMA2{output}{flush}{saturate:.SAT} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        select_a: HalfSwizzle = SELECT_A,
        select_b: HalfSwizzle = SELECT_B,
        negate_b: bool = UPPER_NEGATE,
        select_c: HalfSwizzle = UPPER_SELECT,
        negate_c: bool = UPPER_NEGATE_C,
        output: HalfOutput = OUTPUT,
        flush: Flush = UPPER_FLUSH,
        saturate: bool = UPPER_SATURATE,
    } forms {
        0x5d00 {
            negate_b: HALF_NEGATE_B, select_c: bits(35, 2), negate_c: bit(30), flush: bits(37, 2),
            saturate: HALF_SATURATE
        },
        0x7080 { b: CONSTANT, select_b: AS_FLOAT },
        0x6080 { b: C, c: CONSTANT, select_b: UPPER_SELECT, select_c: AS_FLOAT },
        0x7000 { b: PAIR, select_b: ABSENT, negate_b: ABSENT },
        0x2800 "HFMA2_32I" {
            b: PAIR_32, c: DEST, select_a: UPPER_SELECT, select_b: ABSENT, negate_b: ABSENT,
            select_c: ABSENT, negate_c: bit(52), output: ABSENT, flush: FLUSH_32, saturate: ABSENT
        },
    }

    /// Compares each lane into its half of a register.
    Hset2 "HSET2{boolean_float:.BF}{comparison}{flush:.FTZ}{combine} {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        select_a: HalfSwizzle = SELECT_A,
        negate_a: bool = HALF_NEGATE_A,
        abs_a: bool = HALF_ABS_A,
        select_b: HalfSwizzle = ABSENT,
        negate_b: bool = ABSENT,
        abs_b: bool = ABSENT,
        flush: bool = bit(54),
        comparison: FloatComparison = UPPER_COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        boolean_float: bool = UPPER_RESULT_MODE,
    } forms {
        0x5d18 {
            select_b: SELECT_B, negate_b: HALF_NEGATE_B, abs_b: HALF_ABS_B, flush: bit(50),
            comparison: COMPARISON, boolean_float: bit(49)
        },
        0x7c80 { b: CONSTANT, select_b: AS_FLOAT, negate_b: UPPER_NEGATE },
        0x7c00 { b: PAIR },
    }

    /// Compares the low lane into `dest_predicate`, and the high lane, not negated, into the other.
    Hsetp2 "HSETP2{comparison}{both:.H_AND}{flush:.FTZ}{combine} {dest_predicate}, {dest_predicate2}, {a}, {b}, {predicate}" {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        a: Register = A,
        b: Source = B,
        select_a: HalfSwizzle = SELECT_A,
        negate_a: bool = HALF_NEGATE_A,
        abs_a: bool = HALF_ABS_A,
        select_b: HalfSwizzle = SELECT_B,
        negate_b: bool = HALF_NEGATE_B,
        abs_b: bool = HALF_ABS_B,
        flush: bool = bit(6),
        comparison: FloatComparison = UPPER_COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        /// There is one test instead: whether both lanes pass.
        both: bool = UPPER_RESULT_MODE,
    } forms {
        0x5d20 { comparison: COMPARISON, both: bit(49) },
        0x7e80 { b: CONSTANT, select_b: AS_FLOAT, negate_b: UPPER_NEGATE, abs_b: UPPER_ABS },
        0x7e00 [Ignores(UPPER_ABS)] { b: PAIR, select_b: ABSENT, negate_b: ABSENT, abs_b: ABSENT },
    }
}
