//! Each profile setting that bears on memory changes the output, and not the result.

use heaviside::{Api, BindingKind, Profile, Source};
use heaviside_tests::{Dispatch, Host, corpus_case, for_each_profile, judge};

/// Checks a corpus case with a setting of `vulkan` changed, and that the change reached the output.
#[track_caller]
fn check_case(name: &str, change: impl FnOnce(&mut Profile)) {
    let (case, mut changed) = (corpus_case(name), Profile::vulkan_full());
    change(&mut changed);
    judge(&case, &changed).unwrap();
    let [before, after] = [Profile::vulkan_full(), changed]
        .map(|profile| heaviside::Compiler::new().ir_text(&case, &profile, None).unwrap());
    assert_ne!(before, after, "{name} does not depend on the setting");
}

#[test]
fn descriptor_aliasing() {
    check_case("cuda/global_wide", |profile| profile.features.descriptor_aliasing = false);
    check_case("cuda/constant_indexed", |profile| profile.features.descriptor_aliasing = false);
}

#[test]
fn narrow_integers() {
    check_case("cuda/global_store_narrow", |profile| profile.features.int8 = false);
    check_case("cuda/global_load_narrow", |profile| profile.features.int16 = false);
}

#[test]
fn wide_integers_and_their_atomics() {
    check_case("cuda/atomic_global_64", |profile| profile.features.int64_atomics = false);
    check_case("cuda/red_64", |profile| profile.features.int64 = false);
}

#[test]
fn float_atomics() {
    check_case("cuda/atomic_global_float", |profile| profile.features.float_atomics = true);
}

#[test]
fn device_addresses() {
    check_case("cuda/pointer_chase", |profile| profile.features.device_addresses = false);
}

#[test]
fn robust_uniform_buffers() {
    check_case("buffers/uniform_dynamic_compute", |profile| {
        profile.features.robust_uniform_buffers = false
    });
}

#[test]
fn storage_alignment() {
    check_case("cuda/global_views", |profile| profile.limits.storage_alignment = 256);
}

#[test]
fn too_few_storage_buffers() {
    check_case("buffers/storage_many_bindings", |profile| profile.limits.storage_buffers = 4);
}

#[test]
fn too_few_or_too_small_uniform_buffers() {
    check_case("buffers/uniform_block_array_fragment", |profile| {
        profile.limits.uniform_buffers = 2
    });
    check_case("buffers/uniform_far_offsets", |profile| {
        profile.limits.uniform_buffer_bytes = 16 << 10
    });
}

#[test]
fn too_little_shared_memory() {
    let scene = Dispatch::new(
        "S2R R0, SR_TID.X; S2R R1, SR_CTAID.X; S2R R2, SR_CTAID.Y; ISCADD R1, R2, R1, 0x1; ISCADD R1, R1, R0, 0x4;
         SHL R0, R0, 0x6; STS [R0], R1; BAR.SYNC 0x0;
         LOP.XOR R0, R0, 0x3c0; MOV32I R4, 0x100; ATOMS.ADD RZ, [R0], R4; LDS R4, [R0];
         ISCADD R2.CC, R1, c[0x0][0x140], 0x2; IADD.X R3, RZ, c[0x0][0x144]; STG.E [R2], R4; EXIT;",
    );
    let scene = scene.threads(16).groups([2, 3, 1]).output(96).shared_memory(1024);
    for_each_profile(|profile| {
        let mut profile = *profile;
        profile.limits.shared_memory_bytes = 512;
        let run = scene.run_on(Host::System, &profile);
        assert_eq!(run.memory(0), Vec::from_iter((0..96).map(|n| 0x100 + (n ^ 15))));
        let mut bindings = run.shaders[0].resources.bindings.iter();
        let scratch = (BindingKind::StorageBuffer, Source::WorkgroupScratch(1024));
        assert!(bindings.any(|binding| (binding.kind, binding.source) == scratch));
    });
}

#[test]
fn avoid_dynamic_vector_index() {
    let (case, mut profile) = (corpus_case("cuda/constant_indexed"), Profile::vulkan_minimal());
    for avoids in [false, true] {
        profile.workarounds.avoid_dynamic_vector_index = avoids;
        judge(&case, &profile).unwrap();
        let ir = heaviside::Compiler::new().ir_text(&case, &profile, None).unwrap();
        assert_eq!(ir[0].1.contains("ExtractDynamic"), !avoids);
    }
}

#[test]
fn check_storage_bounds() {
    check_case("cuda/atomic_global", |profile| profile.workarounds.check_storage_bounds = true);
    // The descriptor names only the first half of its region.
    let body = "IADD R2.CC, R0, c[0x0][0x160]; IADD.X R3, RZ, c[0x0][0x164]; LDG.E.64 R0, [R2]; STG.E [R2], RZ;";
    let scene =
        Dispatch::lanes(body, &[[8], [16]], 2).buffer(2, &[7u32; 8]).constants(0, 0x168, &[16u32]);
    for_each_profile(|profile| {
        let mut profile = *profile;
        profile.workarounds.check_storage_bounds = true;
        let run = scene.run_on(Host::System, &profile);
        assert_eq!(
            (run.memory(0), run.memory(2)),
            (vec![7, 7, 0, 0], vec![7, 7, 0, 7, 7, 7, 7, 7])
        );
    });
}

#[test]
fn omit_fences() {
    // Each thread meets another number of fences.
    let body = "next: IADD R1, R1, 0x2; MEMBAR.GL;
                IADD R0, R0, -0x1; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA next; MOV R0, R1;";
    let rows: Vec<[u32; 1]> = (1..=40).map(|n| [n]).collect();
    let scene = Dispatch::lanes(body, &rows, 1);
    for_each_profile(|profile| {
        // A recent lavapipe runs the fences.
        for host in
            Host::installed().filter(|&host| host == Host::System || profile.api == Api::Vulkan)
        {
            assert_eq!(
                scene.run_on(host, profile).memory(0),
                Vec::from_iter((1..=40).map(|n| 2 * n))
            );
        }
        for omits in [false, true] {
            let mut profile = *profile;
            profile.workarounds.omit_fences = omits;
            let ir = heaviside::Compiler::new().ir_text(&scene.case(), &profile, None).unwrap();
            assert_eq!(ir[0].1.contains("Fence"), !omits);
        }
    });
}

#[test]
fn exchange_before_atomics() {
    let pointer = "LDC.64 R2, c[0x0][0x160];";
    let twice = |step: &str| {
        format!("again: {step} IADD R6, R6, 0x1; ISETP.LT.AND P0, PT, R6, 0x2, PT; @P0 BRA again;")
    };
    for body in [
        format!(
            "{pointer} STG.E [R2], R0; ATOM.E.ADD R1, [R2], R0; STG.E [R2], R1; LDG.E R0, [R2];"
        ),
        format!("{pointer} STG.E [R2], R0; ATOM.E.CAS R0, [R2], R0, R1; STG.E [R2], RZ;"),
        format!("{pointer} {} MOV R0, R1;", twice("ATOM.E.EXCH R1, [R2], RZ; STG.E [R2], R0;")),
        "STS [RZ], R0; ATOMS.ADD R1, [RZ], R0; STS [RZ], R1; LDS R0, [RZ];".to_owned(),
    ] {
        let scene = Dispatch::lanes(&body, &[[5]], 1).buffer(2, &[77u32]).shared_memory(16);
        for_each_profile(|profile| assert_eq!(scene.run(profile), [5], "{body}"));
    }
}
