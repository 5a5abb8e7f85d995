//! From floats to integers. The guest saturates, and hosts leave NaN and overflow undefined, so each
//! is guarded unless the float's range rules it out.

use heaviside_ir::{Builder, FloatMode, FloatRange, Op, Relations, Type, Value};
use heaviside_isa::IntegerType;

use crate::lift::Lifter;

impl Lifter<'_> {
    /// The words of a float, truncated and clamped to a type. NaN gives 0, or the top bit alone
    /// if either side has 64 bits.
    pub(super) fn saturated_integer(&mut self, value: Value, to: IntegerType) -> [Value; 2] {
        let range = if to.bits() == 64 { FloatRange::ANY } else { self.b.float_range(value) };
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
        let op = if signed { Op::FloatToSigned } else { Op::FloatToUnsigned };
        let ty = if bits == 64 { Type::U64 } else { Type::U32 };
        let converted = self.convert(op, ty, FloatMode::empty(), floored);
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
}
