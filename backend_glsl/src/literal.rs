//! Constants, in the shortest spelling that gives the same bits.

use crate::text::{Text, Word};
use crate::types::{Scalar, Ty};

/// Integers above this are more often masks or bit patterns than counts.
const LARGEST_DECIMAL: u64 = 0xffff;

/// The one float whose shortest digits give its neighbour when they are parsed through a double,
/// as compilers do.
const DOUBLY_ROUNDED: u32 = 0x15ae_43fd;

const CACHED_LITERALS: usize = 512;

/// The spellings of the words met lately. Shaders share most of theirs, and finding the digits
/// each time would add over 4% to a translation.
#[derive(Debug)]
pub struct LiteralCache(Box<[(u32, Ty, Word<32>); CACHED_LITERALS]>);

impl Default for LiteralCache {
    fn default() -> Self {
        Self(Box::new([(0, Ty::FLOAT, Word::new(b"0.0")); _]))
    }
}

impl LiteralCache {
    /// As [`Text::literal`].
    #[inline(always)]
    pub fn write(&mut self, bits: u64, ty: Ty, text: &mut Text) {
        let (known_bits, known_ty, spelling) = self.entry(bits, ty);
        if (*known_bits, *known_ty) == (bits as u32, ty) {
            text.word(spelling);
        } else {
            self.write_new(bits, ty, text);
        }
    }

    #[inline(always)]
    fn entry(&mut self, bits: u64, ty: Ty) -> &mut (u32, Ty, Word<32>) {
        let hash = (bits as u32).wrapping_mul(0x9e37_79b1) >> (32 - CACHED_LITERALS.ilog2());
        &mut self.0[hash as usize ^ usize::from(ty.is(Scalar::Uint))]
    }

    #[inline(never)]
    fn write_new(&mut self, bits: u64, ty: Ty, text: &mut Text) {
        let start = text.len();
        text.literal(bits, ty);
        if ty.is_words() && ty.components() == 1 {
            *self.entry(bits, ty) = (bits as u32, ty, Word::new(text.since(start)));
        }
    }
}

/// Whether the literal starts with a minus sign.
#[inline]
pub fn is_negative(bits: u64, ty: Ty) -> bool {
    match ty.scalar() {
        Scalar::Int => (-(LARGEST_DECIMAL as i32)..0).contains(&(bits as i32)),
        Scalar::Int64 => (-(LARGEST_DECIMAL as i64)..0).contains(&(bits as i64)),
        Scalar::Float => bits as u32 >> 31 == 1 && has_digits(bits as u32),
        Scalar::Double => bits >> 63 == 1 && has_exact_digits(bits),
        _ => false,
    }
}

/// Compilers may flush a denormal literal and drop the sign of a zero.
fn has_digits(bits: u32) -> bool {
    bits == 0 || f32::from_bits(bits).is_normal() && bits << 1 != DOUBLY_ROUNDED << 1
}

/// Whether a double is a short decimal exactly. NVIDIA's compiler reads others a unit off.
fn has_exact_digits(bits: u64) -> bool {
    let magnitude = f64::from_bits(bits).abs();
    bits == 0 || (1.0 / 256.0..=65536.0).contains(&magnitude) && (magnitude * 256.0).fract() == 0.0
}

impl Text {
    /// Appends the constant of that type; a vector has it in every component.
    pub fn literal(&mut self, bits: u64, ty: Ty) -> &mut Self {
        if ty.components() > 1 {
            return self.word(ty.name()).byte(b'(').literal(bits, ty.component()).byte(b')');
        }
        let word = bits as u32;
        match ty.scalar() {
            Scalar::Float if has_digits(word) => {
                self.push(zmij::Buffer::new().format_finite(f32::from_bits(word)))
            }
            Scalar::Float => self.push("uintBitsToFloat(").literal(bits, Ty::UINT).byte(b')'),
            Scalar::Uint => self.magnitude(word.into()).byte(b'u'),
            Scalar::Int if is_negative(bits, ty) => self.byte(b'-').decimal(word.wrapping_neg()),
            Scalar::Int if word >> 31 == 0 => self.magnitude(word.into()),
            Scalar::Int => self.push("int(").literal(bits, Ty::UINT).byte(b')'),
            Scalar::Bool | Scalar::Void => self.push(if word == 0 { "false" } else { "true" }),
            _ => self.sized_literal(bits, ty),
        }
    }

