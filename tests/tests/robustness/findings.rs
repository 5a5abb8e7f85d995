//! Each fault that fuzzing has found, reduced.

use heaviside::{
    BindingScheme, ConstantAddress, DescriptorTable, ErrorKind, Features, FeedbackBuffer, Language,
    Profile, Stage,
};
use heaviside_tests::{Dispatch, Draw, Scene, Work};

fn error<W: Work>(scene: &Scene<W>, profile: Profile) -> Option<ErrorKind> {
    scene.translate(&profile).err().map(|error| error.kind)
}

#[test]
fn a_descriptor_table_lies_at_a_pointers_place_in_a_bank() {
    for first in [(0, 0x31), (18, 0)].map(|(bank, offset)| ConstantAddress { bank, offset }) {
        let table = Some(DescriptorTable { first, count: 4 });
        let scene = Dispatch::new("S2R R0, SR_TID.X; STG.E [R0], R0; EXIT")
            .state(move |state| state.storage_descriptors = [table; 6]);
        let expected = ErrorKind::MissingState("storage_descriptors");
        assert_eq!(error(&scene, Profile::vulkan_minimal()), Some(expected));
    }
}

#[test]
fn glsl_has_bindings_of_16_bits() {
    let program = ".stage fragment; .color 0 r; TEXS.LZ RZ, R0, R0, R0, 0x8, 2D, R; EXIT";
    let profile =
        Profile { language: Language::Glsl, bindings: BindingScheme::Fixed, ..Profile::vulkan() };
    let expected = ErrorKind::Limit { what: "binding numbers", limit: 0xffff };
    assert_eq!(error(&Draw::new().stage(Stage::Fragment, program), profile), Some(expected));
}

#[test]
fn a_profile_of_no_possible_host_is_refused() {
    let opengl = Profile::opengl();
    for profile in [
        Profile { features: Features { device_addresses: true, ..opengl.features }, ..opengl },
        Profile { spirv_minor_version: 2, ..Profile::vulkan() },
        Profile { spirv_minor_version: 7, ..Profile::vulkan() },
    ] {
        assert!(matches!(error(&Dispatch::new("EXIT"), profile), Some(ErrorKind::BadProfile(_))));
    }
}

#[test]
fn a_feedback_stride_past_any_hosts_is_refused() {
    let buffer = FeedbackBuffer { stream: 0, stride: 0xfffc, attributes: vec![0x1c] };
    let scene = Draw::new().state(move |state| state.transform_feedback = vec![buffer.clone()]);
    assert_eq!(
        error(&scene, Profile::opengl()),
        Some(ErrorKind::MissingState("transform_feedback"))
    );
}
