//! Which values are the same in a whole workgroup, and where all its lanes are together.

use std::mem::replace;

use heaviside_ir::{
    Behaviour, BuiltIn, Function, Inst, Op, Program, Semantic, Space, Stage, Value, refill,
};

/// Each round carries divergence along one more back edge. After these, everything is taken to diverge.
const ROUNDS: usize = 8;

#[derive(Debug, Default)]
pub(in crate::lower) struct Uniformity {
    /// Of a value: whether lanes may disagree. Of an opening marker: whether they may part in its construct.
    diverges: Vec<bool>,
    /// Of a loop: whether some lanes may be elsewhere, or gone.
    is_apart: Vec<bool>,
    has_divergent_barrier: bool,
    open: Vec<Open>,
}

#[derive(Clone, Copy, Debug)]
struct Open {
    /// The innermost loop, or `NONE`.
    innermost_loop: Value,
    outermost_loop: Value,
    /// Whether lanes may have parted since the innermost loop's iteration began, and at all.
    parted_in_loop: bool,
    parted: bool,
}

impl Open {
    const TOP: Self = Self {
        innermost_loop: Value::NONE,
        outermost_loop: Value::NONE,
        parted_in_loop: false,
        parted: false,
    };
}

impl Uniformity {
    pub(super) fn compute(&mut self, program: &Program) {
        refill(&mut self.diverges, program.main.insts.len(), false);
        refill(&mut self.is_apart, program.main.insts.len(), false);
        if (0..ROUNDS).all(|_| self.sweep(program)) {
            self.is_apart.fill(true);
            self.has_divergent_barrier = true;
        }
    }

    pub(super) fn are_barriers_converged(&self) -> bool {
        !self.has_divergent_barrier
    }

    /// Whether every lane of the workgroup runs the same iterations of a loop.
    pub(in crate::lower) fn is_converged(&self, marker: Value) -> bool {
        !self.is_apart[marker.index()]
    }

    /// Says whether another sweep is needed.
    fn sweep(&mut self, program: &Program) -> bool {
        let function = &program.main;
        let (mut here, mut some_have_left, mut has_grown) = (Open::TOP, false, false);
        let writes_memory = program.usage.buffers.iter().any(|buffer| buffer.access.written);
        self.has_divergent_barrier = false;
        for (value, inst) in function.iter() {
            if inst.op.behaviour() == Behaviour::Constant {
                continue;
            }
            let diverges = self.diverges[value.index()]
                || self.has_divergent_operand(function, inst)
                || is_divergent_source(program, inst, writes_memory);
            self.diverges[value.index()] = diverges;
            match inst.op {
                Op::If | Op::Switch | Op::Loop => {
                    self.open.push(here);
                    here.parted |= diverges;
                    here.parted_in_loop |= diverges;
                    if inst.op == Op::Loop {
                        (here.innermost_loop, here.parted_in_loop) = (value, false);
                        here.outermost_loop = here.outermost_loop.present().unwrap_or(value);
                        self.is_apart[value.index()] = here.parted || some_have_left;
                    }
                }
                Op::EndIf | Op::EndSwitch => here = self.open.pop().unwrap_or(Open::TOP),
                Op::EndLoop => {
                    has_grown |= function.phis(here.innermost_loop).any(|(phi, inst)| {
                        !self.diverges[phi.index()] && self.has_divergent_operand(function, inst)
                    });
                    here = self.open.pop().unwrap_or(Open::TOP);
                }
                Op::Break | Op::Continue if here.parted_in_loop => {
                    has_grown |= !replace(&mut self.diverges[here.innermost_loop.index()], true);
                }
                Op::Return if here.parted => {
                    some_have_left = true;
                    if let Some(outermost) = here.outermost_loop.present() {
                        has_grown |= !replace(&mut self.diverges[outermost.index()], true);
                    }
                }
                Op::Barrier => self.has_divergent_barrier |= here.parted || some_have_left,
                _ => {}
            }
        }
        has_grown
    }

    /// A phi also depends on the way that lanes took through its construct.
    #[inline(always)]
    fn has_divergent_operand(&self, function: &Function, inst: &Inst) -> bool {
        let diverges = |value: Value| self.diverges[value.index()];
        if !inst.op.has_list() {
            let count = inst.op.inline_operands();
            return (0..3).any(|at| at < count && diverges(inst.operand(at)));
        }
        function.list(inst).iter().any(|&operand| diverges(operand))
            || inst.op == Op::Phi && diverges(inst.opening_marker())
    }
}

fn is_divergent_source(program: &Program, inst: &Inst, writes_memory: bool) -> bool {
    match inst.op {
        // A patch's invocations share all their inputs but one.
        Op::LoadInput if program.stage == Stage::TessControl => {
            program[inst.place().variable].semantic == Semantic::BuiltIn(BuiltIn::InvocationId)
        }
        Op::LoadInput => !matches!(
            program[inst.place().variable].semantic,
            Semantic::BuiltIn(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups)
        ),
        Op::Load => match program[inst.buffer()].space {
            Space::Uniform => false,
            Space::Storage => writes_memory,
            _ => true,
        },
        Op::Call => {
            writes_memory && program.helpers[inst.callee()].insts.iter().any(|it| it.op == Op::Load)
        }
        Op::LoadOutput | Op::WarpLane | Op::Clock | Op::ImageLoad => true,
        op => matches!(op.behaviour(), Behaviour::Convergent | Behaviour::Effect),
    }
}
