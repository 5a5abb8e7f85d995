//! Loads and stores of images.
//!
//! A formatted access goes through the guest's format. [`super::image_raw`] has the others.

use heaviside_ir::{
    Builder, ComponentType, Dimension, Feature, Format, Op, Texture, TextureKind, TextureOperands,
    Value,
};
use heaviside_isa::{
    self as isa, LoadCache, Register, StoreCache, SurfaceClamp, SurfaceDimension, op,
};

use super::declare::{Target, View};
use super::idioms::LAST_LAYER;
use super::resolve::{Handle, Wanted};
use super::sample::Triple;
use crate::lift::{Lifted, Lifter};
use crate::{ErrorKind, image_dimension};

/// Where an instruction accesses an image, and how.
#[derive(Clone, Copy, Debug)]
pub(super) struct Surface {
    handle: Handle,
    dimension: Dimension,
    /// The layer comes last.
    pub(super) coordinates: Triple,
    clamps: bool,
    /// Whether the first coordinate counts bytes.
    pub(super) counts_bytes: bool,
    pub(super) coherent: bool,
    volatile: bool,
    pub(super) is_written: bool,
}

impl Surface {
    pub(super) fn image(&self, target: &Target, format: Option<Format>) -> Texture {
        let texture = target.texture(self.dimension);
        Texture {
            kind: TextureKind::Image,
            format,
            component_type: format.map_or(texture.component_type, Format::component_type),
            coherent: self.coherent || self.volatile,
            volatile: self.volatile,
            ..texture
        }
    }
}

pub(super) const NO_IMAGE_FORMAT: ErrorKind =
    ErrorKind::Invalid("no image has three 32-bit components");

impl Lifter<'_> {
    pub(in crate::lift) fn suld(&mut self, op: op::Suld) -> Lifted {
        let surface = Surface {
            counts_bytes: op.byte_addressed,
            coherent: op.cache == LoadCache::Global,
            volatile: op.cache == LoadCache::Volatile,
            ..self.surface(op.handle, op.dimension, op.coordinates, op.clamp)
        };
        let texel = self.access_surface(&surface, |lifter, target| {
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
        self.access_surface(&surface, |lifter, target| {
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
        let mut coordinates = self.registers(first);
        if dimension.is_array() {
            let layer = &mut coordinates[dimension.coordinates()];
            *layer = self.b.bit_and_imm(*layer, LAST_LAYER);
        }
        Surface {
            handle: match handle {
                isa::Handle::Bound(word) => Handle::Bound(word),
                isa::Handle::Bindless(register) => Handle::Bindless(self.register(register)),
            },
            dimension,
            coordinates,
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
        access: impl FnMut(&mut Self, &Target) -> Lifted<Value>,
    ) -> Lifted<Value> {
        let choice = self.resolve(
            surface.handle,
            Wanted { dimension: Some(surface.dimension), is_image: true },
        )?;
        self.access_chosen(choice, access)
    }

    /// The operands that address the texel in column `x`.
    pub(super) fn texel_address(
        &mut self,
        surface: &Surface,
        view: View<'_>,
        x: Value,
    ) -> TextureOperands {
        let mut coordinates = [x, surface.coordinates[1], surface.coordinates[2]];
        if surface.is_written {
            // One guest texel would be several of the host's.
            self.forbid_scaling(view);
        } else {
            self.scale_coordinates(view, &mut coordinates);
        }
        let coordinates = &mut coordinates[..surface.dimension.size_components()];
        if surface.clamps {
            self.clamp_coordinates(view, Value::NONE, coordinates);
        }
        TextureOperands { coordinates: self.b.vector(coordinates), ..Default::default() }
    }

    pub(super) fn load_texel(&mut self, view: View<'_>, address: TextureOperands) -> Value {
        self.texture_op(
            Op::ImageLoad,
            self.program[view.id].component_type.ir_type(4),
            view,
            address,
        )
    }

    pub(super) fn store_texel(
        &mut self,
        view: View<'_>,
        address: TextureOperands,
        data: [Value; 4],
    ) {
        let operands = TextureOperands { reference_or_value: self.b.vector(&data), ..address };
        self.texture_op(
            Op::ImageStore,
            self.program[view.id].component_type.ir_type(4),
            view,
            operands,
        );
    }

    /// Declares an image for a formatted access. Also gives the format of a buffer that must be converted by hand.
    fn formatted_view<'t>(
        &mut self,
        surface: &Surface,
        target: &'t Target,
    ) -> Lifted<(View<'t>, Option<Format>)> {
        let features = &self.profile.features;
        let (feature, is_typeless) = if surface.is_written {
            (Feature::TypelessImageStores, features.typeless_image_stores)
        } else {
            (Feature::TypelessImageLoads, features.typeless_image_loads)
        };
        let mut image = surface.image(target, None);
        let snorm = self.view_snorm_buffer_as_integers(target, &mut image);
        if snorm.is_none() && !is_typeless {
            self.program.fall_back(feature);
            image.format =
                Some(match self.format_of(target).ok_or(ErrorKind::MissingFeature(feature))? {
                    Format::D32Float => Format::R32Float,
                    format if format.bytes() == 12 => return Err(NO_IMAGE_FORMAT),
                    format => format,
                });
        }
        if target.shape.is_none() && image.component_type == ComponentType::Float {
            self.approximate("an image whose format is not known is taken to hold floats");
        }
        Ok((self.view(target, image)?, snorm))
    }

    pub(super) fn format_of(&mut self, target: &Target) -> Option<Format> {
        self.guest.texture_format(self.stage, target.example?)
    }

    fn load_formatted(&mut self, surface: &Surface, target: &Target) -> Lifted<Value> {
        let (view, snorm) = self.formatted_view(surface, target)?;
        let address = self.texel_address(surface, view, surface.coordinates[0]);
        let texel = self.load_texel(view, address);
        Ok(snorm.map_or(texel, |format| self.decode_snorm(texel, format)))
    }

    fn store_formatted(&mut self, surface: &Surface, target: &Target, data: [Value; 4]) -> Lifted {
        let (view, snorm) = self.formatted_view(surface, target)?;
        let address = self.texel_address(surface, view, surface.coordinates[0]);
        let data = snorm.map_or(data, |format| self.encode_snorm(data, format));
        self.store_texel(view, address, data);
        Ok(())
    }
}
