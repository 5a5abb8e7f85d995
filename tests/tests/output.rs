//! The rules that undo the guest compiler's lowering: each must apply, and change no result.

#[macro_use(test)]
extern crate heaviside_tests;

use heaviside::{Compiler, Dimension, Format, Profile, Stage};
use heaviside_dumps::case::Texture;
use heaviside_tests::{
    Dispatch, Draw, Scene, Work, bits, corpus_case, for_each_profile, judge, main,
};

/// Floats at and around every edge of a conversion.
const EDGES: [f32; 17] = [
    0.0,
    -0.0,
    0.75,
    -0.75,
    7.5,
    -7.5,
    40000.0,
    2147483520.0,
    2147483648.0,
    -2147483648.0,
    -2147483904.0,
    4294967296.0,
    f32::MAX,
    f32::MIN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// The IR of the last stage.
fn ir<W: Work>(scene: &Scene<W>, profile: &Profile) -> String {
    Compiler::new().ir_text(&scene.case(), profile, None).unwrap().pop().unwrap().1
}

fn bundling() -> Profile {
    let mut profile = Profile::opengl();
    profile.workarounds.bundle_operations = true;
    profile.workarounds.wrap_multiply_adds = true;
    profile
}

fn glsl<W: Work>(scene: &Scene<W>) -> String {
    let shader = scene.translate(&bundling()).unwrap().pop().unwrap();
    String::from_utf8(shader.code.as_bytes().to_vec()).unwrap()
}

/// Checks R0 after `body` for each edge, and that the IR has none of the operations in `absent`.
#[track_caller]
fn check_edges(body: &str, absent: &[&str], expected: impl Fn(f32) -> u32) {
    let dispatch = Dispatch::lanes(body, &EDGES.map(|edge| [edge.to_bits()]), 1);
    let text = ir(&dispatch, &Profile::vulkan_full());
    assert!(!absent.iter().any(|op| text.contains(op)), "{text}");
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), EDGES.map(&expected), "{body}"));
}

fn saturate(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { x.clamp(0.0, 1.0) }
}

#[test]
fn a_conversion_needs_no_test_for_nan() {
    check_edges("F2I.S32.F32.TRUNC R0, R0;", &["IsNan"], |x| x as i32 as u32);
    check_edges("F2I.S16.F32.TRUNC R0, R0;", &["IsNan"], |x| x as i16 as u32);
}

#[test]
fn a_known_range_needs_no_guards() {
    let scaled = "FADD.SAT R0, R0, -RZ; MOV32I R1, 0x3f000000; FFMA R0, R0, 255, R1;";
    let guards = ["FMax", "FMin", "Select"];
    check_edges(&format!("{scaled} F2I.U32.F32.FLOOR R0, R0;"), &guards, |x| {
        (saturate(x) * 255.0 + 0.5) as u32
    });
    let clamped = "FMNMX R0, R0, -8, !PT; FMNMX R0, R0, 8, PT; F2I.S32.F32.TRUNC R0, R0;";
    check_edges(
        clamped,
        &["Select"],
        |x| if x.is_nan() { -8 } else { (x as i32).clamp(-8, 8) } as u32,
    );
}

#[test]
fn a_range_keeps_the_guards_that_it_reaches() {
    let scaled = |factor| format!("FADD.SAT R0, R0, -RZ; FMUL R0, R0, {factor};");
    check_edges(&(scaled("2147483648") + "F2I.S32.F32.TRUNC R0, R0;"), &["FMax"], |x| {
        (saturate(x) * 2147483648.0) as i32 as u32
    });
    check_edges(&(scaled("-4") + "F2I.U32.F32.TRUNC R0, R0;"), &["Select"], |_| 0);
    // Infinity times zero is NaN, which a bounded factor does not rule out.
    let product = "FADD.SAT R1, -R0, -RZ; FMUL R0, R0, R1; F2I.S32.F32.TRUNC R0, R0;";
    check_edges(product, &[], |x| (x * saturate(-x)) as i32 as u32);
}

#[test]
fn a_pixel_coordinate_needs_no_guards() {
    let program = ".stage fragment\n.input position.x\n.color 0 r\n\
        IPA.PASS R0, a[0x70], RZ; F2I.S32.F32.TRUNC R0, R0; I2F.F32.S32 R0, R0; EXIT;";
    let draw = Draw::new().stage(Stage::Fragment, program);
    let text = ir(&draw, &Profile::vulkan_full());
    assert!(!text.contains("FMax") && !text.contains("Select"), "{text}");
    for_each_profile(|profile| {
        let row: Vec<_> = draw.run(profile).color(0)[..4].iter().map(|pixel| pixel[0]).collect();
        assert_eq!(row, [0.0, 1.0, 2.0, 3.0]);
    });
}

