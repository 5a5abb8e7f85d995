//! What can be asked of an operation.

mod set;
mod table;

pub use self::set::OpSet;
pub use self::table::Op;
use self::table::{SHAPES, SIGNATURES};

/// How an operation reads an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Read {
    /// Words are read as unsigned integers; `U8`, `U16` and `U64` as they are.
    Int,
    /// As `Int`, in two's complement. SPIR-V needs no cast for it, but GLSL does.
    Signed,
    /// Words are read as floats; `F16` and `F64` as they are.
    Float,
    /// A `Bool`.
    Bool,
    /// As the instruction's own type.
    Same,
    /// As a component of the instruction's own type.
    Component,
    /// As whatever type the value has.
    Any,
}

/// What an operation does besides giving a result, which decides how it may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Behaviour {
    /// Belongs to no scope and costs nothing where it stands.
    Constant,
    /// The result depends on the operands alone.
    Pure,
    /// Reads state that can change, or is too costly to run speculatively.
    Reads,
    /// The result depends on which lanes run it: never moved, nor merged with its like.
    Convergent,
    /// A phi, or a marker that opens, divides or closes a construct.
    Structure,
    /// Has an effect, so it stays even when its result is unused.
    Effect,
    /// Ends an arm: nothing follows before the next marker.
    Terminator,
}

impl Behaviour {
    /// Whether the result depends on nothing but the operands, if it has any.
    #[inline]
    pub const fn is_pure(self) -> bool {
        matches!(self, Self::Constant | Self::Pure)
    }
}

/// Where an operation keeps its operands.
#[derive(Clone, Copy)]
enum Layout {
    Inline,
    List,
    /// In a list that [`TextureOperands`](crate::TextureOperands) names.
    TextureList,
}

/// The static description of an operation.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The name in the text form, in the case of the variant.
    pub name: &'static str,
    /// How each operand is read. In a list, the last entry repeats.
    pub reads: &'static [Read],
}

/// The properties that sweeps ask of every instruction, packed for one load.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Shape {
    behaviour: Behaviour,
    inline_operands: u8,
    layout: Layout,
    reads: [Read; 3],
}

const fn shape(behaviour: Behaviour, reads: &[Read], layout: Layout) -> Shape {
    let mut shape = Shape { behaviour, inline_operands: 0, layout, reads: [Read::Any; 3] };
    while matches!(layout, Layout::Inline) && (shape.inline_operands as usize) < reads.len() {
        shape.reads[shape.inline_operands as usize] = reads[shape.inline_operands as usize];
        shape.inline_operands += 1;
    }
    shape
}

impl Op {
    /// The operations that stand for something of the guest's, and that passes must replace.
    pub const GUEST_ONLY: &[Self] = &[
        Self::WarpLane,
        Self::WarpBallot,
        Self::WarpShuffle,
        Self::QuadShuffle,
        Self::IsHelper,
        Self::GlobalLoad,
        Self::GlobalUpdate,
        Self::ImageUpdate,
        Self::LoadAttribute,
        Self::LoadAttributeAt,
        Self::InterpolateAttribute,
        Self::ReadBackAttribute,
        Self::StoreAttribute,
    ];

    /// The name and the operands.
    #[inline]
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// How it may be moved.
    #[inline]
    pub const fn behaviour(self) -> Behaviour {
        SHAPES[self as usize].behaviour
    }

    /// Whether its operands are in the function's list pool.
    #[inline]
    pub const fn has_list(self) -> bool {
        !matches!(SHAPES[self as usize].layout, Layout::Inline)
    }

    /// How many of an instruction's arguments are operands: none if it has a list.
    #[inline]
    pub const fn inline_operands(self) -> usize {
        SHAPES[self as usize].inline_operands as usize
    }

    /// How each inline operand is read.
    #[inline]
    pub const fn inline_reads(self) -> [Read; 3] {
        SHAPES[self as usize].reads
    }

    /// How the operand at `position` is read.
    #[inline]
    pub fn read(self, position: usize) -> Read {
        let reads = self.signature().reads;
        reads.get(position).or(reads.last()).copied().unwrap_or(Read::Any)
    }

    /// Whether `aux` names a texture or an image, and the list is [`TextureOperands`](crate::TextureOperands).
    #[inline]
    pub const fn is_texture_access(self) -> bool {
        matches!(SHAPES[self as usize].layout, Layout::TextureList)
    }

    /// Whether it compares two integers.
    #[inline]
    pub const fn is_integer_comparison(self) -> bool {
        matches!(self, Self::IEq | Self::INe | Self::ULt | Self::ULe | Self::SLt | Self::SLe)
    }

    /// Whether it computes with integers or booleans alone.
    #[inline]
    pub const fn is_integer_or_boolean(self) -> bool {
        use Op::*;
        self.is_integer_comparison()
            || matches!(self, Not | And | Or | Xor)
            || matches!(self, IAdd | ISub | IMul | UMulHigh | SMulHigh | UDiv | URem | INeg | SAbs)
            || matches!(self, UMin | UMax | SMin | SMax)
            || matches!(self, BitNot | BitAnd | BitOr | BitXor | Shl | UShr | SShr)
            || matches!(self, UField | SField | InsertField | BitReverse | BitCount)
            || matches!(self, UHighestBit | SHighestBit | LowestBit)
    }
}
