//! GLSL's types. Unlike the IR's, they tell signed integers from unsigned ones.

use heaviside_ir::{ComponentType, Type};

use crate::text::Word;

/// The type of a component. The first three are the words, the only ones that form vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Uint,
    Int,
    Float,
    Void,
    Bool,
    Uint8,
    Uint16,
    Uint64,
    Int64,
    Half,
    Double,
}

impl From<ComponentType> for Scalar {
    fn from(component_type: ComponentType) -> Self {
        match component_type {
            ComponentType::Float => Self::Float,
            ComponentType::Uint => Self::Uint,
            ComponentType::Sint => Self::Int,
        }
    }
}

/// A scalar or a vector. It is one byte, since every operand's is compared with the one wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty(u8);

impl Default for Ty {
    fn default() -> Self {
        Self::FLOAT
    }
}

impl Ty {
    pub const UINT: Self = Self::new(Scalar::Uint, 1);
    pub const INT: Self = Self::new(Scalar::Int, 1);
    pub const FLOAT: Self = Self::new(Scalar::Float, 1);
    pub const BOOL: Self = Self::new(Scalar::Bool, 1);

    #[inline]
    pub const fn new(scalar: Scalar, components: usize) -> Self {
        Self((scalar as u8) << 2 | (components as u8 - 1))
    }

    #[inline]
    pub const fn scalar(self) -> Scalar {
        use Scalar::*;
        match self.0 >> 2 {
            0 => Uint,
            1 => Int,
            2 => Float,
            3 => Void,
            4 => Bool,
            5 => Uint8,
            6 => Uint16,
            7 => Uint64,
            8 => Int64,
            9 => Half,
            _ => Double,
        }
    }

    /// Whether its components are of this type.
    #[inline]
    pub const fn is(self, scalar: Scalar) -> bool {
        self.0 >> 2 == scalar as u8
    }

    #[inline]
    pub const fn components(self) -> u8 {
        (self.0 & 3) + 1
    }

    /// The IR's type, with integers taken as unsigned.
    #[inline]
    pub fn of(ty: Type) -> Self {
        const TYPES: [Ty; Type::ALL.len()] = {
            let mut types = [Ty::UINT; Type::ALL.len()];
            let mut index = 0;
            while index < types.len() {
                let scalar = match Type::ALL[index].component() {
                    Type::F32 => Scalar::Float,
                    Type::Void => Scalar::Void,
                    Type::Bool => Scalar::Bool,
                    Type::U8 => Scalar::Uint8,
                    Type::U16 => Scalar::Uint16,
                    Type::U64 => Scalar::Uint64,
                    Type::F16 => Scalar::Half,
                    Type::F64 => Scalar::Double,
                    _ => Scalar::Uint,
                };
                types[index] = Ty::new(scalar, Type::ALL[index].components());
                index += 1;
            }
            types
        };
        TYPES[ty as usize]
    }

    /// As many components of another type.
    #[inline]
    pub const fn with(self, scalar: Scalar) -> Self {
        Self((scalar as u8) << 2 | self.0 & 3)
    }

    #[inline]
    pub const fn component(self) -> Self {
        Self(self.0 & !3)
    }

    #[inline]
    pub const fn is_words(self) -> bool {
        self.0 >> 2 <= Scalar::Float as u8
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        self.is(Scalar::Int) || self.is(Scalar::Int64)
    }

    /// The same bits as floats, if they are words.
    #[inline]
    pub const fn float(self) -> Self {
        if self.is_words() { self.with(Scalar::Float) } else { self }
    }

    /// The same bits as signed integers, where there are such.
    #[inline]
    pub const fn signed(self) -> Self {
        self.integer(Scalar::Int, Scalar::Int64)
    }

    /// The same bits as unsigned integers, where there are such.
    #[inline]
    pub const fn unsigned(self) -> Self {
        self.integer(Scalar::Uint, Scalar::Uint64)
    }

    #[inline(always)]
    const fn integer(self, word: Scalar, long: Scalar) -> Self {
        if self.is_words() {
            return self.with(word);
        }
        std::hint::cold_path();
        if self.is(Scalar::Uint64) || self.is(Scalar::Int64) { self.with(long) } else { self }
    }

    #[inline]
    pub fn name(self) -> &'static Word<16> {
        &SPELLINGS[usize::from(self.0) % SPELLINGS.len()].0
    }

    /// The letter that starts the names of variables of this type.
    #[inline]
    pub fn initial(self) -> u8 {
        SPELLINGS[usize::from(self.0) % SPELLINGS.len()].1
    }
}

/// The name and the initial of each type.
static SPELLINGS: [(Word<16>, u8); 64] = {
    const NAMES: [(&[&str], u8); 11] = [
        (&["uint", "uvec2", "uvec3", "uvec4"], b'u'),
        (&["int", "ivec2", "ivec3", "ivec4"], b'i'),
        (&["float", "vec2", "vec3", "vec4"], b'f'),
        (&["void"], b'_'),
        (&["bool"], b'b'),
        (&["uint8_t"], b'u'),
        (&["uint16_t"], b'u'),
        (&["uint64_t"], b'u'),
        (&["int64_t"], b'i'),
        (&["float16_t"], b'h'),
        (&["double"], b'd'),
    ];
    let mut spellings = [(Word::new(b""), 0); 64];
    let mut index = 0;
    while index < 4 * NAMES.len() {
        let ((names, initial), extra) = (NAMES[index / 4], index % 4);
        if extra < names.len() {
            spellings[index] =
                (Word::new(names[extra].as_bytes()), if extra == 0 { initial } else { b'v' });
        }
        index += 1;
    }
    spellings
};
