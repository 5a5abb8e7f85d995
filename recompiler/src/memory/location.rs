//! Places in the host's memory.

use heaviside_ir::{BufferId, Builder, Inst, Op, Type, Value};

use super::Offset;

/// Some bytes of the host's memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub(crate) buffer: BufferId,
    /// From the start of the buffer, or the low word of a device address.
    pub(crate) offset: Offset,
    /// More bytes, which the host has bound before the guest's buffer; absent if there are never any.
    pub(crate) remainder: Value,
    /// The high word of a device address.
    pub(crate) high: Value,
    /// Which of several storage buffers it is in, if a search at run time says so. `buffer` is then any of them.
    pub(crate) choice: Value,
    /// Whether a test has shown that it lies inside its array.
    pub(super) is_inside: bool,
}

impl Location {
    /// A place in an array.
    pub(crate) fn new(buffer: BufferId, offset: Offset) -> Self {
        Self {
            buffer,
            offset,
            remainder: Value::NONE,
            high: Value::NONE,
            choice: Value::NONE,
            is_inside: false,
        }
    }

    /// The place some bytes further on.
    pub(crate) fn displaced(mut self, bytes: i32) -> Self {
        self.offset.displacement = self.offset.displacement.wrapping_add(bytes);
        self
    }

    /// The bytes from the start of what the host has bound.
    pub(crate) fn bound_offset(self, b: &mut Builder) -> Offset {
        let base = self.remainder.present().map(|bytes| b.iadd(self.offset.base, bytes));
        Offset { base: base.unwrap_or(self.offset.base), ..self.offset }
    }

    /// The index of the element that holds the place. Where the guest's offset is a number of whole
    /// elements, the remainder is divided apart from it, once for the whole buffer.
    #[inline(never)]
    pub(super) fn index(self, b: &mut Builder, element_bytes: u32) -> Value {
        if self.remainder == Value::NONE || !self.offset.is_multiple_of(b, element_bytes) {
            return self.bound_offset(b).index(b, element_bytes);
        }
        let shift = b.constant(element_bytes.ilog2());
        let skipped = b.number(Inst::new(Op::UShr, Type::U32, [self.remainder, shift]));
        let index = self.offset.index(b, element_bytes);
        b.iadd(index, skipped)
    }
}
