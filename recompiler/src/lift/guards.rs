//! Predication: a run of instructions under `@P`, and one under `@!P` after it, make one branch.
//!
//! Short branches become selects, but one that reads a texture stays. So a run of those is held back
//! until its end is known: its instructions are then sorted into two arms, which may be those of a
//! branch on the same predicate that follows.

use heaviside_ir::{Builder, Value, Var};
use heaviside_isa::{ConditionCode, Instruction, Opcode, Predicate};

use super::{Lifted, Lifter};
use crate::flow::Transfer;

/// The branch that predication has opened.
#[derive(Clone, Copy, Debug)]
struct Arm {
    predicate: Predicate,
    /// The predicate register's value when the branch opened. Writing another ends the run.
    register: Value,
    is_second: bool,
}

/// An instruction that is yet to be lifted.
#[derive(Clone, Copy, Debug)]
struct Held {
    address: u32,
    instruction: Instruction,
}

/// The state of predication.
#[derive(Debug, Default)]
pub(super) struct Guards {
    /// Whether an arm is open or a run is held.
    pub(super) is_busy: bool,
    open: Option<Arm>,
    /// A run under one predicate and its negation, none of which writes that predicate.
    run: Vec<Held>,
    /// What waits for the second arm of an open branch, with the builder's depth in that branch.
    for_second_arms: Vec<(usize, Held)>,
    /// The value that each predicate had when it last guarded a run.
    earlier: [Value; 8],
}

impl Guards {
    pub(super) fn clear(&mut self) {
        self.run.clear();
        self.for_second_arms.clear();
        (self.is_busy, self.open, self.earlier) = Default::default();
    }
}

fn reads_texture(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Tex | Texs | Tld | Tlds | Tld4 | Tld4s | Txd | Txq | Tmml)
}

/// Whether it is a common instruction that no other lane can observe or affect, so that lanes may
/// run it at different times.
fn is_private(opcode: Opcode) -> bool {
    use Opcode::*;
    reads_texture(opcode)
        || matches!(opcode, Mov | Sel | Ipa | Ldc | F2f | F2i | I2f | I2i)
        || matches!(opcode, Fadd | Fmul | Ffma | Fmnmx | Fset | Fsetp | Fcmp | Mufu | Rro)
        || matches!(opcode, Hadd2 | Hmul2 | Hfma2 | Hset2 | Hsetp2)
        || matches!(opcode, Iadd | Iadd3 | Iscadd | Lea | Xmad | Imnmx | Iset | Isetp | Icmp)
        || matches!(opcode, Lop | Lop3 | Shl | Shr | Bfe | Bfi)
}

