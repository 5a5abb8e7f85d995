//! What operations give for known operands. Constant folding and the interpreter both compute here.
//!
//! These are the operations whose results are the same on every host. Floats are never rounded.

use std::cmp::Ordering;

use crate::{Inst, Op, Relations, Type};

/// Why an operation was not evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoResult {
    /// The IR leaves its result open for these operands, as it does a quotient by zero.
    Unspecified,
    /// It needs more than its operands, or it rounds.
    NotExact,
}

impl Inst {
    /// The bits of the result, for scalar operands of which the first has the type `from`.
    /// A `Bool` is 0 or 1, and unused operands are ignored.
    #[inline]
    pub fn evaluate(&self, from: Type, [a, b, c, d]: [u64; 4]) -> Result<u64, NoResult> {
        let sign = 1 << (width(from) - 1);
        Ok(match self.op {
            Op::Pack64 => a | b << 32,
            Op::PackHalves => a | b << 16,
            Op::UnpackHalf => a >> (16 * self.component()) & mask(16),
            Op::UConvert => a & mask(width(self.ty)),
            Op::InsertField if c + d > 32 => return Err(NoResult::Unspecified),
            Op::InsertField => a & !(mask(d as u32) << c) | (b & mask(d as u32)) << c,
            Op::FNeg => a ^ sign,
            Op::FAbs => a & !sign,
            Op::IsNan => from.float_value(a).is_nan().into(),
            Op::FCompare => {
                let outcome = Relations::between(from.float_value(a), from.float_value(b));
                self.relations().contains(outcome).into()
            }
            op => return op.evaluate_integers(width(from), [a, b, c]),
        })
    }
}

impl Op {
    /// The result of an integer or boolean operation on words, if it has a specified one.
    #[inline]
    pub fn evaluate(self, operands: [u32; 3]) -> Option<u32> {
        self.evaluate_integers(32, operands.map(u64::from)).ok().map(|bits| bits as u32)
    }

    #[inline]
    fn evaluate_integers(self, width: u32, [a, b, c]: [u64; 3]) -> Result<u64, NoResult> {
        let (signed_a, signed_b) = (sign_extend(a, width), sign_extend(b, width));
        let highest_bit = |bits: u64| 63u64.wrapping_sub(bits.leading_zeros().into());
        let bits = match self {
            Self::UDiv | Self::URem if b == 0 => return Err(NoResult::Unspecified),
            Self::Shl | Self::UShr | Self::SShr if b >= width.into() => {
                return Err(NoResult::Unspecified);
            }
            Self::UField | Self::SField if b + c > 32 => return Err(NoResult::Unspecified),
            Self::Not => a ^ 1,
            Self::And | Self::BitAnd => a & b,
            Self::Or | Self::BitOr => a | b,
            Self::Xor | Self::BitXor => a ^ b,
            Self::IAdd => a.wrapping_add(b),
            Self::ISub => a.wrapping_sub(b),
            Self::IMul => a.wrapping_mul(b),
            Self::UMulHigh => (a * b) >> 32,
            Self::SMulHigh => ((signed_a * signed_b) >> 32) as u64,
            Self::UDiv => a / b,
            Self::URem => a % b,
            Self::INeg => a.wrapping_neg(),
            Self::SAbs => signed_a.unsigned_abs(),
            Self::UMin => a.min(b),
            Self::UMax => a.max(b),
            Self::SMin => signed_a.min(signed_b) as u64,
            Self::SMax => signed_a.max(signed_b) as u64,
            Self::BitNot => !a,
            Self::Shl => a << b,
            Self::UShr => a >> b,
            Self::SShr => (signed_a >> b) as u64,
            Self::UField => a >> b & mask(c as u32),
            Self::SField if c == 0 => 0,
            Self::SField => sign_extend(a >> b, c as u32) as u64,
            Self::BitReverse => a.reverse_bits() >> 32,
            Self::BitCount => a.count_ones().into(),
            Self::UHighestBit => highest_bit(a),
            Self::SHighestBit => highest_bit(signed_a.max(!signed_a) as u64),
            Self::LowestBit => highest_bit(a & a.wrapping_neg()),
            Self::IEq => (a == b).into(),
            Self::INe => (a != b).into(),
            Self::ULt => (a < b).into(),
            Self::ULe => (a <= b).into(),
            Self::SLt => (signed_a < signed_b).into(),
            Self::SLe => (signed_a <= signed_b).into(),
            _ => return Err(NoResult::NotExact),
        };
        Ok(bits & mask(width))
    }
}

impl Type {
    /// The number that these bits are as a float of this width.
    #[inline]
    pub fn float_value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::F64 => f64::from_bits(bits),
            _ => f32::from_bits(bits as u32).into(),
        }
    }

    /// The number that these bits are as a signed integer of this width.
    #[inline]
    pub fn signed_value(self, bits: u64) -> i64 {
        sign_extend(bits, width(self))
    }
}

impl Relations {
    /// The outcome of comparing two numbers.
    #[inline]
    pub fn between(a: f64, b: f64) -> Self {
        match a.partial_cmp(&b) {
            Some(Ordering::Less) => Self::LESS,
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            None => Self::UNORDERED,
        }
    }
}

/// The bits of a scalar; a `Bool` counts as one.
#[inline]
fn width(ty: Type) -> u32 {
    (8 * ty.component().bytes()).max(1)
}

#[inline]
fn mask(width: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - width)
}

#[inline]
fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}
