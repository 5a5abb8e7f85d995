//! Follows the structurizer's steps, lifting each block where they put it.

use bitvec::BitArr;
use heaviside_ir::{Builder, Op, Type, Value, Var};
use heaviside_isa::{Instruction, Predicate, Writes, is_scheduling_word};

use super::calls::Calls;
use super::operands::vars;
use super::{Lifted, Lifter};
use crate::flow::{Action, Ending, Fault, Flow, Jump, Transfer, Word, instruction_word};
use crate::structure::{Kind, NodeId, Step};
use crate::{ErrorKind, limits};

const WORDS_BETWEEN_CHECKS: Word = 1024;

type VarSet = BitArr!(for vars::REGISTERS.end as usize, in u32);

#[derive(Debug, Default)]
pub(super) struct Scratch {
    /// What each loop may write, in the order in which they open.
    written: Vec<VarSet>,
    open_loops: Vec<usize>,
    carried: Vec<(Var, Type)>,
    /// For each open switch, how far its selector is shifted down from a table's offsets, or `None`
    /// if it is the value itself.
    selector_shifts: Vec<Option<u32>>,
    case_values: Vec<u32>,
    case_constants: Vec<Value>,
    calls: Option<Calls>,
}

impl Lifter<'_> {
    /// Lifts one guest program.
    pub(crate) fn lift_program(&mut self, flow: &Flow, steps: &[Step]) -> Result<(), Fault> {
        self.b.reserve(flow.reached_words());
        self.scratch.control.find_loop_writes(flow, steps);
        self.scratch.control.calls = flow.call_stack().map(|shape| self.begin_calls(shape));
        self.scratch.control.selector_shifts.clear();
        if flow.blocks.iter().any(|block| block.ending == Ending::SharedTable) {
            self.b.set(vars::JUMP_TARGET, Builder::ZERO);
        }
        let mut loops = 0;
        for (position, &step) in steps.iter().enumerate() {
            let lifted = self.lift_step(flow, step, steps.get(position + 1), &mut loops);
            lifted.map_err(|kind| Fault { address: self.b.address(), kind })?;
        }
        self.fault.take().map_or(Ok(()), |(address, kind)| Err(Fault { address, kind }))
    }

    fn lift_step(
        &mut self,
        flow: &Flow,
        step: Step,
        next: Option<&Step>,
        loops: &mut usize,
    ) -> Lifted {
        if !matches!(step, Step::Code(_) | Step::Exit) && self.b.is_reachable() {
            self.end_straight_run();
        }
        match step {
            Step::Code(node) => return self.lift_node(flow, node, next),
            Step::IfTaken { node, negate } => {
                let transfer = transfer_after(flow, node)?;
                let (guard, test) =
                    (self.predicate(transfer.guard), self.condition(transfer.condition));
                let condition = self.b.and(guard, test);
                self.begin_arm(condition, negate);
                let negated = transfer.guard.negated != negate;
                self.lift_run_in_first_arm(Predicate { negated, ..transfer.guard })?;
            }
            Step::IfFlag { flag, negate } => self.take_signal(flag_var(flag), negate),
            Step::IfLabel { label, negate } => {
                let condition = self.b.ieq_imm(self.b.get(vars::PENDING_LABEL), label);
                self.begin_arm(condition, negate);
            }
            Step::Else => self.begin_second_arm()?,
            Step::EndIf => {
                if self.second_arm_has_run() {
                    self.begin_second_arm()?;
                    self.end_straight_run();
                }
                self.b.end_if_or_select();
            }
            Step::Loop => {
                self.begin_loop(*loops);
                *loops += 1;
            }
            Step::EndLoop => self.b.end_loop(),
            Step::Break => self.b.break_loop(),
            Step::Continue => self.b.continue_loop(),
            Step::Switch(node) => self.begin_switch(flow, node)?,
            Step::Case { node, successor } => self.begin_case(flow, node, successor)?,
            Step::EndSwitch => {
                self.scratch.control.selector_shifts.pop();
                self.b.end_switch();
            }
            Step::SetFlag { flag, value } => self.b.set(flag_var(flag), Builder::boolean(value)),
            Step::SetLabel(label) => {
                let label = self.b.constant(label);
                self.b.set(vars::PENDING_LABEL, label);
            }
            Step::Exit => {
                self.pending_flags = None;
                if self.b.is_reachable() {
                    self.exit()?;
                }
                self.partial_products.clear();
            }
        }
        limits::check_growth(self.b)
    }

    fn begin_arm(&mut self, condition: Value, negate: bool) {
        let condition = self.b.not_if(condition, negate);
        self.b.begin_if(condition);
    }

    /// Tests a flag, which nothing reads again.
    fn take_signal(&mut self, flag: Var, negate: bool) {
        let condition = self.b.get(flag);
        self.b.set(flag, Value::NONE);
        self.begin_arm(condition, negate);
    }

    fn lift_node(&mut self, flow: &Flow, node: NodeId, next: Option<&Step>) -> Lifted {
        if let Kind::Choose(successor) = flow.graph.node(node).kind {
            let successor = self.b.constant(successor);
            self.b.set(vars::DISPATCH, successor);
        }
        let Some(block) = flow.blocks.get(node as usize) else { return Ok(()) };
        // Checking the size now and then keeps the check out of the loop over instructions.
        for start in block.code.clone().step_by(WORDS_BETWEEN_CHECKS as usize) {
            self.lift_words(
                start,
                flow.code.words(start..block.code.end.min(start + WORDS_BETWEEN_CHECKS)),
            )?;
            limits::check_instructions(self.b, self.b.next_value().index())?;
        }
        if self.scratch.guards.is_busy {
            let branches = matches!(next, Some(&Step::IfTaken { node: from, .. }) if from == node);
            self.end_guards(branches.then(|| transfer_after(flow, node)).transpose()?)?;
        }
        self.b.set_address(8 * block.code.end);
        let calls = self.scratch.control.calls;
        match block.ending {
            Ending::Plain | Ending::Table | Ending::SharedTable => {}
            Ending::ToSharedTable => {
                let target = self.jump_value(flow, node)?;
                self.b.set(vars::JUMP_TARGET, target);
            }
            Ending::Call(number) => calls.into_iter().for_each(|it| self.push_call(it, number)),
            Ending::Return => calls.into_iter().for_each(|it| self.pop_call(it)),
            Ending::Interlock(part) => self.interlock_call(part),
            Ending::Trap => self.stop(),
            Ending::StrayJump => {
                self.approximate(
                    "an indirect jump's targets are inferred; a jump to any other ends the thread",
                );
                self.stop();
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn lift_words(&mut self, start: Word, words: &[[u8; 8]]) -> Lifted {
        let mut word = instruction_word(start);
        while let Some(&bytes) = words.get((word - start) as usize) {
            self.b.set_address(8 * word);
            let Some(instruction) = Instruction::decode(u64::from_le_bytes(bytes)) else {
                return Err(ErrorKind::InvalidEncoding);
            };
            if instruction.is_unguarded() && !self.scratch.guards.is_busy {
                self.lift_instruction(instruction)?;
            } else {
                std::hint::cold_path();
                self.lift_guarded(instruction)?;
            }
            word = instruction_word(word + 1);
        }
        Ok(())
    }

    pub(super) fn stop(&mut self) {
        self.flush_outputs();
        self.b.terminate(Op::Return, Value::NONE);
    }

    fn begin_loop(&mut self, number: usize) {
        let Scratch { written, carried, .. } = &mut self.scratch.control;
        let is_set = |&var: &u32| self.b.get(Var(var)) != Value::NONE;
        let variables =
            written[number].iter_ones().map(|var| var as u32).chain(vars::IMPLICIT.filter(is_set));
        carried.clear();
        carried.extend(variables.map(|var| match self.b.get(Var(var)).present() {
            Some(value) if vars::IMPLICIT.contains(&var) => {
                (Var(var), self.b.ty(value).as_integer())
            }
            _ => (Var(var), if var < vars::CONDITION_CODES.end { Type::Bool } else { Type::U32 }),
        }));
        self.b.begin_loop(carried.iter().copied());
    }

    fn begin_switch(&mut self, flow: &Flow, node: NodeId) -> Lifted {
        limits::SWITCH_CASES.check(flow.graph.successors(node).len() - 1)?;
        let (selector, shift) = match ending_of(flow, node) {
            Ending::Table => self.table_selector(flow, node)?,
            Ending::SharedTable => (self.b.get(vars::JUMP_TARGET), None),
            _ => (self.b.get(vars::DISPATCH), None),
        };
        // The dispatch variable is dead until the next jump sets it.
        self.b.set(vars::DISPATCH, Value::NONE);
        self.scratch.control.selector_shifts.push(shift);
        self.b.begin_switch(selector);
        Ok(())
    }

    /// Switching on a table's index, rather than on its entry, leaves the table unread at run time.
    fn table_selector(&mut self, flow: &Flow, node: NodeId) -> Lifted<(Value, Option<u32>)> {
        let (loaded, offset) = self.last_constant_load;
        let (table, value) =
            (&flow.tables()[jump_after(flow, node)?.table], self.jump_value(flow, node)?);
        if !table.is_loaded || !table.is_complete || loaded != value {
            return Ok((value, None));
        }
        Ok(match self.b.as_binary_with_constant(offset, Op::Shl) {
            Some((index, 2)) => (index, Some(2)),
            _ => (offset, Some(0)),
        })
    }

    /// What the cases of the indirect jump that ends a node are compared with.
    fn jump_value(&mut self, flow: &Flow, node: NodeId) -> Lifted<Value> {
        let Action::Indirect { index, .. } = transfer_after(flow, node)?.action else {
            return Err(ErrorKind::InvalidEncoding);
        };
        Ok(self.b.iadd_imm(self.register(index), jump_after(flow, node)?.bias))
    }

    fn begin_case(&mut self, flow: &Flow, node: NodeId, successor: u32) -> Lifted {
        let Scratch { selector_shifts, case_values, case_constants, .. } =
            &mut self.scratch.control;
        case_values.clear();
        match ending_of(flow, node) {
            _ if successor as usize + 1 == flow.graph.successors(node).len() => {}
            Ending::Table | Ending::SharedTable => {
                let shift = selector_shifts.last().copied().flatten();
                let cases = flow.tables().group(jump_after(flow, node)?.table, successor);
                case_values.extend(
                    cases.iter().map(|case| shift.map_or(case.value, |shift| case.offset >> shift)),
                );
                case_values.sort_unstable();
                case_values.dedup();
            }
            _ => case_values.push(successor),
        }
        case_constants.clear();
        case_constants.extend(case_values.iter().map(|&value| self.b.constant(value)));
        self.b.begin_case(case_constants.iter().copied());
        Ok(())
    }
}

impl Scratch {
    /// Knowing what a loop writes before lifting it, the builder makes no phi for a value that only
    /// passes through, and so still sees its constants, handles and addresses inside the loop.
    fn find_loop_writes(&mut self, flow: &Flow, steps: &[Step]) {
        self.written.clear();
        for step in steps {
            match (*step, self.open_loops.last()) {
                (Step::Loop, _) => {
                    self.open_loops.push(self.written.len());
                    self.written.push(VarSet::ZERO);
                }
                (Step::EndLoop, Some(&inner)) => {
                    self.open_loops.pop();
                    if let Some(&outer) = self.open_loops.last() {
                        let inner = self.written[inner];
                        self.written[outer] |= inner;
                    }
                }
                (Step::Code(node), Some(&innermost)) => {
                    let code =
                        flow.blocks.get(node as usize).map_or(0..0, |block| block.code.clone());
                    if !code.is_empty() {
                        note_writes(
                            &mut self.written[innermost],
                            code.start,
                            flow.code.words(code),
                        );
                    }
                }
                _ => {}
            }
        }
    }
}

#[inline(never)]
fn note_writes(written: &mut VarSet, start: Word, code: &[[u8; 8]]) {
    for (word, &bytes) in (start..).zip(code) {
        if !is_scheduling_word(8 * word)
            && let Some(instruction) = Instruction::decode(u64::from_le_bytes(bytes))
        {
            add_writes(written, instruction.writes());
        }
    }
}

#[inline(always)]
fn add_writes(written: &mut VarSet, writes: Writes) {
    let words = written.as_raw_mut_slice();
    for (first, count) in writes.registers {
        let first = vars::REGISTERS.start + u32::from(first.0);
        for var in first..first + u32::from(count) {
            words[var as usize / 32] |= 1 << (var % 32);
        }
    }
    let condition_codes =
        if writes.condition_codes { 0x1f << vars::CONDITION_CODES.start } else { 0 };
    words[0] |= u32::from(writes.predicates & 0x7f) << vars::PREDICATES.start | condition_codes;
}

fn flag_var(flag: u8) -> Var {
    Var(vars::FLAGS.start + u32::from(flag))
}

/// The nodes that the structurizer adds have no block.
fn ending_of(flow: &Flow, node: NodeId) -> Ending {
    flow.blocks.get(node as usize).map_or(Ending::Plain, |block| block.ending)
}

fn transfer_after(flow: &Flow, node: NodeId) -> Lifted<Transfer> {
    flow.code.transfer(flow.blocks[node as usize].code.end).ok_or(ErrorKind::InvalidEncoding)
}

fn jump_after(flow: &Flow, node: NodeId) -> Lifted<Jump> {
    flow.tables().jump(flow.blocks[node as usize].code.end).ok_or(ErrorKind::UnknownTargets)
}
