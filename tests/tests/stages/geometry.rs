//! Geometry programs, layers, viewports and transform feedback.

use heaviside::{Feature, FeedbackBuffer, Stage};
use heaviside_dumps::case::{Output, Topology};

use super::*;

const GIVES_UV: &str = ".output generic0; AST.64 a[0x80], R8; AST.64 a[0x88], R2";

fn uv_pixel(x: usize, y: usize) -> [f32; 4] {
    [uv(x), uv(y % 4), 0.5, 1.0]
}

fn on_second_layer(pixel: impl Fn(usize, usize) -> [f32; 4]) -> impl Fn(usize, usize) -> [f32; 4] {
    move |x, y| if y / 4 == 1 { pixel(x, y) } else { CLEAR }
}

fn layered(draw: Draw) -> Draw {
    draw.draw(|draw| draw.size[2] = 3)
}

/// A geometry program that copies each position of a triangle, finding them as NVN does.
pub const COPIES_TRIANGLE: &str = "
    .stage geometry; .topology triangle_strip; .max_output_vertices 3; .input position; .output position
    S2R R8, SR_INVOCATION_INFO; BFE.U32 R9, R8, 0x810; MOV R10, RZ;
    again: VMAD.U8.U8 R11, R8, R8.B2, R10; ISBERD R11, [R11]; ALD.128 R0, a[0x70], R11; AST.128 a[0x70], R0, R12;
        OUT.EMIT R12, R12, RZ; IADD R10, R10, 0x1; ISETP.LT.AND P0, PT, R10, R9, PT; @P0 BRA again;
    EXIT;";

#[test]
fn the_invocation_info_counts_the_vertices() {
    assert_draws_either_way(vertex("").stage(Stage::Geometry, COPIES_TRIANGLE).white(), |_, _| {
        WHITE
    });
}

fn passing_through() -> Draw {
    let program = "
        .stage geometry; .passthrough; .input position, generic0; .output layer
        ISBERD R0, [RZ]; ALD R0, a[0x8c], R0; F2I.U32.F32.TRUNC R0, R0; AST a[0x64], R0; EXIT;";
    layered(vertex(GIVES_UV).stage(Stage::Geometry, program).showing("generic0", 0x80))
}

#[test]
fn a_passthrough_program_forwards_its_primitive() {
    assert_draws_either_way(passing_through(), on_second_layer(uv_pixel));
}

#[test]
fn a_passthrough_program_skips_what_the_state_lists() {
    let draw = passing_through().state(|state| state.passthrough_skip_mask[1] = 0b110);
    assert_draws_either_way(draw, on_second_layer(|x, _| [uv(x), 0.0, 0.0, 1.0]));
}

#[test]
fn a_layer_from_a_vertex_program_takes_a_generated_stage_where_it_must() {
    let body = format!("{GIVES_UV}; .output layer; MOV R5, c[2][0]; AST a[0x64], R5");
    let shows_ids = format!(
        ".input generic0.xy, layer, primitive_id; {LOAD_W} IPA R0, a[0x80], R7; IPA R1, a[0x84], R7;
        IPA.CONSTANT R2, a[0x64], RZ; I2F.F32.U32 R2, R2; IPA.CONSTANT R3, a[0x60], RZ; I2F.F32.U32 R3, R3"
    );
    let draw = layered(vertex(&body).fragment(&shows_ids))
        .constants(2, 0, &[1])
        .vertices(Topology::TriangleStrip, 3);
    let [without, with] =
        assert_flag_keeps_picture(&draw, |profile| &mut profile.features.vertex_layer_and_viewport);
    assert_eq!(without.table(Stage::Geometry).fallbacks, [Feature::VertexLayerAndViewport]);
    assert_eq!(with.shaders.len(), 2);
    let neither = vulkan_with(|profile| {
        (profile.features.vertex_layer_and_viewport, profile.features.geometry) = (false, false)
    });
    assert_eq!(draw.run(&neither).color(0), with.color(0));
    assert_draws_either_way(draw, on_second_layer(|x, y| [uv(x), uv(y % 4), 1.0, 0.0]));
}

fn into_viewport(body: &str) -> Draw {
    let viewports = vec![[0.0, 0.0, 1.0, 4.0], [1.0, 0.0, 1.0, 4.0], [2.0, 0.0, 1.0, 4.0]];
    vertex(body).white().draw(|draw| draw.viewports = viewports)
}

#[test]
fn the_viewport_index_picks_a_viewport() {
    assert_draws(
        &into_viewport(".output viewport_index; MOV32I R5, 0x1; AST a[0x68], R5"),
        |x, _| white_if(x == 1),
    );
}

#[test]
fn a_primitive_goes_to_each_viewport_of_its_mask() {
    let draw = into_viewport(".output viewport_mask; MOV32I R5, 0x4; AST a[0x3a0], R5");
    assert_draws(&draw, |x, _| white_if(x == 2));
    let table = |draw: &Draw, has_mask| {
        let profile = vulkan_with(|profile| profile.features.viewport_mask = has_mask);
        let mut shaders = draw.translate(&profile).unwrap();
        heaviside_tests::validate(&shaders, &profile).unwrap();
        shaders.remove(0).resources
    };
    assert!(table(&draw, false).approximations.is_empty());
    let several = || into_viewport(".output viewport_mask; MOV32I R5, 0x6; AST a[0x3a0], R5");
    assert_draws_either_way(several(), |x, _| white_if(x == 1 || x == 2));
    let several = several();
    assert!(
        table(&several, true).features.viewport_mask
            && table(&several, true).approximations.is_empty()
    );
}

