//! What an instruction's `aux` field refers to.

use crate::{Inst, Op, Read, Type};

/// The meaning of an operation's `aux` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Buffer,
    Place,
    Texture,
    Helper,
    /// A word of the guest's attribute space.
    Attribute,
    /// A float mode, and for a comparison its relations.
    FloatFlags,
    /// A plain number, or nothing.
    Number,
}

impl Op {
    pub(crate) fn subject(self) -> Subject {
        use Op::*;
        match self {
            Uniform | Load | BufferWords | Store | Atomic | CompareSwap => Subject::Buffer,
            LoadInput | LoadOutput | StoreOutput => Subject::Place,
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => Subject::Place,
            LoadAttribute | LoadAttributeAt | InterpolateAttribute | ReadBackAttribute
            | StoreAttribute => Subject::Attribute,
            Call | Perform => Subject::Helper,
            UnsignedToFloat | SignedToFloat => Subject::FloatFlags,
            _ if self.is_texture_access() => Subject::Texture,
            _ if self.read(0) == Read::Float => Subject::FloatFlags,
            _ => Subject::Number,
        }
    }
}

impl Inst {
    /// Whether other instructions can use it as an operand.
    pub fn has_result(&self) -> bool {
        self.ty != Type::Void
            && !matches!(
                self.op,
                Op::Store | Op::StoreOutput | Op::StoreAttribute | Op::ImageStore | Op::Return
            )
    }
}
