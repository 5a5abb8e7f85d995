//! Arithmetic in integers, for every format and rounding: operands are taken apart, the result is
//! computed with no error that rounding could see, and it is rounded once.

use heaviside_ir::{Builder, Rounding, Value};

use super::bits::{Bits, grows};
use super::format::Format;
use crate::wide::{Wide, any};

/// A sum keeps one bit free for its carry and one for its sign.
const HEADROOM: u32 = 2;

/// A float before rounding: `significand * 2^exponent`, unless it is NaN or else infinite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    is_negative: Value,
    is_infinite: Value,
    is_nan: Value,
    exponent: Value,
    significand: Wide,
    /// The most bits that the significand can have.
    precision: u32,
    /// Whether it came from an integer, and so cannot be denormal.
    is_integer: bool,
}

impl Number {
    /// Denormals are not normalised: a sum has enough spare bits to do without.
    pub(super) fn unpack(b: &mut Builder, bits: Bits) -> Self {
        let format = bits.format;
        let (field, magnitude, size) = (bits.exponent_field(b), bits.abs(b).words, bits.size(b));
        let field = b.umax_imm(field, 1);
        // What is left of the field is the leading bit.
        let excess = b.iadd_imm(field, u32::MAX);
        let excess = b.shl_imm(excess, format.field_offset());
        Self {
            is_negative: bits.is_negative(b),
            is_infinite: b.ieq_imm(size, format.top(format.special_field())),
            is_nan: bits.is_nan(b),
            exponent: b.iadd_imm(field, (format.bias() + format.fraction_bits()).wrapping_neg()),
            significand: magnitude.with_top(b.isub(magnitude.top(), excess)),
            precision: format.precision(),
            is_integer: false,
        }
    }

    pub(super) fn from_integer(b: &mut Builder, integer: Wide, is_signed: bool) -> Self {
        let is_negative =
            if is_signed { b.slt(integer.top(), Builder::ZERO) } else { Builder::FALSE };
        Self {
            is_negative,
            is_infinite: Builder::FALSE,
            is_nan: Builder::FALSE,
            exponent: Builder::ZERO,
            significand: integer.negate_if(b, is_negative),
            precision: integer.bits(),
            is_integer: true,
        }
    }

    /// Truncates an unpacked float to 64 bits; unspecified when it is out of range.
    pub(super) fn to_integer(self, b: &mut Builder) -> Wide {
        let (aligned, exponent) = self.aligned(b, 2, 0);
        let count = b.ineg(exponent);
        let is_below_one = b.ule_imm(count, aligned.bits() - 1);
        let is_below_one = b.not(is_below_one);
        aligned.shift_right(b, count).0.zero_if(b, is_below_one).negate_if(b, self.is_negative)
    }

    /// The significand at the top of `len` words but for `headroom` bits, and its exponent there.
    fn aligned(self, b: &mut Builder, len: usize, headroom: u32) -> (Wide, Value) {
        let count = 32 * len as u32 - headroom - self.precision;
        let significand = self.significand.resized(len).shift_left_by(b, count);
        (significand, b.iadd_imm(self.exponent, count.wrapping_neg()))
    }

    fn is_zero(self, b: &mut Builder) -> Value {
        let bits = any(b, &self.significand);
        b.ieq(bits, Builder::ZERO)
    }

    pub(super) fn multiply(self, b: &mut Builder, other: Self) -> Self {
        let precision = self.precision + other.precision;
        let [is_zero, is_infinite, is_nan] = [
            (self.is_zero(b), other.is_zero(b)),
            (self.is_infinite, other.is_infinite),
            (self.is_nan, other.is_nan),
        ]
        .map(|(first, second)| b.or(first, second));
        let is_invalid = b.and(is_zero, is_infinite);
        // A zero must never push the other term of a sum aside.
        let (least, exponent) =
            (b.constant(i32::from(i16::MIN) as u32), b.iadd(self.exponent, other.exponent));
        let len = precision.div_ceil(32) as usize;
        Self {
            is_negative: b.xor(self.is_negative, other.is_negative),
            is_infinite,
            is_nan: b.or(is_nan, is_invalid),
            exponent: b.select(is_zero, least, exponent),
            significand: self.significand.multiply(b, other.significand, len),
            precision,
            is_integer: false,
        }
    }

