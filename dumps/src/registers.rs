//! The GPU's own encodings of state, which several formats store as they are.

use heaviside::{
    Comparison, ComponentType, Encoding, FeedbackBuffer, Format, InputTopology, Tessellation,
    TessellationPrimitive, TessellationSpacing,
};

use crate::bytes::{bits, pick};
use crate::{Error, Result};

/// The primitive that the tessellator emits.
pub(crate) fn tessellated_topology(mode: Tessellation) -> InputTopology {
    match mode.primitive {
        _ if mode.point_mode => InputTopology::Points,
        TessellationPrimitive::Isolines => InputTopology::Lines,
        TessellationPrimitive::Triangles | TessellationPrimitive::Quads => InputTopology::Triangles,
    }
}

/// The primitive of a draw's topology. Patches have none of their own.
pub(crate) fn input_topology(number: u32) -> Result<Option<InputTopology>> {
    Ok(Some(match number {
        0 => InputTopology::Points,
        1..=3 => InputTopology::Lines,
        4..=9 => InputTopology::Triangles,
        10 | 11 => InputTopology::LinesAdjacency,
        12 | 13 => InputTopology::TrianglesAdjacency,
        14 => return Ok(None),
        _ => return Err(Error::malformed(format!("{number} is not a topology"))),
    }))
}

pub(crate) fn tessellation(primitive: u32, spacing: u32, clockwise: bool) -> Result<Tessellation> {
    use TessellationPrimitive::*;
    use TessellationSpacing::*;
    let primitive = pick(&[Isolines, Triangles, Quads], primitive, "tessellation domain")?;
    Ok(Tessellation {
        primitive,
        spacing: pick(&[Equal, FractionalOdd, FractionalEven], spacing, "tessellation spacing")?,
        clockwise: clockwise && primitive != Isolines,
        point_mode: false,
    })
}

/// The tessellator's register, whose bits 8 and 9 choose points, lines or a winding.
pub(crate) fn tessellation_register(word: u32) -> Result<Tessellation> {
    let mode = tessellation(bits(word, 0, 2), bits(word, 4, 2), bits(word, 8, 1) == 1)?;
    Ok(Tessellation { point_mode: bits(word, 8, 2) == 0, ..mode })
}

/// The alpha test whose comparison is in the low three bits, in OpenGL's order.
pub(crate) fn alpha_test(number: u32) -> Option<Comparison> {
    use Comparison::*;
    let tests = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual];
    tests.get(bits(number, 0, 3) as usize).copied()
}

pub(crate) fn feedback_buffer(
    stream: u32,
    stride: u32,
    count: u32,
    layout: &[u8],
) -> FeedbackBuffer {
    let attributes = layout.iter().take(count as usize).copied().collect();
    FeedbackBuffer { stream: bits(stream, 0, 2) as u8, stride: stride as u16, attributes }
}

/// The type of a colour target, from the format numbers of NVIDIA's `clb197.h`.
pub(crate) fn target_type(format: u8) -> Option<ComponentType> {
    Some(match format {
        0 => return None,
        0xc1 | 0xc4 | 0xc8 | 0xcc | 0xd8 | 0xdc | 0xe3 | 0xec | 0xf0 | 0xf5 => ComponentType::Sint,
        0xc2 | 0xc5 | 0xc9 | 0xcd | 0xd2 | 0xd9 | 0xdd | 0xe4 | 0xed | 0xf1 | 0xf6 => {
            ComponentType::Uint
        }
        _ => ComponentType::Float,
    })
}

/// Whether a colour target's channels lie in BGRA order.
pub(crate) fn is_bgra_target(format: u8) -> bool {
    matches!(format, 0xcf | 0xd0 | 0xdf | 0xe6 | 0xe7)
}

/// The format in the first word of a texture header, or one with the same type of texel.
pub(crate) fn texture_format(word: u32) -> Format {
    let widths = match bits(word, 0, 7) {
        0x01 => [32; 4],
        0x02 => [32, 32, 32, 0],
        0x03 => [16; 4],
        0x04 => [32, 32, 0, 0],
        0x09 => [10, 10, 10, 2],
        0x0c => [16, 16, 0, 0],
        0x0f => [32, 0, 0, 0],
        0x18 => [8, 8, 0, 0],
        0x1b => [16, 0, 0, 0],
        0x1d => [8, 0, 0, 0],
        0x21 => [11, 11, 10, 0],
        // The first component of these may be the stencil, but shaders sample the depth.
        0x0d | 0x0e | 0x29..=0x3a => return Format::D32Float,
        _ => [8; 4],
    };
    let encoding = match bits(word, 7, 3) {
        1 => Encoding::Snorm,
        3 => Encoding::Sint,
        4 => Encoding::Uint,
        7 => Encoding::Float,
        _ => Encoding::Unorm,
    };
    let alike = || Format::ALL.iter().copied().filter(|format| format.encoding() == encoding);
    let exact = alike().find(|format| format.bits() == widths);
    exact.or_else(|| alike().find(|it| it.components() == 4)).unwrap_or(Format::Rgba8Unorm)
}
