//! Filtered samples, whichever instruction asks for them.

use heaviside_ir::{
    Builder, ComponentType, Dimension, FloatMode, Inst, Language, Op, Stage, Texture, TextureId,
    TextureOperands, Type, Value,
};

use super::declare::{Target, View};
use super::resolve::{Choice, Handle, Wanted};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// Up to three components. Those past the texture's dimension mean nothing.
pub(super) type Triple = [Value; 3];
pub(super) const ABSENT: Triple = [Value::NONE; 3];

/// How a sample picks its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    /// From the derivatives of the coordinates, plus a bias that may be absent.
    Implicit(Value),
    Explicit(Value),
    Gradients([Triple; 2]),
}

impl Level {
    pub(super) const ZERO: Self = Self::Explicit(Builder::ZERO);
}

/// The operands that samples, gathers and fetches share. Optional ones may be absent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lookup {
    pub(super) handle: Handle,
    pub(super) dimension: Dimension,
    pub(super) coordinates: Triple,
    /// An integer in the low 16 bits.
    pub(super) layer: Value,
    pub(super) offset: Triple,
    pub(super) reference: Value,
}

impl Lookup {
    pub(super) fn new(handle: Handle, dimension: Dimension) -> Self {
        let (layer, reference) = (Value::NONE, Value::NONE);
        Self { handle, dimension, coordinates: ABSENT, layer, offset: ABSENT, reference }
    }

    pub(super) fn is_cube(&self) -> bool {
        matches!(self.dimension, Dimension::Cube | Dimension::CubeArray)
    }

    /// All that decides how a bound texture is declared, in one word.
    #[inline]
    fn plain_key(&self) -> Option<u32> {
        let Handle::Bound(word) = self.handle else { return None };
        Some(
            u32::from(word) << 16
                | (self.dimension as u32) << 1
                | u32::from(self.reference != Value::NONE),
        )
    }

    /// Whether it has an offset. That of a cube has no effect.
    pub(super) fn has_offset(&self) -> bool {
        self.offset[0] != Value::NONE && !self.is_cube()
    }
}

/// The constant offsets that every host takes.
const PORTABLE_OFFSETS: std::ops::RangeInclusive<i32> = -8..=7;

