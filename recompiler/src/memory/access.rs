//! What a guest instruction does to memory, wherever that lies.

use heaviside_ir::{Builder, Inst, Op, Type, Value};
use strum::FromRepr;

use super::{NO_WORDS, Words};

/// What is done to the bytes. Those from `Add` on are atomic, and give the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
pub(crate) enum Action {
    Load,
    /// Extends a byte or a short with its sign.
    LoadSigned,
    Store,
    Add,
    UnsignedMin,
    UnsignedMax,
    SignedMin,
    SignedMax,
    And,
    Or,
    Xor,
    Exchange,
    /// Takes the comparator's words, then the new value's.
    CompareSwap,
    /// Counts up, and to zero from the operand.
    Increment,
    /// Counts down, and to the operand from zero.
    Decrement,
    AddFloat,
    AddHalves,
    MinHalves,
    MaxHalves,
}

/// How far an access must go past the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
pub(crate) enum Caching {
    Any,
    /// To the level that all invocations share.
    Coherent,
    /// As far, and every time.
    Volatile,
}

/// One access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub(crate) action: Action,
    /// 1, 2, 4, 8 or 16. The address is rounded down to a multiple.
    pub(crate) bytes: u32,
    pub(crate) caching: Caching,
}

impl Access {
    /// The registers that one value of this width fills.
    pub(crate) const fn words(self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    pub(crate) const fn is_load(self) -> bool {
        matches!(self.action, Action::Load | Action::LoadSigned)
    }

    pub(crate) const fn is_atomic(self) -> bool {
        self.action as u8 >= Action::Add as u8
    }

    /// The words that it takes.
    pub(crate) const fn operand_words(self) -> usize {
        match self.action {
            Action::Load | Action::LoadSigned => 0,
            Action::CompareSwap => 2 * self.words(),
            _ => self.words(),
        }
    }

    /// The words that it gives.
    pub(crate) const fn result_words(self) -> usize {
        if matches!(self.action, Action::Store) { 0 } else { self.words() }
    }

    /// Adds the access as an [`Op::GlobalLoad`] or an [`Op::GlobalUpdate`], for a pass to place.
    pub(crate) fn defer(
        self,
        b: &mut Builder,
        address: [Value; 2],
        displacement: i32,
        data: Words,
    ) -> Words {
        let op = if self.is_load() { Op::GlobalLoad } else { Op::GlobalUpdate };
        let count = self.result_words();
        let ty = if count == 0 { Type::Void } else { Type::words(count) };
        let operands = address.into_iter().chain(data.into_iter().take(self.operand_words()));
        let aux = self.action as u16 | (self.bytes as u16) << 5 | (self.caching as u16) << 10;
        let inst = b.with_list(op, ty, operands).with_aux(aux).with_immediate(displacement as u32);
        let result = b.push(inst);
        first_words(count, |word| b.extract(result, word))
    }

    /// The access of an instruction that [`Access::defer`] added.
    pub(crate) fn deferred(inst: &Inst) -> Option<Self> {
        if !matches!(inst.op, Op::GlobalLoad | Op::GlobalUpdate) {
            return None;
        }
        let aux = usize::from(inst.aux);
        Some(Self {
            action: Action::from_repr(aux & 31)?,
            bytes: (aux >> 5 & 31) as u32,
            caching: Caching::from_repr(aux >> 10)?,
        })
    }
}

/// The words that `word` gives for the positions below `count`.
#[inline(always)]
pub(crate) fn first_words(count: usize, mut word: impl FnMut(usize) -> Value) -> Words {
    let mut words = NO_WORDS;
    for (position, slot) in words.iter_mut().enumerate().take(count) {
        *slot = word(position);
    }
    words
}