#[test]
fn a_clamped_conversion_needs_no_select() {
    let check = |clamp: &str, expected: fn(i32) -> i32| {
        let body = format!("F2I.S32.F32.TRUNC R0, R0; {clamp}");
        check_edges(&body, &["Select"], |x| expected(x as i32) as u32);
    };
    check("IMNMX R0, R0, RZ, !PT;", |n| n.max(0));
    check("IMNMX R0, R0, 0x2, !PT; IMNMX R0, R0, 0xf, PT;", |n| n.clamp(2, 15));
    check("IMNMX R0, R0, 0xf, PT; IMNMX R0, R0, RZ, !PT;", |n| n.clamp(0, 15));
    let negative_floor = "F2I.S32.F32.TRUNC R0, R0; IMNMX R0, R0, -0x3, !PT;";
    check_edges(negative_floor, &[], |x| (x as i32).max(-3) as u32);
}

#[test]
fn a_coordinate_needs_no_test_for_overflow() {
    let texture = Texture::new(Dimension::D2, Format::R32Uint, [8, 1, 1]);
    let check = |adjust: &str, has_select: bool, coordinate: fn(i32) -> i32| {
        let body = format!(
            "F2I.S32.F32.TRUNC R0, R0; {adjust} MOV R1, RZ; TLD.LZ.CL R0, R0, 0x1, 2D, 0x1;"
        );
        let dispatch = Dispatch::lanes(&body, &EDGES.map(|edge| [edge.to_bits()]), 1).texture(
            1,
            texture,
            &[0u32, 1, 2, 3, 4, 5, 6, 7],
        );
        let text = ir(&dispatch, &Profile::vulkan_full());
        assert_eq!(text.contains("Select") || text.contains("UMin"), has_select, "{text}");
        let expected = EDGES.map(|x| coordinate(x as i32).clamp(0, 7) as u32);
        for_each_profile(|profile| assert_eq!(dispatch.run(profile), expected, "{body}"));
    };
    check("", false, |n| n);
    check("IMNMX R0, R0, RZ, !PT;", false, |n| n.max(0));
    check("IADD R2, R0, -0x2; IMNMX R0, R0, R2, PT;", false, |n| n.min(n.wrapping_sub(2)));
    // A sum that wraps tells the greatest word from those near it.
    check("IADD R0, R0, 0x1;", true, |n| n.wrapping_add(1));
}

#[test]
fn only_an_exact_product_is_fused() {
    // The comparison makes NaN's bits irrelevant.
    let ending = "FSET.NAN.AND R1, R0, R0, PT; LOP.OR R0, R0, R1;";
    let word = |x: f32| if x.is_nan() { u32::MAX } else { x.to_bits() };
    let check = |body: &str, absent, expected: fn(f32) -> f32| {
        check_edges(&format!("{body} {ending}"), &[absent], |x| word(expected(x)));
    };
    check("FADD R0, R0, R0; FADD R0, -R0, 3;", "FSub", |x| 3.0 - (x + x));
    check("FMUL R0, R0, 0.25; FADD R0, R0, -1;", "FMul", |x| x * 0.25 - 1.0);
    check("FMUL R0, R0, 3; FADD R0, R0, -1;", "Fma", |x| x * 3.0 - 1.0);
    // Here the product overflows, though the sum would not.
    check("FADD R0, R0, R0; FADD32I R0, R0, 0xff7fffff;", "Fma", |x| (x + x) + f32::MIN);
    check("FADD R0, R0, 0.75; FMUL R0, R0, 0.0625;", "FAdd", |x| (x + 0.75) * 0.0625);
    check("FADD R0, R0, -7.5; FMUL R0, R0, 0.5;", "FMul", |x| (x - 7.5) * 0.5);
    check("FADD R0, R0, 0.75; FMUL R0, R0, 0.375;", "Fma", |x| (x + 0.75) * 0.375);
    // Here a sum of zero takes the scale's sign.
    check("FADD R0, R0, 0.75; FMUL R0, R0, -0.5;", "Fma", |x| (x + 0.75) * -0.5);
    check("FADD R0, -R0, -RZ; FMUL R0, R0, 3;", "FNeg", |x| -x * 3.0);
}

#[test]
fn shifts_and_sums_become_one_product() {
    let body = "ISCADD R1, R0, -R0, 0x2; SHL R1, R1, 0x4; IMUL32I R0, R0, 0x30; IADD R0, R0, -R1;";
    let dispatch = Dispatch::lanes(body, &[[5]], 2);
    let text = ir(&dispatch, &Profile::vulkan_full());
    assert!(!text.contains("ISub"), "{text}");
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [0, 240]));
}

#[test]
fn a_choice_of_masks_becomes_logic() {
    for (choice, expected) in [("RZ, P0", [0, 0, 0, !0]), ("-0x1, !P0", [0, !0, !0, !0])] {
        let tests = "ISET.GT.AND R2, R0, RZ, PT; ISETP.GT.AND P0, PT, R1, RZ, PT;";
        let body = format!("{tests} SEL R0, R2, {choice};");
        let dispatch = Dispatch::lanes(&body, &[[0, 0], [0, 1], [1, 0], [1, 1]], 1);
        assert_eq!(ir(&dispatch, &Profile::vulkan_full()).matches("Select").count(), 1);
        for_each_profile(|profile| assert_eq!(dispatch.run(profile), expected));
    }
}

