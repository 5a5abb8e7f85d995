//! What instructions read and write.

use std::fmt;

use crate::field::{Kind, Value, tag};

/// A general register, `R0` to `R254`, or `RZ`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u8);

impl Register {
    /// `RZ`, which reads as zero and discards what is written to it.
    pub const ZERO: Self = Self(u8::MAX);

    /// The register `count` above this one. `RZ` stays `RZ`, and so does anything past the last.
    #[inline]
    #[must_use]
    pub const fn offset(self, count: u8) -> Self {
        Self(self.0.saturating_add(count))
    }

    /// Whether this is `RZ`.
    #[inline]
    pub const fn is_zero(self) -> bool {
        self.0 == Self::ZERO.0
    }
}

/// A predicate register, `P0` to `P6` or `PT`, perhaps negated. Destinations never are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    /// 0 to 6, or 7 for `PT`.
    pub index: u8,
    /// Whether the opposite is meant.
    pub negated: bool,
}

impl Predicate {
    /// `PT`, which reads as true and discards what is written to it.
    pub const TRUE: Self = Self { index: 7, negated: false };
    /// `!PT`.
    pub const FALSE: Self = Self { index: 7, negated: true };
}

impl std::ops::Not for Predicate {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

/// An operand that may come from a register, a constant buffer or the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A register; the first of two for a 64-bit operand.
    Register(Register),
    /// A place in a constant buffer.
    Constant {
        /// The buffer.
        bank: u8,
        /// In bytes.
        offset: u16,
    },
    /// A value, already expanded: a sign-extended integer, a whole float, a packed pair of halves
    /// or the high word of a double. A 64-bit integer operand is this, sign-extended.
    Immediate(u32),
}

/// Where a flow instruction leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// In bytes from the instruction's address + 8.
    Relative(i32),
    /// An address.
    Absolute(u32),
    /// A word of a constant buffer holds it: an address for `JMP`, `JMX` and `JCAL`, and a relative
    /// offset for the others.
    Constant {
        /// The buffer.
        bank: u8,
        /// In bytes.
        offset: u16,
    },
}

/// Where a texture or surface instruction finds its handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    /// In this 32-bit word of the constant buffer that holds handles.
    Bound(u16),
    /// In this register. For textures it is the first of the vector `a` (`TXD`, `TXQ`) or `b`
    /// (the others), whose other members move up by one.
    Bindless(Register),
}

impl Value for Register {
    const KIND: Kind = Kind::Operand;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        u8::try_from(raw).ok().map(Self)
    }

    #[inline]
    fn to_raw(self) -> u64 {
        self.0.into()
    }
}

impl Value for Predicate {
    const KIND: Kind = Kind::Predicate;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        Some(Self { index: raw as u8 & 7, negated: raw & 8 != 0 })
    }

    #[inline]
    fn to_raw(self) -> u64 {
        // An index past `PT` must fit no field, rather than pass for a negation.
        u64::from(self.index & 7) | u64::from(self.negated) << 3 | u64::from(self.index >> 3) << 4
    }
}

impl Value for Source {
    const KIND: Kind = Kind::Operand;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        Some(match tag::split(raw) {
            (tag::REGISTER, index) => Self::Register(Register(index as u8)),
            (tag::CONSTANT, place) => {
                Self::Constant { bank: (place >> 16) as u8, offset: place as u16 }
            }
            (_, value) => Self::Immediate(value),
        })
    }

    #[inline]
    fn to_raw(self) -> u64 {
        match self {
            Self::Register(register) => register.to_raw(),
            Self::Constant { bank, offset } => {
                tag::join(tag::CONSTANT, u32::from(bank) << 16 | u32::from(offset))
            }
            Self::Immediate(value) => tag::join(tag::IMMEDIATE, value),
        }
    }
}

impl Value for Target {
    const KIND: Kind = Kind::Operand;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        match (tag::split(raw).0, Source::from_raw(raw)?) {
            (tag::RELATIVE, _) => Some(Self::Relative(raw as i32)),
            (_, Source::Constant { bank, offset }) => Some(Self::Constant { bank, offset }),
            _ => Some(Self::Absolute(raw as u32)),
        }
    }

    #[inline]
    fn to_raw(self) -> u64 {
        match self {
            Self::Relative(offset) => tag::join(tag::RELATIVE, offset as u32),
            Self::Absolute(address) => Source::Immediate(address).to_raw(),
            Self::Constant { bank, offset } => Source::Constant { bank, offset }.to_raw(),
        }
    }
}

impl Value for Handle {
    const KIND: Kind = Kind::Operand;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        Some(match Source::from_raw(raw)? {
            Source::Register(register) => Self::Bindless(register),
            _ => Self::Bound(raw as u16),
        })
    }

    #[inline]
    fn to_raw(self) -> u64 {
        match self {
            Self::Bound(index) => Source::Immediate(index.into()).to_raw(),
            Self::Bindless(register) => register.to_raw(),
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() { out.write_str("RZ") } else { write!(out, "R{}", self.0) }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let not = if self.negated { "!" } else { "" };
        if self.index == Self::TRUE.index {
            write!(out, "{not}PT")
        } else {
            write!(out, "{not}P{}", self.index)
        }
    }
}
