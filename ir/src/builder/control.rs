//! Branches, loops and switches.

use super::{Builder, Scope, Var};
use crate::{Behaviour, Inst, Op, Type, Value};

/// The most instructions that both arms of a branch may hold for it to become selects.
const SELECT_LIMIT: usize = 8;

/// How many branches outwards a condition is looked for, which keeps the cost constant.
const TRUTH_DEPTH: usize = 4;

/// A construct that is open.
#[derive(Clone, Copy, Debug)]
pub(super) struct Construct {
    marker: Value,
    outer_scope: Scope,
    /// The lengths of the stacks when it was opened.
    arm_states: usize,
    break_states: usize,
    continue_states: usize,
    carried: usize,
}

impl Builder {
    /// Whether control can get here: false from a terminator to the next marker.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// The number of constructs that are open.
    pub fn depth(&self) -> usize {
        self.constructs.len()
    }

    /// The most constructs that have been open at once.
    pub fn deepest(&self) -> usize {
        self.deepest
    }

    /// What the innermost construct tests, or [`Value::NONE`] if it is no branch.
    pub fn innermost_condition(&self) -> Value {
        let marker = self.constructs.last().map_or(Value::NONE, |construct| construct.marker);
        self.as_binary(marker, Op::If).map_or(Value::NONE, |(condition, _)| condition)
    }

    /// Whether a condition holds here, if one of the innermost few branches tests it.
    pub fn known_truth(&self, condition: Value) -> Option<bool> {
        self.constructs.iter().rev().take(TRUTH_DEPTH).find_map(|construct| {
            let branch = Some(self.inst(construct.marker)).filter(|marker| marker.op == Op::If)?;
            let (tested, is_first_arm) = (branch.operand(0), branch.else_marker() == Value::NONE);
            let is_opposite = tested != condition && self.are_opposite(tested, condition);
            (tested == condition || is_opposite).then_some(is_first_arm != is_opposite)
        })
    }

    fn open(&mut self, inst: Inst) -> Value {
        let marker = self.push(inst);
        self.constructs.push(Construct {
            marker,
            outer_scope: self.scopes.current(),
            arm_states: self.arm_states.len(),
            break_states: self.break_states.len(),
            continue_states: self.continue_states.len(),
            carried: self.carried.len(),
        });
        self.deepest = self.deepest.max(self.constructs.len());
        self.scopes.enter();
        marker
    }

    fn innermost(&self) -> Construct {
        *self.constructs.last().expect("a construct is open")
    }

    fn close(&mut self) -> Construct {
        let construct = self.innermost();
        self.constructs.pop();
        self.scopes.leave_for(construct.outer_scope);
        construct
    }

    fn end_arm(&mut self) {
        if self.reachable {
            self.arm_states.push(self.variables.used());
        }
    }

    fn next_arm(&mut self, marker: Inst) -> Value {
        self.end_arm();
        self.scopes.leave_for(self.innermost().outer_scope);
        self.scopes.enter();
        let entry = self.arm_states.state(self.innermost().arm_states);
        self.variables.assign(entry);
        self.reachable = true;
        self.push(marker)
    }

    /// Opens the arm that runs when `condition` holds, and gives its marker.
    pub fn begin_if(&mut self, condition: Value) -> Value {
        let marker = self.open(Inst::new(Op::If, Type::Void, [condition]));
        self.arm_states.push(self.variables.used());
        marker
    }

    /// Opens the other arm.
    pub fn begin_else(&mut self) {
        let otherwise = self.next_arm(Inst::new(Op::Else, Type::Void, []));
        let marker = self.innermost().marker;
        self.function[marker].set_else_marker(otherwise);
    }

    /// Closes a branch, adding an empty second arm if it has none.
    pub fn end_if(&mut self) {
        let construct = self.end_arms();
        self.join_arms(construct, Op::EndIf);
    }

