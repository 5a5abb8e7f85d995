//! Reads vertex attributes from their buffers, in the formats that the draw's description gives.
//! Formats are not part of a translation's key, so the code can read any.

use heaviside_ir::{Builder, ComponentType, DrawBuffer, FloatMode, Op, Type, Value};

use super::code::Code;
use crate::draw::{attribute, word};

/// The numbers that choose an attribute's element.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) vertex: Value,
    /// It leaves out the first instance.
    pub(super) instance: Value,
    pub(super) first_instance: Value,
}

impl Code<'_> {
    /// One component of the attribute at a location, as a variable of `ty` receives it.
    pub(super) fn fetch(
        &mut self,
        element: Element,
        (location, component): (u8, usize),
        ty: ComponentType,
    ) -> Value {
        let first = word::ATTRIBUTES + usize::from(location) * attribute::WORDS;
        let [offset, stride, divisor, flags, field] = {
            use attribute::*;
            [OFFSET, STRIDE, DIVISOR, FLAGS, FIELDS + component]
                .map(|at| self.described(first + at))
        };
        let (is_per_vertex, sharers) = (self.b.ieq_imm(divisor, 0), self.b.umax_imm(divisor, 1));
        let advanced = self.b.udiv(element.instance, sharers);
        let of_instance = self.b.iadd(element.first_instance, advanced);
        let number = self.b.select(is_per_vertex, element.vertex, of_instance);
        let byte = self.multiply_add(number, stride, offset);

        let width = self.b.bit_and_imm(field, (1 << attribute::START_SHIFT) - 1);
        let start = self.b.ushr_imm(field, attribute::START_SHIFT);
        let byte_in_word = self.b.bit_and_imm(byte, 3);
        let skipped = self.b.shl_imm(byte_in_word, 3);
        let bit = self.b.iadd(skipped, start);
        let (first_word, further) = (self.b.ushr_imm(byte, 2), self.b.ushr_imm(bit, 5));
        let index = self.b.iadd(first_word, further);
        let word = self.load_or_zero(DrawBuffer::Attribute(location), index);
        let value = self.decode(word, [bit, width], flags, ty);

        let one = if ty == ComponentType::Float { 1f32.to_bits() } else { 1 };
        let default = self.b.constant(if component == 3 { one } else { 0 });
        let is_absent = self.b.ieq(width, Builder::ZERO);
        self.b.select(is_absent, default, value)
    }

    fn decode(
        &mut self,
        word: Value,
        [start, width]: [Value; 2],
        flags: Value,
        ty: ComponentType,
    ) -> Value {
        let unsigned = self.field(word, start, width, Builder::ushr);
        let signed = self.field(word, start, width, Builder::sshr);
        match ty {
            ComponentType::Uint => unsigned,
            ComponentType::Sint => signed,
            ComponentType::Float => {
                let is_float = self.b.has_bits(flags, attribute::FLOAT);
                let float = self.widen(unsigned, width);
                let is_integer = self.b.not(is_float);
                let convert = |code: &mut Self| [code.convert([unsigned, signed], width, flags)];
                self.either(is_integer, convert, [float])[0]
            }
        }
    }

    /// A float of 32, 16, 11 or 10 bits. The last two are a half's highest bits, without its sign.
    fn widen(&mut self, bits: Value, width: Value) -> Value {
        let below_sign = self.b.constant(15);
        let missing = self.excess(below_sign, width);
        let half = self.b.shl(bits, missing);
        let floats = self.b.convert(Op::UnpackHalvesAsFloats, Type::F32x2, half);
        let (is_whole, widened) = (self.b.ieq_imm(width, 32), self.b.extract(floats, 0));
        self.b.select(is_whole, bits, widened)
    }

    /// A scaled or normalised integer.
    fn convert(&mut self, [unsigned, signed]: [Value; 2], width: Value, flags: Value) -> Value {
        let is_signed = self.b.has_bits(flags, attribute::SIGNED);
        let from_unsigned = self.b.convert(Op::UnsignedToFloat, Type::F32, unsigned);
        let from_signed = self.b.convert(Op::SignedToFloat, Type::F32, signed);
        let scaled = self.b.select(is_signed, from_signed, from_unsigned);

        let sign_bits = self.b.bits_if(is_signed, 1);
        let magnitude_bits = self.b.isub(width, sign_bits);
        let largest = self.field(Builder::ONES, Builder::ZERO, magnitude_bits, Builder::ushr);
        let largest = self.b.convert(Op::UnsignedToFloat, Type::F32, largest);
        let quotient = self.b.float_op(Op::FDiv, FloatMode::PRECISE, [scaled, largest]);
        let least = self.b.float(-1.0);
        let normalized = self.b.float_op(Op::FMax, FloatMode::empty(), [quotient, least]);
        let is_normalized = self.b.has_bits(flags, attribute::NORMALIZED);
        self.b.select(is_normalized, normalized, scaled)
    }
}
