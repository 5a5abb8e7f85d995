//! From offsets in bytes to the indices of elements.

use heaviside_ir::{Builder, Function, Inst, Op, Type, Value};

/// Constants up to this size move from a base into its displacement. Either way the base stays a
/// small signed number when the sum is in range, so an arithmetic shift divides it exactly.
const LARGEST_DISPLACEMENT: u32 = 1 << 24;

/// An offset in bytes. The constant stays apart, so that neighbouring accesses share one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Offset {
    pub(crate) base: Value,
    pub(crate) displacement: i32,
}

impl Offset {
    pub(crate) const ZERO: Self = Self { base: Builder::ZERO, displacement: 0 };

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

    /// The offset without the whole elements of its displacement, and their number.
    pub(crate) fn split(self, element_bytes: u32) -> (Self, u32) {
        let rest = Self { displacement: self.displacement & (element_bytes as i32 - 1), ..self };
        (rest, (self.displacement >> element_bytes.ilog2()) as u32)
    }

    /// Whether [`Offset::within`] is a constant for elements of this size.
    pub(crate) fn has_fixed_place_within(self, b: &Builder, element_bytes: u32) -> bool {
        self.base == Builder::ZERO
            || as_multiple(b, self.base)
                .is_some_and(|(_, factor)| factor.is_multiple_of(element_bytes))
            || b.low_zero_bits(self.base) >= element_bytes.ilog2()
    }

    /// Whether the offset plainly is a number of whole elements.
    pub(crate) fn is_multiple_of(self, b: &Builder, element_bytes: u32) -> bool {
        (self.displacement as u32).is_multiple_of(element_bytes)
            && self.has_fixed_place_within(b, element_bytes)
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
        let index = match as_multiple(b, base) {
            Some((index, factor))
                if factor.is_multiple_of(element_bytes)
                    && (may_wrap || b.upper_bound(index) <= i32::MAX as u32 / factor) =>
            {
                if factor == element_bytes { index } else { b.imul_imm(index, factor >> shift) }
            }
            _ => b.sshr_imm(base, shift),
        };
        b.iadd_imm(index, (displacement.wrapping_add(constant) >> shift) as u32)
    }

    /// Takes apart an index made here into a base and a constant, both in elements. It looks
    /// through a mask or a clamp that keeps at least the elements up to `least_limit`.
    pub(crate) fn of_index(function: &Function, index: Value, least_limit: u32) -> (Value, i32) {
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

/// The operand and the factor, which is not zero, of a product with a constant.
#[inline]
fn as_multiple(b: &Builder, value: Value) -> Option<(Value, u32)> {
    match b.as_binary_with_constant(value, Op::Shl) {
        Some((operand, count)) => Some((operand, 1u32.checked_shl(count)?)),
        None => b.as_binary_with_constant(value, Op::IMul).filter(|&(_, factor)| factor != 0),
    }
}

/// Drops a mask that only rounds down to an element, and gives the whole elements added under it.
fn without_rounding(b: &Builder, base: Value, element_bytes: u32) -> (Value, i32) {
    let rounding =
        b.as_binary_with_constant(base, Op::BitAnd).filter(|&(_, mask)| !mask < element_bytes);
    let Some((unrounded, _)) = rounding else { return (base, 0) };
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
pub(crate) fn first_bit(b: &mut Builder, offset: Offset, bytes: u32) -> Value {
    let byte = offset.within(b, 4, bytes);
    b.shl_imm(byte, 3)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The value of an expression of one parameter.
    fn evaluate(b: &Builder, value: Value, parameter: u32) -> u32 {
        let inst = b.inst(value);
        match inst.op {
            Op::Nop => 0,
            Op::Const => inst.word(),
            Op::Parameter => parameter,
            op => {
                op.evaluate([0, 1, 2].map(|at| evaluate(b, inst.operand(at), parameter))).unwrap()
            }
        }
    }

    fn step() -> impl Strategy<Value = (Op, u32)> {
        prop_oneof![
            (Just(Op::Shl), 0..7u32),
            (Just(Op::IAdd), (-200..200i32).prop_map(|addend| addend as u32)),
            (Just(Op::IAdd), Just(0x3fff_ffff)),
            (Just(Op::BitAnd), (0..6u32).prop_map(|bits| u32::MAX << bits)),
            (Just(Op::BitAnd), 0..0x400u32),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn indices_name_the_guests_bytes(
            steps in prop::collection::vec(step(), 0..4),
            (small, top) in (-300..300i32, prop_oneof![Just(0), 0..16u32]),
            displacement in -100..100i32,
            shift in 0..5u32,
        ) {
            let (mut b, parameter) = (Builder::default(), small as u32 ^ top << 28);
            b.start(true);
            let base = steps.iter().fold(b.parameter(0, Type::U32), |value, &(op, constant)| {
                let constant = b.constant(constant);
                b.pure(Inst::new(op, Type::U32, [value, constant]))
            });
            let bytes = evaluate(&b, base, parameter).wrapping_add(displacement as u32);
            let (offset, size) = (Offset::new(&b, base, displacement), 1 << shift);
            let values = [offset.index(&mut b, size), offset.wrapping_index(&mut b, size), offset.within(&mut b, size, 1)];
            let [index, wrapping, within] = values.map(|value| evaluate(&b, value, parameter));
            let end = 1 << 30 >> shift;
            prop_assert_eq!(index.min(end), (bytes >> shift).min(end));
            prop_assert_eq!((wrapping << 4, within), (bytes >> shift << 4, bytes % size));
        }
    }
}
