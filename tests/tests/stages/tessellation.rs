//! The patch's own attributes, and the barriers that the guest does without.

use heaviside::{Compiler, Tessellation, TessellationPrimitive};
use heaviside_dumps::case::Topology;

use super::*;

/// One quad over the target, from a patch of three vertices. `control` has its invocation in R4;
/// `evaluation` leaves the colour in R12-R15.
fn tessellated(control: &str, evaluation: &str) -> Draw {
    let levels: String = (0..6).map(|level| format!("AST.P a[{:#x}], R3;", 4 * level)).collect();
    let control = format!(
        ".stage tess_control; .threads_per_primitive 3; .patch_attributes 16
        MOV32I R3, 1.0; {levels} S2R R4, SR_INVOCATION_ID; {control}; EXIT;"
    );
    let evaluation = format!(
        ".stage tess_eval; .output position, generic0
        S2R R4, SR_LANEID; ALD.O.64 R0, a[0x2f0], R4; MOV32I R3, 1.0; FFMA R0, R0, 2, -R3; FFMA R1, R1, 2, -R3;
        AST.128 a[0x70], R0; {evaluation}; AST.128 a[0x80], R12; EXIT;"
    );
    let mode = Tessellation { primitive: TessellationPrimitive::Quads, ..Tessellation::default() };
    vertex(".output generic0.x; AST a[0x80], R8")
        .stage(Stage::TessControl, &control)
        .stage(Stage::TessEval, &evaluation)
        .showing("generic0", 0x80)
        .vertices(Topology::Patches, 3)
        .draw(|draw| (draw.patch_size, draw.tessellation) = (3, Some(mode)))
}

fn barriers(draw: &Draw) -> usize {
    Compiler::new().ir_text(&draw.case(), &Profile::vulkan_full(), None).unwrap()[1]
        .1
        .matches("Barrier")
        .count()
}

#[test]
fn patch_storage_starts_right_after_the_levels_and_clashes_with_nothing() {
    let draw = tessellated(
        ".input generic0.x; .output generic0.x
        ISBERD R5, [R4]; ALD R5, a[0x80], R5; AST a[0x80], R5;
        MOV32I R6, 3.0; AST.P a[0x18], R6; I2F.F32.U32 R6, R4; SHL R7, R4, 0x2; AST.P a[R7+0x20], R6",
        ".input generic0.x
        MOV32I R5, 0x1; ISBERD R5, [R5]; ALD R12, a[0x80], R5; ALD.P R13, a[0x18]; ALD.P R14, a[0x28]; ALD.P R15, a[0x14]",
    );
    assert_eq!(barriers(&draw), 0);
    assert_refused(
        &draw,
        &vulkan_with(|profile| profile.features.tessellation = false),
        heaviside::Feature::Tessellation,
    );
    assert_draws_either_way(draw, |_, _| [2.0, 3.0, 2.0, 1.0]);
}

#[test]
fn invocations_of_a_patch_run_in_step() {
    // Each stores its number, takes the last one's in a branch, and then overwrites its own.
    let draw = tessellated(
        ".output generic0.x
        I2F.F32.U32 R5, R4; AST a[0x80], R5; S2R R6, SR_LANEID; IADD R6, R6, -R4; IADD R6, R6, 0x2;
        ISETP.NE.AND P0, PT, R4, 0x2, PT; @P0 ALD.O R7, a[0x80], R6; FFMA R5, R7, 8, R5; FADD R5, R5, 1; AST a[0x80], R5",
        ".input generic0.x
        MOV32I R5, 0x1; MOV32I R6, 0x2; MOV32I R7, 0x7fff;
        ALD R12, a[0x80], RZ; ALD R13, a[0x80], R5; ALD R14, a[0x80], R6; ALD R15, a[0x80], R7",
    );
    assert_eq!(barriers(&draw), 2);
    assert_draws(&draw, |_, _| [17.0, 18.0, 3.0, 3.0]);
}

#[test]
fn depth_is_adjusted_only_by_the_last_stage() {
    let draw = tessellated(
        ".input position; .output position; ISBERD R5, [R4]; ALD.128 R8, a[0x70], R5; AST.128 a[0x70], R8",
        ".input position; ALD R12, a[0x78], RZ",
    );
    assert_draws_either_way(draw.state(|state| state.depth_from_minus_one = true), |_, _| {
        [0.5, 0.0, 0.0, 0.0]
    });
}

#[test]
fn an_invocation_that_has_exited_holds_up_no_other() {
    let draw = tessellated(
        ".output generic0.x
        I2F.F32.U32 R5, R4; AST a[0x80], R5; ISETP.NE.AND P0, PT, R4, RZ, PT; @P0 EXIT;
        S2R R6, SR_LANEID; IADD R6, R6, 0x2; ALD.O R7, a[0x80], R6; AST.P a[0x20], R7",
        "ALD.P R12, a[0x20]",
    );
    assert_eq!(barriers(&draw), 1);
    assert_draws(&draw, |_, _| [2.0, 0.0, 0.0, 0.0]);
}