    #[cold]
    fn sized_literal(&mut self, bits: u64, ty: Ty) -> &mut Self {
        match ty.scalar() {
            Scalar::Uint64 => self.magnitude(bits).push("ul"),
            Scalar::Int64 if is_negative(bits, ty) => {
                self.byte(b'-').decimal(bits.wrapping_neg()).byte(b'l')
            }
            Scalar::Int64 if bits >> 63 == 0 => self.magnitude(bits).byte(b'l'),
            Scalar::Int64 => self.push("int64_t(").magnitude(bits).push("ul)"),
            Scalar::Double if has_exact_digits(bits) => {
                self.push(zmij::Buffer::new().format_finite(f64::from_bits(bits))).push("lf")
            }
            Scalar::Double => {
                self.push("packDouble2x32(uvec2(").literal(bits, Ty::UINT).push(", ");
                self.literal(bits >> 32, Ty::UINT).push("))")
            }
            Scalar::Half => match half_as_literal(bits as u16) {
                Some(float) => self.push("float16_t(").literal(float.into(), Ty::FLOAT).byte(b')'),
                None => self.push("unpackFloat2x16(").hexadecimal(bits, 4).push("u).x"),
            },
            _ => self.word(ty.name()).byte(b'(').literal(bits, Ty::UINT).byte(b')'),
        }
    }

    fn magnitude(&mut self, number: u64) -> &mut Self {
        if number <= LARGEST_DECIMAL { self.decimal(number) } else { self.hexadecimal(number, 1) }
    }
}

/// The float with the value of a half that is normal or +0.
fn half_as_literal(bits: u16) -> Option<u32> {
    let half = half::f16::from_bits(bits);
    (half.is_normal() || bits == 0).then(|| half.to_f32().to_bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spell(bits: u64, scalar: Scalar) -> String {
        let mut text = Text::default();
        text.literal(bits, Ty::new(scalar, 1));
        text.assemble([0..0, 0..text.len()])
    }

    #[test]
    fn each_type_has_its_shortest_form() {
        let cases = [
            (0.1f32.to_bits().into(), Scalar::Float, "0.1"),
            (0x8000_0000, Scalar::Float, "uintBitsToFloat(0x80000000u)"),
            (1, Scalar::Float, "uintBitsToFloat(1u)"),
            (0xffff_ffff, Scalar::Int, "-1"),
            (0x8000_0000, Scalar::Int, "int(0x80000000u)"),
            (0xff00_ff00, Scalar::Uint, "0xff00ff00u"),
            (u64::MAX, Scalar::Int64, "-1l"),
            ((-2.5f64).to_bits(), Scalar::Double, "-2.5lf"),
            (
                (-0.1f64).to_bits(),
                Scalar::Double,
                "packDouble2x32(uvec2(0x9999999au, 0xbfb99999u))",
            ),
            (0xbe00, Scalar::Half, "float16_t(-1.5)"),
        ];
        for (bits, scalar, expected) in cases {
            assert_eq!(spell(bits, scalar), expected);
        }
    }

    #[test]
    fn digits_round_trip_through_a_double() {
        for bits in (0..=u32::MAX).step_by(65_521).chain([DOUBLY_ROUNDED]) {
            if let Ok(parsed) = spell(bits.into(), Scalar::Float).parse::<f64>() {
                assert_eq!((parsed as f32).to_bits(), bits);
            }
        }
    }
}
