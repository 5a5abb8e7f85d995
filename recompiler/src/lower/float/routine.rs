//! The long operations in integers, which become helper functions.

use std::fmt::{self, Write};

use heaviside_ir::{Builder, FloatMode, Function, Op, Program, Rounding, Type};

use super::bits::Bits;
use super::format::Format;
use super::number::Number;
use crate::wide::Wide;

/// A sum, a product, a rounding to an integer or a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Routine {
    pub(super) op: Op,
    /// The type of the operands.
    pub(super) from: Type,
    pub(super) to: Type,
    pub(super) mode: FloatMode,
}

/// The words that hold a value.
fn words(ty: Type) -> usize {
    ty.bytes().div_ceil(4) as usize
}

/// The format of a float; of an integer, one with as many words.
fn format(ty: Type) -> Format {
    Format::of(ty).unwrap_or(Format::Double)
}

impl Routine {
    /// Whether it is too long to be spelled wherever it is used.
    pub(super) fn is_long(self) -> bool {
        matches!(self.op, Op::FAdd | Op::FMul | Op::Fma | Op::FConvert)
            || words(self.from).max(words(self.to)) > 1
    }

    pub(super) fn result_words(self) -> usize {
        words(self.to)
    }

    /// Spells it in place.
    pub(super) fn compute(self, b: &mut Builder, operands: &[Wide]) -> Wide {
        let Self { op, mode, .. } = self;
        let (from, to) = (format(self.from), format(self.to));
        let flushes = |format| {
            mode.contains(FloatMode::FLUSH) && (op != Op::FConvert || format == Format::Single)
        };
        let bits = |b: &mut Builder, position: usize| {
            Bits { format: from, words: operands[position] }.flush_if(b, flushes(from))
        };
        let operand = |b: &mut Builder, position| {
            let bits = bits(b, position);
            Number::unpack(b, bits)
        };
        let number = match op {
            Op::RoundEven => return bits(b, 0).round_to_integer(b, Rounding::Nearest).words,
            Op::Floor => return bits(b, 0).round_to_integer(b, Rounding::Down).words,
            Op::Ceil => return bits(b, 0).round_to_integer(b, Rounding::Up).words,
            Op::Trunc => return bits(b, 0).round_to_integer(b, Rounding::Zero).words,
            Op::FloatToSigned | Op::FloatToUnsigned => {
                return operand(b, 0).to_integer(b).resized(to.words());
            }
            Op::SignedToFloat | Op::UnsignedToFloat => {
                let number = Number::from_integer(b, operands[0], op == Op::SignedToFloat);
                return number.round(b, to, mode.rounding()).words;
            }
            Op::FMul | Op::Fma => {
                let [first, second] = [0, 1].map(|position| operand(b, position));
                first.multiply(b, second)
            }
            _ => operand(b, 0),
        };
        let number = if matches!(op, Op::FAdd | Op::Fma) {
            let term = operand(b, operands.len() - 1);
            number.add(b, term, mode.rounding())
        } else {
            number
        };
        number.round(b, to, mode.rounding()).flush_if(b, flushes(to)).words
    }

    /// Writes a name such as `Fma_F64_Down`.
    fn write_name(self, name: &mut String) -> fmt::Result {
        write!(name, "{:?}_{:?}", self.op, self.from)?;
        if self.from != self.to {
            write!(name, "_to_{:?}", self.to)?;
        }
        if self.mode.rounding() != Rounding::Nearest {
            write!(name, "_{:?}", self.mode.rounding())?;
        }
        name.write_str(if self.mode.contains(FloatMode::FLUSH) { "_flush" } else { "" })
    }

    /// A function that takes each word of each operand, and gives a vector of words.
    fn build(self, b: &mut Builder) -> Function {
        let (count, len) = (self.op.inline_operands(), words(self.from));
        let mut function = Function {
            name: String::new(),
            parameters: vec![Type::U32; count * len],
            result: Type::words(self.result_words()),
            ..Function::default()
        };
        // A string takes any text.
        _ = self.write_name(&mut function.name);
        function.name.make_ascii_lowercase();

        b.start(true);
        let operands = &mut [Wide::new(&[]); 3][..count];
        for (operand, first) in operands.iter_mut().zip((0..).step_by(len)) {
            *operand = Wide::from_fn(len, |at| b.parameter(first + at as u32, Type::U32));
        }
        let result = self.compute(b, operands);
        let words = b.vector(&result);
        b.terminate(Op::Return, words);
        b.finish(&mut function);
        function
    }
}

/// The routines that a compiler has built. They are few and depend on nothing else, so it builds each once.
#[derive(Debug, Default)]
pub(crate) struct Library {
    /// Builds routines while the entry point is being rewritten.
    builder: Builder,
    built: Vec<(Routine, Function)>,
    /// Those in the current program, with their numbers there.
    linked: Vec<(Routine, u16)>,
}

impl Library {
    pub(super) fn begin_program(&mut self) {
        self.linked.clear();
    }

    /// The number of a routine among the program's helpers, to which it is added if it is new.
    pub(super) fn link(&mut self, routine: Routine, program: &mut Program) -> u16 {
        if let Some(&(_, helper)) = self.linked.iter().find(|it| it.0 == routine) {
            return helper;
        }
        let position = self.built.iter().position(|it| it.0 == routine).unwrap_or_else(|| {
            self.built.push((routine, routine.build(&mut self.builder)));
            self.built.len() - 1
        });
        let helper = program.add_helper(&self.built[position].1);
        self.linked.push((routine, helper));
        helper
    }
}
