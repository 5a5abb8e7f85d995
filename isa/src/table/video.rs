//! Video instructions: arithmetic on bytes and halves, merged with a third operand.

use super::common::*;

const FROM_REGISTER: Field = bit(50);
const REGISTER_FORM: Rule = Is(FROM_REGISTER, 1);
const IMMEDIATE_FORM: Rule = Is(FROM_REGISTER, 0);
const UNSIGNED_IMMEDIATE: Rule = Is(SIGNED_B.and(FROM_REGISTER), 0);
const SIGNED_IMMEDIATE: Rule = Is(SIGNED_B.and(FROM_REGISTER), 1);

const PART_A: Field = bits(36, 3);
const PART_B: Field = bits(28, 3);
const SIGNED_B: Field = bit(49);
const PARTS: &[u8] = variants!(Part: Low Byte1 Byte2 Byte3 Low HighHalf Low);
const TYPES: &[u8] = variants!(IntegerType: U8 U8 U8 U8 U16 U16 U32 _ S8 S8 S8 S8 S16 S16 S32);

const SELECT_A: Field = PART_A.through(PARTS);
const SELECT_B: Field = PART_B.through(PARTS);
const TYPE_A: Field = PART_A.and(SIGNED).through(TYPES);
const TYPE_B: Field = PART_B.and(SIGNED_B).through(TYPES);
const UNSIGNED_B: Field = PART_B.through(TYPES);
const U16: Field = fixed(IntegerType::U16 as u8);
const S16: Field = fixed(IntegerType::S16 as u8);
const SIGNED_16: Field = BITS_16.signed();
const SIGNED_BITS_16: Field = SIGNED_16.written(Notation::Unsigned);

// With a whole word for a factor, `VMAD` runs on a unit that has no reuse cache.
const WHOLE_A: Rule = Is(PART_A, 6);
const WHOLE_B: Rule = Is(PART_B, 6);

const MERGE: Field = bits(51, 3);
const SIGNED_DEST: Field = bit(54);
const VIDEO_SATURATE: Field = bit(55);
const WRAP: Field = bit(49);
const SUM_SIGNS: Signs = signs(56);
const MAD_SIGNS: Signs = signs(53);

const BYTES_B: Field = bits(28, 4);
const BYTE_IMMEDIATE: Rule = Is(BYTES_B, 15);

