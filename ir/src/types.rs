//! The types of values.

use serde::{Deserialize, Serialize};

/// The type of a value.
///
/// Guest registers are untyped, so `U32` and `F32` are both *words*, and an operand may be either:
/// the operation decides how the bits are read, and a back end casts where the two disagree.
/// The same holds for word vectors of one length. There is no cast instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Type {
    U32,
    F32,
    U32x2,
    F32x2,
    U32x3,
    F32x3,
    U32x4,
    F32x4,
    Void,
    Bool,
    /// Only loaded, stored and converted.
    U8,
    /// Only loaded, stored and converted.
    U16,
    U64,
    F16,
    F64,
}

impl Type {
    /// Every type, in the order of its discriminant.
    pub const ALL: [Self; 15] = {
        use Type::*;
        [U32, F32, U32x2, F32x2, U32x3, F32x3, U32x4, F32x4, Void, Bool, U8, U16, U64, F16, F64]
    };

    /// A word, or a vector of two to four, as integers.
    pub const fn words(count: usize) -> Self {
        match count {
            1 => Self::U32,
            2 => Self::U32x2,
            3 => Self::U32x3,
            _ => Self::U32x4,
        }
    }

    /// Whether this is a word or a vector of words.
    #[inline]
    pub const fn is_words(self) -> bool {
        (self as u8) < Self::Void as u8
    }

    /// Whether the components are floating-point numbers.
    #[inline]
    pub const fn is_float(self) -> bool {
        if self.is_words() { self as u8 & 1 == 1 } else { matches!(self, Self::F16 | Self::F64) }
    }

    /// The same words read as floats; other types are unchanged.
    #[inline]
    pub const fn as_float(self) -> Self {
        if self.is_words() { Self::ALL[(self as usize & 7) | 1] } else { self }
    }

    /// The same words read as integers; other types are unchanged.
    #[inline]
    pub const fn as_integer(self) -> Self {
        if self.is_words() { Self::ALL[self as usize & 6] } else { self }
    }

    /// The number of components: 1 for a scalar.
    #[inline]
    pub const fn components(self) -> usize {
        if self.is_words() { self as usize / 2 + 1 } else { 1 }
    }

    /// The type of one component.
    #[inline]
    pub const fn component(self) -> Self {
        if self.is_words() { Self::ALL[self as usize & 1] } else { self }
    }

    /// The size in memory; 0 for types that cannot be stored.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Void | Self::Bool => 0,
            Self::U8 => 1,
            Self::U16 | Self::F16 => 2,
            Self::U64 | Self::F64 => 8,
            _ => 4 * self.components() as u32,
        }
    }
}

/// A set of types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeSet(u16);

impl TypeSet {
    /// Adds a type.
    #[inline]
    pub fn insert(&mut self, ty: Type) {
        self.0 |= 1 << ty as u8;
    }

    /// Whether the type is in the set.
    #[inline]
    pub fn contains(self, ty: Type) -> bool {
        self.0 >> ty as u8 & 1 == 1
    }

    /// The members, in the order of [`Type::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Type> {
        Type::ALL.into_iter().filter(move |&ty| self.contains(ty))
    }
}

/// How the 32-bit components of an attribute, a target or a texel are declared to the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ComponentType {
    /// Floating point, normalised formats included.
    #[default]
    Float,
    /// Unsigned integer.
    Uint,
    /// Signed integer. The IR sees the bits as `U32`.
    Sint,
}

impl ComponentType {
    /// The IR type of `count` such components.
    pub const fn ir_type(self, count: usize) -> Type {
        match self {
            Self::Float => Type::words(count).as_float(),
            Self::Uint | Self::Sint => Type::words(count),
        }
    }
}
