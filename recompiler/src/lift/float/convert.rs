//! Conversions between number types.

use heaviside_ir::{Builder, FloatMode, Inst, Op, Type, Value};
use heaviside_isa::{
    ConversionRounding, FloatType, IntegerType, Part, Register, Rounding, Source, op,
};

use super::mode;
use crate::lift::Lifter;
use crate::lift::flags::Producer;
use crate::wide::{Wide, any};

fn ir_type(ty: FloatType) -> Type {
    match ty {
        FloatType::F16 => Type::F16,
        FloatType::F32 => Type::F32,
        FloatType::F64 => Type::F64,
    }
}

impl Lifter<'_> {
    fn float_of_type(&mut self, source: Source, ty: FloatType, high_half: bool) -> Value {
        match ty {
            FloatType::F64 => self.double(source, false, false),
            FloatType::F32 => self.source(source),
            FloatType::F16 => {
                let word = self.source(source);
                self.half(word, high_half)
            }
        }
    }

    fn set_float_of_type(&mut self, dest: Register, value: Value, set_cc: bool) {
        match self.b.ty(value) {
            Type::F64 => self.set_double(dest, value, set_cc),
            Type::F16 => {
                if set_cc {
                    self.set_flags(value, Producer::Float, false);
                }
                let zero = self.b.constant_of(Type::F16, 0);
                let word = self.b.pure(Inst::new(Op::PackHalves, Type::U32, [value, zero]));
                self.set_register(dest, word);
            }
            _ => self.set_float(dest, value, false, set_cc),
        }
    }

    pub(super) fn convert(&mut self, op: Op, to: Type, mode: FloatMode, value: Value) -> Value {
        self.b.push(Inst::new(op, to, [value]).with_float_mode(mode - FloatMode::PRECISE))
    }

    pub(in crate::lift) fn f2f(&mut self, op: op::F2f) {
        use ConversionRounding::*;
        let value = self.float_of_type(op.a, op.type_a, op.high_a);
        let value = self.with_sign(value, op.abs_a, op.negate_a);
        let rounding = match op.rounding {
            Nearest | Round | Pass => Rounding::Nearest,
            Down | Floor => Rounding::Down,
            Up | Ceil => Rounding::Up,
            Zero | Truncate => Rounding::Zero,
        };
        // Only floats are flushed, and not on their way to being doubles.
        let flush = op.flush
            && op.dest_type != FloatType::F64
            && [op.dest_type, op.type_a].contains(&FloatType::F32);
        let result = if op.dest_type != op.type_a {
            let is_exact = op.dest_type.bits() > op.type_a.bits();
            let mode = mode(flush, if is_exact { Rounding::Nearest } else { rounding });
            self.convert(Op::FConvert, ir_type(op.dest_type), mode, value)
        } else if matches!(op.rounding, Round | Floor | Ceil | Truncate) {
            self.round_to_integer(value, rounding, flush)
        } else {
            self.b.canonical_float(value)
        };
        // A host's move keeps a denormal whatever its controls say, and its narrowing may.
        let is_flushed = flush && op.dest_type == FloatType::F32;
        let result = if is_flushed { self.b.flush_denormal(result) } else { result };
        let result = self.saturate_if(result, op.saturate);
        self.set_float_of_type(op.dest, result, op.set_cc);
    }

    fn round_to_integer(&mut self, value: Value, rounding: Rounding, flush: bool) -> Value {
        let op = match rounding {
            Rounding::Nearest => Op::RoundEven,
            Rounding::Down => Op::Floor,
            Rounding::Up => Op::Ceil,
            Rounding::Zero => Op::Trunc,
        };
        self.convert(op, self.b.ty(value).as_float(), mode(flush, Rounding::Nearest), value)
    }

    pub(in crate::lift) fn f2i(&mut self, op: op::F2i) {
        let mut value = self.float_of_type(op.a, op.type_a, op.high_a);
        if op.type_a == FloatType::F16 {
            value = self.convert(Op::FConvert, Type::F32, FloatMode::empty(), value);
        }
        value = self.with_sign(value, op.abs_a, op.negate_a);
        if op.rounding != Rounding::Zero {
            let flush = op.flush && op.type_a == FloatType::F32;
            value = self.round_to_integer(value, op.rounding, flush);
        }
        let [low, high] = self.saturated_integer(value, op.dest_type);
        if op.dest_type.bits() < 64 {
            return self.set_integer(op.dest, low, op.set_cc);
        }
        if op.set_cc {
            self.set_flags(low, Producer::Plain, false);
            self.set_flags(high, Producer::Plain, true);
        }
        self.set_registers(op.dest, &[low, high]);
    }

    /// A narrow operand, extended to a word.
    pub(in crate::lift) fn integer_part(
        &mut self,
        source: Source,
        ty: IntegerType,
        part: Part,
    ) -> Value {
        let word = self.source(source);
        if ty.bits() >= 32 {
            word
        } else {
            self.b.field(word, part.bit_offset(), ty.bits(), ty.is_signed())
        }
    }

    pub(in crate::lift) fn i2f(&mut self, op: op::I2f) {
        let is_signed = op.type_a.is_signed();
        let integer = self.converted_integer(op);
        // An unsigned integer has no room for a sign, so its float is negated.
        let negates_float = op.negate_a && !is_signed;
        let to = ir_type(op.dest_type);
        let rounding = match op.rounding {
            _ if 2 * op.type_a.bits() <= op.dest_type.bits() => Rounding::Nearest,
            Rounding::Down if negates_float => Rounding::Up,
            Rounding::Up if negates_float => Rounding::Down,
            rounding => rounding,
        };
        let conversion = if is_signed { Op::SignedToFloat } else { Op::UnsignedToFloat };
        let mode = mode(false, rounding) - FloatMode::PRECISE;
        let mut result = self.b.pure(Inst::new(conversion, to, [integer]).with_float_mode(mode));
        if negates_float {
            // Zero stays positive. Drivers would make a negation of a subtraction from zero.
            let words = Wide::of(self.b, integer);
            let (bits, zero) = (any(self.b, &words), self.b.constant_of(to, 0));
            let (is_zero, negated) = (self.b.ieq(bits, Builder::ZERO), self.b.fneg(result));
            result = self.b.select(is_zero, zero, negated);
        }
        self.set_float_of_type(op.dest, result, op.set_cc);
    }

    /// The operand of `I2F`. A signed one takes its modifiers in its own width, so the least value
    /// stays negative.
    fn converted_integer(&mut self, op: op::I2f) -> Value {
        let (bits, is_signed) = (op.type_a.bits(), op.type_a.is_signed());
        let (abs, negate) = (op.abs_a && is_signed, op.negate_a && is_signed);
        if bits == 64 {
            let words = Wide::new(&self.word_pair(op.a));
            let is_negative =
                if abs { self.b.slt(words.top(), Builder::ZERO) } else { Builder::FALSE };
            let changes_sign = self.b.not_if(is_negative, negate);
            let words = words.negate_if(self.b, changes_sign);
            return self.b.pack64(Type::U64, [words[0], words[1]]);
        }
        let word = self.integer_part(op.a, op.type_a, op.select_a);
        if !abs && !negate {
            return word;
        }
        let word = if abs { self.b.sabs(word) } else { word };
        let word = if negate { self.b.ineg(word) } else { word };
        self.b.field(word, 0, bits, true)
    }

    pub(in crate::lift) fn i2i(&mut self, op: op::I2i) {
        let word = self.integer_part(op.a, op.type_a, op.select_a);
        let is_signed = op.type_a.is_signed();
        let result = if op.saturate {
            let magnitude = if is_signed { self.b.sabs(word) } else { word };
            let is_negative = if is_signed && !op.abs_a {
                self.b.slt(word, Builder::ZERO)
            } else {
                Builder::FALSE
            };
            let is_negative = self.b.not_if(is_negative, op.negate_a);
            self.clamp_magnitude(magnitude, is_negative, op.dest_type)
        } else {
            let word = if op.abs_a && is_signed { self.b.sabs(word) } else { word };
            let word = if op.negate_a { self.b.ineg(word) } else { word };
            // Only saturation extends a narrow result's sign.
            self.b.field(word, 0, op.dest_type.bits(), false)
        };
        self.set_integer(op.dest, result, op.set_cc);
    }

    /// A number given as its magnitude and its sign, clamped to a type of at most 32 bits.
    fn clamp_magnitude(&mut self, magnitude: Value, is_negative: Value, to: IntegerType) -> Value {
        let greatest = u32::MAX >> (32 - to.bits() + u32::from(to.is_signed()));
        let positive = self.b.umin_imm(magnitude, greatest);
        let negative = self.b.umin_imm(magnitude, if to.is_signed() { greatest + 1 } else { 0 });
        let negative = self.b.ineg(negative);
        self.b.select(is_negative, negative, positive)
    }
}
