//! Derivatives and gradient samples, which must need no shuffle on the host.

use std::fmt::Write;

use heaviside::{Dimension, Features, Profile};
use heaviside_tests::{Dispatch, Draw, bits, corpus_case, judge};

use crate::{Numbered, assert_floats, assert_reds, glsl, last_shader, shade};

#[track_caller]
fn assert_needs_no_subgroups(draw: &Draw) {
    for optimize in [true, false] {
        let table = last_shader(draw, &Profile::vulkan_full().with_optimize(optimize)).resources;
        let Features { subgroup_ballot, subgroup_shuffle, subgroup_quad, .. } = table.features;
        assert!(!(subgroup_ballot || subgroup_shuffle || subgroup_quad));
    }
}

#[test]
fn derivatives_are_fine() {
    let along = |lane: u32, terms: &str| {
        shade(&format!(
            "FMUL R6, R4, R5; SHFL.BFLY PT, R7, R6, {lane:#x}, 0x1c03; FSWZADD R0, R7, R6, {terms};"
        ))
    };
    assert_reds(&along(1, "PNNPPNNP"), |_, y| y as f32 + 0.5);
    assert_reds(&along(2, "PNPNNPNP"), |x, _| x as f32 + 0.5);
    assert_reds(&along(1, "NPPNNPPN"), |_, y| -(y as f32) - 0.5);
    assert_needs_no_subgroups(&along(2, "PNPNNPNP"));
}

#[test]
fn a_predicated_derivative_sees_the_lanes_that_skip_it() {
    let draw = shade(
        "FMUL R6, R4, R4; FSETP.LT.AND P0, PT, R4, 1.0, PT; MOV32I R0, -1.0;
        @P0 SHFL.BFLY PT, R7, R6, 0x1, 0x1c03; @P0 FSWZADD R0, R7, R6, PNNPPNNP;",
    );
    assert_reds(&draw, |x, _| if x == 0 { 2.0 } else { -1.0 });
    assert_needs_no_subgroups(&draw);
}

#[test]
fn the_halves_of_a_derivative_may_lie_in_different_predicated_runs() {
    let draw = shade(
        "FMUL R6, R4, 3.0; ISETP.EQ.AND P0, PT, RZ, c[0x4][0x0], PT;
        @P0 SHFL.BFLY PT, R7, R6, 0x1, 0x1c03; MOV R0, RZ; @P0 FSWZADD R0, R7, R6, PNNPPNNP;",
    );
    assert_reds(&draw, |_, _| 3.0);
    assert_needs_no_subgroups(&draw);
}

#[test]
fn each_lane_of_a_quad_has_its_own_term() {
    let rows = [bits([5.0, 2.0]); 8];
    assert_floats(
        &Dispatch::lanes("FSWZADD R0, R0, R1, PPNPPNZP;", &rows, 1),
        &[7.0, -3.0, 3.0, 2.0].repeat(2),
    );
    assert_floats(&Dispatch::lanes("MOV R0, R1, 0x6;", &rows, 1), &[5.0, 2.0, 2.0, 5.0].repeat(2));
}

/// One round of NVIDIA's gradient sample. Coordinates are in R20 up, the gradients in R24 and R28
/// up, and the handle in R31. The result goes to R0.
fn round(lane: u32, prepare: &str, dimension: &str) -> String {
    let mut text = String::from("SAM;\n");
    for axis in 0..3 {
        let [coordinate, start, along_x, along_y] = [8, 20, 24, 28].map(|first| first + axis);
        writeln!(
            text,
            "SHFL.IDX PT, R{coordinate}, R{start}, {lane:#x}, 0x1c03; SHFL.IDX PT, R12, R{along_x}, {lane:#x}, 0x1c03;
            SHFL.IDX PT, R13, R{along_y}, {lane:#x}, 0x1c03; FSWZADD.NDV R{coordinate}, R12, R{coordinate}, ZPPPZPPP;
            FSWZADD.NDV R{coordinate}, R13, R{coordinate}, ZPZPPPPP;"
        )
        .unwrap();
    }
    let spread = if lane == 0 { "" } else { "SHFL.IDX PT, R14, R14, RZ, 0x1c03;" };
    format!(
        "{text} {prepare} SHFL.IDX PT, R12, R31, {lane:#x}, 0x1c03; TEX.B.NDV R14, R8, R12, 0x0, {dimension}, 0x1;
        {spread} RAM; MOV R0, R14, {:#x};\n",
        1 << lane
    )
}

/// Gradients that span 1, 2, 4 and 8 times `unit` in the four columns.
fn gradients(unit: f32) -> String {
    format!(
        "FADD R6, R4, -0.5; MUFU.EX2 R6, R6; FMUL R24, R6, {unit:?}; MOV R25, RZ; MOV R26, RZ;
        MOV R28, RZ; MOV R29, R24; MOV R30, RZ; MOV R31, c[0x0][0x4];"
    )
}

#[test]
fn the_quad_form_of_a_3d_gradient_is_one_sample() {
    let rounds: String = (0..4).map(|lane| round(lane, "", "3D")).collect();
    let draw = shade(&format!(
        "{} MOV32I R20, 0.01; MOV32I R21, 0.01; MOV32I R22, 0.01; {rounds}",
        gradients(0.125)
    ));
    let draw = Numbered::new(Dimension::D3, [8; 3], 4).bind(draw, 1);
    assert_reds(&draw, |x, _| 1000.0 * x as f32);
    assert_needs_no_subgroups(&draw);
    assert_eq!(glsl(&draw).matches("textureGrad").count(), 1);
}

#[test]
fn rounds_that_a_ballot_may_skip_need_no_ballot() {
    let normalise = "FMNMX R12, |R8|, |R9|, !PT; FMNMX R12, R12, |R10|, !PT; MUFU.RCP R12, R12;
        FMUL R8, R8, R12; FMUL R9, R9, R12; FMUL R10, R10, R12;";
    let mut body = gradients(0.5) + "MOV32I R20, -1.9; MOV32I R21, 1.9; MOV32I R22, 2.0;
        VOTE.ANY R16, PT, PT; S2R R17, SR_LANEID; LOP32I.AND R17, R17, 0x1c; SHR.U32 R16, R16, R17;\n";
    for lane in 0..4 {
        let round = round(lane, normalise, "CUBE");
        let test = format!(
            "SSY join{lane}; LOP32I.AND RZ.CC, R16, {:#x}; BRA CC.EQ, skip{lane};",
            1 << lane
        );
        writeln!(body, "{test} {round} skip{lane}: SYNC; join{lane}:").unwrap();
    }
    let draw = Numbered::new(Dimension::Cube, [8, 8, 6], 4).bind(shade(&body), 1);
    assert_reds(&draw, |x, _| 1000.0 * x as f32 + 400.0);
    assert_needs_no_subgroups(&draw);
    assert_eq!(glsl(&draw).matches("textureGrad").count(), 1);
}

#[test]
fn the_corpus_gradients_are_recovered_without_optimisation() {
    let profile = Profile::opengl().with_optimize(false);
    for name in ["3d_offset", "cube_array_gradient", "shadow_2d_array_gradient"] {
        let verdict = judge(&corpus_case(&format!("textures/{name}")), &profile);
        assert_eq!(verdict, Ok(()), "{name}");
    }
}
