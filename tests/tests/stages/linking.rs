//! Vertex inputs, and what passes from stage to stage.

use heaviside::{
    AttributeType, Bindings, BuiltIn, Compiler, ConstantAddress, DrawParameters, ErrorKind,
    Feature, Format, ProgramKind,
};
use heaviside_dumps::case::Topology;
use heaviside_replay::{Linking, check};
use heaviside_tests::{Host, corpus, corpus_case, shares_patch_locations};

use super::*;

#[test]
fn the_second_half_of_a_vertex_stage_reads_what_the_first_stored() {
    let first = "
        .stage vertex; .input generic1.x; .output generic3.xy, generic0.w
        ALD R0, a[0x90]; MOV R1, c[2][0]; AST.64 a[0xb0], R0; AST a[0x8c], R1;
        FSETP.GT.AND P0, PT, R0, 1, PT; @P0 EXIT;
        AST a[0xb4], RZ; EXIT;";
    let second = "
        .input generic2.x, generic3.xy; .output generic0.xyz, generic3.x
        AST a[0xb0], RZ; ALD.64 R12, a[0xb0]; ALD R14, a[0xa0]; AST.96 a[0x80], R12";
    for (attribute, kept) in [(2.0f32, 5.0), (0.5, 0.0)] {
        let draw = vertex(second)
            .stage(ProgramKind::VertexA, first)
            .attribute(1, Format::R32Float, &[attribute; 3])
            .attribute(2, Format::R32Float, &[7.0f32; 3])
            .constants(2, 0, &[5.0f32])
            .showing("generic0", 0x80);
        assert_draws_either_way(draw, |_, _| [attribute, kept, 7.0, 5.0]);
    }
}

#[test]
fn unwritten_varyings_read_as_zero_zero_zero_one() {
    assert_draws_either_way(vertex("").showing("generic2", 0xa0), |_, _| [0.0, 0.0, 0.0, 1.0]);
    let partly =
        |outputs| vertex(&format!(".output {outputs}; AST a[0xa4], R2")).showing("generic2", 0xa0);
    assert_draws_either_way(partly("generic2.y"), |_, _| [0.0, 0.5, 0.0, 1.0]);
    assert_draws_either_way(partly("generic2"), |_, _| [0.0, 0.5, 0.0, 1.0]);
}

#[test]
fn disabled_attributes_read_as_zero_zero_zero_one() {
    let draw = vertex(
        ".input generic4; .output generic0; ALD.128 R12, a[0xc0]; FADD R12, R12, 2; AST.128 a[0x80], R12",
    );
    assert_draws(&draw.showing("generic0", 0x80), |_, _| [2.0, 0.0, 0.0, 1.0]);
}

#[test]
fn linking_drops_what_is_never_read() {
    let draw = vertex(
        ".input generic1; .output generic0, generic9
        ALD.128 R12, a[0x90]; FMUL R12, R12, c[3][0]; AST.128 a[0x80], R12; AST.128 a[0x110], R0",
    )
    .attribute(1, Format::Rgba32Float, &[0f32; 12])
    .fragment(&format!(
        ".input generic0, generic9.xz; {LOAD_W} IPA R0, a[0x110], R7; IPA R1, a[0x118], R7"
    ));
    let shaders = draw.translate(&Profile::vulkan_full()).unwrap();
    let [vertex, fragment] = [0, 1].map(|stage| &shaders[stage].resources);
    assert_eq!((vertex.inputs.len(), vertex.bindings.len()), (0, 0));
    for variables in [&vertex.outputs, &fragment.inputs] {
        let shapes: Vec<_> = variables.iter().map(|it| (it.components, it.attributes)).collect();
        assert_eq!(shapes, [(2, [0x44, 0x46, 0, 0])]);
    }
    assert_draws(&draw, |x, _| [2.0 * uv(x) - 1.0, 0.5, 0.0, 0.0]);
}

#[test]
fn indexed_accesses_reach_every_attribute_and_nothing_else() {
    let store = "
        .output generic0.x, generic1.x, generic2.x
        AST a[0x80], R2; AST a[0x90], R2; AST a[0xa0], R2;
        MOV R12, c[2][0]; AL2P.O R12, R12, 0x90; AST.PHYS a[R12], R3";
    let load = format!(
        ".input generic0.x, generic1.x, generic2.x; .input position.xw; {LOAD_W}
        IPA.PASS R4, a[0x70], RZ; F2I.U32.F32.TRUNC R4, R4; SHL R4, R4, 0x4;
        AL2P R4, R4, 0x80; IPA.IDX R0, a[R4], R7, PT"
    );
    for (offset, changed) in [(-16, 0), (16, 2), (0x4000, usize::MAX)] {
        let draw = vertex(store).fragment(&load).constants(2, 0, &[offset]);
        let stored = |x| if x == changed { 1.0 } else { 0.5 };
        assert_draws_either_way(draw, |x, _| [if x < 3 { stored(x) } else { 0.0 }, 0.0, 0.0, 0.0]);
    }
}

