//! The meanings of single registers and fields, for state that is kept outside the registers.

use heaviside::{
    AttributeType, Comparison, ComponentType, Encoding, FeedbackBuffer, Format, InputTopology,
    Tessellation, TessellationPrimitive, TessellationSpacing,
};

use crate::Error;
use crate::words::{bits, pick};

/// The first of OpenGL's numbers for comparisons, which follow it in the order of [`Comparison`].
pub const OPENGL_NEVER: u32 = 0x200;

pub(crate) const COMPARISONS: [Comparison; 8] = {
    use Comparison::*;
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]
};

/// The test of `SET_ALPHA_FUNC`, in OpenGL's or Direct3D's numbers, or `None` if nothing can fail it.
pub fn alpha_test(number: u32) -> Result<Option<Comparison>, Error> {
    let position = match number {
        // The register was never written.
        0 => return Ok(None),
        1..=8 => number - 1,
        0x200..=0x207 => number - OPENGL_NEVER,
        _ => return Err(Error::Invalid { field: "comparison", number }),
    };
    Ok(Some(COMPARISONS[position as usize]).filter(|&test| test != Comparison::Always))
}

/// The mode in `SET_TESSELLATION_PARAMETERS`.
///
/// The register names its winding for a domain whose origin is at the upper left. The mode's origin
/// is at the lower left, so NVIDIA's `TRIANGLES_CCW` is `clockwise` here.
pub fn tessellation(word: u32) -> Result<Tessellation, Error> {
    const POINTS: u32 = 0;
    const TRIANGLES_CCW: u32 = 3;
    let output = bits(word, 8, 2);
    let mode = tessellation_of_fields(bits(word, 0, 2), bits(word, 4, 2), output == TRIANGLES_CCW)?;
    Ok(Tessellation { point_mode: output == POINTS, ..mode })
}

/// The mode with that register's numbers for the domain and the spacing, and OpenGL's winding.
pub fn tessellation_of_fields(
    domain: u32,
    spacing: u32,
    clockwise: bool,
) -> Result<Tessellation, Error> {
    use TessellationPrimitive::*;
    use TessellationSpacing::*;
    let primitive = pick(&[Isolines, Triangles, Quads], domain, "tessellation domain")?;
    Ok(Tessellation {
        primitive,
        spacing: pick(&[Equal, FractionalOdd, FractionalEven], spacing, "tessellation spacing")?,
        clockwise: clockwise && primitive != Isolines,
        point_mode: false,
    })
}

/// The primitive that the tessellator emits.
pub fn tessellated_topology(mode: Tessellation) -> InputTopology {
    match mode.primitive {
        _ if mode.point_mode => InputTopology::Points,
        TessellationPrimitive::Isolines => InputTopology::Lines,
        TessellationPrimitive::Triangles | TessellationPrimitive::Quads => InputTopology::Triangles,
    }
}

/// The type of an active attribute, from the `NUMERICAL_TYPE` of `SET_VERTEX_ATTRIBUTE_A`.
pub fn attribute_type(number: u32) -> AttributeType {
    match number {
        3 => AttributeType::Sint,
        4 => AttributeType::Uint,
        5 => AttributeType::UnsignedScaled,
        6 => AttributeType::SignedScaled,
        _ => AttributeType::Float,
    }
}

/// A transform feedback buffer, from its three `SET_STREAM_OUT_CONTROL` registers and the bytes of
/// its `SET_STREAM_OUT_LAYOUT_SELECT`.
pub fn feedback_buffer(stream: u32, stride: u32, count: u32, layout: &[u8]) -> FeedbackBuffer {
    let attributes = layout.iter().take(count as usize).copied().collect();
    // A stride that does not fit must stay too wide, so that a translation refuses it.
    let stride = stride.try_into().unwrap_or(u16::MAX);
    FeedbackBuffer { stream: bits(stream, 0, 2) as u8, stride, attributes }
}

/// The type of a colour target, from `SET_COLOR_TARGET_FORMAT`, or `None` if it is disabled.
pub fn target_type(format: u8) -> Option<ComponentType> {
    Some(match format {
        0 => return None,
        0xc1 | 0xc4 | 0xc8 | 0xcc | 0xd8 | 0xdc | 0xe3 | 0xec | 0xf0 | 0xf5 => ComponentType::Sint,
        0xc2 | 0xc5 | 0xc9 | 0xcd | 0xd2 | 0xd9 | 0xdd | 0xe4 | 0xed | 0xf1 | 0xf6 => {
            ComponentType::Uint
        }
        _ => ComponentType::Float,
    })
}

