//! OpenGL's names for formats, shapes and other enumerations.

use gl::types::{GLbitfield, GLenum};
use heaviside::{Comparison, ComponentType, Dimension, Encoding, Format, OutputTopology, Stage};
use heaviside_dumps::case::{BlendFactor, Topology};

pub(super) fn internal_format(format: Format) -> GLenum {
    macro_rules! table {
        ($($ours:ident $theirs:ident,)*) => { match format { $(Format::$ours => gl::$theirs,)* } };
    }
    table! {
        R8Unorm R8, R8Snorm R8_SNORM, R8Uint R8UI, R8Sint R8I,
        R16Unorm R16, R16Snorm R16_SNORM, R16Uint R16UI, R16Sint R16I, R16Float R16F,
        R32Uint R32UI, R32Sint R32I, R32Float R32F,
        Rg8Unorm RG8, Rg8Snorm RG8_SNORM, Rg8Uint RG8UI, Rg8Sint RG8I,
        Rg16Unorm RG16, Rg16Snorm RG16_SNORM, Rg16Uint RG16UI, Rg16Sint RG16I, Rg16Float RG16F,
        Rg32Uint RG32UI, Rg32Sint RG32I, Rg32Float RG32F,
        Rgba8Unorm RGBA8, Rgba8Snorm RGBA8_SNORM, Rgba8Uint RGBA8UI, Rgba8Sint RGBA8I,
        Rgba16Unorm RGBA16, Rgba16Snorm RGBA16_SNORM, Rgba16Uint RGBA16UI, Rgba16Sint RGBA16I,
        Rgba16Float RGBA16F, Rgba32Uint RGBA32UI, Rgba32Sint RGBA32I, Rgba32Float RGBA32F,
        Rgb32Uint RGB32UI, Rgb32Sint RGB32I, Rgb32Float RGB32F,
        Rgb10a2Unorm RGB10_A2, Rgb10a2Uint RGB10_A2UI, Rg11b10Float R11F_G11F_B10F,
        D32Float DEPTH_COMPONENT32F,
    }
}

/// The `format` argument of a transfer that keeps every bit.
pub(super) fn channels(format: Format) -> GLenum {
    let channels = match (format, format.component_type()) {
        (Format::D32Float, _) => return gl::DEPTH_COMPONENT,
        (_, ComponentType::Float) => [gl::RED, gl::RG, gl::RGB, gl::RGBA],
        _ => [gl::RED_INTEGER, gl::RG_INTEGER, gl::RGB_INTEGER, gl::RGBA_INTEGER],
    };
    channels[format.components() - 1]
}

/// The `type` argument of such a transfer, and of a vertex attribute.
pub(super) fn data_type(format: Format) -> GLenum {
    let signed = matches!(format.encoding(), Encoding::Snorm | Encoding::Sint);
    match (format.bits()[0], format.encoding()) {
        (10, _) => gl::UNSIGNED_INT_2_10_10_10_REV,
        (11, _) => gl::UNSIGNED_INT_10F_11F_11F_REV,
        (16, Encoding::Float) => gl::HALF_FLOAT,
        (_, Encoding::Float) => gl::FLOAT,
        (8, _) if signed => gl::BYTE,
        (8, _) => gl::UNSIGNED_BYTE,
        (16, _) if signed => gl::SHORT,
        (16, _) => gl::UNSIGNED_SHORT,
        _ if signed => gl::INT,
        _ => gl::UNSIGNED_INT,
    }
}

pub(super) fn target(dimension: Dimension, samples: u32) -> GLenum {
    match dimension {
        Dimension::D2 if samples > 1 => gl::TEXTURE_2D_MULTISAMPLE,
        Dimension::D2Array if samples > 1 => gl::TEXTURE_2D_MULTISAMPLE_ARRAY,
        Dimension::D1 => gl::TEXTURE_1D,
        Dimension::D1Array => gl::TEXTURE_1D_ARRAY,
        Dimension::D2 => gl::TEXTURE_2D,
        Dimension::D2Array => gl::TEXTURE_2D_ARRAY,
        Dimension::D3 => gl::TEXTURE_3D,
        Dimension::Cube => gl::TEXTURE_CUBE_MAP,
        Dimension::CubeArray => gl::TEXTURE_CUBE_MAP_ARRAY,
        Dimension::Buffer => gl::TEXTURE_BUFFER,
    }
}

/// A stage's shader type, and its bit in a program pipeline.
pub(super) fn stage(stage: Stage) -> (GLenum, GLbitfield) {
    match stage {
        Stage::Vertex => (gl::VERTEX_SHADER, gl::VERTEX_SHADER_BIT),
        Stage::TessControl => (gl::TESS_CONTROL_SHADER, gl::TESS_CONTROL_SHADER_BIT),
        Stage::TessEval => (gl::TESS_EVALUATION_SHADER, gl::TESS_EVALUATION_SHADER_BIT),
        Stage::Geometry => (gl::GEOMETRY_SHADER, gl::GEOMETRY_SHADER_BIT),
        Stage::Fragment => (gl::FRAGMENT_SHADER, gl::FRAGMENT_SHADER_BIT),
        Stage::Compute => (gl::COMPUTE_SHADER, gl::COMPUTE_SHADER_BIT),
    }
}

pub(super) fn comparison(comparison: Comparison) -> GLenum {
    // Both run from never to always, with a bit each for less, equal and greater.
    gl::NEVER + comparison as GLenum
}

pub(super) fn topology(topology: Topology) -> GLenum {
    match topology {
        Topology::Points => gl::POINTS,
        Topology::Lines => gl::LINES,
        Topology::LinesAdjacency => gl::LINES_ADJACENCY,
        Topology::Triangles => gl::TRIANGLES,
        Topology::TriangleStrip => gl::TRIANGLE_STRIP,
        Topology::TrianglesAdjacency => gl::TRIANGLES_ADJACENCY,
        Topology::LineStrip => gl::LINE_STRIP,
        Topology::LineStripAdjacency => gl::LINE_STRIP_ADJACENCY,
        Topology::TriangleFan => gl::TRIANGLE_FAN,
        Topology::TriangleStripAdjacency => gl::TRIANGLE_STRIP_ADJACENCY,
        Topology::Patches => gl::PATCHES,
    }
}

pub(super) fn feedback_mode(rasterized: OutputTopology) -> GLenum {
    match rasterized {
        OutputTopology::Points => gl::POINTS,
        OutputTopology::LineStrip => gl::LINES,
        OutputTopology::TriangleStrip => gl::TRIANGLES,
    }
}

pub(super) fn blend_factor(factor: BlendFactor) -> GLenum {
    match factor {
        BlendFactor::Zero => gl::ZERO,
        BlendFactor::One => gl::ONE,
        BlendFactor::SourceAlpha => gl::SRC_ALPHA,
        BlendFactor::OneMinusSourceAlpha => gl::ONE_MINUS_SRC_ALPHA,
        BlendFactor::SecondColor => gl::SRC1_COLOR,
        BlendFactor::OneMinusSecondColor => gl::ONE_MINUS_SRC1_COLOR,
        BlendFactor::SecondAlpha => gl::SRC1_ALPHA,
        BlendFactor::OneMinusSecondAlpha => gl::ONE_MINUS_SRC1_ALPHA,
    }
}
