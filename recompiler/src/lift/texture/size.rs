//! The sizes of textures, and the scale between the guest's and the host's.

use heaviside_ir::{Builder, Dimension, Op, Source, SupportValue, Type, Value};

use crate::lift::Lifter;
use crate::texture::{Triple, View, loose_op};

impl Lifter<'_> {
    /// The size as the guest knows it.
    pub(super) fn guest_size(&mut self, view: View, level: Value) -> Triple {
        let mut size = self.accessor(view).size(level);
        if let Some(scale) = self.texture_scale(view) {
            for texels in &mut size[..2] {
                let scaled = self.b.convert(Op::UnsignedToFloat, Type::F32, *texels);
                let unscaled = loose_op(self.b, Op::FDiv, [scaled, scale]);
                let rounded = loose_op(self.b, Op::RoundEven, [unscaled]);
                let rounded = self.b.convert(Op::FloatToUnsigned, Type::U32, rounded);
                *texels = self.b.umax_imm(rounded, 1);
            }
        }
        size
    }

    /// Moves integer coordinates to the host texel at the centre of the guest's.
    pub(super) fn scale_coordinates(&mut self, view: View, coordinates: &mut [Value]) {
        let Some(scale) = self.texture_scale(view) else { return };
        let half = self.b.float(0.5);
        for coordinate in &mut coordinates[..2] {
            let corner = self.b.convert(Op::SignedToFloat, Type::F32, *coordinate);
            let centre = loose_op(self.b, Op::FAdd, [corner, half]);
            let scaled = loose_op(self.b, Op::FMul, [centre, scale]);
            let texel = loose_op(self.b, Op::Floor, [scaled]);
            *coordinate = self.b.convert(Op::FloatToSigned, Type::U32, texel);
        }
    }

    /// Keeps integer coordinates inside the texture.
    pub(super) fn clamp_coordinates(
        &mut self,
        view: View,
        level: Value,
        coordinates: &mut [Value],
    ) {
        let size = self.accessor(view).size(level);
        for (coordinate, texels) in coordinates.iter_mut().zip(size) {
            let last = self.b.iadd_imm(texels, u32::MAX);
            let below = self.b.smin(*coordinate, last);
            *coordinate = self.b.smax(below, Builder::ZERO);
        }
    }

    /// The scale of a texture whose texels an access counts. One that cannot have any is marked so.
    fn texture_scale(&mut self, view: View) -> Option<Value> {
        let texture = self.program[view.id];
        let is_flat = matches!(texture.dimension, Dimension::D2 | Dimension::D2Array);
        match texture.source {
            Source::Handle { location, stride: 0 }
                if is_flat && texture.rescalable && self.scales_resolution() =>
            {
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
    pub(super) fn forbid_scaling(&mut self, view: View) {
        let source = self.program[view.id].source;
        if std::mem::take(&mut self.program[view.id].rescalable) {
            self.scratch.texture.declarations.forbid_scaling(self.program, source);
        }
    }
}
