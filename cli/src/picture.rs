//! Targets and textures as PNG pictures.

use anyhow::Result;
use heaviside::{ComponentType, Format};
use heaviside_replay::Layout;

/// The texels as a screen would show them, without alpha. Floats are clamped from 0 to 1, and
/// integers show their low byte.
pub fn picture(layout: Layout, bytes: &[u8]) -> Result<Vec<u8>> {
    let level = |value: f64| match layout.format.component_type() {
        ComponentType::Float => (value * 255.0).round() as u8,
        ComponentType::Uint | ComponentType::Sint => value as i64 as u8,
    };
    let pixel = |[red, green, blue, _]: [f64; 4]| match layout.format {
        Format::D32Float => [level(red); 3],
        _ => [red, green, blue].map(level),
    };
    encode(layout, &layout.texels(bytes).map(pixel).collect::<Vec<_>>())
}

/// Layers go from the top down. Within one, row 0 is at the bottom, where NDC y is -1.
fn encode(layout: Layout, pixels: &[[u8; 3]]) -> Result<Vec<u8>> {
    let [width, height, layers] = layout.size;
    let upright =
        pixels.chunks((width * height) as usize).flat_map(|layer| layer.rchunks(width as usize));
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height * layers);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(upright.collect::<Vec<_>>().concat().as_flattened())?;
    writer.finish()?;
    Ok(file)
}
