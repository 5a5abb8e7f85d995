//! The forward sweep, which gives types to integers, and variables to phis and their inputs.
//!
//! A phi and its inputs share a variable wherever the value that it holds is no longer needed. In
//! SSA form only the nearest dominating value can be, so one question is asked for each (Budimlić
//! et al., "Fast copy coalescing and live-range identification", 2002).

use heaviside_ir::{Function, Inst, Op, Value};

use super::liveness::Arm;
use super::typing::variable_type;
use super::{Input, Plan, Role, Variable};
use crate::symbols::Symbols;
use crate::types::{Scalar, Ty};

/// How many inputs of a phi are asked for their variable.
const INPUTS_TRIED: usize = 4;

/// A value's stay in a variable.
#[derive(Clone, Copy, Debug)]
pub struct Holding {
    value: Value,
    /// Where the value goes out of scope, and the one before it is the nearest again.
    scope_end: Value,
    previous: Option<u32>,
}

/// Where a value is put into its variable.
#[derive(Clone, Copy)]
struct Site {
    /// What the variable held before must not be needed after this.
    position: Value,
    /// The variable must be declared before this, in `arm`.
    first_write: Value,
    arm: u32,
}

impl Plan {
    pub(super) fn find_variables(&mut self, input: Input<'_>, symbols: &mut Symbols) {
        let function = input.function;
        let mut marker = Value::NONE;
        while let Some(value) = self.pending.pop() {
            let inst = &function[value];
            let role = self[value].role;
            if role == Role::Statement {
                if inst.op == Op::StoreOutput {
                    let output = usize::from(inst.place().variable.0);
                    symbols.variables[output].precise |= self[value].is_precise;
                } else {
                    self.follow_arms(value, inst);
                    marker = value;
                }
                continue;
            }
            let natural = self.natural_type(input, symbols, value, inst);
            self[value].set_type(natural);
            match role {
                Role::Assigned if self[value].is_tracked => self.place_value(value),
                Role::Assigned => {
                    self[value].ty = variable_type(natural, self[value].demand, false)
                }
                Role::Phi => self.place_phi(function, value, marker),
                _ => {}
            }
        }
        if !self.holdings.is_empty() {
            self.list_declarations();
        }
    }

    fn follow_arms(&mut self, marker: Value, inst: &Inst) {
        let current = *self.liveness.arm();
        let (construct, parent) = match inst.op {
            Op::If => ((marker, inst.end_marker()), self.liveness.current),
            Op::Loop | Op::Switch => ((marker, inst.end_marker()), self.liveness.current),
            Op::Else | Op::Case => (current.construct, current.parent),
            Op::EndIf | Op::EndLoop | Op::EndSwitch => {
                self.liveness.current = current.parent;
                return;
            }
            _ => return,
        };
        let mark = &mut self.marks[self.entries[marker.index()].slot as usize];
        mark.construct = construct.0;
        self.liveness.current = self.liveness.arms.len() as u32;
        self.liveness.arms.push(Arm {
            start: marker,
            end: mark.arm_end,
            construct,
            parent,
            is_terminated: mark.arm_is_terminated,
            is_loop: inst.op == Op::Loop,
        });
    }

    #[inline(never)]
    fn place_value(&mut self, value: Value) {
        let ty = variable_type(self[value].natural, self[value].demand, false);
        let site = Site { position: value, first_write: value, arm: self.liveness.current };
        let goal = self.liveness.lives[value.index()].goal;
        let choice = self.liveness.lives[goal.index()].choice;
        let shared = choice.filter(|&variable| self.is_free(variable, ty, site));
        self.settle(value, shared, ty, site);
    }

    #[inline(never)]
    fn place_phi(&mut self, function: &Function, phi: Value, marker: Value) {
        let ty = variable_type(self[phi].natural, self[phi].demand, true);
        let is_header = function[marker].op == Op::Loop;
        let arm = if is_header { self.liveness.arm().parent } else { self.liveness.current };
        let site = Site { position: marker, first_write: function[phi].opening_marker(), arm };

        let goal = self.liveness.lives[phi.index()].goal.present().unwrap_or(phi);
        let mut candidates = [None; 1 + INPUTS_TRIED];
        candidates[0] = self.liveness.lives[goal.index()].choice;
        for (candidate, &source) in candidates[1..].iter_mut().zip(function.list(&function[phi])) {
            *candidate =
                self.variable_of(source).filter(|_| source < marker).map(|index| index as u32);
        }
        let inner = std::mem::replace(&mut self.liveness.current, arm);
        let shared = candidates.into_iter().flatten().find(|&index| self.is_free(index, ty, site));
        self.liveness.current = inner;
        self.settle(phi, shared, ty, site);
    }

    /// Whether a variable can take a value of that type.
    fn is_free(&mut self, index: u32, ty: Ty, site: Site) -> bool {
        let variable = &mut self.variables[index as usize];
        while let Some(holding) = variable.holding.map(|index| self.holdings[index as usize]) {
            if holding.scope_end > site.position {
                if self.liveness.is_live(holding.value, site.position) {
                    return false;
                }
                break;
            }
            variable.holding = holding.previous;
        }
        (variable.ty.is(Scalar::Float)) == (ty.is(Scalar::Float))
            && variable.ty.unsigned() == ty.unsigned()
    }

    /// Puts a phi, or a value that flows into one, in the shared variable or else in a new one.
    fn settle(&mut self, value: Value, shared: Option<u32>, ty: Ty, site: Site) {
        let index = shared.unwrap_or_else(|| self.new_variable(ty, site));
        self.bind(value, index);
        let variable = &mut self.variables[index as usize];
        while let arm = &self.liveness.arms[variable.arm as usize]
            && arm.end <= site.position
        {
            (variable.declared_at, variable.arm) = (arm.construct.0, arm.parent);
        }
        let previous = variable.holding.replace(self.holdings.len() as u32);
        self.holdings.push(Holding { value, scope_end: self.liveness.arm().end, previous });

        let life = &mut self.liveness.lives[value.index()];
        life.choice = Some(index);
        let goal = life.goal;
        if goal > value {
            self.liveness.lives[goal.index()].choice = Some(index);
        }
    }

    fn new_variable(&mut self, ty: Ty, site: Site) -> u32 {
        let index = self.variables.len() as u32;
        let name = self.new_name(ty.initial());
        self.variables.push(Variable {
            name,
            ty,
            declared_at: site.first_write,
            arm: site.arm,
            ..Variable::default()
        });
        index
    }

    fn bind(&mut self, value: Value, index: u32) {
        let (entry, variable) =
            (&mut self.entries[value.index()], &mut self.variables[index as usize]);
        (entry.slot, entry.ty, entry.name) = (index, variable.ty, variable.name);
        variable.is_precise |= entry.is_precise;
        variable.last_value = value;
    }

    /// Hands each construct the variables that are set inside it and outlive it.
    fn list_declarations(&mut self) {
        for (index, variable) in self.variables.iter_mut().enumerate().rev() {
            let entry = &self.entries[variable.declared_at.index()];
            if entry.role == Role::Statement {
                let first = &mut self.marks[entry.slot as usize].declarations;
                variable.next_declaration = first.replace(index as u32);
            }
        }
    }
}
