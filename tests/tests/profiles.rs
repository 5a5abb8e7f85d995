//! What holds across profiles.

#[macro_use(test)]
extern crate heaviside_tests;

use heaviside::{Bindings, Code, Compiler, Profile, Shader};
use heaviside_dumps::Case;
use heaviside_tests::{corpus, corpus_case, main};
use rspirv::spirv::Capability;

fn translate(case: &Case, profile: &Profile) -> Result<Vec<Shader>, heaviside::Error> {
    Ok(Compiler::new().translate(case, profile, &mut Bindings::default())?.shaders)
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
