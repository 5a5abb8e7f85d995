//! `KIL`, with the host's demotion and without.

use heaviside::{Feature, Format};
use heaviside_dumps::case::Texture;

use super::*;

/// Leaves the pixel's column in R4 and its row in R5, and sets P0 in the odd columns.
const PIXEL: &str = "
    .input position.xy; .kills_pixels
    IPA.PASS R6, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ; F2I.U32.F32.TRUNC R4, R6; F2I.U32.F32.TRUNC R5, R5;
    LOP.AND R7, R4, 0x1; ISETP.NE.AND P0, PT, R7, RZ, PT;";

/// Sets R0 to its own slope along x.
const SLOPE: &str = "SHFL.BFLY PT, R1, R0, 0x1, 0x1c03; FSWZADD R0, R1, R0, PNNPPNNP; MOV R1, RZ;";

fn discarding(body: &str) -> Draw {
    vertex("").fragment(&format!("{PIXEL} {body}"))
}

fn in_even_columns(red: impl Fn(f32) -> f32) -> impl Fn(usize, usize) -> [f32; 4] {
    move |x, _| if x % 2 == 0 { [red(x as f32), 0.0, 0.0, 0.0] } else { CLEAR }
}

#[test]
fn a_discarded_lane_still_feeds_derivatives() {
    let draw = discarding(&format!("@P0 KIL; FMUL R0, R6, R6; {SLOPE}"));
    assert_draws(&draw, in_even_columns(|x| 2.0 * x + 2.0));
    let [without, _] = assert_flag_keeps_picture(&draw, |profile| &mut profile.features.demote);
    assert_eq!(without.table(Stage::Fragment).fallbacks, [Feature::Demote]);
    assert_flag_keeps_picture(&draw, |profile| &mut profile.workarounds.defer_demote);
}

#[test]
fn a_discard_that_no_derivative_follows_needs_no_fallback() {
    for ending in ["@P0 KIL", "@!P0 EXIT; KIL; MOV32I R1, 2.0"] {
        let draw = discarding(&format!("FMUL R0, R6, R6; {SLOPE} {ending}"));
        assert_draws(&draw, in_even_columns(|x| 2.0 * x + 2.0));
        assert!(
            draw.translate(&Profile::vulkan_minimal()).unwrap()[1].resources.fallbacks.is_empty()
        );
    }
}

#[test]
fn a_discarded_lane_becomes_a_helper() {
    let draw = discarding(&format!("@P0 KIL; S2R R0, SR_THREAD_KILL; I2F.F32.S32 R0, R0; {SLOPE}"));
    assert_draws(&draw, in_even_columns(|_| -1.0));
}

#[test]
fn a_discarded_lane_writes_no_more_memory() {
    let draw = discarding(&format!(
        "ISCADD R8, R5, R4, 0x2; ISCADD R8.CC, R8, c[0][0x730], 0x2; IADD.X R9, RZ, c[0][0x734];
        MOV32I R10, 0x1; STG.E [R8], R10; @P0 KIL;
        MOV32I R10, 0x2; STG.E [R8], R10; ATOM.E.ADD R11, [R8], R10; MOV32I R12, 0x100; RED.E.INC [R8], R12;
        SUST.P.2D [R4], R10, 0x0;
        MOV R0, R6; {SLOPE}"
    ))
    .buffer(0, &[0u32; 16])
    .texture(0, Texture::new(heaviside::Dimension::D2, Format::R32Uint, [4, 4, 1]), &[0u32; 16]);
    for_each_profile(|profile| {
        let run = draw.run(profile);
        assert_eq!(run.memory(0), [[5, 1]; 8].as_flattened());
        assert_eq!(
            run.read::<u32>(heaviside_dumps::case::Output::Texture(0)),
            [[2, 0]; 8].as_flattened()
        );
    });
}

#[test]
fn a_loop_that_only_a_discard_ends_does_end() {
    // An odd column counts past its goal, and is discarded once on the way.
    let draw = discarding(&format!(
        "MOV R8, RZ; PBK done;
        again: ISETP.EQ.AND P1, PT, R8, R4, PT; @P1 BRK;
            ISETP.EQ.AND P1, PT, R8, 0x8, PT; @P1 KIL; IADD R8, R8, 0x2; BRA again;
        done: I2F.F32.U32 R2, R8; MOV R0, R6; {SLOPE} FFMA R0, R0, c[2][0], R2; MOV R2, RZ"
    ));
    assert_draws(&draw, in_even_columns(|x| x));
    // Some drivers end every long loop, so the picture alone does not show the way out.
    for_each_profile(|profile| {
        let stages = heaviside::Compiler::new().ir_text(&draw.case(), profile, None).unwrap();
        let (_, body) = stages[1].1.split_once("Loop").unwrap();
        assert!(body.split_once("EndLoop").unwrap().0.contains("Kill"));
    });
}

#[test]
fn a_short_loop_keeps_its_discarded_lanes_for_later_derivatives() {
    let draw = discarding(&format!(
        "MOV R0, RZ; MOV R8, RZ; again: @P0 KIL; FADD R0, R0, R6; IADD R8, R8, 0x1; ISETP.LT.AND P1, PT, R8, c[2][0], PT; @P1 BRA again; {SLOPE}"
    ));
    assert_draws(&draw.constants(2, 0, &[3]), in_even_columns(|_| 3.0));
}