#[test]
fn invocations_are_in_step_inside_a_branch() {
    // The last two exchange their numbers, in a branch that the first skips.
    let draw = tessellated(
        ".output generic0.x
        I2F.F32.U32 R5, R4; ISETP.EQ.AND P0, PT, R4, RZ, PT; SSY done; @P0 SYNC;
        AST a[0x80], R5; IADD R6, -R4, 0x3; ALD.O R5, a[0x80], R6; SYNC;
        done: FADD R5, R5, 8; AST a[0x80], R5",
        ".input generic0.x
        MOV32I R5, 0x1; MOV32I R6, 0x2; ALD R12, a[0x80], RZ; ALD R13, a[0x80], R5; ALD R14, a[0x80], R6",
    );
    assert_eq!(barriers(&draw), 2);
    assert!(is_exact(&draw, &Profile::opengl()));
    assert_draws(&draw, |_, _| [8.0, 10.0, 9.0, 0.0]);
}

fn is_exact(draw: &Draw, profile: &Profile) -> bool {
    draw.translate(profile).unwrap()[1].resources.approximations.is_empty()
}

/// A loop in which each invocation adds the next one's number to its own, while R8 is below `bound`.
fn summing_in_a_loop(bound: &str) -> Draw {
    let control = format!(
        ".output generic0.x
        I2F.F32.U32 R5, R4; IADD R6, R4, 0x1; ISETP.EQ.AND P0, PT, R6, 0x3, PT; SEL R6, RZ, R6, P0; MOV R8, RZ;
        again: AST a[0x80], R5; ALD.O R7, a[0x80], R6; FADD R5, R5, R7;
        IADD R8, R8, 0x1; ISETP.LT.AND P0, PT, R8, {bound}, PT; @P0 BRA again;
        AST a[0x80], R5"
    );
    let evaluation = ".input generic0.x
        MOV32I R5, 0x1; MOV32I R6, 0x2; ALD R12, a[0x80], RZ; ALD R13, a[0x80], R5; ALD R14, a[0x80], R6";
    tessellated(&control, evaluation).constants(2, 0, &[2])
}

#[test]
fn invocations_are_in_step_inside_a_loop_that_all_run_alike() {
    let draw = summing_in_a_loop("c[2][0]");
    assert!(is_exact(&draw, &Profile::vulkan()));
    assert_eq!(barriers(&draw), 3);
    assert_pixels(&draw.run(&Profile::vulkan()).color(0), |_, _| [4.0, 5.0, 3.0, 0.0]);
}

#[test]
fn a_loop_that_can_have_no_barrier_is_reported() {
    assert!(!is_exact(&summing_in_a_loop("c[2][0]"), &Profile::opengl()));
    assert!(!is_exact(&summing_in_a_loop("R4"), &Profile::vulkan()));
}

#[test]
fn without_a_control_stage_the_patch_passes_with_the_draws_levels() {
    // The colour is the last vertex's attribute, the size of the patch, and two levels.
    let evaluation = "
        .stage tess_eval; .input generic0.x; .output position, generic0
        ALD.O.64 R0, a[0x2f0], RZ; MOV32I R3, 1.0; FFMA R0, R0, 2, -R3; FFMA R1, R1, 2, -R3; AST.128 a[0x70], R0;
        S2R R4, SR_INVOCATION_INFO; BFE.U32 R4, R4, 0x810; I2F.F32.U32 R13, R4; IADD R4, R4, -0x1;
        ALD R12, a[0x80], R4; ALD.P R14, a[0x4]; ALD.P R15, a[0x14]; AST.128 a[0x80], R12; EXIT;";
    let mode = Tessellation { primitive: TessellationPrimitive::Quads, ..Tessellation::default() };
    let draw = vertex(".output generic0.x; AST a[0x80], R9")
        .stage(Stage::TessEval, evaluation)
        .showing("generic0", 0x80)
        .vertices(Topology::Patches, 3)
        .draw(|draw| (draw.patch_size, draw.tessellation) = (3, Some(mode)))
        .draw(|draw| draw.tessellation_levels = Some([1.0, 4.0, 1.0, 1.0, 2.0, 5.0]));
    let check = |draw: &Draw| {
        for profile in [Profile::vulkan(), Profile::vulkan_minimal(), Profile::opengl()] {
            assert_pixels(&draw.run(&profile).color(0), |_, _| [2.0, 3.0, 4.0, 5.0]);
        }
    };
    check(&draw);
    check(&draw.separate_stages());
}

#[test]
fn no_variable_of_a_patch_lies_past_the_120_components_that_hosts_promise() {
    let case = heaviside_tests::corpus_case("stages/patch_plus_vertex_locations");
    for profile in [Profile::vulkan(), Profile::opengl()] {
        let translation =
            heaviside::Compiler::new().translate(&case, &profile, &mut Default::default());
        let outputs = &translation.unwrap().shaders[1].resources.outputs;
        let locations = outputs.iter().filter_map(|output| match output.semantic {
            heaviside::Semantic::Location { location, .. }
                if output.rate == heaviside::Rate::Patch =>
            {
                Some(location)
            }
            _ => None,
        });
        assert_eq!(locations.max(), Some(29));
    }
}
