//! The declarations of buffers, textures and images.

use heaviside_ir::{
    Access, Api, BufferId, ComponentType, Dimension, Encoding, Format, Op, Resource, Slot, Space,
    Texture, TextureId, TextureKind, Type, TypeSet,
};

use super::Declarer;
use crate::EmitError;
use crate::extensions::Extension;
use crate::symbols::{BufferSymbol, element_type};
use crate::text::Text;
use crate::types::Ty;

impl Declarer<'_> {
    /// Declares what takes a descriptor, in binding order, and then the rest.
    pub(super) fn resources(&mut self) -> Result<(), EmitError> {
        for bound in &self.program.bound {
            match bound.resource() {
                Resource::Buffer(id) => self.buffer(id)?,
                Resource::Texture(id) => self.texture(id)?,
            }
        }
        for (id, buffer) in self.program.used_buffers() {
            if !matches!(buffer.space, Space::Uniform | Space::Storage) {
                self.buffer(id)?;
            }
        }
        Ok(())
    }

    fn binding(&mut self, slot: Slot) {
        if self.profile.api == Api::Vulkan {
            self.text.push("set = ").decimal(slot.set).push(", ");
        }
        self.text.push("binding = ").decimal(slot.binding).push(") ");
    }

    fn qualifiers(&mut self, coherent: bool, volatile: bool, access: Access) {
        if coherent {
            self.text.push("coherent ");
        }
        if volatile {
            self.text.push("volatile ");
        }
        if !access.read {
            self.text.push("writeonly ");
        } else if !access.written {
            self.text.push("readonly ");
        }
    }

    /// The types as which the code indexes a buffer.
    fn views(&self, id: BufferId) -> TypeSet {
        let mut views = TypeSet::default();
        for ty in self.program.usage.buffers[usize::from(id.0)].views.iter() {
            views.insert(element_type(self.program[id].space, ty, self.profile));
        }
        views
    }

    fn buffer(&mut self, id: BufferId) -> Result<(), EmitError> {
        let buffer = &self.program[id];
        let symbol = self.symbols.buffers[usize::from(id.0)];
        let bytes = self.program.reachable_bytes(id).unwrap_or(0).max(1);
        let mut member = ".u";
        match buffer.space {
            // Casts cost NVIDIA's compiler a fifth of its time. Integers must not pass through floats.
            Space::Uniform if symbol.read_as_floats && !symbol.read_as_words => {
                self.uniform_block(id, "vec4 f", bytes);
                self.text.push("#define ").word(&symbol.name).push("_f(i) ");
                self.text.word(&symbol.name).push(".f[i]\n");
                return Ok(());
            }
            Space::Uniform => self.uniform_buffer(id, bytes)?,
            Space::Storage => self.storage_buffer(id)?,
            Space::Device => self.device_pointers(id)?,
            Space::PushConstants(offset) => {
                self.text.push("layout(push_constant) uniform ").bytes(symbol.block.as_bytes());
                self.text.push(" { layout(offset = ").decimal(offset).push(") uint u[");
                self.text.decimal(bytes.div_ceil(4)).push("]; } ").word(&symbol.name).push(";\n");
            }
            Space::Shared | Space::Private => {
                if self.views(id).iter().any(|view| view != Type::U32) {
                    return Err(EmitError::Inexpressible(
                        "shared or local memory that is not words",
                    ));
                }
                self.text.push(if buffer.space == Space::Shared {
                    "shared uint "
                } else {
                    "uint "
                });
                self.text.word(&symbol.name).byte(b'[').decimal(bytes.div_ceil(4)).push("];\n");
                member = "";
            }
        }
        if symbol.read_as_floats {
            self.text.push("#define ").word(&symbol.name).push("_f(i) uintBitsToFloat(");
            self.text.word(&symbol.name).push(member).push("[i])\n");
        }
        Ok(())
    }

    /// Declares a uniform buffer as one array of rows.
    fn uniform_block(&mut self, id: BufferId, member: &str, bytes: u32) {
        self.text.push("layout(std140, ");
        self.binding(self.program[id].slot);
        let symbol = &self.symbols.buffers[usize::from(id.0)];
        self.text.push("uniform ").bytes(symbol.block.as_bytes());
        self.text.push(" { ").push(member).byte(b'[').decimal(bytes.div_ceil(16)).push("]; } ");
        self.text.word(&symbol.name).push(";\n");
    }

    /// `std140` pads every element of an array to 16 bytes, so narrower views are functions.
    fn uniform_buffer(&mut self, id: BufferId, bytes: u32) -> Result<(), EmitError> {
        let name = self.symbols.buffers[usize::from(id.0)].name;
        self.uniform_block(id, "uvec4 u", bytes);
        for view in self.views(id).iter() {
            let (per_vector, element) = match view {
                Type::U32x4 => continue,
                Type::U32 => (4u32, "v[i % 4u]"),
                Type::U32x2 => (2, "i % 2u == 0u ? v.xy : v.zw"),
                Type::U64 => (2, "packUint2x32(i % 2u == 0u ? v.xy : v.zw)"),
                Type::F64 => (2, "packDouble2x32(i % 2u == 0u ? v.xy : v.zw)"),
                Type::U16 => (8, "uint16_t(v[i / 2u % 4u] >> i % 2u * 16u)"),
                Type::U8 => (16, "uint8_t(v[i / 4u % 4u] >> i % 4u * 8u)"),
                _ => return Err(EmitError::Inexpressible("such a view of a uniform buffer")),
            };
            let view = Ty::of(view).name();
            self.text.word(view).byte(b' ').word(&name).byte(b'_').word(view);
            self.text.push("(uint i) { uvec4 v = ").word(&name).push(".u[i / ").decimal(per_vector);
            self.text.push("u]; return ").push(element).push("; }\n");
        }
        Ok(())
    }

    fn storage_buffer(&mut self, id: BufferId) -> Result<(), EmitError> {
        let (buffer, usage) = (&self.program[id], self.program.usage.buffers[usize::from(id.0)]);
        let BufferSymbol { block, name, .. } = self.symbols.buffers[usize::from(id.0)];
        let mut views = self.views(id);
        if usage.fixed_bytes != 0 || self.program.usage.ops.contains(Op::BufferWords) {
            views.insert(Type::U32);
        }
        // Not every compiler lets the length of a write-only array be read.
        let access = Access { used: true, read: true, written: self.symbols.writes_buffers };
        for view in views.iter().map(Ty::of) {
            if view.components() == 3 {
                return Err(EmitError::Inexpressible("a packed array of three-word vectors"));
            }
            self.text.push("layout(std430, ");
            self.binding(buffer.slot);
            self.qualifiers(buffer.coherent, buffer.volatile, access);
            self.text.push("buffer ").bytes(block.as_bytes()).view_suffix(view);
            self.text.push(" { ").word(view.name()).push(" u[]; } ");
            self.text.word(&name).view_suffix(view).push(";\n");
        }
        Ok(())
    }

    fn device_pointers(&mut self, id: BufferId) -> Result<(), EmitError> {
        if self.profile.api != Api::Vulkan {
            return Err(EmitError::Inexpressible("device addresses on OpenGL"));
        }
        self.symbols.extensions.require(Extension::BufferReference);
        let buffer = &self.program[id];
        for ty in self.program.usage.buffers[usize::from(id.0)].views.iter() {
            self.text.push("layout(buffer_reference, buffer_reference_align = ");
            self.text.decimal(ty.component().bytes()).push(") ");
            let access = Access { used: true, read: true, written: true };
            self.qualifiers(buffer.coherent, buffer.volatile, access);
            self.text.push("buffer ").word(&self.symbols.buffers[usize::from(id.0)].name);
            self.text
                .view_suffix(Ty::of(ty))
                .push(" { ")
                .word(Ty::of(ty).name())
                .push(" value; };\n");
        }
        Ok(())
    }

    fn texture(&mut self, id: TextureId) -> Result<(), EmitError> {
        let texture = &self.program[id];
        let access = self.program.usage.textures[usize::from(id.0)].access;
        self.text.push("layout(");
        if let (TextureKind::Image, Some(format)) = (texture.kind, texture.format) {
            self.text.image_format(format)?.push(", ");
        }
        self.binding(texture.slot);
        match texture.kind {
            TextureKind::Combined => self.text.push("uniform ").opaque_type("sampler", texture),
            TextureKind::Image => {
                self.require_if(texture.format.is_none() && access.read, Extension::TypelessLoads);
                self.qualifiers(texture.coherent, texture.volatile, access);
                self.text.push("uniform ").opaque_type("image", texture)
            }
            _ if self.profile.api != Api::Vulkan => {
                return Err(EmitError::Inexpressible("separate samplers on OpenGL"));
            }
            TextureKind::Sampler => self.text.push("uniform sampler"),
            TextureKind::Separate(_) => {
                let family =
                    if texture.dimension == Dimension::Buffer { "sampler" } else { "texture" };
                self.text.push("uniform ").opaque_type(family, texture)
            }
        };
        self.text.byte(b' ').word(&self.symbols.textures[usize::from(id.0)]);
        if texture.count > 1 {
            self.text.byte(b'[').decimal(texture.count).byte(b']');
        }
        self.text.push(";\n");
        Ok(())
    }
}

