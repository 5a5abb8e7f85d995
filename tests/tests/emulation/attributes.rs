//! Vertex attributes that a compute shader reads from their buffers.

use heaviside::{ComponentType, Encoding, Format, Stage, Topology};

use super::*;

const VERTICES: u32 = 64;
const COPIES: &str = "
    .stage vertex; .input generic3; .output position, point_size, generic0
    ALD.128 R0, a[0xb0]; AST.128 a[0x80], R0; AST.128 a[0x70], RZ; AST a[0x6c], RZ; EXIT;";

fn assert_reads_as_the_driver(format: Format, scaled: bool) {
    let mut random = fastrand::Rng::with_seed(format as u64);
    let extremes =
        [0x00, 0xff, 0x80, 0x7f].into_iter().flat_map(|byte| vec![byte; format.bytes() as usize]);
    let bytes = extremes.chain(std::iter::repeat_with(|| random.u8(..)));
    let bytes = Vec::from_iter(bytes.take((VERTICES * format.bytes()) as usize));
    let draw = Draw::new().stage(Stage::Vertex, COPIES).attribute(3, format, &bytes);
    let draw =
        draw.vertices(Topology::Points, VERTICES).draw(|draw| draw.attributes[0].scaled = scaled);
    let draw = recording(draw, 0, &[0x20, 0x21, 0x22, 0x23], 16 * VERTICES);
    let profiles = emulating_profiles();
    let profile = &profiles[format as usize % profiles.len()];
    let [got, want] =
        [run_emulated(&draw, profile), run_native(&draw)].map(|run| recorded(&run, 0));
    assert_eq!((got.len(), want.len()), (4 * VERTICES as usize, 4 * VERTICES as usize));
    for (got, want) in got.into_iter().zip(want) {
        let [a, b] = [got, want].map(f32::from_bits);
        let is_same = match format.encoding() {
            // Hosts may divide, or multiply by a reciprocal.
            Encoding::Unorm | Encoding::Snorm => (a - b).abs() <= f32::EPSILON,
            Encoding::Float => a == b || a.is_nan() && b.is_nan(),
            Encoding::Uint | Encoding::Sint => got == want,
        };
        assert!(is_same, "{format:?}: {got:#x} ({a}) is not {want:#x} ({b})");
    }
}

#[test]
fn every_format_reads_as_on_the_driver() {
    for &format in Format::ALL.iter().filter(|&&format| format != Format::D32Float) {
        assert_reads_as_the_driver(format, false);
    }
}

#[test]
fn scaled_integers_become_floats() {
    for &format in Format::ALL {
        if format.component_type() != ComponentType::Float
            && matches!(format.bits(), [8 | 16, _, 0, 0])
        {
            assert_reads_as_the_driver(format, true);
        }
    }
}
