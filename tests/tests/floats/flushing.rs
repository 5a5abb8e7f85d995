//! `.FTZ` without exact floats. The software drivers keep denormals in a compute program.

use heaviside::{Feature, Profile, Workaround};
use heaviside_tests::{Dispatch, for_each_profile};

use crate::{INFINITY, NAN, SIGN, check, f};

const LEAST_NORMAL: u32 = f(f32::MIN_POSITIVE);
const DENORMAL: u32 = LEAST_NORMAL - 1;
const EDGES: [u32; 10] = [
    0,
    SIGN,
    1,
    SIGN | 1,
    DENORMAL,
    SIGN | DENORMAL,
    LEAST_NORMAL,
    SIGN | LEAST_NORMAL,
    f(1.0),
    NAN,
];

fn flushed(bits: u32) -> f32 {
    f32::from_bits(if bits & INFINITY == 0 { bits & SIGN } else { bits })
}

/// Code that gathers the six comparisons of two operands, and an unordered one, in the bits of R0.
fn comparisons(opcode: &str, a: &str, b: &str) -> String {
    let tests = ["LT", "LE", "EQ", "NE", "GE", "GT", "LEU"].iter().zip(0..);
    let tests = tests.map(|(test, n)| format!("{opcode}.{test}.FTZ.AND P{n}, PT, {a}, {b}, PT;"));
    String::from_iter(tests) + "P2R R0, PR, RZ, 0x7f;"
}

fn outcomes(a: f32, b: f32) -> u32 {
    let is_ordered = a.partial_cmp(&b).is_some();
    let holds = [a < b, a <= b, a == b, a != b && is_ordered, a >= b, a > b, a <= b || !is_ordered];
    holds.iter().rev().fold(0, |bits, &holds| bits << 1 | u32::from(holds))
}

#[test]
fn comparisons_take_denormals_for_zero() {
    let pairs = EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b]));
    let rows = Vec::from_iter(pairs.map(|[a, b]| ([a, b], outcomes(flushed(a), flushed(b)))));
    check(&comparisons("FSETP", "R0", "R1"), &rows);
    check(&comparisons("FSETP", "R0", "RZ"), &EDGES.map(|a| ([a], outcomes(flushed(a), 0.0))));
    check(&comparisons("FSETP", "RZ", "-R0"), &EDGES.map(|a| ([a], outcomes(0.0, -flushed(a)))));
}

#[test]
fn comparisons_of_halves_take_their_denormals_for_zero() {
    let rows = [(0x3ff, 0.0), (0x83ff, 0.0), (0x400, 1.0), (0x8400, -1.0)];
    let rows = rows.map(|(half, like)| ([half, 1], outcomes(like, 0.0)));
    check(&comparisons("HSETP2", "R0.H0_H0", "R1.H0_H0"), &rows);
    check(&comparisons("HSETP2", "R0.H0_H0", "RZ.H0_H0"), &rows);
}

#[test]
fn a_comparison_that_keeps_denormals_gets_none_from_arithmetic_that_flushes() {
    let body = "FMUL.FTZ R0, R0, R0; FSET.BF.NE.AND R0, -R0, RZ, PT;";
    check(body, &[([f(1e-20)], 0), ([f(1e-18)], f(1.0))]);
}

#[test]
fn minima_and_maxima_give_no_denormal() {
    let rows = [([DENORMAL, f(-1.0)], 0), ([NAN, 1], 0), ([1, LEAST_NORMAL], LEAST_NORMAL)];
    check("FMNMX.FTZ R0, R0, R1, !PT;", &rows);
    check("FMNMX.FTZ R0, R0, R1, PT;", &[([SIGN | 1, f(1.0)], SIGN), ([f(2.0), f(1.0)], f(1.0))]);
    let clamp = "FMNMX.FTZ R0, R0, RZ, !PT; FMNMX.FTZ R0, R0, 1, PT;";
    check(clamp, &[([DENORMAL], 0), ([NAN], 0), ([f(0.5)], f(0.5))]);
    let in_a_loop =
        "MOV R2, RZ; top: IADD R2, R2, R0; FMNMX.FTZ R0, R0, R1, !PT; IADD R1, R1, -0x1;
        ISETP.NE.AND P0, PT, R1, RZ, PT; @P0 BRA top; MOV R0, R2;";
    check(in_a_loop, &[([5, 3], 5)]);
}

