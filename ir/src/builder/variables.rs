//! Mutable variables, put into SSA form directly on the structure.
//!
//! This is the single-pass method of Brandis and Mössenböck (1994): the state of all variables is
//! saved on each edge, and a marker gets a phi for each one on which its edges disagree.

use super::Builder;
use crate::{Behaviour, Inst, Op, Type, Value};

/// A mutable variable. The caller numbers them; every branch costs time in proportion to the
/// highest number, so keep them dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub u32);

/// A stack of saved states of all variables.
#[derive(Debug, Default)]
pub(super) struct Snapshots {
    values: Vec<Value>,
    /// Where each state lies in `values`.
    spans: Vec<(u32, u32)>,
}

impl Snapshots {
    pub(super) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn push(&mut self, state: &[Value]) {
        let start = self.values.len() as u32;
        self.values.extend_from_slice(state);
        self.spans.push((start, self.values.len() as u32));
    }

    pub(super) fn state(&self, index: usize) -> &[Value] {
        let (start, end) = self.spans[index];
        &self.values[start as usize..end as usize]
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.spans.truncate(length);
        self.values.truncate(self.spans.last().map_or(0, |&(_, end)| end as usize));
    }

    /// One variable's value in each state from `first` on.
    pub(super) fn column(&self, first: usize, var: usize) -> impl Iterator<Item = Value> + Clone {
        (first..self.len())
            .map(move |index| self.state(index).get(var).copied().unwrap_or_default())
    }
}

impl Builder {
    /// The value of a variable, or [`Value::NONE`] if no path has set it.
    #[inline]
    pub fn get(&self, var: Var) -> Value {
        self.variables.get(var.0 as usize).copied().unwrap_or_default()
    }

    /// Sets a variable; [`Value::NONE`] forgets it.
    #[inline]
    pub fn set(&mut self, var: Var, value: Value) {
        match self.variables.get_mut(var.0 as usize) {
            Some(slot) => *slot = value,
            None => self.set_new(var, value),
        }
    }

    /// How many values of variables are saved for the edges of open constructs.
    pub fn saved_variables(&self) -> usize {
        self.arm_states.values.len()
            + self.break_states.values.len()
            + self.continue_states.values.len()
    }

    #[cold]
    fn set_new(&mut self, var: Var, value: Value) {
        self.variables.resize((var.0 as usize + 1).next_multiple_of(8), Value::NONE);
        self.variables[var.0 as usize] = value;
    }

    /// Whether a value can be used after the construct that `marker` opens.
    pub(super) fn outlives(&self, value: Value, marker: Value) -> bool {
        value < marker || self.inst(value).op.behaviour() == Behaviour::Constant
    }

    /// Sets every variable to the join of the states from `first` on, with `join` making the value
    /// of one on which they disagree, or whose value ends with the construct.
    pub(super) fn merge(
        &mut self,
        states: &Snapshots,
        first: usize,
        marker: Value,
        mut join: impl FnMut(&mut Self, usize) -> Value,
    ) {
        let width = (first..states.len()).map(|index| states.state(index).len()).max().unwrap_or(0);
        self.variables.clear();
        self.variables.extend_from_slice(states.state(first));
        self.variables.resize(width, Value::NONE);
        // A state's value replaces an unset one, and a conflict leaves a mark past every value.
        let conflict = Value(u32::MAX);
        for index in first + 1..states.len() {
            for (joined, &value) in self.variables.iter_mut().zip(states.state(index)) {
                let agrees = *joined == value || value == Value::NONE;
                let taken = if *joined == Value::NONE { value } else { conflict };
                *joined = if agrees { *joined } else { taken };
            }
        }
        let mut start = 0;
        while let Some(skipped) = self.variables[start..].iter().position(|&value| value > marker) {
            let var = start + skipped;
            let value = self.variables[var];
            if value == conflict || !self.outlives(value, marker) {
                self.variables[var] = join(self, var);
            }
            start = var + 1;
        }
    }

    /// A phi of a variable's values, for the construct that `marker` opens.
    pub(super) fn variable_phi(
        &mut self,
        values: impl Iterator<Item = Value> + Clone,
        marker: Value,
    ) -> Value {
        let ty = values.clone().find_map(Value::present).map_or(Type::U32, |value| self.ty(value));
        let inst = self.phi_of(ty.as_integer(), values, marker);
        self.push(inst)
    }

    pub(super) fn phi_of(
        &mut self,
        ty: Type,
        values: impl Iterator<Item = Value>,
        marker: Value,
    ) -> Inst {
        let undefined = if ty == Type::Bool { Self::UNDEFINED_BOOL } else { Self::UNDEFINED_WORD };
        let values = values.map(|value| value.present().unwrap_or(undefined));
        self.with_list(Op::Phi, ty, values).with_immediate(marker.0)
    }
}
