//! Algebraic simplification. Every rule gives a smaller expression or a canonical one, so the rules
//! end after a bounded number of steps.

use super::Builder;
use crate::{Inst, Op, Relations, Type, Value};

const SIGN: u32 = 1 << 31;

impl Builder {
    /// The operand that an instruction gives as it is. Lifting makes many such, of the modifiers that
    /// an instruction does not use; inlined where the operation is known, this is a comparison or two.
    #[inline(always)]
    pub(super) fn untouched_operand(&self, inst: &Inst) -> Option<Value> {
        use Op::*;
        match (inst.op, inst.operand(0), inst.operand(1)) {
            (And, a, Self::TRUE)
            | (And, Self::TRUE, a)
            | (Or | Xor, a, Self::FALSE)
            | (Or | Xor, Self::FALSE, a)
            | (Select, Self::TRUE, a) => Some(a),
            (Select, Self::FALSE, _) => Some(inst.operand(2)),
            (IAdd | ISub | BitOr | BitXor | Shl | UShr | SShr, a, Self::ZERO)
            | (IAdd | BitOr | BitXor, Self::ZERO, a) => self.optimize.then_some(a),
            _ => None,
        }
    }

    /// A simpler value for a pure instruction, if there is one. It may also put `inst` in canonical form.
    #[inline(always)]
    pub(super) fn simplify(&mut self, inst: &mut Inst) -> Option<Value> {
        let a = inst.operand(0);
        match inst.op {
            Op::Select => self.simplify_select(a, inst.operand(1), inst.operand(2)),
            Op::FCompare => self.simplify_float_comparison(*inst),
            Op::FNeg | Op::FAbs => self.simplify_sign(inst.op, a),
            Op::IsNan => {
                let bits = self.as_constant(a).filter(|_| self.ty(a).is_words())?;
                Some(Self::boolean(f32::from_bits(bits).is_nan()))
            }
            Op::Pack64 => self.simplify_pack64(*inst),
            Op::Extract => {
                let vector = self.inst(a);
                (vector.op == Op::Vector)
                    .then(|| self.function.list(&vector)[usize::from(inst.aux)])
            }
            Op::UnpackHalf | Op::PackHalves | Op::FConvert => self.simplify_halves(*inst),
            op if (Op::Not as u8..=Op::SLe as u8).contains(&(op as u8)) => {
                self.simplify_integer(inst)
            }
            _ => None,
        }
    }

