//! What every family needs, and the places that many instructions share.

pub(super) use crate::field::{Field, Notation, RESERVED, Value, bit, bits, fixed, scaled, tag};
pub(super) use crate::form::Rule::{self, Ignores, Is, Reuses, Unguarded};
pub(super) use crate::form::{Description, Form, Readers};
pub(super) use crate::modifier::*;
pub(super) use crate::writes::Role;
pub(super) use crate::{Handle, Operation, Predicate, Register, Source, Writes};

/// A field that a form lacks: false, zero or the first variant.
pub(super) const ABSENT: Field = fixed(0);
pub(super) const ALWAYS: Field = fixed(1);
pub(super) const RZ: Field = fixed(Register::ZERO.0);
pub(super) const PT: Field = fixed(Predicate::TRUE.index);

/// Flow instructions have a 12-bit opcode.
pub(super) const SHORT_OPCODE: Rule = Ignores(bit(51));

/// An adder is a multiply-adder without its second factor.
pub(super) const ADDER: Rule = Reuses(&["a", "", "b"]);
/// The source of a unary instruction takes the place of `b`.
pub(super) const UNARY: Rule = Reuses(&["", "a"]);
pub(super) const NO_REUSE: Rule = Reuses(&[]);

pub(super) const DEST: Field = bits(0, 8);
pub(super) const A: Field = bits(8, 8);
pub(super) const B: Field = bits(20, 8);
pub(super) const C: Field = bits(39, 8);

pub(super) const CONSTANT: Field = scaled(2, 20, 14).then(34, 5).tagged(tag::CONSTANT);
/// The parts of a constant operand that a register may index.
pub(super) const INDEXED_OFFSET: Field = bits(20, 16);
pub(super) const INDEXED_BANK: Field = bits(36, 5);

pub(super) const IMMEDIATE_SIGN: Field = bit(56);

/// A 20-bit immediate, whose sign lies apart, above `zeros` low bits.
const fn immediate_20(zeros: u8) -> Field {
    scaled(zeros, 20, 19).and(IMMEDIATE_SIGN).immediate()
}

pub(super) const INTEGER: Field = immediate_20(0).signed();
/// Sign-extended like [`INTEGER`], but written as its 20 bits.
pub(super) const INTEGER_BITS: Field = INTEGER.written(Notation::Unsigned);
pub(super) const FLOAT: Field = immediate_20(12).written(Notation::Float);
pub(super) const DOUBLE: Field = FLOAT.written(Notation::Double);
pub(super) const BITS_16: Field = bits(20, 16).immediate();
pub(super) const BITS_32: Field = bits(20, 32).immediate();
pub(super) const INTEGER_32: Field = BITS_32.signed();
pub(super) const FLOAT_32: Field = BITS_32.written(Notation::Float);

pub(super) const SET_CC: Field = bit(47);
/// In the forms with a 32-bit immediate.
pub(super) const SET_CC_32: Field = bit(52);
pub(super) const SATURATE: Field = bit(50);
pub(super) const SIGNED: Field = bit(48);
pub(super) const EXTENDED: Field = bit(43);

pub(super) const ROUNDING: Field = bits(39, 2);
pub(super) const FLUSH: Field = bit(44);
pub(super) const NEGATE_A: Field = bit(48);
pub(super) const NEGATE_B: Field = bit(45);
pub(super) const ABS_A: Field = bit(46);
pub(super) const ABS_B: Field = bit(49);

pub(super) const PREDICATE: Field = bits(39, 4);
pub(super) const COMBINE: Field = bits(45, 2);
pub(super) const TESTED_CONDITION: Field = bits(8, 5);
pub(super) const BOOLEAN_FLOAT: Field = bit(44);
pub(super) const FLOAT_COMPARISON: Field = bits(48, 4);
pub(super) const SET_NEGATE_A: Field = bit(43);
pub(super) const SET_ABS_B: Field = bit(44);
pub(super) const SET_ABS_A: Field = bit(54);
pub(super) const SET_NEGATE_B: Field = bit(53);
pub(super) const SET_BOOLEAN_FLOAT: Field = bit(52);
pub(super) const SETP_ABS_A: Field = bit(7);
pub(super) const SETP_NEGATE_B: Field = bit(6);
/// The two results of a test.
pub(super) const TEST_DEST: Field = bits(3, 3);
pub(super) const TEST_DEST_2: Field = bits(0, 3);
/// The predicate that an instruction writes beside a register.
pub(super) const SIDE_DEST: Field = bits(48, 3);
/// The same, for the instructions that ask the warp or the pixel.
pub(super) const QUERY_DEST: Field = bits(45, 3);

/// The same, for accesses to global memory that may not be mapped.
pub(super) const GLOBAL_SPARSE_DEST: Field = bits(41, 3).inverted();

pub(super) const BOUND_HANDLE: Field = bits(36, 13).immediate();

/// A mask of four components that is not empty.
pub(super) const SOME_COMPONENTS: &[u8] =
    &[RESERVED, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
pub(super) const UP_TO_EXCHANGE: &[u8] =
    variants!(AtomicOperation: Add Min Max Increment Decrement And Or Xor Exchange);
pub(super) const UP_TO_128_BITS: &[u8] = variants!(AccessSize: U8 S8 U16 S16 B32 B64 B128);
pub(super) const SWAP: Field = fixed(AtomicOperation::CompareSwap as u8);

/// Three flags in two bits: negating both terms of a sum means adding one instead.
pub(super) struct Signs {
    pub first: Field,
    pub second: Field,
    pub plus_one: Field,
}

pub(super) const fn signs(from: u8) -> Signs {
    let both = bits(from, 2);
    Signs {
        first: both.through(&[0, 0, 1, 0]),
        second: both.through(&[0, 1, 0, 0]),
        plus_one: both.through(&[0, 0, 0, 1]),
    }
}

/// A lookup table of an enumeration's variants, with `_` for reserved encodings.
macro_rules! variants {
    (@entry $enumeration:ident _) => { RESERVED };
    (@entry $enumeration:ident $variant:ident) => { $enumeration::$variant as u8 };
    ($enumeration:ident: $($entry:tt)*) => { &[$(variants!(@entry $enumeration $entry)),*] };
}
pub(super) use variants;
