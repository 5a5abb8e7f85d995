//! Spells float operations with integers. The long ones become helper functions.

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
    /// Such as `fma_f64_down`.
    fn name(self) -> String {
        let mut name = format!("{}_{:?}", self.op.signature().name, self.from.ty());
        if self.from != self.to {
            name += &format!("_to_{:?}", self.to.ty());
        }
        if self.mode.rounding() != Rounding::Nearest {
            name += &format!("_{:?}", self.mode.rounding());
        }
        if self.mode.contains(FloatMode::FLUSH) {
            name += "_flush";
        }
        name.to_lowercase()
    }

    /// The function, which takes each word of each operand and gives a vector of words.
    fn build(self, b: &mut Builder) -> Function {
        let Self { op, from, to, mode } = self;
        let flushes = |format| {
            mode.contains(FloatMode::FLUSH) && (op != Op::FConvert || format == Format::Single)
        };
        let mut parameters = Vec::new();
        let mut operand = |b: &mut Builder| {
            let words = Wide::from_fn(from.words(), |_| {
                parameters.push(Type::U32);
                b.parameter(parameters.len() as u32 - 1, Type::U32)
            });
            let bits = Bits { format: from, words }.flush_if(b, flushes(from));
            Number::unpack(b, bits)
        };
        b.start(true);
        let mut number = operand(b);
        if matches!(op, Op::FMul | Op::Fma) {
            let factor = operand(b);
            number = number.multiply(b, factor);
        }
        if matches!(op, Op::FAdd | Op::Fma) {
            let term = operand(b);
            number = number.add(b, term, mode.rounding());
        }
        let rounded = number.round(b, to, mode.rounding()).flush_if(b, flushes(to));
        let words = b.vector(&rounded.words);
        b.terminate(Op::Return, words);
        let result = Type::words(to.words());
        let mut function =
            Function { name: self.name(), parameters, result, ..Function::default() };
        b.finish(&mut function);
        function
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
        let (op, to) = (
            if inst.op == Op::FSub { Op::FAdd } else { inst.op },
            Format::of(inst.ty).unwrap_or(from),
        );
        let helper =
            self.helper(Routine { op, from, to, mode: inst.float_mode() - FloatMode::PRECISE });
        let mut arguments = [Wide::new(&[]); 3];
        for (position, argument) in arguments.iter_mut().enumerate().take(op.inline_operands()) {
            let is_subtracted = Builder::boolean(inst.op == Op::FSub && position == 1);
            *argument =
                self.bits(from, inst.operand(position)).negate_if(self.b, is_subtracted).words;
        }
        let arguments = arguments.iter().flat_map(|words| words.iter().copied());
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
        self.program.helpers.push(routine.build(&mut self.scratch.builder));
        self.scratch.routines.push((routine, helper));
        helper
    }
}
