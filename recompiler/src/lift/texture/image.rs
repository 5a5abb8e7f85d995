//! Loads and stores of images.
//!
//! A formatted access goes through the guest's format. [`super::image_raw`] has the others.

use heaviside_ir::{Builder, Format, Texture, TextureKind, TextureOperands, Value};
use heaviside_isa::{
    self as isa, LoadCache, Register, StoreCache, SurfaceClamp, SurfaceDimension, op,
};

use super::idioms::LAST_LAYER;
use super::resolve::{Handle, Target};
use crate::dimension::image_dimension;
use crate::lift::{Lifted, Lifter};
use crate::texture::{Level, Lookup, TextureQuestion, TextureUse, View};

/// Where an instruction accesses an image, and how.
#[derive(Clone, Copy, Debug)]
pub(super) struct Surface {
    handle: Handle,
    pub(super) lookup: Lookup,
    clamps: bool,
    /// Whether the first coordinate counts bytes.
    pub(super) counts_bytes: bool,
    pub(super) coherent: bool,
    volatile: bool,
    pub(super) is_written: bool,
}

impl Surface {
    pub(super) fn image(&self, target: &Target, format: Option<Format>) -> Texture {
        let texture = target.texture();
        Texture {
            kind: TextureKind::Image,
            format,
            component_type: format.map_or(texture.component_type, Format::component_type),
            coherent: self.coherent || self.volatile,
            volatile: self.volatile,
            ..texture
        }
    }

    /// How an access of so many bytes uses the image, when it takes no notice of the format.
    pub(super) fn raw_use(&self, bytes: u8, takes_sign: bool) -> TextureUse {
        TextureUse::RawImage { bytes: self.counts_bytes.then_some(bytes), takes_sign }
    }
}

impl Lifter<'_> {
    pub(in crate::lift) fn suld(&mut self, op: op::Suld) -> Lifted {
        let surface = Surface {
            counts_bytes: op.byte_addressed,
            coherent: op.cache == LoadCache::Global,
            volatile: op.cache == LoadCache::Volatile,
            ..self.surface(op.handle, op.dimension, op.coordinates, op.clamp)
        };
        let usage =
            if op.formatted { TextureUse::Image } else { surface.raw_use(op.size.bytes(), false) };
        let texel = self.access_surface(&surface, usage, |lifter, target| {
            if op.formatted {
                lifter.load_formatted(&surface, target)
            } else {
                lifter.load_raw(&surface, target, op.size)
            }
        })?;
        self.set_texel(
            op.dest,
            if op.formatted { op.mask } else { (1 << op.size.registers()) - 1 },
            texel,
        );
        self.set_resident(op.dest_predicate);
        Ok(())
    }

    pub(in crate::lift) fn sust(&mut self, op: op::Sust) -> Lifted {
        let surface = Surface {
            counts_bytes: op.byte_addressed,
            coherent: op.cache == StoreCache::Global,
            volatile: op.cache == StoreCache::WriteThrough,
            is_written: true,
            ..self.surface(op.handle, op.dimension, op.coordinates, op.clamp)
        };
        let mask = if op.formatted { op.mask } else { (1 << op.size.registers()) - 1 };
        let data = [0, 1, 2, 3].map(|component| {
            let position = (mask & ((1 << component) - 1)).count_ones() as u8;
            if mask >> component & 1 == 1 {
                self.register(op.data.offset(position))
            } else {
                Builder::ZERO
            }
        });
        let usage =
            if op.formatted { TextureUse::Image } else { surface.raw_use(op.size.bytes(), false) };
        self.access_surface(&surface, usage, |lifter, target| {
            if op.formatted {
                lifter.store_formatted(&surface, target, data)?
            } else {
                lifter.store_raw(&surface, target, op.size, data)?
            };
            Ok(Value::NONE)
        })?;
        Ok(())
    }

    pub(super) fn surface(
        &mut self,
        handle: isa::Handle,
        dimension: SurfaceDimension,
        first: Register,
        clamp: SurfaceClamp,
    ) -> Surface {
        let dimension = image_dimension(dimension);
        let mut lookup = Lookup { coordinates: self.registers(first), ..Lookup::new(dimension) };
        if dimension.is_array() {
            let layer = lookup.coordinates[dimension.coordinates()];
            lookup.layer = self.b.bit_and_imm(layer, LAST_LAYER);
        }
        Surface {
            handle: match handle {
                isa::Handle::Bound(word) => Handle::Bound(word),
                isa::Handle::Bindless(register) => Handle::Bindless(self.register(register)),
            },
            lookup,
            clamps: clamp == SurfaceClamp::Nearest,
            counts_bytes: false,
            coherent: false,
            volatile: false,
            is_written: false,
        }
    }

    pub(super) fn access_surface(
        &mut self,
        surface: &Surface,
        usage: TextureUse,
        access: impl FnMut(&mut Self, &Target) -> Lifted<Value>,
    ) -> Lifted<Value> {
        let question = TextureQuestion { usage, dimension: surface.lookup.dimension };
        let choice = self.resolve(surface.handle, question)?;
        self.access_chosen(choice, access)
    }

    /// The operands that address the texel in column `x`.
    pub(super) fn texel_address(
        &mut self,
        surface: &Surface,
        view: View,
        x: Value,
    ) -> TextureOperands {
        let mut lookup = surface.lookup;
        lookup.coordinates[0] = x;
        lookup.reshape(self.program[view.id].dimension, &mut { Level::ZERO });
        let (mut coordinates, count) = lookup.position();
        if surface.is_written {
            // One guest texel would be several of the host's.
            self.forbid_scaling(view);
        } else {
            self.scale_coordinates(view, &mut coordinates);
        }
        let coordinates = &mut coordinates[..count];
        if surface.clamps {
            self.clamp_coordinates(view, Value::NONE, coordinates);
        }
        TextureOperands { coordinates: self.b.vector(coordinates), ..Default::default() }
    }

    /// Declares an image for a formatted access, and gives the address of the texel.
    fn formatted_texel(
        &mut self,
        surface: &Surface,
        target: &Target,
    ) -> Lifted<(View, TextureOperands)> {
        if target.traits.is_assumed {
            self.approximate("an image whose format is not known is taken to hold floats");
        }
        let view = self.view(target, surface.image(target, None))?;
        Ok((view, self.texel_address(surface, view, surface.lookup.coordinates[0])))
    }

    fn load_formatted(&mut self, surface: &Surface, target: &Target) -> Lifted<Value> {
        let (view, address) = self.formatted_texel(surface, target)?;
        Ok(self.accessor(view).load_texel(address))
    }

    fn store_formatted(&mut self, surface: &Surface, target: &Target, data: [Value; 4]) -> Lifted {
        let (view, address) = self.formatted_texel(surface, target)?;
        self.accessor(view).store_texel(address, data);
        Ok(())
    }
}
