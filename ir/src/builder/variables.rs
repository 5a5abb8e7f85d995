//! Mutable variables, put into SSA form directly on the structure.
//!
//! This is the single-pass method of Brandis and Mössenböck (1994): the state of all variables is
//! saved on each edge, and a marker gets a phi for each one on which its edges disagree.

use super::Builder;
use crate::{Behaviour, Inst, Op, Type, Value};

/// A mutable variable. The caller numbers them, below 512; every branch costs time in proportion to the
/// highest number, so keep them dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub u32);

/// The value of each variable. A fixed array needs no check of an index that comes from a register field.
#[derive(Debug)]
pub(super) struct Variables {
    values: [Value; 512],
    /// None from this one on is set.
    length: usize,
}

impl Default for Variables {
    fn default() -> Self {
        Self { values: [Value::NONE; _], length: 0 }
    }
}

impl Variables {
    pub(super) fn used(&mut self) -> &mut [Value] {
        &mut self.values[..self.length]
    }

    pub(super) fn assign(&mut self, state: &[Value]) {
        self.values[..state.len()].copy_from_slice(state);
        if state.len() < self.length {
            self.values[state.len()..self.length].fill(Value::NONE);
        }
        self.length = state.len();
    }
}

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
    #[inline(always)]
    pub fn get(&self, var: Var) -> Value {
        self.variables.values[var.0 as usize]
    }

    /// Sets a variable; [`Value::NONE`] forgets it.
    #[inline(always)]
    pub fn set(&mut self, var: Var, value: Value) {
        self.variables.values[var.0 as usize] = value;
        if var.0 as usize >= self.variables.length {
            std::hint::cold_path();
            self.variables.length = (var.0 as usize + 1).next_multiple_of(8);
        }
    }

    /// Gives each variable that holds a select on `condition` the value that it has where that holds.
    pub fn assume(&mut self, condition: Value) {
        for var in 0..self.variables.length {
            self.variables.values[var] = self.assuming(self.variables.values[var], condition);
        }
    }

    /// How many values of variables are saved for the edges of open constructs.
    pub fn saved_variables(&self) -> usize {
        self.arm_states.values.len()
            + self.break_states.values.len()
            + self.continue_states.values.len()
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
        self.variables.assign(states.state(first));
        self.variables.length = width;
        // A conflict leaves a mark past every value.
        let conflict = Value(u32::MAX);
        for index in first + 1..states.len() {
            let state = states.state(index);
            let (set, unset) = self.variables.used().split_at_mut(state.len());
            for (joined, &value) in set.iter_mut().zip(state) {
                *joined = if *joined == value { value } else { conflict };
            }
            for joined in unset {
                *joined = if *joined == Value::NONE { Value::NONE } else { conflict };
            }
        }
        let mut start = 0;
        while let Some(skipped) =
            self.variables.used()[start..].iter().position(|&value| value > marker)
        {
            let var = start + skipped;
            let value = self.variables.values[var];
            if value == conflict || !self.outlives(value, marker) {
                self.variables.values[var] = join(self, var);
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
        let values = values.map(|value| value.present().unwrap_or(Self::unset(ty)));
        self.with_list(Op::Phi, ty, values).with_immediate(marker.0)
    }

    /// What a join takes for an unset variable. Drivers drop the bounds on an undefined index.
    pub(super) fn unset(ty: Type) -> Value {
        if ty == Type::Bool { Self::FALSE } else { Self::UNSET }
    }
}
