//! The pools of texture headers and samplers, and their entries.

use heaviside::{Comparison, Dimension, TextureInfo};

use crate::decode::{self, COMPARISONS};
use crate::words::bits;

/// An array of 32-byte descriptors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pool {
    /// Where it starts.
    pub address: u64,
    /// How many it has; 0 if none is set up.
    pub entries: u32,
}

impl Pool {
    /// The address of an entry, if the pool has it.
    #[inline]
    pub fn entry(self, index: u32) -> Option<u64> {
        (index < self.entries).then(|| self.address.wrapping_add(32 * u64::from(index)))
    }
}

/// An engine's two pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pools {
    /// The texture headers.
    pub textures: Pool,
    /// The samplers.
    pub samplers: Pool,
    /// Whether a handle's sampler has its texture's index, and not one of its own.
    pub sampler_follows_texture: bool,
}

impl Pools {
    /// The entries that the bits of a handle name.
    #[inline]
    pub fn handle(&self, word: u32) -> Handle {
        let texture = bits(word, 0, 20);
        Handle { texture, sampler: if self.sampler_follows_texture { texture } else { word >> 20 } }
    }
}

/// An entry of each pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    /// The index of the texture header.
    pub texture: u32,
    /// The index of the sampler.
    pub sampler: u32,
}

/// An entry of the texture pool, which emulators call a TIC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureHeader(pub [u32; 8]);

impl TextureHeader {
    /// What a translation needs to know, or `None` if the entry describes no texture.
    #[inline]
    pub fn info(&self, sampler: Option<&SamplerDescriptor>) -> Option<TextureInfo> {
        use Dimension::*;
        const BUFFER_HEADER: u32 = 0;
        let Self([format, _, version, _, shape, coordinates, _, samples]) = *self;
        let (format, version) = (decode::texture_format(format)?, bits(version, 21, 3));
        let dimensions = [D1, D2, D3, Cube, D1Array, D2Array, Buffer, D2, CubeArray];
        let dimension = *dimensions.get(bits(shape, 23, 4) as usize)?;
        if dimension == Buffer || version == BUFFER_HEADER {
            return Some(TextureInfo::new(Buffer, format));
        }
        let unnormalized =
            bits(coordinates, 31, 1) == 0 || sampler.is_some_and(SamplerDescriptor::counts_texels);
        let multisample = decode::sample_count(samples >> 8) > 1;
        Some(
            TextureInfo::new(dimension, format)
                .with_unnormalized(unnormalized)
                .with_multisample(multisample),
        )
    }
}

/// An entry of the sampler pool, which emulators call a TSC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerDescriptor(pub [u32; 8]);

impl SamplerDescriptor {
    /// Whether coordinates count texels, whatever the texture's header says.
    #[inline]
    pub fn counts_texels(&self) -> bool {
        bits(self.0[1], 25, 1) == 1
    }

    /// How it compares depths, if it does.
    pub fn comparison(&self) -> Option<Comparison> {
        (bits(self.0[0], 9, 1) == 1).then(|| COMPARISONS[bits(self.0[0], 10, 3) as usize])
    }
}
