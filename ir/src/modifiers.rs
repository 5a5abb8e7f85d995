//! The typed views of an instruction's `aux` field, immediates and operand lists.

use bitflags::bitflags;

use crate::{Value, VariableId};

/// The direction in which an inexact result is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearest, ties to even.
    #[default]
    Nearest,
    /// Towards minus infinity.
    Down,
    /// Towards plus infinity.
    Up,
    /// Towards zero.
    Zero,
}

bitflags! {
    /// The guarantees that a float operation carries.
    ///
    /// Lowering makes all but `PRECISE` hold by other means, so a back end reads only that.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FloatMode: u16 {
        /// Never contracted or reassociated.
        const PRECISE = 1;
        /// Denormal operands and results count as zero. In a conversion, only those of 32 bits do.
        const FLUSH = 1 << 1;
        /// A comparison must tell denormal operands from zero, with or without exact floats.
        const KEEP_DENORMALS = 1 << 2;
        /// Rounds down; with `ROUND_UP`, towards zero.
        const ROUND_DOWN = 1 << 3;
        /// Rounds up; with `ROUND_DOWN`, towards zero.
        const ROUND_UP = 1 << 4;
    }
}

impl FloatMode {
    /// The mode that only rounds in that direction.
    pub const fn from_rounding(rounding: Rounding) -> Self {
        Self::from_bits_retain((rounding as u16) << 3)
    }

    /// The direction of rounding.
    pub const fn rounding(self) -> Rounding {
        use Rounding::*;
        [Nearest, Down, Up, Zero][self.bits() as usize >> 3 & 3]
    }
}

bitflags! {
    /// The outcomes of comparing two floats for which [`Op::FCompare`](crate::Op::FCompare) is true.
    ///
    /// The builder folds the empty and the full set, and spells tests of `UNORDERED` alone with
    /// [`Op::IsNan`](crate::Op::IsNan), so a back end sees the twelve usual comparisons.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Relations: u16 {
        /// The first is less.
        const LESS = 1 << 8;
        /// They are equal.
        const EQUAL = 1 << 9;
        /// The first is greater.
        const GREATER = 1 << 10;
        /// One is NaN.
        const UNORDERED = 1 << 11;
    }
}

/// The read-modify-write of an atomic operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after the operation that it applies")]
pub enum Atomic {
    IAdd,
    UMin,
    UMax,
    SMin,
    SMax,
    BitAnd,
    BitOr,
    BitXor,
    Exchange,
    FAdd,
}

impl Atomic {
    /// Every kind; an instruction's immediate is an index into this.
    pub const ALL: [Self; 10] = {
        use Atomic::*;
        [IAdd, UMin, UMax, SMin, SMax, BitAnd, BitOr, BitXor, Exchange, FAdd]
    };
}

/// Who sees the order that a fence imposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryScope {
    /// The other invocations of the workgroup.
    Workgroup,
    /// Every invocation on the device.
    Device,
}

impl MemoryScope {
    /// Every scope; a fence's `aux` is an index into this.
    pub const ALL: [Self; 2] = [Self::Workgroup, Self::Device];
}

/// An interface variable, or one component of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The variable.
    pub variable: VariableId,
    /// The component, or `None` for the whole scalar or vector.
    pub component: Option<u8>,
}

impl Place {
    /// The whole of a variable.
    pub const fn whole(variable: VariableId) -> Self {
        Self { variable, component: None }
    }

    /// Packs the place into an instruction's `aux`.
    #[inline]
    pub fn to_aux(self) -> u16 {
        self.variable.0 << 3 | self.component.map_or(0, |component| 4 | u16::from(component))
    }

    /// Unpacks an instruction's `aux`.
    #[inline]
    pub fn from_aux(aux: u16) -> Self {
        Self { variable: VariableId(aux >> 3), component: (aux & 4 != 0).then_some(aux as u8 & 3) }
    }
}

/// The operand list of every texture and image operation. An absent one is [`Value::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextureOperands {
    /// Which element of an array of textures; it need not be uniform.
    pub element: Value,
    /// Which element of the texture's separate array of samplers.
    pub sampler_element: Value,
    /// A word or a vector, the layer last. A cube image has three, the last being `6 * layer + face`.
    pub coordinates: Value,
    /// The level, the bias or the sample number.
    pub level: Value,
    /// The depth reference of a sample or gather; the value written by a store or atomic.
    pub reference_or_value: Value,
    /// The texel offset. Only a gather's may be other than constants.
    pub offset: Value,
    /// The gradient along x; the comparator of a compare-and-swap.
    pub dx_or_comparator: Value,
    /// The gradient along y.
    pub dy: Value,
}

impl TextureOperands {
    /// Where `offset` stands in the list.
    pub(crate) const OFFSET_POSITION: usize = 5;

    /// The operands in the order of the list.
    pub fn to_list(self) -> [Value; 8] {
        [
            self.element,
            self.sampler_element,
            self.coordinates,
            self.level,
            self.reference_or_value,
            self.offset,
            self.dx_or_comparator,
            self.dy,
        ]
    }

    /// Names the operands of a list; missing ones are absent.
    pub fn from_list(list: &[Value]) -> Self {
        let at = |position: usize| list.get(position).copied().unwrap_or_default();
        Self {
            element: at(0),
            sampler_element: at(1),
            coordinates: at(2),
            level: at(3),
            reference_or_value: at(4),
            offset: at(5),
            dx_or_comparator: at(6),
            dy: at(7),
        }
    }
}
