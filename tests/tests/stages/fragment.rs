//! Interpolation, the outputs at `EXIT`, and the interlock.

use heaviside::{BuiltIn, ComponentType, Format};
use heaviside_dumps::case::Output;
use heaviside_tests::Host;

use super::*;

/// Scales the position so that 1/w is `1 - u / 4`, and gives u as every component of generic 0.
const TILTED: &str = "
    .output generic0
    MOV32I R5, 1.0; FFMA R5, R8, 0.5, R5; FMUL R0, R0, R5; FMUL R1, R1, R5; FMUL R2, R2, R5; MOV R3, R5;
    AST a[0x80], R8; AST a[0x84], R8; AST a[0x88], R8; AST a[0x8c], R8";

fn inverse_w(u: f32) -> f32 {
    1.0 - u / 4.0
}

/// What [`TILTED`] gives with perspective correction, where it is linearly `u`.
fn corrected(u: f32) -> f32 {
    u / 2.0 / inverse_w(u)
}

#[test]
fn a_perspective_attribute_comes_divided_by_w() {
    let draw = vertex(TILTED).fragment(&format!(
        ".input generic0; {LOAD_W} MOV32I R5, 3.0;
        IPA R0, a[0x80], R7; IPA.PASS R1, a[0x84], RZ; IPA R2, a[0x88], R5; IPA R3, a[0x8c], R7, RZ, !PT"
    ));
    assert_draws(&draw, |x, _| [corrected(uv(x)), uv(x) / 2.0, 1.5 * uv(x), uv(x) / 2.0]);
}

#[test]
fn the_multiplication_by_w_cancels_in_each_form() {
    let draw = vertex(TILTED).fragment(&format!(
        ".input generic0; {LOAD_W} MOV32I R5, 3.0; IPA R0, a[0x80], R7;
        IPA.PASS R1, a[0x84], RZ; FMUL.FTZ.RZ R1, R7, R1; IPA.PASS R2, a[0x88], RZ; FFMA R2, R2, R7, R5"
    ));
    assert_draws(&draw, |x, _| [corrected(uv(x)), corrected(uv(x)), corrected(uv(x)) + 3.0, 0.0]);
    let shaders = draw.translate(&Profile::vulkan_full()).unwrap();
    assert!(!shaders[1].resources.built_ins.contains(&BuiltIn::FragCoord));
}

#[test]
fn each_component_has_its_own_interpolation() {
    let draw = vertex(TILTED).fragment(&format!(
        ".input generic0.xw; .input generic0.y linear; .input generic0.z flat; {LOAD_W}
        IPA R0, a[0x80], R7; IPA.PASS R1, a[0x84], RZ; IPA.CONSTANT R2, a[0x88], RZ; IPA R3, a[0x8c], R7"
    ));
    assert_draws(&draw, |x, _| [corrected(uv(x)), uv(x), 0.0, corrected(uv(x))]);
    let alone = draw.separate_stages().translate(&Profile::vulkan_full()).unwrap();
    assert_eq!(alone[1].resources.approximations.len(), 1);
}

#[test]
fn an_offset_moves_attributes_and_one_over_w() {
    let draw = vertex(TILTED).fragment(
        ".input generic0.x linear; .input position.w
        MOV32I R5, 0xfc00; IPA.PASS.OFFSET R0, a[0x80], RZ, R5; IPA.PASS.OFFSET R1, a[0x7c], RZ, R5",
    );
    assert_draws(&draw, |x, _| [uv(x) - 1.0 / 16.0, inverse_w(uv(x) - 1.0 / 16.0), 0.0, 0.0]);
}

#[test]
fn an_offset_keeps_the_perspective_even_where_the_quad_has_parted() {
    // The odd columns take generic 0 a quarter of a pixel to the left; it is 1/w that is linear.
    let draw = vertex(&format!("{TILTED}; .output generic1.x; AST a[0x90], R3")).fragment(
        ".input generic1.x, position.xw
        IPA.PASS R4, a[0x70], RZ; F2I.U32.F32.TRUNC R4, R4; LOP.AND.Z P0, RZ, R4, 0x1; @P0 EXIT;
        MOV32I R5, 0xfc00; IPA.PASS.OFFSET R7, a[0x7c], RZ, R5; MUFU.RCP R7, R7;
        IPA.OFFSET R0, a[0x90], R7, R5",
    );
    let w = |x: usize| if x % 2 == 1 { inverse_w(uv(x) - 1.0 / 16.0).recip() } else { 0.0 };
    assert_draws(&draw, |x, _| [w(x), 0.0, 0.0, 0.0]);
}

#[test]
fn the_centroid_stays_inside_a_primitive() {
    // The left edge passes 0.6 pixels into the first column, and generic 0 is the distance from it.
    let draw = vertex(".output generic0.x; AST a[0x80], R8; FADD R0, R0, 0.3125")
        .fragment(
            ".input generic0.x linear; IPA.PASS R4, a[0x80], RZ; IPA.PASS.CENTROID R5, a[0x80], RZ;
            FSET.BF.LT.AND R0, R4, RZ, PT; FSET.BF.LT.AND R1, R5, -0.001953125, PT",
        )
        .draw(|draw| draw.samples = 4);
    for_each_profile(|profile| {
        let [center_is_outside, centroid_is_outside, ..] = draw.run(profile).color(0)[0];
        assert!(center_is_outside > 0.0 && centroid_is_outside == 0.0);
    });
}