    /// The sum with a number of no greater precision. `rounding` decides only the sign of a zero.
    pub(super) fn add(self, b: &mut Builder, other: Self, rounding: Rounding) -> Self {
        let len = self.significand.len();
        let [(x, x_exponent), (y, y_exponent)] =
            [self, other].map(|term| term.aligned(b, len, HEADROOM));
        let lead = b.isub(x_exponent, y_exponent);
        let swaps = b.slt(lead, Builder::ZERO);
        let (major, minor) = (Wide::select(b, swaps, y, x), Wide::select(b, swaps, x, y));
        let distance = b.sabs(lead);
        let subtracts = b.xor(self.is_negative, other.is_negative);
        let minor = minor.shift_right_sticky(b, distance).complement_if(b, subtracts);
        let sum = Self { significand: major.add(b, minor, subtracts), ..self };

        let is_reversed = b.slt(sum.significand.top(), Builder::ZERO);
        let is_negative = b.select(swaps, other.is_negative, self.is_negative);
        let is_negative = b.xor(is_negative, is_reversed);
        let is_zero = sum.is_zero(b);
        let cancels = b.and(is_zero, subtracts);
        let is_negative = [
            (cancels, Builder::boolean(rounding == Rounding::Down)),
            (self.is_infinite, self.is_negative),
            (other.is_infinite, other.is_negative),
        ]
        .into_iter()
        .fold(is_negative, |sign, (decides, other)| b.select(decides, other, sign));

        let are_infinite = b.and(self.is_infinite, other.is_infinite);
        let (is_invalid, is_nan) =
            (b.and(are_infinite, subtracts), b.or(self.is_nan, other.is_nan));
        Self {
            is_negative,
            is_infinite: b.or(self.is_infinite, other.is_infinite),
            is_nan: b.or(is_nan, is_invalid),
            exponent: b.smax(x_exponent, y_exponent),
            significand: sum.significand.negate_if(b, is_reversed),
            precision: major.bits(),
            is_integer: false,
        }
    }

    pub(super) fn round(self, b: &mut Builder, format: Format, rounding: Rounding) -> Bits {
        let (normal, zeros) = self.significand.normalize(b);
        // One less than the exponent field, to which the leading bit will be added.
        let field = b.iadd_imm(self.exponent, normal.bits() + format.bias() - 2);
        let mut field = b.isub(field, zeros);
        let is_zero = b.ieq(normal.top(), Builder::ZERO);
        let mut significand = normal.top_words(b, format.words());
        if !self.is_integer {
            let shortfall = b.ineg(field);
            let shortfall = b.smax(shortfall, Builder::ZERO);
            significand = significand.shift_right_sticky(b, shortfall);
            field = b.iadd(field, shortfall);
        }
        let field = b.select(is_zero, Builder::ZERO, field);

        let spare = significand.bits() - format.precision();
        let (kept, rest) =
            (significand.shift_right_by(b, spare), b.field(significand[0], 0, spare, false));
        let grows = grows(b, rounding, self.is_negative);
        let increments = if rounding == Rounding::Nearest {
            let (half, last_bit) = (b.constant(1 << (spare - 1)), b.bit_and_imm(kept[0], 1));
            let rest = b.iadd(rest, last_bit);
            b.ult(half, rest)
        } else {
            let is_inexact = b.ine(rest, Builder::ZERO);
            b.and(grows, is_inexact)
        };
        let placed = b.shl_imm(field, format.field_offset());
        let words = kept.with_top(b.iadd(kept.top(), placed)).increment_if(b, increments);
        let mut result = Bits { format, words };

        let infinity = format.power(format.special_field());
        if !self.is_integer || self.precision > format.bias() {
            let limit = b.constant(format.special_field() - 1);
            let overflows = b.ule(limit, field);
            let escapes = b.or(grows, Builder::boolean(rounding == Rounding::Nearest));
            let escapes = b.and(overflows, escapes);
            let is_infinite = b.or(escapes, self.is_infinite);
            if rounding != Rounding::Nearest {
                result = result.unless(b, overflows, infinity - 1);
            }
            result = result.unless(b, is_infinite, infinity);
        }
        result.negate_if(b, self.is_negative).unless(b, self.is_nan, format.nan())
    }
}
