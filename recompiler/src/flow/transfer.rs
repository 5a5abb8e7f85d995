//! The instructions that transfer control, reduced to what flow recovery needs of them.

use heaviside_isa::op::{Bra, Brk, Brx, Cont, Exit, Jmp, Jmx, Longjmp, Ret, Sync};
use heaviside_isa::{
    BreakpointMode, ConditionCode, Instruction, Opcode, Operation, Predicate, Register, Target,
};

use super::stack::Token;

/// What a transfer does when it is taken.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Jump(Target),
    /// A constant target is a table that `index` indexes; to any other, `index` is added.
    Indirect {
        index: Register,
        target: Target,
    },
    Call(Target),
    Push(Token, Target),
    Pop(Token),
    Trap,
    /// A breakpoint with no debugger to stop for.
    RunOn,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub(crate) action: Action,
    /// It is taken when both the guard and the condition hold.
    pub(crate) guard: Predicate,
    pub(crate) condition: ConditionCode,
    /// Whether its target counts from the start of the guest's code region.
    pub(super) is_absolute: bool,
}

impl Transfer {
    pub(crate) const OPCODES: &[Opcode] = {
        use Opcode::*;
        &[
            Bra, Brx, Jmp, Jmx, Cal, Jcal, Pret, Ret, Exit, Ssy, Sync, Pbk, Brk, Pcnt, Cont, Pexit,
            Plongjmp, Longjmp, Bpt,
        ]
    };

    pub(crate) fn of(instruction: Instruction) -> Option<Self> {
        use Operation as O;
        let always = |action| (action, ConditionCode::True);
        let (action, condition) = match instruction.operation()? {
            O::Bra(Bra { target, condition, .. }) | O::Jmp(Jmp { target, condition, .. }) => {
                (Action::Jump(target), condition)
            }
            O::Brx(Brx { target, index, condition, .. })
            | O::Jmx(Jmx { target, index, condition, .. }) => {
                (Action::Indirect { index, target }, condition)
            }
            O::Cal(call) => always(Action::Call(call.target)),
            O::Jcal(call) => always(Action::Call(call.target)),
            O::Ssy(push) => always(Action::Push(Token::Sync, push.target)),
            O::Pbk(push) => always(Action::Push(Token::Break, push.target)),
            O::Pcnt(push) => always(Action::Push(Token::Continue, push.target)),
            O::Pret(push) => always(Action::Push(Token::Return, push.target)),
            O::Pexit(push) => always(Action::Push(Token::Exit, push.target)),
            O::Plongjmp(push) => always(Action::Push(Token::LongJump, push.target)),
            O::Sync(Sync { condition }) => (Action::Pop(Token::Sync), condition),
            O::Brk(Brk { condition }) => (Action::Pop(Token::Break), condition),
            O::Cont(Cont { condition }) => (Action::Pop(Token::Continue), condition),
            O::Ret(Ret { condition }) => (Action::Pop(Token::Return), condition),
            O::Exit(Exit { condition, .. }) => (Action::Pop(Token::Exit), condition),
            O::Longjmp(Longjmp { condition }) => (Action::Pop(Token::LongJump), condition),
            O::Bpt(trap)
                if matches!(trap.mode, BreakpointMode::Trap | BreakpointMode::DrainIllegal) =>
            {
                always(Action::Trap)
            }
            O::Bpt(_) => always(Action::RunOn),
            _ => return None,
        };
        let is_absolute = matches!(instruction.opcode(), Opcode::Jmp | Opcode::Jmx | Opcode::Jcal);
        Some(Self { action, guard: instruction.guard(), condition, is_absolute })
    }

    pub(super) fn is_conditional(&self) -> bool {
        self.guard != Predicate::TRUE || self.condition != ConditionCode::True
    }

    /// The host clips for itself, so no primitive is known to be trivially accepted or rejected.
    pub(super) fn is_never_taken(&self) -> bool {
        use ConditionCode::*;
        self.guard == Predicate::FALSE
            || matches!(
                self.condition,
                False | ClipAccept | ClipReject | FrustumClipAccept | FrustumClipReject
            )
    }

    /// Whether the next instruction may run after it.
    pub(super) fn runs_on(&self) -> bool {
        self.is_conditional()
            || matches!(self.action, Action::Call(_) | Action::Push(..) | Action::RunOn)
    }

    /// Whether it is the branch to itself that compilers put after the last instruction.
    pub(super) fn is_endless(&self, word: super::Word) -> bool {
        let to_itself = if word % 4 == 1 { -16..=-8 } else { -8..=-8 };
        !self.is_conditional()
            && matches!(self.action, Action::Jump(Target::Relative(offset)) if to_itself.contains(&offset))
    }
}
