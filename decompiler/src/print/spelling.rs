//! How types and numbers are written.

use std::fmt::Write;

use crate::tree::{Kind, Sign, Ty};

pub(crate) fn type_name(text: &mut String, ty: Ty, sign: Sign) {
    let (scalar, prefix) = match (ty.kind, sign == Sign::Unsigned) {
        (Kind::Void | Kind::Opaque, _) => ("void", ""),
        (Kind::Bool, _) => ("bool", "b"),
        (Kind::Int, false) => ("int", "i"),
        (Kind::Int, true) => ("uint", "u"),
        (Kind::Float, _) => ("float", ""),
        (Kind::Long, false) => ("int64_t", "i64"),
        (Kind::Long, true) => ("uint64_t", "u64"),
        (Kind::Double, _) => ("double", "d"),
    };
    _ = match (ty.columns, ty.lanes) {
        (1, 1) => write!(text, "{scalar}"),
        (1, lanes) => write!(text, "{prefix}vec{lanes}"),
        (columns, lanes) if columns == lanes => write!(text, "mat{lanes}"),
        (columns, lanes) => write!(text, "mat{columns}x{lanes}"),
    };
}

pub(crate) fn number(text: &mut String, kind: Kind, bits: u64, sign: Sign) {
    let suffix = if sign == Sign::Unsigned { "u" } else { "" };
    let (float, double, word) = (f32::from_bits(bits as u32), f64::from_bits(bits), bits as u32);
    _ = match kind {
        Kind::Bool => write!(text, "{}", bits != 0),
        Kind::Float if float.is_normal() || float == 0.0 => write!(text, "{float:?}"),
        Kind::Float => write!(text, "uintBitsToFloat({word:#x}u)"),
        Kind::Double if double.is_normal() || double == 0.0 => write!(text, "{double:?}lf"),
        Kind::Double => write!(text, "packDouble2x32(uvec2({word:#x}u, {:#x}u))", bits >> 32),
        Kind::Long => write!(text, "{bits:#x}{suffix}l"),
        _ if sign != Sign::Unsigned && (-0x4000_0000..0).contains(&word.cast_signed()) => {
            write!(text, "{}", word.cast_signed())
        }
        // Large numbers are mostly masks and the constants of hashes.
        _ if word >= 1 << 20 && !word.is_multiple_of(1000) || word == 0xffff => {
            write!(text, "{word:#x}{suffix}")
        }
        _ if word >= 1 << 31 => write!(text, "{word:#x}{suffix}"),
        _ => write!(text, "{word}{suffix}"),
    };
}

/// The whole number that a source more likely divided by, than multiplied by this.
pub(super) fn as_divisor(factor: f32) -> Option<f32> {
    let divisor = factor.recip().round();
    let is_short = (factor * 1000.0).round() / 1000.0 == factor;
    (divisor > 2.0 && divisor.is_finite() && divisor.recip() == factor && !is_short)
        .then_some(divisor)
}
