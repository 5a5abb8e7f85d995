//! The example's second boot, on any profile, translates nothing while it draws.

#[macro_use(test)]
extern crate heaviside_tests;

use std::process::Command;

use heaviside_tests::{main, needs_drivers};

const CASES: [&str; 4] = ["pbr_basic", "sky", "particles", "compute_blur"];

#[test]
fn it_starts_warm_and_its_pictures_match() {
    needs_drivers();
    let folder = tempfile::tempdir().unwrap();
    let play = |profile| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside-example"));
        command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/corpus/game"));
        let output =
            command.arg(profile).arg(folder.path().join("game.hvcache")).args(CASES).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let report = |warmed, new| {
        format!(
            "{warmed} pipelines warmed up\n4 draws are right\n\
             {new} translations and {new} new pipelines during the draws\n"
        )
    };
    assert_eq!(play("vulkan"), report(0, 4));
    for profile in ["vulkan", "vulkan-minimal", "opengl", "opengl-spirv"] {
        assert_eq!(play(profile), report(4, 0), "{profile}");
    }
}
