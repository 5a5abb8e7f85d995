//! Algebraic simplification. Every rule gives a smaller expression or a canonical one, so the rules
//! end after a bounded number of steps.

mod conditions;
mod conversions;
mod floats;
mod fuse;
mod integers;

use super::Builder;
use crate::{Inst, Op, Value};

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
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn simplify(&mut self, inst: &mut Inst) -> Option<Value> {
        let a = inst.operand(0);
        match inst.op {
            Op::Select => self.simplify_select(a, inst.operand(1), inst.operand(2)),
            Op::FCompare => self.simplify_float_comparison(*inst),
            Op::FNeg | Op::FAbs => self.simplify_sign(*inst),
            Op::IsNan => self.fold_exactly(*inst),
            Op::UnsignedToFloat | Op::SignedToFloat => self.convert_choice(*inst),
            Op::Pack64 => self.simplify_pack64(*inst),
            Op::Extract => {
                let vector = self.inst(a);
                (vector.op == Op::Vector)
                    .then(|| self.function.list(&vector)[usize::from(inst.component())])
            }
            Op::UnpackHalf | Op::PackHalves | Op::FConvert => self.simplify_halves(*inst),
            op if op.is_integer_or_boolean() => self.simplify_integer(inst),
            _ => None,
        }
    }
}
