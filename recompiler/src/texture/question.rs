//! What a translation asks about a texture.
//!
//! An answer holds only what changes the output, and a texture that is not bound gives the same one
//! as the most ordinary texture that is. Textures that would make the same shader so share a key.

use heaviside_ir::{ComponentType, Dimension, Encoding, Format, Texture, TextureKind};

use crate::TextureInfo;

/// What an instruction does with a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextureUse {
    /// It goes through the sampler.
    Filter {
        /// Whether it gives four texels, and does not blend them.
        gathers: bool,
        /// Whether it compares depths.
        compares: bool,
    },
    /// It reads one texel.
    Fetch {
        /// Whether it names one of the texel's samples.
        names_sample: bool,
    },
    /// It asks for the size or the number of samples.
    Query {
        /// What to assume of a texture that the guest does not describe.
        multisample: bool,
    },
    /// It loads or stores an image through its format.
    Image,
    /// It accesses an image's bits.
    RawImage {
        /// The width of the access, if its first coordinate counts bytes.
        bytes: Option<u8>,
        /// Whether signed texels change the operation.
        takes_sign: bool,
    },
}

/// How an instruction uses a texture, and the shape that it expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureQuestion {
    pub(crate) usage: TextureUse,
    pub(crate) dimension: Dimension,
}

/// How an access must treat a texture. What does not matter to that access keeps a fixed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureTraits {
    /// The shape to declare.
    pub(crate) dimension: Dimension,
    pub(crate) component_type: ComponentType,
    /// Whether coordinates count texels.
    pub(crate) unnormalized: bool,
    pub(crate) multisample: bool,
    /// The size of a texel, for an access that counts bytes.
    pub(crate) texel_bytes: Option<u8>,
    /// Whether the component type of an image is only assumed.
    pub(crate) is_assumed: bool,
}

/// What a declaration demands of the texture that is bound to it, apart from its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureView {
    dimension: Dimension,
    is_image: bool,
    multisample: bool,
}

impl TextureQuestion {
    pub(crate) fn is_of_image(self) -> bool {
        matches!(self.usage, TextureUse::Image | TextureUse::RawImage { .. })
    }

    /// The answer for a texture that the guest does not describe.
    #[inline]
    pub(crate) fn usual(self) -> TextureTraits {
        use TextureUse::*;
        TextureTraits {
            dimension: self.dimension,
            component_type: ComponentType::Float,
            unnormalized: false,
            multisample: matches!(
                self.usage,
                Fetch { names_sample: true } | Query { multisample: true }
            ),
            texel_bytes: if let RawImage { bytes, .. } = self.usage { bytes } else { None },
            is_assumed: self.usage == Image,
        }
    }

    #[inline]
    pub(crate) fn answer(self, texture: Option<TextureInfo>) -> TextureTraits {
        let usual = self.usual();
        let Some(texture) = texture else { return usual };
        let dimension = self.declared_dimension(texture.dimension);
        let component_type = texture.format.component_type();
        let multisample = texture.has_samples(usual.multisample) && dimension.coordinates() == 2;
        let typed = TextureTraits { dimension, component_type, is_assumed: false, ..usual };
        match self.usage {
            TextureUse::Filter { compares, .. } => TextureTraits {
                component_type: if compares { usual.component_type } else { component_type },
                unnormalized: texture.unnormalized && !is_cube(dimension),
                ..typed
            },
            TextureUse::Fetch { .. } | TextureUse::Query { .. } => {
                TextureTraits { multisample, ..typed }
            }
            TextureUse::Image => typed,
            TextureUse::RawImage { bytes, takes_sign } => TextureTraits {
                component_type: match component_type {
                    ComponentType::Sint if takes_sign => component_type,
                    _ => usual.component_type,
                },
                texel_bytes: bytes.map(|_| texture.format.bytes() as u8),
                ..typed
            },
        }
    }

    /// The answer for one of many handles that an access may reach, unless its texture is plainly
    /// there for another access: a bank holds the handles of the whole program.
    pub(crate) fn answer_if_meant(self, texture: Option<TextureInfo>) -> Option<TextureTraits> {
        let traits @ TextureTraits { dimension, multisample, .. } = self.answer(texture);
        let is_alike = (dimension == Dimension::D3) == (self.dimension == Dimension::D3)
            && (dimension != Dimension::Buffer || self.dimension.coordinates() == 1);
        let view = TextureView { dimension, is_image: self.is_of_image(), multisample };
        let is_query = matches!(self.usage, TextureUse::Query { .. });
        ((is_alike || is_query) && view.shows(texture?)).then_some(traits)
    }

    /// The guest supplies zero for a coordinate that the instruction lacks, and ignores one that
    /// the texture lacks. No host can view a texture with another number of axes, so there the
    /// descriptor decides. The instruction still says whether there is a layer.
    #[inline]
    fn declared_dimension(self, own: Dimension) -> Dimension {
        use Dimension::*;
        use TextureUse::*;
        match (self.usage, self.dimension, own) {
            (Query { .. }, ..) => own,
            (Filter { gathers: true, .. }, ..) | (Filter { compares: true, .. }, _, D3) => {
                self.dimension
            }
            (Fetch { .. }, D1 | D2, Buffer) => Buffer,
            (_, D1 | D2, D1 | D1Array) | (_, D3, D1) => D1,
            (_, D1 | D2, D2 | D2Array) | (_, D3, D2) => D2,
            (_, D1Array | D2Array, D1 | D1Array) => D1Array,
            (_, D1Array | D2Array, D2 | D2Array) => D2Array,
            (_, D1 | D2, D3) => D3,
            _ => self.dimension,
        }
    }
}

impl TextureView {
    pub(crate) fn of(&Texture { dimension, kind, multisample, .. }: &Texture) -> Self {
        Self { dimension, is_image: kind == TextureKind::Image, multisample }
    }

    /// Whether the texture can be bound through such a view.
    pub(crate) fn shows(self, texture: TextureInfo) -> bool {
        let without_layers = |dimension| match dimension {
            // An image reaches a cube as an array of faces.
            Dimension::Cube | Dimension::CubeArray if self.is_image => Dimension::D2,
            Dimension::CubeArray => Dimension::Cube,
            Dimension::D2Array => Dimension::D2,
            Dimension::D1Array => Dimension::D1,
            _ => dimension,
        };
        without_layers(self.dimension) == without_layers(texture.dimension)
            && self.multisample
                == (texture.has_samples(self.multisample) && self.dimension.coordinates() == 2)
    }
}

pub(super) fn is_cube(dimension: Dimension) -> bool {
    matches!(dimension, Dimension::Cube | Dimension::CubeArray)
}

/// The format that gives a signed normalised one's bits as integers.
pub(crate) fn snorm_as_integers(format: Format) -> Option<Format> {
    let is_twin = |it: &Format| (it.bits(), it.encoding()) == (format.bits(), Encoding::Sint);
    Format::ALL.iter().copied().find(is_twin).filter(|_| format.encoding() == Encoding::Snorm)
}