    /// As [`Builder::end_if`], but turns a short branch without effects into selects, and drops
    /// the markers of one whose only arm always runs.
    pub fn end_if_or_select(&mut self) {
        let construct = self.end_arms();
        let arms = &self.function.insts[construct.marker.index() + 1..];
        let mut costly = arms
            .iter()
            .take(4 * SELECT_LIMIT + 1)
            .filter(|inst| inst.op.behaviour() != Behaviour::Constant && inst.op != Op::Else);
        let is_short = arms.len() <= 4 * SELECT_LIMIT
            && costly
                .by_ref()
                .take(SELECT_LIMIT)
                .all(|inst| inst.op.behaviour() == Behaviour::Pure)
            && costly.next().is_none();
        let is_always_taken = self.inst(construct.marker).operand(0) == Self::TRUE
            && arms.last().is_some_and(|last| last.op == Op::Else)
            && self.arm_states.len() == construct.arm_states + 3;
        if self.optimize && (is_short || is_always_taken) {
            self.select_arms(construct);
        } else {
            self.join_arms(construct, Op::EndIf);
        }
    }

    /// Closes a branch by running both arms in every lane and selecting the variables.
    /// The arms must hold no effect and no terminator.
    pub fn end_if_as_select(&mut self) {
        let construct = self.end_arms();
        self.select_arms(construct);
    }

    fn end_arms(&mut self) -> Construct {
        let opening = self.inst(self.innermost().marker);
        if opening.op == Op::If && opening.else_marker() == Value::NONE {
            self.begin_else();
        }
        self.end_arm();
        self.close()
    }

    fn select_arms(&mut self, Construct { marker, arm_states, .. }: Construct) {
        let opening = std::mem::replace(&mut self.function[marker], Inst::NOP);
        self.function[opening.else_marker()] = Inst::NOP;
        let states = std::mem::take(&mut self.arm_states);
        self.merge(&states, arm_states + 1, marker, |builder, var| {
            let mut values = states.column(arm_states + 1, var);
            let arms = [(); 2].map(|()| values.next().unwrap_or_default());
            let unset = Self::unset(builder.ty(arms[0].max(arms[1])));
            let [then, otherwise] = arms.map(|value| value.present().unwrap_or(unset));
            builder.select(opening.operand(0), then, otherwise)
        });
        self.arm_states = states;
        self.arm_states.truncate(arm_states);
    }

    fn join_arms(&mut self, Construct { marker, arm_states, .. }: Construct, end: Op) {
        self.push_end(marker, end, self.arm_states.len() > arm_states + 1);
        let states = std::mem::take(&mut self.arm_states);
        if self.reachable {
            self.merge(&states, arm_states + 1, marker, |builder, var| {
                builder.variable_phi(states.column(arm_states + 1, var), marker)
            });
        }
        self.arm_states = states;
        self.arm_states.truncate(arm_states);
    }

    fn push_end(&mut self, marker: Value, op: Op, is_reached: bool) {
        let end = self.push(Inst::new(op, Type::Void, []).with_immediate(marker.0));
        self.function[marker].set_end_marker(end);
        self.reachable = true;
        if !is_reached {
            self.terminate(Op::Unreachable, Value::NONE);
        }
    }

    /// Opens a switch, and gives its marker. A case must come next.
    pub fn begin_switch(&mut self, selector: Value) -> Value {
        let marker = self.open(Inst::new(Op::Switch, Type::Void, [selector]));
        self.arm_states.push(self.variables.used());
        self.reachable = false;
        marker
    }

    /// Opens the arm for these constants, made before the switch; with none, the default, which comes last.
    pub fn begin_case(&mut self, constants: impl IntoIterator<Item = Value>) {
        let marker = self.with_list(Op::Case, Type::Void, constants);
        self.next_arm(marker);
    }

    /// Closes a switch.
    pub fn end_switch(&mut self) {
        let construct = self.end_arms();
        self.join_arms(construct, Op::EndSwitch);
    }

    /// Opens a loop, and gives its marker. `carried` lists the word and `Bool` variables that one
    /// iteration may set for the next; any other starts each iteration with the value it has now.
    pub fn begin_loop(&mut self, carried: impl IntoIterator<Item = (Var, Type)>) -> Value {
        let marker = self.open(Inst::new(Op::Loop, Type::Void, []));
        for (var, ty) in carried {
            let phi = self.phi_of(ty, std::iter::once(self.get(var)), marker);
            let phi = self.push(phi);
            self.set(var, phi);
            self.carried.push((var, phi));
        }
        marker
    }

