//! Reads of one texel at integer coordinates.

use heaviside_ir::{
    Builder, ComponentType, Dimension, Feature, Format, Op, Texture, TextureOperands, Type, Value,
};

use super::declare::Target;
use super::idioms::LAST_LAYER;
use super::resolve::Wanted;
use super::sample::Lookup;
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// Which of the texels at one place a fetch reads.
#[derive(Clone, Copy, Debug)]
pub(super) enum Plane {
    Level(Value),
    Sample(Value),
}

impl Lifter<'_> {
    /// The four components of a texel. With `clamps`, coordinates outside the texture read its edge.
    pub(super) fn fetch(
        &mut self,
        mut lookup: Lookup,
        plane: Plane,
        clamps: bool,
    ) -> Lifted<Value> {
        match (lookup.dimension, plane) {
            (Dimension::Cube | Dimension::CubeArray, _) => {
                return Err(ErrorKind::Invalid("a cube has no integer coordinates"));
            }
            (Dimension::D2 | Dimension::D2Array, _) | (_, Plane::Level(_)) => {}
            _ => return Err(ErrorKind::Invalid("only 2D textures have several samples")),
        }
        let count = lookup.dimension.coordinates();
        if lookup.has_offset() {
            for (coordinate, offset) in lookup.coordinates.iter_mut().zip(lookup.offset).take(count)
            {
                *coordinate = self.b.iadd(*coordinate, offset);
            }
        }
        for coordinate in &mut lookup.coordinates[..count] {
            *coordinate = self.b.as_coordinate(*coordinate);
        }
        if lookup.dimension.is_array() {
            lookup.coordinates[count] = self.b.bit_and_imm(lookup.layer, LAST_LAYER);
        }
        let choice = self.resolve(lookup.handle, Wanted::texture(lookup.dimension))?;
        self.access_chosen(choice, |lifter, target| {
            lifter.fetch_target(target, &lookup, plane, clamps)
        })
    }

    fn fetch_target(
        &mut self,
        target: &Target,
        lookup: &Lookup,
        plane: Plane,
        clamps: bool,
    ) -> Lifted<Value> {
        let is_buffer = lookup.dimension == Dimension::D1
            && target.shape.is_some_and(|shape| shape.dimension == Dimension::Buffer);
        let mut texture =
            target.texture(if is_buffer { Dimension::Buffer } else { lookup.dimension });
        let level = match plane {
            _ if is_buffer => Value::NONE,
            Plane::Level(level) => {
                texture.multisample = target.shape.is_some_and(|shape| shape.multisample)
                    && lookup.dimension.coordinates() == 2;
                if texture.multisample { Builder::ZERO } else { level }
            }
            Plane::Sample(sample) => {
                texture.multisample = target.shape.is_none_or(|shape| shape.multisample);
                if texture.multisample { sample } else { Builder::ZERO }
            }
        };
        let snorm = self.view_snorm_buffer_as_integers(target, &mut texture);
        let view = self.view(target, texture)?;
        let mut coordinates = lookup.coordinates;
        self.scale_coordinates(view, &mut coordinates);
        let coordinates = &mut coordinates[..texture.dimension.size_components()];
        if clamps {
            self.clamp_coordinates(view, level, coordinates);
        }
        let operands = TextureOperands {
            coordinates: self.b.vector(coordinates),
            level,
            ..Default::default()
        };
        let texel = self.texture_op(Op::Fetch, texture.component_type.ir_type(4), view, operands);
        Ok(snorm.map_or(texel, |format| self.decode_snorm(texel, format)))
    }

    /// Declares a signed normalised texel buffer as integers if the host has none, and gives its format.
    pub(super) fn view_snorm_buffer_as_integers(
        &mut self,
        target: &Target,
        texture: &mut Texture,
    ) -> Option<Format> {
        if texture.dimension != Dimension::Buffer
            || texture.component_type != ComponentType::Float
            || self.profile.features.snorm_texel_buffers
        {
            return None;
        }
        let format = self.guest.texture_format(self.stage, target.example?)?;
        texture.format = Some(match format {
            Format::R8Snorm => Format::R8Sint,
            Format::R16Snorm => Format::R16Sint,
            Format::Rg8Snorm => Format::Rg8Sint,
            Format::Rg16Snorm => Format::Rg16Sint,
            Format::Rgba8Snorm => Format::Rgba8Sint,
            Format::Rgba16Snorm => Format::Rgba16Sint,
            _ => return None,
        });
        texture.component_type = ComponentType::Sint;
        self.program.fall_back(Feature::SnormTexelBuffers);
        Some(format)
    }

    pub(super) fn decode_snorm(&mut self, integers: Value, format: Format) -> Value {
        let (largest, lowest) = (self.snorm_scale(format), self.b.float(-1.0));
        let mut floats = [Builder::ZERO, Builder::ZERO, Builder::ZERO, self.b.float(1.0)];
        for (position, float) in floats.iter_mut().enumerate().take(format.components()) {
            let integer = self.b.extract(integers, position);
            let whole = self.b.convert(Op::SignedToFloat, Type::F32, integer);
            let ratio = self.loose_op(Op::FDiv, [whole, largest]);
            *float = self.loose_op(Op::FMax, [ratio, lowest]);
        }
        self.b.vector(&floats)
    }

    pub(super) fn encode_snorm(&mut self, floats: [Value; 4], format: Format) -> [Value; 4] {
        let (largest, lowest, highest) =
            (self.snorm_scale(format), self.b.float(-1.0), self.b.float(1.0));
        floats.map(|float| {
            let above = self.loose_op(Op::FMax, [float, lowest]);
            let ratio = self.loose_op(Op::FMin, [above, highest]);
            let scaled = self.loose_op(Op::FMul, [ratio, largest]);
            let whole = self.loose_op(Op::RoundEven, [scaled]);
            let integer = self.b.convert(Op::FloatToSigned, Type::U32, whole);
            let is_nan = self.b.is_nan(float);
            self.b.select(is_nan, Builder::ZERO, integer)
        })
    }

    /// The integer that stands for 1.
    fn snorm_scale(&mut self, format: Format) -> Value {
        self.b.float(((1u32 << (format.bits()[0] - 1)) - 1) as f32)
    }
}
