//! The engine state that becomes code.

use heaviside::{Bindings, Comparison, Compiler, Fact, Feature, Format, PipelineState};
use heaviside_dumps::case::{Blend, BlendFactor, Output, Topology};

use super::*;

const SHOWS_POSITION: &str = "
    .input position; IPA.PASS R0, a[0x70], RZ; IPA.PASS R1, a[0x74], RZ; IPA.PASS R2, a[0x78], RZ; S2R R3, SR_Y_DIRECTION";

#[test]
fn negating_y_flips_the_direction_and_the_origin() {
    let draw = || vertex("").fragment(SHOWS_POSITION);
    assert_draws(&draw(), |x, y| [x as f32 + 0.5, y as f32 + 0.5, 0.5, 1.0]);
    assert_draws(&draw().state(|state| state.y_negate = true), |x, y| {
        [x as f32 + 0.5, 3.5 - y as f32, 0.5, -1.0]
    });
}

#[test]
fn depth_from_minus_one_is_not_clipped_at_zero() {
    let near = || vertex("MOV32I R2, -0.5").fragment(SHOWS_POSITION);
    let from_minus_one = |state: &mut PipelineState| state.depth_from_minus_one = true;
    let expected = |x, y| [x as f32 + 0.5, y as f32 + 0.5, 0.25, 1.0];
    assert_draws(&near(), |_, _| CLEAR);
    assert_draws_either_way(near().state(from_minus_one), expected);
    assert_draws_either_way(
        near().stage(Stage::Geometry, geometry::COPIES_TRIANGLE).state(from_minus_one),
        expected,
    );
    assert_flag_keeps_picture(&near().state(from_minus_one), |profile| {
        &mut profile.features.depth_clip_control
    });
}

#[test]
fn positions_are_pixels_without_the_viewport_transform() {
    let draw = vertex("FFMA R0, R8, 8, R3; FMUL R1, R9, 8; FADD R1, R1, 2").white();
    assert_draws(&draw.state(|state| state.viewport_transform_off = true), |x, y| {
        white_if(x >= 1 && y >= 2)
    });
}

#[test]
fn the_alpha_test_compares_with_the_draws_reference() {
    use Comparison::*;
    let columns = [
        (Never, 0),
        (Less, 1),
        (Equal, 2),
        (LessEqual, 3),
        (Greater, 12),
        (NotEqual, 13),
        (GreaterEqual, 14),
        (Always, 15),
    ];
    for (comparison, passing) in columns {
        let draw = vertex("")
            .fragment(".input position.x; IPA.PASS R3, a[0x70], RZ")
            .draw(|draw| draw.alpha_reference = 1.5)
            .state(move |state| state.alpha_test = Some(comparison));
        assert_draws(&draw, |x, _| {
            if passing >> x & 1 == 1 { [0.0, 0.0, 0.0, x as f32 + 0.5] } else { CLEAR }
        });
    }
}

#[test]
fn dithered_alpha_covers_its_share_of_each_quad() {
    for quarters in 0..=4 {
        let draw = vertex("").fragment("MOV32I R0, 1.0; MOV R3, c[2][0]").constants(
            2,
            0,
            &[quarters as f32 / 4.0],
        );
        let draw = draw.state(|state| state.alpha_to_coverage_dither = true);
        for_each_profile(|profile| {
            let pixels = draw.run(profile).color(0);
            assert_eq!([0, 1, 4, 5].map(|at| pixels[at][0]).iter().sum::<f32>(), quarters as f32);
        });
    }
}

/// A point of size 1 in the middle of the target.
fn point() -> Draw {
    vertex(".output point_size; MOV R0, RZ; MOV R1, RZ; AST a[0x6c], R3")
        .vertices(Topology::Points, 1)
}

fn is_in_the_middle(x: usize, y: usize) -> bool {
    [x, y].iter().all(|at| (1..3).contains(at))
}

#[test]
fn a_fixed_point_size_replaces_the_programs() {
    let draw = point()
        .white()
        .draw(|draw| draw.point_size = 2.0)
        .state(|state| state.fixed_point_size = true);
    assert_draws_either_way(draw, |x, y| white_if(is_in_the_middle(x, y)));
}

