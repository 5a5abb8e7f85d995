//! The rules that hold on every profile, with or without exact floats.

use heaviside::{Code, Profile, Stage};
use heaviside_tests::{Dispatch, Draw, for_each_profile};

use crate::{GUEST_NAN, INFINITY, NAN, SIGN, check, check_exactly, f};

#[test]
fn zero_times_anything_is_zero_with_fmz() {
    let rows = [[0, INFINITY], [SIGN, NAN], [NAN, 0], [SIGN, f(3.0)]];
    check("FMUL.FMZ R0, R0, R1;", &rows.map(|row| (row, 0)));
    check("FFMA.FMZ R0, R0, R1, R2;", &rows.map(|[a, b]| ([a, b, f(5.0)], f(5.0))));
    check_exactly(
        "FFMA.FMZ R0, R0, R1, R2;",
        &[([1, INFINITY, SIGN], 0), ([0, 0, NAN], GUEST_NAN)],
    );
}

#[test]
fn saturation_makes_nan_zero() {
    let rows = [([NAN, 0], 0), ([INFINITY, 0], f(1.0)), ([f(0.25), f(0.5)], f(0.75))];
    check("FADD.SAT R0, R0, R1;", &rows);
}

#[test]
fn minimum_and_maximum_prefer_a_number() {
    let rows = [([NAN, f(2.0)], f(2.0)), ([f(-2.0), NAN], f(-2.0))];
    check("FMNMX R0, R0, R1, PT;", &rows);
    check("FMNMX R0, R0, R1, !PT;", &rows);
}

#[test]
fn ordered_and_unordered_comparisons_differ_on_nan() {
    let body = "FSETP.NE.AND P0, PT, R0, R1, PT; FSETP.NEU.AND P1, PT, R0, R1, PT;
        FSETP.GE.AND P2, PT, R0, R1, PT; FSETP.GEU.AND P3, PT, R0, R1, PT; P2R R0, PR, RZ, 0xf;";
    check(body, &[([NAN, 0], 0b1010), ([0, SIGN], 0b1100), ([0, f(1.0)], 0b0011)]);
}

#[test]
fn each_instruction_has_its_own_rounding() {
    let body = "FADD.RP R2, R0, R1; FADD R3, R0, R1; FADD.RM R4, R0, -R1;
        IADD R2, R2, -R3; IADD R4, R3, -R4; ISCADD R0, R2, R4, 0x4;";
    check(body, &[([f(1.0), f(1e-20)], 0x11), ([f(1.0), 0], 0)]);
}

#[test]
fn each_instruction_has_its_own_flushing() {
    check_exactly("FADD.FTZ R2, R0, R1; FADD R3, R0, R1; IADD R0, R2, R3;", &[([3, 4], 7)]);
    check_exactly("F2F.FTZ.F32.F32 R0, R0;", &[([SIGN | 5], SIGN)]);
    check_exactly("F2F.FTZ.F64.F32 R0, R0; MOV R0, R1;", &[([1], (1023 - 149) << 20)]);
}

/// The software drivers flush in a fragment program, and say nothing of it.
#[test]
fn exact_floats_keep_denormals_where_the_host_flushes() {
    let program = ".stage fragment; .color 0 rgba
        MOV R4, c[0x1][0x0]; FADD R0, R4, R4; FMUL R0, R0, c[0x1][0x4]; FSET.BF.GT.AND R1, R4, RZ, PT;
        F2F.F32.F32.CEIL R2, R4; FMNMX R3, R4, RZ, !PT; I2F.F32.U32 R3, R3; EXIT;";
    let scale = 2f32.powi(127);
    let draw = Draw::new().stage(Stage::Fragment, program).constants(1, 0, &[3, f(scale)]);
    let draw = draw.exact_floats();
    let product = f32::from_bits(6) * scale;
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0)[0], [product, 1.0, 1.0, 3.0]));
}

#[test]
fn comparisons_without_ftz_always_see_denormals() {
    let program = ".stage fragment; .color 0 rgba
        MOV R4, c[0x1][0x0]; FSET.BF.LT.AND R0, R4, RZ, PT; FSET.BF.GT.AND R1, |R4|, RZ, PT;
        FSET.BF.LT.AND R2, -R4, c[0x1][0x4], PT; FSET.BF.EQ.AND R3, R4, RZ, PT; EXIT;";
    let draw = Draw::new().stage(Stage::Fragment, program).constants(1, 0, &[SIGN | 3, 4]);
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0)[0], [1.0, 1.0, 1.0, 0.0]));
}

#[test]
fn a_round_trip_through_a_half_is_not_left_to_the_driver() {
    let body = "F2F.F16.F32 R0, R0; F2F.F32.F16 R0, R0;";
    check(body, &[([f(99.99)], f(100.0)), ([f(-65520.0)], SIGN | INFINITY)]);
    let shaders = Dispatch::lanes(body, &[[0]], 1).translate(&Profile::vulkan_full()).unwrap();
    assert!(!shaders[0].resources.features.float16);
}

