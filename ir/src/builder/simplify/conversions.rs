//! Rules for conversions between floats and integers.
//!
//! A conversion that saturates needs a test for overflow, as no float equals the greatest word. Some
//! readers make the test needless.

use crate::{Builder, FloatMode, Inst, Op, Relations, Rounding, Type, Value};

/// The least float that a signed word cannot hold, and the one before it.
const END_OF_SIGNED: f32 = -(i32::MIN as f32);
const GREATEST_SIGNED: f32 = END_OF_SIGNED.next_down();
/// How many definitions deep a coordinate's conversions are looked for.
const COORDINATE_DEPTH: u32 = 3;

impl Builder {
    /// Folds the conversion of a choice of constants: a test's result, on its way to being 1.0 or 0.0.
    pub(super) fn convert_choice(&mut self, inst: Inst) -> Option<Value> {
        let (condition, then, otherwise) = self.as_constant_choice(inst.operand(0))?;
        if !self.optimize
            || inst.ty != Type::F32
            || inst.float_mode().rounding() != Rounding::Nearest
        {
            return None;
        }
        let [then, otherwise] = [then, otherwise].map(|bits| {
            self.float(if inst.op == Op::SignedToFloat { bits as i32 as f32 } else { bits as f32 })
        });
        Some(self.select(condition, then, otherwise))
    }

    /// For a word that is `float >= 2^31 ? i32::MAX : FloatToSigned(floored)`, the float and `floored`,
    /// which differs from it only where the float is negative or NaN, and is then not positive.
    fn as_saturating_conversion(&self, word: Value) -> Option<(Value, Value)> {
        let select = self.inst(word);
        if select.op != Op::Select || self.as_constant(select.operand(1)) != Some(i32::MAX as u32) {
            return None;
        }
        let (float, end) = self.as_binary_with_constant(select.operand(0), Op::FCompare)?;
        let (floored, _) = self.as_binary(select.operand(2), Op::FloatToSigned)?;
        let tests_overflow = end == END_OF_SIGNED.to_bits()
            && self.inst(select.operand(0)).relations() == Relations::GREATER | Relations::EQUAL;
        let is_raised = |value| {
            self.as_binary_with_constant(value, Op::FMax)
                == Some((float, (-END_OF_SIGNED).to_bits()))
        };
        let makes_nan_zero = || {
            self.as_binary(floored, Op::FMax).is_some_and(|(raised, at_most)| {
                is_raised(raised)
                    && self.as_binary_with_constant(at_most, Op::FMin) == Some((float, 0))
            })
        };
        let is_floored = floored == float || is_raised(floored) || makes_nan_zero();
        (tests_overflow && is_floored).then_some((float, floored))
    }

    /// A cheaper word that equals this one wherever either is positive. A conversion then needs no
    /// test, as a float can hold the bound of an unsigned one.
    pub(super) fn ignoring_negatives(&mut self, word: Value) -> Option<Value> {
        let minimum = self.as_binary(word, Op::SMin);
        let (mut float, _) = self.as_saturating_conversion(minimum.map_or(word, |it| it.0))?;
        for (op, bound) in [(Op::FMax, 0.0), (Op::FMin, END_OF_SIGNED)] {
            let bound = self.float(bound);
            float = self.float_op(op, FloatMode::empty(), [float, bound]);
        }
        let unsigned = self.push(Inst::new(Op::FloatToUnsigned, Type::U32, [float]));
        let positive = self.umin_imm(unsigned, i32::MAX as u32);
        Some(minimum.map_or(positive, |(_, limit)| self.smin(positive, limit)))
    }

    /// A cheaper word that equals this one unless both lie far past the end of any texture.
    /// A conversion may then saturate just short of the greatest word.
    pub fn as_coordinate(&mut self, word: Value) -> Value {
        self.optimize
            .then(|| self.saturating_early(word, COORDINATE_DEPTH))
            .flatten()
            .unwrap_or(word)
    }

    fn saturating_early(&mut self, word: Value, depth: u32) -> Option<Value> {
        let (inst, depth) = (self.inst(word), depth.checked_sub(1)?);
        if !matches!(inst.op, Op::SMin | Op::SMax | Op::IAdd | Op::Select | Op::UMin) {
            return None;
        }
        let (first, second) = (inst.operand(0), inst.operand(1));
        let float = match (inst.op, self.as_constant(second).map(u32::cast_signed)) {
            (Op::SMin | Op::SMax, _) | (Op::IAdd, Some(-0xffff..0)) => {
                let operands = match [first, second].map(|it| self.saturating_early(it, depth)) {
                    [None, None] => return None,
                    [a, b] => [a.unwrap_or(first), b.unwrap_or(second)],
                };
                return Some(self.number(Inst::new(inst.op, inst.ty, operands)));
            }
            (Op::Select, _) => self.as_saturating_conversion(word)?.1,
            (Op::UMin, Some(i32::MAX)) => {
                let (clamped, _) = self.as_binary(first, Op::FloatToUnsigned)?;
                let (float, bound) = self.as_binary_with_constant(clamped, Op::FMin)?;
                let is_positive = self.as_binary_with_constant(float, Op::FMax)?.1 == 0;
                (is_positive && bound == END_OF_SIGNED.to_bits()).then_some(float)?
            }
            _ => return None,
        };
        let bound = self.float(GREATEST_SIGNED);
        let clamped = self.number(Inst::new(Op::FMin, Type::F32, [float, bound]));
        Some(self.number(Inst::new(Op::FloatToSigned, Type::U32, [clamped])))
    }
}