#[test]
fn a_vertex_program_reads_back_an_output_that_nothing_else_wants() {
    let draw = vertex(
        ".output generic0, generic5.x; .read_back_start 0x34; .read_back_end 0x34
        AST a[0xd0], R3; ISETP.NE.AND P0, PT, RZ, c[2][0], PT; @P0 AST a[0xd0], R2;
        ALD.O R12, a[0xd0]; AST a[0x80], R12",
    );
    assert_draws_either_way(draw.constants(2, 0, &[1]).showing("generic0", 0x80), |_, _| {
        [0.5, 0.0, 0.0, 1.0]
    });
}

#[test]
fn legacy_attributes_pass_beside_generic_ones() {
    let draw = vertex(
        ".output generic0.x, front_color.x, back_color.x, fog_coord, tex_coord3.y
        AST a[0x80], R2; AST a[0x280], R8; AST a[0x2a0], R3; AST a[0x2e8], R9; FADD R12, R3, R3; AST a[0x334], R12",
    )
    .fragment(&format!(
        ".input generic0.x, front_color.x, fog_coord, tex_coord3.y; {LOAD_W}
        IPA R0, a[0x80], R7; IPA.SC R1, a[0x280], R7; IPA R2, a[0x2e8], R7; IPA.PASS R3, a[0x334], RZ; FMUL.RZ R3, R7, R3"
    ));
    assert_draws_either_way(draw, |x, y| [0.5, uv(x), uv(y), 2.0]);
}

#[test]
fn lone_stages_that_need_one_location_twice_are_refused() {
    let draw = vertex(".output generic16, front_color").white();
    assert!(draw.translate(&Profile::vulkan_full()).is_ok());
    let error = draw.separate_stages().translate(&Profile::vulkan_full()).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::Limit { what: "varyings", .. }));
}

#[test]
fn a_lone_stage_keeps_its_key_with_any_neighbour_that_writes_its_inputs() {
    let with = |outputs| vertex(&format!(".output {outputs}")).showing("generic1", 0x90).case();
    let (profile, bindings) = (Profile::vulkan_full(), &mut Bindings::default());
    let fragment = Compiler::new()
        .translate_stage(&with("generic1"), Stage::Fragment, &profile, bindings)
        .unwrap();
    assert!(fragment.key.holds(&with("generic0, generic1.x, point_size")));
    assert!(!fragment.key.holds(&with("generic0")));
}

