//! What can be asked of an operation.

mod set;
mod table;

pub use self::set::OpSet;
pub use self::table::Op;
use self::table::{SAMPLING, SHAPES, SIGNATURES};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    has_list: bool,
    reads: [Read; 3],
}

const fn shape(behaviour: Behaviour, reads: &[Read], has_list: bool) -> Shape {
    let mut shape = Shape { behaviour, inline_operands: 0, has_list, reads: [Read::Any; 3] };
    while !has_list && (shape.inline_operands as usize) < reads.len() {
        shape.reads[shape.inline_operands as usize] = reads[shape.inline_operands as usize];
        shape.inline_operands += 1;
    }
    shape
}

impl Op {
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
        SHAPES[self as usize].has_list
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
    pub fn is_texture_access(self) -> bool {
        self.signature().reads.len() == SAMPLING.len()
    }
}
