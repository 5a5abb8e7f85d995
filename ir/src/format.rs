//! The texel formats that translation tells apart.

use serde::{Deserialize, Serialize};

use crate::ComponentType;

/// What the bits of a component mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

macro_rules! formats {
    ($($name:ident = $bits:tt $encoding:ident;)*) => {
        /// A texel format. One that is not listed, such as a compressed one, is never an image, and is
        /// described by any listed format with the same [`ComponentType`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[allow(missing_docs, reason = "the names are the documentation")]
        pub enum Format { $($name,)* }

        impl Format {
            /// Every format, in the order of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The width of each component, lowest bits first; 0 for one that is absent.
            pub const fn bits(self) -> [u32; 4] {
                match self { $(Self::$name => $bits,)* }
            }

            /// What the bits of each component mean.
            pub const fn encoding(self) -> Encoding {
                match self { $(Self::$name => Encoding::$encoding,)* }
            }
        }
    };
}

formats! {
    R8Unorm = [8, 0, 0, 0] Unorm;
    R8Snorm = [8, 0, 0, 0] Snorm;
    R8Uint = [8, 0, 0, 0] Uint;
    R8Sint = [8, 0, 0, 0] Sint;
    R16Unorm = [16, 0, 0, 0] Unorm;
    R16Snorm = [16, 0, 0, 0] Snorm;
    R16Uint = [16, 0, 0, 0] Uint;
    R16Sint = [16, 0, 0, 0] Sint;
    R16Float = [16, 0, 0, 0] Float;
    R32Uint = [32, 0, 0, 0] Uint;
    R32Sint = [32, 0, 0, 0] Sint;
    R32Float = [32, 0, 0, 0] Float;
    Rg8Unorm = [8, 8, 0, 0] Unorm;
    Rg8Snorm = [8, 8, 0, 0] Snorm;
    Rg8Uint = [8, 8, 0, 0] Uint;
    Rg8Sint = [8, 8, 0, 0] Sint;
    Rg16Unorm = [16, 16, 0, 0] Unorm;
    Rg16Snorm = [16, 16, 0, 0] Snorm;
    Rg16Uint = [16, 16, 0, 0] Uint;
    Rg16Sint = [16, 16, 0, 0] Sint;
    Rg16Float = [16, 16, 0, 0] Float;
    Rg32Uint = [32, 32, 0, 0] Uint;
    Rg32Sint = [32, 32, 0, 0] Sint;
    Rg32Float = [32, 32, 0, 0] Float;
    Rgba8Unorm = [8, 8, 8, 8] Unorm;
    Rgba8Snorm = [8, 8, 8, 8] Snorm;
    Rgba8Uint = [8, 8, 8, 8] Uint;
    Rgba8Sint = [8, 8, 8, 8] Sint;
    Rgba16Unorm = [16, 16, 16, 16] Unorm;
    Rgba16Snorm = [16, 16, 16, 16] Snorm;
    Rgba16Uint = [16, 16, 16, 16] Uint;
    Rgba16Sint = [16, 16, 16, 16] Sint;
    Rgba16Float = [16, 16, 16, 16] Float;
    Rgba32Uint = [32, 32, 32, 32] Uint;
    Rgba32Sint = [32, 32, 32, 32] Sint;
    Rgba32Float = [32, 32, 32, 32] Float;
    Rgb32Float = [32, 32, 32, 0] Float;
    Rgb32Uint = [32, 32, 32, 0] Uint;
    Rgb32Sint = [32, 32, 32, 0] Sint;
    Rgb10a2Unorm = [10, 10, 10, 2] Unorm;
    Rgb10a2Uint = [10, 10, 10, 2] Uint;
    Rg11b10Float = [11, 11, 10, 0] Float;
    D32Float = [32, 0, 0, 0] Float;
}

impl Format {
    /// The size of a texel.
    pub fn bytes(self) -> u32 {
        self.bits().iter().sum::<u32>() / 8
    }

    /// The number of components that are stored.
    pub fn components(self) -> usize {
        self.bits().iter().filter(|&&bits| bits != 0).count()
    }

    /// The type that a shader sees.
    pub const fn component_type(self) -> ComponentType {
        match self.encoding() {
            Encoding::Uint => ComponentType::Uint,
            Encoding::Sint => ComponentType::Sint,
            Encoding::Unorm | Encoding::Snorm | Encoding::Float => ComponentType::Float,
        }
    }
}
