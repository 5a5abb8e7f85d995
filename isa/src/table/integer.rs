//! Integer arithmetic and comparisons.

use super::common::*;

const SUM_SIGNS: Signs = signs(48);
const SIGNS_32: Signs = signs(55);
const MAD_SIGNS: Signs = signs(51);
const HIGH_32: Field = bit(53);
const SIGNED_A_32: Field = bit(54);
const SHIFT: Field = bits(39, 5);
const COMPARISON: Field = bits(49, 3);

const XMAD_SIGNED_B: Field = bit(49);
// A constant pushes these fields of `XMAD` up.
const XMAD_UPPER_HIGH_B: Field = bit(52);
const XMAD_UPPER_MODE: Field = bits(50, 2);
const XMAD_UPPER_EXTENDED: Field = bit(54);

const EXTRACT_A: Field = bits(48, 3);
const EXTRACT_B: Field = bits(53, 2);
/// The addend is signed if either factor is.
const EXTRACT_C: Field = bit(48).then(53, 1).then(51, 2).through(variants!(Extract:
    U32 S32 S32 S32  U24 S24 S24 S24  U16Low S16Low S16Low S16Low
));

instructions! {
    /// `a + b`.
    Iadd "IADD{plus_one:.PO}{saturate:.SAT}{extended:.X} {dest}, {a}, {b}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        negate_a: bool = SUM_SIGNS.first,
        negate_b: bool = SUM_SIGNS.second,
        plus_one: bool = SUM_SIGNS.plus_one,
        saturate: bool = SATURATE,
        extended: bool = EXTENDED,
        set_cc: bool = SET_CC,
    } forms {
        0x5c10,
        0x4c10 { b: CONSTANT },
        0x3810 { b: INTEGER },
        0x1c00 "IADD32I" {
            b: INTEGER_32, negate_a: SIGNS_32.first, negate_b: SIGNS_32.second.through(&[0, RESERVED, 0, 0]),
            plus_one: SIGNS_32.plus_one, saturate: bit(54), extended: bit(53), set_cc: SET_CC_32
        },
    }

    /// `a + b + c`.
    Iadd3 "IADD3{shift}{extended:.X} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        select_a: AddendPart = ABSENT,
        select_b: AddendPart = ABSENT,
        select_c: AddendPart = ABSENT,
        negate_a: bool = bit(51),
        negate_b: bool = bit(50),
        negate_c: bool = bit(49),
        shift: SumShift = ABSENT,
        extended: bool = bit(48),
        set_cc: bool = SET_CC,
    } forms {
        0x5cc0 { select_a: bits(35, 2), select_b: bits(33, 2), select_c: bits(31, 2), shift: bits(37, 2) },
        0x4cc0 { b: CONSTANT },
        0x38c0 { b: INTEGER_BITS },
    }

    /// `(a << shift) + b`.
    Iscadd "ISCADD{plus_one:.PO} {dest}, {a}, {b}, {shift}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        shift: u8 = SHIFT,
        negate_a: bool = SUM_SIGNS.first,
        negate_b: bool = SUM_SIGNS.second,
        plus_one: bool = SUM_SIGNS.plus_one,
        set_cc: bool = SET_CC,
    } forms {
        0x5c18,
        0x4c18 { b: CONSTANT },
        0x3818 { b: INTEGER },
        0x1400 "ISCADD32I" {
            b: INTEGER_32, shift: bits(53, 5), negate_a: ABSENT, negate_b: ABSENT, plus_one: ABSENT,
            set_cc: SET_CC_32
        },
    }

    /// Shifts the 64 bits `c:a` left, and adds their low or high word to `b`.
    Lea "LEA<{high=1}.HI{extended:.X} ({dest_predicate}, ){dest}, {a}, {b}, {c};{high=0}{extended:.X} ({dest_predicate}, ){dest}, {a}, {b}>(, {shift})" {
        dest: Register = DEST,
        /// It tells whether the address lies outside the shared window.
        dest_predicate: Predicate = SIDE_DEST,
        a: Register = A,
        b: Source = B,
        c: Register = RZ,
        shift: u8 = SHIFT,
        negate_a: bool = bit(45),
        high: bool = ABSENT,
        extended: bool = bit(46),
        set_cc: bool = SET_CC,
    } forms {
        0x5bd0,
        0x4bd0 { b: CONSTANT },
        0x36d0 { b: INTEGER },
        0x5bd8 { c: C, shift: bits(28, 5), negate_a: bit(37), high: ALWAYS, extended: bit(38) },
        0x1800 { b: CONSTANT, c: C, shift: bits(51, 5), negate_a: bit(56), high: ALWAYS, extended: bit(57) },
    }

    /// `a * b`.
    Imul "IMUL<{signed_a=1}{signed_b=1};{signed_a:.U32|.S32}{signed_b:.U32|.S32}>{high:.HI} {dest}, {a}, {b}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        signed_a: bool = bit(40),
        signed_b: bool = bit(41),
        high: bool = bit(39),
        set_cc: bool = SET_CC,
    } forms {
        0x5c38,
        0x4c38 { b: CONSTANT },
        0x3838 { b: INTEGER },
        0x1f00 "IMUL32I" {
            b: INTEGER_32, signed_a: SIGNED_A_32, signed_b: bit(55), high: HIGH_32, set_cc: SET_CC_32
        },
    }

    /// `a * b + c`. `negate_a` negates the whole product.
    Imad "IMAD<{signed_a=1}{signed_b=1};{signed_a:.U32|.S32}{signed_b:.U32|.S32}>{high:.HI}{plus_one:.PO}{saturate:.SAT}{extended:.X} {dest}, {a}, {b}, {c}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        signed_a: bool = SIGNED,
        signed_b: bool = bit(53),
        negate_a: bool = MAD_SIGNS.first,
        negate_c: bool = MAD_SIGNS.second,
        plus_one: bool = MAD_SIGNS.plus_one,
        high: bool = bit(54),
        saturate: bool = SATURATE,
        extended: bool = bit(49),
        set_cc: bool = SET_CC,
    } forms {
        0x5a00,
        0x4a00 { b: CONSTANT },
        0x5200 { b: C, c: CONSTANT },
        0x3400 { b: INTEGER },
        0x1000 "IMAD32I" {
            b: INTEGER_32, c: DEST, signed_a: SIGNED_A_32, signed_b: bit(57), negate_a: SIGNS_32.first,
            negate_c: SIGNS_32.second, plus_one: SIGNS_32.plus_one, high: HIGH_32, saturate: ABSENT,
            extended: ABSENT, set_cc: SET_CC_32
        },
    }

    /// `a * b + c`, on parts of the operands.
    Imadsp "IMADSP{type_a}{type_b}{type_c} {dest}, {a}, {b}, {c}" [NO_REUSE] {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        type_a: Extract = EXTRACT_A,
        type_b: Extract = EXTRACT_B.plus(Extract::U24 as u8),
        type_c: Extract = EXTRACT_C,
        set_cc: bool = SET_CC,
    } forms {
        0x5a80,
        0x4a80 { b: CONSTANT },
        0x5280 { b: C, c: CONSTANT },
        0x3480 { b: INTEGER },
    }

    /// Multiplies halves of `a` and `b`, and adds what `mode` makes of `c`.
    Xmad "XMAD({signed_a:.U16|.S16}{signed_b:.U16|.S16}){shift_product:.PSL}{mode}{merge_b:.MRG}{extended:.X} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        signed_a: bool = SIGNED,
        signed_b: bool = XMAD_SIGNED_B,
        high_a: bool = bit(53),
        high_b: bool = bit(35),
        /// Shifts the product left by 16 (`.PSL`).
        shift_product: bool = bit(36),
        mode: XmadMode = bits(50, 3),
        /// The low half of `b` replaces the high half of the result (`.MRG`).
        merge_b: bool = bit(37),
        extended: bool = bit(38),
        set_cc: bool = SET_CC,
    } forms {
        0x5b00,
        0x4e00 {
            b: CONSTANT, high_b: XMAD_UPPER_HIGH_B, shift_product: bit(55), mode: XMAD_UPPER_MODE,
            merge_b: bit(56), extended: XMAD_UPPER_EXTENDED
        },
        0x5100 {
            b: C, c: CONSTANT, high_b: XMAD_UPPER_HIGH_B, shift_product: ABSENT, mode: XMAD_UPPER_MODE,
            merge_b: ABSENT, extended: XMAD_UPPER_EXTENDED
        },
        0x3600 [Is(XMAD_SIGNED_B, 0), Ignores(IMMEDIATE_SIGN)] { b: BITS_16, high_b: ABSENT },
        0x3600 [Is(XMAD_SIGNED_B, 1), Ignores(IMMEDIATE_SIGN)] { b: BITS_16.signed(), high_b: ABSENT },
    }

    /// `c` plus a dot product of parts of `a` and `b`. NVIDIA's tools know it from SM 6.1 on.
    Idp "IDP{mode}<{mode=.4A}{signed_a:.U8|.S8};{signed_a:.U16|.S16}>{signed_b:.U8|.S8} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        mode: DotProduct = bit(48).then(50, 1),
        signed_a: bool = bit(49),
        signed_b: bool = bit(47),
    } forms {
        0x53f8,
        0x53d8 { b: CONSTANT },
    }

    /// The lesser of `a` and `b` if `predicate` holds, and otherwise the greater.
    Imnmx "IMNMX{signed:.U32|(.S32)}{extension} {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        predicate: Predicate = PREDICATE,
        signed: bool = SIGNED,
        extension: Extension = bits(43, 2),
        set_cc: bool = SET_CC,
    } forms {
        0x5c20,
        0x4c20 { b: CONSTANT },
        0x3820 { b: INTEGER },
    }

    /// Compares into a register.
    Iset "ISET{boolean_float:.BF}{comparison}{signed:.U32|(.S32)}{extended:.X}{combine} {dest}, {a}, {b}, {predicate}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        signed: bool = SIGNED,
        extended: bool = EXTENDED,
        comparison: IntegerComparison = COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
        boolean_float: bool = BOOLEAN_FLOAT,
        set_cc: bool = SET_CC,
    } forms {
        0x5b50,
        0x4b50 { b: CONSTANT },
        0x3650 { b: INTEGER },
    }

    /// Compares into predicates.
    Isetp "ISETP{comparison}{signed:.U32|(.S32)}{extended:.X}{combine} {dest_predicate}, {dest_predicate2}, {a}, {b}, {predicate}" {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        a: Register = A,
        b: Source = B,
        signed: bool = SIGNED,
        extended: bool = EXTENDED,
        comparison: IntegerComparison = COMPARISON,
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
    } forms {
        0x5b60,
        0x4b60 { b: CONSTANT },
        0x3660 { b: INTEGER },
    }

    /// `a` if the comparison holds, and otherwise `b`.
    Icmp "ICMP{test}{signed:.U32|(.S32)} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        /// How `c` is compared with zero.
        test: IntegerComparison = COMPARISON,
        signed: bool = SIGNED,
    } forms {
        0x5b40,
        0x4b40 { b: CONSTANT },
        0x5340 { b: C, c: CONSTANT },
        0x3640 { b: INTEGER },
    }
}
