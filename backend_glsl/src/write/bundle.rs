//! The statement that computes all the lanes of a bundle as one vector.

use heaviside_ir::{Op, Value};

use super::Writer;
use crate::forms::{Form, Precedence, Syntax};
use crate::types::{Scalar, Ty};

impl Writer<'_> {
    #[inline(never)]
    pub(super) fn bundle(&mut self, first: Value) {
        let bundle = *self.plan.bundle(first);
        let (lanes, op) = (bundle.lanes(), self.function[first].op);
        let ty = Ty::new(Scalar::Float, lanes.len());
        let name = self.plan.new_name(ty.initial());
        *self.plan.bundle_name(first) = name;
        let mut is_precise = false;
        for (&lane, letter) in lanes.iter().zip(*b"xyzw") {
            is_precise |= self.plan[lane].is_precise;
            self.plan[lane].name = name.with_component(letter);
        }
        self.declarator(is_precise, ty, &name);
        self.text.push(" = ");

        let closing = match &Form::of(op).syntax {
            Syntax::Infix(operator, precedence) => {
                let [left, right] = [0, 1].map(|position| bundle.operands(position));
                // An operator spreads one scalar by itself.
                let spreads_right = is_splat(right);
                self.factor(left, is_splat(left) && !spreads_right, *precedence);
                self.text.word(operator);
                return self.factor(right, spreads_right, precedence.tighter());
            }
            _ if op == Op::Fma => {
                self.text.push("fma");
                if self.profile.workarounds.wrap_multiply_adds {
                    self.symbols.wrapped_widths |= 1 << lanes.len();
                    self.text.decimal(lanes.len() as u64);
                }
                self.text.byte(b'(');
                ")"
            }
            Syntax::Call(opening, _) => {
                self.text.word(opening);
                ")"
            }
            _ => {
                let [opening, closing] = self.saturation(ty);
                self.text.push(opening);
                closing
            }
        };
        for position in 0..op.inline_operands().min(3) {
            self.separator(position);
            self.signed_vector(bundle.operands(position));
        }
        self.text.push(closing);
    }

    fn factor(&mut self, lanes: &[Value], as_scalar: bool, context: Precedence) {
        if as_scalar {
            self.value(lanes[0], Ty::FLOAT, context);
        } else {
            self.signed_vector(lanes);
        }
    }

    /// Writes floats as a vector, with a negation that all share outside it.
    fn signed_vector(&mut self, lanes: &[Value]) {
        let is_negation =
            |&lane: &Value| self.function[lane].op == Op::FNeg && !self.plan[lane].has_variable();
        let ty = Ty::new(Scalar::Float, lanes.len());
        if !lanes.iter().all(is_negation) {
            return self.vector_of(lanes, ty);
        }
        self.text.byte(b'-');
        let inner: [Value; 4] =
            std::array::from_fn(|at| self.function[lanes[at % lanes.len()]].operand(0));
        // Two minus signs in a row would be a decrement.
        let is_enclosed = matches!(self.function[inner[0]].op, Op::FNeg | Op::Const);
        self.enclosed(is_enclosed, |writer| writer.vector_of(&inner[..lanes.len()], ty));
    }
}

/// Whether every lane is the same value.
pub(super) fn is_splat(lanes: &[Value]) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}
