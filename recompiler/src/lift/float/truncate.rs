//! From floats to integers. The guest saturates, and hosts leave NaN and overflow undefined, so each
//! is guarded unless the float's range or the integer's use rules it out.

use heaviside_ir::{Builder, FloatMode, Inst, Op, Relations, Type, Value};
use heaviside_isa::IntegerType;

use super::range::Range;
use crate::lift::Lifter;

/// The least float that a signed word cannot hold, and the one before it.
const END_OF_SIGNED: f32 = -(i32::MIN as f32);
const GREATEST_SIGNED: f32 = END_OF_SIGNED.next_down();
/// How many definitions deep a coordinate's conversions are looked for.
const COORDINATE_DEPTH: u32 = 3;

/// The guarded conversions to signed words: each result, in ascending order, with its float.
pub(in crate::lift) type SignedConversions = Vec<(Value, Value)>;

impl Lifter<'_> {
    /// The words of a float, truncated and clamped to a type. NaN gives 0, or the top bit alone
    /// if either side has 64 bits.
    pub(super) fn saturated_integer(&mut self, value: Value, to: IntegerType) -> [Value; 2] {
        if !self.b.optimizes() || !self.b.ty(value).is_words() || to.bits() == 64 {
            return self.guarded_integer(value, Range::ANY, to);
        }
        let words = self.guarded_integer(value, self.float_range(value), to);
        let known = &mut self.scratch.signed_conversions;
        if to == IntegerType::S32
            && self.b.inst(words[0]).op == Op::Select
            && !self.profile.workarounds.avoid_unsigned_conversions
            && known.last().is_none_or(|&(last, _)| last < words[0])
        {
            known.push((words[0], value));
        }
        words
    }

    fn truncated(&mut self, value: Value, to: IntegerType) -> Value {
        let op = if to.is_signed() { Op::FloatToSigned } else { Op::FloatToUnsigned };
        let ty = if to.bits() == 64 { Type::U64 } else { Type::U32 };
        self.convert(op, ty, FloatMode::empty(), value)
    }

    fn guarded_integer(&mut self, value: Value, range: Range, to: IntegerType) -> [Value; 2] {
        let from = self.b.ty(value).as_float();
        let (bits, signed) = (to.bits(), to.is_signed());
        let end = (1u128 << (bits - u32::from(signed))) as f32;
        let least = if signed { -end } else { 0.0 };
        let bound = |b: &mut Builder, bound: f32| match from {
            Type::F64 => b.constant_of(from, f64::from(bound).to_bits()),
            _ => b.float(bound),
        };
        let greatest = u64::MAX >> (64 - bits + u32::from(signed));
        let not_a_number = u64::from(bits == 64 || from == Type::F64) << (bits - 1);

        let mut floored = value;
        if range.may_be_nan || range.low < least {
            let least = bound(self.b, least);
            floored = self.b.float_op(Op::FMax, FloatMode::empty(), [value, least]);
        }
        // The maximum has made NaN the least value. A second one raises that, and nothing else, to zero.
        if range.may_be_nan && signed && not_a_number == 0 {
            let at_most = self.b.float_op(Op::FMin, FloatMode::empty(), [value, Builder::ZERO]);
            floored = self.b.float_op(Op::FMax, FloatMode::empty(), [floored, at_most]);
        }
        let converted = self.truncated(floored, to);
        let mut words =
            if bits == 64 { self.b.unpack64(converted) } else { [converted, Builder::ZERO] };

        let mut replace_if = |b: &mut Builder, condition: Value, replacement: u64| {
            for (word, shift) in words.iter_mut().zip([0, 32]).take(bits.div_ceil(32) as usize) {
                let replacement = b.constant((replacement >> shift) as u32);
                *word = b.select(condition, replacement, *word);
            }
        };
        if range.high >= end {
            let end = bound(self.b, end);
            let overflows = self.b.fcompare(Relations::GREATER | Relations::EQUAL, value, end);
            replace_if(self.b, overflows, greatest);
        }
        if range.may_be_nan && not_a_number != 0 {
            let is_nan = self.b.is_nan(value);
            replace_if(self.b, is_nan, not_a_number);
        }
        words
    }

    /// A cheaper word that equals this one wherever either is positive, for a caller that drops the
    /// rest. A conversion then needs no test, as a float can hold the bound of an unsigned one.
    pub(in crate::lift) fn ignoring_negatives(&mut self, word: Value) -> Value {
        if let Some((first, limit)) = self.b.as_binary(word, Op::SMin)
            && let Some(first) = self.positive_part(first)
        {
            return self.b.smin(first, limit);
        }
        self.positive_part(word).unwrap_or(word)
    }

    /// A cheaper word that equals this one unless both lie far past the end of any texture.
    /// A conversion may then saturate just short of the greatest word, which needs no test.
    pub(in crate::lift) fn as_coordinate(&mut self, word: Value) -> Value {
        match self.scratch.signed_conversions.is_empty() {
            true => word,
            false => self.saturating_early(word, COORDINATE_DEPTH).unwrap_or(word),
        }
    }

    fn saturating_early(&mut self, word: Value, depth: u32) -> Option<Value> {
        let (inst, depth) = (self.b.inst(word), depth.checked_sub(1)?);
        let [first, second, third] = inst.args.map(Value);
        if !matches!(inst.op, Op::SMin | Op::SMax | Op::IAdd | Op::Select | Op::UMin) {
            return None;
        }
        let float = match (inst.op, self.b.as_constant(second).map(u32::cast_signed)) {
            (Op::SMin | Op::SMax, _) | (Op::IAdd, Some(-0xffff..0)) => {
                let operands = match [first, second].map(|it| self.saturating_early(it, depth)) {
                    [None, None] => return None,
                    [a, b] => [a.unwrap_or(first), b.unwrap_or(second)],
                };
                return Some(self.b.number(Inst::new(inst.op, inst.ty, operands)));
            }
            (Op::Select, Some(i32::MAX)) if self.converted_float(word).is_some() => {
                self.b.as_binary(third, Op::FloatToSigned)?.0
            }
            (Op::UMin, Some(i32::MAX)) => {
                let (clamped, _) = self.b.as_binary(first, Op::FloatToUnsigned)?;
                let (float, bound) = self.b.as_binary_with_constant(clamped, Op::FMin)?;
                let is_positive = self.b.as_binary_with_constant(float, Op::FMax)?.1 == 0;
                (is_positive && bound == END_OF_SIGNED.to_bits()).then_some(float)?
            }
            _ => return None,
        };
        let bound = self.b.float(GREATEST_SIGNED);
        let clamped = self.b.number(Inst::new(Op::FMin, Type::F32, [float, bound]));
        Some(self.b.number(Inst::new(Op::FloatToSigned, Type::U32, [clamped])))
    }

    /// The float of which a word is the guarded conversion.
    fn converted_float(&self, word: Value) -> Option<Value> {
        let known = &self.scratch.signed_conversions;
        Some(known[known.binary_search_by_key(&word, |&(result, _)| result).ok()?].1)
    }

    fn positive_part(&mut self, conversion: Value) -> Option<Value> {
        let mut float = self.converted_float(conversion)?;
        for (op, bound) in [(Op::FMax, 0.0), (Op::FMin, END_OF_SIGNED)] {
            let bound = self.b.float(bound);
            float = self.b.float_op(op, FloatMode::empty(), [float, bound]);
        }
        let unsigned = self.truncated(float, IntegerType::U32);
        Some(self.b.umin_imm(unsigned, i32::MAX as u32))
    }
}