impl Lifter<'_> {
    /// Four components, or one with a depth reference. `lowest` is the level below which none is used.
    #[inline]
    pub(super) fn sample(
        &mut self,
        mut lookup: Lookup,
        mut level: Level,
        lowest: Value,
    ) -> Lifted<Value> {
        if matches!(level, Level::Implicit(_)) && self.stage != Stage::Fragment {
            level = Level::ZERO;
        }
        if !matches!(level, Level::Gradients(_)) {
            self.undo_cube_normalisation(&mut lookup);
        }
        if lowest == Value::NONE
            && (!lookup.has_offset() || self.has_portable_offset(&lookup))
            && let Some(id) = self.plain_texture(&lookup)
        {
            return Ok(self.add_sample(id, [Value::NONE; 2], &lookup, &level));
        }
        self.resolve_and_sample(lookup, level, lowest)
    }

    /// The declaration of a bound texture, if a sample like this one has needed nothing special of it.
    #[inline]
    fn plain_texture(&self, lookup: &Lookup) -> Option<TextureId> {
        let key = lookup.plain_key()?;
        let plain = &self.scratch.texture.plain;
        Some(plain[plain.binary_search_by_key(&key, |&(known, _)| known).ok()?].1)
    }

    #[inline(never)]
    fn resolve_and_sample(
        &mut self,
        lookup: Lookup,
        mut level: Level,
        lowest: Value,
    ) -> Lifted<Value> {
        let choice = self.resolve(lookup.handle, Wanted::texture(lookup.dimension))?;
        if let (Choice::Switch(selector), Level::Implicit(bias)) = (choice, level)
            && !self.is_uniform(selector)
        {
            // The lanes of a quad may part ways in the switch.
            level = self.implicit_gradients(&lookup, bias);
        }
        self.access_chosen(choice, |lifter, target| {
            lifter.sample_target(target, lookup, level, lowest)
        })
    }

    fn sample_target(
        &mut self,
        target: &Target,
        mut lookup: Lookup,
        mut level: Level,
        lowest: Value,
    ) -> Lifted<Value> {
        let view = self.sampling_view(target, &lookup)?;
        self.normalise(view, &mut lookup, &mut level);
        if lowest != Value::NONE {
            level = self.raise_level(view, &lookup, level, lowest);
        }
        if lookup.has_offset() && !self.has_portable_offset(&lookup) {
            self.apply_sample_offset(view, &mut lookup, level);
        }
        let is_layered =
            matches!(lookup.dimension, Dimension::D2Array | Dimension::Cube | Dimension::CubeArray);
        if is_layered && lookup.reference != Value::NONE && self.profile.language == Language::Glsl
        {
            level = self.glsl_shadow_level(view, &lookup, level);
        } else if !target.is_unnormalised()
            && let Some(key) = lookup.plain_key()
            && self.plain_texture(&lookup).is_none()
        {
            let plain = &mut self.scratch.texture.plain;
            plain.insert(plain.partition_point(|&(known, _)| known < key), (key, view.id));
        }
        Ok(self.add_sample(view.id, target.elements(), &lookup, &level))
    }

    #[inline]
    fn add_sample(
        &mut self,
        id: TextureId,
        elements: [Value; 2],
        lookup: &Lookup,
        level: &Level,
    ) -> Value {
        let mut operands = self.sampling_operands(lookup);
        let op = match *level {
            Level::Implicit(bias) => {
                operands.level = bias;
                Op::Sample
            }
            Level::Explicit(level) => {
                operands.level = level;
                Op::SampleLod
            }
            Level::Gradients(gradients) => {
                let count = lookup.dimension.coordinates();
                [operands.dx_or_comparator, operands.dy] =
                    gradients.map(|gradient| self.b.vector(&gradient[..count]));
                Op::SampleGrad
            }
        };
        let ty = if lookup.reference == Value::NONE {
            self.program[id].component_type.ir_type(4)
        } else {
            Type::F32
        };
        self.add_access(Inst::new(op, ty, []).with_aux(id.0), elements, operands)
    }

    pub(super) fn sampling_view<'t>(
        &mut self,
        target: &'t Target,
        lookup: &Lookup,
    ) -> Lifted<View<'t>> {
        let mut texture = target.texture(lookup.dimension);
        if lookup.reference != Value::NONE {
            if lookup.dimension == Dimension::D3 {
                return Err(ErrorKind::Invalid("a 3D texture has no depth to compare"));
            }
            texture = Texture { shadow: true, component_type: ComponentType::Float, ..texture };
        }
        self.view(target, texture)
    }

    #[inline]
    pub(super) fn sampling_operands(&mut self, lookup: &Lookup) -> TextureOperands {
        let mut count = lookup.dimension.coordinates();
        let offset =
            if lookup.has_offset() { self.b.vector(&lookup.offset[..count]) } else { Value::NONE };
        let [x, y, z] = lookup.coordinates;
        let mut coordinates = [x, y, z, Value::NONE];
        if lookup.dimension.is_array() {
            coordinates[count] = self.float_layer(lookup.layer);
            count += 1;
        }
        let coordinates = self.b.vector(&coordinates[..count]);
        TextureOperands {
            coordinates,
            offset,
            reference_or_value: lookup.reference,
            ..Default::default()
        }
    }

    pub(super) fn has_portable_offset(&self, lookup: &Lookup) -> bool {
        lookup.offset[..lookup.dimension.coordinates()].iter().all(|&offset| {
            self.b
                .as_constant(offset)
                .is_some_and(|texels| PORTABLE_OFFSETS.contains(&(texels as i32)))
        })
    }

    /// Makes coordinates that count texels run from 0 to 1, as the host's sampler expects.
    #[inline]
    pub(super) fn normalise(&mut self, view: View<'_>, lookup: &mut Lookup, level: &mut Level) {
        if !view.target.is_unnormalised() || lookup.is_cube() {
            return;
        }
        let size = self.guest_size(view, Builder::ZERO);
        for axis in 0..lookup.dimension.coordinates() {
            let texels = self.b.convert(Op::UnsignedToFloat, Type::F32, size[axis]);
            lookup.coordinates[axis] = self.loose_op(Op::FDiv, [lookup.coordinates[axis], texels]);
            if let Level::Gradients(gradients) = level {
                for gradient in gradients {
                    gradient[axis] = self.loose_op(Op::FDiv, [gradient[axis], texels]);
                }
            }
        }
    }

    /// No host takes a run-time offset on a sample, so it moves the coordinates instead.
    fn apply_sample_offset(&mut self, view: View<'_>, lookup: &mut Lookup, level: Level) {
        let mut number = Builder::ZERO;
        if level != Level::ZERO {
            self.approximate(
                "a run-time offset counts texels of the nearest level, also between two",
            );
            let level = self.level_number(view, lookup, level);
            let level = self.loose_op(Op::FMax, [level, Builder::ZERO]);
            let level = self.loose_op(Op::RoundEven, [level]);
            let level = self.b.convert(Op::FloatToUnsigned, Type::U32, level);
            let levels =
                self.texture_op(Op::TextureLevels, Type::U32, view, TextureOperands::default());
            let last = self.b.iadd_imm(levels, u32::MAX);
            number = self.b.umin(level, last);
        }
        self.apply_offset(view, lookup, number);
    }

    pub(super) fn apply_offset(&mut self, view: View<'_>, lookup: &mut Lookup, level: Value) {
        let mut texels = std::mem::replace(&mut lookup.offset, ABSENT);
        for offset in &mut texels[..lookup.dimension.coordinates()] {
            *offset = self.b.convert(Op::SignedToFloat, Type::F32, *offset);
        }
        self.move_by_texels(view, lookup, texels, level);
    }

    pub(super) fn move_by_texels(
        &mut self,
        view: View<'_>,
        lookup: &mut Lookup,
        texels: Triple,
        level: Value,
    ) {
        let size = self.float_size(view, level);
        for axis in 0..lookup.dimension.coordinates() {
            let step = self.loose_op(Op::FDiv, [texels[axis], size[axis]]);
            lookup.coordinates[axis] = self.loose_op(Op::FAdd, [lookup.coordinates[axis], step]);
        }
    }

    /// A float operation that the guest did not write, which the host may round as it likes.
    pub(super) fn loose_op<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        self.b.float_op(op, FloatMode::empty(), operands)
    }
}
