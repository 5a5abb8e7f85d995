//! The tracing of global addresses, and the general path for those that cannot be traced.

use heaviside::{BindingKind, Compiler, ErrorKind, Feature, Profile, Shader, Source};
use heaviside_tests::{Dispatch, Host, for_each_profile};

/// Puts buffer 2's address in R10 and R11, and buffer 3's in R12 and R13.
const POINTERS: &str = "LDC.64 R10, c[0x0][0x160]; LDC.64 R12, c[0x0][0x170];";

/// Two lanes, with 0 and 1 in R0, and four buffers to choose from. Word `n` of buffer `b` is `10 * b + n`.
fn two_lanes(body: &str) -> Dispatch {
    let body = format!("{POINTERS} ISETP.NE.AND P0, PT, R0, RZ, PT; {body}");
    let scene = Dispatch::lanes(&body, &[[0], [1]], 1).shared_memory(64).local_memory(64);
    (2..6).fold(scene, |scene, buffer| {
        scene.buffer(buffer, &[0, 1, 2, 3].map(|word| 10 * buffer + word))
    })
}

/// The offsets of the descriptors that are bound besides the input's and the output's, and whether the map is.
fn storage(shader: &Shader) -> (Vec<u16>, bool) {
    let bindings = shader
        .resources
        .bindings
        .iter()
        .filter(|binding| binding.kind == BindingKind::StorageBuffer);
    let sources: Vec<Source> = bindings.map(|binding| binding.source).collect();
    let descriptors = sources.iter().filter_map(|source| match source {
        Source::Descriptor(place) if place.offset > 0x150 => Some(place.offset),
        _ => None,
    });
    (descriptors.collect(), sources.contains(&Source::MemoryMap))
}

/// Checks the result, and that just these descriptors are bound and nothing is approximated.
#[track_caller]
fn check_traced(body: &str, descriptors: &[u16], expected: [u32; 2]) {
    let scene = two_lanes(body);
    for_each_profile(|profile| {
        let run = scene.run_on(Host::System, profile);
        assert_eq!(run.memory(0), expected);
        assert_eq!(storage(&run.shaders[0]), (descriptors.to_vec(), false));
        assert_eq!(run.shaders[0].resources.approximations, []);
        assert_eq!(scene.run(&profile.with_optimize(false)), expected);
    });
}

/// Checks the result, and that it came from the map or else from a search that is reported.
#[track_caller]
fn check_general(scene: &Dispatch, expected: [u32; 2]) {
    for_each_profile(|profile| {
        let run = scene.run_on(Host::System, profile);
        let has_map = run.profile.features.device_addresses;
        assert_eq!(run.memory(0), expected);
        assert_eq!(storage(&run.shaders[0]).1, has_map);
        assert_eq!(run.shaders[0].resources.approximations.is_empty(), has_map);
    });
}

#[test]
fn the_base_and_the_carry_vanish() {
    let body = "SHL R0, R0, 0x2; IADD R2.CC, R0, R10; IADD.X R3, RZ, R11; LDG.E R0, [R2+0x4];";
    check_traced(body, &[0x160], [21, 22]);
    let ir =
        Compiler::new().ir_text(&two_lanes(body).case(), &Profile::vulkan_full(), None).unwrap();
    assert!(!ir[0].1.contains("Uniform") && !ir[0].1.contains("ULt"), "{}", ir[0].1);
}

#[test]
fn a_pointer_is_traced_round_a_loop() {
    let body = "next: LDG.E R1, [R10]; IADD R10.CC, R10, 0x4; IADD.X R11, R11, RZ;
                IADD R0, R0, -0x1; IADD R2, R2, R1; ISETP.GE.AND P1, PT, R0, -0x1, PT; @P1 BRA next; MOV R0, R2;";
    check_traced(body, &[0x160], [41, 63]);
}

#[test]
fn a_choice_of_pointers_binds_just_those() {
    check_traced(
        "SEL R2, R12, R10, P0; SEL R3, R13, R11, P0; LDG.E R0, [R2+0x8];",
        &[0x160, 0x170],
        [22, 32],
    );
}

#[test]
fn a_pointer_is_traced_from_one_predicated_run_to_the_next() {
    let body = "MOV R3, R0; @P0 MOV R2, R12; @P0 MOV R3, R13; @P0 LDG.E R4, [R2]; IADD R4, R4, 0x1;
                @P0 IADD R2.CC, R2, 0x4; @P0 IADD.X R3, R3, RZ; @P0 LDG.E R0, [R2]; IADD R0, R0, R4;";
    check_traced(body, &[0x170], [1, 62]);
}

#[test]
fn a_pointer_is_traced_through_spills() {
    check_traced(
        "STL.64 [0x8], R12; STL [0x10], R0; LDL.64 R2, [0x8]; LDG.E R0, [R2];",
        &[0x170],
        [30, 30],
    );
    check_traced(
        "STS.64 [0x8], R12; STS [0x10], R0; LDS.64 R2, [0x8]; LDG.E R0, [R2];",
        &[0x170],
        [30, 30],
    );
    let indexed =
        "STL.64 [0x0], R10; STL.64 [0x8], R12; SHL R0, R0, 0x3; LDL.64 R2, [R0]; LDG.E R0, [R2];";
    check_traced(indexed, &[0x160, 0x170], [20, 30]);
}

#[test]
fn a_pointer_is_traced_through_shuffles() {
    let body = "SEL R2, R12, R10, P0; SEL R3, R13, R11, P0;
                SHFL.BFLY PT, R2, R2, 0x1, 0x1f; SHFL.BFLY PT, R3, R3, 0x1, 0x1f; LDG.E R0, [R2];";
    check_traced(body, &[0x160, 0x170], [30, 20]);
}

