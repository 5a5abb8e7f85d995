//! What the hosts' specifications demand, and software drivers would forgive.

use heaviside::{
    Code, Dimension, ErrorKind, Feature, Format, Language, Limits, Profile, Shader, Stage,
};
use heaviside_dumps::case::Texture;
use heaviside_tests::{Dispatch, Draw};
use rspirv::binary::Disassemble;

type Translated = Result<Vec<Shader>, heaviside::Error>;

/// The text of the last stage.
fn listing(translated: Translated) -> String {
    match translated.unwrap().pop().unwrap().code {
        Code::Spirv(words) => rspirv::dr::load_words(words).unwrap().disassemble(),
        Code::Glsl(text) => text,
    }
}

/// Checks that a translation needs just so much of a limit.
#[track_caller]
fn assert_needs(
    translate: impl Fn(&Profile) -> Translated,
    field: fn(&mut Limits) -> &mut u32,
    (needed, what): (u32, &'static str),
) {
    let mut profile = Profile::vulkan_full();
    *field(&mut profile.limits) = needed;
    translate(&profile).unwrap();
    *field(&mut profile.limits) = needed - 1;
    let limit = u64::from(needed - 1);
    assert_eq!(translate(&profile).unwrap_err().kind, ErrorKind::Limit { what, limit });
}

#[test]
fn a_workgroup_must_fit_the_host() {
    let dispatch = Dispatch::new("EXIT").workgroup([8, 4, 5]);
    let translate = |profile: &Profile| dispatch.translate(profile);
    assert_needs(translate, |it| &mut it.workgroup_threads, (160, "threads in a workgroup"));
    assert_needs(translate, |it| &mut it.workgroup_depth, (5, "threads along a workgroup's z"));
}

#[test]
fn locations_must_fit_the_host() {
    let vertex = ".stage vertex; .input generic17; .output position, generic3, generic9
        ALD.128 R0, a[0x190]; AST.128 a[0x70], R0; AST.128 a[0xb0], R0; AST.128 a[0x110], R0; EXIT";
    let fragment = ".stage fragment; .input generic3.x, generic9.x linear; .color 0 rg
        IPA.PASS R0, a[0xb0], RZ; IPA.PASS R1, a[0x110], RZ; EXIT";
    let draw = Draw::new().stage(Stage::Vertex, vertex).stage(Stage::Fragment, fragment);
    let draw = draw.attribute(17, Format::Rgba32Float, &[0f32; 12]);
    assert_needs(
        |it| draw.translate(it),
        |it| &mut it.vertex_attributes,
        (18, "vertex attributes"),
    );
    assert_needs(|it| draw.translate(it), |it| &mut it.varyings, (2, "varyings"));
    let alone = draw.separate_stages();
    assert_needs(|it| alone.translate(it), |it| &mut it.varyings, (10, "varyings"));
}

#[test]
fn a_geometry_stages_output_must_fit_the_host() {
    let geometry = ".stage geometry; .topology points; .max_output_vertices 300
        .output position, point_size; OUT.EMIT R0, RZ, RZ; EXIT";
    let draw = Draw::new().stage(Stage::Geometry, geometry);
    let draw = draw.stage(Stage::Fragment, ".stage fragment; EXIT");
    let translate = |profile: &Profile| draw.translate(profile);
    assert_needs(
        translate,
        |it| &mut it.geometry_vertices,
        (300, "vertices from a geometry stage"),
    );
    assert_needs(translate, |it| &mut it.geometry_words, (1500, "words from a geometry stage"));
}

#[test]
fn a_fragments_primitive_id_needs_a_stage_that_could_set_it() {
    let fragment =
        ".stage fragment; .input primitive_id; .color 0 r; IPA.CONSTANT R0, a[0x60], RZ; EXIT";
    let draw = Draw::new().stage(Stage::Fragment, fragment);
    let mut profile = Profile::vulkan_minimal().with(Feature::Geometry).with(Feature::Tessellation);
    assert!(draw.translate(&profile).unwrap()[1].resources.features.geometry);
    profile.features.geometry = false;
    assert!(draw.translate(&profile).unwrap()[1].resources.features.tessellation);
    profile.features.tessellation = false;
    assert!(draw.translate(&profile).unwrap()[0].resources.emulation.is_some());
    assert_eq!(
        draw.separate_stages().translate(&profile).unwrap_err().kind,
        ErrorKind::MissingFeature(Feature::Tessellation)
    );
}

fn with_image(body: &str) -> Dispatch {
    let image = Texture::new(Dimension::D2, Format::R32Uint, [2, 1, 1]);
    Dispatch::lanes(body, &[[0, 0], [1, 0]], 1).texture(1, image, &[0u32; 2])
}

#[test]
fn an_image_that_threads_talk_through_is_coherent() {
    for (between, is_coherent) in [("NOP", false), ("BAR.SYNC 0x0", true), ("MEMBAR.CTA", true)] {
        let dispatch = with_image(&format!(
            "SUST.D.2D.IGN [R0], R0, 0x1; {between}; LOP.XOR R0, R0, 0x1; SULD.D.2D.IGN R0, [R0], 0x1"
        ));
        let glsl = listing(dispatch.translate(&Profile::opengl()));
        assert_eq!(
            glsl.lines().any(|it| it.contains("coherent") && it.contains("image2D")),
            is_coherent,
            "{glsl}"
        );
    }
}

#[test]
fn a_fence_orders_an_image_that_is_only_read() {
    /// Acquire and release, on buffers, shared memory and images.
    const SEMANTICS: u32 = 0x8 | 0x40 | 0x100 | 0x800;
    let dispatch = with_image("MEMBAR.GL; SULD.D.2D.IGN R0, [R0], 0x1");
    let spirv = listing(dispatch.translate(&Profile::vulkan_full()));
    let fence = spirv.lines().find(|line| line.contains("OpMemoryBarrier")).unwrap();
    let semantics = format!("{} = OpConstant", fence.split_whitespace().last().unwrap());
    let constant = spirv.lines().find(|line| line.trim().starts_with(&semantics)).unwrap();
    assert!(constant.ends_with(&format!(" {SEMANTICS}")), "{constant}");
}

#[test]
fn only_programs_whose_lanes_exchange_ask_for_maximal_reconvergence() {
    for (language, request) in [
        (Language::Spirv, "MaximallyReconvergesKHR"),
        (Language::Glsl, "[[maximally_reconverges]]"),
    ] {
        let mut profile = Profile::vulkan_full().with_language(language);
        let asks = |body, profile: &Profile| {
            listing(Dispatch::lanes(body, &[[0]; 32], 1).translate(profile)).contains(request)
        };
        assert!(!asks("VOTE.ANY R0, PT, PT", &profile));
        profile.features.maximal_reconvergence = true;
        assert!(asks("VOTE.ANY R0, PT, PT", &profile));
        assert!(!asks("S2R R0, SR_LANEID", &profile));
    }
}
