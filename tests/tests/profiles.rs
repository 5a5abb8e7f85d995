//! What holds across profiles.

#[macro_use(test)]
extern crate heaviside_tests;

use heaviside::{Bindings, Code, Compiler, ErrorKind, Feature, Guest, Profile, Shader, Stage};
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
    let of_its_features = [DrawParameters, StorageImageWriteWithoutFormat];
    // Core features that a host must have to offer the texture type or the pipeline state at all.
    let of_the_guests_state =
        [SampledCubeArray, SampleRateShading, InterpolationFunction, MultiViewport];
    let allowed = [&in_every_vulkan[..], &of_its_features, &of_the_guests_state].concat();
    for name in corpus() {
        let case = corpus_case(&name);
        let is_tessellated = case.program_address(Stage::TessEval.into()).is_some();
        let shaders = match translate(&case, &profile).map_err(|error| error.kind) {
            Ok(shaders) if !is_tessellated => shaders,
            Err(ErrorKind::MissingFeature(Feature::Tessellation | Feature::Geometry))
                if is_tessellated =>
            {
                continue;
            }
            Err(ErrorKind::MissingFeature(Feature::VertexStores | Feature::CullDistances)) => {
                continue;
            }
            other => panic!("{name}: {:?}", other.err()),
        };
        for shader in shaders {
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
