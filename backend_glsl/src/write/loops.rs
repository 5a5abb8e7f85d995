//! Loops: `for`, `while` and `do` where the test stands at one end, else `while (true)`.

use heaviside_ir::{Op, Value};

use super::Writer;
use super::flow::{Frame, Outcome, Test};
use crate::forms::{Form, Precedence, Syntax};

/// The variable that a `for` steps.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    /// Its first value, if the `for` can declare it.
    start: Option<Value>,
    step: Value,
}

impl Writer<'_> {
    pub(super) fn open_loop(&mut self, header: Value) -> Value {
        let first_test = self.first_test(header);
        let counter = first_test.and_then(|test| self.take_counter(header, test));
        let declared_by_for = counter.filter(|counter| counter.start.is_some());
        let variable = declared_by_for.and_then(|counter| self.plan.variable_of(counter.phi));
        self.copy_edge(header);
        self.set_declared(variable, true);
        self.declare_before(header);
        self.set_declared(variable, false);
        self.indent();

        let Some(test) = first_test else {
            let final_test = self.final_test(header);
            self.text.push(if final_test.is_some() { "do" } else { "while (true)" });
            self.open_block(header, Frame::Loop { final_test });
            return header;
        };
        match counter {
            Some(counter) => self.for_clause(counter, test),
            None => self.while_clause(test),
        }
        self.open_block(test.branch, Frame::Loop { final_test: None });
        self.frames.push(Frame::Flat);
        if test.negate { self.markers(test.branch).0 } else { test.branch }
    }

    fn set_declared(&mut self, variable: Option<usize>, is_declared: bool) {
        if let Some(variable) = variable {
            self.plan.variables[variable].is_declared = is_declared;
        }
    }

    fn loop_condition(&mut self, test: Test) {
        self.condition(self.function[test.branch].operand(0), test.negate, Precedence::Conditional);
    }

    fn while_clause(&mut self, test: Test) {
        self.text.push("while (");
        self.loop_condition(test);
        self.text.byte(b')');
    }

    fn for_clause(&mut self, counter: Counter, test: Test) {
        self.text.push("for (");
        if let Some(start) = counter.start {
            self.assignment(counter.phi, start);
        }
        self.text.push("; ");
        self.loop_condition(test);
        self.text.push("; ");
        self.assignment(counter.phi, counter.step);
        self.text.byte(b')');
    }

    /// Writes the end of a `do` loop, and gives the loop's last position.
    pub(super) fn close_do_loop(&mut self, test: Test) -> Value {
        self.frames.pop();
        self.depth -= 1;
        self.indent().push("} ");
        self.while_clause(test);
        self.end_line(";\n", test.branch);
        let last = self.plan.next_statement(self.markers(test.branch).1);
        self.plan.next_statement(last)
    }

    /// The loop's first statement, if that is a branch with an arm that only leaves the loop.
    fn first_test(&self, header: Value) -> Option<Test> {
        let branch = self.plan.next_statement(header);
        if !self.has_simple_test(branch) || self.plan.mark(branch).declarations.is_some() {
            return None;
        }
        match (self.outcome(branch), self.outcome(self.markers(branch).0)) {
            (Outcome::Jump(Op::Break, _), _) => Some(Test { branch, negate: true }),
            (_, Outcome::Jump(Op::Break, _)) => Some(Test { branch, negate: false }),
            _ => None,
        }
    }

    /// The loop's last statement, if that only chooses between leaving and the one `continue`, by
    /// variables that are visible after the body.
    fn final_test(&self, header: Value) -> Option<Test> {
        let last = self.plan.previous_statement(self.plan.mark(header).arm_end);
        let end = self.plan.previous_statement(last);
        if self.function[end].op != Op::EndIf || self.plan.mark(header).continues != 1 {
            return None;
        }
        let branch = self.function[end].opening_marker();
        let jump = |arm: Value| match (self.outcome(arm), self.outcome(end)) {
            (Outcome::Jump(op, _), _) | (Outcome::Empty, Outcome::Jump(op, _)) => Some(op),
            _ => None,
        };
        let negate = match (jump(branch)?, jump(self.markers(branch).0)?) {
            (Op::Continue, Op::Break) => false,
            (Op::Break, Op::Continue) => true,
            _ => return None,
        };
        let mut is_visible = true;
        self.for_each_named(self.function[branch].operand(0), &mut |named| {
            let variable = self.plan.variable_of(named).map(|index| &self.plan.variables[index]);
            is_visible &= variable.map_or(named, |variable| variable.declared_at) <= header;
        });
        (is_visible && self.has_simple_test(branch)).then_some(Test { branch, negate })
    }

    /// NVIDIA's compiler gets a loop such as `while (flag && i < 5u)` wrong, but not the same test
    /// before a `break`.
    fn has_simple_test(&self, branch: Value) -> bool {
        let Some(mut test) = (self.function[branch].op == Op::If)
            .then(|| &self.function[self.function[branch].operand(0)])
        else {
            return false;
        };
        if test.op == Op::Not {
            test = &self.function[test.operand(0)];
        }
        !matches!(test.op, Op::And | Op::Or | Op::Select)
    }

    /// Finds a phi that the test compares and that the loop's one `continue` steps by something
    /// that the loop does not change, and moves its copies to the `for`.
    fn take_counter(&mut self, header: Value, test: Test) -> Option<Counter> {
        let (mark, function) = (*self.plan.mark(header), self.function);
        let condition = &function[function[test.branch].operand(0)];
        let is_compared = |phi: Value| function.operands(condition).any(|operand| operand == phi);
        let is_fixed = |value: Value| {
            matches!(function[value].op, Op::Const | Op::Uniform)
                || value < header && self.plan[value].has_variable()
        };
        let back_edge = Some(mark.last_continue).filter(|_| mark.continues == 1)?;
        let (phi, step) = self.needed_copies(back_edge).find(|&(phi, step)| {
            let inst = &function[step];
            is_compared(phi)
                && !self.plan[step].has_variable()
                && matches!(Form::of(inst.op).syntax, Syntax::Infix(..))
                && inst.operand(0) == phi
                && is_fixed(inst.operand(1))
        })?;

        let variable = self.plan.variable(phi);
        let is_local = variable.declared_at == header && variable.last_value < mark.arm_end;
        // The first value comes after the other copies, so it must not read what they overwrite.
        let is_alone = self.needed_copies(header).nth(1).is_none();
        let start = self.needed_copies(header).find(|&(other, source)| {
            let is_leaf = matches!(function[source].op, Op::Const | Op::Uniform);
            other == phi && is_local && (is_alone || is_leaf)
        });
        self.move_copy(phi, back_edge);
        if start.is_some() {
            self.move_copy(phi, header);
        }
        Some(Counter { phi, start: start.map(|(_, source)| source), step })
    }
}
