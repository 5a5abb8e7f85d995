//! The declarations of textures, images and samplers.

use heaviside_ir::{Access, Api, Dimension, Format, Texture, TextureKind, refill};
use spirv::{Capability, Dim, ImageFormat, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::section::{ABSENT, Id};

/// What stands for a texture, an image or a sampler.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DeclaredTexture {
    pub variable: Id,
    /// The type of one element of the variable.
    pub element: Id,
    /// The type of the image alone.
    pub image: Id,
    /// The type of the image together with a sampler.
    pub sampled_image: Id,
}

impl Emitter<'_> {
    pub fn declare_textures(&mut self) {
        let program = self.program;
        refill(&mut self.declared.textures, program.textures.len(), DeclaredTexture::default());
        for (id, texture) in program.used_textures() {
            let index = usize::from(id.0);
            let mut declared = self.texture_types(texture, program.usage.textures[index].access);
            let ty = match texture.count {
                ..=1 => declared.element,
                count => self.module.array(declared.element, count),
            };
            declared.variable = self.module.variable(StorageClass::UniformConstant, ty);
            self.bind(declared.variable, texture.slot);
            if self.has_names() {
                self.module.name(declared.variable, program.texture_name(id).as_bytes());
            }
            self.declared.textures[index] = declared;
        }
    }

    fn texture_types(&mut self, texture: &Texture, access: Access) -> DeclaredTexture {
        if texture.kind == TextureKind::Sampler {
            let element = self.module.shared_type(Spv::TypeSampler, []);
            return DeclaredTexture { element, ..DeclaredTexture::default() };
        }
        let image = self.image_type(texture, access);
        // OpenGL's texture buffers are samplers; SPIR-V 1.6 forbids that.
        let has_sampler = texture.kind != TextureKind::Image
            && (texture.dimension != Dimension::Buffer
                || self.profile.api == Api::OpenGl && self.profile.spirv_minor_version < 6);
        let sampled_image = if has_sampler {
            self.module.shared_type(Spv::TypeSampledImage, [image])
        } else {
            ABSENT
        };
        let is_combined = has_sampler && texture.kind == TextureKind::Combined;
        let element = if is_combined { sampled_image } else { image };
        DeclaredTexture { variable: ABSENT, element, image, sampled_image }
    }

    fn image_type(&mut self, texture: &Texture, access: Access) -> Id {
        use Capability::*;
        let is_image = texture.kind == TextureKind::Image;
        let (dim, capabilities) = match texture.dimension {
            Dimension::D1 | Dimension::D1Array => (Dim::Dim1D, Some([Sampled1D, Image1D])),
            Dimension::D2 | Dimension::D2Array => (Dim::Dim2D, None),
            Dimension::D3 => (Dim::Dim3D, None),
            Dimension::Cube => (Dim::DimCube, None),
            Dimension::CubeArray => (Dim::DimCube, Some([SampledCubeArray, ImageCubeArray])),
            Dimension::Buffer => (Dim::DimBuffer, Some([SampledBuffer, ImageBuffer])),
        };
        if let Some(capabilities) = capabilities {
            self.module.require(capabilities[usize::from(is_image)]);
        }
        let is_array = texture.dimension.is_array();
        let mut format = ImageFormat::Unknown;
        if is_image {
            format = texture.format.map_or(format, image_format);
            let is_typeless = format == ImageFormat::Unknown;
            for (applies, capability) in [
                (texture.multisample, StorageImageMultisample),
                (texture.multisample && is_array, ImageMSArray),
                (is_extended(format), StorageImageExtendedFormats),
                (is_typeless && access.read, StorageImageReadWithoutFormat),
                (is_typeless && access.written, StorageImageWriteWithoutFormat),
            ] {
                if applies {
                    self.module.require(capability);
                }
            }
        }
        let operands = [
            self.module.host_type(texture.component_type, 1),
            dim as u32,
            texture.shadow.into(),
            is_array.into(),
            texture.multisample.into(),
            if is_image { 2 } else { 1 },
            format as u32,
        ];
        self.module.shared_type(Spv::TypeImage, operands)
    }
}

fn is_extended(format: ImageFormat) -> bool {
    use ImageFormat::*;
    let is_basic_float = matches!(format, Rgba32f | Rgba16f | R32f | Rgba8 | Rgba8Snorm);
    let is_basic_integer =
        matches!(format, Rgba32i | Rgba16i | Rgba8i | R32i | Rgba32ui | Rgba16ui | Rgba8ui | R32ui);
    !(format == Unknown || is_basic_float || is_basic_integer)
}

fn image_format(format: Format) -> ImageFormat {
    use Format::*;
    use ImageFormat as Host;
    match format {
        R8Unorm => Host::R8,
        R8Snorm => Host::R8Snorm,
        R8Uint => Host::R8ui,
        R8Sint => Host::R8i,
        R16Unorm => Host::R16,
        R16Snorm => Host::R16Snorm,
        R16Uint => Host::R16ui,
        R16Sint => Host::R16i,
        R16Float => Host::R16f,
        R32Uint => Host::R32ui,
        R32Sint => Host::R32i,
        R32Float | D32Float => Host::R32f,
        Rg8Unorm => Host::Rg8,
        Rg8Snorm => Host::Rg8Snorm,
        Rg8Uint => Host::Rg8ui,
        Rg8Sint => Host::Rg8i,
        Rg16Unorm => Host::Rg16,
        Rg16Snorm => Host::Rg16Snorm,
        Rg16Uint => Host::Rg16ui,
        Rg16Sint => Host::Rg16i,
        Rg16Float => Host::Rg16f,
        Rg32Uint => Host::Rg32ui,
        Rg32Sint => Host::Rg32i,
        Rg32Float => Host::Rg32f,
        Rgba8Unorm => Host::Rgba8,
        Rgba8Snorm => Host::Rgba8Snorm,
        Rgba8Uint => Host::Rgba8ui,
        Rgba8Sint => Host::Rgba8i,
        Rgba16Unorm => Host::Rgba16,
        Rgba16Snorm => Host::Rgba16Snorm,
        Rgba16Uint => Host::Rgba16ui,
        Rgba16Sint => Host::Rgba16i,
        Rgba16Float => Host::Rgba16f,
        Rgba32Uint => Host::Rgba32ui,
        Rgba32Sint => Host::Rgba32i,
        Rgba32Float => Host::Rgba32f,
        Rgb10a2Unorm => Host::Rgb10A2,
        Rgb10a2Uint => Host::Rgb10a2ui,
        Rg11b10Float => Host::R11fG11fB10f,
        Rgb32Float | Rgb32Uint | Rgb32Sint => Host::Unknown,
    }
}
