//! What integer and boolean operations give for constants.

use crate::Op;

impl Op {
    /// The result for operands of at most 32 bits, a `Bool` being 0 or 1; unused operands are ignored.
    /// `None` if the operation is not one that folds, or leaves the result unspecified.
    #[inline]
    pub fn evaluate(self, [a, b, c]: [u32; 3]) -> Option<u32> {
        let (signed_a, signed_b) = (a as i32, b as i32);
        let highest_bit = |bits: u32| 31u32.wrapping_sub(bits.leading_zeros());
        let is_field = b.checked_add(c).is_some_and(|end| end <= 32);
        Some(match self {
            Self::Not => a ^ 1,
            Self::And | Self::BitAnd => a & b,
            Self::Or | Self::BitOr => a | b,
            Self::Xor | Self::BitXor => a ^ b,
            Self::IAdd => a.wrapping_add(b),
            Self::ISub => a.wrapping_sub(b),
            Self::IMul => a.wrapping_mul(b),
            Self::UMulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Self::SMulHigh => ((i64::from(signed_a) * i64::from(signed_b)) >> 32) as u32,
            Self::UDiv => a.checked_div(b)?,
            Self::URem => a.checked_rem(b)?,
            Self::INeg => a.wrapping_neg(),
            Self::SAbs => signed_a.wrapping_abs() as u32,
            Self::UMin => a.min(b),
            Self::UMax => a.max(b),
            Self::SMin => signed_a.min(signed_b) as u32,
            Self::SMax => signed_a.max(signed_b) as u32,
            Self::BitNot => !a,
            Self::Shl => a.checked_shl(b)?,
            Self::UShr => a.checked_shr(b)?,
            Self::SShr => signed_a.checked_shr(b)? as u32,
            Self::UField | Self::SField if is_field && c == 0 => 0,
            Self::UField if is_field => a << (32 - b - c) >> (32 - c),
            Self::SField if is_field => (signed_a << (32 - b - c) >> (32 - c)) as u32,
            Self::BitReverse => a.reverse_bits(),
            Self::BitCount => a.count_ones(),
            Self::UHighestBit => highest_bit(a),
            Self::SHighestBit => highest_bit(if signed_a < 0 { !a } else { a }),
            Self::LowestBit => highest_bit(a & a.wrapping_neg()),
            Self::IEq => (a == b).into(),
            Self::INe => (a != b).into(),
            Self::ULt => (a < b).into(),
            Self::ULe => (a <= b).into(),
            Self::SLt => (signed_a < signed_b).into(),
            Self::SLe => (signed_a <= signed_b).into(),
            _ => return None,
        })
    }
}
