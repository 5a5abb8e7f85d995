//! Floating-point instructions. What a host cannot do as asked is left to the lowerings.

mod arithmetic;
mod compare;
mod convert;
mod double;
mod function;
mod half;
mod truncate;

use heaviside_ir::{FloatMode, Rounding as Direction, Value};
use heaviside_isa::{Register, Rounding, Source};

use super::Lifter;
use super::flags::Producer;

/// The guarantees of guest arithmetic: its compiler has already chosen what to fuse.
#[inline]
pub(super) fn mode(flush: bool, rounding: Rounding) -> FloatMode {
    let direction = match rounding {
        Rounding::Nearest => Direction::Nearest,
        Rounding::Down => Direction::Down,
        Rounding::Up => Direction::Up,
        Rounding::Zero => Direction::Zero,
    };
    let flush = if flush { FloatMode::FLUSH } else { FloatMode::empty() };
    FloatMode::PRECISE | flush | FloatMode::from_rounding(direction)
}

impl Lifter<'_> {
    /// Applies an operand's modifiers, the absolute value first.
    #[inline(always)]
    pub(super) fn with_sign(&mut self, value: Value, abs: bool, negate: bool) -> Value {
        let value = if abs { self.b.fabs(value) } else { value };
        self.b.fneg_if(value, negate)
    }

    #[inline(always)]
    fn float(&mut self, source: Source, abs: bool, negate: bool) -> Value {
        let value = self.source(source);
        self.with_sign(value, abs, negate)
    }

    #[inline]
    pub(super) fn saturate_if(&mut self, value: Value, saturate: bool) -> Value {
        if saturate { self.b.saturate(value) } else { value }
    }

    #[inline(always)]
    pub(super) fn set_float(&mut self, dest: Register, value: Value, saturate: bool, set_cc: bool) {
        let value = self.saturate_if(value, saturate);
        if set_cc {
            std::hint::cold_path();
            self.set_flags(value, Producer::Float, false);
        }
        self.set_register(dest, value);
    }
}