impl Lifter<'_> {
    /// Lifts or holds an instruction that has a guard, or follows one that has.
    pub(super) fn lift_guarded(&mut self, instruction: Instruction) -> Lifted {
        let index = instruction.guard().index;
        let may_wait = index != Predicate::TRUE.index
            && is_private(instruction.opcode())
            && instruction.writes().predicates >> index & 1 == 0;
        if !may_wait || self.held_predicate().is_some_and(|held| held.index != index) {
            self.release_run()?;
        }
        if may_wait {
            self.scratch.guards.run.push(Held { address: self.b.address(), instruction });
        } else {
            self.lift_in_arm(instruction)?;
        }
        let guards = &mut self.scratch.guards;
        guards.is_busy = may_wait || guards.open.is_some();
        Ok(())
    }

    fn held_predicate(&self) -> Option<Predicate> {
        self.scratch.guards.run.first().map(|held| held.instruction.guard())
    }

    /// Whether the held run is a branch that will stay, and may be sorted into arms. A sample that
    /// must run in every lane reads its neighbours' registers, so nothing may move past it.
    fn may_sort_run(&self) -> bool {
        let instructions = || self.scratch.guards.run.iter().map(|held| held.instruction);
        self.b.optimizes()
            && instructions().any(|instruction| reads_texture(instruction.opcode()))
            && !instructions().any(|instruction| self.needs_whole_quads(instruction))
    }

    /// Lifts the held run.
    fn release_run(&mut self) -> Lifted {
        let Some(first) = self.held_predicate() else { return Ok(()) };
        let (address, sorts) = (self.b.address(), self.may_sort_run());
        for is_second_turn in [false, true] {
            for position in 0..self.scratch.guards.run.len() {
                let held = self.scratch.guards.run[position];
                if is_second_turn == (sorts && held.instruction.guard() != first) {
                    self.b.set_address(held.address);
                    self.lift_in_arm(held.instruction)?;
                }
            }
        }
        self.scratch.guards.run.clear();
        self.b.set_address(address);
        Ok(())
    }

    /// Ends predication at the end of a block. If `branch` comes next and tests the held run's
    /// predicate, the run is kept for its arms.
    pub(super) fn end_guards(&mut self, branch: Option<Transfer>) -> Lifted {
        self.scratch.guards.is_busy = false;
        let tests_run = branch.zip(self.held_predicate()).is_some_and(|(branch, held)| {
            branch.guard.index == held.index && branch.condition == ConditionCode::True
        });
        if tests_run && self.may_sort_run() {
            self.close_arm();
            // Closing an arm may have made the predicate differ between lanes.
            if self.may_sort_run() {
                return Ok(());
            }
        }
        self.release_run()?;
        self.close_arm();
        Ok(())
    }

    /// At the start of a branch's first arm, where `holds` is true, lifts its share of a kept run.
    pub(super) fn lift_run_in_first_arm(&mut self, holds: Predicate) -> Lifted {
        for position in 0..self.scratch.guards.run.len() {
            let held = self.scratch.guards.run[position];
            if held.instruction.guard() == holds {
                self.b.set_address(held.address);
                self.lift_rare(held.instruction)?;
            } else {
                self.scratch.guards.for_second_arms.push((self.b.depth(), held));
            }
        }
        self.scratch.guards.run.clear();
        Ok(())
    }

    /// Whether the rest of a run waits for the second arm of the innermost branch.
    pub(super) fn second_arm_has_run(&self) -> bool {
        self.scratch
            .guards
            .for_second_arms
            .last()
            .is_some_and(|&(depth, _)| depth == self.b.depth())
    }

    /// Opens a branch's second arm, with its share of a kept run.
    pub(super) fn begin_second_arm(&mut self) -> Lifted {
        self.b.begin_else();
        let waiting = &self.scratch.guards.for_second_arms;
        let start = waiting.partition_point(|&(depth, _)| depth < self.b.depth());
        for position in start..waiting.len() {
            let (_, held) = self.scratch.guards.for_second_arms[position];
            self.b.set_address(held.address);
            self.lift_rare(held.instruction)?;
        }
        self.scratch.guards.for_second_arms.truncate(start);
        Ok(())
    }

    /// Lifts an instruction in the open arm, in the other one, or in a new branch.
    fn lift_in_arm(&mut self, instruction: Instruction) -> Lifted {
        let predicate = instruction.guard();
        let register = self.b.get(Var(predicate.index.into()));
        let runs_everywhere = self.needs_whole_quads(instruction);
        let open = self.scratch.guards.open.filter(|open| {
            !runs_everywhere && (open.predicate.index, open.register) == (predicate.index, register)
        });
        match open {
            Some(open) if open.predicate == predicate => return self.lift_rare(instruction),
            Some(open) if !open.is_second => {
                self.end_straight_run();
                self.b.begin_else();
                let condition = self.predicate(predicate);
                self.enter_arm(Arm { predicate, register, is_second: true }, condition);
                return self.lift_rare(instruction);
            }
            _ => self.close_arm(),
        }
        match self.predicate(predicate) {
            Builder::FALSE => return Ok(()),
            Builder::TRUE => return self.lift_rare(instruction),
            condition => {
                self.end_straight_run();
                self.b.begin_if(condition);
                self.enter_arm(Arm { predicate, register, is_second: false }, condition);
            }
        }
        self.lift_rare(instruction)?;
        if runs_everywhere {
            self.close_arm_with(Builder::end_if_as_select);
        }
        Ok(())
    }

    /// Inside the arm, sees through the selects that earlier runs under the same predicate left.
    fn enter_arm(&mut self, arm: Arm, condition: Value) {
        self.scratch.guards.open = Some(arm);
        if self.scratch.guards.earlier[usize::from(arm.predicate.index)] == arm.register {
            self.b.assume(condition);
        }
    }

    #[inline(never)]
    fn lift_rare(&mut self, instruction: Instruction) -> Lifted {
        self.lift_instruction(instruction)
    }

    fn close_arm(&mut self) {
        self.close_arm_with(Builder::end_if_or_select);
    }

    fn close_arm_with(&mut self, end: fn(&mut Builder)) {
        if let Some(arm) = self.scratch.guards.open.take() {
            self.end_straight_run();
            end(self.b);
            self.scratch.guards.earlier[usize::from(arm.predicate.index)] = arm.register;
        }
    }
}
