//! Loads and stores of images.
//!
//! A formatted access goes through the guest's format. A raw one goes through a view of unsigned
//! integers of the same size, which is exact and makes no variant for each format.

use heaviside_ir::{
    Builder, ComponentType, Dimension, Format, Inst, Op, Texture, TextureKind, TextureOperands,
    Type, Value,
};
use heaviside_isa::{
    self as isa, AccessSize, LoadCache, Register, StoreCache, SurfaceClamp, SurfaceDimension, op,
};

use super::declare::{Target, View};
use super::idioms::LAST_LAYER;
use super::resolve::{Handle, Wanted};
use super::sample::Triple;
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// Where an instruction accesses an image, and how.
#[derive(Clone, Copy, Debug)]
pub(super) struct Surface {
    handle: Handle,
    dimension: Dimension,
    /// The layer comes last.
    coordinates: Triple,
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

/// The unsigned format whose texels have so many bytes.
pub(super) fn raw_format(bytes: u32) -> Lifted<Format> {
    Ok(match bytes {
        1 => Format::R8Uint,
        2 => Format::R16Uint,
        4 => Format::R32Uint,
        8 => Format::Rg32Uint,
        16 => Format::Rgba32Uint,
        _ => return Err(NO_IMAGE_FORMAT),
    })
}

const NO_IMAGE_FORMAT: ErrorKind = ErrorKind::Invalid("no image has three 32-bit components");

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
        let dimension = match dimension {
            SurfaceDimension::D1 => Dimension::D1,
            SurfaceDimension::Buffer => Dimension::Buffer,
            SurfaceDimension::Array1D => Dimension::D1Array,
            SurfaceDimension::D2 => Dimension::D2,
            SurfaceDimension::Array2D => Dimension::D2Array,
            SurfaceDimension::D3 => Dimension::D3,
        };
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
            ("typeless_image_stores", features.typeless_image_stores)
        } else {
            ("typeless_image_loads", features.typeless_image_loads)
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

    /// The bytes of the texels that a raw access goes through, and the column of the first.
    pub(super) fn raw_texels(
        &mut self,
        surface: &Surface,
        target: &Target,
        bytes: u32,
    ) -> (u32, Value) {
        if !surface.counts_bytes {
            return (bytes, surface.coordinates[0]);
        }
        let texel_bytes = self.format_of(target).map_or(bytes, Format::bytes);
        (texel_bytes, self.b.sshr_imm(surface.coordinates[0], texel_bytes.ilog2()))
    }

    fn load_raw(&mut self, surface: &Surface, target: &Target, size: AccessSize) -> Lifted<Value> {
        let bytes = u32::from(size.bytes());
        let (texel_bytes, column) = self.raw_texels(surface, target, bytes);
        let view = self.view(target, surface.image(target, Some(raw_format(texel_bytes)?)))?;
        let mut words = [Builder::ZERO; 4];
        // The access is made of pieces, each of which lies in one word of one texel.
        let piece_bytes = bytes.min(texel_bytes).min(4);
        let mut texel = Value::NONE;
        for start in (0..bytes).step_by(piece_bytes as usize) {
            if start % texel_bytes == 0 {
                let column = self.b.iadd_imm(column, start / texel_bytes);
                let address = self.texel_address(surface, view, column);
                texel = self.load_texel(view, address);
            }
            let piece = if bytes < texel_bytes {
                let (word, shift) = self.place_in_texel(surface, texel_bytes, bytes, start);
                let word = self.b.pure(Inst::new(Op::ExtractDynamic, Type::U32, [texel, word]));
                self.b.ushr(word, shift)
            } else {
                self.b.extract(texel, (start % texel_bytes / 4) as usize)
            };
            let piece = self.b.shl_imm(piece, 8 * (start % 4));
            let word = &mut words[start as usize / 4];
            *word = self.b.bit_or(piece, *word);
        }
        if bytes < 4 {
            words[0] = self.b.field(words[0], 0, 8 * bytes, size.is_signed());
        }
        Ok(self.b.vector(&words))
    }

    fn store_raw(
        &mut self,
        surface: &Surface,
        target: &Target,
        size: AccessSize,
        data: [Value; 4],
    ) -> Lifted {
        let bytes = u32::from(size.bytes());
        let (texel_bytes, column) = self.raw_texels(surface, target, bytes);
        let view = self.view(target, surface.image(target, Some(raw_format(texel_bytes)?)))?;
        if bytes < texel_bytes {
            let address = self.texel_address(surface, view, column);
            let texel = self.merge_into_texel(surface, view, address, bytes, data);
            self.store_texel(view, address, texel);
            return Ok(());
        }
        for start in (0..bytes).step_by(texel_bytes as usize) {
            let column = self.b.iadd_imm(column, start / texel_bytes);
            let address = self.texel_address(surface, view, column);
            let mut texel = std::array::from_fn(|word| data[(start as usize / 4 + word) % 4]);
            texel[0] = self.b.field(texel[0], 8 * (start % 4), 8 * texel_bytes.min(4), false);
            self.store_texel(view, address, texel);
        }
        Ok(())
    }

    /// The texel at an address, with the bytes that a narrower store covers replaced.
    fn merge_into_texel(
        &mut self,
        surface: &Surface,
        view: View<'_>,
        address: TextureOperands,
        bytes: u32,
        data: [Value; 4],
    ) -> [Value; 4] {
        self.approximate(
            "a store to part of a texel may undo another lane's store to the same texel",
        );
        let texel_bytes = self.program[view.id].format.map_or(bytes, Format::bytes);
        let old = self.load_texel(view, address);
        let mut words = [0, 1, 2, 3].map(|word| self.b.extract(old, word));
        let width = self.b.constant(8 * bytes.min(4));
        for start in (0..bytes).step_by(4) {
            let (chosen, shift) = self.place_in_texel(surface, texel_bytes, bytes, start);
            for (position, word) in (0..).zip(&mut words) {
                let merged = self.b.insert_field(*word, data[start as usize / 4], shift, width);
                let is_chosen = self.b.ieq_imm(chosen, position);
                *word = self.b.select(is_chosen, merged, *word);
            }
        }
        words
    }

    /// The word of a texel, and the bit in it, at which byte `start` of a narrower access lies.
    fn place_in_texel(
        &mut self,
        surface: &Surface,
        texel_bytes: u32,
        bytes: u32,
        start: u32,
    ) -> (Value, Value) {
        let first = self.b.bit_and_imm(surface.coordinates[0], texel_bytes - bytes);
        let byte = self.b.iadd_imm(first, start);
        let in_word = self.b.bit_and_imm(byte, 3);
        (self.b.ushr_imm(byte, 2), self.b.shl_imm(in_word, 3))
    }
}
