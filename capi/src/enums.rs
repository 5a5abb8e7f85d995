//! The enumerations that C shares with Rust. Their numbers are part of the ABI: add only at the end.
//!
//! They are spelled out because cbindgen reads only source text, and so that a change of order in
//! `heaviside` changes no number. A variant that only one side has does not compile.
//!
//! What comes from C is a plain integer until it has been checked.
#![allow(missing_docs, reason = "each variant means what its namesake in `heaviside` does")]

use macro_rules_attribute::apply;

use crate::error::Error;

/// An enumeration of `heaviside` that C has too.
pub(crate) trait Mirrored: Sized {
    fn from_c(number: u32) -> Result<Self, Error>;
}

/// Converts between an enumeration and its namesake in `heaviside`, by the names of the variants.
macro_rules! mirror {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl From<heaviside::$name> for $name {
            #[inline]
            fn from(value: heaviside::$name) -> Self {
                match value { $(heaviside::$name::$variant => Self::$variant,)* }
            }
        }

        impl Mirrored for heaviside::$name {
            #[inline]
            fn from_c(number: u32) -> Result<Self, Error> {
                let value = [$(Self::$variant,)*].get(number as usize).copied();
                value.ok_or_else(|| Error::unknown(number, stringify!($name)))
            }
        }
    };
}

/// A stage of a pipeline.
#[apply(mirror)]
#[repr(u32)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

/// One of the programs that a guest pipeline can have.
#[apply(mirror)]
#[repr(u32)]
pub enum ProgramKind {
    /// An optional first half of the vertex stage, which runs before `Vertex`.
    VertexA,
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

/// The kind of descriptor that a binding takes.
#[apply(mirror)]
#[repr(u32)]
pub enum BindingKind {
    /// A uniform buffer.
    UniformBuffer,
    /// A storage buffer.
    StorageBuffer,
    /// A uniform texel buffer.
    TextureBuffer,
    /// A storage texel buffer.
    ImageBuffer,
    /// A combined image and sampler.
    Texture,
    /// A storage image.
    Image,
    /// A sampled image without its sampler.
    SeparateTexture,
    /// A sampler.
    Sampler,
}

/// How the components of an attribute, a target or a texel are declared.
#[apply(mirror)]
#[repr(u32)]
pub enum ComponentType {
    /// Floating point, normalised formats included.
    Float,
    /// Unsigned integer.
    Uint,
    /// Signed integer.
    Sint,
}

/// The shape of a texture or an image.
#[apply(mirror)]
#[repr(u32)]
pub enum Dimension {
    D1,
    D1Array,
    D2,
    D2Array,
    D3,
    Cube,
    CubeArray,
    Buffer,
}

/// A texel format. Describe one that is not listed by any with the same type of component.
#[apply(mirror)]
#[repr(u32)]
pub enum Format {
    R8Unorm,
    R8Snorm,
    R8Uint,
    R8Sint,
    R16Unorm,
    R16Snorm,
    R16Uint,
    R16Sint,
    R16Float,
    R32Uint,
    R32Sint,
    R32Float,
    Rg8Unorm,
    Rg8Snorm,
    Rg8Uint,
    Rg8Sint,
    Rg16Unorm,
    Rg16Snorm,
    Rg16Uint,
    Rg16Sint,
    Rg16Float,
    Rg32Uint,
    Rg32Sint,
    Rg32Float,
    Rgba8Unorm,
    Rgba8Snorm,
    Rgba8Uint,
    Rgba8Sint,
    Rgba16Unorm,
    Rgba16Snorm,
    Rgba16Uint,
    Rgba16Sint,
    Rgba16Float,
    Rgba32Uint,
    Rgba32Sint,
    Rgba32Float,
    Rgb32Float,
    Rgb32Uint,
    Rgb32Sint,
    Rgb10a2Unorm,
    Rgb10a2Uint,
    Rg11b10Float,
    D32Float,
}

/// How a vertex attribute reaches the shader.
#[apply(mirror)]
#[repr(u32)]
pub enum AttributeType {
    /// As floats, normalised formats included.
    Float,
    /// As unsigned integers.
    Uint,
    /// As signed integers.
    Sint,
    /// As unsigned integers converted to floats.
    UnsignedScaled,
    /// As signed integers converted to floats.
    SignedScaled,
    /// Not at all: it reads as zeros.
    Disabled,
}

/// A test of a value against a reference.
#[apply(mirror)]
#[repr(u32)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

/// The primitive that a geometry stage receives.
#[apply(mirror)]
#[repr(u32)]
pub enum InputTopology {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
}

/// The domain that the tessellator divides.
#[apply(mirror)]
#[repr(u32)]
pub enum TessellationPrimitive {
    Isolines,
    Triangles,
    Quads,
}

/// How the tessellator spaces the vertices of an edge.
#[apply(mirror)]
#[repr(u32)]
pub enum TessellationSpacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

/// Whether a variable is read from the stage before or written for the next.
#[apply(mirror)]
#[repr(u32)]
pub enum Direction {
    Input,
    Output,
}

/// How vertices make primitives.
#[apply(mirror)]
#[repr(u32)]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    LinesAdjacency,
    LineStripAdjacency,
    Triangles,
    TriangleStrip,
    TriangleFan,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    Patches,
}

/// The primitive that a geometry stage emits.
#[apply(mirror)]
#[repr(u32)]
pub enum OutputTopology {
    Points,
    LineStrip,
    TriangleStrip,
}

/// What the bits of a component mean.
#[apply(mirror)]
#[repr(u32)]
pub enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

/// What must have finished before a pass starts, beyond what the guest's own barriers ask for.
#[apply(mirror)]
#[repr(u32)]
pub enum Barrier {
    /// Nothing.
    None,
    /// Earlier writes to the draw's buffers, which a compute shader now reads in the place of the
    /// vertex input, and earlier uses of the scratch buffer.
    BeforeEmulation,
    /// The pass before. Its writes must be visible to this one's shaders and to its indirect command.
    AfterCompute,
}
