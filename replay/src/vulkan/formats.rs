//! Vulkan's names for formats, shapes and other enumerations.

use ash::vk;
use heaviside::{BindingKind, Comparison, Dimension, Format, Stage};
use heaviside_dumps::case::{BlendFactor, Topology};

use crate::job::Attribute;

pub(super) fn format(format: Format) -> vk::Format {
    macro_rules! table {
        ($($ours:ident $theirs:ident,)*) => {
            match format { $(Format::$ours => vk::Format::$theirs,)* }
        };
    }
    table! {
        R8Unorm R8_UNORM, R8Snorm R8_SNORM, R8Uint R8_UINT, R8Sint R8_SINT,
        R16Unorm R16_UNORM, R16Snorm R16_SNORM, R16Uint R16_UINT, R16Sint R16_SINT,
        R16Float R16_SFLOAT, R32Uint R32_UINT, R32Sint R32_SINT, R32Float R32_SFLOAT,
        Rg8Unorm R8G8_UNORM, Rg8Snorm R8G8_SNORM, Rg8Uint R8G8_UINT, Rg8Sint R8G8_SINT,
        Rg16Unorm R16G16_UNORM, Rg16Snorm R16G16_SNORM, Rg16Uint R16G16_UINT,
        Rg16Sint R16G16_SINT, Rg16Float R16G16_SFLOAT,
        Rg32Uint R32G32_UINT, Rg32Sint R32G32_SINT, Rg32Float R32G32_SFLOAT,
        Rgba8Unorm R8G8B8A8_UNORM, Rgba8Snorm R8G8B8A8_SNORM,
        Rgba8Uint R8G8B8A8_UINT, Rgba8Sint R8G8B8A8_SINT,
        Rgba16Unorm R16G16B16A16_UNORM, Rgba16Snorm R16G16B16A16_SNORM,
        Rgba16Uint R16G16B16A16_UINT, Rgba16Sint R16G16B16A16_SINT, Rgba16Float R16G16B16A16_SFLOAT,
        Rgba32Uint R32G32B32A32_UINT, Rgba32Sint R32G32B32A32_SINT, Rgba32Float R32G32B32A32_SFLOAT,
        Rgb32Uint R32G32B32_UINT, Rgb32Sint R32G32B32_SINT, Rgb32Float R32G32B32_SFLOAT,
        Rgb10a2Unorm A2B10G10R10_UNORM_PACK32, Rgb10a2Uint A2B10G10R10_UINT_PACK32,
        Rg11b10Float B10G11R11_UFLOAT_PACK32, D32Float D32_SFLOAT,
    }
}

pub(super) fn attribute_format(attribute: &Attribute) -> vk::Format {
    // Each family of narrow formats is numbered USCALED, SSCALED, UINT, SINT.
    let back = if attribute.scaled { 2 } else { 0 };
    vk::Format::from_raw(format(attribute.format).as_raw() - back)
}

pub(super) fn view_type(dimension: Dimension) -> vk::ImageViewType {
    match dimension {
        Dimension::D1 | Dimension::Buffer => vk::ImageViewType::TYPE_1D,
        Dimension::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
        Dimension::D2 => vk::ImageViewType::TYPE_2D,
        Dimension::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
        Dimension::D3 => vk::ImageViewType::TYPE_3D,
        Dimension::Cube => vk::ImageViewType::CUBE,
        Dimension::CubeArray => vk::ImageViewType::CUBE_ARRAY,
    }
}

pub(super) fn stage(stage: Stage) -> vk::ShaderStageFlags {
    // Vulkan's bits are in pipeline order too.
    vk::ShaderStageFlags::from_raw(1 << stage as u32)
}

pub(super) fn comparison(comparison: Comparison) -> vk::CompareOp {
    // Both run from never to always, with a bit each for less, equal and greater.
    vk::CompareOp::from_raw(comparison as i32)
}

pub(super) fn descriptor_type(kind: BindingKind) -> vk::DescriptorType {
    match kind {
        BindingKind::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
        BindingKind::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
        BindingKind::TextureBuffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        BindingKind::ImageBuffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        BindingKind::Texture => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        BindingKind::Image => vk::DescriptorType::STORAGE_IMAGE,
        BindingKind::SeparateTexture => vk::DescriptorType::SAMPLED_IMAGE,
        BindingKind::Sampler => vk::DescriptorType::SAMPLER,
    }
}

pub(super) fn topology(topology: Topology) -> vk::PrimitiveTopology {
    match topology {
        Topology::Points => vk::PrimitiveTopology::POINT_LIST,
        Topology::Lines => vk::PrimitiveTopology::LINE_LIST,
        Topology::LinesAdjacency => vk::PrimitiveTopology::LINE_LIST_WITH_ADJACENCY,
        Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
        Topology::TrianglesAdjacency => vk::PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::LineStripAdjacency => vk::PrimitiveTopology::LINE_STRIP_WITH_ADJACENCY,
        Topology::TriangleFan => vk::PrimitiveTopology::TRIANGLE_FAN,
        Topology::TriangleStripAdjacency => vk::PrimitiveTopology::TRIANGLE_STRIP_WITH_ADJACENCY,
        Topology::Patches => vk::PrimitiveTopology::PATCH_LIST,
    }
}

pub(super) fn blend_factor(factor: BlendFactor) -> vk::BlendFactor {
    match factor {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::SourceAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSourceAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::SecondColor => vk::BlendFactor::SRC1_COLOR,
        BlendFactor::OneMinusSecondColor => vk::BlendFactor::ONE_MINUS_SRC1_COLOR,
        BlendFactor::SecondAlpha => vk::BlendFactor::SRC1_ALPHA,
        BlendFactor::OneMinusSecondAlpha => vk::BlendFactor::ONE_MINUS_SRC1_ALPHA,
    }
}
