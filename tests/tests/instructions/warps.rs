//! The drivers here have subgroups of 8 lanes, so these run through emulation.

use heaviside::{Compiler, Feature, Features, Format, Profile, Stage};
use heaviside_dumps::case::{Output, Topology};
use heaviside_replay::Interpreter;
use heaviside_tests::{Dispatch, Draw, Run};

use crate::{check, check_dispatch, counting, ir};

/// The ballot of the warp of `lane`, among the lanes below `count` for which `votes` holds.
fn ballot(lane: u32, count: u32, votes: impl Fn(u32) -> bool) -> u32 {
    let lanes = (lane & !31..count.min((lane | 31) + 1)).filter(|&other| votes(other));
    lanes.fold(0, |bits, other| bits | 1 << (other % 32))
}

#[test]
fn a_warp_has_32_lanes_and_the_last_may_be_partial() {
    check(
        "LOP.AND.NZ P0, RZ, R0, 0x5; VOTE.ANY R0, PT, P0; S2R R1, SR_LANEID",
        &counting(80),
        |[lane]| [ballot(lane, 80, |other| other & 5 != 0), lane % 32],
    );
}

#[test]
fn lanes_vote_apart_in_a_branch_and_together_after_it() {
    let body = "SSY joined; LOP.AND.NZ P0, RZ, R0, 0x2; @P0 BRA other; VOTE.ANY R1, PT, PT; SYNC;
        other: VOTE.ANY R1, PT, PT; SYNC; joined: VOTE.ANY R0, PT, PT";
    check(body, &counting(40), |[lane]| {
        [ballot(lane, 40, |_| true), ballot(lane, 40, |other| other & 2 == lane & 2)]
    });
}

#[test]
fn lanes_leave_a_loop_one_by_one_and_meet_after_it() {
    let body = "PBK done; LOP.AND R2, R0, 0x3;
        top: VOTE.ANY R1, PT, PT; ISETP.EQ.AND P0, PT, R2, RZ, PT; @P0 BRK; IADD R2, R2, -0x1; BRA top;
        done: VOTE.ANY R0, PT, PT";
    check(body, &counting(64), |[lane]| {
        [u32::MAX, ballot(lane, 64, |other| other % 4 >= lane % 4)]
    });
}

#[test]
fn lanes_that_have_exited_do_not_vote() {
    check(
        "ISETP.LT.AND P0, PT, R0, 0x5, PT; @P0 EXIT; VOTE.ANY R0, PT, PT",
        &counting(32),
        |[lane]| [if lane < 5 { 0 } else { !31 }],
    );
}

#[test]
fn exited_lanes_do_not_block_a_barrier() {
    let body =
        "ISETP.GE.AND P0, PT, R0, 0x28, PT; @P0 EXIT; SHL R1, R0, 0x2; STS [R1], R0; BAR.SYNC 0x0;
        IADD R1, -R1, 0x9c; LDS R0, [R1]";
    let expected = Vec::from_iter((0..96).map(|lane| 39u32.saturating_sub(lane)));
    check_dispatch(&Dispatch::lanes(body, &counting(96), 1).shared_memory(160), &expected);
}

#[test]
fn barriers_in_two_arms_are_one_barrier() {
    let arm = |write: u32, read: u32| {
        format!("STS [{write:#x}], R1; BAR.SYNC 0x0; LDS R0, [{read:#x}]; SYNC;")
    };
    let body = format!(
        "SHR.U32 R1, R0, 0x5; IADD R1, R1, 0x7; SSY on; ISETP.GE.AND P0, PT, R0, 0x20, PT; @P0 BRA upper; {} upper: {} on: NOP",
        arm(0, 4),
        arm(4, 0)
    );
    let expected = Vec::from_iter((0..64).map(|lane| 8 - lane / 32));
    check_dispatch(&Dispatch::lanes(&body, &counting(64), 1).shared_memory(8), &expected);
}

#[test]
fn a_barrier_that_all_lanes_reach_together_is_left_alone() {
    let body = "MOV R1, c[0x3][0x0]; top: STS [RZ], R0; BAR.SYNC 0x0; IADD R1, R1, -0x1; ISETP.GT.AND P0, PT, R1, RZ, PT; @P0 BRA top";
    let text = ir(&Dispatch::lanes(body, &counting(64), 1).shared_memory(4));
    assert_eq!((text.matches("Barrier").count(), text.matches("Select").count()), (1, 0), "{text}");
}

#[test]
fn a_wide_subgroup_is_cut_into_warps() {
    let dispatch = Dispatch::lanes(
        "VOTE.ANY R1, PT, PT; SHFL.IDX PT, R0, R0, 0x3, 0x1f; IADD R0, R0, R1",
        &counting(128),
        1,
    );
    let mut wide = Profile::vulkan_full();
    (wide.limits.min_subgroup_size, wide.limits.max_subgroup_size) = (64, 128);
    let (_, text) =
        heaviside::Compiler::new().ir_text(&dispatch.case(), &wide, None).unwrap().remove(0);
    // The ballot's word and the shuffle's source both depend on the caller's warp.
    assert!(
        text.contains("ExtractDynamic") && text.contains("0xffffffe0") && !text.contains("Barrier"),
        "{text}"
    );
}

#[test]
fn a_program_without_warp_operations_pays_nothing() {
    let dispatch = Dispatch::lanes("IADD R0, R0, 0x1", &counting(64), 1);
    let table = dispatch.translate(&Profile::vulkan_minimal()).unwrap().remove(0).resources;
    assert_eq!((table.shared_memory_bytes, table.modes.subgroup_size), (0, None));
}