#[test]
fn resolution_scaling_is_hidden_from_the_program() {
    let draw = point()
        .fragment(SHOWS_POSITION)
        .draw(|draw| draw.scale = 2.0)
        .state(|state| state.resolution_scaling = true);
    assert_draws(&draw, |x, y| {
        if is_in_the_middle(x, y) { [2.0 * uv(x), 2.0 * uv(y), 0.5, 1.0] } else { CLEAR }
    });
}

fn blending_two_sources(fragment: &str) -> Draw {
    let blend = Blend { source: BlendFactor::OneMinusSecondColor, destination: BlendFactor::Zero };
    let draw = vertex("")
        .fragment(&format!("MOV32I R0, 1.0; MOV32I R1, 1.0; {fragment}"))
        .targets(&[Format::Rgba8Unorm]);
    draw.draw(|draw| draw.blend = Some(blend)).state(|state| state.dual_source_blending = true)
}

#[test]
fn the_second_output_is_the_second_blend_source() {
    let draw = blending_two_sources(".color 1; MOV32I R4, 1.0");
    for_each_profile(|profile| {
        assert_eq!(draw.run(profile).read::<[u8; 4]>(Output::Color(0)), [[0, 255, 0, 0]; 16])
    });
}

#[test]
fn unwritten_outputs_can_be_zeroed() {
    let zeroing = vulkan_with(|profile| profile.workarounds.zero_unwritten_outputs = true);
    let run = blending_two_sources("").run(&zeroing);
    assert_eq!(run.table(Stage::Fragment).outputs.len(), 2);
    assert_eq!(run.read::<[u8; 4]>(Output::Color(0)), [[255, 255, 0, 0]; 16]);
    let clipped = vertex(".output clip_distance0; AST a[0x2c0], R0")
        .white()
        .draw(|draw| draw.clip_distances = 3);
    let [_, with] = assert_flag_keeps_picture(&clipped, |profile| {
        &mut profile.workarounds.zero_unwritten_outputs
    });
    assert_eq!(with.table(Stage::Vertex).clip_distance_mask, 0b111);
}

#[test]
fn only_enabled_distances_clip() {
    let clipped = |enabled| {
        let draw =
            vertex(".output clip_distance0, clip_distance2; AST a[0x2c0], R0; AST a[0x2c8], R1")
                .white();
        draw.state(move |state| state.clip_distances = enabled)
    };
    assert_draws_either_way(clipped(None), |x, y| white_if(x >= 2 && y >= 2));
    assert_draws_either_way(clipped(Some(0b100)), |_, y| white_if(y >= 2));
    assert_draws(&clipped(Some(0)), |_, _| WHITE);
    for enabled in [None, Some(0b100)] {
        let [without, _] = assert_flag_keeps_picture(&clipped(enabled), |profile| {
            &mut profile.features.clip_distances
        });
        assert_eq!(without.table(Stage::Fragment).fallbacks, [Feature::ClipDistances]);
    }
    let without = vulkan_with(|profile| profile.features.clip_distances = false);
    assert_refused(&clipped(None).separate_stages(), &without, Feature::ClipDistances);
}

#[test]
fn a_bgra_target_holds_blue_first() {
    let draw = vertex("")
        .fragment("MOV32I R0, 1.0")
        .targets(&[Format::Rgba8Unorm])
        .state(|state| state.bgra_targets = 1);
    for_each_profile(|profile| {
        assert_eq!(draw.run(profile).read::<[u8; 4]>(Output::Color(0)), [[0, 0, 255, 0]; 16])
    });
    let without = vulkan_with(|profile| profile.features.bgra_targets = false);
    assert_eq!(draw.translate(&without).unwrap()[1].resources.fallbacks, [Feature::BgraTargets]);
}

#[test]
fn early_tests_write_the_depth_of_discarded_fragments() {
    for (is_early, depth) in [(false, 1.0), (true, 0.5)] {
        let draw = vertex("").fragment("KIL").draw(|draw| draw.depth_target = true);
        let draw = draw.state(move |state| state.early_fragment_tests = is_early);
        for_each_profile(|profile| {
            assert_eq!(draw.run(profile).read::<f32>(Output::Depth), [depth; 16])
        });
    }
}

