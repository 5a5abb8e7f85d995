//! What holds across profiles.

#[macro_use(test)]
extern crate heaviside_tests;

use heaviside::{Bindings, Code, Compiler, ErrorKind, Flag, Profile, Shader};
use heaviside_dumps::Case;
use heaviside_tests::{corpus, corpus_case, judge, main};
use rspirv::spirv::Capability;

/// The flags that no case of the corpus depends on. Each has a test of its own, in assembly.
const TESTED_ELSEWHERE: &[&str] = &[
    "push_constants",
    "interlock",
    "vary_deep_conditions",
    "quad_divergent_lod",
    "typeless_image_loads",
    "snorm_texel_buffers",
    "bgra_targets",
    "scaled_vertex_formats",
    "viewport_mask",
    "geometry_passthrough",
    "depth_clip_control",
    "geometry_streams",
    "subgroup_quad",
    "subgroups_in_fragment",
    "subgroups_in_vertex_stages",
    "avoid_dynamic_vector_index",
    "bundle_operations",
    "wrap_multiply_adds",
    "avoid_loop_booleans",
    "avoid_uniform_loop_values",
    "rejoin_after_loops",
];

fn translate(case: &Case, profile: &Profile) -> Result<Vec<Shader>, heaviside::Error> {
    Ok(Compiler::new().translate(case, profile, &mut Bindings::default())?.shaders)
}

fn flipped(mut profile: Profile, flag: Flag) -> Profile {
    profile[flag] ^= true;
    profile
}

/// `HEAVISIDE_EVERY_CASE` runs all the cases that a flag affects, and not only a few.
#[test]
fn each_flag_flipped_alone_changes_some_output_and_no_result() {
    let most = if std::env::var_os("HEAVISIDE_EVERY_CASE").is_some() { usize::MAX } else { 3 };
    let mut names = corpus();
    names.retain(|name| {
        most == usize::MAX || !name.contains("random") && !name.starts_with("scale")
    });
    // A fixed order in which the suites are mixed.
    names.sort_by_key(|name| {
        name.bytes().fold(0u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    });
    let cases = Vec::from_iter(names.into_iter().map(|name| {
        let case = corpus_case(&name);
        let exact_floats =
            case.description().needs.contains(&heaviside_dumps::case::Need::ExactFloats);
        let base = Profile::vulkan_full().with_exact_floats(exact_floats);
        let shaders = translate(&case, &base).unwrap();
        (name, case, base, shaders)
    }));

    let is_tested_elsewhere = |flag: &Flag| TESTED_ELSEWHERE.contains(&flag.to_string().as_str());
    let mut without_effect = Vec::new();
    for flag in Flag::all().filter(|flag| most == usize::MAX || !is_tested_elsewhere(flag)) {
        let mut affected = 0;
        for (name, case, base, shaders) in &cases {
            let profile = flipped(*base, flag);
            match translate(case, &profile) {
                Ok(other)
                    if other
                        .iter()
                        .map(|shader| &shader.code)
                        .eq(shaders.iter().map(|shader| &shader.code)) =>
                {
                    continue;
                }
                Ok(_) => judge(case, &profile)
                    .unwrap_or_else(|error| panic!("{name} with {flag} flipped: {error}")),
                Err(error) => {
                    assert!(
                        matches!(error.kind, ErrorKind::MissingFeature(it) if flag == it),
                        "{name}: {error}"
                    )
                }
            }
            affected += 1;
            if affected == most {
                break;
            }
        }
        without_effect.extend((affected == 0).then_some(flag));
    }
    without_effect.retain(|flag| !is_tested_elsewhere(flag));
    assert!(without_effect.is_empty(), "no output changes with {without_effect:?}");
}

#[test]
fn minimal_output_declares_no_capability_outside_its_profile() {
    use Capability::*;
    let profile = Profile::vulkan_minimal();
    let in_every_vulkan = [
        Shader,
        ImageQuery,
        DerivativeControl,
        Sampled1D,
        Image1D,
        SampledBuffer,
        ImageBuffer,
        StorageImageExtendedFormats,
    ];
    let of_its_features = [
        Geometry,
        GeometryPointSize,
        Tessellation,
        TessellationPointSize,
        ClipDistance,
        DrawParameters,
        StorageImageWriteWithoutFormat,
    ];
    // Core features that a host must have to offer the texture type or the pipeline state at all.
    let of_the_guests_state =
        [SampledCubeArray, SampleRateShading, InterpolationFunction, MultiViewport];
    let allowed = [&in_every_vulkan[..], &of_its_features, &of_the_guests_state].concat();
    for name in corpus() {
        for shader in translate(&corpus_case(&name), &profile)
            .unwrap_or_else(|error| panic!("{name}: {error}"))
        {
            let Code::Spirv(words) = &shader.code else { panic!("{name} is not SPIR-V") };
            let module = rspirv::dr::load_words(words).unwrap();
            assert_eq!(module.header.unwrap().version(), (1, 3));
            for capability in
                module.capabilities.iter().map(|inst| inst.operands[0].unwrap_capability())
            {
                assert!(allowed.contains(&capability), "{name} declares {capability:?}");
            }
            let used = shader.resources.features;
            assert_eq!(used.intersection(&profile.features), used, "{name}");
        }
    }
}