#[test]
fn a_pointer_from_memory_takes_the_general_path() {
    let body = "SHL R0, R0, 0x3; IADD R2.CC, R0, R10; IADD.X R3, RZ, R11; LDG.E.64 R2, [R2];
                MOV32I R4, 0x7; STG.E.U8 [R2+0x1], R4; RED.E.ADD.U64 [R2], R4; LDG.E R0, [R2];";
    let scene = two_lanes(body).buffer(2, &[Dispatch::address(5) + 8, Dispatch::address(4)]);
    check_general(&scene, [0x707 + 52, 0x707 + 40]);
}

#[test]
fn an_offset_from_a_constant_buffer_is_not_taken_for_the_pointer() {
    let body = "LDG.E.64 R2, [R10]; IADD R2.CC, R2, c[0x0][0x8]; IADD.X R3, R3, c[0x0][0xc]; LDG.E R0, [R2];";
    check_general(
        &two_lanes(body).buffer(2, &[Dispatch::address(4)]).constants(0, 8, &[12u64]),
        [43, 43],
    );
}

#[test]
fn an_indexed_descriptor_needs_no_table() {
    let scene = two_lanes("SHL R0, R0, 0x4; LDC.64 R2, c[0x0][R0+0x180]; LDG.E R0, [R2+0x4];");
    check_general(&scene.state(|state| state.storage_descriptors = [None; 6]), [41, 51]);
}

#[test]
fn an_unmapped_address_reads_zero_and_writes_nothing() {
    let body = "LDG.E.64 R2, [R10]; MOV32I R0, 0x5; STG.E [R2], R0; LDG.E R0, [R2];";
    check_general(&two_lanes(body).buffer(2, &[Dispatch::address(4) + 16]), [0, 0]);
}

#[test]
fn a_bare_pointer_needs_no_size_and_little_alignment() {
    let scene = two_lanes("LDC.64 R2, c[0x5][0x8]; LDG.E.64 R0, [R2+0x4];");
    let scene = scene.constants(5, 8, &[Dispatch::address(4) + 4, 1]);
    for_each_profile(|profile| {
        let run = scene.run_on(Host::System, profile);
        let bindings = &run.shaders[0].resources.bindings;
        let is_bound = bindings.iter().any(|binding| matches!(binding.source, Source::Pointer(_)));
        assert_eq!(
            (run.memory(0), is_bound),
            (vec![42, 42], !run.profile.features.device_addresses)
        );
    });
}

#[test]
fn an_address_with_nowhere_to_look_is_an_error() {
    let scene = Dispatch::new("S2R R1, SR_TID.X; STG.E [R0], R0; EXIT;");
    let error = scene
        .state(|state| state.storage_descriptors = [None; 6])
        .translate(&Profile::vulkan_minimal());
    assert_eq!(error.unwrap_err().kind, ErrorKind::MissingFeature(Feature::DeviceAddresses));
}

#[test]
fn an_address_of_32_bits_is_traced_by_its_only_word() {
    check_traced("ISCADD R2, R0, c[0x0][0x170], 0x2; LDG R0, [R2+0x4];", &[0x170], [31, 32]);
}

#[test]
fn more_descriptors_than_bindings_need_device_addresses() {
    let load = |place: u32| format!("LDC.64 R0, c[0x0][{place:#x}]; RED.E.ADD [R0], R0;");
    let scene = Dispatch::new(&((0..1000).map(|n| load(16 * n)).collect::<String>() + "EXIT;"));
    let error = scene.translate(&Profile::vulkan_minimal()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Limit { what: "storage buffers", limit: 16 });
    assert!(storage(&scene.translate(&Profile::vulkan_full()).unwrap()[0]).1);
}

#[test]
fn every_kind_of_access_works_through_a_shared_search() {
    // Lane 0 points at buffer 2 and lane 1 at buffer 3, by a minimum that cannot be traced.
    let body = "SEL R2, R12, R10, P0; SEL R3, R13, R11, P0; IMNMX.U32 R3, R3, 0xffff, PT;
        RED.E.OR [R10], RZ; RED.E.OR [R12], RZ; LDC.64 R14, c[0x0][0x180]; STG.E [R14], RZ;
        LDG.E.64 R4, [R2+0x8]; STG.E.64 [R2+0x8], R0; STG.E.U8 [R2+0x1], R5; ATOM.E.ADD R6, [R2], R4;
        RED.E.ADD.U64 [R2+0x8], R4; LDG.E.U16 R7, [R2]; LDG.E R8, [R2+0x8];
        IADD3 R0, R6, R7, R8;";
    let expected = [0, 1].map(|lane| {
        let word = |number: u32| 10 * (2 + lane) + number;
        let old = word(0) + (word(3) << 8);
        old + (old + word(2)) + (lane + word(2))
    });
    let scene = two_lanes(body);
    let mut few_banks = Profile::vulkan_full().without(Feature::DeviceAddresses);
    few_banks.limits.uniform_buffer_bytes = 16;
    let check = |profile: &Profile| {
        let profile = profile.without(Feature::DeviceAddresses);
        assert_eq!(scene.run(&profile), expected);
        let ir = Compiler::new().ir_text(&scene.case(), &profile, None).unwrap();
        assert!(ir[0].1.contains("find_buffer"));
    };
    for_each_profile(check);
    check(&few_banks);
}
