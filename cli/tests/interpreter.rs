//! `heaviside run` and `compare` on the interpreter, where no driver can be loaded.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit status and all that the command prints, run in the corpus.
fn heaviside(arguments: &str) -> (i32, String) {
    heaviside_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus"), arguments)
}

fn heaviside_in(folder: &Path, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside"));
    command.env("VK_DRIVER_FILES", "none").env("__EGL_VENDOR_LIBRARY_FILENAMES", "none");
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[test]
fn every_kind_of_profile_runs_as_it_is_given() {
    for profile in ["vulkan", "vulkan-minimal", "opengl", "adreno"] {
        let (status, text) =
            heaviside(&format!("run warp/ballot --device interpreter -p {profile}"));
        assert_eq!((status, text.trim()), (0, "warp/ballot: right"), "{profile}");
    }
}

#[test]
fn a_wrong_expectation_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus/warp/ballot");
    for file in fs::read_dir(original).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let file = folder.path().join("case.json");
    let mut case: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    case["dispatch"]["groups"][0] = 0.into();
    fs::write(file, case.to_string()).unwrap();
    let (status, text) = heaviside_in(folder.path(), "run . --device interpreter");
    assert!(status == 1 && text.contains("wrong: memory"), "{text}");
}

#[test]
fn what_it_cannot_run_is_named() {
    for (arguments, cause) in [
        ("run smoke/textured_triangle", "lacks graphics stages"),
        ("run images/2d_load_store", "lacks textures and images"),
        ("run cuda/mandelbrot --timeout 0.0001", "did not end within 5000 steps"),
        ("run cuda/copy --set limits.min_subgroup_size=12", "a power of two of lanes"),
        ("profile detect", "no profile of its own"),
    ] {
        let (status, text) = heaviside(&format!("{arguments} --device interpreter"));
        assert!(status != 0 && text.contains(cause), "{arguments}: {text}");
    }
}

#[test]
fn compare_shows_it_beside_a_driver() {
    let (_, text) = heaviside("compare warp/vote -p vulkan --interpret mali");
    let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace())));
    assert_eq!(lines[0], ["vulkan", "interpreter:mali", "case"]);
    assert_eq!(lines[1], ["failed", "right", "warp/vote"]);
}