/// Whether the channels of a colour target's format lie in BGRA order.
pub fn is_bgra_target(format: u8) -> bool {
    matches!(format, 0xcf | 0xd0 | 0xdf | 0xe6 | 0xe7 | 0xfd | 0xfe)
}

/// Whether a blend factor, in OpenGL's or Direct3D's numbers, uses the second colour output.
pub fn uses_second_source(factor: u32) -> bool {
    matches!(factor, 0x10..=0x13 | 0xc900..=0xc903)
}

/// The samples of each pixel, from the mode in `SET_ANTI_ALIAS` or in a texture header.
pub fn sample_count(mode: u32) -> u32 {
    // Coverage samples have no colour of their own, and do not count.
    [1, 2, 4, 8, 8, 2, 16, 1, 4, 4, 8, 8, 2, 4, 8, 16][bits(mode, 0, 4) as usize]
}

/// The format in the first word of a texture header, or one with the same type of texel.
/// `None` if the word names no format, as in an entry that was never filled.
#[inline]
pub fn texture_format(word: u32) -> Option<Format> {
    const UINT: u32 = 4;
    let data_type = |component: u32| bits(word, 7 + 3 * component, 3);
    match bits(word, 0, 7) {
        0 => None,
        // The swizzle says whether the depth or the stencil is read.
        0x05 | 0x0d | 0x0e | 0x29..=0x3e => {
            let component = bits(word, 19, 3).checked_sub(2).filter(|&component| component < 4);
            let is_stencil = component.is_some_and(|component| data_type(component) == UINT);
            Some(if is_stencil { Format::R8Uint } else { Format::D32Float })
        }
        sizes => Some(TEXTURE_FORMATS[sizes as usize][data_type(0) as usize]),
    }
}

/// The width of each component, lowest bits first, where texture headers and vertex attributes have
/// the same number for them.
pub(crate) const fn component_widths(sizes: u32) -> Option<[u32; 4]> {
    Some(match sizes {
        0x01 => [32; 4],
        0x02 => [32, 32, 32, 0],
        0x03 => [16; 4],
        0x04 => [32, 32, 0, 0],
        0x18 => [8, 8, 0, 0],
        0x1b => [16, 0, 0, 0],
        0x1d => [8, 0, 0, 0],
        _ => return None,
    })
}

/// By the sizes of the components and the type of the first. A hit looks here for each texture.
static TEXTURE_FORMATS: [[Format; 8]; 128] = {
    use Encoding::*;
    let encodings = [Unorm, Snorm, Unorm, Sint, Uint, Snorm, Unorm, Float];
    let mut table = [[Format::Rgba8Unorm; 8]; 128];
    let mut entry = 0;
    while entry < 128 * 8 {
        let (sizes, data_type) = (entry / 8, entry % 8);
        let widths = match (sizes, component_widths(sizes as u32)) {
            (_, Some(widths)) => widths,
            (0x09, _) => [10, 10, 10, 2],
            (0x0c, _) => [16, 16, 0, 0],
            (0x0f, _) => [32, 0, 0, 0],
            (0x21, _) => [11, 11, 10, 0],
            _ => [8; 4],
        };
        table[sizes][data_type] = nearest_format(widths, encodings[data_type]);
        entry += 1;
    }
    table
};

const fn nearest_format([r, g, b, a]: [u32; 4], encoding: Encoding) -> Format {
    let mut formats = Format::ALL;
    while let [format, rest @ ..] = formats {
        let [red, green, blue, alpha] = format.bits();
        if format.encoding() as u8 == encoding as u8
            && red == r
            && green == g
            && blue == b
            && alpha == a
        {
            return *format;
        }
        formats = rest;
    }
    match encoding {
        Encoding::Unorm => Format::Rgba8Unorm,
        Encoding::Snorm => Format::Rgba8Snorm,
        Encoding::Uint => Format::Rgba8Uint,
        Encoding::Sint => Format::Rgba8Sint,
        Encoding::Float => Format::Rgba16Float,
    }
}
