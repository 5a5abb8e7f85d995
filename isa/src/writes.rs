//! What an instruction may write.

use crate::{Predicate, Register};

/// Everything that an instruction may write, apart from memory and attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Writes {
    /// Two runs of registers, each as its first and its length. A run never includes `RZ`.
    pub registers: [(Register, u8); 2],
    /// Bit n stands for `Pn`; `PT` is never included.
    pub predicates: u8,
    /// Whether the zero, sign, carry and overflow flags change.
    pub condition_codes: bool,
}

impl Writes {
    /// Nothing.
    pub const NONE: Self =
        Self { registers: [(Register::ZERO, 0); 2], predicates: 0, condition_codes: false };

    /// Adds what a field with this role and raw value writes.
    #[inline]
    pub(crate) fn with(mut self, role: Role, raw: u64) -> Self {
        match role {
            Role::Register(run) => {
                self.registers[run].0 = Register(raw as u8);
                return self.run(run, 1);
            }
            Role::Predicate => return self.with_predicates(1 << (raw & 7)),
            Role::ConditionCodes => self.condition_codes |= raw != 0,
            Role::Input => {}
        }
        self
    }

    #[inline]
    pub(crate) fn with_predicates(mut self, mask: u8) -> Self {
        self.predicates |= mask & !(1 << Predicate::TRUE.index);
        self
    }

    /// Sets the length of a run.
    #[inline]
    pub(crate) fn run(mut self, run: usize, length: u8) -> Self {
        let (first, count) = &mut self.registers[run];
        *count = length.min(Register::ZERO.0 - first.0);
        self
    }

    /// Sets the number of registers from `dest` up.
    #[inline]
    pub(crate) fn spanning(self, length: u8) -> Self {
        self.run(0, length)
    }
}

/// What a field means for [`Writes`].
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Register(usize),
    Predicate,
    ConditionCodes,
    Input,
}

impl Role {
    /// Destinations are known by their names.
    pub const fn of(field: &str) -> Self {
        match field.as_bytes() {
            b"dest" => Self::Register(0),
            b"dest2" => Self::Register(1),
            b"dest_predicate" | b"dest_predicate2" => Self::Predicate,
            b"set_cc" => Self::ConditionCodes,
            _ => Self::Input,
        }
    }
}