#[test]
fn exact_floats_survive_constant_zeros() {
    check_exactly("FADD.FTZ R0, R0, RZ;", &[([SIGN], 0)]);
    check_exactly("FMUL.FTZ R0, R0, RZ;", &[([f(-2.0)], SIGN), ([INFINITY], GUEST_NAN)]);
    check_exactly("FMUL.FTZ R0, R0, -RZ;", &[([f(2.0)], SIGN), ([INFINITY], GUEST_NAN)]);
    check_exactly("FADD.FTZ R0, R0, -R0;", &[([f(2.0)], 0), ([INFINITY], GUEST_NAN)]);
}

#[test]
fn software_arithmetic_takes_constants() {
    let body = "MOV32I R1, 0x3eaaaaab; FFMA.RP R0, R1, -3, R0;";
    let error = -1.0 / (1 << 25) as f32;
    check(body, &[([f(1.0)], f(error)), ([0], f(-1.0))]);
    check(&format!("MOV32I R0, 0x3f800000; {body}"), &[([0], f(error))]);
}

#[test]
fn a_product_and_a_sum_are_never_fused() {
    let x = 1.0 + 1.0 / 4096.0;
    let rows = [([f(x), f(-(x * x))], 0)];
    let body = "FMUL R2, R0, R0; FADD R0, R2, R1;";
    check(body, &rows);
    check_exactly("FFMA R0, R0, R0, R1;", &[(rows[0].0, f(1.0 / 4096.0 / 4096.0))]);

    // A driver that does not fuse would pass without being told not to.
    let shaders = Dispatch::lanes(body, &[[0; 2]], 1).translate(&Profile::opengl()).unwrap();
    assert!(matches!(&shaders[0].code, Code::Glsl(text) if text.contains("precise")));
}

#[test]
fn a_scale_does_not_overflow_before_the_product() {
    check_exactly("FMUL.M8 R0, R0, R1;", &[([f(f32::MAX), f(0.125)], f(f32::MAX))]);
    check_exactly("FMUL.D8 R0, R0, R1;", &[([1, f(8.0)], 1)]);
}

#[test]
fn range_reduction_is_not_applied_twice() {
    let body = "RRO.SINCOS R2, -|R0|; MUFU.SIN R1, R2; RRO.EX2 R3, -R0; MUFU.EX2 R0, R3;";
    for_each_profile(|profile| {
        let results = Dispatch::lanes(body, &[[f(-2.5)]], 2).run(profile);
        for (got, expected) in results.into_iter().zip([2.5f32.exp2(), (-2.5f32).sin()]) {
            assert!((f32::from_bits(got) - expected).abs() < 1e-3, "{got:#x} is not {expected}");
        }
    });
}

#[test]
fn conversions_to_integers_saturate() {
    let inputs = [NAN, INFINITY, f(-3e9), f(-1.5), f(3e9)];
    let rows = |results: [u32; 5]| std::array::from_fn::<_, 5, _>(|n| ([inputs[n]], results[n]));
    check("F2I.S32.F32.TRUNC R0, R0;", &rows([0, !SIGN, SIGN, u32::MAX, !SIGN]));
    check("F2I.U32.F32.FLOOR R0, R0;", &rows([0, u32::MAX, 0, 0, 3_000_000_000]));
    check("F2I.S64.F32 R0, R0; MOV R0, R1;", &rows([SIGN, !SIGN, u32::MAX, u32::MAX, 0]));
    check("F2F.F64.F32 R0, R0; F2I.S32.F64.CEIL R0, R0;", &rows([SIGN, !SIGN, SIGN, !0, !SIGN]));
}

#[test]
fn high_words_of_doubles_are_inverted_over_their_whole_range() {
    let high = |value: f64| (value.to_bits() >> 32) as u32;
    let mut random = fastrand::Rng::with_seed(64);
    let specials =
        [0.0, -0.0, 1.0, -4.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-310, 1e308];
    let mut rows = specials.map(|value| [high(value)]).to_vec();
    rows.resize_with(128, || [random.u32(..)]);
    let flush = |value: f64| if value.is_subnormal() { 0f64.copysign(value) } else { value };
    let dispatch = Dispatch::lanes("MUFU.RSQ64H R1, R0; MUFU.RCP64H R0, R0;", &rows, 2);
    for_each_profile(|profile| {
        for ([word], results) in rows.iter().zip(dispatch.run(profile).chunks(2)) {
            let x = flush(f64::from_bits(u64::from(*word) << 32));
            for (&got, exact) in results.iter().zip([flush(x.recip()), x.sqrt().recip()]) {
                let expected = if exact.is_nan() { 0xfff8_0000 } else { high(exact) };
                let slack = u32::from(exact.is_normal());
                assert!(got.abs_diff(expected) <= slack, "{x:e} gave {got:#x}, not {expected:#x}");
            }
        }
    });
}