impl Text {
    /// Appends a type such as `usampler2DArray`; `family` is `sampler`, `texture` or `image`.
    pub fn opaque_type(&mut self, family: &str, texture: &Texture) -> &mut Self {
        self.push(match texture.component_type {
            ComponentType::Float => "",
            ComponentType::Uint => "u",
            ComponentType::Sint => "i",
        });
        self.push(family).push(match texture.dimension {
            Dimension::D1 | Dimension::D1Array => "1D",
            Dimension::D2 | Dimension::D2Array if texture.multisample => "2DMS",
            Dimension::D2 | Dimension::D2Array => "2D",
            Dimension::D3 => "3D",
            Dimension::Cube | Dimension::CubeArray => "Cube",
            Dimension::Buffer => "Buffer",
        });
        if texture.dimension.is_array() {
            self.push("Array");
        }
        if texture.shadow && family == "sampler" { self.push("Shadow") } else { self }
    }

    fn image_format(&mut self, format: Format) -> Result<&mut Self, EmitError> {
        let bits = format.bits();
        match bits {
            [11, 11, 10, 0] => return Ok(self.push("r11f_g11f_b10f")),
            [10, 10, 10, 2] => self.push("rgb10_a2"),
            [32, 32, 32, 0] => {
                return Err(EmitError::Inexpressible("an image with three components"));
            }
            _ => self.push(&"rgba"[..format.components()]).decimal(bits[0]),
        };
        Ok(self.push(match format.encoding() {
            Encoding::Unorm => "",
            Encoding::Snorm => "_snorm",
            Encoding::Uint => "ui",
            Encoding::Sint => "i",
            Encoding::Float => "f",
        }))
    }
}
