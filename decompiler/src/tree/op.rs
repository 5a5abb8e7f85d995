//! The operations and the types of nodes.

use super::{Function, GlobalId};

/// What the components of a value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Void,
    /// A sampler or an image.
    Opaque,
    Bool,
    /// 32 bits. Operations say whether they are signed, and the printer chooses `int` or `uint`.
    Int,
    Float,
    /// 64 bits.
    Long,
    Double,
}

impl Kind {
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty {
    pub(crate) kind: Kind,
    /// The components of a vector, or of a matrix's column.
    pub(crate) lanes: u8,
    /// 1 for all but a matrix.
    pub(crate) columns: u8,
}

impl Ty {
    pub(crate) const VOID: Self = Self::new(Kind::Void, 1);
    pub(crate) const BOOL: Self = Self::new(Kind::Bool, 1);
    pub(crate) const INT: Self = Self::new(Kind::Int, 1);
    pub(crate) const FLOAT: Self = Self::new(Kind::Float, 1);

    pub(crate) const fn new(kind: Kind, lanes: usize) -> Self {
        Self { kind, lanes: lanes as u8, columns: 1 }
    }

    pub(crate) const fn with_lanes(self, lanes: usize) -> Self {
        Self::new(self.kind, lanes)
    }

    pub(crate) const fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) const fn width(self) -> usize {
        self.lanes as usize
    }
}

/// How integers are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    /// It makes no difference, or is still open.
    Either,
    Signed,
    Unsigned,
}

/// A comparison. All but `NotEqual` are false for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Less,
    LessEqual,
    Equal,
    NotEqual,
    GreaterEqual,
    Greater,
}

impl Relation {
    const ALL: [Self; 6] = {
        use Relation::*;
        [Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater]
    };

    /// What holds of two numbers when this does not.
    pub(crate) fn opposite(self) -> Self {
        Self::ALL[[4, 5, 3, 2, 0, 1][self as usize]]
    }

    /// The same test with its operands exchanged.
    pub(crate) fn mirrored(self) -> Self {
        Self::ALL[[5, 4, 2, 3, 1, 0][self as usize]]
    }
}

/// A value that is assigned on each way to one point of the control flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    /// The epoch that starts at that point.
    pub(crate) epoch: u32,
    pub(crate) number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The bits of a scalar.
    Constant(u64),
    /// Integers that GLSL wants as a constant expression, such as a texel offset.
    Literal([i8; 3]),
    /// A stretch of code without a branch or an effect.
    Epoch(u32),
    Variable(Variable),
    /// The routine and the position.
    Parameter(u32, u32),
    /// Runs from 0 to `count - 1` in the series with this number.
    Counter {
        series: u32,
        count: u32,
    },
    /// Indices: reads a global.
    Read(GlobalId),
    /// Indices: a global as the target of a store or an atomic operation.
    Place(GlobalId),
    /// Index: four words of a constant buffer, until that has been given members.
    Row(u8),
    /// The components with these numbers.
    Swizzle([u8; 4]),
    /// Vector or matrix, index: a component or a column.
    Element,
    /// A vector from scalars and shorter vectors.
    Construct,
    /// A vector with the scalar in every component.
    Splat,
    /// A matrix from its columns, or from the upper left of a larger matrix.
    Matrix,
    /// A product of a matrix and a vector, in either order.
    Transform,
    /// The sum of two or more terms.
    Add,
    /// The product of two or more factors.
    Mul,
    Negate,
    Reciprocal,
    Quotient(Sign),
    Remainder,
    ShiftLeft,
    ShiftRight(Sign),
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    Compare(Relation, Sign),
    Not,
    And,
    Or,
    /// Condition, value if true, value if false.
    Select,
    /// The same number in another kind. The sign is that of whichever side is an integer.
    Convert(Sign),
    /// The same bits in another kind.
    Bitcast,
    Function(Function),
    /// Calls the routine with this number.
    Call(u32),
    /// Start, counter, term: the start plus the term for each value of the counter.
    Series,
}

impl Op {
    /// Whether each component of the result comes from the same component of the operands.
    pub(crate) fn is_lanewise(self) -> bool {
        use Op::*;
        match self {
            Function(function) => function.is_lanewise(),
            Add | Mul | Negate | Reciprocal | Quotient(_) | Remainder | ShiftLeft => true,
            ShiftRight(_) | BitAnd | BitOr | BitXor | BitNot | Compare(..) | Not | Select => true,
            Convert(_) | Bitcast => true,
            _ => false,
        }
    }

    pub(crate) fn is_commutative(self) -> bool {
        use Function::*;
        matches!(self, Self::Add | Self::Mul | Self::BitAnd | Self::BitOr | Self::BitXor)
            || matches!(self, Self::Function(Min | Max | SMin | SMax | UMin | UMax))
    }

    /// Whether it is so slight that it is written out wherever it is used, and never named.
    pub(crate) fn is_slight(self) -> bool {
        matches!(
            self,
            Self::Swizzle(_) | Self::Splat | Self::Negate | Self::Reciprocal | Self::Place(_)
        )
    }
}

impl From<Function> for Op {
    fn from(function: Function) -> Self {
        Self::Function(function)
    }
}