instructions! {
    /// `a + b`.
    Vadd "VADD{signed_dest:.UD|(.SD)}<{type_a=.S32}{type_b=.S32};{type_a=.S32}{type_b=.S16}{b=#};{type_a}{type_b}>{plus_one:.PO}{saturate:.SAT}{merge} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = TYPE_B,
        select_b: Part = SELECT_B,
        negate_a: bool = SUM_SIGNS.first,
        negate_b: bool = SUM_SIGNS.second,
        plus_one: bool = SUM_SIGNS.plus_one,
        signed_dest: bool = SIGNED_DEST,
        saturate: bool = VIDEO_SATURATE,
        merge: VideoMerge = MERGE,
        set_cc: bool = SET_CC,
    } forms {
        0x2000 [REGISTER_FORM],
        // Zero has no sign.
        0x2000 [IMMEDIATE_FORM, Is(BITS_16, 0)] {
            b: BITS_16, type_b: SIGNED_B.through(variants!(IntegerType: U16 S16)), select_b: ABSENT,
            negate_b: ABSENT
        },
        0x2000 [UNSIGNED_IMMEDIATE] { b: BITS_16.written(Notation::Magnitude), type_b: U16, select_b: ABSENT },
        0x2000 [SIGNED_IMMEDIATE] { b: SIGNED_16.written(Notation::Magnitude), type_b: S16, select_b: ABSENT },
    }

    /// `|a - b|`.
    Vabsdiff "VABSDIFF{signed_dest:(.UD)|.SD}<{type_a=.S32}{type_b=.S32};{type_a=.S32}{type_b=.S16}{b=#};{type_a}{type_b}>{saturate:.SAT}{merge} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = TYPE_B,
        select_b: Part = SELECT_B,
        signed_dest: bool = SIGNED_DEST,
        saturate: bool = VIDEO_SATURATE,
        merge: VideoMerge = MERGE,
        set_cc: bool = SET_CC,
    } forms {
        0x5400 [REGISTER_FORM],
        0x5400 [UNSIGNED_IMMEDIATE] { b: BITS_16, type_b: U16, select_b: ABSENT },
        0x5400 [SIGNED_IMMEDIATE] { b: SIGNED_16, type_b: S16, select_b: ABSENT },
    }

    /// `a * b + c`. `negate_a` negates the whole product.
    Vmad "VMAD<{type_a=.S32}{type_b=.S32};{type_a=.S32}{type_b=.S16}{b=#};{type_a}{type_b}>{plus_one:.PO}{shift}{saturate:.SAT} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = TYPE_B,
        select_b: Part = SELECT_B,
        negate_a: bool = MAD_SIGNS.first,
        negate_c: bool = MAD_SIGNS.second,
        plus_one: bool = MAD_SIGNS.plus_one,
        shift: VideoShift = bits(51, 2),
        saturate: bool = VIDEO_SATURATE,
        set_cc: bool = SET_CC,
    } forms {
        0x5f00 [REGISTER_FORM, WHOLE_A, NO_REUSE],
        0x5f00 [REGISTER_FORM, WHOLE_B, NO_REUSE],
        0x5f00 [UNSIGNED_IMMEDIATE, WHOLE_A, NO_REUSE] { b: BITS_16, type_b: U16, select_b: ABSENT },
        0x5f00 [SIGNED_IMMEDIATE, WHOLE_A, NO_REUSE] { b: SIGNED_BITS_16, type_b: S16, select_b: ABSENT },
        0x5f00 [REGISTER_FORM],
        0x5f00 [UNSIGNED_IMMEDIATE] { b: BITS_16, type_b: U16, select_b: ABSENT },
        0x5f00 [SIGNED_IMMEDIATE] { b: SIGNED_BITS_16, type_b: S16, select_b: ABSENT },
    }

    /// The lesser or the greater of `a` and `b`.
    Vmnmx "VMNMX{signed_dest:.UD|(.SD)}<{type_a=.S32}{type_b=.S32};{type_a=.S32}{type_b=.S16}{b=#};{type_a}{type_b}>{maximum:(.MN)|.MX}{saturate:.SAT}{merge} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = TYPE_B,
        select_b: Part = SELECT_B,
        /// Gives the greater.
        maximum: bool = bit(56),
        signed_dest: bool = SIGNED_DEST,
        saturate: bool = VIDEO_SATURATE,
        merge: VideoMerge = MERGE,
        set_cc: bool = SET_CC,
    } forms {
        0x3a00 [REGISTER_FORM],
        0x3a00 [UNSIGNED_IMMEDIATE] { b: BITS_16, type_b: U16, select_b: ABSENT },
        0x3a00 [SIGNED_IMMEDIATE] { b: SIGNED_16, type_b: S16, select_b: ABSENT },
    }

    /// Compares into a register.
    Vset "VSET{comparison}<{type_a=.S32}{type_b=.S32};{type_a=.S32}{type_b=.S16}{b=#};{type_a}{type_b}>{merge} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = TYPE_B,
        select_b: Part = SELECT_B,
        comparison: IntegerComparison = bits(54, 3),
        merge: VideoMerge = MERGE,
        set_cc: bool = SET_CC,
    } forms {
        0x4000 [REGISTER_FORM],
        0x4000 [UNSIGNED_IMMEDIATE] { b: BITS_16, type_b: U16, select_b: ABSENT },
        0x4000 [SIGNED_IMMEDIATE] { b: SIGNED_16, type_b: S16, select_b: ABSENT },
    }

    /// `a << b`.
    Vshl "VSHL{signed_dest:.UD|(.SD)}<{type_a=.S32}{type_b=.U32};{type_a=.S32}{type_b=.U16}{b=#};{type_a}{type_b}>{wrap:.W}{saturate:.SAT}{merge} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = UNSIGNED_B,
        select_b: Part = SELECT_B,
        wrap: bool = WRAP,
        signed_dest: bool = SIGNED_DEST,
        saturate: bool = VIDEO_SATURATE,
        merge: VideoMerge = MERGE,
        set_cc: bool = SET_CC,
    } forms {
        0x5700 [REGISTER_FORM],
        0x5700 [IMMEDIATE_FORM] { b: BITS_16, type_b: U16, select_b: ABSENT },
    }

    /// `a >> b`.
    Vshr "VSHR{signed_dest:.UD|(.SD)}<{type_a=.S32}{type_b=.U32};{type_a=.S32}{type_b=.U16}{b=#};{type_a}{type_b}>{wrap:.W}{saturate:.SAT}{merge} {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        b: Source = B,
        c: Register = C,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = UNSIGNED_B,
        select_b: Part = SELECT_B,
        wrap: bool = WRAP,
        signed_dest: bool = SIGNED_DEST,
        saturate: bool = VIDEO_SATURATE,
        merge: VideoMerge = MERGE,
        set_cc: bool = SET_CC,
    } forms {
        0x5600 [REGISTER_FORM],
        0x5600 [IMMEDIATE_FORM] { b: BITS_16, type_b: U16, select_b: ABSENT },
    }

    /// Compares into predicates.
    Vsetp "VSETP{comparison}<{type_a=.S32}{type_b=.S32};{type_a}{type_b}>{combine} {dest_predicate}, {dest_predicate2}, {a}, {b}, {predicate}" {
        dest_predicate: Predicate = TEST_DEST,
        dest_predicate2: Predicate = TEST_DEST_2,
        a: Register = A,
        b: Source = B,
        type_a: IntegerType = TYPE_A,
        select_a: Part = SELECT_A,
        type_b: IntegerType = TYPE_B,
        select_b: Part = SELECT_B,
        comparison: IntegerComparison = bits(43, 2).then(47, 1),
        combine: BooleanOperation = COMBINE,
        predicate: Predicate = PREDICATE,
    } forms {
        0x50f0 [REGISTER_FORM],
        0x50f0 [UNSIGNED_IMMEDIATE] { b: BITS_16, type_b: U16, select_b: ABSENT },
        0x50f0 [SIGNED_IMMEDIATE] { b: SIGNED_16, type_b: S16, select_b: ABSENT },
    }

    /// `|a - b|` for each of four bytes: merged into `c`, or summed and added to it.
    Vabsdiff4 "VABSDIFF4{signed_dest:(.UD)|.SD}<{signed_a=1}{signed_b=1};{signed_a:.U8|.S8}{signed_b:.U8|.S8}>{saturate:.SAT}{accumulate:.ACC}<{mask=15};.{mask}> {dest}, {a}, {b}, {c}" {
        dest: Register = DEST,
        a: Register = A,
        /// An immediate is one byte, used in all four lanes.
        b: Source = B,
        c: Register = C,
        select_a: BytesA = bits(32, 4),
        select_b: BytesB = BYTES_B,
        signed_a: bool = SIGNED,
        signed_b: bool = SIGNED_B,
        signed_dest: bool = bit(38),
        saturate: bool = SATURATE,
        /// Adds the lanes in `mask` to `c`, where they would replace its bytes.
        accumulate: bool = bits(53, 2).through(&[0, 1]),
        mask: u8 = bits(51, 2).then(36, 2).through(SOME_COMPONENTS).written(Notation::Lanes),
        set_cc: bool = SET_CC,
    } forms {
        0x5000 [BYTE_IMMEDIATE, Is(SIGNED_B, 0)] { b: B.immediate(), select_b: ABSENT },
        0x5000 [BYTE_IMMEDIATE, Is(SIGNED_B, 1)] { b: B.immediate().signed(), select_b: ABSENT },
        0x5000,
    }
}
