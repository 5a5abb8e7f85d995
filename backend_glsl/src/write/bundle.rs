//! The statement that computes all the lanes of a bundle as one vector.

use heaviside_ir::{Op, Value};

use super::Writer;
use crate::forms::{Form, Precedence, Syntax};
use crate::types::{Scalar, Ty};

impl Writer<'_> {
    #[inline(never)]
    pub(super) fn bundle(&mut self, last: Value) {
        let bundle = *self.plan.bundle(last);
        let (lanes, op) = (bundle.lanes(), self.function[last].op);
        let ty = Ty::new(Scalar::Float, lanes.len());
        let name = self.plan.new_name(ty.initial());
        let mut is_precise = false;
        for (&lane, letter) in lanes.iter().zip(*b"xyzw") {
            is_precise |= self.plan[lane].is_precise;
            self.plan[lane].name = name.with_component(letter);
        }
        self.declarator(is_precise, ty, &name);
        self.text.push(" = ");

        let closing = match &Form::of(op).syntax {
            Syntax::Infix(operator, precedence) => {
                let [left, right] = [0, 1].map(|position| self.lane_operands(lanes, position));
                let (left, right) = (&left[..lanes.len()], &right[..lanes.len()]);
                // An operator spreads one scalar by itself.
                let spreads_right = is_splat(right);
                self.factor(left, is_splat(left) && !spreads_right, *precedence);
                self.text.word(operator);
                return self.factor(right, spreads_right, precedence.tighter());
            }
            Syntax::Call(opening, _) => {
                self.text.word(opening);
                ")"
            }
            _ if op == Op::Fma => {
                self.text.push("fma(");
                ")"
            }
            _ => {
                self.text.push("clamp(");
                ", 0.0, 1.0)"
            }
        };
        for position in 0..op.inline_operands().min(3) {
            self.separator(position);
            self.signed_vector(&self.lane_operands(lanes, position)[..lanes.len()]);
        }
        self.text.push(closing);
    }

    /// The operand of each lane at a position.
    #[inline(always)]
    fn lane_operands(&self, lanes: &[Value], position: usize) -> [Value; 4] {
        let mut operands = [Value::NONE; 4];
        for (operand, &lane) in operands.iter_mut().zip(lanes) {
            *operand = self.function[lane].operand(position);
        }
        operands
    }

    fn factor(&mut self, lanes: &[Value], as_scalar: bool, context: Precedence) {
        if as_scalar {
            self.value(lanes[0], Ty::FLOAT, context);
        } else {
            self.signed_vector(lanes);
        }
    }

    /// Writes floats as a vector, with a negation or a magnitude that all share outside it.
    fn signed_vector(&mut self, lanes: &[Value]) {
        let op = self.function[lanes[0]].op;
        let shares =
            |&lane: &Value| self.function[lane].op == op && !self.plan[lane].has_variable();
        if !matches!(op, Op::FNeg | Op::FAbs) || !lanes.iter().all(shares) {
            return self.vector_of(lanes, Ty::new(Scalar::Float, lanes.len()));
        }
        self.text.push(if op == Op::FNeg { "-" } else { "abs" });
        let inner = self.lane_operands(lanes, 0);
        // Two minus signs in a row would be a decrement.
        let is_enclosed = op == Op::FAbs || self.function[inner[0]].op == Op::FNeg;
        self.enclosed(is_enclosed, |writer| writer.signed_vector(&inner[..lanes.len()]));
    }
}

/// Whether every lane is the same value.
pub(super) fn is_splat(lanes: &[Value]) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}
