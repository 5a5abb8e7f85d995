//! Rules for 32-bit integer operations.

use super::SIGN;
use crate::{Builder, Inst, Op, Type, Value};

impl Builder {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn simplify_integer(&mut self, inst: &mut Inst) -> Option<Value> {
        let (mut a, mut b) = (inst.operand(0), inst.operand(1));
        if self.ty(a) == Type::U64 {
            return None;
        }
        if let Some(first) = self.as_constant(a) {
            let bits = |value: Value| value.present().map_or(Some(0), |it| self.as_constant(it));
            if let Some(second) = bits(b)
                && let Some(third) = bits(inst.operand(2))
            {
                return self.fold(inst.op, inst.ty, [first, second, third]);
            }
            if is_commutative(inst.op) {
                (a, b) = (b, a);
                inst.set_operand(0, a);
                inst.set_operand(1, b);
            }
        }
        if matches!(inst.op, Op::And | Op::Or | Op::Xor) {
            return self.simplify_logic(inst.op, a, b);
        }
        if !self.optimize {
            return None;
        }
        match (inst.op, self.as_constant(b)) {
            (Op::Not, _) => self.simplify_not(a),
            (Op::UField | Op::SField, _) => None,
            (op, Some(constant)) => self.simplify_with_constant(op, a, constant),
            (op, None) => self.simplify_general(op, a, b),
        }
    }