    /// Leaves the innermost loop.
    pub fn break_loop(&mut self) {
        self.break_states.push(self.variables.used());
        self.terminate(Op::Break, Value::NONE);
    }

    /// Leaves the innermost loop if `condition` holds.
    pub fn break_if(&mut self, condition: Value) {
        self.begin_if(condition);
        self.break_loop();
        self.end_if();
    }

    /// Starts the innermost loop's next iteration.
    pub fn continue_loop(&mut self) {
        self.continue_states.push(self.variables.used());
        self.terminate(Op::Continue, Value::NONE);
    }

    /// Closes a loop. Control that gets here continues.
    pub fn end_loop(&mut self) {
        if self.reachable {
            self.continue_loop();
        }
        let Construct { marker, break_states, continue_states, carried, .. } = self.close();
        let mut states = std::mem::take(&mut self.continue_states);
        for position in carried..self.carried.len() {
            let (var, phi) = self.carried[position];
            let entry = self.function.list(&self.function[phi])[0];
            let values =
                std::iter::once(entry).chain(states.column(continue_states, var.0 as usize));
            self.function[phi] = self.phi_of(self.ty(phi), values, marker);
        }
        self.carried.truncate(carried);
        states.truncate(continue_states);
        self.continue_states = states;

        self.push_end(marker, Op::EndLoop, self.break_states.len() > break_states);
        let mut states = std::mem::take(&mut self.break_states);
        if self.reachable {
            self.merge(&states, break_states, marker, |builder, var| {
                builder.variable_phi(states.column(break_states, var), marker)
            });
        }
        states.truncate(break_states);
        self.break_states = states;
    }

    /// Ends the arm with [`Op::Return`], [`Op::Kill`] or [`Op::Unreachable`]. Only a return takes a value.
    pub fn terminate(&mut self, op: Op, value: Value) {
        self.push(Inst::new(op, self.ty(value), [value]));
        self.reachable = false;
    }

    /// A phi with one operand for each edge. It must directly follow the marker or another phi;
    /// `marker` is the one that opens the construct.
    pub fn phi(
        &mut self,
        marker: Value,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
    ) -> Value {
        let phi = self.with_list(Op::Phi, ty, operands).with_immediate(marker.0);
        self.push(phi)
    }

    /// Replaces the operands of a loop header's phi, once those of the back edges exist.
    pub fn set_phi_operands(&mut self, phi: Value, operands: impl IntoIterator<Item = Value>) {
        let old = self.inst(phi);
        self.function[phi] =
            self.with_list(Op::Phi, old.ty, operands).with_immediate(old.immediate());
    }

    /// Runs `then` when `condition` holds.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.if_else(
            condition,
            |builder| {
                then(builder);
                []
            },
            |_| [],
        );
    }

    /// Demotes the lanes in which `condition` holds.
    pub fn demote_if(&mut self, condition: Value) {
        let demote = |builder: &mut Self| _ = builder.push(Inst::new(Op::Demote, Type::Void, []));
        match condition {
            Self::FALSE => {}
            Self::TRUE => demote(self),
            _ => self.if_then(condition, demote),
        }
    }

    /// The values that one of two arms gives. Neither may end in a terminator unless it gives none.
    pub fn if_else<const N: usize>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> [Value; N],
        otherwise: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let marker = self.begin_if(condition);
        let then = then(self);
        self.begin_else();
        let otherwise = otherwise(self);
        self.end_if();
        std::array::from_fn(|at| self.phi(marker, self.ty(then[at]), [then[at], otherwise[at]]))
    }

    /// Runs `body` on a state until it says that it is done, and gives the last state.
    /// It returns the next state and that condition.
    pub fn repeat<const N: usize>(
        &mut self,
        initial: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let marker = self.begin_loop([]);
        let state = initial.map(|value| self.phi(marker, self.ty(value), [value]));
        let (next, is_done) = body(self, state);
        self.break_if(is_done);
        self.end_loop();
        for at in 0..N {
            self.set_phi_operands(state[at], [initial[at], next[at]]);
        }
        next.map(|value| self.phi(marker, self.ty(value), [value]))
    }
}
