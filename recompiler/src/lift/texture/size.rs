//! The sizes of textures, and the scale between the guest's and the host's.

use heaviside_ir::{
    Builder, Dimension, Op, SupportValue, TextureKind, TextureOperands, Type, Value,
};

use super::declare::View;
use super::sample::Triple;
use crate::lift::Lifter;

impl Lifter<'_> {
    /// The host's size along each axis, then the number of layers, then ones.
    pub(super) fn host_size(&mut self, view: View<'_>, level: Value) -> Triple {
        let texture = self.program[view.id];
        let has_levels = texture.kind != TextureKind::Image
            && texture.dimension != Dimension::Buffer
            && !texture.multisample;
        let operands = TextureOperands {
            level: if has_levels { level } else { Value::NONE },
            ..Default::default()
        };
        let count = texture.dimension.size_components();
        let size = self.texture_op(Op::TextureSize, Type::words(count), view, operands);
        std::array::from_fn(|axis| {
            if axis < count { self.b.extract(size, axis) } else { self.b.constant(1) }
        })
    }

    pub(super) fn float_size(&mut self, view: View<'_>, level: Value) -> Triple {
        self.host_size(view, level)
            .map(|texels| self.b.convert(Op::UnsignedToFloat, Type::F32, texels))
    }

    /// The size as the guest knows it.
    pub(super) fn guest_size(&mut self, view: View<'_>, level: Value) -> Triple {
        let mut size = self.host_size(view, level);
        if let Some(scale) = self.texture_scale(view) {
            for texels in &mut size[..2] {
                let scaled = self.b.convert(Op::UnsignedToFloat, Type::F32, *texels);
                let unscaled = self.loose_op(Op::FDiv, [scaled, scale]);
                let rounded = self.loose_op(Op::RoundEven, [unscaled]);
                let rounded = self.b.convert(Op::FloatToUnsigned, Type::U32, rounded);
                *texels = self.b.umax_imm(rounded, 1);
            }
        }
        size
    }

    /// Moves integer coordinates to the host texel at the centre of the guest's.
    pub(super) fn scale_coordinates(&mut self, view: View<'_>, coordinates: &mut Triple) {
        let Some(scale) = self.texture_scale(view) else { return };
        let half = self.b.float(0.5);
        for coordinate in &mut coordinates[..2] {
            let corner = self.b.convert(Op::SignedToFloat, Type::F32, *coordinate);
            let centre = self.loose_op(Op::FAdd, [corner, half]);
            let scaled = self.loose_op(Op::FMul, [centre, scale]);
            let texel = self.loose_op(Op::Floor, [scaled]);
            *coordinate = self.b.convert(Op::FloatToSigned, Type::U32, texel);
        }
    }

    /// Keeps integer coordinates inside the texture.
    pub(super) fn clamp_coordinates(
        &mut self,
        view: View<'_>,
        level: Value,
        coordinates: &mut [Value],
    ) {
        let size = self.host_size(view, level);
        for (coordinate, texels) in coordinates.iter_mut().zip(size) {
            let last = self.b.iadd_imm(texels, u32::MAX);
            let below = self.b.smin(*coordinate, last);
            *coordinate = self.b.smax(below, Builder::ZERO);
        }
    }

    /// The scale of a texture whose texels an access counts. One that cannot have any is marked so.
    fn texture_scale(&mut self, view: View<'_>) -> Option<Value> {
        let texture = self.program[view.id];
        let is_flat = matches!(texture.dimension, Dimension::D2 | Dimension::D2Array);
        match view.target.fixed_location() {
            Some(location) if is_flat && texture.rescalable && self.scales_resolution() => {
                Some(self.program.load_support(self.b, SupportValue::TextureScale(location)))
            }
            _ => {
                self.forbid_scaling(view);
                None
            }
        }
    }

    fn scales_resolution(&mut self) -> bool {
        *self
            .scratch
            .texture
            .scales_resolution
            .get_or_insert_with(|| self.guest.resolution_scaling())
    }

    /// Says that every declaration of the texture needs it at the guest's size.
    pub(super) fn forbid_scaling(&mut self, view: View<'_>) {
        let source = self.program[view.id].source;
        if std::mem::take(&mut self.program[view.id].rescalable) {
            for texture in &mut self.program.textures {
                texture.rescalable &= texture.source != source;
            }
        }
    }
}
