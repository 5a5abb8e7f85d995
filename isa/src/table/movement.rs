//! Moves, and logic on predicates and condition codes.

use super::common::*;
use crate::SpecialRegister;

const BYTE: Field = bits(41, 2);
const FLAGS: Field = bit(40);
const PREDICATE_A: Field = bits(12, 4);
const PREDICATE_B: Field = bits(29, 4);
const OPERATION: Field = bits(24, 2);

instructions! {
    /// Copies `a`.
    Mov "MOV {dest}, {a}<{lanes=15};, {lanes}>" [UNARY] {
        dest: Register = DEST,
        a: Source = B,
        /// A bit for each lane of a quad that takes part; compilers set all four.
        lanes: u8 = bits(39, 4),
    } forms {
        0x5c98,
        0x4c98 { a: CONSTANT },
        0x3898 { a: INTEGER },
        0x0100 "MOV32I" { a: BITS_32, lanes: bits(12, 4) },
    }

    /// `a` if `predicate` holds, and otherwise `b`.
    Sel "SEL {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        predicate: Predicate = PREDICATE,
    } forms {
        0x5ca0,
        0x4ca0 { b: CONSTANT },
        0x38a0 { b: INTEGER },
    }

    /// Reads a special register.
    S2r "S2R {dest}, {register}" {
        dest: Register = DEST,
        /// The register read.
        register: SpecialRegister = B,
    } forms {
        0xf0c8,
    }

    /// Reads a special register with a fixed latency, as clocks need.
    Cs2r "CS2R {dest}, {register}" {
        dest: Register = DEST,
        /// The register read.
        register: SpecialRegister = B,
    } forms {
        0x50c8,
    }

    /// Gives the instruction's own address.
    Lepc "LEPC {dest}" {
        dest: Register = DEST,
    } forms {
        0x50d0,
    }

    /// `a`, with the bits of one byte that `b` selects taken from the predicates or the flags.
    P2r "P2R{byte:(.B0)|.B1|.B2|.B3} {dest}, {flags:PR|CC}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        /// The byte of the result.
        byte: u8 = BYTE,
        /// Reads the zero, sign, carry and overflow flags, from bit 0 up.
        flags: bool = FLAGS,
    } forms {
        0x5ce8,
        0x4ce8 { b: CONSTANT },
        0x38e8 { b: INTEGER },
    }

    /// Sets the predicates or the flags that `b` selects from a byte of `a`.
    R2p "R2P {flags:PR|CC}, {a}<{b=65535};, {b}>" {
        a: Register = A,
        b: Source = B,
        select_a: Part = BYTE,
        /// Writes the zero, sign, carry and overflow flags, from bit 0 up.
        flags: bool = FLAGS,
    } forms {
        0x5cf0,
        0x4cf0 { b: CONSTANT },
        0x38f0 { b: INTEGER_BITS },
    } => writes(|op, writes| match op.b {
        _ if op.flags => Writes { condition_codes: true, ..writes },
        Source::Immediate(mask) => writes.with_predicates(mask as u8),
        _ => writes.with_predicates(u8::MAX),
    })

    /// Combines predicates into a register.
    Pset "PSET{boolean_float:.BF}{operation}{combine} {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Predicate = PREDICATE_A,
        b: Predicate = PREDICATE_B,
        operation: BooleanOperation = OPERATION,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        boolean_float: bool = BOOLEAN_FLOAT,
        set_cc: bool = SET_CC,
    } forms {
        0x5088,
    }

    /// Combines predicates into predicates.
    Psetp "PSETP{operation}{combine} {dest_predicate}, {dest_predicate2}, {a}, {b}, {predicate}" {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        a: Predicate = PREDICATE_A,
        b: Predicate = PREDICATE_B,
        operation: BooleanOperation = OPERATION,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
    } forms {
        0x5090,
    }

    /// Tests the condition codes into a register.
    Cset "CSET{boolean_float:.BF}{condition}{combine} {dest}, CC, {predicate}" {
        dest: Register = DEST,
        condition: ConditionCode = TESTED_CONDITION,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        boolean_float: bool = BOOLEAN_FLOAT,
        set_cc: bool = SET_CC,
    } forms {
        0x5098,
    }

    /// Tests the condition codes into predicates.
    Csetp "CSETP{condition}{combine} {dest_predicate}, {dest_predicate2}, CC, {predicate}" {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        condition: ConditionCode = TESTED_CONDITION,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
    } forms {
        0x50a0,
    }
}
