//! One step back along the data flow of an indirect jump's register.
//!
//! A switch bounds an index, multiplies it by four, and loads its target from a table. Going
//! backwards, each of those instructions turns the question into one about its operand.

use heaviside_isa::{
    BooleanOperation, ConstantAddressing, Instruction, IntegerComparison, LogicOperation,
    Operation, Predicate, Register, Source, Target, op,
};

/// Where a jump's register may get its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Origin {
    Table(TableStart, Length),
    Literal(u32),
    /// From anything else.
    Unknown,
}

/// The place of a jump table in a constant buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TableStart {
    pub(super) bank: u8,
    pub(super) offset: u32,
}

/// How many entries of a table the code can reach. A greater length includes a lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Length {
    Proven(u32),
    Unknown,
}

/// What a register is to the jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Target,
    /// The bytes from the start of the table to the entry.
    Offset(TableStart),
    /// The number of the entry.
    Index(TableStart),
}

/// Asks what a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub(super) register: Register,
    pub(super) role: Role,
}

/// What an instruction makes of a question.
pub(super) enum Reply {
    Answer(Origin),
    /// The same is to be asked of the code before it.
    Ask(Question),
    AskBoth(Source, Source),
}

impl Question {
    /// The question that an indirect jump raises.
    pub(super) fn of_jump(register: Register, target: Target) -> Self {
        let role = match target {
            Target::Constant { bank, offset } => {
                Role::Offset(TableStart { bank, offset: offset.into() })
            }
            _ => Role::Target,
        };
        Self { register, role }
    }

    /// The answer if nothing can be learnt of the register.
    pub(super) fn unanswered(self) -> Origin {
        match self.role {
            Role::Target => Origin::Unknown,
            Role::Offset(start) | Role::Index(start) => Origin::Table(start, Length::Unknown),
        }
    }

    /// The answer if the register is no more than `most`.
    fn at_most(self, most: u32) -> Origin {
        let through =
            |start, last: u32| Origin::Table(start, Length::Proven(last.saturating_add(1)));
        match self.role {
            Role::Target => Origin::Unknown,
            Role::Offset(start) => through(start, most / 4),
            Role::Index(start) => through(start, most),
        }
    }

    /// The reply if the register is a copy of an operand.
    pub(super) fn of_copy(self, source: Source) -> Reply {
        match source {
            Source::Register(Register::ZERO) => self.of_copy(Source::Immediate(0)),
            Source::Register(register) => Reply::Ask(Self { register, ..self }),
            Source::Immediate(value) if self.role == Role::Target => {
                Reply::Answer(Origin::Literal(value))
            }
            Source::Immediate(value) => Reply::Answer(self.at_most(value)),
            Source::Constant { .. } => Reply::Answer(self.unanswered()),
        }
    }

    /// The reply of an operation that writes the register.
    pub(super) fn of_definition(self, operation: Operation) -> Reply {
        let ask = |role, register| Self { role, ..self }.of_copy(Source::Register(register));
        let most = match (operation, self.role) {
            (Operation::Mov(copy), _) if copy.lanes == 0b1111 => return self.of_copy(copy.a),
            (Operation::Sel(choice), _) => {
                return Reply::AskBoth(Source::Register(choice.a), choice.b);
            }
            (Operation::Ldc(load), Role::Target)
                if load.size.bytes() == 4 && load.mode == ConstantAddressing::Offset =>
            {
                let start = TableStart { bank: load.bank, offset: load.offset as u32 };
                return ask(Role::Offset(start), load.index);
            }
            (Operation::Shl(shift), Role::Offset(start)) if shift.b == Source::Immediate(2) => {
                return ask(Role::Index(start), shift.a);
            }
            (Operation::Lop(logic), _) => mask_of(&logic),
            (
                Operation::Imnmx(op::Imnmx {
                    b: Source::Immediate(most), signed, predicate, ..
                }),
                _,
            ) => (!signed && predicate == Predicate::TRUE).then_some(most),
            _ => None,
        };
        Reply::Answer(most.map_or(self.unanswered(), |most| self.at_most(most)))
    }

    /// The answer that a comparison gives, on a path where it had this outcome. `earlier` are the
    /// instructions just before it, nearest first.
    pub(super) fn of_test(
        self,
        test: &op::Isetp,
        outcome: bool,
        mut earlier: impl Iterator<Item = Instruction>,
    ) -> Option<Origin> {
        use IntegerComparison::*;
        let is_plain = !test.signed
            && !test.extended
            && test.predicate == Predicate::TRUE
            && test.combine == BooleanOperation::And;
        let most = match (test.b, test.comparison, outcome) {
            _ if !is_plain || self.role == Role::Target => return None,
            (Source::Immediate(last), Greater, false)
            | (Source::Immediate(last), LessEqual, true) => last,
            (Source::Immediate(end), GreaterEqual, false)
            | (Source::Immediate(end), Less, true) => end.checked_sub(1)?,
            _ => return None,
        };
        // A compiler that knows an index to be narrow may test a masked copy of it.
        let tests_register = test.a == self.register
            || matches!(
                earlier.find(|&it| writes(it, test.a) || writes(it, self.register))?.operation()?,
                Operation::Lop(logic)
                    if logic.dest == test.a && logic.a == self.register && mask_of(&logic).is_some()
            );
        tests_register.then(|| self.at_most(most))
    }
}

pub(super) fn writes(instruction: Instruction, register: Register) -> bool {
    let spans = instruction.writes().registers;
    spans
        .iter()
        .any(|&(first, count)| first != Register::ZERO && register.0.wrapping_sub(first.0) < count)
}

fn mask_of(logic: &op::Lop) -> Option<u32> {
    match logic.b {
        Source::Immediate(mask) if logic.operation == LogicOperation::And && !logic.invert_b => {
            Some(mask)
        }
        _ => None,
    }
}
