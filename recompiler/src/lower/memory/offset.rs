//! From offsets in bytes to the indices of elements.

use heaviside_ir::{Builder, Function, Inst, Op, Type, Value};

/// Constants up to this size move from a base into its displacement. Either way the base stays a
/// small signed number when the sum is in range, so an arithmetic shift divides it exactly.
const LARGEST_DISPLACEMENT: u32 = 1 << 24;

/// An offset in bytes. The constant stays apart, so that neighbouring accesses share one index.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offset {
    pub(crate) base: Value,
    pub(crate) displacement: i32,
}

impl Offset {
    pub(crate) fn new(b: &Builder, base: Value, displacement: i32) -> Self {
        let split = match b.as_constant(base) {
            Some(constant) => Some((Builder::ZERO, constant)),
            None => b
                .as_binary_with_constant(base, Op::IAdd)
                .filter(|&(_, constant)| (constant as i32).unsigned_abs() <= LARGEST_DISPLACEMENT),
        };
        let (base, constant) = split.unwrap_or((base, 0));
        Self { base, displacement: displacement.wrapping_add(constant as i32) }
    }

    /// The offset, if it is a constant.
    pub(crate) fn as_constant(self) -> Option<u32> {
        (self.base == Builder::ZERO).then_some(self.displacement as u32)
    }

    /// The offset as one word.
    pub(crate) fn sum(self, b: &mut Builder) -> Value {
        b.iadd_imm(self.base, self.displacement as u32)
    }

    /// The offset, some run-time number of bytes further on.
    pub(super) fn moved(self, b: &mut Builder, bytes: Value) -> Self {
        Self { base: b.iadd(self.base, bytes), ..self }
    }

    /// Whether [`Offset::within`] is a constant for elements of this size.
    pub(crate) fn has_fixed_place_within(self, b: &Builder, element_bytes: u32) -> bool {
        self.base == Builder::ZERO || b.low_zero_bits(self.base) >= element_bytes.ilog2()
    }

    /// The bytes from the start of its element to a value of `value_bytes` at this offset.
    pub(crate) fn within(self, b: &mut Builder, element_bytes: u32, value_bytes: u32) -> Value {
        let mask = element_bytes - value_bytes;
        if self.has_fixed_place_within(b, element_bytes) {
            return b.constant(self.displacement as u32 & mask);
        }
        let sum = self.sum(b);
        b.bit_and_imm(sum, mask)
    }

    /// The index of the element that holds the offset. A negative one gives an index past any array.
    pub(crate) fn index(self, b: &mut Builder, element_bytes: u32) -> Value {
        self.divide(b, element_bytes, false)
    }

    /// An index whose low 28 bits are those of [`Offset::index`], for a caller that masks it.
    pub(crate) fn wrapping_index(self, b: &mut Builder, element_bytes: u32) -> Value {
        self.divide(b, element_bytes, true)
    }

    fn divide(self, b: &mut Builder, element_bytes: u32, may_wrap: bool) -> Value {
        let shift = element_bytes.ilog2();
        let divides_apart = (self.displacement as u32).is_multiple_of(element_bytes)
            || self.has_fixed_place_within(b, element_bytes);
        let (base, displacement) =
            if divides_apart { (self.base, self.displacement) } else { (self.sum(b), 0) };
        let (base, constant) = without_rounding(b, base, element_bytes);
        let index = match b.as_binary_with_constant(base, Op::Shl) {
            Some((index, count @ ..32))
                if count >= shift && (may_wrap || b.upper_bound(index) >> (31 - count) == 0) =>
            {
                b.shl_imm(index, count - shift)
            }
            _ => b.sshr_imm(base, shift),
        };
        b.iadd_imm(index, (displacement.wrapping_add(constant) >> shift) as u32)
    }

    /// Takes apart an index made here into a base and a constant, both in elements. It looks
    /// through a mask or a clamp that keeps at least the elements up to `least_limit`.
    pub(super) fn of_index(function: &Function, index: Value, least_limit: u32) -> (Value, i32) {
        if let Some(constant) = function.constant(index) {
            return (Value::NONE, constant as i32);
        }
        let strip = |value: Value, ops: &[Op], least: u32| {
            let inst = &function[value];
            let constant = ops.contains(&inst.op).then(|| function.constant(inst.operand(1)));
            let constant = constant.flatten().filter(|&constant| constant >= least);
            constant.map_or((value, 0), |constant| (inst.operand(0), constant as i32))
        };
        let (clamped, word) = strip(index, &[Op::IAdd], 0);
        let (sum, _) = strip(clamped, &[Op::UMin, Op::BitAnd], least_limit);
        let (base, first) = strip(sum, &[Op::IAdd], 0);
        (base, first.wrapping_add(word))
    }
}

/// Drops a mask that only rounds down to an element, and gives the whole elements added under it.
fn without_rounding(b: &Builder, base: Value, element_bytes: u32) -> (Value, i32) {
    let Some((unrounded, mask)) = b.as_binary_with_constant(base, Op::BitAnd) else {
        return (base, 0);
    };
    if !mask >= element_bytes && b.low_zero_bits(unrounded) < 32 - (!mask).leading_zeros() {
        return (base, 0);
    }
    let inner = Offset::new(b, unrounded, 0);
    if (inner.displacement as u32).is_multiple_of(element_bytes) {
        (inner.base, inner.displacement)
    } else {
        (unrounded, 0)
    }
}

/// The byte or the short at an offset, out of the word that holds it.
pub(crate) fn narrow_part(
    b: &mut Builder,
    word: Value,
    offset: Offset,
    bytes: u32,
    signed: bool,
) -> Value {
    let first_bit = first_bit(b, offset, bytes);
    if let Some(first_bit) = b.as_constant(first_bit) {
        return b.field(word, first_bit, 8 * bytes, signed);
    }
    let op = if signed { Op::SField } else { Op::UField };
    let count = b.constant(8 * bytes);
    b.pure(Inst::new(op, Type::U32, [word, first_bit, count]))
}

/// Where in its word the byte or the short at an offset starts.
pub(super) fn first_bit(b: &mut Builder, offset: Offset, bytes: u32) -> Value {
    let byte = offset.within(b, 4, bytes);
    b.shl_imm(byte, 3)
}
