//! Comparisons and their negations.
//!
//! Drivers turn `!(a < b)` into `a >= b`, and `a < b || a > b` into `a != b`, which is wrong for NaN.
//! So where no operator treats NaN as the guest does, the text says `isnan`.

use heaviside_ir::{Inst, Op, Relations, Type, Value};

use super::Writer;
use crate::forms::{Form, Kind, Precedence};
use crate::plan::needs_nan_tests;
use crate::text::Word;
use crate::types::Ty;

const ORDERED: Relations = Relations::LESS.union(Relations::EQUAL).union(Relations::GREATER);

impl Writer<'_> {
    /// Writes a boolean value, or its negation.
    #[inline]
    pub(super) fn condition(&mut self, value: Value, negate: bool, context: Precedence) {
        if !negate {
            self.value(value, Ty::BOOL, context);
        } else if self.plan[value].has_variable() {
            self.text.byte(b'!').word(&self.plan[value].name);
        } else {
            self.test(value, true, context);
        }
    }

    /// Writes the operation that defines a boolean value, or its negation.
    #[inline(never)]
    pub(super) fn test(&mut self, value: Value, negate: bool, context: Precedence) {
        let inst = &self.function[value];
        let (less, equal, greater) = (Relations::LESS, Relations::EQUAL, Relations::GREATER);
        let relations = match inst.op {
            Op::Not => return self.condition(inst.operand(0), !negate, context),
            Op::FCompare => return self.float_comparison(inst, negate, context),
            Op::IEq => equal,
            Op::INe | Op::Xor => less | greater,
            Op::ULt | Op::SLt => less,
            Op::ULe | Op::SLe => less | equal,
            _ => {
                self.text.byte(b'!');
                return self.value(value, Ty::BOOL, Precedence::Unary);
            }
        };
        let operands = [inst.operand(0), inst.operand(1)];
        let kind = match Form::of(inst.op).takes[0] {
            Kind::Integer => {
                let signs = operands.map(|operand| self.plan.sign(operand));
                if signs[0].or(signs[1]) == Some(true) { Kind::Signed } else { Kind::Unsigned }
            }
            kind => kind,
        };
        let ty = self.plan[operands[0]].ty;
        let relations = if negate { ORDERED - relations } else { relations };
        self.comparison(operands, relations, kind.resolve(ty, ty), context);
    }

    /// Writes one operator, with what varies more on its left.
    fn comparison(
        &mut self,
        operands: [Value; 2],
        relations: Relations,
        ty: Ty,
        context: Precedence,
    ) {
        /// By the outcomes for which each holds: less, equal and greater, from the lowest bit.
        static OPERATORS: [Word<4>; 8] =
            Word::each(["", " < ", " == ", " <= ", " > ", " != ", " >= ", ""]);
        let [mut left, mut right] = operands;
        let mut outcomes = usize::from((relations & ORDERED).bits() / Relations::LESS.bits());
        let steadiness = |value: Value| match self.function[value].op {
            Op::Phi => 0,
            Op::Uniform => 2,
            Op::Const => 3,
            _ => 1,
        };
        if steadiness(left) > steadiness(right) {
            (left, right) = (right, left);
            outcomes = outcomes & 2 | outcomes >> 2 | (outcomes & 1) << 2;
        }
        let is_equality = outcomes & 1 == outcomes >> 2;
        let precedence = if is_equality { Precedence::Equality } else { Precedence::Relational };
        self.enclosed(
            precedence < context,
            #[inline(always)]
            |writer| {
                writer.value(left, ty, precedence.tighter());
                writer.text.word(&OPERATORS[outcomes]);
                writer.value(right, ty, precedence.tighter());
            },
        );
    }

    #[inline(never)]
    fn float_comparison(&mut self, inst: &Inst, negate: bool, context: Precedence) {
        let relations = if negate { inst.relations().complement() } else { inst.relations() };
        let operands = [inst.operand(0), inst.operand(1)];
        let ty = self.plan[operands[0]].ty.float();
        if !needs_nan_tests(relations) {
            return self.comparison(operands, relations, ty, context);
        }
        let (precedence, test) = if relations.contains(Relations::UNORDERED) {
            (Precedence::Or, " || isnan(")
        } else {
            (Precedence::And, " && !isnan(")
        };
        self.enclosed(precedence < context, |writer| {
            writer.comparison(operands, relations, ty, precedence);
            for operand in operands {
                if writer.may_be_nan(operand) {
                    writer.call(test, [(operand, ty)]);
                }
            }
        });
    }

    fn may_be_nan(&self, value: Value) -> bool {
        let inst = &self.function[value];
        match inst.op {
            Op::Const if inst.ty.is_words() => f32::from_bits(inst.word()).is_nan(),
            Op::Const if inst.ty == Type::F64 => f64::from_bits(inst.bits()).is_nan(),
            op => !matches!(op, Op::Saturate | Op::UnsignedToFloat | Op::SignedToFloat),
        }
    }

    /// Whether a condition is simpler to write negated.
    fn prefers_negation(&self, condition: Value) -> bool {
        let test = &self.function[condition];
        !self.plan[condition].has_variable()
            && (test.op == Op::Not
                || test.op == Op::FCompare
                    && test.relations().contains(Relations::UNORDERED)
                    && needs_nan_tests(test.relations()))
    }

    /// Writes a choice of words as `mix`, since NVIDIA's compiler makes a branch of every `?:`.
    #[inline(never)]
    pub(super) fn mix(&mut self, inst: &Inst, ty: Ty) {
        let negate = self.prefers_negation(inst.operand(0));
        let is_vector = ty.components() > 1;
        self.text.push("mix(");
        for position in [2 - usize::from(negate), 1 + usize::from(negate)] {
            self.argument(inst.operand(position), ty);
            self.text.push(", ");
        }
        if is_vector {
            self.text.push("bvec").decimal(ty.components());
        }
        self.enclosed(is_vector, |writer| {
            writer.condition(inst.operand(0), negate, Precedence::Conditional);
        });
        self.text.byte(b')');
    }

    /// Writes `?:`, with the arms exchanged where that makes the test simpler.
    pub(super) fn select(&mut self, inst: &Inst, ty: Ty) {
        let condition = inst.operand(0);
        let negate = self.prefers_negation(condition);
        self.condition(condition, negate, Precedence::Or);
        self.text.push(" ? ");
        self.value(inst.operand(1 + usize::from(negate)), ty, Precedence::Or);
        self.text.push(" : ");
        self.argument(inst.operand(2 - usize::from(negate)), ty);
    }
}
