//! Predication: a run of instructions under `@P`, and one under `@!P` after it, make one branch.

use heaviside_ir::{Builder, Value, Var};
use heaviside_isa::{Instruction, Predicate};

use super::{Lifted, Lifter};

/// The branch that predication has opened.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guard {
    predicate: Predicate,
    /// The predicate register's value when the branch opened. Writing another ends the run.
    register: Value,
    /// What holds in the open arm.
    condition: Value,
    is_second_arm: bool,
}

impl Guard {
    pub(super) const NONE: Self = Self {
        predicate: Predicate::TRUE,
        register: Value::NONE,
        condition: Value::NONE,
        is_second_arm: false,
    };

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.condition != Value::NONE
    }
}

impl Lifter<'_> {
    /// Lifts an instruction that has a guard, or follows one that has.
    pub(super) fn lift_guarded(&mut self, instruction: Instruction) -> Lifted {
        let predicate = instruction.guard();
        let register = self.b.get(Var(predicate.index.into()));
        let runs_everywhere = self.needs_whole_quads(instruction);
        let open = self.guard;
        let is_same =
            open.is_open() && (predicate.index, register) == (open.predicate.index, open.register);
        if is_same && !runs_everywhere && predicate == open.predicate {
            return self.lift_rare(instruction);
        }
        if is_same && !runs_everywhere && !open.is_second_arm {
            self.end_straight_run();
            self.b.begin_else();
            let condition = self.predicate(predicate);
            self.enter_arm(Guard { predicate, register, condition, is_second_arm: true });
            return self.lift_rare(instruction);
        }
        self.close_guard();
        match self.predicate(predicate) {
            Builder::FALSE => return Ok(()),
            Builder::TRUE => return self.lift_rare(instruction),
            condition => {
                self.end_straight_run();
                self.b.begin_if(condition);
                self.enter_arm(Guard { predicate, register, condition, is_second_arm: false });
            }
        }
        self.lift_rare(instruction)?;
        if runs_everywhere {
            self.end_straight_run();
            self.b.end_if_as_select();
            self.retire_guard();
        }
        Ok(())
    }

    /// Inside the arm, sees through the selects that earlier runs under the same predicate left.
    fn enter_arm(&mut self, guard: Guard) {
        self.guard = guard;
        if self.earlier_guards[usize::from(guard.predicate.index)] == guard.register {
            self.b.assume(guard.condition);
        }
    }

    #[inline(never)]
    fn lift_rare(&mut self, instruction: Instruction) -> Lifted {
        self.lift_instruction(instruction)
    }

    /// Ends the run of guarded instructions, if there is one.
    pub(super) fn close_guard(&mut self) {
        if self.guard.is_open() {
            self.end_straight_run();
            self.b.end_if_or_select();
            self.retire_guard();
        }
    }

    fn retire_guard(&mut self) {
        self.earlier_guards[usize::from(self.guard.predicate.index)] = self.guard.register;
        self.guard = Guard::NONE;
    }
}
