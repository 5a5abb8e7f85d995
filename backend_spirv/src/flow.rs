//! Blocks, branches and phis.

use std::ops::Range;

use heaviside_ir::{Api, Behaviour, Inst, Op, Type, Value};
use spirv::{LoopControl, Op as Spv, SelectionControl};

use crate::emitter::Emitter;
use crate::section::{ABSENT, Id};

/// The words of a loop header's phi, which has the entry's edge and the continue block's.
const HEADER_PHI_WORDS: usize = 7;

/// A live phi of an open construct.
#[derive(Clone, Copy, Debug)]
struct Phi {
    value: Value,
    ty: Type,
    /// Where the operand of the next edge lies in the function's lists.
    next: usize,
}

/// A block in which edges meet.
#[derive(Clone, Debug)]
struct Join {
    label: Id,
    /// Its phis, in [`Flow::phis`].
    phis: Range<usize>,
}

/// An open `if` or `switch`.
#[derive(Debug)]
struct Branch {
    /// The label is absent if the code after the construct goes on in the block of its one arm.
    merge: Join,
    /// The label of the next arm; those of a switch are consecutive.
    next_arm: Id,
    /// Whether the `else` or the default arm has a block.
    last_arm_has_block: bool,
    scope: usize,
}

/// An open loop.
#[derive(Debug)]
struct Loop {
    header: Id,
    /// Where the header's phis start in the code.
    header_phis: usize,
    repeat: Join,
    exit: Join,
    scope: usize,
}

/// What an arm of an `if` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arm {
    Empty,
    /// Nothing but this `Break` or `Continue`.
    Jump(Op),
    Code,
}

/// The constructs that are open.
#[derive(Debug, Default)]
pub(crate) struct Flow {
    /// The block being written; absent after a terminator.
    block: Id,
    branches: Vec<Branch>,
    loops: Vec<Loop>,
    phis: Vec<Phi>,
    /// The value and the predecessor of each phi operand, parallel to the function's lists.
    incoming: Vec<[Id; 2]>,
    /// The literals of the switch at hand, each with the number of its arm.
    cases: Vec<[u32; 2]>,
}

