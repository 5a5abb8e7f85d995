//! Rules for floats and for packed values. None of them changes a result's bits.

use super::SIGN;
use crate::{Builder, Inst, Op, Relations, Type, Value};

impl Builder {
    pub(super) fn simplify_sign(&mut self, op: Op, operand: Value) -> Option<Value> {
        let inner = self.inst(operand);
        match (op, inner.op) {
            (_, Op::Const) => {
                let sign = 1u64 << (8 * inner.ty.bytes() - 1);
                let bits = u64::from(inner.args[0]) | u64::from(inner.args[1]) << 32;
                Some(
                    self.constant_of(
                        inner.ty,
                        if op == Op::FNeg { bits ^ sign } else { bits & !sign },
                    ),
                )
            }
            (Op::FNeg, Op::FNeg) => Some(inner.operand(0)),
            (Op::FAbs, Op::FAbs) => Some(operand),
            (Op::FAbs, Op::FNeg) => Some(self.fabs(inner.operand(0))),
            _ => None,
        }
    }

    pub(super) fn simplify_float_comparison(&mut self, inst: Inst) -> Option<Value> {
        let (relations, a, b) = (inst.relations(), inst.operand(0), inst.operand(1));
        let ordered = relations - Relations::UNORDERED;
        if !ordered.is_empty() && ordered != Relations::UNORDERED.complement() {
            return self.compare_choice(relations, a, b);
        }
        if relations.is_empty() || relations.is_all() {
            return Some(Self::boolean(relations.is_all()));
        }
        let (a, b) = (self.is_nan(a), self.is_nan(b));
        let unordered = self.or(a, b);
        Some(self.not_if(unordered, !ordered.is_empty()))
    }

    /// Folds the comparison of a choice of float constants, such as `FSET.BF` gives, with a constant.
    fn compare_choice(
        &mut self,
        relations: Relations,
        choice: Value,
        other: Value,
    ) -> Option<Value> {
        let (condition, then, otherwise) =
            self.as_constant_choice(choice).filter(|_| self.optimize)?;
        let floats = [then, otherwise, self.as_constant(other)?].map(f32::from_bits);
        if !self.ty(choice).is_words() || floats.iter().any(|float| float.is_subnormal()) {
            return None;
        }
        let [then, otherwise] = [floats[0], floats[1]].map(|float| {
            Self::boolean(relations.contains(match float.partial_cmp(&floats[2]) {
                Some(std::cmp::Ordering::Less) => Relations::LESS,
                Some(std::cmp::Ordering::Equal) => Relations::EQUAL,
                Some(std::cmp::Ordering::Greater) => Relations::GREATER,
                None => Relations::UNORDERED,
            }))
        });
        Some(self.select(condition, then, otherwise))
    }

    pub(super) fn simplify_halves(&mut self, inst: Inst) -> Option<Value> {
        let (a, b) = (self.inst(inst.operand(0)), self.inst(inst.operand(1)));
        Some(match (inst.op, a.op, b.op) {
            (Op::UnpackHalf, Op::PackHalves, _) => a.operand(inst.aux.into()),
            (Op::UnpackHalf, Op::Const, _) => {
                self.constant_of(Type::F16, (a.args[0] >> (16 * inst.aux) & 0xffff).into())
            }
            (Op::PackHalves, Op::Const, Op::Const) => self.constant(a.args[0] | b.args[0] << 16),
            (Op::PackHalves, Op::UnpackHalf, Op::UnpackHalf)
                if (a.args, a.aux, b.aux) == (b.args, 0, 1) =>
            {
                a.operand(0)
            }
            (Op::FConvert, Op::Const, _) if (a.ty, inst.ty) == (Type::F16, Type::F32) => {
                self.constant(widen_half(a.args[0]))
            }
            (Op::FConvert, Op::Const, _) if a.ty.is_words() && inst.ty == Type::F16 => {
                self.constant_of(Type::F16, narrow_exactly(a.args[0])?.into())
            }
            _ => return None,
        })
    }

    pub(super) fn simplify_pack64(&mut self, inst: Inst) -> Option<Value> {
        let (low, high) = (self.inst(inst.operand(0)), self.inst(inst.operand(1)));
        if (low.op, high.op) == (Op::Const, Op::Const) {
            return Some(
                self.constant_of(inst.ty, u64::from(low.args[0]) | u64::from(high.args[0]) << 32),
            );
        }
        let is_pair = (low.op, low.aux, high.op, high.aux) == (Op::Extract, 0, Op::Extract, 1)
            && low.args == high.args;
        let (whole, _) = is_pair.then(|| self.as_binary(low.operand(0), Op::Unpack64))??;
        (self.ty(whole) == inst.ty).then_some(whole)
    }
}

/// The bits of the float that equals a half.
fn widen_half(bits: u32) -> u32 {
    let (exponent, fraction) = (bits >> 10 & 31, bits & 0x3ff);
    let magnitude = match exponent {
        0 => (fraction as f32 / (1 << 24) as f32).to_bits(),
        31 => f32::INFINITY.to_bits() | fraction << 13,
        _ => (exponent + 127 - 15) << 23 | fraction << 13,
    };
    bits << 16 & SIGN | magnitude
}

/// The bits of the half that equals a float, if that is a normal one or zero.
fn narrow_exactly(bits: u32) -> Option<u32> {
    let magnitude = ((bits & !SIGN) >> 13).saturating_sub((127 - 15) << 10);
    let half = (bits & SIGN) >> 16 | magnitude;
    (magnitude < 31 << 10 && widen_half(half) == bits).then_some(half)
}
