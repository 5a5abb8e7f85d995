//! Registers, predicates and constant buffer words.

use heaviside_ir::{
    Buffer, BufferId, Builder, ConstantAddress, Source as Origin, Space, Value, Var,
};
use heaviside_isa::{Predicate, Register, Source};

use super::Lifter;
use crate::ErrorKind;
use crate::memory::BANKS;

/// How the builder's variables are numbered.
pub(super) mod vars {
    use std::ops::Range;

    use heaviside_ir::Var;

    pub(in crate::lift) const PREDICATES: Range<u32> = 0..7;
    pub(in crate::lift) const CONDITION_CODES: Range<u32> = 7..12;
    /// The structurizer's flags, and what stands in for them when they run out.
    pub(in crate::lift) const FLAGS: Range<u32> = 12..12 + crate::structure::FLAGS;
    pub(in crate::lift) const PENDING_LABEL: Var = Var(FLAGS.end);
    /// State that no instruction names. Once one is set, every loop carries it.
    pub(in crate::lift) const IMPLICIT: Range<u32> = FLAGS.end + 1..32;
    pub(in crate::lift) const DISPATCH: Var = Var(IMPLICIT.start);
    pub(in crate::lift) const CALL_DEPTH: Var = Var(IMPLICIT.start + 1);
    /// What an indirect jump passes to a switch that it shares with others.
    pub(in crate::lift) const JUMP_TARGET: Var = Var(IMPLICIT.start + 2);
    pub(in crate::lift) const BARRIER_RESULT: Var = Var(IMPLICIT.end - 1);
    pub(in crate::lift) const REGISTERS: Range<u32> = 32..32 + 255;
}

/// What is known of the constant buffers read so far.
#[derive(Debug, Default)]
pub(super) struct Banks {
    /// Those whose every word is an ordinary load.
    plain: [Option<BufferId>; 32],
    declared: [Option<BufferId>; 32],
    /// The bank of literals, once it has been met.
    literal: Option<u8>,
}

impl Lifter<'_> {
    /// A register's value. One that was never written reads as zero, as `RZ` does.
    #[inline]
    pub(super) fn register(&self, register: Register) -> Value {
        self.b
            .get(Var(vars::REGISTERS.start + u32::from(register.0)))
            .present()
            .unwrap_or(Builder::ZERO)
    }

    /// `N` registers from `first` on.
    pub(super) fn registers<const N: usize>(&self, first: Register) -> [Value; N] {
        std::array::from_fn(|position| self.register(first.offset(position as u8)))
    }

    /// Writes a word to a register, unless it is `RZ`.
    #[inline]
    pub(super) fn set_register(&mut self, register: Register, value: Value) {
        if register != Register::ZERO {
            self.b.set(Var(vars::REGISTERS.start + u32::from(register.0)), value);
        }
    }

    /// Writes words to the registers from `first` on.
    pub(super) fn set_registers(&mut self, first: Register, values: &[Value]) {
        for (position, &value) in (0..).zip(values) {
            self.set_register(first.offset(position), value);
        }
    }

    /// A predicate's value, with its negation applied.
    #[inline]
    pub(super) fn predicate(&mut self, predicate: Predicate) -> Value {
        if predicate.index == Predicate::TRUE.index {
            return Builder::boolean(!predicate.negated);
        }
        let value = self.b.get(Var(predicate.index.into())).present().unwrap_or(Builder::FALSE);
        self.b.not_if(value, predicate.negated)
    }

    /// Writes a `Bool` to a predicate, unless it is `PT`.
    #[inline]
    pub(super) fn set_predicate(&mut self, predicate: Predicate, value: Value) {
        if predicate.index != Predicate::TRUE.index {
            self.b.set(Var(predicate.index.into()), value);
        }
    }

    /// A word operand of any form.
    #[inline(always)]
    pub(super) fn source(&mut self, source: Source) -> Value {
        match source {
            Source::Register(register) => self.register(register),
            Source::Constant { bank, offset } => {
                self.constant_word(ConstantAddress { bank, offset })
            }
            Source::Immediate(bits) => self.b.constant(bits),
        }
    }

    /// The word at a fixed place in a constant buffer.
    #[inline(never)]
    pub(super) fn constant_word(&mut self, address: ConstantAddress) -> Value {
        let address = ConstantAddress { offset: address.offset & !3, ..address };
        match self.banks.plain[usize::from(address.bank % 32)] {
            Some(buffer) => self.b.uniform(buffer, address.offset.into()),
            None => self.special_constant_word(address),
        }
    }

    /// A word of a bank that is new, or has words that do not come from memory.
    #[inline(never)]
    fn special_constant_word(&mut self, address: ConstantAddress) -> Value {
        let is_literal =
            self.banks.literal == Some(address.bank) || self.guest.is_literal_bank(address.bank);
        if is_literal {
            self.banks.literal = Some(address.bank);
            if let Some(bits) = self.guest.constant(self.stage, address.bank, address.offset.into())
            {
                return self.b.constant(bits);
            }
        }
        let buffer = self.bank(address.bank);
        if !is_literal {
            self.banks.plain[usize::from(address.bank % 32)] = Some(buffer);
        }
        self.b.uniform(buffer, address.offset.into())
    }

    /// The uniform buffer that stands for a constant buffer.
    pub(super) fn bank(&mut self, bank: u8) -> BufferId {
        if bank >= BANKS {
            self.fault.get_or_insert((
                self.b.address(),
                ErrorKind::Invalid("there are only 18 constant buffers"),
            ));
        }
        *self.banks.declared[usize::from(bank % 32)].get_or_insert_with(|| {
            self.program.add_buffer(Buffer::new(Space::Uniform, Origin::Bank(bank), 0))
        })
    }
}
