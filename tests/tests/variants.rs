//! A change of state that leaves the shaders as they were makes no new variant.

use std::collections::BTreeMap;

use heaviside::*;
use heaviside_dumps::Driver;
use heaviside_tests::{corpus, corpus_case};
use serde_json::{Value, json};

/// A case, with one field of its state or one texture changed.
struct Changed<'a> {
    case: &'a dyn Guest,
    state: PipelineState,
    texture: Option<((Stage, HandleLocation), Option<TextureInfo>)>,
}

impl Guest for Changed<'_> {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.case.program_address(program)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.case.read_code(program, offset, buffer)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        self.case.constant(stage, bank, offset)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        match self.texture {
            Some((place, texture)) if place == (stage, *handle) => texture,
            _ => self.case.texture(stage, handle),
        }
    }

    fn state(&self) -> &PipelineState {
        &self.state
    }
}

/// Other values of a field of the state. A field that is neither listed nor a flag fails the test.
fn other_values(field: &str, value: &Value) -> Vec<Value> {
    // Only the first few elements are changed, as most of the others belong to nothing in use.
    let in_elements = |count: usize, others: Value| {
        let with = |(index, other): (usize, &Value)| {
            let mut array = value.clone();
            array[index] = other.clone();
            array
        };
        let others = others.as_array().unwrap();
        (0..count).flat_map(|index| others.iter().map(move |it| (index, it))).map(with).collect()
    };
    let [deko3d, nvn] = [Driver::Deko3d, Driver::Nvn].map(Driver::convention);
    let values = match field {
        _ if value.is_boolean() => json!([false, true]),
        "texture_handle_bank" => json!([2]),
        "literal_bank" => json!([null]),
        "draw_parameters" => json!([deko3d.draw_parameters, nvn.draw_parameters]),
        "storage_descriptors" => json!([nvn.storage_descriptors]),
        "shared_window" | "local_window" => json!([1 << 24]),
        "bank_sizes" => in_elements(6, json!([vec![0x1_0000; 18]])),
        "texture_pool_size" | "sampler_pool_size" => json!([4096]),
        "workgroup_size" => json!([[16, 2, 1]]),
        "shared_memory_size" | "local_memory_size" => json!([0x2000]),
        "attribute_types" => in_elements(3, json!(["uint", "signed_scaled", "disabled"])),
        "input_topology" => json!(["points", "lines"]),
        "tessellation" => json!([{"primitive": "quads", "clockwise": true}]),
        "passthrough_skip_mask" => in_elements(1, json!([u32::MAX])),
        "transform_feedback" => json!([[{"stride": 4, "attributes": [28]}]]),
        "clip_distances" => json!([null, 1, 0xff]),
        "cull_distances" | "bgra_targets" => json!([1, 0x80]),
        "target_types" => in_elements(2, json!([null, "float", "uint"])),
        "alpha_test" => json!(["less", "always"]),
        "draw_constants" => json!([{"alpha_reference": 0.25, "point_size": 3.0}]),
        _ => panic!("give {field} some values"),
    };
    values.as_array().unwrap().iter().filter(|&other| other != value).cloned().collect()
}

fn other_textures(texture: TextureInfo) -> Vec<(&'static str, Option<TextureInfo>)> {
    use Dimension::*;
    let shaped =
        [D2, D2Array, D3, Cube].map(|it| ("texture shape", TextureInfo::new(it, texture.format)));
    let formats = [Format::Rgba16Float, Format::R8Snorm, Format::R32Uint]
        .map(|it| ("texture format", TextureInfo::new(texture.dimension, it)));
    let flags = [
        ("texture coordinates", texture.with_unnormalized(true)),
        ("texture samples", texture.with_multisample(true)),
    ];
    let others = shaped.into_iter().chain(formats).chain(flags).filter(|it| it.1 != texture);
    others.map(|(what, other)| (what, Some(other))).chain([("texture unbound", None)]).collect()
}

#[test]
#[allow(clippy::print_stderr, reason = "`--nocapture` lists the needless variants")]
fn the_key_holds_after_nearly_every_change_that_leaves_the_shaders_alone() {
    let mut compiler = Compiler::new().without_verification();
    // For each field, the changes that left the shaders alone, and those of them that broke the key.
    let mut counts = BTreeMap::<String, (usize, usize)>::new();
    let mut held = 0;
    let profiles = [Profile::vulkan(), Profile::opengl(), Profile::vulkan_full()];
    let names = corpus().into_iter().filter(|name| name.starts_with("game/"));
    for (name, profile) in names.zip(profiles.iter().cycle()) {
        let case = corpus_case(&name);
        let mut translate =
            |guest: &dyn Guest| compiler.translate(guest, profile, &mut Bindings::default());
        let Translation { shaders, key, .. } = translate(&case).unwrap();
        let mut judge = |field: &str, guest: Changed<'_>| {
            let mut is_same = || translate(&guest).is_ok_and(|it| it.shaders == shaders);
            let (harmless, needless) = counts.entry(field.to_owned()).or_default();
            if key.holds(&guest) {
                // A translation is a function of its answers, so a sample is enough.
                held += 1;
                assert!(held % 31 != 0 || is_same(), "{name}: the key misses {field}");
                *harmless += 1;
            } else if is_same() {
                (*harmless, *needless) = (*harmless + 1, *needless + 1);
            }
        };
        let state = serde_json::to_value(case.state()).unwrap();
        for (field, value) in state.as_object().unwrap() {
            for other in other_values(field, value) {
                let mut state = state.clone();
                state[field] = other;
                let state = serde_json::from_value(state).unwrap();
                judge(field, Changed { case: &case, state, texture: None });
            }
        }
        for place @ (stage, handle) in key.facts().iter().filter_map(Fact::texture).take(3) {
            for (what, other) in case.texture(stage, &handle).into_iter().flat_map(other_textures) {
                let state = case.state().clone();
                judge(what, Changed { case: &case, state, texture: Some((place, other)) });
            }
        }
    }
    let (harmless, needless) = counts.values().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    counts.retain(|_, (_, needless)| *needless != 0);
    let report = format!("{needless} of {harmless} make a needless variant: {counts:?}");
    eprintln!("{report}");
    assert!(needless * 50 <= harmless, "{report}");
    // These change between the draws of a game.
    for field in ["target_types", "draw_parameters", "texture unbound", "texture format"] {
        assert!(!counts.contains_key(field), "{report}");
    }
}
