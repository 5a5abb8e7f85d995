//! Spells float operations with integers: the short ones in place, and the others as routines.

use heaviside_ir::{Builder, FloatMode, Inst, Op, Type, Value};

use super::format::Format;
use super::routine::Routine;
use super::{Lowering, held};
use crate::wide::Wide;

impl Lowering<'_> {
    /// The result of an operation whose first operand has the format `from`.
    pub(super) fn in_software(&mut self, inst: Inst, from: Format) -> Value {
        let flushes = inst.float_mode().contains(FloatMode::FLUSH);
        let operand = |this: &mut Self, position| {
            this.bits(from, inst.operand(position)).flush_if(this.b, flushes)
        };
        let result = match inst.op {
            Op::FNeg => operand(self, 0).negate_if(self.b, Builder::TRUE),
            Op::FAbs => operand(self, 0).abs(self.b),
            Op::Saturate => operand(self, 0).saturate(self.b),
            Op::FMin | Op::FMax => {
                let other = operand(self, 1);
                operand(self, 0).extreme(self.b, other, inst.op == Op::FMin)
            }
            Op::IsNan => return operand(self, 0).is_nan(self.b),
            Op::FCompare => {
                let other = operand(self, 1);
                return operand(self, 0).compare(self.b, inst.relations(), other);
            }
            op => {
                let operands = &mut [Wide::new(&[]); 3][..op.inline_operands()];
                for (position, operand) in operands.iter_mut().enumerate() {
                    let is_subtracted = Builder::boolean(op == Op::FSub && position == 1);
                    let bits = self.bits(from, inst.operand(position));
                    *operand = bits.negate_if(self.b, is_subtracted).words;
                }
                let op = if op == Op::FSub { Op::FAdd } else { op };
                return self.apply(Inst { op, ..inst }, from.ty(), operands);
            }
        };
        held::value(self.b, inst.ty, result.words)
    }

    /// The result of a conversion from an integer.
    pub(super) fn integer_in_software(&mut self, inst: Inst) -> Value {
        let integer = Wide::of(self.b, inst.operand(0));
        self.apply(inst, self.b.ty(inst.operand(0)).as_integer(), &[integer])
    }

    /// The result of the routine for an instruction whose operands have the type `from`.
    fn apply(&mut self, inst: Inst, from: Type, operands: &[Wide]) -> Value {
        let mode = inst.float_mode() - FloatMode::PRECISE;
        let routine = Routine { op: inst.op, from, to: inst.ty, mode };
        // Spelled in place, it folds but for an addend. Mesa's GLSL compiler would fold the product wrongly.
        let mut leading = operands.iter().take(2).flat_map(|words| words.iter());
        let folds = leading.all(|&word| self.b.as_constant(word).is_some());
        let result = if routine.is_long() && !folds {
            self.call(routine, operands)
        } else {
            routine.compute(self.b, operands)
        };
        held::value(self.b, inst.ty, result)
    }

    fn call(&mut self, routine: Routine, operands: &[Wide]) -> Wide {
        let helper = self.library.link(routine, self.program);
        let arguments = operands.iter().flat_map(|words| words.iter().copied());
        let call = self.b.with_list(Op::Call, Type::words(routine.result_words()), arguments);
        let result = self.b.push(call.with_callee(helper));
        Wide::from_fn(routine.result_words(), |at| self.b.extract(result, at))
    }
}
