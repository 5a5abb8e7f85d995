//! Loads, stores and atomics in constant, shared and local memory, and their widths in global memory.

use heaviside::{ErrorKind, Profile, Stage};
use heaviside_tests::{Dispatch, Draw, Host, for_each_profile};

/// Puts the address of buffer 2 in R10 and R11.
const THIRD_BUFFER: &str = "MOV R10, c[0x0][0x160]; MOV R11, c[0x0][0x164];";

fn counting(count: u32) -> Vec<u32> {
    (0..count).map(|n| 100 + n).collect()
}

#[test]
fn rz_discards_only_the_register_write() {
    let body = format!(
        "{THIRD_BUFFER} ATOM.E.ADD RZ, [R10], R0; STG.E.128 [R10+0x10], RZ; STS [0x0], R0;
         ATOMS.ADD RZ, [0x0], R0; LDS R0, [0x0];"
    );
    let scene = Dispatch::lanes(&body, &[[5]], 1).buffer(2, &[1u32; 8]).shared_memory(4);
    for_each_profile(|profile| {
        let run = scene.run_on(Host::System, profile);
        assert_eq!((run.memory(0), run.memory(2)), (vec![10], vec![6, 1, 1, 1, 0, 0, 0, 0]));
    });
}

#[test]
fn narrow_stores_of_neighbouring_lanes_do_not_race() {
    let scene = Dispatch::new(
        "S2R R0, SR_TID.X; SHL R1, R0, 0x1;
         IADD R2.CC, R0, c[0x0][0x140]; IADD.X R3, RZ, c[0x0][0x144];
         STG.E.U8 [R2], R0; STS.U16 [R1], R0; BAR.SYNC 0x0;
         LOP.XOR R4, R1, 0x2; LDS.U16 R4, [R4];
         IADD R2.CC, R1, c[0x0][0x140]; IADD.X R3, RZ, c[0x0][0x144];
         STG.E.U16 [R2+0x40], R4; EXIT;",
    );
    let scene = scene.threads(64).output(48).shared_memory(128);
    let shorts = (0..64u16).flat_map(|n| (n ^ 1).to_le_bytes());
    let expected: Vec<u32> =
        bytemuck::pod_collect_to_vec(&(0..64).chain(shorts).collect::<Vec<u8>>());
    for_each_profile(|profile| assert_eq!(scene.run(profile), expected));
}

#[test]
fn lanes_that_store_to_one_byte_leave_one_of_their_values() {
    let body = format!("{THIRD_BUFFER} STG.E.U8 [R10+0x1], R0;");
    let scene = Dispatch::lanes(&body, &[[1], [2], [4], [8]], 1).buffer(2, &[u32::MAX]);
    for_each_profile(|profile| {
        let bytes = scene.run_on(Host::System, profile).memory(2)[0].to_le_bytes();
        assert!(matches!(bytes, [0xff, 1 | 2 | 4 | 8, 0xff, 0xff]), "{bytes:?}");
    });
}

#[test]
fn offsets_are_signed_bytes() {
    let body = "IADD R10.CC, R0, c[0x0][0x160]; IADD.X R11, RZ, c[0x0][0x164];
                LDG.E R1, [R10+-0x8]; STS [R0+-0x4], R1; LDS R2, [R0+-0x4];
                STL [R0+-0x8], R1; LDL R3, [R0+-0x8]; LDC R4, c[0x3][R0+-0x4];
                IADD R5, R0, -0x20; LDC R0, c[0x3][R5+0x20];";
    let scene = Dispatch::lanes(body, &[[8], [20]], 5).buffer(2, &counting(8));
    let scene = scene.constants(3, 0, &counting(8)).shared_memory(48).local_memory(48);
    let expected = [[102, 100, 100, 100, 101], [105, 103, 103, 103, 104]];
    for_each_profile(|profile| assert_eq!(scene.run(profile), expected.as_flattened()));
}

