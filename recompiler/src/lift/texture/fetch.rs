//! Reads of one texel at integer coordinates.

use heaviside_ir::{Builder, Dimension, Op, TextureOperands, Value};

use super::idioms::LAST_LAYER;
use super::resolve::{Handle, Target};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::texture::{Level, Lookup, TextureQuestion, TextureUse};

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
        handle: Handle,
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
            lookup.layer = self.b.bit_and_imm(lookup.layer, LAST_LAYER);
        }
        let usage = TextureUse::Fetch { names_sample: matches!(plane, Plane::Sample(_)) };
        let choice =
            self.resolve(handle, TextureQuestion { usage, dimension: lookup.dimension })?;
        self.access_chosen(choice, |lifter, target| {
            lifter.fetch_target(target, lookup, plane, clamps)
        })
    }

    fn fetch_target(
        &mut self,
        target: &Target,
        mut lookup: Lookup,
        plane: Plane,
        clamps: bool,
    ) -> Lifted<Value> {
        let texture = target.texture();
        if matches!(plane, Plane::Sample(_)) && !texture.multisample {
            self.approximate(
                "a fetch names a sample, but the guest describes a texture with only one, which is read",
            );
        }
        let level = match (plane, texture.multisample) {
            _ if texture.dimension == Dimension::Buffer => Value::NONE,
            (Plane::Level(number), false) | (Plane::Sample(number), true) => number,
            _ => Builder::ZERO,
        };
        let view = self.view(target, texture)?;
        lookup.reshape(texture.dimension, &mut { Level::ZERO });
        let (mut coordinates, count) = lookup.position();
        let coordinates = &mut coordinates[..count];
        self.scale_coordinates(view, coordinates);
        if clamps {
            self.clamp_coordinates(view, level, coordinates);
        }
        let coordinates = self.b.vector(coordinates);
        let operands = TextureOperands { coordinates, level, ..Default::default() };
        Ok(self.accessor(view).texel_op(Op::Fetch, operands))
    }
}
