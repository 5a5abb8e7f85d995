//! The instructions that sample, gather and fetch.

use heaviside_ir::{Builder, Dimension, Op, Type, Value};
use heaviside_isa::{self as isa, GatherOffsets, LodMode, op};

use super::arguments::{Arguments, OffsetLayout, dimension_of, position_count};
use super::fetch::Plane;
use super::resolve::Handle;
use crate::lift::{Lifted, Lifter};
use crate::texture::{ABSENT, Level, Lookup, loose_op};

/// Levels are fixed-point numbers with eight bits of fraction.
pub(super) const LEVEL_STEPS: f32 = 256.0;

impl Lifter<'_> {
    pub(in crate::lift) fn tex(&mut self, op: op::Tex) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        // A level clamp shares the layer's register, which it adds if there is none.
        let has_layer = dimension.is_array() || op.lod_clamp;
        let mut arguments =
            Arguments::new(op.a, dimension.coordinates() + usize::from(has_layer), op.b);
        let (mut handle, mut lookup) =
            self.lookup_arguments(op.handle, dimension, has_layer, &mut arguments);
        let mut level = self.level_argument(op.lod, &mut arguments);
        let mut offset = self.argument_if(op.has_offset, &mut arguments);
        lookup.reference = self.argument_if(op.depth_compare, &mut arguments);
        let gradients = (level == Level::Implicit(Value::NONE))
            .then(|| self.recover_gradients(&mut handle, &mut lookup))
            .flatten();
        if let Some(gradients) = gradients {
            (level, offset) = (gradients, self.before_broadcast(offset));
        }
        lookup.offset = self.unpack_offset(offset, dimension, OffsetLayout::SAMPLE);
        let lowest = if op.lod_clamp { self.lowest_level(lookup.layer, 16) } else { Value::NONE };
        let texel = self.sample(handle, lookup, level, lowest)?;
        let (components, count) = self.masked(texel, op.mask);
        if gradients.is_some() {
            self.note_own_samples(&components[..count]);
        }
        self.set_registers(op.dest, &components[..count]);
        self.set_resident(op.dest_predicate);
        Ok(())
    }

    pub(in crate::lift) fn texs(&mut self, op: op::Texs) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        let count = position_count(dimension)
            + usize::from(op.lod == LodMode::Level)
            + usize::from(op.depth_compare);
        let mut arguments = Arguments::short(op.a, op.b, count);
        let (handle, mut lookup) =
            self.lookup_arguments(op.handle, dimension, dimension.is_array(), &mut arguments);
        let level = self.level_argument(op.lod, &mut arguments);
        lookup.reference = self.argument_if(op.depth_compare, &mut arguments);
        let texel = self.sample(handle, lookup, level, Value::NONE)?;
        self.set_short_texel([op.dest, op.dest2], op.mask, op.half, texel);
        Ok(())
    }

    pub(in crate::lift) fn txd(&mut self, op: op::Txd) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        let mut arguments = Arguments::new(op.a, usize::MAX, op.b);
        let handle = self.handle_argument(op.handle, &mut arguments);
        let mut lookup = Lookup::new(dimension);
        lookup.coordinates = self.coordinate_arguments(dimension, &mut arguments);
        // The layer, the offset and the level clamp share one word.
        let packed = self.argument(&mut arguments);
        let start = if op.lod_clamp { 12 } else { 16 };
        if dimension.is_array() {
            lookup.layer = self.low_field(packed, start);
        }
        if op.has_offset {
            lookup.offset = self.unpack_offset(
                packed,
                dimension,
                OffsetLayout { start, ..OffsetLayout::SAMPLE },
            );
        }
        let lowest = if op.lod_clamp { self.lowest_level(packed, 20) } else { Value::NONE };
        let mut gradients = [ABSENT; 2];
        for position in 0..2 * dimension.coordinates() {
            gradients[position % 2][position / 2] = self.register(op.b.offset(position as u8));
        }
        let texel = self.sample(handle, lookup, Level::Gradients(gradients), lowest)?;
        self.set_texel(op.dest, op.mask, texel);
        self.set_resident(op.dest_predicate);
        Ok(())
    }

    pub(in crate::lift) fn tld(&mut self, op: op::Tld) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        let arguments = Arguments::new(op.a, position_count(dimension), op.b);
        let extras = [op.lod == LodMode::Level, op.has_offset, op.multisample];
        let (handle, lookup, plane) = self.fetch_arguments(op.handle, dimension, extras, arguments);
        let texel = self.fetch(handle, lookup, plane, op.clamp_to_edge)?;
        self.set_texel(op.dest, op.mask, texel);
        self.set_resident(op.dest_predicate);
        Ok(())
    }

    pub(in crate::lift) fn tlds(&mut self, op: op::Tlds) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        let extras = [op.lod == LodMode::Level, op.has_offset, op.multisample];
        let count = dimension.coordinates() + extras.map(usize::from).iter().sum::<usize>();
        let arguments = match dimension {
            Dimension::D2Array => Arguments::new(op.a, 1, op.b),
            _ => Arguments::short(op.a, op.b, count),
        };
        let (handle, lookup, plane) = self.fetch_arguments(op.handle, dimension, extras, arguments);
        let texel = self.fetch(handle, lookup, plane, false)?;
        self.set_short_texel([op.dest, op.dest2], op.mask, op.half, texel);
        Ok(())
    }

    pub(in crate::lift) fn tld4(&mut self, op: op::Tld4) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        let mut arguments = Arguments::new(op.a, position_count(dimension), op.b);
        let (handle, mut lookup) =
            self.lookup_arguments(op.handle, dimension, dimension.is_array(), &mut arguments);
        let offset = self.argument_if(op.offsets == GatherOffsets::Single, &mut arguments);
        lookup.offset = self.unpack_offset(offset, dimension, OffsetLayout::GATHER);
        let offsets = (op.offsets == GatherOffsets::PerTexel).then(|| {
            let [first, second] = [self.argument(&mut arguments), self.argument(&mut arguments)];
            [(first, 0), (first, 16), (second, 0), (second, 16)].map(|(word, start)| {
                self.unpack_offset(
                    word,
                    Dimension::D2,
                    OffsetLayout { start, ..OffsetLayout::GATHER },
                )
            })
        });
        lookup.reference = self.argument_if(op.depth_compare, &mut arguments);
        let texels = self.gather(handle, lookup, op.component.into(), offsets)?;
        self.set_texel(op.dest, op.mask, texels);
        self.set_resident(op.dest_predicate);
        Ok(())
    }

    pub(in crate::lift) fn tld4s(&mut self, op: op::Tld4s) -> Lifted {
        let count = 2 + usize::from(op.has_offset) + usize::from(op.depth_compare);
        let mut arguments = Arguments::short(op.a, op.b, count);
        let (handle, mut lookup) =
            self.lookup_arguments(op.handle, Dimension::D2, false, &mut arguments);
        let offset = self.argument_if(op.has_offset, &mut arguments);
        lookup.offset = self.unpack_offset(offset, Dimension::D2, OffsetLayout::GATHER);
        lookup.reference = self.argument_if(op.depth_compare, &mut arguments);
        let texels = self.gather(handle, lookup, op.component.into(), None)?;
        self.set_short_texel([op.dest, op.dest2], 0b1111, op.half, texels);
        Ok(())
    }

    #[inline]
    fn level_argument(&self, mode: LodMode, arguments: &mut Arguments) -> Level {
        match mode {
            LodMode::Auto => Level::Implicit(Value::NONE),
            LodMode::Zero => Level::ZERO,
            LodMode::Bias | LodMode::BiasAveraged => Level::Implicit(self.argument(arguments)),
            LodMode::Level | LodMode::LevelAveraged => Level::Explicit(self.argument(arguments)),
        }
    }

    fn fetch_arguments(
        &mut self,
        handle: isa::Handle,
        dimension: Dimension,
        [has_level, has_offset, has_sample]: [bool; 3],
        mut arguments: Arguments,
    ) -> (Handle, Lookup, Plane) {
        let arguments = &mut arguments;
        let (handle, mut lookup) =
            self.lookup_arguments(handle, dimension, dimension.is_array(), arguments);
        let level = if has_level { self.argument(arguments) } else { Builder::ZERO };
        let offset = self.argument_if(has_offset, arguments);
        lookup.offset = self.unpack_offset(offset, dimension, OffsetLayout::SAMPLE);
        let plane =
            if has_sample { Plane::Sample(self.argument(arguments)) } else { Plane::Level(level) };
        (handle, lookup, plane)
    }

    /// The level clamp in the 12 bits from `start` on.
    fn lowest_level(&mut self, word: Value, start: u32) -> Value {
        let steps = self.b.field(word, start, 12, false);
        let steps = self.b.convert(Op::UnsignedToFloat, Type::F32, steps);
        let step = self.b.float(1.0 / LEVEL_STEPS);
        loose_op(self.b, Op::FMul, [steps, step])
    }
}