    fn simplify_integer(&mut self, inst: &mut Inst) -> Option<Value> {
        let (mut a, mut b) = (inst.operand(0), inst.operand(1));
        if self.ty(a) == Type::U64 {
            return None;
        }
        if let Some(first) = self.as_constant(a) {
            let bits = |value: Value| value.present().map_or(Some(0), |it| self.as_constant(it));
            if let Some(second) = bits(b)
                && let Some(third) = bits(inst.operand(2))
            {
                let result = inst.op.evaluate([first, second, third])?;
                return Some(self.constant_of(inst.ty, result.into()));
            }
            if is_commutative(inst.op) {
                (a, b) = (b, a);
                inst.args = [a.0, b.0, 0];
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

    fn simplify_logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        Some(match (op, b) {
            (Op::And, Self::FALSE) | (Op::Or, Self::TRUE) => b,
            (Op::Xor, Self::TRUE) => self.not(a),
            (Op::Xor, _) if a == b => Self::FALSE,
            _ if a == b => a,
            _ if self.are_opposite(a, b) => Self::boolean(op != Op::And),
            _ => return None,
        })
    }

    fn simplify_not(&mut self, condition: Value) -> Option<Value> {
        let inst = self.inst(condition);
        if inst.op == Op::Not {
            Some(inst.operand(0))
        } else {
            opposite(inst).map(|inst| self.pure(inst))
        }
    }

    /// Whether one condition is plainly the negation of the other.
    pub fn are_opposite(&self, a: Value, b: Value) -> bool {
        let negates = |a, b| self.as_binary(a, Op::Not).is_some_and(|(operand, _)| operand == b);
        negates(a, b) || negates(b, a) || opposite(self.inst(a)) == Some(self.inst(b))
    }

    /// What a value is in the lanes where `condition` holds.
    pub(super) fn assuming(&self, value: Value, condition: Value) -> Value {
        let inst = self.inst(value);
        match inst.op {
            Op::Select if inst.operand(0) == condition => inst.operand(1),
            Op::Select if self.are_opposite(inst.operand(0), condition) => inst.operand(2),
            _ => value,
        }
    }

    fn simplify_select(
        &mut self,
        condition: Value,
        then: Value,
        otherwise: Value,
    ) -> Option<Value> {
        if then == otherwise || !self.optimize {
            return (then == otherwise).then_some(then);
        }
        if let Some((negated, _)) = self.as_binary(condition, Op::Not) {
            return Some(self.select(negated, otherwise, then));
        }
        let other = self.inst(otherwise);
        let narrowed = match other.op {
            Op::Select if other.operand(0) == condition => other.operand(2),
            Op::Select if self.are_opposite(other.operand(0), condition) => other.operand(1),
            _ => otherwise,
        };
        let arms = [self.assuming(then, condition), narrowed];
        if arms != [then, otherwise] {
            let inst =
                Inst::new(Op::Select, self.ty(then).as_integer(), [condition, arms[0], arms[1]]);
            return Some(if arms[0] == arms[1] { arms[0] } else { self.number(inst) });
        }
        Some(match (then, otherwise) {
            (Self::TRUE, _) => self.or(condition, otherwise),
            (_, Self::FALSE) => self.and(condition, then),
            (Self::FALSE, _) | (_, Self::TRUE) => {
                let negated = self.not(condition);
                if then == Self::FALSE {
                    self.and(negated, otherwise)
                } else {
                    self.or(negated, then)
                }
            }
            _ if then == condition => self.or(condition, otherwise),
            _ if otherwise == condition => self.and(condition, then),
            _ if other.op == Op::Const => {
                return self.merge_choice(condition, true, then, otherwise);
            }
            _ => return self.merge_choice(condition, false, otherwise, then),
        })
    }

    /// One select for a choice of constants where the condition is `holds`, and one of them elsewhere.
    fn merge_choice(
        &mut self,
        condition: Value,
        holds: bool,
        choice: Value,
        elsewhere: Value,
    ) -> Option<Value> {
        let (inner, then, otherwise) = self.as_constant_choice(choice)?;
        let shared = self.as_constant(elsewhere).filter(|bits| [then, otherwise].contains(bits))?;
        let picked = self.inst(choice).operand(if shared == then { 2 } else { 1 });
        let (outer, inner) = (self.not_if(condition, !holds), self.not_if(inner, shared == then));
        let both = self.and(outer, inner);
        Some(self.select(both, picked, elsewhere))
    }

    /// The condition and the two constants of a select between constants.
    pub fn as_constant_choice(&self, value: Value) -> Option<(Value, u32, u32)> {
        let inst = self.inst(value);
        if inst.op != Op::Select {
            return None;
        }
        Some((
            inst.operand(0),
            self.as_constant(inst.operand(1))?,
            self.as_constant(inst.operand(2))?,
        ))
    }

    /// The condition of a word that is all ones where it holds, and zero elsewhere.
    fn as_mask(&mut self, value: Value) -> Option<Value> {
        match self.as_constant_choice(value)? {
            (condition, u32::MAX, 0) => Some(condition),
            (condition, 0, u32::MAX) => Some(self.not(condition)),
            _ => None,
        }
    }

    /// Moves an operation on a choice of constants into its arms, where it folds.
    fn fold_choice(&mut self, op: Op, choice: Value, second: u32) -> Option<Value> {
        let (condition, then, otherwise) = self.as_constant_choice(choice)?;
        let ty = if (Op::IEq as u8..=Op::SLe as u8).contains(&(op as u8)) {
            Type::Bool
        } else {
            Type::U32
        };
        let (then, otherwise) =
            (op.evaluate([then, second, 0])?, op.evaluate([otherwise, second, 0])?);
        let [then, otherwise] = [then, otherwise].map(|bits| self.constant_of(ty, bits.into()));
        Some(self.select(condition, then, otherwise))
    }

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
            _ if self.inst(a).op == Select => {
                return self
                    .fold_choice(op, a, constant)
                    .or_else(|| self.drop_guard(op, a, constant));
            }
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
                    [then, otherwise].map(|bits| op.evaluate([first.args[0], bits, 0]) == Some(1));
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

    fn simplify_sign(&mut self, op: Op, operand: Value) -> Option<Value> {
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

    fn simplify_float_comparison(&mut self, inst: Inst) -> Option<Value> {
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

    fn simplify_halves(&mut self, inst: Inst) -> Option<Value> {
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

    fn simplify_pack64(&mut self, inst: Inst) -> Option<Value> {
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

/// The comparison that holds exactly when this one does not.
fn opposite(inst: Inst) -> Option<Inst> {
    let swapped = [inst.args[1], inst.args[0], 0];
    let (op, args) = match inst.op {
        Op::IEq => (Op::INe, inst.args),
        Op::INe => (Op::IEq, inst.args),
        Op::ULt => (Op::ULe, swapped),
        Op::ULe => (Op::ULt, swapped),
        Op::SLt => (Op::SLe, swapped),
        Op::SLe => (Op::SLt, swapped),
        _ => return None,
    };
    Some(Inst { op, args, ..inst })
}
