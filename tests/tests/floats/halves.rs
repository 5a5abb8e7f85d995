//! Packed halves: the host's on `vulkan`, and floats on the other profiles.

use heaviside_tests::{Dispatch, bits, for_each_profile};

use crate::{check, check_exactly, f, h};

/// Checks instructions that write `Rd`, which starts as (12, 13). R0 is (1, 3), R1 is (5, -7),
/// R2 is the float 4, and `c[0x3][0x0]` the float 0.5.
#[track_caller]
fn check_forms(forms: &[(&str, u32)]) {
    let form = |(n, (text, _)): (usize, &(&str, u32))| {
        format!("MOV R{}, R3; {};\n", 8 + n, text.replace("Rd", &format!("R{}", 8 + n)))
    };
    let mut body: String = forms.iter().enumerate().map(form).collect();
    body.extend((0..forms.len()).map(|n| format!("MOV R{n}, R{};", 8 + n)));
    let row = [h(1.0, 3.0), h(5.0, -7.0), f(4.0), h(12.0, 13.0)];
    let dispatch = Dispatch::lanes(&body, &[row], forms.len()).constants(3, 0, &bits([0.5]));
    for_each_profile(|profile| {
        for exact_floats in [false, true] {
            let results = dispatch.run(&profile.with_exact_floats(exact_floats));
            for (&(text, expected), got) in forms.iter().zip(results) {
                assert!(got == expected, "{text} gave {got:#x}, not {expected:#x}");
            }
        }
    });
}

#[test]
fn sources_pick_halves_or_are_floats() {
    check_forms(&[
        ("HADD2 Rd, R0, R1", h(6.0, -4.0)),
        ("HADD2 Rd, R0.H0_H0, -R1", h(-4.0, 8.0)),
        ("HADD2 Rd, -R0.H1_H1, |R1.H1_H1|", h(4.0, 4.0)),
        ("HADD2 Rd, R2.F32, R1", h(9.0, -3.0)),
        ("HADD2 Rd, R0, -c[0x3][0x0]", h(0.5, 2.5)),
        ("HADD2 Rd, R0, -4, 2", h(3.0, -1.0)),
        ("HADD2 Rd, R2.F32, -RZ", h(4.0, 4.0)),
        ("HADD2 Rd, -RZ, -RZ", h(-0.0, -0.0)),
        ("HMUL2 Rd, R0, -R1", h(-5.0, 21.0)),
        ("HMUL2_32I Rd, R2.F32, 4, -2", h(-8.0, 16.0)),
        ("HFMA2 Rd, R0, R1.H0_H0, -R0.H1_H1", h(2.0, 12.0)),
        ("HFMA2 Rd, R0, c[0x3][0x0], R2.F32", h(4.5, 5.5)),
        ("HFMA2 Rd, R0, R1, -c[0x3][0x0]", h(4.5, -21.5)),
        ("HFMA2_32I Rd, R0, 1, 2, -Rd", h(-10.0, -10.0)),
    ]);
}

#[test]
fn results_are_pairs_floats_or_merged() {
    check_forms(&[
        ("HADD2.F32 Rd, R0, R1", f(6.0)),
        ("HADD2.F32 Rd, R1.H1_H1, -RZ.H0_H0", f(-7.0)),
        ("HADD2.MRG_H0 Rd, R0, R1", h(6.0, 13.0)),
        ("HADD2.MRG_H1 Rd, R0, R1", h(12.0, -4.0)),
        ("HMUL2.SAT Rd, R0, R1", h(1.0, 0.0)),
        ("HFMA2.F32.SAT Rd, R2.F32, R2.F32, R2.F32", f(1.0)),
        ("HMUL2.MRG_H0 Rd, R0, R1; HFMA2.MRG_H1 Rd, Rd.H0_H0, R0, R0", h(5.0, 18.0)),
    ]);
}

#[test]
fn comparisons_test_each_lane() {
    check_forms(&[
        ("HSET2.LT.AND Rd, R0, R1, PT", 0xffff),
        ("HSET2.BF.GT.AND Rd, R0, R1, PT", h(0.0, 1.0)),
        ("HSET2.LT.XOR Rd, R0, |R1|, PT", 0),
        ("HSET2.GT.AND Rd, R2.F32, R1, PT", 0xffff_0000),
        ("HSET2.EQ.AND Rd, RZ, -RZ, PT", u32::MAX),
        ("HSETP2.LT.AND P0, P1, R0, R1, PT; P2R Rd, PR, RZ, 0x3", 1),
        ("HSETP2.GE.AND P0, P1, R0, 2, 1, PT; P2R Rd, PR, RZ, 0x3", 3),
        ("HSETP2.LT.H_AND.AND P0, P1, R0, R1, PT; P2R Rd, PR, RZ, 0x3", 2),
        ("HSETP2.LT.H_AND.AND P0, P1, R0, |R1|, PT; P2R Rd, PR, RZ, 0x3", 1),
    ]);
}

#[test]
fn constants_alone_need_no_halves_of_the_host() {
    check("HSET2.LT.AND R0, RZ, -1, 1, PT;", &[([0], 0xffff)]);
}

#[test]
fn a_merge_keeps_any_bits_in_the_other_half() {
    let kept = [0x7c01, 0xffff, 0x0001, 0x8000];
    let rows = kept.map(|bits| ([bits << 16, h(1.0, 1.0)], bits << 16 | h(2.0, 0.0)));
    check("HADD2.MRG_H0 R0, R1, R1;", &rows);
}

#[test]
fn each_operation_rounds_to_even() {
    let row = |a, b, result| ([h(a, -a), h(b, -b)], h(result, 0.0 - result));
    check(
        "HADD2 R2, R0, R1; HADD2 R0, R2, -R0;",
        &[
            row(2048.0, 1.0, 0.0),
            row(2050.0, 1.0, 2.0),
            row(2048.0, 1.5, 2.0),
            row(65504.0, 15.0, 0.0),
            row(65504.0, 16.0, f32::INFINITY),
        ],
    );
}

#[test]
fn zero_wins_in_each_lane() {
    let row = [h(0.0, 2.0), h(f32::INFINITY, 3.0), h(5.0, 1.0)];
    check("HMUL2.FMZ R0, R0, R1;", &[(row, h(0.0, 6.0))]);
    check("HFMA2.FMZ R0, R0, R1, R2;", &[(row, h(5.0, 7.0))]);
}

#[test]
fn exact_halves_have_the_guests_nan() {
    check_exactly("HADD2 R0, R0, R1;", &[([0xfe01_7c00, 0x3c00_fc00], 0x7fff_7fff)]);
    check_exactly("F2F.F16.F16 R0, R0;", &[([0xffff], 0x7fff)]);
}
