//! Whatever address a guest computes, an access stays inside its shared or local array.

use heaviside::Profile;
use heaviside_tests::{Dispatch, for_each_profile};

const MARK: u32 = 0xabcd_0000;

/// Each lane fills the array with marks, and loads from and writes to the address that `address`
/// leaves in R1, which is past the end. No mark may change. A shared load gives marks, and a local one
/// what another wild store has left in the spare words. A driver's own bounds would give zeros.
fn assert_stays_inside(space: &str, bytes: u32, address: &str, profile: &Profile) {
    let each_word =
        |line: &dyn Fn(u32) -> String| (0..bytes).step_by(4).map(line).collect::<String>();
    let fill = each_word(&|at| format!("ST{space} [{at}], R20;"));
    let find = each_word(&|at| format!("LD{space} R21, [{at}]; IMNMX.U32 R4, R4, R21, !PT;"));
    let atomic = if space == "S" { "ATOMS.EXCH RZ, [R1], R21;" } else { "" };
    let body = format!(
        "MOV32I R20, {MARK:#x}; MOV R21, R20; MOV R22, R20; MOV R23, R20;
         {fill} ST{space}.128 [{bytes}], R20; BAR.SYNC 0x0; {address}
         LD{space}.128 R8, [R1+0x10]; LD{space}.U16 R12, [R1+0x2]; BAR.SYNC 0x0; MOV R21, -0x1;
         ST{space} [R1+0x4], R21; ST{space}.U8 [R1+0x3], R21; ST{space}.128 [R1], R20; {atomic}
         BAR.SYNC 0x0; MOV R4, RZ; {find}
         MOV R0, R8; MOV R1, R11; LOP.AND R2, R9, R10; MOV R3, R12;"
    );
    let offsets = [bytes, bytes + 16, 0x1_0000, 0x3fff_fff0, 0x7fff_fff0, 1 << 31, 0xffff_ffe0];
    let scene = Dispatch::lanes(&body, &offsets.map(|offset| [offset]), 5);
    let results = scene.shared_memory(bytes).local_memory(bytes).run(profile);
    let expected = [MARK, MARK, MARK, 0xabcd, MARK].repeat(offsets.len());
    assert_eq!(results, expected, "{space} of {bytes} bytes, at {address}");
}

#[test]
fn wild_addresses_stay_inside_shared_and_local_memory() {
    for_each_profile(|profile| {
        for (space, bytes, address) in [
            ("S", 64, "MOV R1, R0;"),
            ("S", 48, "SHL R1, R0, 0x4; IADD R1, R1, 0x1000;"),
            ("L", 64, "S2R R1, SR_TID.X; SHL R1, R1, 0x8; IADD R1, R1, 0x40;"),
            ("L", 48, "MOV R1, R0;"),
        ] {
            assert_stays_inside(space, bytes, address, profile);
        }
    });
}

/// A driver may drop the clamp of an undefined index, so nothing is ever undefined.
#[test]
fn what_a_path_has_not_written_reads_as_zero() {
    let body = "ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 MOV R1, 0x7; @P0 PSETP.AND.AND P1, PT, PT, PT, PT;
                SSY joined; @!P0 SYNC; STL [R0], R0; MOV R2, 0x9; SYNC; joined: SEL R4, R0, -0x1, P1;
                again: IADD R3, R3, 0x5; ISETP.LT.U32.AND P2, PT, R3, R0, PT; @P2 BRA again;";
    let scene = Dispatch::lanes(body, &[[0], [12]], 5).local_memory(16);
    for_each_profile(|profile| {
        for optimize in [true, false] {
            let results = scene.run(&profile.with_optimize(optimize));
            assert_eq!(results, [0, 0, 0, 5, u32::MAX, 12, 7, 9, 15, 12]);
        }
    });
}
