//! The corpus's cases that have a geometry stage or transform feedback.

use heaviside::{ErrorKind, Feature, Guest, ProgramKind};
use heaviside_dumps::Case;
use heaviside_replay::{Linking, Setup};
use heaviside_tests::{corpus, corpus_case, judge};

use super::*;

fn cases(is_tessellated: bool) -> Vec<(String, Case)> {
    let cases = corpus().into_iter().map(|name| (name.clone(), corpus_case(&name)));
    let cases = Vec::from_iter(cases.filter(|(_, case)| {
        let has = |program| case.program_address(program).is_some();
        (has(ProgramKind::Geometry) || !case.state().transform_feedback.is_empty())
            && has(ProgramKind::TessEval) == is_tessellated
    }));
    assert!(!cases.is_empty());
    cases
}

fn assert_right(profile: Profile) {
    let profile = without_stages(profile);
    let wrong = |(name, case)| Some(format!("{name}: {}", judge(&case, &profile).err()?));
    let wrong = Vec::from_iter(cases(false).into_iter().filter_map(wrong));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn on_vulkan() {
    assert_right(Profile::vulkan());
}

#[test]
fn on_a_phone() {
    assert_right(Profile::vulkan_minimal());
}

#[test]
fn on_opengl() {
    assert_right(Profile::opengl());
}

#[test]
fn after_tessellation_they_are_refused_by_name() {
    let profile = without_stages(Profile::vulkan_full()).with_optimize(false);
    for (name, case) in cases(true) {
        let setup = Setup { case: &case, profile, linking: Linking::Together };
        let error = setup.translate(&mut Default::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::MissingFeature(Feature::Geometry), "{name}");
    }
}