#[test]
fn conversions_take_denormals_for_zero() {
    check("F2I.FTZ.S32.F32.CEIL R0, R0;", &[([DENORMAL], 0), ([LEAST_NORMAL], 1)]);
    check("F2I.FTZ.S32.F32.FLOOR R0, -R0;", &[([DENORMAL], 0), ([LEAST_NORMAL], u32::MAX)]);
    check("F2F.FTZ.F32.F32 R0, -R0;", &[([DENORMAL], SIGN), ([f(2.0)], f(-2.0))]);
    check("F2F.F64.F32 R0, R0; DMUL R0, R0, 0.5; F2F.FTZ.F32.F64 R0, R0;", &[([LEAST_NORMAL], 0)]);
}

#[test]
fn functions_neither_take_nor_give_denormals() {
    let negative = SIGN | DENORMAL;
    check("MUFU.LG2 R0, R0;", &[([DENORMAL], SIGN | INFINITY), ([negative], SIGN | INFINITY)]);
    check("MUFU.RSQ R0, R0;", &[([DENORMAL], INFINITY), ([negative], SIGN | INFINITY)]);
    check("FMUL.FTZ R0, R0, R0; MUFU.SQRT R0, R0;", &[([f(1e-20)], 0), ([f(-2.0)], f(2.0))]);
    check("MUFU.RCP R0, R0;", &[([negative], SIGN | INFINITY), ([f(-3e38)], SIGN)]);
    check("RRO.EX2 R0, R0; MUFU.EX2 R0, R0;", &[([f(-130.0)], 0)]);
}

fn flushes_in_the_shader(body: &str, profile: &Profile) -> bool {
    let shaders = Dispatch::lanes(body, &[[0; 2]], 1).translate(profile).unwrap();
    shaders[0].resources.fallbacks.contains(&Feature::FlushFloat32Denormals.into())
}

#[test]
fn a_host_that_flushes_needs_no_code() {
    let body = "MUFU.RSQ R0, R0; FMNMX.FTZ R0, R0, R1, PT;";
    assert!(flushes_in_the_shader(body, &Profile::vulkan_full()));
    for feature in [Feature::FlushesByDefault, Feature::FlushFloat32Denormals] {
        assert!(!flushes_in_the_shader(body, &Profile::vulkan_full().with(feature)));
    }
}

#[test]
fn a_host_that_flushes_only_arithmetic_gets_code_for_the_rest() {
    let thorough = Profile::vulkan_full().with(Feature::FlushesByDefault);
    let partial = thorough.with(Workaround::FlushExtremesAndRoundings);
    for (body, needs_code) in [
        ("FMNMX.FTZ R0, R0, R1, PT;", true),
        ("FMNMX.FTZ R0, R0, RZ, !PT;", true),
        ("F2I.FTZ.S32.F32.CEIL R0, R0;", true),
        ("F2F.FTZ.F32.F32.FLOOR R0, R0;", true),
        ("FMUL.FTZ R0, R0, R1; FMNMX.FTZ R0, R0, RZ, !PT;", false),
        ("FMUL.FTZ R0, R0, R1; F2I.FTZ.S32.F32.CEIL R0, R0;", false),
        ("FMNMX.FTZ R0, R0, R1, PT; FMUL.FTZ R0, R0, R1;", false),
        ("MUFU.RSQ R0, R0; FSET.LT.FTZ.AND R0, R0, R1, PT;", false),
    ] {
        let [without, with] = [thorough, partial]
            .map(|it| Dispatch::lanes(body, &[[0; 2]], 1).translate(&it).unwrap().remove(0).code);
        assert_eq!(without != with, needs_code, "{body}");
    }
}

#[test]
fn no_code_is_spent_where_no_denormal_can_show() {
    let bodies = [
        "FSET.LT.FTZ.AND R0, R0, 0.5, PT;",
        "FADD.FTZ R0, -R0, 1; MUFU.LG2 R0, R0;",
        "FMNMX.FTZ R0, R0, 0.25, !PT; MUFU.RSQ R0, R0;",
        "I2F.F32.S32 R0, R0; MUFU.SQRT R0, R0;",
        "FMNMX.FTZ R0, R0, RZ, !PT; FMUL.FTZ R0, R0, R1;",
    ];
    for_each_profile(|profile| {
        for body in bodies {
            assert!(!flushes_in_the_shader(body, profile), "{body}");
        }
    });
}
