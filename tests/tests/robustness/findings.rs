//! Each fault that fuzzing or a generated program has found, reduced.

use heaviside::{
    Code, ConstantAddress, DescriptorTable, ErrorKind, Feature, FeedbackBuffer, Language, Profile,
    Stage,
};
use heaviside_tests::{Dispatch, Draw, Scene, Work, for_each_profile, validate};
use rspirv::spirv::Op;

fn error<W: Work>(scene: &Scene<W>, profile: Profile) -> Option<ErrorKind> {
    scene.translate(&profile).err().map(|error| error.kind)
}

#[test]
fn a_descriptor_table_lies_at_a_pointers_place_in_a_bank() {
    for first in [(0, 0x31), (18, 0)].map(|(bank, offset)| ConstantAddress { bank, offset }) {
        let table = Some(DescriptorTable { first, count: 4 });
        let scene = Dispatch::new("S2R R0, SR_TID.X; STG.E [R0], R0; EXIT")
            .state(move |state| state.storage_descriptors = [table; 6]);
        let expected = ErrorKind::InvalidState("storage_descriptors");
        assert_eq!(error(&scene, Profile::vulkan_minimal()), Some(expected));
    }
}

#[test]
fn glsl_has_bindings_of_16_bits() {
    let program = ".stage fragment; .color 0 r; TEXS.LZ RZ, R0, R0, R0, 0x8, 2D, R; EXIT";
    let case = Draw::new().stage(Stage::Fragment, program).case();
    let mut bindings = heaviside::Bindings::default();
    bindings.unified.binding = 0xffff;
    let profile = Profile::vulkan_full().with_language(Language::Glsl);
    let error = heaviside::Compiler::new().translate(&case, &profile, &mut bindings).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Limit { what: "binding numbers", limit: 0xffff });
}

#[test]
fn a_profile_of_no_possible_host_is_refused() {
    let opengl = Profile::opengl();
    for profile in [
        opengl.with(Feature::DeviceAddresses),
        opengl.with(Feature::MaximalReconvergence),
        Profile::vulkan_full().with_spirv_minor_version(2),
        Profile::vulkan_full().with_spirv_minor_version(7),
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
        Some(ErrorKind::InvalidState("transform_feedback"))
    );
}

/// A loop that carries P0, which starts as bit 0 of R0 and is bit 1 from then on.
/// It runs three times, and counts in R0 how often P0 holds.
fn flag_loop() -> Dispatch {
    let body = "R2P PR, R0, 0x3; MOV R0, RZ; MOV R2, RZ;
        top: @P0 IADD R0, R0, 1; PSETP.AND.AND P0, PT, P1, PT, PT;
        IADD R2, R2, 1; ISETP.LT.AND P2, PT, R2, R1, PT; @P2 BRA top;";
    Dispatch::lanes(body, &[[0, 3], [1, 3], [2, 3], [3, 3]], 1)
}

/// The instructions of the first function, with the id of the type `bool`.
fn spirv(dispatch: &Dispatch, profile: &Profile) -> (Vec<rspirv::dr::Instruction>, Option<u32>) {
    let Code::Spirv(words) = dispatch.translate(profile).unwrap().remove(0).code else { panic!() };
    let module = rspirv::dr::load_words(words).unwrap();
    let boolean = module.types_global_values.iter().find(|it| it.class.opcode == Op::TypeBool);
    (module.functions[0].all_inst_iter().cloned().collect(), boolean.and_then(|it| it.result_id))
}

#[test]
fn a_loop_can_carry_its_booleans_as_words() {
    for avoids in [false, true] {
        let mut profile = Profile::vulkan_full();
        profile.workarounds.avoid_loop_booleans = avoids;
        let (code, boolean) = spirv(&flag_loop(), &profile);
        let has_phi = code.iter().any(|it| it.class.opcode == Op::Phi && it.result_type == boolean);
        assert_eq!(has_phi, !avoids);
        assert_eq!(flag_loop().run(&profile), [0, 1, 2, 3]);
    }
}

#[test]
fn every_branch_has_two_arms_and_a_merge_block_on_opengl() {
    let body = "R2P PR, R0, 0x3; top: @!P0 BRA skip; STS [RZ], R0; ISETP.EQ.AND P1, PT, R0, 1, PT;
        skip: IADD R1, R1, -1; ISETP.GT.AND P2, PT, R1, RZ, PT; @P2 BRA top; P2R R0, PR, RZ, 0x3;";
    let dispatch = Dispatch::lanes(body, &[[0, 2], [1, 2], [2, 2], [3, 2]], 1).shared_memory(4);
    let (code, _) = spirv(&dispatch, &Profile::opengl_spirv());
    let branches = code.windows(2).filter(|pair| pair[1].class.opcode == Op::BranchConditional);
    assert!(branches.clone().count() >= 2);
    for pair in branches {
        assert_eq!(pair[0].class.opcode, Op::SelectionMerge);
        assert!(!pair[1].operands.contains(&pair[0].operands[0]));
    }
    assert_eq!(dispatch.run(&Profile::opengl_spirv()), [0, 3, 2, 1]);
}

