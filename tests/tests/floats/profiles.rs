//! Each profile setting that bears on floats changes the output, and not the result.

use heaviside::{Code, Feature, Features, Profile, ResourceTable, Workaround, Workarounds};
use heaviside_ir::Denormals;
use heaviside_tests::Dispatch;

use crate::{NAN, SIGN, check_on, f, h};

fn translate(body: &str, profile: &Profile) -> (Code, ResourceTable) {
    let shader = Dispatch::lanes(body, &[[0; 4]], 2).translate(profile).unwrap().remove(0);
    (shader.code, shader.resources)
}

/// A host with every feature, which no test needs to run on.
fn ideal(exact_floats: bool) -> Profile {
    Profile::vulkan_full().with_features(Features::ALL).with_exact_floats(exact_floats)
}

/// Checks that `body` needs a fallback exactly when the feature is missing, and gives `result` then.
#[track_caller]
fn check_fallback(
    mut profile: Profile,
    feature: Feature,
    body: &str,
    (row, result): ([u32; 4], u32),
) {
    let (with, table) = translate(body, &profile);
    assert!(table.fallbacks.is_empty(), "{:?}", table.fallbacks);
    profile.features[feature] = false;
    let (without, table) = translate(body, &profile);
    assert_ne!(with, without);
    assert_eq!(table.fallbacks, [feature]);
    assert!(!table.features[feature], "the output still uses {feature}");
    check_on(&profile, body, &[(row, result)]);
}

#[test]
fn missing_types() {
    let row = [0, 1 << 30, 4, 1 << 30];
    check_fallback(ideal(false), Feature::Float64, "DADD R0, R0, R2; DADD R0, R0, R2;", (row, 4));
    check_fallback(ideal(false), Feature::Int64, "I2F.F32.U64 R0, R0;", (row, f(2f32.powi(62))));
    let (body, row) = ("HMUL2 R0, R0, R0;", [h(3.0, -0.5); 4]);
    check_fallback(ideal(false), Feature::Float16, body, (row, h(9.0, 0.25)));
}

#[test]
fn narrowing_without_a_rounding_control() {
    let (body, row) = ("F2F.F16.F32 R0, R0;", [f(2051.0); 4]);
    check_fallback(ideal(false), Feature::RoundToNearest, body, (row, h(2052.0, 0.0)));
}

#[test]
fn exact_floats_emulate_only_what_is_missing() {
    let (exact, sum) = (ideal(true), ([3, 0, 4, 0], 7));
    check_fallback(exact, Feature::PreserveFloat16Denormals, "HADD2 R0, R0, R2;", sum);
    check_fallback(exact, Feature::PreserveFloat32Denormals, "FADD R0, R0, R2;", sum);
    check_fallback(exact, Feature::PreserveFloat64Denormals, "DADD R0, R0, R2;", sum);
    check_fallback(
        exact,
        Feature::PreserveFloatSpecials,
        "FADD R0, R0, -R1;",
        ([SIGN, 0, 0, 0], SIGN),
    );
    check_fallback(exact, Feature::RoundToNearest, "FADD R0, R0, R2;", sum);
    let row = [f(4097.0), f(-16_785_408.0), 0, 0];
    check_fallback(exact, Feature::FusedMultiplyAdd, "FFMA R0, R0, R0, R1;", (row, f(1.0)));
}

#[test]
fn fallbacks_do_not_rest_on_the_optimiser() {
    let body = "HMUL2.FMZ.SAT R0, R0, -1, 0.5; HADD2.F32 R0, R0, -RZ; F2F.F64.F32 R2, R0;
        DMNMX R2, R2, 0.25, !PT; DFMA.RM R2, R2, R2, R2; DMUL R2, R2, 16; F2I.S64.F64 R0, R2;";
    for exact_floats in [false, true] {
        let profile =
            Profile::vulkan_minimal().with_optimize(false).with_exact_floats(exact_floats);
        check_on(&profile, body, &[([h(1.0, 1.0)], 12), ([h(-1.0, 0.0)], 5)]);
    }
}

#[test]
fn flushing_is_asked_for_whenever_the_program_flushes() {
    let mode = |body, profile: Profile| translate(body, &profile).1.modes.float32.denormals;
    let flushing = "FMUL R0, R0, R1; FSET.LT.AND R0, R0, R2, PT; FADD.FTZ R0, R0, R3;";
    let keeping = "FMUL R0, R0, R1; MUFU.RCP R0, R0; FMUL R0, R0, R2;";
    for body in ["MUFU.RCP R0, R0;", "F2I.FTZ.S32.F32.CEIL R0, R0;"] {
        assert_eq!(mode(body, ideal(false)), Denormals::Flush);
    }
    assert_eq!(mode(flushing, ideal(false)), Denormals::Flush);
    assert_eq!(mode(keeping, ideal(false)), Denormals::Preserve);
    assert_eq!(mode(flushing, ideal(true)), Denormals::Preserve);
    let mut profile = ideal(false);
    profile.features.flush_float32_denormals = false;
    assert_eq!(mode(flushing, profile), Denormals::Unspecified);
    assert_eq!(translate("IADD R0, R0, R1;", &profile).1.modes.float32, Default::default());
}

#[track_caller]
fn check_workaround(workarounds: Workarounds, body: &str, rows: &[([u32; 1], u32)]) {
    for preset in [Profile::vulkan_full(), Profile::opengl()] {
        let plain = preset.with_workarounds(Workarounds::default());
        let profile = plain.with_workarounds(workarounds);
        let plain = plain.with_workarounds(Workarounds::default());
        assert_ne!(translate(body, &plain).0, translate(body, &profile).0);
        check_on(&profile, body, rows);
    }
}

#[test]
fn avoid_clamp() {
    let workarounds = Workarounds::from_iter([Workaround::AvoidClamp]);
    let rows = [([NAN], 0), ([f(3.0)], f(1.0)), ([f(-3.0)], 0), ([f(0.5)], f(0.5))];
    check_workaround(workarounds, "F2F.F32.F32.SAT R0, R0;", &rows);
    check_workaround(workarounds, "HMUL2.SAT R0, R0, R0;", &[([h(2.0, 0.5)], h(1.0, 0.25))]);
}

#[test]
fn avoid_negation() {
    let workarounds = Workarounds::from_iter([Workaround::AvoidNegation]);
    let rows = [([0], SIGN), ([SIGN], 0), ([f(3.0)], f(-3.0))];
    check_workaround(workarounds, "F2F.F32.F32 R0, -R0;", &rows);
}

#[test]
fn avoid_double_rounding() {
    let workarounds = Workarounds::from_iter([Workaround::AvoidDoubleRounding]);
    let body = "F2F.F64.F32 R0, R0; DADD R0, R0, 0.5; F2F.F64.F64.TRUNC R2, R0;
        F2F.F64.F64.ROUND R0, R0; DADD R0, R0, -R2; F2F.F32.F64 R0, R0;";
    let rows = [([f(1.0)], f(1.0)), ([f(2.0)], 0), ([f(-4.0)], f(-1.0)), ([f(-4e9)], f(-1.0))];
    check_workaround(workarounds, body, &rows);
}
