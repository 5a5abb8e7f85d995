//! Output that fits an existing renderer.

#[macro_use(test)]
extern crate heaviside_tests;

mod numbers;
mod supplies;
mod values;

use heaviside::*;
use heaviside_dumps::case::{Texture, Topology};
use heaviside_tests::{Dispatch, Draw, main};

fn yuzu(profile: Profile) -> Profile {
    profile.with_layout(Some(Layout::yuzu()))
}

fn ryujinx(profile: Profile) -> Profile {
    profile.with_layout(Some(Layout::ryujinx()))
}

/// Two by two texels that hold `base` and the three numbers after it.
fn square(scale: f32, base: f32) -> (Texture, [f32; 4]) {
    let texture = Texture { scale, ..Texture::new(Dimension::D2, Format::R32Float, [2, 2, 1]) };
    (texture, [0.0, 1.0, 2.0, 3.0].map(|step| base + step))
}