#[test]
fn a_mask_of_bits_shifted_away_is_zero() {
    let body = "SHL R1, R0, 0x10; LOP.AND R0, R1, 0xff; POPC R0, R0; LOP32I.AND R1, R1, 0x1ffff;";
    let dispatch = Dispatch::lanes(body, &[[u32::MAX]], 2);
    assert!(!ir(&dispatch, &Profile::vulkan_full()).contains("BitCount"));
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [0, 0x10000]));
}

#[test]
fn a_constant_is_not_tested_for_nan() {
    let dispatch = Dispatch::lanes("FSET.NAN.AND R0, R0, 1, PT;", &[bits([f32::NAN]), [0]], 1);
    assert_eq!(ir(&dispatch, &Profile::vulkan_full()).matches("IsNan").count(), 1);
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [u32::MAX, 0]));
}

#[test]
fn glsl_bundles_independent_operations() {
    let body = "FMUL R1, R0, c[0x2][0x0]; FMUL R2, R0, c[0x2][0x4]; FMUL R3, R0, c[0x2][0x8];
        FADD R1, -|R1|, 1; FADD R2, -|R2|, 2; FADD R3, -|R3|, 3;
        FMUL R0, R3, R1; FMUL R1, R0, R2; FMUL R2, R1, R3;";
    let dispatch = Dispatch::lanes(body, &[bits([2.0])], 3).constants(2, 0, &[1f32, -2.0, 4.0]);
    let text = glsl(&dispatch);
    assert!(text.contains(" * c2_f(0).xyz;") && text.contains("vec3(1.0, 2.0, 3.0) - v"), "{text}");
    // Each of the last three products needs the one before.
    assert_eq!(text.matches("\tvec").count() + text.matches("precise vec").count(), 3, "{text}");
    assert_eq!(dispatch.run(&bundling()), bits([5.0, -10.0, 50.0]));
}

#[test]
fn glsl_bundles_interleaved_chains_whichever_way_round_their_factors_are() {
    let body = "FMUL R1, R0, c[0x2][0x0]; MOV32I R4, 0x40400000; FFMA R1, R1, R4, R0;
        FMUL R2, R0, c[0x2][0x4]; MOV32I R4, 0x40a00000; FFMA R2, R4, R2, R0;
        FADD R3, R2, R1; FMUL R3, R3, c[0x2][0x8]; FSETP.GT.AND P0, PT, R3, RZ, PT; SEL R0, R1, R3, P0;";
    let dispatch = Dispatch::lanes(body, &[bits([2.0])], 3).constants(2, 0, &[1f32, -2.0, 4.0]);
    let text = glsl(&dispatch);
    assert!(text.contains("c2_f(0).xy;") && text.contains(" = fma2(v"), "{text}");
    assert!(text.contains("c2_f(0).z"), "{text}");
    assert_eq!(dispatch.run(&bundling()), bits([-40.0, 8.0, -18.0]));
}

#[test]
fn bundles_keep_game_shaders_right() {
    for name in ["pbr_basic", "skinned_toon", "gbuffer_static", "sky", "temporal_aa"] {
        assert_eq!(judge(&corpus_case(&format!("game/{name}")), &bundling()), Ok(()), "{name}");
    }
}

#[test]
fn glsl_declares_a_bank_as_floats_unless_it_holds_integers() {
    let body = "FMUL R0, R0, c[0x2][0x0]; FMUL R0, R0, c[0x3][0x0]; IADD R1, RZ, c[0x3][0x4];";
    let dispatch = Dispatch::lanes(body, &[bits([2.0])], 2).constants(2, 0, &[3f32]).constants(
        3,
        0,
        &[4f32.to_bits(), 1],
    );
    let text = glsl(&dispatch);
    assert!(text.contains("{ vec4 f[1]; } c2;") && text.contains("{ uvec4 u[1]; } c3;"), "{text}");
    for_each_profile(|profile| assert_eq!(dispatch.run(profile), [24f32.to_bits(), 1]));
}

#[test]
fn high_products_can_be_built_from_halves() {
    let mut profile = Profile::opengl();
    profile.workarounds.avoid_extended_products = true;
    let pairs = [[u32::MAX, u32::MAX], [1 << 31, 0xffff], [0x1234_ffff, 0xfedc_ba98], [0, 7]];
    let body = "IMUL.U32.U32.HI R2, R0, R1; IMUL.HI R1, R0, R1; MOV R0, R2;";
    let scene = Dispatch::lanes(body, &pairs, 2);
    let expected = pairs.map(|[a, b]| {
        let signed = i64::from(a as i32) * i64::from(b as i32);
        [((u64::from(a) * u64::from(b)) >> 32) as u32, (signed >> 32) as u32]
    });
    assert_eq!(scene.run(&profile), expected.concat());
    let shader = scene.translate(&profile).unwrap().remove(0);
    assert!(!str::from_utf8(shader.code.as_bytes()).unwrap().contains("Extended"));
}
