//! Whether a float can be denormal, and whether it can be negative.

use half::f16;

use crate::{Denormals, Function, Op, Type, Value};

/// How many definitions deep a question looks, which keeps its cost constant.
const DEPTH: u32 = 5;
/// A sum with a constant of this size is zero or normal. To come near zero, the other term must be as
/// large, and then even the last of a product's 48 bits lies above the denormals.
const LARGE_ENOUGH: f32 = 1e-20;

impl Function {
    /// The bits of a word that is a constant, as a float.
    fn float_constant(&self, value: Value) -> Option<f32> {
        self.constant(value).filter(|_| self[value].ty.is_words()).map(f32::from_bits)
    }

    /// Whether a half or a word is a constant float that is neither zero, denormal, infinite nor NaN.
    pub fn is_normal_constant(&self, value: Value) -> bool {
        self.constant(value).is_some_and(|bits| match self[value].ty {
            Type::F16 => f16::from_bits(bits as u16).is_normal(),
            _ => f32::from_bits(bits).is_normal(),
        })
    }

    /// Whether a half or a word may be a denormal float, on a host whose sums, products and functions
    /// of words treat denormals so. No other operation is taken to flush.
    pub fn may_be_denormal(&self, value: Value, arithmetic: Denormals) -> bool {
        match self[value].ty {
            Type::F16 => !self.is_normal_constant(value) && self.constant(value) != Some(0),
            _ => !self.is_never_denormal(value, arithmetic, DEPTH),
        }
    }

    fn is_never_denormal(&self, value: Value, arithmetic: Denormals, depth: u32) -> bool {
        use Op::*;
        let inst = &self[value];
        let never =
            |at| depth > 0 && self.is_never_denormal(inst.operand(at), arithmetic, depth - 1);
        let constant = |at| self.float_constant(inst.operand(at)).unwrap_or(0.0);
        let is_large = |at| constant(at).abs() >= LARGE_ENOUGH;
        match inst.op {
            Const => !f32::from_bits(inst.word()).is_subnormal(),
            RoundEven | Floor | Ceil | Trunc | UnsignedToFloat | SignedToFloat => true,
            Sqrt | InverseSqrt | Log2 | Cos => true,
            FConvert => self[inst.operand(0)].ty == Type::F16,
            FNeg | FAbs | Saturate => never(0),
            FAdd | FSub | FMul | Fma | FDiv | Exp2 | Sin if arithmetic == Denormals::Flush => true,
            FAdd | FSub => is_large(1) || is_large(0),
            Fma => is_large(2),
            FMax if constant(1) >= f32::MIN_POSITIVE => true,
            FMin if constant(1) <= -f32::MIN_POSITIVE => true,
            FMin | FMax => never(0) && never(1),
            Select => never(1) && never(2),
            _ => false,
        }
    }

    /// Whether a word, read as a float, may be below zero or be minus zero.
    pub fn may_be_negative(&self, value: Value) -> bool {
        !self.is_never_negative(value, DEPTH)
    }

    fn is_never_negative(&self, value: Value, depth: u32) -> bool {
        use Op::*;
        let inst = &self[value];
        let never = |at| depth > 0 && self.is_never_negative(inst.operand(at), depth - 1);
        let has_positive_product = || inst.operand(0) == inst.operand(1) || never(0) && never(1);
        match inst.op {
            Const => inst.ty.is_words() && f32::from_bits(inst.word()).is_sign_positive(),
            FAbs | Saturate | Exp2 | UnsignedToFloat => true,
            Sqrt | InverseSqrt | RoundEven | Floor | Ceil | Trunc => never(0),
            FMul => has_positive_product(),
            Fma => has_positive_product() && never(2),
            // NaN would leave the maximum to the other operand, so only a constant settles it alone.
            FMax if self.float_constant(inst.operand(1)).is_some_and(|it| it >= 0.0) => never(1),
            FAdd | FDiv | FMin | FMax => never(0) && never(1),
            Select => never(1) && never(2),
            _ => false,
        }
    }
}