impl Emitter<'_> {
    pub fn begin_body(&mut self) {
        let flow = &mut *self.flow;
        flow.branches.clear();
        flow.loops.clear();
        flow.phis.clear();
        if flow.incoming.len() < self.function.lists.len() {
            flow.incoming.resize(self.function.lists.len(), [ABSENT; 2]);
        }
        let label = self.module.id();
        self.begin_block(label);
    }

    #[inline]
    fn begin_block(&mut self, label: Id) {
        self.module.code.write(Spv::Label, [label]);
        self.flow.block = label;
    }

    fn begin_marked_block(&mut self, label: Id, marker: Value) {
        self.begin_block(label);
        if self.profile.debug_names {
            self.module.name(label, self.function.block_name(marker));
        }
    }

    #[inline]
    fn end_block<const N: usize>(&mut self, op: Spv, operands: [u32; N]) {
        self.module.code.write(op, operands);
        self.flow.block = ABSENT;
    }

    /// The first operation after a marker that needs code, or that ends the arm.
    fn first_after(&self, marker: Value) -> Op {
        let mut ops = self.function.insts[marker.index() + 1..].iter().map(|inst| inst.op);
        ops.find(|op| op.behaviour() != Behaviour::Constant).unwrap_or(Op::Unreachable)
    }

    fn arm_after(&self, marker: Value) -> Arm {
        match self.first_after(marker) {
            Op::Else | Op::EndIf | Op::EndSwitch => Arm::Empty,
            jump @ (Op::Break | Op::Continue) => Arm::Jump(jump),
            _ => Arm::Code,
        }
    }

    fn new_join(&mut self, marker: Value) -> Join {
        let first = self.flow.phis.len();
        for (value, inst) in self.function.phis(marker) {
            self.flow.phis.push(Phi { value, ty: inst.ty, next: inst.list().start });
        }
        Join { label: self.module.id(), phis: first..self.flow.phis.len() }
    }

    /// Records the next edge to a join, from the current block, and gives the join's label.
    fn add_edge(&mut self, join: &Join) -> Id {
        for index in join.phis.clone() {
            let Phi { ty, next, .. } = self.flow.phis[index];
            self.flow.phis[index].next += 1;
            self.carry(next, ty);
        }
        join.label
    }

    /// As [`Self::add_edge`], for an empty last arm, whose edge leaves ahead of its turn.
    fn add_last_edge(&mut self, join: &Join) -> Id {
        for index in join.phis.clone() {
            let Phi { value, ty, .. } = self.flow.phis[index];
            self.carry(self.function[value].list().end - 1, ty);
        }
        join.label
    }

    #[inline]
    fn carry(&mut self, operand: usize, ty: Type) {
        let id = self.read(self.function.lists[operand], ty);
        self.flow.incoming[operand] = [id, self.flow.block];
    }

    /// Records the edge of a `Break` or a `Continue`, and gives its target.
    fn add_jump(&mut self, jump: Op) -> Id {
        let innermost = &self.flow.loops[self.flow.loops.len() - 1];
        let join = if jump == Op::Break { &innermost.exit } else { &innermost.repeat };
        self.add_edge(&join.clone())
    }

    /// The value that some edges bring. It needs a phi only if they differ.
    fn merge(&mut self, ty: Type, operands: Range<usize>) -> Id {
        let incoming = &self.flow.incoming[operands];
        let Some((&[first, _], others)) = incoming.split_first() else {
            return self.module.undefined(ty);
        };
        if others.iter().all(|&[other, _]| other == first) {
            return first;
        }
        let (ty, id) = (self.module.ty(ty), self.module.id());
        if let &[[first, first_block], [second, second_block]] = incoming {
            self.module.code.write(Spv::Phi, [ty, id, first, first_block, second, second_block]);
        } else {
            self.module.code.write_with(Spv::Phi, |words| {
                words.extend_from_slice(&[ty, id]);
                words.extend_from_slice(incoming.as_flattened());
            });
        }
        id
    }

    fn define_phis(&mut self, join: &Join) {
        for index in join.phis.clone() {
            let Phi { value, ty, .. } = self.flow.phis[index];
            let id = self.merge(ty, self.function[value].list());
            self.values.define(value, ty, id);
        }
        self.flow.phis.truncate(join.phis.start);
    }

    /// An arm that is empty or only jumps has no block: the condition leads straight to its target.
    pub fn begin_if(&mut self, value: Value, inst: &Inst) {
        let condition = self.integer(inst.operand(0));
        let mut merge = self.new_join(inst.end_marker());
        let (then, otherwise) = match (self.arm_after(value), self.arm_after(inst.else_marker())) {
            // NVIDIA's OpenGL takes an edge to a boolean phi for `&&` or `||`, whatever the other arm
            // does, and copies the rest of a loop's body after a branch that has no merge block.
            _ if self.profile.api == Api::OpenGl => (Arm::Code, Arm::Code),
            // One block cannot have two edges to the same target.
            (then, otherwise) if then == otherwise => (then, Arm::Code),
            // A jump's phi operands are known only when the edges before it have been seen.
            (Arm::Code, Arm::Jump(_)) => (Arm::Code, Arm::Code),
            arms => arms,
        };
        let then_label = match then {
            Arm::Empty => self.add_edge(&merge),
            Arm::Jump(jump) => self.add_jump(jump),
            Arm::Code => self.module.id(),
        };
        let else_label = match otherwise {
            Arm::Empty => self.add_last_edge(&merge),
            Arm::Jump(jump) => self.add_jump(jump),
            Arm::Code => self.module.id(),
        };
        if !matches!((then, otherwise), (Arm::Jump(_), _) | (_, Arm::Jump(_))) {
            self.selection_merge(merge.label);
        } else if then != Arm::Empty && otherwise != Arm::Empty {
            merge.label = ABSENT;
        }
        self.end_block(Spv::BranchConditional, [condition, then_label, else_label]);
        self.open_branch(merge, else_label, otherwise == Arm::Code);
        if then == Arm::Code {
            self.begin_marked_block(then_label, value);
        }
    }

    fn selection_merge(&mut self, label: Id) {
        self.module.code.write(Spv::SelectionMerge, [label, SelectionControl::NONE.bits()]);
    }

    fn open_branch(&mut self, merge: Join, next_arm: Id, last_arm_has_block: bool) {
        let scope = self.values.open_scope();
        self.flow.branches.push(Branch { merge, next_arm, last_arm_has_block, scope });
    }

    pub fn begin_switch(&mut self, value: Value, inst: &Inst) {
        let selector = self.integer(inst.operand(0));
        let merge = self.new_join(inst.end_marker());
        let (arms, default) = self.find_cases(value, inst);
        let first_arm = self.module.ids(arms as usize);
        let has_default = self.arm_after(default) != Arm::Empty;
        let default = if has_default { first_arm + arms - 1 } else { self.add_last_edge(&merge) };
        self.selection_merge(merge.label);
        self.module.code.write_with(Spv::Switch, |words| {
            words.extend_from_slice(&[selector, default]);
            words.extend(self.flow.cases.iter().flat_map(|&[bits, arm]| [bits, first_arm + arm]));
        });
        self.flow.block = ABSENT;
        self.open_branch(merge, first_arm, has_default);
    }

    /// Lists the literals of a switch, and gives the number of its arms and its last marker.
    fn find_cases(&mut self, switch: Value, inst: &Inst) -> (u32, Value) {
        let function = self.function;
        self.flow.cases.clear();
        let (mut arms, mut last, mut position) = (0, switch, switch.0 + 1);
        while position < inst.end_marker().0 {
            let inst = &function[Value(position)];
            match inst.op {
                Op::Switch => position = inst.end_marker().0,
                Op::Case => {
                    let literals = function.list(inst).iter();
                    self.flow.cases.extend(literals.map(|&case| [function[case].word(), arms]));
                    (arms, last) = (arms + 1, Value(position));
                }
                _ => {}
            }
            position += 1;
        }
        (arms, last)
    }

    fn end_arm(&mut self, branch: &Branch) {
        if self.flow.block != ABSENT {
            let label = self.add_edge(&branch.merge);
            if label != ABSENT {
                self.end_block(Spv::Branch, [label]);
            }
        }
        self.values.close_scope(branch.scope);
    }

    pub fn begin_arm(&mut self, marker: Value, inst: &Inst) {
        let Some(mut branch) = self.flow.branches.pop() else { return };
        self.end_arm(&branch);
        let is_last = inst.op == Op::Else || inst.list().is_empty();
        if !is_last || branch.last_arm_has_block {
            self.begin_marked_block(branch.next_arm, marker);
        }
        branch.next_arm += 1;
        self.flow.branches.push(branch);
    }

    pub fn end_branch(&mut self, marker: Value) {
        let Some(branch) = self.flow.branches.pop() else { return };
        self.end_arm(&branch);
        if branch.merge.label != ABSENT {
            self.begin_marked_block(branch.merge.label, marker);
        } else if self.flow.block == ABSENT && self.first_after(marker) != Op::Unreachable {
            let label = self.module.id();
            self.begin_marked_block(label, marker);
        }
        self.define_phis(&branch.merge);
    }

    pub fn begin_loop(&mut self, value: Value, inst: &Inst) {
        let repeat = self.new_join(value);
        let exit = self.new_join(inst.end_marker());
        let (header, body) = (self.module.id(), self.module.id());
        self.add_edge(&repeat);
        self.end_block(Spv::Branch, [header]);
        self.begin_marked_block(header, value);
        let header_phis = self.module.code.words.len();
        for index in repeat.phis.clone() {
            let Phi { value, ty, next } = self.flow.phis[index];
            let [entry, block] = self.flow.incoming[next - 1];
            // The back edge's value replaces the second `entry` when the loop ends.
            self.define(value, ty, Spv::Phi, [entry, block, entry, repeat.label]);
        }
        // The guest's compiler has already unrolled the loops where that pays.
        let control = LoopControl::DONT_UNROLL.bits();
        self.module.code.write(Spv::LoopMerge, [exit.label, repeat.label, control]);
        self.end_block(Spv::Branch, [body]);
        self.begin_block(body);
        let scope = self.values.open_scope();
        self.flow.loops.push(Loop { header, header_phis, repeat, exit, scope });
    }

    pub fn end_loop(&mut self, marker: Value) {
        let Some(Loop { header, header_phis, repeat, exit, scope }) = self.flow.loops.pop() else {
            return;
        };
        self.values.close_scope(scope);
        self.begin_block(repeat.label);
        for (position, index) in repeat.phis.clone().enumerate() {
            let Phi { value, ty, .. } = self.flow.phis[index];
            let operands = self.function[value].list();
            let id = self.merge(ty, operands.start + 1..operands.end);
            self.module.code.words[header_phis + (position + 1) * HEADER_PHI_WORDS - 2] = id;
        }
        self.end_block(Spv::Branch, [header]);
        self.begin_marked_block(exit.label, marker);
        self.define_phis(&exit);
        self.flow.phis.truncate(repeat.phis.start);
    }

    pub fn terminate(&mut self, inst: &Inst) {
        // With no block open, a conditional branch has already done the terminator's work.
        if self.flow.block == ABSENT {
            return;
        }
        match inst.op {
            Op::Break | Op::Continue => {
                let target = self.add_jump(inst.op);
                self.end_block(Spv::Branch, [target]);
            }
            Op::Return if self.function.result == Type::Void => self.end_block(Spv::Return, []),
            Op::Return => {
                let result = self.read(inst.operand(0), self.function.result);
                self.end_block(Spv::ReturnValue, [result]);
            }
            Op::Kill => self.end_block(Spv::Kill, []),
            _ => self.end_block(Spv::Unreachable, []),
        }
    }
}
