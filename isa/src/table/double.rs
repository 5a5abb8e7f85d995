//! 64-bit floats. Each operand is a pair of registers or of constant words.

use super::common::*;

instructions! {
    /// `a + b`.
    Dadd "DADD{rounding} {dest}, {a}, {b}" [ADDER] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_a: bool = NEGATE_A,
        abs_a: bool = ABS_A,
        negate_b: bool = NEGATE_B,
        abs_b: bool = ABS_B,
        rounding: Rounding = ROUNDING,
        set_cc: bool = SET_CC,
    } forms {
        0x5c70,
        0x4c70 { b: CONSTANT },
        0x3870 { b: DOUBLE },
    } => writes(|_, writes| writes.spanning(2))

    /// `a * b`.
    Dmul "DMUL{rounding} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_b: bool = bit(48),
        rounding: Rounding = ROUNDING,
        set_cc: bool = SET_CC,
    } forms {
        0x5c80,
        0x4c80 { b: CONSTANT },
        0x3880 { b: DOUBLE },
    } => writes(|_, writes| writes.spanning(2))

    /// `a * b + c`, rounded once.
    Dfma "DFMA{rounding} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        negate_b: bool = bit(48),
        negate_c: bool = bit(49),
        rounding: Rounding = bits(50, 2),
        set_cc: bool = SET_CC,
    } forms {
        0x5b70,
        0x4b70 { b: CONSTANT },
        0x5370 { b: C, c: CONSTANT },
        0x3670 { b: DOUBLE },
    } => writes(|_, writes| writes.spanning(2))

    /// The lesser of `a` and `b` if `predicate` holds, and otherwise the greater.
    Dmnmx "DMNMX {dest}, {a}, {b}, {predicate}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        predicate: Predicate = PREDICATE,
        negate_a: bool = NEGATE_A,
        abs_a: bool = ABS_A,
        negate_b: bool = NEGATE_B,
        abs_b: bool = ABS_B,
        set_cc: bool = SET_CC,
    } forms {
        0x5c50,
        0x4c50 { b: CONSTANT },
        0x3850 { b: DOUBLE },
    } => writes(|_, writes| writes.spanning(2))

    /// Compares into one register.
    Dset "DSET{boolean_float:.BF}{comparison}{combine} {dest}, {a}, {b}, {predicate}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_a: bool = SET_NEGATE_A,
        abs_a: bool = SET_ABS_A,
        negate_b: bool = SET_NEGATE_B,
        abs_b: bool = SET_ABS_B,
        comparison: FloatComparison = FLOAT_COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        boolean_float: bool = SET_BOOLEAN_FLOAT,
        set_cc: bool = SET_CC,
    } forms {
        0x5900,
        0x4900 { b: CONSTANT },
        0x3200 { b: DOUBLE },
    }

    /// Compares into predicates.
    Dsetp "DSETP{comparison}{combine} {dest_predicate}, {dest_predicate2}, {a}, {b}, {predicate}" [NO_REUSE] {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        a: Register = A,
        b: Source = B,
        negate_a: bool = SET_NEGATE_A,
        abs_a: bool = SETP_ABS_A,
        negate_b: bool = SETP_NEGATE_B,
        abs_b: bool = SET_ABS_B,
        comparison: FloatComparison = FLOAT_COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
    } forms {
        0x5b80,
        0x4b80 { b: CONSTANT },
        0x3680 { b: DOUBLE },
    }
}