#[test]
fn no_profile_leaves_a_constant_out_of_range_for_the_driver_to_convert() {
    let dispatch = Dispatch::lanes("F2I.FTZ.U32.F16.CEIL R0, 5700.NEG.ABS;", &[[1]], 1);
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [0]));
}

#[test]
fn lanes_that_vote_are_rejoined_after_each_loop_on_nvidias_opengl() {
    let profile = Profile::named("nvidia-opengl").unwrap();
    let barriers = |work: &str| {
        let body = format!(
            "MOV R1, R0; outer: MOV R2, R0; SSY next;
             inner: {work}; IADD R2, R2, -1; ISETP.GT.AND P0, PT, R2, RZ, PT; @P0 BRA inner; SYNC;
             next: IADD R1, R1, -1; ISETP.GT.AND P0, PT, R1, RZ, PT; @P0 BRA outer;"
        );
        let shaders = Dispatch::lanes(&body, &[[2]; 32], 4).translate(&profile).unwrap();
        validate(&shaders, &profile).unwrap();
        str::from_utf8(shaders[0].code.as_bytes()).unwrap().matches("subgroupBarrier();").count()
    };
    assert_eq!(barriers("VOTE.ANY R3, PT, PT"), 2);
    assert_eq!(barriers("IADD R3, R3, R2"), 0);
}

/// Adds R0 to a sum of four turns, through `step`.
fn counted_loop(step: &str) -> Dispatch {
    let body = format!(
        "MOV R1, RZ; MOV R5, 0x4;
         top: {step}; IADD R1, R1, R0; IADD R5, R5, -1; ISETP.GT.AND P0, PT, R5, RZ, PT; @P0 BRA top;
         MOV R0, R1;"
    );
    Dispatch::lanes(&body, &[[1], [2], [3]], 1).shared_memory(4)
}

#[test]
fn a_loop_with_any_atomic_operation_has_no_counter_that_starts_as_a_constant() {
    let starts_as_constant = |dispatch: &Dispatch, avoids| {
        let mut profile = Profile::opengl_spirv();
        profile.workarounds.avoid_uniform_loop_values = avoids;
        assert_eq!(dispatch.run(&profile), [4, 8, 12]);
        let (code, _) = spirv(dispatch, &profile);
        let is_computed = |id| code.iter().any(|it| it.result_id == Some(id));
        let mut phis = code.iter().filter(|it| it.class.opcode == Op::Phi);
        phis.any(|phi| !is_computed(phi.operands[0].unwrap_id_ref()))
    };
    for step in ["ATOMS.ADD RZ, [RZ], R0", "ATOMS.INC RZ, [RZ], R0"] {
        assert!(starts_as_constant(&counted_loop(step), false));
        assert!(!starts_as_constant(&counted_loop(step), true));
    }
    assert!(starts_as_constant(&counted_loop("STS [RZ], R0"), true));
}

#[test]
fn nvidias_profiles_take_no_high_word_even_outside_a_loop() {
    let body = "IMUL.U32.U32.HI R6, R1, R2; IADD R0, R0, R6;".repeat(4);
    let dispatch = Dispatch::lanes(&body, &[[1, u32::MAX, 3]], 1);
    let nvidia = Profile::named("nvidia").unwrap();
    assert!(spirv(&dispatch, &nvidia).0.iter().all(|it| it.class.opcode != Op::UMulExtended));
    assert_eq!(dispatch.run(&nvidia), [9]);
}

#[test]
fn a_signed_minimum_is_a_loop_that_the_later_passes_see_in_glsl() {
    let body =
        "STS [RZ], RZ; BAR.SYNC 0x0; ATOMS.MIN.S32 R1, [RZ], R0; BAR.SYNC 0x0; LDS R0, [RZ];";
    let dispatch =
        Dispatch::lanes(body, &[[5], [-7i32 as u32], [-2i32 as u32]], 1).shared_memory(4);
    let profile = Profile::named("nvidia-opengl").unwrap();
    let shader = dispatch.translate(&profile).unwrap().remove(0);
    let text = str::from_utf8(shader.code.as_bytes()).unwrap();
    assert!(text.contains("atomicCompSwap") && text.contains("optionNV(unroll none)"), "{text}");
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [-7i32 as u32; 3]));
}

#[test]
fn a_half_constant_that_only_the_next_iteration_needs_is_lowered() {
    let body = "MOV R1, 0x3; MOV R2, RZ; MOV R3, RZ;
        top: MOV R0, R3; F2F.F64.F16 R2, 6; DADD R2, R2, R2;
        IADD R1, R1, -1; ISETP.GT.AND P0, PT, R1, RZ, PT; @P0 BRA top;";
    let dispatch = Dispatch::lanes(body, &[[0]], 1);
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [(12f64.to_bits() >> 32) as u32]));
}
