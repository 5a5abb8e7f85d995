//! What a run leaves behind.

use std::collections::BTreeMap;

use heaviside::{Encoding, Format};
use heaviside_dumps::case::Output;

/// Every target, region of memory, texture and feedback buffer of a case, after its work.
pub type Outputs = BTreeMap<Output, Contents>;

/// The bytes of one output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    /// Tightly packed and little-endian.
    pub bytes: Vec<u8>,
    /// How they make texels, unless they are plain memory.
    pub layout: Option<Layout>,
}

/// The texels of a target or a texture: layer after layer, row after row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Their format.
    pub format: Format,
    /// Whether red and blue have changed places.
    pub bgra: bool,
    /// Width, height, and depth or layers.
    pub size: [u32; 3],
}

impl Layout {
    /// The column, row and layer of the texel that holds a byte.
    pub fn position(&self, offset: usize) -> [usize; 3] {
        let [width, height, _] = self.size.map(|length| length as usize);
        let texel = offset / self.format.bytes() as usize;
        [texel % width, texel / width % height, texel / width / height]
    }

    /// The red, green, blue and alpha of each texel, as a shader would read them.
    pub fn texels(self, bytes: &[u8]) -> impl Iterator<Item = [f64; 4]> {
        bytes.chunks_exact(self.format.bytes() as usize).map(move |texel| {
            let mut rest = texel.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            let mut color = [0.0, 0.0, 0.0, 1.0];
            for (component, width) in color.iter_mut().zip(self.format.bits()) {
                if width != 0 {
                    *component =
                        decode((rest & ((1 << width) - 1)) as u32, width, self.format.encoding());
                    rest >>= width;
                }
            }
            if self.bgra {
                color.swap(0, 2);
            }
            color
        })
    }
}

fn decode(bits: u32, width: u32, encoding: Encoding) -> f64 {
    let signed = f64::from((bits << (32 - width)) as i32 >> (32 - width));
    let largest = u32::MAX >> (32 - width);
    match encoding {
        Encoding::Uint => bits.into(),
        Encoding::Sint => signed,
        Encoding::Unorm => f64::from(bits) / f64::from(largest),
        Encoding::Snorm => (signed / f64::from(largest >> 1)).max(-1.0),
        Encoding::Float if width == 32 => f32::from_bits(bits).into(),
        // Floats of 10 and 11 bits are halves without the sign and the lowest bits.
        Encoding::Float => {
            half::f16::from_bits((bits << 15u32.saturating_sub(width)) as u16).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texel(format: Format, bgra: bool, bits: u32) -> [f64; 4] {
        let bytes = bits.to_le_bytes();
        Layout { format, bgra, size: [1; 3] }.texels(&bytes).next().unwrap()
    }

    #[test]
    fn texels_read_as_in_a_shader() {
        assert_eq!(texel(Format::Rgba8Unorm, true, 0x3300_00ff), [0.0, 0.0, 1.0, 0.2]);
        assert_eq!(texel(Format::Rg16Snorm, false, 0x7fff_8000), [-1.0, 1.0, 0.0, 1.0]);
        assert_eq!(texel(Format::Rg16Float, false, 0xc000_3800), [0.5, -2.0, 0.0, 1.0]);
        assert_eq!(texel(Format::R32Sint, false, u32::MAX), [-1.0, 0.0, 0.0, 1.0]);
        let packed = 0x3c0 | 0x400 << 11 | 0x1c0 << 22;
        assert_eq!(texel(Format::Rg11b10Float, false, packed), [1.0, 2.0, 0.5, 1.0]);
    }
}