    #[inline(never)]
    fn fold(&mut self, op: Op, ty: Type, operands: [u32; 3]) -> Option<Value> {
        Some(self.constant_of(ty, op.evaluate(operands)?.into()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn simplify_with_constant(&mut self, op: Op, a: Value, constant: u32) -> Option<Value> {
        use Op::*;
        let inner = self.as_binary_with_constant(a, op);
        Some(match (op, constant) {
            (IAdd | BitOr | BitXor | Shl | UShr | SShr | UMax, 0)
            | (IMul | UDiv, 1)
            | (BitAnd | UMin, u32::MAX) => a,
            (IMul | BitAnd | UMin | UMulHigh | SMulHigh, 0) | (URem, 1) => Self::ZERO,
            (BitOr, u32::MAX) => Self::ONES,
            (ULt, 0) => Self::FALSE,
            (ULe, u32::MAX) => Self::TRUE,
            (SMax, ..SIGN) if let Some(cheaper) = self.ignoring_negatives(a) => {
                self.smax_imm(cheaper, constant)
            }
            _ if self.inst(a).op == Select => match self.fold_choice(op, a, constant) {
                Some(folded) => folded,
                None => return self.drop_guard(op, a, constant),
            },
            (ISub, _) => self.iadd_imm(a, constant.wrapping_neg()),
            (BitXor, u32::MAX) => self.bit_not(a),
            (IMul, _) if constant.is_power_of_two() => self.shl_imm(a, constant.trailing_zeros()),
            (UDiv, _) if constant.is_power_of_two() => self.ushr_imm(a, constant.trailing_zeros()),
            (URem, _) if constant.is_power_of_two() => self.bit_and_imm(a, constant - 1),
            (IAdd | IMul | BitAnd | BitOr | BitXor, _) if let Some((base, first)) = inner => {
                let combined = self.constant(op.evaluate([first, constant, 0])?);
                self.pure(Inst::new(op, Type::U32, [base, combined]))
            }
            (Shl | UShr, ..32) if let Some((base, first @ ..32)) = inner => {
                match first + constant {
                    32.. => Self::ZERO,
                    total if op == Shl => self.shl_imm(base, total),
                    total => self.ushr_imm(base, total),
                }
            }
            (Shl, ..32) if let Some((base, factor)) = self.as_shifted_sum(a) => {
                self.imul_imm(base, factor << constant)
            }
            (UMin | SMin, ..SIGN)
                if let Some((base, first @ ..SIGN)) = self.as_binary_with_constant(a, UMin)
                    && constant < first =>
            {
                self.umin_imm(base, constant)
            }
            (UShr, ..32)
                if let Some((base, count)) = self.as_binary_with_constant(a, Shl)
                    && count == constant =>
            {
                self.bit_and_imm(base, u32::MAX >> constant)
            }
            _ => return self.drop_guard(op, a, constant),
        })
    }

    /// The operand and the factor of `(x << k) + x` or `(x << k) - x`, which is how compilers multiply.
    fn as_shifted_sum(&self, value: Value) -> Option<(Value, u32)> {
        let inst = self.inst(value);
        let once = match inst.op {
            Op::IAdd => 1,
            Op::ISub => u32::MAX,
            _ => return None,
        };
        let (base, count) = self.as_binary_with_constant(inst.operand(0), Op::Shl)?;
        (base == inst.operand(1)).then_some((base, 1u32.checked_shl(count)?.wrapping_add(once)))
    }

    /// Removes a mask, a clamp or a test that the operand's range makes needless.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop_guard(&mut self, op: Op, a: Value, constant: u32) -> Option<Value> {
        use Op::*;
        if !matches!(op, BitAnd | UMin | SMin | SMax | ULt | ULe | SLt | SLe) {
            return None;
        }
        let bound = self.upper_bound(a);
        let are_positive = (bound | constant) & SIGN == 0;
        let possible_bits = u32::MAX.checked_shr(bound.leading_zeros()).unwrap_or(0);
        match op {
            BitAnd => {
                let may_help = constant & 1 == 0 || constant < 16 || self.inst(a).op == Shl;
                let low_zeros = if may_help { self.low_zero_bits(a) } else { 0 };
                let possible_bits = possible_bits & u32::MAX.checked_shl(low_zeros).unwrap_or(0);
                match possible_bits & constant {
                    0 => Some(Self::ZERO),
                    kept => (kept == possible_bits).then_some(a),
                }
            }
            UMin => (bound <= constant).then_some(a),
            SMin => (are_positive && bound <= constant).then_some(a),
            SMax => (are_positive && constant == 0).then_some(a),
            ULt => (bound < constant).then_some(Self::TRUE),
            ULe => (bound <= constant).then_some(Self::TRUE),
            SLt if are_positive && constant == 0 => Some(Self::FALSE),
            SLt => (are_positive && bound < constant).then_some(Self::TRUE),
            _ => (are_positive && bound <= constant).then_some(Self::TRUE),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn simplify_general(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        let (first, second) = (self.inst(a), self.inst(b));
        Some(match op {
            INeg | BitNot | BitReverse if first.op == op => first.operand(0),
            INeg | BitNot | SAbs => return self.fold_choice(op, a, 0),
            BitAnd | BitOr | UMin | UMax | SMin | SMax if a == b => a,
            ISub | BitXor if a == b => Self::ZERO,
            IEq | ULe | SLe | INe | ULt | SLt if a == b => {
                Self::boolean(matches!(op, IEq | ULe | SLe))
            }
            ISub if a == Self::ZERO => self.ineg(b),
            Shl | UShr | SShr if a == Self::ZERO => a,
            IAdd if second.op == INeg => self.isub(a, second.operand(0)),
            IAdd if first.op == INeg => self.isub(b, first.operand(0)),
            ISub if second.op == INeg => self.iadd(a, second.operand(0)),
            ULt | ULe | SLt | SLe if first.op == Const && second.op == Select => {
                let (condition, then, otherwise) = self.as_constant_choice(b)?;
                let [then, otherwise] =
                    [then, otherwise].map(|bits| op.evaluate([first.word(), bits, 0]) == Some(1));
                self.select(condition, Self::boolean(then), Self::boolean(otherwise))
            }
            BitAnd | BitOr | BitXor if first.op == Select || second.op == Select => {
                match (self.as_mask(a), self.as_mask(b), op) {
                    (Some(a), Some(b), _) => {
                        let logic = match op {
                            BitAnd => And,
                            BitOr => Or,
                            _ => Xor,
                        };
                        let condition = self.pure(Inst::new(logic, Type::Bool, [a, b]));
                        self.select(condition, Self::ONES, Self::ZERO)
                    }
                    (Some(condition), None, BitAnd) => self.select(condition, b, Self::ZERO),
                    (None, Some(condition), BitAnd) => self.select(condition, a, Self::ZERO),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

#[inline(always)]
fn is_commutative(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        And | Or
            | Xor
            | IAdd
            | IMul
            | UMulHigh
            | SMulHigh
            | UMin
            | UMax
            | SMin
            | SMax
            | BitAnd
            | BitOr
            | BitXor
            | IEq
            | INe
    )
}
