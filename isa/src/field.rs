//! Where a value lies in an instruction word.
//!
//! A [`Field`] is constant data. Reading one has no loop, so with the field known at compile time it
//! folds to shifts and masks; the encoder, printer and parser interpret the same data at run time.

/// Marks a reserved encoding in a field's lookup table.
pub(crate) const RESERVED: u8 = u8::MAX;

/// Which variant of a [`Source`](crate::Source), [`Target`](crate::Target) or
/// [`Handle`](crate::Handle) a raw value holds. It sits above the 32 bits of payload.
pub(crate) mod tag {
    pub const REGISTER: u8 = 0;
    pub const CONSTANT: u8 = 1;
    pub const IMMEDIATE: u8 = 2;
    pub const RELATIVE: u8 = 3;

    #[inline]
    pub const fn join(tag: u8, payload: u32) -> u64 {
        (tag as u64) << 32 | payload as u64
    }

    #[inline]
    pub const fn split(raw: u64) -> (u8, u32) {
        ((raw >> 32) as u8, raw as u32)
    }
}

/// How a number in a field is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// Hexadecimal, cut to the field's width.
    Unsigned,
    Signed,
    /// As `Unsigned`, but negated by a minus sign like a register, not by `.NEG`.
    Magnitude,
    Half,
    /// Two halves, the high one first.
    HalfPair,
    Float,
    /// The high word of a double.
    Double,
    /// A mask as letters of `RGBA`.
    Channels,
    /// A mask as letters of `XYZW`.
    Lanes,
    /// A mask as the numbers of its bits: `{2,0}`.
    Set,
    /// The four two-bit operations of `FSWZADD`.
    QuadOperations,
}

/// A run of `width` bits at `from` in the word, and at `to` in the value.
#[derive(Clone, Copy, Debug)]
struct Piece {
    from: u8,
    width: u8,
    to: u8,
}

impl Piece {
    const EMPTY: Self = Self { from: 0, width: 0, to: 0 };

    #[inline]
    const fn ones(self) -> u64 {
        (1 << self.width) - 1
    }

    #[inline]
    const fn gather(self, word: u64) -> u32 {
        ((word >> self.from & self.ones()) << self.to) as u32
    }

    const fn scatter(self, value: u64) -> u64 {
        (value >> self.to & self.ones()) << self.from
    }
}

/// Up to three runs of bits, and the steps that turn them into a raw value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pieces: [Piece; 3],
    /// The bit above the highest piece, in the value.
    width: u8,
    signed: bool,
    table: &'static [u8],
    flip: u8,
    bias: u8,
    excluded: Option<u8>,
    pub tag: u8,
    pub notation: Notation,
}

/// A field that takes no bits and always reads `value`.
pub(crate) const fn fixed(value: u8) -> Field {
    Field {
        pieces: [Piece::EMPTY; 3],
        width: 0,
        signed: false,
        table: &[],
        flip: 0,
        bias: value,
        excluded: None,
        tag: tag::REGISTER,
        notation: Notation::Unsigned,
    }
}

/// The `width` bits from bit `from` up.
pub(crate) const fn bits(from: u8, width: u8) -> Field {
    fixed(0).then(from, width)
}

pub(crate) const fn bit(position: u8) -> Field {
    bits(position, 1)
}

/// Like [`bits`], below `zeros` low bits that the word does not hold.
pub(crate) const fn scaled(zeros: u8, from: u8, width: u8) -> Field {
    fixed(0).skip_to(zeros).then(from, width)
}

impl Field {
    /// Continues the value upwards with another run of bits.
    pub const fn then(mut self, from: u8, width: u8) -> Self {
        let mut free = 0;
        while self.pieces[free].width != 0 {
            free += 1;
        }
        self.pieces[free] = Piece { from, width, to: self.width };
        self.width += width;
        self
    }

