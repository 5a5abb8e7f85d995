//! The GLSL of the corpus: its validity on several hosts, its size, and the manual's example.

use std::fs;
use std::path::Path;
use std::process::Command;

use heaviside::{Bindings, Compiler, Feature, Features, Language, Profile, Shader};
use heaviside_tests::{corpus, corpus_case, corpus_folder, glslang_extension, validate};

fn translate(name: &str, profile: &Profile) -> Vec<Shader> {
    let translation =
        Compiler::new().translate(&corpus_case(name), profile, &mut Bindings::default());
    translation.unwrap_or_else(|error| panic!("{name}: {error}")).shaders
}

/// Every `step`th case, but for the huge ones, which repeat what the others do.
fn cases(step: usize) -> impl Iterator<Item = String> {
    corpus().into_iter().filter(|name| !name.starts_with("scale/")).step_by(step)
}

/// glslang takes most of its time to start, so one process checks everything.
fn validate_together(cases: impl Iterator<Item = String>, profile: &Profile) {
    let folder = tempfile::tempdir().unwrap();
    let mut validator = Command::new("glslangValidator");
    for name in cases {
        for shader in translate(&name, profile) {
            let stage = glslang_extension(shader.resources.stage);
            let file = format!("{}.{stage}", name.replace('/', "-"));
            fs::write(folder.path().join(&file), shader.code.as_bytes()).unwrap();
            validator.arg(file);
        }
    }
    let output = validator.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn core_opengl_is_valid() {
    validate_together(cases(1), &Profile::opengl());
}

#[test]
fn opengl_with_extensions_is_valid() {
    let opengl = Profile::opengl();
    let features = opengl.features.union(&Features::from_iter([
        Feature::DescriptorAliasing,
        Feature::Int64,
        Feature::Float16,
        Feature::Demote,
        Feature::Interlock,
        Feature::TypelessImageLoads,
        Feature::VertexLayerAndViewport,
        Feature::SubgroupBallot,
        Feature::SubgroupShuffle,
        Feature::SubgroupQuad,
        Feature::SubgroupsInFragment,
        Feature::Clock,
    ]));
    validate_together(cases(3), &opengl.with_features(features).with_debug_names(true));
}

#[test]
fn vulkan_glsl_is_valid() {
    let profile = Profile::vulkan_full().with_language(Language::Glsl);
    for name in cases(40) {
        validate(&translate(&name, &profile), &profile)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn the_text_is_shorter_than_yuzus() {
    const YUZU_BYTES: usize = 1_131_486;
    let peers = fs::read_to_string(corpus_folder("peers.csv")).unwrap();
    let measured = peers.lines().filter(|row| row.starts_with("game,") && !row.ends_with(','));
    let names: Vec<_> =
        measured.map(|row| format!("game/{}", row.split(',').nth(1).unwrap())).collect();
    let shaders = names.iter().flat_map(|name| translate(name, &Profile::opengl()));
    let bytes: usize = shaders.map(|shader| shader.code.as_bytes().len()).sum();
    assert_eq!(names.len(), 43);
    assert!(bytes < YUZU_BYTES * 6 / 10, "{bytes} bytes");
}

#[test]
fn the_manual_shows_the_real_output() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/glsl.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, _) = page.rsplit_once("```glsl").unwrap();
    let shader = translate("game/pbr_basic", &Profile::opengl()).pop().unwrap();
    let fresh =
        format!("{before}```glsl\n{}```\n", str::from_utf8(shader.code.as_bytes()).unwrap());
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        fs::write(path, fresh).unwrap();
    } else {
        let is_current = page.lines().eq(fresh.lines());
        assert!(is_current, "docs/glsl.md is stale: run this test with INSTA_UPDATE=always");
    }
}