#[test]
fn pixld_describes_the_samples() {
    let draw = vertex(TILTED)
        .fragment(
            ".input generic0.x linear
            PIXLD R0, [RZ]; I2F.F32.U32 R0, R0; PIXLD.MY_INDEX R4, [RZ]; I2F.F32.U32 R1, R4;
            PIXLD.COVERED RZ, P0, [R4]; MOV32I R5, 1.0; SEL R2, R5, RZ, P0;
            PIXLD.OFFSET R6, [R4]; I2F.F32.S16 R3, R6; FADD R3, |R3|, RZ; FMUL R3, R3, 0.000244140625",
        )
        .draw(|draw| draw.samples = 4);
    // The standard samples lie 1/8 and 3/8 of a pixel to each side, and the target holds their mean.
    assert_draws(&draw, |_, _| [4.0, 1.5, 1.0, 0.25]);
}

#[test]
fn a_sample_offset_interpolates_at_that_sample() {
    let draw = vertex(TILTED)
        .fragment(
            ".input generic0.x linear; PIXLD.OFFSET R6, [0x1]; IPA.PASS.OFFSET R0, a[0x80], RZ, R6",
        )
        .draw(|draw| draw.samples = 4);
    assert_draws(&draw, |x, _| [uv(x) + 0.375 / 4.0, 0.0, 0.0, 0.0]);
}

#[test]
fn front_facing_is_all_ones() {
    let showing = |draw: Draw| {
        draw.fragment("IPA.CONSTANT R0, a[0x3fc], RZ; I2F.F32.S32 R0, R0; MOV32I R1, 1.0")
    };
    for (turn, facing) in [("", -1.0), ("FADD R0, -R0, RZ", 0.0)] {
        let draw = showing(vertex(turn));
        assert_draws(&draw, |_, _| [facing, 1.0, 0.0, 0.0]);
        assert_flag_keeps_picture(&draw, |profile| {
            &mut profile.workarounds.front_facing_as_integer
        });
    }
}

/// Gives each register its own number, as a float.
fn numbered_registers(count: u32) -> String {
    (0..count).map(|n| format!("MOV32I R{n}, {n}.0;")).collect()
}

#[test]
fn each_target_takes_four_registers_and_then_come_the_mask_and_the_depth() {
    let program = format!(
        ".stage fragment; .multiple_render_targets; .color 0 ra; .color 2 g; .writes_sample_mask; .writes_depth
        {} IPA.PASS R8, a[0x70], RZ; F2I.U32.F32.TRUNC R8, R8; MOV32I R9, 0.25; EXIT;",
        numbered_registers(8)
    );
    let draw = vertex("").stage(Stage::Fragment, &program).targets(&[Format::Rgba32Float; 3]);
    let draw = draw.draw(|draw| draw.depth_target = true);
    for_each_profile(|profile| {
        let run = draw.run(profile);
        assert_eq!(run.table(Stage::Fragment).color_mask, 0x209);
        // OpenGL applies the sample mask only to multisample targets.
        assert_eq!(
            [0, 1, 2].map(|target| run.color(target)[1]),
            [[0.0, 0.0, 0.0, 3.0], CLEAR, [0.0, 5.0, 0.0, 0.0]]
        );
        assert_eq!(run.read::<f32>(Output::Depth)[1], 0.25);
    });
}

#[test]
fn the_sample_mask_removes_samples() {
    let draw = vertex("")
        .fragment(".writes_sample_mask; MOV32I R0, 1.0; MOV32I R4, 0xd")
        .draw(|draw| draw.samples = 4);
    assert_draws(&draw, |_, _| [0.75, 0.0, 0.0, 0.0]);
}

#[test]
fn without_multiple_targets_the_first_colour_goes_to_all() {
    let program = format!(".stage fragment; .color 0; {} EXIT;", numbered_registers(4));
    let draw = vertex("")
        .stage(Stage::Fragment, &program)
        .targets(&[Format::Rgba32Float, Format::Rgba32Uint]);
    for_each_profile(|profile| {
        let run = draw.run(profile);
        let types: Vec<_> =
            run.table(Stage::Fragment).outputs.iter().map(|it| it.component_type).collect();
        assert_eq!(types, [ComponentType::Float, ComponentType::Uint]);
        (0..2).for_each(|target| assert_pixels(&run.color(target), |_, _| [0.0, 1.0, 2.0, 3.0]));
    });
}

fn counting_under_interlock(before: &str) -> Draw {
    let program = include_str!("interlock.s").replace("// before", before);
    vertex("")
        .stage(Stage::Fragment, &program)
        .buffer(0, &[0u32; 16])
        .draw(|draw| draw.instance_count = 5)
}

#[test]
fn the_interlock_subroutines_become_the_host_interlock() {
    for (before, first_column) in [("", 5), ("ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 EXIT;", 0)] {
        let draw = counting_under_interlock(before);
        let table = draw.translate(&Profile::vulkan_full()).unwrap().remove(1).resources;
        assert!(table.features.interlock && table.approximations.is_empty());
        let without =
            draw.translate(&vulkan_with(|profile| profile.features.interlock = false)).unwrap();
        assert_eq!(without[1].resources.approximations.len(), 1);
        // A software driver runs a pixel's fragments in order, with an interlock or without.
        for host in Host::installed() {
            for mut profile in [Profile::vulkan_full(), Profile::opengl()] {
                profile.features.interlock = true;
                let run = draw.run_on(host, &profile);
                assert_eq!(run.memory(0), [[first_column, 5, 5, 5]; 4].as_flattened());
                if (host, profile.api) == (Host::Recent, heaviside::Api::Vulkan) {
                    assert!(run.table(Stage::Fragment).features.interlock);
                }
            }
        }
    }
}