#[test]
fn the_stages_suite_is_right_with_each_stage_alone() {
    let is_about_stages = |name: &&String| name.starts_with("stages/") || name.contains("_alone_");
    for name in corpus().iter().filter(is_about_stages) {
        let case = corpus_case(name);
        let run = |profile| Run::new(&case, &profile, Host::System, Linking::Separate);
        let on_vulkan =
            run(Profile::vulkan_minimal()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(check(&case, &on_vulkan.outputs), [], "{name} on Vulkan");
        match run(Profile::opengl()) {
            Ok(on_opengl) => assert_eq!(check(&case, &on_opengl.outputs), [], "{name} on OpenGL"),
            // Lone stages in GLSL have one space of locations for the patch and its vertices.
            Err(error) => assert!(
                on_vulkan.shaders.iter().any(shares_patch_locations)
                    && error.to_string().contains("too many varyings"),
                "{name}: {error}"
            ),
        }
    }
}

/// One point, whose colour is the integers that `body` leaves in R12-R15.
fn point_showing_integers(body: &str) -> Draw {
    let conversions: String = (12..16).map(|n| format!("I2F.F32.S32 R{n}, R{n};")).collect();
    let body = format!(
        ".output generic0, point_size; {body}; {conversions} AST.128 a[0x80], R12;
        MOV R0, RZ; MOV R1, RZ; MOV32I R5, 4.0; AST a[0x6c], R5"
    );
    let draw = vertex(&body).showing("generic0", 0x80).vertices(Topology::Points, 1);
    draw.draw(|draw| (draw.first_vertex, draw.first_instance, draw.instance_count) = (5, 3, 2))
}

#[test]
fn the_vertex_id_includes_its_base_and_the_instance_id_does_not() {
    let draw = point_showing_integers("ALD.64 R12, a[0x2f8]");
    assert_draws(&draw, |_, _| [1.0, 5.0, 0.0, 0.0]);
    let [without, _] =
        assert_flag_keeps_picture(&draw, |profile| &mut profile.features.draw_parameters);
    assert_eq!(without.table(Stage::Vertex).fallbacks, [Feature::DrawParameters]);
}

#[test]
fn draw_parameters_come_from_the_host_where_it_has_them() {
    let at = |offset| ConstantAddress { bank: 0, offset };
    let places =
        DrawParameters { base_vertex: at(0x640), base_instance: at(0x644), draw_index: at(0x648) };
    let draw =
        point_showing_integers("MOV R12, c[0][0x644]; MOV R13, c[0][0x648]; MOV R14, c[0][0x64c]")
            .constants(0, 0x640, &[10, 20, 30, 40])
            .state(move |state| state.draw_parameters = Some(places));
    assert_draws(&draw, |_, _| [3.0, 0.0, 40.0, 0.0]);
    let without = vulkan_with(|profile| profile.features.draw_parameters = false);
    assert_pixels(&draw.run(&without).color(0), |_, _| [20.0, 30.0, 40.0, 0.0]);
    let base_vertex = point_showing_integers("MOV R12, c[0][0x640]")
        .state(move |state| state.draw_parameters = Some(places));
    assert!(
        base_vertex
            .run(&Profile::vulkan_full())
            .table(Stage::Vertex)
            .built_ins
            .contains(&BuiltIn::BaseVertex)
    );
}

#[test]
fn scaled_attributes_become_floats() {
    for (format, kind, first) in [
        (Format::Rgba8Uint, AttributeType::UnsignedScaled, 255.0),
        (Format::Rgba8Sint, AttributeType::SignedScaled, -1.0),
    ] {
        let draw =
            vertex(".input generic1; .output generic0; ALD.128 R12, a[0x90]; AST.128 a[0x80], R12")
                .attribute(1, format, &[[255u8, 2, 3, 4]; 3])
                .state(move |state| state.attribute_types[1] = kind)
                .showing("generic0", 0x80);
        assert_draws(&draw, |_, _| [first, 2.0, 3.0, 4.0]);
        assert_flag_keeps_picture(&draw, |profile| &mut profile.features.scaled_vertex_formats);
    }
}

#[test]
fn the_culling_shortcut_of_nvn_culls_nothing() {
    let draw = vertex(
        ".output generic0.xy
        S2R R12, SR_WSCALEFACTOR_XY; S2R R13, SR_WSCALEFACTOR_Z; AST.128 a[0x70], R0;
        VOTE.VTG.R 0x1f; CSETP.FCSM_TR.AND P0, PT, CC, PT; @P0 EXIT; EXIT CC.FCSM_TR;
        AST.64 a[0x80], R12",
    );
    assert_draws(&draw.showing("generic0", 0x80), |_, _| [1.0, 1.0, 0.0, 1.0]);
}

#[test]
fn the_lifted_program_keeps_the_guests_addresses_and_the_linked_one_its_varyings() {
    let case = vertex(".output generic3; AST.128 a[0xb0], R0").showing("generic3", 0xb0).case();
    let after =
        |pass| Compiler::new().ir_text(&case, &Profile::vulkan(), Some(pass)).unwrap().remove(0).1;
    assert!(after("lift").contains("StoreAttribute f32 a[0xbc]"), "{}", after("lift"));
    assert!(after("link").contains("StoreOutput f32x4 @out0"), "{}", after("link"));
}

#[test]
fn an_index_can_name_the_position_and_the_vertex_id() {
    let body = "
        .input vertex_id; .output generic0.x; MOV R12, c[2][0]; AL2P R12, R12, 0x2f0; ALD.PHYS R13, a[R12];
        ISET.BF.EQ.AND R13, R13, R4, PT; AST a[0x80], R13";
    let shows = "
        .input generic0.x linear; .input position.xy; MOV R4, c[2][4]; AL2P R4, R4, 0x70;
        IPA.IDX.PASS R0, a[R4], RZ, PT; IPA.PASS R1, a[0x80], RZ";
    let draw = vertex(body).fragment(shows).constants(2, 0, &[12, 4]);
    assert_draws(&draw, |_, y| [y as f32 + 0.5, 1.0, 0.0, 0.0]);
}

#[test]
fn many_indexed_loads_share_an_array() {
    // Each of many loads takes its index from the one before: 1, 2, 3, 0, 1 and so on.
    let step = "SHL R12, R12, 0x2; AL2P R12, R12, 0x80; ALD.PHYS R12, a[R12];";
    let body = format!(
        ".input generic0; .output generic0.x; MOV R12, c[2][0]; {} I2F.F32.U32 R12, R12; AST a[0x80], R12",
        step.repeat(303)
    );
    let draw = |first: u32| {
        let draw = vertex(&body).attribute(0, Format::Rgba32Uint, &[[1u32, 2, 3, 0]; 3]);
        draw.constants(2, 0, &[first]).showing("generic0", 0x80)
    };
    let text = Compiler::new().ir_text(&draw(0).case(), &Profile::vulkan(), None).unwrap();
    assert!(!text[0].1.contains("Select"));
    assert_draws(&draw(0), |_, _| [3.0, 0.0, 0.0, 1.0]);
    // An address outside the inputs reads as zero.
    assert_draws(&draw(77), |_, _| [2.0, 0.0, 0.0, 1.0]);
}

#[test]
fn too_many_indexed_stores_are_refused() {
    let outputs: String = (0..32).map(|n| format!(".output generic{n};")).collect();
    let stores = "ALD R12, a[0x2fc]; AST.PHYS a[R12], R3;".repeat(300);
    let draw = vertex(&format!("{outputs} {stores}")).white().separate_stages();
    let error = draw.translate(&Profile::vulkan()).unwrap_err();
    assert!(error.to_string().contains("indexed attributes"), "{error}");
}
