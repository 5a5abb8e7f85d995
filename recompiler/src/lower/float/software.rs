//! Spells float operations with integers. The long ones become helper functions.

use std::fmt::{self, Write};

use heaviside_ir::{Builder, FloatMode, Function, Inst, Op, Rounding, Type, Value};

use super::bits::Bits;
use super::format::Format;
use super::number::Number;
use super::wide::Wide;
use super::{Lowering, held};

/// A sum, product or change of format that a helper computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Routine {
    op: Op,
    from: Format,
    to: Format,
    mode: FloatMode,
}

impl Routine {
    /// Writes a name such as `Fma_F64_Down`.
    fn write_name(self, name: &mut String) -> fmt::Result {
        write!(name, "{:?}_{:?}", self.op, self.from.ty())?;
        if self.from != self.to {
            write!(name, "_to_{:?}", self.to.ty())?;
        }
        if self.mode.rounding() != Rounding::Nearest {
            write!(name, "_{:?}", self.mode.rounding())?;
        }
        name.write_str(if self.mode.contains(FloatMode::FLUSH) { "_flush" } else { "" })
    }

    fn compute(self, b: &mut Builder, operands: &[Wide]) -> Bits {
        let Self { op, from, to, mode } = self;
        let flushes = |format| {
            mode.contains(FloatMode::FLUSH) && (op != Op::FConvert || format == Format::Single)
        };
        let operand = |b: &mut Builder, position: usize| {
            let bits = Bits { format: from, words: operands[position] }.flush_if(b, flushes(from));
            Number::unpack(b, bits)
        };
        let mut number = operand(b, 0);
        if matches!(op, Op::FMul | Op::Fma) {
            let factor = operand(b, 1);
            number = number.multiply(b, factor);
        }
        if matches!(op, Op::FAdd | Op::Fma) {
            let term = operand(b, operands.len() - 1);
            number = number.add(b, term, mode.rounding());
        }
        number.round(b, to, mode.rounding()).flush_if(b, flushes(to))
    }

    /// Makes `function` take each word of each operand, and give a vector of words.
    fn build(self, b: &mut Builder, function: &mut Function) {
        let (count, len) = (self.op.inline_operands(), self.from.words());
        b.start_for(function, true);
        let operands = &mut [Wide::new(&[]); 3][..count];
        for (operand, first) in operands.iter_mut().zip((0..).step_by(len)) {
            *operand = Wide::from_fn(len, |at| b.parameter(first + at as u32, Type::U32));
        }
        let result = self.compute(b, operands);
        let words = b.vector(&result.words);
        b.terminate(Op::Return, words);
        b.finish(function);

        function.parameters.resize(count * len, Type::U32);
        function.result = Type::words(self.to.words());
        // A string takes any text.
        _ = self.write_name(&mut function.name);
        function.name.make_ascii_lowercase();
    }
}

impl Lowering<'_> {
    /// The result of an operation whose first operand has the format `from`.
    pub(super) fn in_software(&mut self, inst: Inst, from: Format) -> Value {
        let flushes = inst.float_mode().contains(FloatMode::FLUSH);
        let operand = |this: &mut Self, position| {
            this.bits(from, inst.operand(position)).flush_if(this.b, flushes)
        };
        let result = match inst.op {
            Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FConvert => self.call(inst, from),
            Op::FNeg => operand(self, 0).negate_if(self.b, Builder::TRUE),
            Op::FAbs => operand(self, 0).abs(self.b),
            Op::Saturate => operand(self, 0).saturate(self.b),
            Op::RoundEven => operand(self, 0).round_to_integer(self.b, Rounding::Nearest),
            Op::Floor => operand(self, 0).round_to_integer(self.b, Rounding::Down),
            Op::Ceil => operand(self, 0).round_to_integer(self.b, Rounding::Up),
            Op::Trunc => operand(self, 0).round_to_integer(self.b, Rounding::Zero),
            Op::FMin | Op::FMax => {
                let other = operand(self, 1);
                operand(self, 0).extreme(self.b, other, inst.op == Op::FMin)
            }
            Op::IsNan => return operand(self, 0).is_nan(self.b),
            Op::FCompare => {
                let other = operand(self, 1);
                return operand(self, 0).compare(self.b, inst.relations(), other);
            }
            _ => {
                debug_assert!(matches!(inst.op, Op::FloatToSigned | Op::FloatToUnsigned));
                let bits = operand(self, 0);
                let integer = Number::unpack(self.b, bits).to_integer(self.b);
                return held::value(self.b, inst.ty, integer);
            }
        };
        held::value(self.b, inst.ty, result.words)
    }

    /// The result of a conversion from an integer.
    pub(super) fn integer_in_software(&mut self, inst: Inst, to: Format) -> Value {
        let integer = held::words(self.b, inst.operand(0));
        let number = Number::from_integer(self.b, integer, inst.op == Op::SignedToFloat);
        let rounded = number.round(self.b, to, inst.float_mode().rounding());
        held::value(self.b, inst.ty, rounded.words)
    }

    fn call(&mut self, inst: Inst, from: Format) -> Bits {
        let op = if inst.op == Op::FSub { Op::FAdd } else { inst.op };
        let to = Format::of(inst.ty).unwrap_or(from);
        let routine = Routine { op, from, to, mode: inst.float_mode() - FloatMode::PRECISE };
        let operands = &mut [Wide::new(&[]); 3][..op.inline_operands()];
        for (position, operand) in operands.iter_mut().enumerate() {
            let is_subtracted = Builder::boolean(inst.op == Op::FSub && position == 1);
            *operand =
                self.bits(from, inst.operand(position)).negate_if(self.b, is_subtracted).words;
        }
        // Spelled in place, it folds but for an addend. Mesa's GLSL compiler would fold the product wrongly.
        let mut leading = operands.iter().take(2).flat_map(|words| words.iter());
        if leading.all(|&word| self.b.as_constant(word).is_some()) {
            return routine.compute(self.b, operands);
        }
        let helper = self.helper(routine);
        let arguments = operands.iter().flat_map(|words| words.iter().copied());
        let call = self.b.with_list(Op::Call, Type::words(to.words()), arguments);
        let result = self.b.push(call.with_aux(helper));
        Bits { format: to, words: Wide::from_fn(to.words(), |at| self.b.extract(result, at)) }
    }

    /// The number of the helper, which is built when first asked for.
    fn helper(&mut self, routine: Routine) -> u16 {
        if let Some(&(_, helper)) = self.scratch.routines.iter().find(|it| it.0 == routine) {
            return helper;
        }
        let helper = self.program.helpers.len() as u16;
        routine.build(&mut self.scratch.builder, self.program.add_helper());
        self.scratch.routines.push((routine, helper));
        helper
    }
}
