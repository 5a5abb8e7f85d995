//! Pairs of operations with constants that one operation replaces, with no change to any bit.

use heaviside_ir::{FloatMode, Inst, Op, Rounding, Type, Value};

use crate::lift::Lifter;

/// Beside a constant of this size, it makes no difference whether a term overflows or vanishes.
const MODERATE: std::ops::Range<f32> = 1e-20..1e20;

fn is_moderate(constant: f32) -> bool {
    MODERATE.contains(&constant.abs())
}

fn is_power_of_two(scale: f32) -> bool {
    scale.is_normal() && scale.to_bits() << 9 == 0
}

impl Lifter<'_> {
    /// `x * 2^k + c`, for two terms that may each be negated. The product is exact unless it leaves the range.
    #[inline(always)]
    pub(super) fn exactly_fused(
        &mut self,
        a: (Value, bool),
        b: (Value, bool),
        mode: FloatMode,
    ) -> Option<Value> {
        let constant = self.b.as_constant(b.0)?;
        self.fused_with_constant(a, f32::from_bits(constant ^ u32::from(b.1) << 31), mode)
    }

    #[inline(never)]
    fn fused_with_constant(
        &mut self,
        (term, negate): (Value, bool),
        addend: f32,
        mode: FloatMode,
    ) -> Option<Value> {
        let product = self.b.inst(term);
        let scale = match product.op {
            Op::FAdd if product.operand(0) == product.operand(1) => 2.0,
            Op::FMul => self.second_constant(product)?,
            _ => return None,
        };
        self.fuse(product, if negate { -scale } else { scale }, addend, mode)
    }

    /// A product with a constant that takes in the negation or the sum that is its other factor.
    #[inline(always)]
    pub(super) fn scaled_by_constant(
        &mut self,
        factor: Value,
        constant: Value,
        mode: FloatMode,
    ) -> Option<Value> {
        let inner = self.b.inst(factor);
        matches!(inner.op, Op::FNeg | Op::FAdd | Op::FSub)
            .then(|| self.distribute(inner, constant, mode))?
    }

    #[inline(never)]
    fn distribute(&mut self, inner: Inst, constant: Value, mode: FloatMode) -> Option<Value> {
        let scale = f32::from_bits(self.b.as_constant(constant)?);
        if inner.op == Op::FNeg && self.b.optimizes() {
            let operands = [inner.operand(0), self.b.float(-scale)];
            return Some(self.b.typed_float_op(Op::FMul, Type::F32, mode, operands));
        }
        let term = self.second_constant(inner).filter(|&term| is_moderate(term))?;
        // A negative scale would change the sign of a zero, and a large one could overflow `x` alone.
        let addend = scale * if inner.op == Op::FSub { -term } else { term };
        (0.0..1.0).contains(&scale).then(|| self.fuse(inner, scale, addend, mode))?
    }

    fn second_constant(&self, inst: Inst) -> Option<f32> {
        self.b.as_constant(inst.operand(1)).map(f32::from_bits)
    }

    /// The first operand of `inner` times `scale`, plus `addend`, if one rounding gives what two would.
    fn fuse(&mut self, inner: Inst, scale: f32, addend: f32, mode: FloatMode) -> Option<Value> {
        let is_exact = is_power_of_two(scale)
            && is_moderate(addend)
            && inner.float_mode() == mode
            && mode.rounding() == Rounding::Nearest;
        (is_exact && self.b.optimizes() && !self.profile.exact_floats).then(|| {
            let operands = [inner.operand(0), self.b.float(scale), self.b.float(addend)];
            self.b.typed_float_op(Op::Fma, Type::F32, mode, operands)
        })
    }
}
