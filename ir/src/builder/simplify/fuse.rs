//! Pairs of operations with constants that one operation replaces, with no change to any bit.

use crate::{Builder, FloatMode, Inst, Op, Rounding, Type, Value};

/// Beside a constant of this size, it makes no difference whether a term overflows or vanishes.
const MODERATE: std::ops::Range<f32> = 1e-20..1e20;

fn is_moderate(constant: f32) -> bool {
    MODERATE.contains(&constant.abs())
}

fn is_power_of_two(scale: f32) -> bool {
    scale.is_normal() && scale.to_bits() << 9 == 0
}

impl Builder {
    /// `x * 2^k + c`, for two terms that may each be negated. The product is exact unless it leaves the range.
    pub(in crate::builder) fn fuse_into_sum(
        &mut self,
        (term, negate): (Value, bool),
        (constant, negate_constant): (Value, bool),
        mode: FloatMode,
    ) -> Option<Value> {
        let addend = f32::from_bits(self.as_constant(constant)? ^ u32::from(negate_constant) << 31);
        let product = self.inst(term);
        let scale = match product.op {
            Op::FAdd if product.operand(0) == product.operand(1) => 2.0,
            Op::FMul => self.second_constant(product)?,
            _ => return None,
        };
        self.fuse(product, if negate { -scale } else { scale }, addend, mode)
    }

    /// A product with a constant that takes in the negation or the sum that is its other factor.
    pub(in crate::builder) fn fuse_into_product(
        &mut self,
        factor: Value,
        constant: Value,
        mode: FloatMode,
    ) -> Option<Value> {
        let inner = self.inst(factor);
        if !matches!(inner.op, Op::FNeg | Op::FAdd | Op::FSub) {
            return None;
        }
        let scale = f32::from_bits(self.as_constant(constant)?);
        if inner.op == Op::FNeg && self.optimize {
            let operands = [inner.operand(0), self.float(-scale)];
            return Some(self.typed_float_op(Op::FMul, Type::F32, mode, operands));
        }
        let term = self.second_constant(inner).filter(|&term| is_moderate(term))?;
        // A negative scale would change the sign of a zero, and a large one could overflow `x` alone.
        let addend = scale * if inner.op == Op::FSub { -term } else { term };
        (0.0..1.0).contains(&scale).then(|| self.fuse(inner, scale, addend, mode))?
    }

    fn second_constant(&self, inst: Inst) -> Option<f32> {
        self.as_constant(inst.operand(1)).map(f32::from_bits)
    }

    /// The first operand of `inner` times `scale`, plus `addend`, if one rounding gives what two would.
    fn fuse(&mut self, inner: Inst, scale: f32, addend: f32, mode: FloatMode) -> Option<Value> {
        let is_exact = inner.ty == Type::F32
            && is_power_of_two(scale)
            && is_moderate(addend)
            && inner.float_mode() == mode
            && mode.rounding() == Rounding::Nearest;
        (is_exact && self.relaxes_floats()).then(|| {
            let operands = [inner.operand(0), self.float(scale), self.float(addend)];
            self.typed_float_op(Op::Fma, Type::F32, mode, operands)
        })
    }
}
