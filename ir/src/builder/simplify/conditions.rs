//! Rules for conditions, and for the selects that they steer.

use crate::{Builder, Inst, Op, Type, Value};

impl Builder {
    pub(super) fn simplify_logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        Some(match (op, b) {
            (Op::And, Self::FALSE) | (Op::Or, Self::TRUE) => b,
            (Op::Xor, Self::TRUE) => self.not(a),
            (Op::Xor, _) if a == b => Self::FALSE,
            _ if a == b => a,
            _ if self.are_opposite(a, b) => Self::boolean(op != Op::And),
            _ => return None,
        })
    }

    pub(super) fn simplify_not(&mut self, condition: Value) -> Option<Value> {
        let inst = self.inst(condition);
        if inst.op == Op::Not {
            Some(inst.operand(0))
        } else {
            opposite(inst).map(|inst| self.pure(inst))
        }
    }

    /// Whether one condition is plainly the negation of the other.
    pub fn are_opposite(&self, a: Value, b: Value) -> bool {
        let negates = |a, b| self.as_binary(a, Op::Not).is_some_and(|(operand, _)| operand == b);
        negates(a, b) || negates(b, a) || opposite(self.inst(a)) == Some(self.inst(b))
    }

    /// What a value is in the lanes where `condition` holds.
    pub(in crate::builder) fn assuming(&self, value: Value, condition: Value) -> Value {
        let inst = self.inst(value);
        match inst.op {
            Op::Select if inst.operand(0) == condition => inst.operand(1),
            Op::Select if self.are_opposite(inst.operand(0), condition) => inst.operand(2),
            _ => value,
        }
    }

    pub(super) fn simplify_select(
        &mut self,
        condition: Value,
        then: Value,
        otherwise: Value,
    ) -> Option<Value> {
        if then == otherwise || !self.optimize {
            return (then == otherwise).then_some(then);
        }
        if let Some((negated, _)) = self.as_binary(condition, Op::Not) {
            return Some(self.select(negated, otherwise, then));
        }
        let other = self.inst(otherwise);
        let narrowed = match other.op {
            Op::Select if other.operand(0) == condition => other.operand(2),
            Op::Select if self.are_opposite(other.operand(0), condition) => other.operand(1),
            _ => otherwise,
        };
        let arms = [self.assuming(then, condition), narrowed];
        if arms != [then, otherwise] {
            let inst =
                Inst::new(Op::Select, self.ty(then).as_integer(), [condition, arms[0], arms[1]]);
            return Some(if arms[0] == arms[1] { arms[0] } else { self.number(inst) });
        }
        Some(match (then, otherwise) {
            (Self::TRUE, _) => self.or(condition, otherwise),
            (_, Self::FALSE) => self.and(condition, then),
            (Self::FALSE, _) | (_, Self::TRUE) => {
                let negated = self.not(condition);
                if then == Self::FALSE {
                    self.and(negated, otherwise)
                } else {
                    self.or(negated, then)
                }
            }
            _ if then == condition => self.or(condition, otherwise),
            _ if otherwise == condition => self.and(condition, then),
            _ if other.op == Op::Const => {
                return self.merge_choice(condition, true, then, otherwise);
            }
            _ => return self.merge_choice(condition, false, otherwise, then),
        })
    }

    /// One select for a choice of constants where the condition is `holds`, and one of them elsewhere.
    #[inline(always)]
    fn merge_choice(
        &mut self,
        condition: Value,
        holds: bool,
        choice: Value,
        elsewhere: Value,
    ) -> Option<Value> {
        let (inner, then, otherwise) = self.as_constant_choice(choice)?;
        let shared = self.as_constant(elsewhere).filter(|bits| [then, otherwise].contains(bits))?;
        let picked = self.inst(choice).operand(if shared == then { 2 } else { 1 });
        let (outer, inner) = (self.not_if(condition, !holds), self.not_if(inner, shared == then));
        let both = self.and(outer, inner);
        Some(self.select(both, picked, elsewhere))
    }

    /// The condition and the two constants of a select between constants.
    #[inline(always)]
    pub fn as_constant_choice(&self, value: Value) -> Option<(Value, u32, u32)> {
        let inst = self.inst(value);
        if inst.op != Op::Select {
            return None;
        }
        Some((
            inst.operand(0),
            self.as_constant(inst.operand(1))?,
            self.as_constant(inst.operand(2))?,
        ))
    }

    /// The condition of a word that is all ones where it holds, and zero elsewhere.
    pub(super) fn as_mask(&mut self, value: Value) -> Option<Value> {
        match self.as_constant_choice(value)? {
            (condition, u32::MAX, 0) => Some(condition),
            (condition, 0, u32::MAX) => Some(self.not(condition)),
            _ => None,
        }
    }

    /// Moves an operation on a choice of constants into its arms, where it folds.
    pub(super) fn fold_choice(&mut self, op: Op, choice: Value, second: u32) -> Option<Value> {
        let (condition, then, otherwise) = self.as_constant_choice(choice)?;
        let ty = if op.is_integer_comparison() { Type::Bool } else { Type::U32 };
        let (then, otherwise) =
            (op.evaluate([then, second, 0])?, op.evaluate([otherwise, second, 0])?);
        let [then, otherwise] = [then, otherwise].map(|bits| self.constant_of(ty, bits.into()));
        Some(self.select(condition, then, otherwise))
    }
}

/// The comparison that holds exactly when this one does not.
fn opposite(inst: Inst) -> Option<Inst> {
    let swapped = [inst.operand(1), inst.operand(0)];
    let same = [inst.operand(0), inst.operand(1)];
    let (op, operands) = match inst.op {
        Op::IEq => (Op::INe, same),
        Op::INe => (Op::IEq, same),
        Op::ULt => (Op::ULe, swapped),
        Op::ULe => (Op::ULt, swapped),
        Op::SLt => (Op::SLe, swapped),
        Op::SLe => (Op::SLt, swapped),
        _ => return None,
    };
    Some(Inst::new(op, inst.ty, operands))
}
