//! Sums and products of floats.
//!
//! Unless [`Builder::set_exact_floats`] forbids it, they take short cuts that change only denormals,
//! the bits of a NaN or the sign of a zero.

use crate::{Builder, Denormals, FloatMode, Op, Relations, Rounding, Type, Value};

impl Builder {
    pub(super) fn relaxes_floats(&self) -> bool {
        self.optimize && !self.exact_floats
    }

    fn is_zero(&self, value: Value) -> bool {
        self.as_constant(value) == Some(0)
    }

    /// The float, negated if asked.
    #[inline]
    pub fn fneg_if(&mut self, value: Value, negate: bool) -> Value {
        if negate { self.fneg(value) } else { value }
    }

    /// The sum of two terms of any width, each with whether it is negated.
    #[inline(always)]
    pub fn float_sum(&mut self, a: (Value, bool), b: (Value, bool), mode: FloatMode) -> Value {
        if (self.inst(a.0).op == Op::Const || self.inst(b.0).op == Op::Const)
            && let Some(simpler) = self.sum_with_constant(a, b, mode)
        {
            return simpler;
        }
        let (op, operands) = match (a, b) {
            ((a, false), (b, false)) => (Op::FAdd, [a, b]),
            ((a, false), (b, true)) | ((b, true), (a, false)) => (Op::FSub, [a, b]),
            ((a, true), (b, true)) => (Op::FSub, [self.fneg(a), b]),
        };
        self.float_op(op, mode, operands)
    }

    fn sum_with_constant(
        &mut self,
        a: (Value, bool),
        b: (Value, bool),
        mode: FloatMode,
    ) -> Option<Value> {
        if !self.relaxes_floats() || mode.rounding() != Rounding::Nearest {
            return None;
        }
        match (a, b) {
            // Compilers add minus zero to move, convert and apply modifiers.
            ((other, negate), (zero, true)) | ((zero, true), (other, negate))
                if self.is_zero(zero) =>
            {
                Some(self.fneg_if(other, negate))
            }
            _ => self.fuse_into_sum(a, b, mode),
        }
    }

    /// The product of two words that are read as floats.
    #[inline(always)]
    pub fn float_product(&mut self, [a, b]: [Value; 2], mode: FloatMode) -> Value {
        if self.inst(b).op == Op::Const
            && let Some(simpler) = self.fuse_into_product(a, b, mode)
        {
            return simpler;
        }
        self.typed_float_op(Op::FMul, Type::F32, mode, [a, b])
    }

    /// Two factors whose product is that of these and of a power of two.
    ///
    /// With exact floats, the scale goes to the factor that it cannot push out of range unless the
    /// product leaves it too.
    pub fn scale_factors(&mut self, [a, b]: [Value; 2], scale: f32, mode: FloatMode) -> [Value; 2] {
        let [mut scaled, mut other] = [a, b];
        if self.exact_floats {
            let [size_a, size_b] = [a, b].map(|factor| self.shl_imm(factor, 1));
            let is_a_less = self.ult(size_a, size_b);
            let takes_a = self.not_if(is_a_less, scale < 1.0);
            (scaled, other) = (self.select(takes_a, a, b), self.select(takes_a, b, a));
        }
        let scale = self.float(scale);
        [self.float_op(Op::FMul, mode, [scaled, scale]), other]
    }

    /// Makes zero times anything, infinities and NaN included, +0. `result` is the product plus any
    /// addend, as computed without that rule. A denormal factor counts as zero.
    pub fn absorb_zero_factors(
        &mut self,
        factors: [Value; 2],
        result: Value,
        addend: Option<Value>,
    ) -> Value {
        // Beside an ordinary constant, the rule changes only the sign of a zero.
        if self.relaxes_floats() && factors.iter().any(|&it| self.function.is_normal_constant(it)) {
            return result;
        }
        let zero = self.constant_of(self.ty(result), 0);
        let instead = match addend {
            Some(addend) if self.exact_floats => {
                self.float_op(Op::FAdd, self.inst(result).float_mode(), [zero, addend])
            }
            _ => addend.unwrap_or(zero),
        };
        let [first, second] = factors
            .map(|factor| self.fcompare_in(FloatMode::FLUSH, Relations::EQUAL, factor, zero));
        let has_zero = self.or(first, second);
        self.select(has_zero, instead, result)
    }

    /// The float as arithmetic would pass it on: with exact floats, any NaN becomes the usual one.
    pub fn canonical_float(&mut self, value: Value) -> Value {
        if !self.exact_floats {
            return value;
        }
        let zero = self.constant_of(self.ty(value), 0);
        self.float_op(Op::FSub, FloatMode::PRECISE, [value, zero])
    }

    /// [`Op::Saturate`].
    pub fn saturate(&mut self, value: Value) -> Value {
        let sum = self.inst(value);
        let (a, b) = (sum.operand(0), sum.operand(1));
        // An added zero changes only the sign of a zero, which saturation drops.
        let value = match sum.op {
            _ if !self.relaxes_floats() => value,
            Op::FAdd if self.is_zero(b) => a,
            Op::FAdd | Op::FSub if self.is_zero(a) => self.fneg_if(b, sum.op == Op::FSub),
            _ => value,
        };
        self.float_op(Op::Saturate, FloatMode::empty(), [value])
    }

    /// Makes a denormal word a zero of its sign. It uses integers, so it holds on any host.
    pub fn flush_denormal(&mut self, float: Value) -> Value {
        if self.optimize && !self.function.may_be_denormal(float, Denormals::Unspecified) {
            return float;
        }
        let exponent = self.bit_and_imm(float, f32::INFINITY.to_bits());
        let sign = self.bit_and_imm(float, (-0f32).to_bits());
        let is_tiny = self.ieq(exponent, Self::ZERO);
        self.select(is_tiny, sign, float)
    }
}
