//! yuzu's numbers for texture types and pixel formats.

use std::collections::BTreeMap;

use heaviside::{Dimension, Format};

use crate::Result;
use crate::bytes::{Fields, pick};
use crate::draft::TextureFacts;

const RECTANGLE: u32 = 8;

/// Joins the tables, each of which has a handle and a number in every entry.
pub(super) fn by_handle(
    types: &[u8],
    components: &[u8],
    formats: &[u8],
) -> Result<BTreeMap<u32, TextureFacts>> {
    use Dimension::*;
    let mut textures = BTreeMap::<_, TextureFacts>::new();
    for entry in types.chunks_exact(8) {
        let (facts, number) = (textures.entry(entry.u32(0)?).or_default(), entry.u32(4)?);
        let dimensions = [D1, D1Array, D2, D2Array, D3, Cube, CubeArray, Buffer, D2];
        facts.dimension = Some(pick(&dimensions, number, "texture type")?);
        facts.unnormalized = number == RECTANGLE;
    }
    for entry in components.chunks_exact(5) {
        use Format::*;
        let alike = pick(
            &[Rgba8Unorm, Rgba32Sint, Rgba32Uint, D32Float, Rgba32Uint],
            entry.u8(4)?.into(),
            "component type",
        )?;
        textures.entry(entry.u32(0)?).or_default().format = Some(alike);
    }
    for entry in formats.chunks_exact(8) {
        textures.entry(entry.u32(0)?).or_default().format = Some(format(entry.u32(4)?));
    }
    Ok(textures)
}

fn format(number: u32) -> Format {
    use Format::*;
    match number {
        1 => Rgba8Snorm,
        2 => Rgba8Sint,
        3 => Rgba8Uint,
        7 => Rgb10a2Unorm,
        8 => Rgb10a2Uint,
        12 => R8Unorm,
        13 => R8Snorm,
        14 => R8Sint,
        15 => R8Uint,
        16 => Rgba16Float,
        17 => Rgba16Unorm,
        18 => Rgba16Snorm,
        19 => Rgba16Sint,
        20 => Rgba16Uint,
        21 => Rg11b10Float,
        22 => Rgba32Uint,
        35 => Rgba32Float,
        36 => Rgba32Sint,
        37 => Rg32Float,
        38 => Rg32Sint,
        39 => R32Float,
        40 => R16Float,
        41 => R16Unorm,
        42 => R16Snorm,
        43 => R16Uint,
        44 => R16Sint,
        45 => Rg16Unorm,
        46 => Rg16Float,
        47 => Rg16Uint,
        48 => Rg16Sint,
        49 => Rg16Snorm,
        50 => Rgb32Float,
        52 => Rg8Unorm,
        53 => Rg8Snorm,
        54 => Rg8Sint,
        55 => Rg8Uint,
        56 => Rg32Uint,
        58 => R32Uint,
        59 => R32Sint,
        // The others are packed, compressed or depth formats, all sampled as floats.
        _ => Rgba8Unorm,
    }
}