#[test]
fn a_lone_stage_that_the_host_lacks_is_refused_by_name() {
    let draw = vertex("").stage(Stage::Geometry, COPIES_TRIANGLE).white().separate_stages();
    assert_refused(
        &draw,
        &vulkan_with(|profile| profile.features.geometry = false),
        Feature::Geometry,
    );
}

/// The profiles that have transform feedback.
fn recording_profiles() -> [Profile; 2] {
    [Profile::vulkan_full(), Profile::opengl()]
}

#[test]
fn feedback_records_single_components_that_nothing_reads() {
    let recorded = || {
        let draw = vertex(".output generic7.yw; AST a[0xf4], R8; AST a[0xfc], R4").white();
        let first = FeedbackBuffer { stream: 0, stride: 16, attributes: vec![0x3d, 0, 0x1e, 0x1d] };
        let second = FeedbackBuffer { stream: 0, stride: 4, attributes: vec![0x3f] };
        let draw = draw.draw(|draw| draw.feedback_sizes = vec![48, 12]);
        draw.state(move |state| {
            (state.transform_feedback, state.depth_from_minus_one) =
                (vec![first.clone(), second.clone()], true)
        })
    };
    for draw in [recorded(), recorded().separate_stages()] {
        for profile in recording_profiles() {
            let run = draw.run(&profile);
            let vertices = [[0.0, 0.0, 0.5, -1.0], [2.0, 0.0, 0.5, -1.0], [0.0, 0.0, 0.5, 3.0]];
            assert_eq!(run.read::<[f32; 4]>(Output::Feedback(0)), vertices);
            assert_eq!(run.read::<u32>(Output::Feedback(1)), [0, 1, 2]);
            assert_pixels(&run.color(0), |_, _| WHITE);
        }
    }
    let alone = recorded().separate_stages();
    assert_refused(
        &alone,
        &Profile::vulkan_minimal().with(Feature::Geometry),
        Feature::TransformFeedback,
    );
}

fn emitting_to_streams() -> Draw {
    let program = "
        .stage geometry; .topology points; .max_output_vertices 3; .output position, point_size, generic0.x
        MOV32I R3, 1.0; MOV32I R4, 4.0; MOV32I R5, 0x7; AST a[0x80], R5; OUT.EMIT R8, RZ, 0x1;
        MOV32I R5, 0x8; AST a[0x80], R5; MOV R6, c[2][0]; OUT.EMIT_THEN_CUT R8, R8, R6;
        AST.128 a[0x70], R0; AST a[0x6c], R4; AST a[0x80], R3; OUT.EMIT R8, R8, RZ; EXIT;";
    vertex("").stage(Stage::Geometry, program).white().vertices(Topology::Points, 1).constants(
        2,
        0,
        &[1],
    )
}

#[test]
fn streams_that_nothing_records_need_no_feature() {
    assert_draws(&emitting_to_streams(), |_, _| WHITE);
}

#[test]
fn each_stream_goes_to_its_own_buffer() {
    let buffer = |stream| FeedbackBuffer { stream, stride: 4, attributes: vec![0x20] };
    let draw = emitting_to_streams().draw(|draw| draw.feedback_sizes = vec![8, 8]);
    let draw = draw.state(move |state| state.transform_feedback = vec![buffer(0), buffer(1)]);
    for profile in recording_profiles() {
        let run = draw.run(&profile);
        assert_eq!(run.read::<f32>(Output::Feedback(0)), [1.0, 0.0]);
        assert_eq!(run.read::<u32>(Output::Feedback(1)), [7, 8]);
    }
    assert_refused(
        &draw.separate_stages(),
        &vulkan_with(|profile| profile.features.geometry_streams = false),
        Feature::GeometryStreams,
    );
}

#[test]
fn either_skip_in_a_feedback_layout_leaves_its_word_out() {
    let buffer = FeedbackBuffer { stream: 0, stride: 16, attributes: vec![0xff, 0x1d, 0, 0x1e] };
    let draw =
        vertex("").white().state(move |state| state.transform_feedback = vec![buffer.clone()]);
    let outputs = draw.translate(&Profile::vulkan_full()).unwrap().remove(0).resources.outputs;
    let recorded =
        Vec::from_iter(outputs.iter().filter_map(|it| Some((it.capture?.offset, it.components))));
    assert_eq!(recorded, [(4, 1), (12, 1)]);
}

#[test]
fn a_geometry_program_with_invocations_follows_its_mask() {
    // Invocation 0 draws nowhere, and invocation 1 to the first and the third viewport.
    let program = COPIES_TRIANGLE
        .replace(".output position", ".output position, viewport_mask; .threads_per_primitive 2")
        .replace(
            "OUT.EMIT",
            "S2R R5, SR_INVOCATION_ID; ISCADD R5, R5, R5, 0x2; AST a[0x3a0], R5; OUT.EMIT",
        );
    assert_draws(&into_viewport("").stage(Stage::Geometry, &program), |x, _| {
        white_if(x == 0 || x == 2)
    });
}
