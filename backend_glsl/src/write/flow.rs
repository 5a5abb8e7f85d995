//! Branches: `if`, `else if`, early exits and `switch`.

use heaviside_ir::{Op, Value};

use super::Writer;
use crate::forms::{Kind, Precedence};
use crate::types::Ty;

/// How an open construct was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// An arm is open, between braces.
    Braced,
    /// Likewise, but the branch continues an `else`, so none of it may follow its braces.
    Chained,
    /// The arm that is left is written without braces of its own.
    Flat,
    /// A switch, before its first case.
    Switch,
    /// A loop. A `do` loop ends where the `if` that became its test starts.
    Loop { final_test: Option<Test> },
}

/// A branch that only decides whether a loop goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub branch: Value,
    /// Whether the loop goes on when the branch's condition is false.
    pub negate: bool,
}

/// What an arm comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// No text at all.
    Empty,
    /// Only this jump, with no copies.
    Jump(Op, Value),
    Busy,
}

impl Writer<'_> {
    /// What follows `position` in its arm.
    pub(super) fn outcome(&self, position: Value) -> Outcome {
        let next = self.plan.next_statement(position);
        match self.function[next].op {
            Op::Else | Op::EndIf | Op::Case | Op::EndSwitch if !self.has_copies(next) => {
                Outcome::Empty
            }
            op @ (Op::Break | Op::Continue | Op::Return | Op::Kill) if !self.has_copies(next) => {
                Outcome::Jump(op, next)
            }
            _ => Outcome::Busy,
        }
    }

    /// The `Else` and the `EndIf` of a branch.
    pub(super) fn markers(&self, branch: Value) -> (Value, Value) {
        let branch = &self.function[branch];
        (branch.else_marker(), branch.end_marker())
    }

    pub(super) fn open_if(&mut self, branch: Value) -> Value {
        if let Some(&Frame::Loop { final_test: Some(test) }) = self.frames.last()
            && test.branch == branch
        {
            return self.close_do_loop(test);
        }
        let (middle, end) = self.markers(branch);
        if self.plan.mark(branch).declarations.is_some() {
            self.declare_with_defaults(branch, branch, middle);
            self.declare_with_defaults(branch, middle, end);
            self.declare_before(branch);
        }
        let (negate, jump) = match (self.outcome(branch), self.outcome(middle)) {
            (Outcome::Empty, Outcome::Empty) => return end,
            (Outcome::Jump(Op::Continue, _), Outcome::Jump(_, jump)) => (true, jump),
            (Outcome::Jump(_, jump), _) => (false, jump),
            (_, Outcome::Jump(_, jump)) => (true, jump),
            _ => {
                self.indent();
                return self.open_braces(branch, Frame::Braced);
            }
        };
        self.indent();
        self.if_clause(branch, negate);
        self.text.byte(b' ');
        self.jump(jump);
        self.frames.push(Frame::Flat);
        if negate { branch } else { middle }
    }

    fn if_clause(&mut self, branch: Value, negate: bool) {
        self.text.push("if (");
        self.condition(self.function[branch].operand(0), negate, Precedence::Conditional);
        self.text.byte(b')');
    }

    fn open_braces(&mut self, branch: Value, frame: Frame) -> Value {
        let negate = self.outcome(branch) == Outcome::Empty;
        self.if_clause(branch, negate);
        self.open_block(branch, frame);
        if negate { self.markers(branch).0 } else { branch }
    }

    pub(super) fn open_block(&mut self, marker: Value, frame: Frame) {
        self.end_line(" {\n", marker);
        self.depth += 1;
        self.frames.push(frame);
    }

    fn close_block(&mut self) {
        self.depth -= 1;
        self.indent().push("}\n");
    }

    pub(super) fn open_else(&mut self, middle: Value) -> Value {
        self.copy_edge(middle);
        let end = self.plan.mark(middle).arm_end;
        let frame = self.frames.pop();
        if frame == Some(Frame::Flat) {
            // The other arm was a jump, and has been written.
            return end;
        }
        if self.outcome(middle) == Outcome::Empty {
            self.close_block();
            return end;
        }
        let branch = self.function[end].opening_marker();
        if frame == Some(Frame::Braced) && self.plan.mark(branch).arm_is_terminated {
            self.close_block();
            self.frames.push(Frame::Flat);
            return middle;
        }
        self.depth -= 1;
        self.indent().push("} else");
        let next = self.plan.next_statement(middle);
        if self.function[next].op == Op::If
            && self.plan.mark(next).declarations.is_none()
            && self.ends_arm(self.markers(next).1)
        {
            self.text.byte(b' ');
            self.frames.push(Frame::Flat);
            return self.open_braces(next, Frame::Chained);
        }
        self.open_block(middle, Frame::Braced);
        middle
    }

    fn ends_arm(&self, position: Value) -> bool {
        self.outcome(position) == Outcome::Empty
            || self.function[self.plan.next_statement(position)].op == Op::Unreachable
    }

    /// Closes a branch, a switch or a loop.
    pub(super) fn close(&mut self, end: Value) {
        let frame = self.frames.pop();
        match self.function[end].op {
            Op::EndSwitch => self.close_case(end, frame),
            // A terminator ends the body, so no edge leaves here.
            Op::EndLoop => {}
            _ => self.copy_edge(end),
        }
        if frame != Some(Frame::Flat) {
            self.close_block();
        }
    }

    pub(super) fn open_switch(&mut self, switch: Value) {
        self.declare_before(switch);
        self.indent().push("switch (");
        self.argument_as(self.function[switch].operand(0), Kind::Integer);
        self.text.byte(b')');
        self.open_block(switch, Frame::Switch);
    }

    pub(super) fn open_case(&mut self, case: Value) -> Value {
        let frame = self.frames.pop();
        self.close_case(case, frame);
        let labels = self.function.list(&self.function[case]);
        let selector = self.function[self.plan.mark(case).construct].operand(0);
        let ty = Kind::Integer.resolve(self.plan[selector].ty, Ty::UINT);
        self.depth -= 1;
        for (position, &label) in labels.iter().enumerate() {
            if position != 0 {
                self.text.push(":\n");
            }
            self.indent().push("case ");
            self.argument(label, ty);
        }
        if labels.is_empty() {
            self.indent().push("default");
        }
        self.end_line(":\n", case);
        self.depth += 1;
        self.frames.push(Frame::Braced);
        case
    }

    /// Ends the case before `marker`, if there is one. Names are unique, so cases need no braces.
    fn close_case(&mut self, marker: Value, frame: Option<Frame>) {
        if frame != Some(Frame::Switch) && self.plan.mark(marker).is_reached_from_above {
            self.copy_edge(marker);
            self.indent().push("break;\n");
        }
    }

    /// Where an arm would only give new variables a value that is at hand before the branch, starts
    /// them with it instead.
    fn declare_with_defaults(&mut self, branch: Value, start: Value, end: Value) {
        let is_default = |writer: &Self, (phi, source): (Value, Value)| {
            let variable = writer.plan.variable(phi);
            let is_at_hand =
                source < branch || matches!(writer.function[source].op, Op::Const | Op::Uniform);
            is_at_hand && variable.declared_at == branch && !variable.is_declared
        };
        if self.plan.next_statement(start) != end
            || !self.needed_copies(end).all(|copy| is_default(self, copy))
        {
            return;
        }
        for index in 0..self.plan.edge_length(end) {
            let (phi, source) = self.plan.copy(self.function, end, index);
            if self.is_needed(end, phi, source) {
                self.move_copy(phi, end);
                self.copy(phi, source, branch);
            }
        }
    }

    /// Declares the variables that are set inside a construct and outlive it.
    pub(super) fn declare_before(&mut self, construct: Value) {
        let mut next = self.plan.mark(construct).declarations;
        while let Some(index) = next {
            let variable = &self.plan.variables[index as usize];
            next = variable.next_declaration;
            if !variable.is_declared {
                self.indent();
                self.name_or_declare(index as usize);
                self.text.push(";\n");
            }
        }
    }
}
