//! What a guest instruction does to memory, wherever that lies.

use strum::FromRepr;

use crate::{Builder, Inst, Op, Type, Value};

/// What is done to the bytes. Those from `Add` on are atomic, and give the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
pub enum GuestAction {
    /// Reads them. A byte or a short is extended with zeros.
    Load,
    /// Extends a byte or a short with its sign.
    LoadSigned,
    /// Writes them.
    Store,
    /// Drops them from the caches, so that later loads see what others wrote. It has no operand or result.
    Invalidate,
    /// Wrapping addition.
    Add,
    /// Unsigned minimum.
    UnsignedMin,
    /// Unsigned maximum.
    UnsignedMax,
    /// Signed minimum.
    SignedMin,
    /// Signed maximum.
    SignedMax,
    /// Bitwise conjunction.
    And,
    /// Bitwise disjunction.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Writes the operand.
    Exchange,
    /// Takes the comparator's words, then the new value's.
    CompareSwap,
    /// Counts up, and to zero from the operand.
    Increment,
    /// Counts down, and to the operand from zero.
    Decrement,
    /// Adds a float, flushing denormals.
    AddFloat,
    /// Adds each of two halves.
    AddHalves,
    /// The minimum of each of two halves.
    MinHalves,
    /// The maximum of each of two halves.
    MaxHalves,
}

/// How far an access must go past the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
pub enum Caching {
    /// Any cache may serve it.
    Any,
    /// To the level that all invocations share.
    Coherent,
    /// As far, and every time.
    Volatile,
}

/// One access to the guest's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GuestAccess {
    /// What it does.
    pub action: GuestAction,
    /// 1, 2, 4, 8 or 16. The address is rounded down to a multiple.
    pub bytes: u32,
    /// Which caches it passes.
    pub caching: Caching,
}

impl GuestAccess {
    /// The registers that one value of this width fills.
    pub const fn words(self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    /// Whether it only reads.
    pub const fn is_load(self) -> bool {
        matches!(self.action, GuestAction::Load | GuestAction::LoadSigned)
    }

    /// Whether it reads and writes in one step.
    pub const fn is_atomic(self) -> bool {
        !self.is_load() && !matches!(self.action, GuestAction::Store | GuestAction::Invalidate)
    }

    /// The words that it takes.
    pub const fn operand_words(self) -> usize {
        match self.action {
            GuestAction::Load | GuestAction::LoadSigned | GuestAction::Invalidate => 0,
            GuestAction::CompareSwap => 2 * self.words(),
            _ => self.words(),
        }
    }

    /// The words that it gives.
    pub const fn result_words(self) -> usize {
        if matches!(self.action, GuestAction::Store | GuestAction::Invalidate) {
            0
        } else {
            self.words()
        }
    }

    /// Adds the access as an [`Op::GlobalLoad`] or an [`Op::GlobalUpdate`], for a pass to place.
    /// The address and the data have their lowest word first, and so has the result.
    pub fn defer(
        self,
        b: &mut Builder,
        address: [Value; 2],
        displacement: i32,
        data: [Value; 4],
    ) -> [Value; 4] {
        let op = if self.is_load() { Op::GlobalLoad } else { Op::GlobalUpdate };
        let count = self.result_words();
        let ty = if count == 0 { Type::Void } else { Type::words(count) };
        let operands = address.into_iter().chain(data.into_iter().take(self.operand_words()));
        let aux = self.action as u16 | (self.bytes as u16) << 5 | (self.caching as u16) << 10;
        let inst = b.with_list(op, ty, operands).with_aux(aux).with_immediate(displacement as u32);
        let result = b.push(inst);
        std::array::from_fn(|word| if word < count { b.extract(result, word) } else { Value::NONE })
    }

    /// The access of an instruction that [`GuestAccess::defer`] added.
    pub fn deferred(inst: &Inst) -> Option<Self> {
        if !matches!(inst.op, Op::GlobalLoad | Op::GlobalUpdate) {
            return None;
        }
        let aux = usize::from(inst.aux);
        Some(Self {
            action: GuestAction::from_repr(aux & 31)?,
            bytes: (aux >> 5 & 31) as u32,
            caching: Caching::from_repr(aux >> 10)?,
        })
    }
}