#[test]
fn state_that_cannot_matter_stays_out_of_the_key() {
    let draw = vertex(".output generic0; AST.128 a[0x80], R0").showing("generic0", 0x80);
    let key = Compiler::new()
        .translate(&draw.case(), &Profile::vulkan_full(), &mut Bindings::default())
        .unwrap()
        .key;
    assert!(key.facts().contains(&Fact::AlphaTest(None)));
    let other = draw.state(|state| {
        (state.y_negate, state.resolution_scaling, state.early_fragment_tests) = (true, true, true);
        (state.dual_source_blending, state.bgra_targets, state.clip_distances) =
            (true, 0xff, Some(3));
        (state.attribute_types, state.input_topology) =
            (Default::default(), heaviside::InputTopology::Lines);
        state.target_types[1] = Some(heaviside::ComponentType::Sint);
    });
    assert!(key.holds(&other.case()));
}

#[test]
fn a_distance_culls_only_a_primitive_that_is_all_outside() {
    // Distance 5 clips the upper half, and distance 1 is negative at some corners or at all.
    let shifted = |shift: f32| {
        let body = ".output clip_distance1, clip_distance5; AST a[0x2d4], R1; FADD R5, R0, c[2][0]; AST a[0x2c4], R5";
        let draw = vertex(body).white().constants(2, 0, &[shift]);
        draw.state(|state| (state.clip_distances, state.cull_distances) = (Some(0x22), 0x2))
    };
    assert_draws_either_way(shifted(0.0), |_, y| white_if(y >= 2));
    assert_draws_either_way(shifted(-4.0), |_, _| CLEAR);
    let [without, with] =
        assert_flag_keeps_picture(&shifted(0.0), |profile| &mut profile.features.cull_distances);
    assert_eq!(without.table(Stage::Vertex).approximations.len(), 1);
    assert!(with.table(Stage::Vertex).features.cull_distances);
    let without = vulkan_with(|profile| profile.features.cull_distances = false);
    assert_pixels(&shifted(-4.0).run(&without).color(0), |_, _| CLEAR);
}

/// The front colour's red is the horizontal coordinate plus one, and the back colour's is half of that.
fn colored(turn: &str) -> Draw {
    let body = format!(
        ".output front_color.x, back_color.x; FADD R5, R8, R3; AST a[0x280], R5; FMUL R5, R5, 0.5; AST a[0x2a0], R5; {turn}"
    );
    vertex(&body).fragment(&format!(".input front_color.x; {LOAD_W} IPA.SC R0, a[0x280], R7"))
}

#[test]
fn a_primitive_that_faces_away_takes_the_back_colour() {
    let two_sided = |state: &mut PipelineState| state.two_sided_color = true;
    let (mirrored, red) = ("FADD R1, -R1, RZ", |x| uv(x) + 1.0);
    assert_draws(&colored(mirrored), |x, _| [red(x), 0.0, 0.0, 0.0]);
    assert_draws_either_way(colored("").state(two_sided), |x, _| [red(x), 0.0, 0.0, 0.0]);
    assert_draws_either_way(colored(mirrored).state(two_sided), |x, _| {
        [red(x) / 2.0, 0.0, 0.0, 0.0]
    });
}

#[test]
fn flat_shading_takes_the_colour_of_one_vertex() {
    // The first vertex and the last have the same colour.
    assert_draws_either_way(colored("").state(|state| state.flat_shading = true), |_, _| {
        [1.0, 0.0, 0.0, 0.0]
    });
}

#[test]
fn a_position_that_is_stored_in_parts_is_adjusted_once() {
    let program = format!(
        ".stage vertex; .output position; {COVER} AST.128 a[0x70], R0;
        MOV32I R5, -0.5; ISETP.NE.AND P0, PT, RZ, c[2][0], PT; @P0 AST a[0x78], R5; EXIT;"
    );
    let draw =
        Draw::new().stage(Stage::Vertex, &program).fragment(SHOWS_POSITION).constants(2, 0, &[1]);
    assert_draws(&draw.state(|state| state.depth_from_minus_one = true), |x, y| {
        [x as f32 + 0.5, y as f32 + 0.5, 0.25, 1.0]
    });
}

#[test]
fn points_without_a_size_take_the_states() {
    let draw = vertex("MOV R0, RZ; MOV R1, RZ").white().vertices(Topology::Points, 1);
    assert_draws_either_way(draw.draw(|draw| draw.point_size = 2.0), |x, y| {
        white_if(is_in_the_middle(x, y))
    });
}