#[test]
fn constant_loads_round_down_and_read_zeros_past_the_bank() {
    let body =
        "LDC R1, c[0x3][R0]; LDC.64 R2, c[0x3][R0]; LDC.S16 R4, c[0x3][R0]; LDC.U8 R0, c[0x3][R0];
                MOV32I R5, 0x10000; LDC R5, c[0x3][R5];";
    let rows = [[7], [0xffff], [0x1_0004], [-4i32 as u32]];
    let scene = Dispatch::lanes(body, &rows, 6).constants(3, 0, &[1u32, 0x8182_8384]);
    let scene = scene.constants(3, 0xfff8, &[3u32, 0x0405_0607]);
    let expected = [
        [0x81, 0x8182_8384, 1, 0x8182_8384, 0xffff_8182, 0],
        [4, 0x0405_0607, 3, 0x0405_0607, 0x0405, 0],
        [0; 6],
        [0; 6],
    ];
    for_each_profile(|profile| assert_eq!(scene.run(profile), expected.as_flattened()));
}

#[test]
fn a_shift_drops_the_top_bits_of_an_index() {
    let body = "SHL R1, R0, 0x4; LDC R2, c[0x3][R1+0x14];
                IADD R10.CC, R1, c[0x0][0x160]; IADD.X R11, RZ, c[0x0][0x164]; LDG.E R0, [R10];
                STS [R1+0x10], R0; LDS R1, [R1+0x10];";
    let scene = Dispatch::lanes(body, &[[0x9000_0001]], 3).buffer(2, &counting(8));
    let scene = scene.constants(3, 0, &counting(12)).shared_memory(48);
    for_each_profile(|profile| assert_eq!(scene.run(profile), [104, 104, 109]));
}

#[test]
fn constant_loads_can_index_the_bank() {
    let body = "LDC.IS R1, c[0x3][R0+0x4]; LDC.ISL R2, c[0x3][R0+0x4]; IADD R3, R0, -0x10; LDC.IL R0, c[0x3][R3+0x14];";
    let scene = Dispatch::lanes(body, &[[0], [0x1_0004], [0x2_0000], [0xb_0000], [0x40_0000]], 3);
    let scene = [3, 4, 14].into_iter().fold(scene, |scene, bank| {
        scene.constants(bank, 0, &[0, 1, 2].map(|word| 10 * u32::from(bank) + word))
    });
    let expected = [[31; 3], [42; 3], [0; 3], [141, 141, 0], [0; 3]];
    for_each_profile(|profile| assert_eq!(scene.run(profile), expected.as_flattened()));
}