    /// Continues the value upwards with the bits of `upper`, which has one run.
    pub const fn and(self, upper: Field) -> Self {
        self.then(upper.pieces[0].from, upper.pieces[0].width)
    }

    /// Leaves zeros in the value up to bit `position`.
    pub const fn skip_to(self, position: u8) -> Self {
        Self { width: position, ..self }
    }

    /// Extends the top bit to 32 bits.
    pub const fn signed(self) -> Self {
        Self { signed: true, notation: Notation::Signed, ..self }
    }

    /// Maps the bits through `table`, where [`RESERVED`] and missing entries are invalid.
    pub const fn through(self, table: &'static [u8]) -> Self {
        Self { table, ..self }
    }

    pub const fn inverted(self) -> Self {
        Self { flip: (1 << self.width) - 1, ..self }
    }

    pub const fn plus(self, bias: u8) -> Self {
        Self { bias, ..self }
    }

    /// Makes one resulting value invalid.
    pub const fn except(self, value: u8) -> Self {
        Self { excluded: Some(value), ..self }
    }

    pub const fn tagged(self, tag: u8) -> Self {
        Self { tag, ..self }
    }

    pub const fn immediate(self) -> Self {
        self.tagged(tag::IMMEDIATE)
    }

    pub const fn written(self, notation: Notation) -> Self {
        Self { notation, ..self }
    }

    /// The largest value of the field's width.
    pub const fn ones(&self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    /// The bits of the word that the field reads.
    pub const fn mask(&self) -> u64 {
        self.scatter(u64::MAX)
    }

    pub const fn scatter(&self, value: u64) -> u64 {
        let [low, middle, high] = self.pieces;
        low.scatter(value) | middle.scatter(value) | high.scatter(value)
    }

    /// The raw value, or `None` for a reserved encoding.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read(&self, word: u64) -> Option<u64> {
        let [low, middle, high] = self.pieces;
        let mut value = self.extend(low.gather(word) | middle.gather(word) | high.gather(word));
        if !self.table.is_empty() {
            value = u32::from(*self.table.get(value as usize).filter(|&&entry| entry != RESERVED)?);
        }
        value = (value ^ u32::from(self.flip)).wrapping_add(u32::from(self.bias));
        match self.excluded {
            Some(excluded) if value == u32::from(excluded) => None,
            _ => Some(tag::join(self.tag, value)),
        }
    }

    /// Sign-extends a value of the field's width, if the field is signed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn extend(&self, value: u32) -> u32 {
        if !self.signed {
            return value;
        }
        let spare = 32 - self.width;
        ((value << spare) as i32 >> spare) as u32
    }

    /// The bits that read as `raw` if any do, or `None` where a table hides the answer.
    pub fn invert(&self, raw: u64) -> Option<u64> {
        let value = (raw as u32).wrapping_sub(u32::from(self.bias)) ^ u32::from(self.flip);
        self.table.is_empty().then(|| self.scatter(u64::from(value)))
    }
}

/// What the printer and the parser know of a field's type.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// A register, or any of the tagged operands.
    Operand,
    Predicate,
    SpecialRegister,
    Number,
    /// An enumeration: each value with its spelling.
    Choice(&'static [(u8, &'static str)]),
}

/// A type that a field can hold.
pub(crate) trait Value: Copy {
    const KIND: Kind;

    fn from_raw(raw: u64) -> Option<Self>;
    fn to_raw(self) -> u64;
}

impl Value for bool {
    const KIND: Kind = Kind::Number;

    #[inline]
    fn from_raw(raw: u64) -> Option<Self> {
        Some(raw != 0)
    }

    #[inline]
    fn to_raw(self) -> u64 {
        self.into()
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            const KIND: Kind = Kind::Number;

            #[inline]
            fn from_raw(raw: u64) -> Option<Self> {
                Some(raw as Self)
            }

            #[inline]
            fn to_raw(self) -> u64 {
                u64::from(self as u32)
            }
        }
    )*};
}

numbers!(u8, u16, u32, i32);
