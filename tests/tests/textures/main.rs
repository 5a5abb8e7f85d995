//! Textures, images, quads and barriers, in the forms that retail games use and the corpus lacks.

#[macro_use(test)]
extern crate heaviside_tests;

mod descriptors;
mod handles;
mod images;
mod operands;
mod quads;
mod sampling;
mod warps;

use heaviside::{Dimension, Format, Profile, Shader, Stage};
use heaviside_dumps::case::Texture;
use heaviside_tests::{Dispatch, Draw, Scene, Work, for_each_profile, main};

/// A texture of floats whose texel at (x, y) of a layer and a level is
/// `base + 1000 * level + 100 * layer + 10 * y + x`.
#[derive(Clone, Copy)]
struct Numbered {
    texture: Texture,
    base: f32,
}

impl Numbered {
    fn new(dimension: Dimension, size: [u32; 3], levels: u32) -> Self {
        Self {
            texture: Texture { levels, ..Texture::new(dimension, Format::R32Float, size) },
            base: 0.0,
        }
    }

    /// Eight by eight texels, and all four levels.
    fn square() -> Self {
        Self::new(Dimension::D2, [8, 8, 1], 4)
    }

    fn from(self, base: f32) -> Self {
        Self { base, ..self }
    }

    fn texels(&self) -> Vec<f32> {
        let mut texels = Vec::new();
        for level in 0..self.texture.levels {
            let [width, height, depth] = self.texture.size.map(|side| (side >> level).max(1));
            let layers =
                if self.texture.dimension == Dimension::D3 { depth } else { self.texture.size[2] };
            texels.extend((0..width * height * layers).map(|n| {
                let (x, y, layer) = (n % width, n / width % height, n / width / height);
                self.base + (1000 * level + 100 * layer + 10 * y + x) as f32
            }));
        }
        texels
    }

    fn bind<W: Work>(self, scene: Scene<W>, slot: u32) -> Scene<W> {
        scene.texture(slot, self.texture, &self.texels())
    }
}

/// The handle that [`Scene::texture`] gives a slot.
fn handle(slot: u32) -> u32 {
    slot << 20 | slot
}

/// The normalised coordinate of a texel's centre, as a word.
fn centre(texel: u32, size: u32) -> u32 {
    ((texel as f32 + 0.5) / size as f32).to_bits()
}

fn floats(words: &[u32]) -> Vec<f32> {
    words.iter().copied().map(f32::from_bits).collect()
}

#[track_caller]
fn assert_words(dispatch: &Dispatch, expected: &[u32]) {
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), expected));
}

#[track_caller]
fn assert_floats(dispatch: &Dispatch, expected: &[f32]) {
    for_each_profile(|profile| assert_eq!(floats(&dispatch.run(profile)), expected));
}

/// A draw of 4 by 4 pixels. The body finds the pixel's centre in R4 and R5, and leaves red in R0.
fn shade(body: &str) -> Draw {
    let header = ".stage fragment\n.input position.xy\n.color 0 rgba\n";
    let program =
        format!("{header}IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ;\n{body}\nEXIT;");
    Draw::new().stage(Stage::Fragment, &program)
}

/// Checks the red of every pixel of [`shade`], with `optimize` on and off.
#[track_caller]
fn assert_reds(draw: &Draw, expected: impl Fn(u32, u32) -> f32) {
    let expected: Vec<_> = (0..16).map(|pixel| expected(pixel % 4, pixel / 4)).collect();
    let check = |profile: &Profile| {
        let reds: Vec<_> = draw.run(profile).color(0).iter().map(|pixel| pixel[0]).collect();
        assert_eq!(reds, expected);
    };
    for_each_profile(check);
    check(&Profile::opengl().with_optimize(false));
}

/// The last stage, translated for exactly this profile.
#[track_caller]
fn last_shader<W: Work>(scene: &Scene<W>, profile: &Profile) -> Shader {
    scene.translate(profile).unwrap().pop().unwrap()
}

/// The last stage as GLSL, in which a test can count operations.
#[track_caller]
fn glsl<W: Work>(scene: &Scene<W>) -> String {
    String::from_utf8(last_shader(scene, &Profile::opengl()).code.as_bytes().to_vec()).unwrap()
}

/// Checks that a change to the `vulkan` profile changes the code, but not the result.
#[track_caller]
fn assert_only_code_changes(dispatch: &Dispatch, expected: &[u32], change: impl Fn(&mut Profile)) {
    let (plain, mut changed) = (Profile::vulkan_full(), Profile::vulkan_full());
    change(&mut changed);
    assert_ne!(last_shader(dispatch, &plain).code, last_shader(dispatch, &changed).code);
    assert_eq!(dispatch.run(&plain), expected);
    assert_eq!(dispatch.run(&changed), expected);
}