/// Checks atomics that one thread makes in global memory: operation, old value, operand, new value.
fn check_atomics(rows: &[(&str, u64, u64, u64)]) {
    let mut body = format!("{THIRD_BUFFER} MOV R12, c[0x0][0x170]; MOV R13, c[0x0][0x174];");
    for (&(operation, _, operand, _), at) in rows.iter().zip((0..).step_by(8)) {
        let (low, high) = (operand as u32, operand >> 32);
        body += &format!(
            "MOV32I R2, {low:#x}; MOV32I R3, {high:#x}; MOV R5, RZ;
             ATOM.E.{operation} R4, [R10+{at:#x}], R2; STG.E.64 [R12+{at:#x}], R4;"
        );
    }
    let (old, new): (Vec<u64>, Vec<u64>) = rows.iter().map(|row| (row.1, row.3)).unzip();
    let scene = Dispatch::new(&(body + "EXIT;")).buffer(2, &old).buffer(3, &vec![0u64; rows.len()]);
    for_each_profile(|profile| {
        let run = scene.run_on(Host::System, profile);
        let [left, returned] =
            [2, 3].map(|buffer| bytemuck::pod_collect_to_vec::<_, u64>(&run.memory(buffer)));
        assert_eq!((&left, &returned), (&new, &old));
    });
}

#[test]
fn increments_and_decrements_wrap_at_their_operand() {
    check_atomics(&[
        ("INC", 7, 8, 8),
        ("INC", 7, 7, 0),
        ("INC", 9, 7, 0),
        ("DEC", 7, 255, 6),
        ("DEC", 17, 10, 10),
        ("DEC", 0, 10, 10),
    ]);
}

#[test]
fn some_atomics_change_nothing() {
    check_atomics(&[
        ("INC.S32", 7, 255, 7),
        ("DEC.U64", 7, 255, 7),
        ("ADD.S64", 47, 3, 47),
        ("XOR.S64", 6, 3, 6),
        ("MAX.F32.FTZ.RN", 0x3f80_0000, 0x4000_0000, 0x3f80_0000),
    ]);
}

#[test]
fn wide_atomics_carry_and_compare_both_words() {
    check_atomics(&[
        ("ADD.U64", 0x1_ffff_ffff, 0x2_0000_0001, 0x4_0000_0000),
        ("MIN.U64", 0x1_0000_0009, 0x1_8000_0000, 0x1_0000_0009),
        ("MIN.S64", 7, -3i64 as u64, -3i64 as u64),
        ("MAX.S64", 7, 0x8000_0000, 0x8000_0000),
    ]);
}

#[test]
fn atomics_work_on_pairs_of_halves() {
    // (1, 3) with (4, -2).
    check_atomics(&[
        ("ADD.F16x2.FTZ.RN", 0x4200_3c00, 0xc000_4400, 0x3c00_4500),
        ("MIN.F16x2.FTZ.RN", 0x4200_3c00, 0xc000_4400, 0xc000_3c00),
        ("MAX.F16x2.FTZ.RN", 0x4200_3c00, 0xc000_4400, 0x4200_4400),
    ]);
}

#[test]
fn contended_atomics_give_each_lane_its_own_ticket() {
    let body = format!(
        "{THIRD_BUFFER} MOV32I R1, 0xff; MOV32I R4, 0x80000000; MOV R5, RZ;
         ATOM.E.INC R0, [R10], R1; ATOM.E.ADD.U64 R2, [R10+0x8], R4;
         SHF.L R1, R2, 0x1, R3;"
    );
    let scene = Dispatch::lanes(&body, &[[0]; 40], 2).buffer(2, &[0u32; 4]);
    for_each_profile(|profile| {
        let run = scene.run_on(Host::System, profile);
        assert_eq!(run.memory(2), [40, 0, 0, 20]);
        for column in 0..2 {
            let mut tickets: Vec<u32> = run.memory(0).into_iter().skip(column).step_by(2).collect();
            tickets.sort_unstable();
            assert_eq!(tickets, Vec::from_iter(0..40));
        }
    });
}

#[test]
fn compare_and_store_says_whether_it_stored() {
    let body = "S2R R4, SR_TID.X; SHL R4, R4, 0x2; MOV32I R5, 0x7; STS [R4], R5;
                ATOMS.CAST.SPIN R0, [R4], R0, R1; LDS R1, [R4];";
    let scene = Dispatch::lanes(body, &[[7, 20], [8, 21]], 2).shared_memory(8);
    for_each_profile(|profile| assert_eq!(scene.run(profile), [1, 20, 0, 7]));
}

#[test]
fn atomic_loops_end_in_fragment_helpers() {
    // A target of one pixel leaves three helpers in the quad, and the shuffle keeps them alive.
    let fragment = ".stage fragment\n.color 0 r\n
        MOV R2, c[0x0][0x730]; MOV R3, c[0x0][0x734]; MOV32I R1, 0xff; MOV32I R4, 0x1; MOV R5, RZ;
        ATOM.E.INC R0, [R2], R1; RED.E.ADD.U64 [R2+0x8], R4;
        SHFL.BFLY PT, R1, R0, 0x1, 0x1c03; FSWZADD R0, R1, R0, PNNPPNNP; EXIT;";
    let scene = Draw::new().stage(Stage::Fragment, fragment).buffer(0, &[0u32; 4]);
    let scene = scene.size(1, 1);
    for_each_profile(|profile| assert_eq!(scene.run(profile).memory(0), [1, 0, 1, 0]));
}

#[test]
fn arrays_have_a_length_and_wild_indices_stay_inside() {
    let body = "STS [RZ], R1; STS [R0], RZ; STL.64 [R0], R2; LDS R0, [RZ]; LDL R2, [R2];";
    for bytes in [0, 40, 64] {
        let scene = Dispatch::lanes(body, &[[0x7fff_fff0, 9, 0x8000_0000, 0]], 3);
        let scene = scene.shared_memory(bytes).local_memory(bytes);
        for_each_profile(|profile| assert_eq!(scene.run(profile)[0], 9));
    }
}

#[test]
fn sizes_past_the_guests_limits_are_refused() {
    let scene = Dispatch::lanes("LDL R0, [R0];", &[[0]], 1).local_memory(u32::MAX);
    let error = scene.translate(&Profile::vulkan_full()).unwrap_err();
    assert!(
        matches!(error.kind, ErrorKind::Limit { what: "bytes of local memory", .. }),
        "{error}"
    );
}

#[test]
fn the_header_sizes_local_memory_outside_compute() {
    let fragment = ".stage fragment\n.color 0 rg\n.local_memory_low 48\n
        MOV R2, c[0x3][0x0]; MOV32I R0, 0x3f800000; MOV32I R1, 0x40000000;
        STL [R2], R0; STL [R2+0x20], R1; LDL R0, [0x2c]; LDL R1, [0xc]; EXIT;";
    let scene = Draw::new().stage(Stage::Fragment, fragment).constants(3, 0, &[12u32]);
    for_each_profile(|profile| assert_eq!(scene.run(profile).color(0)[0][..2], [2.0, 1.0]));
}

#[test]
fn spills_become_values() {
    let body =
        "MOV R9, c[0x3][0x0]; IADD R9, R9, -0x10; STL [R9], RZ; MOV32I R1, 0x1; STL [R9+0x4], R1;
        next: LDL.64 R2, [R9]; IADD R2, R2, R3; STL [R9], R3;
        LOP.AND.NZ P1, RZ, R0, 0x8; @!P1 STL [R9+0x4], R2;
        IADD R0, R0, -0x1; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA next;
        LDL R0, [R9+0x4];";
    let scene =
        Dispatch::lanes(body, &[[1], [6], [9]], 1).constants(3, 0, &[48u32]).local_memory(48);
    for_each_profile(|profile| {
        for optimize in [true, false] {
            let profile = profile.with_optimize(optimize);
            assert_eq!(scene.run(&profile), [1, 13, 34]);
            let ir = heaviside::Compiler::new().ir_text(&scene.case(), &profile, None).unwrap();
            assert_eq!(ir[0].1.contains("Load u32 @lmem"), !optimize);
        }
    });
}

#[test]
fn no_buffer_is_read_only_beside_a_written_one() {
    let scene = Dispatch::lanes(&format!("{THIRD_BUFFER} LDG.E R0, [R10];"), &[[0]], 1);
    let scene = scene.buffer(2, &[1u32]);
    let code = |profile| scene.translate(&profile).unwrap().remove(0).code.as_bytes().to_vec();
    assert!(!String::from_utf8(code(Profile::opengl())).unwrap().contains("readonly"));
    let module = rspirv::dr::load_bytes(code(Profile::vulkan_full())).unwrap();
    let text = rspirv::binary::Disassemble::disassemble(&module);
    assert!(text.contains("Aliased") && !text.contains("NonWritable"), "{text}");
}

#[test]
fn high_local_memory_lies_at_the_top_of_its_window() {
    let text = ".stage fragment; .color 0 rgb; .local_memory_low 16; .local_memory_high 32;
        MOV32I R4, 1.0; MOV32I R5, 2.0; MOV32I R6, 3.0; MOV R7, c[0x3][0x0];
        STL [0x0], R4; STL [R7], R5; STL [R7+0x1c], R6; LDL R0, [0x0]; LDL R1, [-0x20]; LDL R2, [-0x4]; EXIT";
    let draw = Draw::new().size(1, 1).stage(Stage::Fragment, text);
    let draw = draw.constants(3, 0, &[0xff_ffe0u32]);
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0)[0][..3], [1.0, 2.0, 3.0]));
}