/// Runs a draw with each of these features missing in turn, and checks that the output changes.
fn without_each(draw: &Draw, features: &[fn(&mut Features)], check: impl Fn(&Run)) {
    let mut profile = Profile::vulkan_full();
    let mut outputs = vec![draw.translate(&profile).unwrap()];
    check(&draw.run(&profile));
    for remove in features {
        remove(&mut profile.features);
        let output = draw.translate(&profile).unwrap();
        assert!(!outputs.contains(&output));
        outputs.push(output);
        check(&draw.run(&profile));
    }
}

#[test]
fn a_quad_exchanges_exact_words_with_or_without_subgroups() {
    // Each fragment makes a word of its place, and fetches that of its quad's last lane.
    let text = ".stage fragment; .input position.xy linear; .color 0 r;
        IPA.PASS R0, a[0x70], RZ; IPA.PASS R1, a[0x74], RZ; F2I.U32.F32.TRUNC R0, R0; F2I.U32.F32.TRUNC R1, R1;
        ISCADD R0, R1, R0, 0x2; IMUL32I R0, R0, 0x12345679; SHFL.IDX PT, R0, R0, 0x3, 0x1c03; EXIT";
    let draw = Draw::new().targets(&[Format::R32Uint]).stage(Stage::Fragment, text);
    let expected = Vec::from_iter((0..16u32).map(|pixel| (pixel | 5).wrapping_mul(0x1234_5679)));
    let features: [fn(&mut Features); 2] =
        [|it| it.subgroup_quad = false, |it| it.subgroups_in_fragment = false];
    without_each(&draw, &features, |run| assert_eq!(run.read::<u32>(Output::Color(0)), expected));
}

#[test]
fn a_vertex_is_in_its_own_ballot_with_or_without_subgroups() {
    let vertex = ".stage vertex; .output position, generic0.x, point_size;
        VOTE.ANY R4, PT, PT; S2R R5, SR_EQMASK; LOP.AND R4, R4, R5; POPC R4, R4; AST a[0x80], R4;
        MOV R0, RZ; MOV R1, RZ; MOV R2, RZ; MOV32I R3, 1.0; AST.128 a[0x70], R0; AST a[0x6c], R3; EXIT";
    let fragment =
        ".stage fragment; .input generic0.x flat; .color 0 r; IPA.CONSTANT R0, a[0x80], RZ; EXIT";
    let draw = Draw::new().size(1, 1).targets(&[Format::R32Uint]).vertices(Topology::Points, 1);
    let draw = draw.stage(Stage::Vertex, vertex).stage(Stage::Fragment, fragment);
    without_each(&draw, &[|it| it.subgroups_in_vertex_stages = false], |run| {
        assert_eq!(run.read::<u32>(Output::Color(0)), [1])
    });
}

#[test]
fn a_shuffle_in_a_quad_of_fragments_is_never_a_general_one() {
    // Each fragment has its column plus twice its row, and reads the three others of its quad.
    let text = ".stage fragment; .input position.xy linear; .color 0 rgba;
        IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ; FFMA R4, R5, 2, R4; FADD R4, R4, -1.5;
        SHFL.BFLY PT, R0, R4, 0x1, 0x1c03; SHFL.BFLY PT, R1, R4, 0x2, 0x1c03;
        SHFL.BFLY PT, R2, R4, 0x3, 0x1c03; MOV R3, R4; EXIT";
    let draw = Draw::new().size(2, 2).stage(Stage::Fragment, text);
    let full = Profile::vulkan_full();
    for (profile, op) in
        [(full, "SubgroupQuadSwap"), (full.without(Feature::SubgroupQuad), "DerivativeX")]
    {
        let ir = Compiler::new().ir_text(&draw.case(), &profile, None).unwrap().pop().unwrap().1;
        assert!(ir.contains(op) && !ir.contains("SubgroupShuffle"), "{ir}");
        for pixel in draw.run(&profile).color(0) {
            assert_eq!(pixel, [1, 2, 3, 0].map(|flipped| (pixel[3] as u32 ^ flipped) as f32));
        }
    }
}

#[test]
fn warps_are_emulated_only_where_a_subgroup_is_too_narrow_for_those_that_exchange() {
    let in_quad = ("SHFL.BFLY PT, R0, R0, 0x3, 0x1c03", 3);
    let in_warp = ("SHFL.BFLY PT, R0, R0, 0x4, 0x1f", 4);
    for ((shuffle, flipped), threads, least_width) in
        [(in_quad, 72, 4), (in_warp, 8, 8), (in_warp, 72, 32)]
    {
        let dispatch =
            Dispatch::lanes(&format!("{shuffle}; S2R R1, SR_LANEID"), &counting(threads), 2);
        let expected = Vec::from_iter((0..threads).flat_map(|lane| [lane ^ flipped, lane % 32]));
        for narrowest in [4, 8, 16, 32, 64, 128] {
            for widest in [narrowest, 128] {
                let mut profile = Profile::vulkan_full().without(Feature::SubgroupSizeControl);
                (profile.limits.min_subgroup_size, profile.limits.max_subgroup_size) =
                    (narrowest, widest);
                let (case, compiler) = (dispatch.case(), &mut Compiler::new());
                let outputs =
                    Interpreter::default().run(&Interpreter::setup(&case, &profile), compiler);
                assert_eq!(
                    outputs.unwrap()[&Output::Memory(0)].bytes,
                    bytemuck::cast_slice::<u32, u8>(&expected)
                );
                let ir = compiler.ir_text(&case, &profile, None).unwrap();
                assert_eq!(ir[0].1.contains("Barrier"), narrowest < least_width);
            }
        }
    }
}
