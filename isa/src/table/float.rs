//! 32-bit floats.

use super::common::*;

const FLUSH_32: Field = bits(53, 2);
const SATURATE_32: Field = bit(55);
const NEGATE_A_32: Field = bit(56);

instructions! {
    /// `a + b`.
    Fadd "FADD{flush:.FTZ}{rounding}{saturate:.SAT} {dest}, {a}, {b}" [ADDER] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_a: bool = NEGATE_A,
        abs_a: bool = ABS_A,
        negate_b: bool = NEGATE_B,
        abs_b: bool = ABS_B,
        flush: bool = FLUSH,
        rounding: Rounding = ROUNDING,
        saturate: bool = SATURATE,
        set_cc: bool = SET_CC,
    } forms {
        0x5c58,
        0x4c58 { b: CONSTANT },
        0x3858 { b: FLOAT },
        0x0800 "FADD32I" {
            b: FLOAT_32, negate_a: NEGATE_A_32, abs_a: bit(54), negate_b: bit(53), abs_b: bit(57),
            flush: bit(55), rounding: ABSENT, saturate: ABSENT, set_cc: SET_CC_32
        },
    }

    /// `a * b`.
    Fmul "FMUL{flush}{scale}{rounding}{saturate:.SAT} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_b: bool = bit(48),
        flush: Flush = bits(44, 2),
        /// Scales `a` before the multiplication.
        scale: Scale = bits(41, 3),
        rounding: Rounding = ROUNDING,
        saturate: bool = SATURATE,
        set_cc: bool = SET_CC,
    } forms {
        0x5c68,
        0x4c68 { b: CONSTANT },
        0x3868 { b: FLOAT },
        0x1e00 "FMUL32I" {
            b: FLOAT_32, negate_b: ABSENT, flush: FLUSH_32, scale: ABSENT, rounding: ABSENT,
            saturate: SATURATE_32, set_cc: SET_CC_32
        },
    }

    /// `a * b + c`, rounded once.
    Ffma "FFMA{flush}{rounding}{saturate:.SAT} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        negate_a: bool = ABSENT,
        negate_b: bool = bit(48),
        negate_c: bool = bit(49),
        flush: Flush = bits(53, 2),
        rounding: Rounding = bits(51, 2),
        saturate: bool = SATURATE,
        set_cc: bool = SET_CC,
    } forms {
        0x5980,
        0x4980 { b: CONSTANT },
        0x5180 { b: C, c: CONSTANT },
        0x3280 { b: FLOAT },
        0x0c00 "FFMA32I" {
            b: FLOAT_32, c: DEST, negate_a: NEGATE_A_32, negate_b: ABSENT, negate_c: bit(57),
            flush: FLUSH_32, rounding: ABSENT, saturate: SATURATE_32, set_cc: SET_CC_32
        },
    }

    /// The lesser of `a` and `b` if `predicate` holds, and otherwise the greater.
    Fmnmx "FMNMX{flush:.FTZ} {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        predicate: Predicate = PREDICATE,
        negate_a: bool = NEGATE_A,
        abs_a: bool = ABS_A,
        negate_b: bool = NEGATE_B,
        abs_b: bool = ABS_B,
        flush: bool = FLUSH,
        set_cc: bool = SET_CC,
    } forms {
        0x5c60,
        0x4c60 { b: CONSTANT },
        0x3860 { b: FLOAT },
    }

    /// Compares into a register.
    Fset "FSET{boolean_float:.BF}{comparison}{flush:.FTZ}{combine} {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_a: bool = SET_NEGATE_A,
        abs_a: bool = SET_ABS_A,
        negate_b: bool = SET_NEGATE_B,
        abs_b: bool = SET_ABS_B,
        flush: bool = bit(55),
        comparison: FloatComparison = FLOAT_COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        boolean_float: bool = SET_BOOLEAN_FLOAT,
        set_cc: bool = SET_CC,
    } forms {
        0x5800,
        0x4800 { b: CONSTANT },
        0x3000 { b: FLOAT },
    }

    /// Compares into predicates.
    Fsetp "FSETP{comparison}{flush:.FTZ}{combine} {dest_predicate}, {dest_predicate2}, {a}, {b}, {predicate}" {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        a: Register = A,
        b: Source = B,
        negate_a: bool = SET_NEGATE_A,
        abs_a: bool = SETP_ABS_A,
        negate_b: bool = SETP_NEGATE_B,
        abs_b: bool = SET_ABS_B,
        flush: bool = bit(47),
        comparison: FloatComparison = FLOAT_COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
    } forms {
        0x5bb0,
        0x4bb0 { b: CONSTANT },
        0x36b0 { b: FLOAT },
    }

    /// `a` if the comparison holds, and otherwise `b`. nvdisasm leaves `.GT` unsaid.
    Fcmp "FCMP<{test=.GT};{test}>{flush:.FTZ} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        /// How `c` is compared with zero.
        test: FloatComparison = FLOAT_COMPARISON,
        flush: bool = bit(47),
    } forms {
        0x5ba0,
        0x4ba0 { b: CONSTANT },
        0x53a0 { b: C, c: CONSTANT },
        0x36a0 { b: FLOAT },
    }

    /// Whether `a / b` needs the slow path of a division.
    Fchk "FCHK<.DIVIDE> {dest_predicate}, {a}, {b}" [Is(bits(39, 6), 0)] {
        dest_predicate: Predicate = TEST_DEST,
        a: Register = A,
        b: Source = B,
        negate_a: bool = NEGATE_A,
        abs_a: bool = ABS_A,
        negate_b: bool = NEGATE_B,
        abs_b: bool = ABS_B,
    } forms {
        0x5c88,
        0x4c88 { b: CONSTANT },
        0x3888 { b: FLOAT },
    }

    /// Approximates a function of `a`.
    Mufu "MUFU{function}{saturate:.SAT} {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        negate_a: bool = NEGATE_A,
        abs_a: bool = ABS_A,
        /// The function.
        function: MufuFunction = bits(20, 4),
        saturate: bool = SATURATE,
    } forms {
        0x5080,
    }

    /// Prepares the operand of `MUFU.SIN`, `.COS` or `.EX2`.
    Rro "RRO{mode} {dest}, {a}" [UNARY] {
        dest: Register = DEST,
        a: Source = B,
        negate_a: bool = NEGATE_B,
        abs_a: bool = ABS_B,
        mode: RangeReduction = bit(39),
    } forms {
        0x5c90,
        0x4c90 { a: CONSTANT },
        0x3890 { a: FLOAT },
    }

    /// Adds or subtracts, differently in each lane of a quad.
    Fswzadd "FSWZADD{flush:.FTZ}{rounding}{no_divergence:.NDV} {dest}, {a}, {b}, {operations}" [ADDER] {
        dest: Register = DEST,
        a: Register = A,
        b: Register = B,
        /// Two bits for each lane, the first in the highest: `a + b`, `b - a`, `a - b` or `b`.
        operations: u8 = bits(28, 8).written(Notation::QuadOperations),
        flush: bool = FLUSH,
        rounding: Rounding = ROUNDING,
        no_divergence: bool = bit(38),
        set_cc: bool = SET_CC,
    } forms {
        0x50f8,
    }
}
