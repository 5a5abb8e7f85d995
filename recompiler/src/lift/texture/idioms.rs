//! Undoes what the guest's compiler did to prepare a texture's operands.

use heaviside_ir::{Builder, Op, Relations, Type, Value};

use super::resolve::Handle;
use crate::lift::Lifter;
use crate::texture::{Level, Lookup, Triple};

/// The last layer that an operand can name.
pub(super) const LAST_LAYER: u32 = 0xffff;

impl Lifter<'_> {
    /// A layer operand as the float that hosts take.
    pub(super) fn float_layer(&mut self, layer: Value) -> Value {
        if let Some(layer) = self.b.as_constant(layer) {
            return self.b.float((layer & LAST_LAYER) as f32);
        }
        if self.b.optimizes()
            && let Some(float) = self.as_converted_layer(layer)
        {
            return float;
        }
        let layer = self.b.bit_and_imm(layer, LAST_LAYER);
        self.b.convert(Op::UnsignedToFloat, Type::F32, layer)
    }

    /// The rounded float that a layer was converted from. The host clamps it as the conversion did.
    fn as_converted_layer(&self, layer: Value) -> Option<Value> {
        let (word, tested) = self.as_saturated(layer).map_or((layer, None), |(a, b)| (a, Some(b)));
        let (positive, _) = self.b.as_binary(word, Op::FloatToUnsigned)?;
        let float = match self.b.as_binary_with_constant(positive, Op::FMax) {
            Some((float, 0)) => float,
            _ => positive,
        };
        // A larger word would wrap, where the host clamps.
        let fits = tested.map_or_else(
            || self.b.float_range(float).high < (LAST_LAYER + 1) as f32,
            |tested| tested == float,
        );
        let inst = self.b.inst(float);
        if !fits || inst.ty != Type::F32 {
            return None;
        }
        let is_integer =
            |value| matches!(self.b.inst(value).op, Op::SignedToFloat | Op::UnsignedToFloat);
        match inst.op {
            Op::RoundEven | Op::Floor | Op::Ceil | Op::Trunc => {
                Some(Some(inst.operand(0)).filter(|&it| is_integer(it)).unwrap_or(float))
            }
            _ => is_integer(float).then_some(float),
        }
    }

    /// The word that the last layer replaces when a float is past it, and that float.
    fn as_saturated(&self, layer: Value) -> Option<(Value, Value)> {
        let (overflows, last) = self.b.as_binary_with_constant(layer, Op::Select)?;
        let (tested, end) = self.b.as_binary_with_constant(overflows, Op::FCompare)?;
        let saturates = (last, f32::from_bits(end)) == (LAST_LAYER, (LAST_LAYER + 1) as f32)
            && self.b.inst(overflows).relations() == Relations::GREATER | Relations::EQUAL;
        saturates.then(|| (self.b.inst(layer).operand(2), tested))
    }

    #[inline]
    pub(super) fn undo_cube_normalisation(&self, lookup: &mut Lookup) {
        if lookup.is_cube() && self.b.optimizes() {
            lookup.coordinates =
                self.as_normalised(lookup.coordinates).unwrap_or(lookup.coordinates);
        }
    }

    /// The direction whose components were divided by the largest of them, which the host does itself.
    fn as_normalised(&self, coordinates: Triple) -> Option<Triple> {
        let [x, y, z] = coordinates.map(|coordinate| self.b.as_binary(coordinate, Op::FMul));
        let products = [x?, y?, z?];
        [products[0].0, products[0].1].into_iter().find_map(|factor| {
            let (one, largest) = self.b.as_binary(factor, Op::FDiv)?;
            let [x, y, z] =
                products.map(|(a, b)| (b == factor).then_some(a).or((a == factor).then_some(b)));
            let is_reciprocal = self.b.as_constant(one) == Some(1f32.to_bits());
            (is_reciprocal && self.is_magnitude(largest)).then_some([x?, y?, z?])
        })
    }

    /// Whether a value is the maximum of something and a magnitude, and so is never negative.
    fn is_magnitude(&self, value: Value) -> bool {
        let is_absolute = |value| self.b.inst(value).op == Op::FAbs;
        self.b.as_binary(value, Op::FMax).is_some_and(|(a, b)| is_absolute(a) || is_absolute(b))
    }

    /// Recovers a sample with gradients from one round of its quad form.
    ///
    /// `TXD` takes neither three dimensions nor a depth reference. For those, compilers spread each
    /// lane's operands over its quad in turn, add the gradients with `FSWZADD`, and sample at the
    /// implicit level. Here every lane takes its own sample instead, in every round.
    pub(super) fn recover_gradients(
        &mut self,
        handle: &mut Handle,
        lookup: &mut Lookup,
    ) -> Option<Level> {
        if !self.has_whole_quads() {
            return None;
        }
        let mut coordinates = lookup.coordinates;
        if lookup.is_cube() {
            coordinates = self.as_normalised(coordinates).unwrap_or(coordinates);
        }
        let mut gradients = [[Builder::ZERO; 3]; 2];
        let mut is_found = false;
        for axis in 0..lookup.dimension.coordinates() {
            for _ in 0..2 {
                let Some(step) = self.as_quad_step(coordinates[axis]) else { break };
                gradients[step.direction][axis] = self.before_broadcast(step.length);
                coordinates[axis] = step.start;
                is_found = true;
            }
        }
        is_found.then(|| {
            self.run_every_round();
            if let Handle::Bindless(value) = handle {
                *value = self.before_broadcast(*value);
            }
            *lookup = Lookup {
                coordinates: coordinates.map(|coordinate| self.before_broadcast(coordinate)),
                layer: self.before_broadcast(lookup.layer),
                reference: self.before_broadcast(lookup.reference),
                ..*lookup
            };
            Level::Gradients(gradients)
        })
    }

    /// A signed field of a word of packed offsets.
    pub(super) fn offset_field(&mut self, word: Value, start: u32, width: u32) -> Value {
        let (word, start) = self.before_packing(word, start, width);
        self.b.field(word, start, width, true)
    }

    /// The layer in the low bits of a word that holds more.
    pub(super) fn low_field(&mut self, word: Value, width: u32) -> Value {
        match self.before_packing(word, 0, width) {
            (layer, 0) if width == LAST_LAYER.count_ones() => layer,
            (word, start) => self.b.field(word, start, width, false),
        }
    }

    /// The word and the place that a field was inserted from. A constant offset that is packed
    /// with a run-time layer stays a constant so.
    fn before_packing(&self, mut word: Value, mut start: u32, width: u32) -> (Value, u32) {
        for _ in 0..4 {
            let inst = self.b.inst(word);
            let list = if inst.op == Op::InsertField { self.b.function().list(&inst) } else { &[] };
            let &[base, insert, first, count] = list else { break };
            let (Some(first), Some(count)) = (self.b.as_constant(first), self.b.as_constant(count))
            else {
                break;
            };
            let end = first.saturating_add(count);
            if start >= first && start + width <= end {
                (word, start) = (insert, start - first);
            } else if start >= end || start + width <= first {
                word = base;
            } else {
                break;
            }
        }
        (word, start)
    }
}
