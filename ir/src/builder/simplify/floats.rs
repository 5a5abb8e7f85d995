//! Rules for floats and for packed values. None of them changes a result's bits.

use half::f16;

use crate::{Builder, Inst, Op, Relations, Type, Value};

impl Builder {
    /// The constant that an instruction gives, if its operands are constants and it does not round.
    pub(super) fn fold_exactly(&mut self, inst: Inst) -> Option<Value> {
        let mut operands = [0; 4];
        for (position, bits) in operands.iter_mut().enumerate().take(inst.op.inline_operands()) {
            let operand = self.inst(inst.operand(position));
            *bits = (operand.op == Op::Const).then(|| operand.bits())?;
        }
        let bits = inst.evaluate(self.ty(inst.operand(0)), operands).ok()?;
        Some(self.constant_of(inst.ty, bits))
    }

    pub(super) fn simplify_sign(&mut self, inst: Inst) -> Option<Value> {
        let operand = inst.operand(0);
        let inner = self.inst(operand);
        match (inst.op, inner.op) {
            (_, Op::Const) => self.fold_exactly(inst),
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
            Self::boolean(relations.contains(Relations::between(float.into(), floats[2].into())))
        });
        Some(self.select(condition, then, otherwise))
    }

    pub(super) fn simplify_halves(&mut self, inst: Inst) -> Option<Value> {
        let (a, b) = (self.inst(inst.operand(0)), self.inst(inst.operand(1)));
        Some(match (inst.op, a.op, b.op) {
            (Op::UnpackHalf, Op::PackHalves, _) => a.operand(inst.component().into()),
            (Op::UnpackHalf | Op::PackHalves, Op::Const, _) => self.fold_exactly(inst)?,
            (Op::PackHalves, Op::UnpackHalf, Op::UnpackHalf)
                if (a.operand(0), a.component(), b.component()) == (b.operand(0), 0, 1) =>
            {
                a.operand(0)
            }
            (Op::FConvert, Op::Const, _) if (a.ty, inst.ty) == (Type::F16, Type::F32) => {
                self.float(f16::from_bits(a.word() as u16).to_f32())
            }
            (Op::FConvert, Op::Const, _) if a.ty.is_words() && inst.ty == Type::F16 => {
                self.constant_of(Type::F16, narrow_exactly(a.word())?.to_bits().into())
            }
            _ => return None,
        })
    }

    pub(super) fn simplify_pack64(&mut self, inst: Inst) -> Option<Value> {
        let (low, high) = (self.inst(inst.operand(0)), self.inst(inst.operand(1)));
        if (low.op, high.op) == (Op::Const, Op::Const) {
            return self.fold_exactly(inst);
        }
        let is_pair = (low.op, high.op) == (Op::Extract, Op::Extract)
            && (low.operand(0), low.component(), high.component()) == (high.operand(0), 0, 1);
        let (whole, _) = is_pair.then(|| self.as_binary(low.operand(0), Op::Unpack64))??;
        (self.ty(whole) == inst.ty).then_some(whole)
    }
}

/// The half that equals the float with these bits, if that is a normal one or zero.
fn narrow_exactly(bits: u32) -> Option<f16> {
    let half = f16::from_f32(f32::from_bits(bits));
    let is_exact = half.to_f32().to_bits() == bits;
    (is_exact && (half.is_normal() || half == f16::ZERO)).then_some(half)
}
