//! Stages, linking and pipeline state, in assembly that runs on the driver.

#[macro_use(test)]
extern crate heaviside_tests;

mod discard;
mod fragment;
mod geometry;
mod linking;
mod random;
mod special_registers;
mod state;
mod tessellation;

use heaviside::{Profile, Stage};
use heaviside_tests::{Draw, Run, for_each_profile, main};

/// Leaves the corners of a triangle over the whole target in R0-R3, and in R8 and R9 coordinates
/// that run from 0 to 1 across it. The vertex's number stays in R4.
const COVER: &str = "
    ALD R4, a[0x2fc]; SHL R8, R4, 0x1; LOP.AND R8, R8, 0x2; LOP.AND R9, R4, 0x2;
    I2F.F32.U32 R8, R8; I2F.F32.U32 R9, R9; MOV32I R3, 1.0; MOV32I R2, 0.5;
    FFMA R0, R8, 2, -R3; FFMA R1, R9, 2, -R3;";

/// Leaves w in R7.
const LOAD_W: &str = "IPA.PASS R7, a[0x7c], RZ; MUFU.RCP R7, R7;";

/// A draw whose vertex program runs `body` between [`COVER`] and storing R0-R3 as the position.
fn vertex(body: &str) -> Draw {
    let program =
        format!(".stage vertex; .output position; {COVER} {body}; AST.128 a[0x70], R0; EXIT;");
    Draw::new().stage(Stage::Vertex, &program)
}

trait Programs {
    /// Sets a fragment program that runs `body` and gives R0-R3 to the first target.
    fn fragment(self, body: &str) -> Self;
    /// Sets a fragment program that shows a perspective vector.
    fn showing(self, name: &str, address: u32) -> Self;
    /// Sets a fragment program that gives ones.
    fn white(self) -> Self;
}

impl Programs for Draw {
    fn fragment(self, body: &str) -> Self {
        self.stage(
            Stage::Fragment,
            &format!(".stage fragment; .multiple_render_targets; .color 0; {body}; EXIT;"),
        )
    }

    fn showing(self, name: &str, address: u32) -> Self {
        let loads: String =
            (0..4).map(|n| format!("IPA R{n}, a[{:#x}], R7;", address + 4 * n)).collect();
        self.fragment(&format!(".input {name}; {LOAD_W} {loads}"))
    }

    fn white(self) -> Self {
        self.fragment("MOV32I R0, 1.0; MOV R1, R0; MOV R2, R0; MOV R3, R0")
    }
}

const WHITE: [f32; 4] = [1.0; 4];
const CLEAR: [f32; 4] = [0.0; 4];

fn white_if(is_drawn: bool) -> [f32; 4] {
    if is_drawn { WHITE } else { CLEAR }
}

/// The coordinate that [`COVER`] gives at a pixel's centre.
fn uv(pixel: usize) -> f32 {
    (pixel as f32 + 0.5) / 4.0
}

/// Compares a target that is 4 pixels wide. Layers follow each other as further rows.
#[track_caller]
fn assert_pixels(pixels: &[[f32; 4]], expected: impl Fn(usize, usize) -> [f32; 4]) {
    for (at, got) in pixels.iter().enumerate() {
        let (x, y) = (at % 4, at / 4);
        let want = expected(x, y);
        let is_close = got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-4);
        assert!(is_close, "({x}, {y}) is {got:?}, not {want:?}");
    }
}

/// Checks the first target on every profile.
#[track_caller]
fn assert_draws(draw: &Draw, expected: impl Fn(usize, usize) -> [f32; 4]) {
    for_each_profile(|profile| assert_pixels(&draw.run(profile).color(0), &expected));
}

/// As [`assert_draws`], with the stages linked and with each translated alone.
#[track_caller]
fn assert_draws_either_way(draw: Draw, expected: impl Fn(usize, usize) -> [f32; 4]) {
    assert_draws(&draw, &expected);
    assert_draws(&draw.separate_stages(), &expected);
}

/// The desktop profile with one change.
fn vulkan_with(change: impl FnOnce(&mut Profile)) -> Profile {
    let mut profile = Profile::vulkan_full();
    change(&mut profile);
    profile
}

/// Runs a draw on the desktop profile with and without a flag, which must alter the code and not the picture.
#[track_caller]
fn assert_flag_keeps_picture(draw: &Draw, flag: fn(&mut Profile) -> &mut bool) -> [Run; 2] {
    let profiles = [false, true].map(|is_set| vulkan_with(|profile| *flag(profile) = is_set));
    let [without, with] = profiles.map(|profile| draw.translate(&profile).unwrap());
    assert_ne!(without, with, "the flag changes nothing");
    let runs = profiles.map(|profile| draw.run(&profile));
    let expected = runs[1].color(0);
    assert!(expected.iter().any(|&pixel| pixel != CLEAR), "nothing was drawn");
    assert_pixels(&runs[0].color(0), |x, y| expected[4 * y + x]);
    runs
}

#[track_caller]
fn assert_refused(draw: &Draw, profile: &Profile, feature: heaviside::Feature) {
    assert_eq!(
        draw.translate(profile).unwrap_err().kind,
        heaviside::ErrorKind::MissingFeature(feature)
    );
}
