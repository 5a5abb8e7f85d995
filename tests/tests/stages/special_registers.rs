//! The special registers of compute programs, and those that no host has.

use heaviside::{ConstantAddress, DrawParameters, ErrorKind};
use heaviside_tests::Dispatch;

use super::*;

/// What each of 40 threads reads from the registers.
fn reading(registers: &[&str]) -> Dispatch {
    let reads: String =
        (0..).zip(registers).map(|(n, register)| format!("S2R R{n}, {register};")).collect();
    Dispatch::lanes(&reads, &[[0]; 40], registers.len())
}

#[test]
fn lane_masks_follow_the_lane() {
    let dispatch =
        reading(&["SR_LANEID", "SR_EQMASK", "SR_LTMASK", "SR_LEMASK", "SR_GTMASK", "SR_GEMASK"]);
    let masks = |lane: u32| {
        let (own, lower) = (1 << lane, (1 << lane) - 1);
        [lane, own, lower, lower | own, !(lower | own), !lower]
    };
    let expected: Vec<_> = (0..40).flat_map(|thread| masks(thread % 32)).collect();
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), expected));
}

#[test]
fn the_launch_is_described() {
    let dispatch = reading(&["SR_TID", "SR_TID.Y", "SR_NTID", "SR_SMEMSZ"]).shared_memory(256);
    let expected: Vec<_> = (0..40).flat_map(|thread| [thread, 0, 40, 256]).collect();
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), expected));
}

#[test]
fn what_no_host_knows_is_reported() {
    let table =
        |register, profile| reading(&[register]).translate(&profile).unwrap().remove(0).resources;
    assert_eq!(table("SR_VIRTID", Profile::vulkan_full()).approximations.len(), 1);
    assert_eq!(table("SR_CLOCKLO", Profile::vulkan_minimal()).approximations.len(), 1);
    let clock = table("SR_CLOCKLO", Profile::vulkan_full());
    assert!(clock.features.clock && clock.approximations.is_empty());
}

#[test]
fn a_compute_program_has_no_graphics_state() {
    let at = ConstantAddress { bank: 2, offset: 0 };
    let places = DrawParameters { base_vertex: at, base_instance: at, draw_index: at };
    let draw =
        vertex("MOV R0, c[2][0]").white().state(move |state| state.draw_parameters = Some(places));
    draw.translate(&Profile::vulkan_full()).unwrap();
    let dispatch = Dispatch::lanes("MOV R0, c[2][0];", &[[0]], 1).constants(2, 0, &[7]);
    assert_eq!(dispatch.run(&Profile::vulkan_full()), [7]);
    for instruction in [
        "ALD R0, a[0x80];",
        "AST a[0x80], R0;",
        "IPA R0, a[0x80], R1;",
        "KIL;",
        "OUT.EMIT R0, R0, RZ;",
    ] {
        let error =
            Dispatch::lanes(instruction, &[[0]], 1).translate(&Profile::vulkan_full()).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::Invalid(_)), "{error}");
    }
}

#[test]
fn a_branch_on_long_arithmetic_of_uniforms_compiles() {
    // Each round uses its operand twice, which doubles the paths from the condition to the uniform.
    let rounds = "SHR.U32 R5, R4, 0x3; LOP.XOR R4, R4, R5; IADD R4, R4, 0x35;".repeat(48);
    let result = (0..48).fold(7u32, |word, _| (word ^ word >> 3).wrapping_add(0x35));
    let body = format!(
        "MOV32I R0, 1.0; MOV R4, c[2][0]; {rounds} MOV32I R5, {result:#x}; ISETP.NE.AND P0, PT, R4, R5, PT; @P0 KIL"
    );
    let draw = vertex("").fragment(&body).constants(2, 0, &[7]);
    assert_draws(&draw, |_, _| [1.0, 0.0, 0.0, 0.0]);
    let code = |varies| {
        let profile = vulkan_with(|profile| profile.workarounds.vary_deep_conditions = varies);
        draw.translate(&profile).unwrap()
    };
    assert_ne!(code(true), code(false));
}
