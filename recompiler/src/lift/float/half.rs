//! Pairs of halves. Each lane is lifted alone; a pair that is only passed on is never packed.

use heaviside_ir::{Inst, Op, Relations, Type, Value};
use heaviside_isa::{Flush, HalfOutput, HalfSwizzle, Register, Rounding, Source, op};

use super::compare::relations;
use super::mode;
use crate::lift::Lifter;

/// The bits of the half 1.0.
const ONE: u32 = 0x3c00;

/// A source with its modifiers.
#[derive(Clone, Copy)]
struct Operand {
    source: Source,
    swizzle: HalfSwizzle,
    abs: bool,
    negate: bool,
}

impl Operand {
    fn new(source: Source, swizzle: HalfSwizzle, abs: bool, negate: bool) -> Self {
        Self { source, swizzle, abs, negate }
    }
}

/// Where and how arithmetic leaves its result.
#[derive(Clone, Copy)]
struct Destination {
    register: Register,
    output: HalfOutput,
    saturate: bool,
}

impl Lifter<'_> {
    pub(super) fn half(&mut self, word: Value, is_high: bool) -> Value {
        self.b.pure(Inst::new(Op::UnpackHalf, Type::F16, [word]).with_component(is_high.into()))
    }

    /// What one lane reads: halves, or floats throughout if any operand is a float.
    fn lane_operands<const N: usize>(
        &mut self,
        operands: [Operand; N],
        is_high: bool,
    ) -> [Value; N] {
        let has_float = operands.iter().any(|operand| operand.swizzle == HalfSwizzle::F32);
        operands.map(|Operand { source, swizzle, abs, negate }| {
            let word = self.source(source);
            let value = match swizzle {
                HalfSwizzle::F32 => word,
                HalfSwizzle::H1H0 => self.half(word, is_high),
                HalfSwizzle::H0H0 => self.half(word, false),
                HalfSwizzle::H1H1 => self.half(word, true),
            };
            let value = if has_float { self.with_width(value, Type::F32) } else { value };
            self.with_sign(value, abs, negate)
        })
    }

    fn with_width(&mut self, value: Value, ty: Type) -> Value {
        if self.b.ty(value).as_float() == ty {
            value
        } else {
            self.b.convert(Op::FConvert, ty, value)
        }
    }

    /// Runs `compute` for each lane that the destination takes.
    fn half_arithmetic<const N: usize>(
        &mut self,
        Destination { register, output, saturate }: Destination,
        operands: [Operand; N],
        compute: impl Fn(&mut Self, [Value; N]) -> Value,
    ) {
        let result = |lifter: &mut Self, is_high, ty| {
            let values = lifter.lane_operands(operands, is_high);
            let value = compute(lifter, values);
            let value = lifter.saturate_if(value, saturate);
            lifter.with_width(value, ty)
        };
        let old = self.register(register);
        let halves = match output {
            HalfOutput::F32 => {
                let float = result(self, false, Type::F32);
                return self.set_register(register, float);
            }
            HalfOutput::MergeLow => [result(self, false, Type::F16), self.half(old, true)],
            HalfOutput::MergeHigh => [self.half(old, false), result(self, true, Type::F16)],
            HalfOutput::Packed if operands.iter().all(|it| it.swizzle != HalfSwizzle::H1H0) => {
                [result(self, false, Type::F16); 2]
            }
            HalfOutput::Packed => [false, true].map(|is_high| result(self, is_high, Type::F16)),
        };
        let word = self.b.pure(Inst::new(Op::PackHalves, Type::U32, halves));
        self.set_register(register, word);
    }

    pub(in crate::lift) fn hadd2(&mut self, op: op::Hadd2) {
        let dest = Destination { register: op.dest, output: op.output, saturate: op.saturate };
        let operands = [
            Operand::new(Source::Register(op.a), op.select_a, op.abs_a, false),
            Operand::new(op.b, op.select_b, op.abs_b, false),
        ];
        let mode = mode(op.flush, Rounding::Nearest);
        self.half_arithmetic(dest, operands, |lifter, [a, b]| {
            lifter.b.float_sum((a, op.negate_a), (b, op.negate_b), mode)
        });
    }

    pub(in crate::lift) fn hmul2(&mut self, op: op::Hmul2) {
        let dest = Destination { register: op.dest, output: op.output, saturate: op.saturate };
        let operands = [
            Operand::new(Source::Register(op.a), op.select_a, op.abs_a, op.negate_a),
            Operand::new(op.b, op.select_b, op.abs_b, op.negate_b),
        ];
        let mode = mode(op.flush != Flush::None, Rounding::Nearest);
        self.half_arithmetic(dest, operands, |lifter, factors| {
            let product = lifter.b.float_op(Op::FMul, mode, factors);
            if op.flush != Flush::Fmz {
                return product;
            }
            lifter.b.absorb_zero_factors(factors, product, None)
        });
    }

    pub(in crate::lift) fn hfma2(&mut self, op: op::Hfma2) {
        let dest = Destination { register: op.dest, output: op.output, saturate: op.saturate };
        let operands = [
            Operand::new(Source::Register(op.a), op.select_a, false, false),
            Operand::new(op.b, op.select_b, false, op.negate_b),
            Operand::new(op.c, op.select_c, false, op.negate_c),
        ];
        let mode = mode(op.flush != Flush::None, Rounding::Nearest);
        self.half_arithmetic(dest, operands, |lifter, [a, b, c]| {
            let result = lifter.b.float_op(Op::Fma, mode, [a, b, c]);
            if op.flush != Flush::Fmz {
                return result;
            }
            lifter.b.absorb_zero_factors([a, b], result, Some(c))
        });
    }

    /// The outcome in the low and in the high lane.
    fn compare_lanes(&mut self, test: Relations, flush: bool, of: [Operand; 2]) -> [Value; 2] {
        [false, true].map(|is_high| {
            let [a, b] = self.lane_operands(of, is_high);
            self.compare_floats(test, flush, a, b)
        })
    }

    pub(in crate::lift) fn hset2(&mut self, op: op::Hset2) {
        let operands = [
            Operand::new(Source::Register(op.a), op.select_a, op.abs_a, op.negate_a),
            Operand::new(op.b, op.select_b, op.abs_b, op.negate_b),
        ];
        let tests = self.compare_lanes(relations(op.comparison), op.flush, operands);
        let [low, high] = tests.map(|test| self.combine(test, (op.combine, op.predicate)));
        let truth = if op.boolean_float { ONE } else { u16::MAX.into() };
        let (low, high) = (self.b.bits_if(low, truth), self.b.bits_if(high, truth << 16));
        let word = self.b.bit_or(low, high);
        self.set_register(op.dest, word);
    }

    pub(in crate::lift) fn hsetp2(&mut self, op: op::Hsetp2) {
        let operands = [
            Operand::new(Source::Register(op.a), op.select_a, op.abs_a, op.negate_a),
            Operand::new(op.b, op.select_b, op.abs_b, op.negate_b),
        ];
        let mut tests = self.compare_lanes(relations(op.comparison), op.flush, operands);
        if op.both {
            let both = self.b.and(tests[0], tests[1]);
            tests = [both, self.b.not(both)];
        }
        let [first, second] = tests.map(|test| self.combine(test, (op.combine, op.predicate)));
        self.set_predicate(op.dest_predicate2, second);
        self.set_predicate(op.dest_predicate, first);
    }
}
