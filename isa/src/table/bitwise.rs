//! Logic, shifts and bit fields.

use super::common::*;

const INVERT_B: Field = bit(40);
const WRAP: Field = bit(39);
const REVERSE: Field = bit(40);
const UPPER_TRUTH_TABLE: Field = bits(48, 8);
const FUNNEL_SHIFT: Field = bits(20, 6).immediate();

instructions! {
    /// A bitwise operation on `a` and `b`.
    Lop "LOP{operation}{extended:.X}{test} ({dest_predicate}, ){dest}, {a}, {b}" {
        dest: Register = DEST,
        dest_predicate: Predicate = SIDE_DEST,
        a: Register = A,
        b: Source = B,
        invert_a: bool = bit(39),
        invert_b: bool = INVERT_B,
        operation: LogicOperation = bits(41, 2),
        /// What `dest_predicate` receives.
        test: ResultTest = bits(44, 2),
        extended: bool = EXTENDED,
        set_cc: bool = SET_CC,
    } forms {
        0x5c40,
        0x4c40 { b: CONSTANT },
        0x3840 { b: INTEGER },
        0x0400 "LOP32I" {
            dest_predicate: PT, b: BITS_32, invert_a: bit(55), invert_b: bit(56), operation: bits(53, 2),
            test: ABSENT, extended: bit(57), set_cc: SET_CC_32
        },
    }

    /// Any bitwise function of `a`, `b` and `c`.
    Lop3 "LOP3<.LUT>{extended:.X}{test} ({dest_predicate}, ){dest}, {a}, {b}, {c}, {truth_table}" {
        dest: Register = DEST,
        dest_predicate: Predicate = PT,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        /// The function's value for `a` = 0xf0, `b` = 0xcc and `c` = 0xaa.
        truth_table: u8 = UPPER_TRUTH_TABLE,
        /// What `dest_predicate` receives.
        test: ResultTest = ABSENT,
        extended: bool = bit(38),
        set_cc: bool = SET_CC,
    } forms {
        0x5be0 { dest_predicate: SIDE_DEST, truth_table: bits(28, 8), test: bits(36, 2) },
        0x0200 { b: CONSTANT, extended: bit(56) },
        0x3c00 { b: INTEGER, extended: bit(57) },
    }

    /// `a << b`.
    Shl "SHL{wrap:.W}{extended:.X} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        wrap: bool = WRAP,
        extended: bool = EXTENDED,
        set_cc: bool = SET_CC,
    } forms {
        0x5c48,
        0x4c48 { b: CONSTANT },
        0x3848 { b: INTEGER },
    }

    /// `a >> b`.
    Shr "SHR{signed:.U32|(.S32)}{wrap:.W}{extension:||.X|.XHI}{reverse:.BREV} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        signed: bool = SIGNED,
        wrap: bool = WRAP,
        reverse: bool = REVERSE,
        extension: Extension = bits(43, 2).through(variants!(Extension: None _ Middle High)),
        set_cc: bool = SET_CC,
    } forms {
        0x5c28,
        0x4c28 { b: CONSTANT },
        0x3828 { b: INTEGER },
    }

    /// Shifts the 64 bits `c:a` by `b`. A left shift gives the high word, and a right shift the low
    /// word unless `high` is set.
    Shf "SHF{right:.L|.R}{wrap:.W}{data_type}<{high=1}{extended=1}.XHI;{high:.HI}{extended:.X}> {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        /// The direction.
        right: bool = ABSENT,
        wrap: bool = bit(50),
        data_type: FunnelType = bits(37, 2),
        high: bool = bit(48),
        extended: bool = bit(49),
        set_cc: bool = SET_CC,
    } forms {
        0x5bf8,
        0x5cf8 { right: ALWAYS },
        0x36f8 [Ignores(IMMEDIATE_SIGN)] { b: FUNNEL_SHIFT },
        0x38f8 [Ignores(IMMEDIATE_SIGN)] { b: FUNNEL_SHIFT, right: ALWAYS },
    }

    /// Extracts a field of `a`. Byte 0 of `b` is its position, and byte 1 its width.
    Bfe "BFE{signed:.U32|(.S32)}{reverse:.BREV} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        signed: bool = SIGNED,
        reverse: bool = REVERSE,
        set_cc: bool = SET_CC,
    } forms {
        0x5c00,
        0x4c00 { b: CONSTANT },
        0x3800 { b: INTEGER },
    }

    /// Inserts `a` into `c`. Byte 0 of `b` is the field's position, and byte 1 its width.
    Bfi "BFI {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        set_cc: bool = SET_CC,
    } forms {
        0x5bf0,
        0x4bf0 { b: CONSTANT },
        0x53f0 { b: C, c: CONSTANT },
        0x36f0 { b: INTEGER },
    }

    /// The position of the highest bit that differs from the sign, or -1.
    Flo "FLO{signed:.U32|(.S32)}{from_top:.SH} {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Source = B,
        invert_a: bool = INVERT_B,
        signed: bool = SIGNED,
        /// Counts from bit 31 down (`.SH`).
        from_top: bool = bit(41),
        set_cc: bool = SET_CC,
    } forms {
        0x5c30,
        0x4c30 { a: CONSTANT },
        0x3830 { a: INTEGER },
    }

    /// Counts the set bits.
    Popc "POPC {dest}, {a}" [NO_REUSE] {
        dest: Register = DEST,
        a: Source = B,
        invert_a: bool = INVERT_B,
    } forms {
        0x5c08,
        0x4c08 { a: CONSTANT },
        0x3808 { a: INTEGER },
    }

    /// Picks four of the bytes of `c:a`, as `b` says.
    Prmt "PRMT{mode} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        mode: PermuteMode = bits(48, 4),
    } forms {
        0x5bc0,
        0x4bc0 { b: CONSTANT },
        0x53c0 { b: C, c: CONSTANT },
        0x36c0 { b: INTEGER },
    }
}
