//! `heaviside profile`. The first release wrote `profiles-0.1.0/`, which must never be written again.

#[macro_use(test)]
extern crate heaviside_tests;

use std::fs;
use std::path::Path;
use std::process::Command;

use heaviside::{Feature, Flag, Profile};
use heaviside_tests::{main, needs_drivers};
use toml::Table;

fn show(file: &Path) -> String {
    succeeds(&["profile", "show", file.to_str().unwrap()])
}

/// The features that the first release took every host to have, and so had no flag for.
const ONCE_ASSUMED: &[Feature] = &[
    Feature::QuadDivergentLod,
    Feature::VertexStores,
    Feature::InterpolationFunctions,
    Feature::TessellationLinesAndPoints,
];

#[test]
fn files_of_the_first_release_keep_their_meaning() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/profiles-0.1.0");
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let written: Table = fs::read_to_string(&file).unwrap().parse().unwrap();
        let shown = show(&file);
        let (read, profile): (Table, Profile) =
            (shown.parse().unwrap(), toml::from_str(&shown).unwrap());
        let was_set = |key: &str| {
            ["features", "workarounds"]
                .iter()
                .any(|&table| written[table].get(key) == Some(&true.into()))
        };
        for flag in Flag::all() {
            let is_meant = was_set(&flag.to_string())
                || Flag::retired().any(|(_, key, heir)| heir == Some(flag) && was_set(key))
                || ONCE_ASSUMED.iter().any(|&feature| flag == feature);
            assert_eq!(profile[flag], is_meant, "{flag} of {file:?}");
        }
        for (key, value) in written["limits"].as_table().unwrap() {
            assert_eq!(&read["limits"][key], value, "{key} of {file:?}");
        }
        for (key, value) in written.iter().filter(|(_, value)| !value.is_table()) {
            assert_eq!(&read[key], value, "{key} of {file:?}");
        }
    }
}

#[test]
fn changes_to_a_preset_may_name_every_flag_of_the_first_release() {
    let first: Table = include_str!("profiles-0.1.0/nvidia-opengl.toml").parse().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("changes.toml");
    let keys = first["workarounds"].as_table().unwrap().keys();
    let changes = String::from_iter(keys.map(|key| format!("workarounds.{key} = true\n")));
    fs::write(&file, format!("base = \"vulkan-minimal\"\n{changes}")).unwrap();
    let profile: Profile = toml::from_str(&show(&file)).unwrap();
    assert!(profile.workarounds.omit_fences);
    assert!(Flag::retired().filter_map(|(_, _, heir)| heir).all(|heir| profile[heir]));
}

fn succeeds(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_heaviside")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_json_of_vulkaninfo_gives_the_profile_that_the_device_does() {
    needs_drivers();
    let folder = tempfile::tempdir().unwrap();
    let mut vulkaninfo = Command::new("vulkaninfo");
    vulkaninfo.arg("--json").current_dir(&folder).output().expect("`scripts/test` installs it");
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let from_file = succeeds(&["profile", "detect", "--from", file.to_str().unwrap()]);
    let name = from_file["# ".len()..].split(',').next().unwrap();
    assert_eq!(from_file, succeeds(&["profile", "detect", "--device", name]));
}

#[test]
fn a_profile_as_given_runs_unchanged_or_not_at_all() {
    needs_drivers();
    let case = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/corpus/warp/ballot_partial_warp");
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("device.toml");
    fs::write(&file, succeeds(&["profile", "detect"])).unwrap();
    let run = ["run", case, "--profile", file.to_str().unwrap()];
    assert!(succeeds(&[&run[..], &["--as-given"]].concat()).contains("right"));

    let too_wide =
        [&run[..], &["--set", "min_subgroup_size=128", "--set", "max_subgroup_size=128"]].concat();
    assert!(succeeds(&too_wide).contains("right"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside"));
    let output = command.args(too_wide).arg("--as-given").output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(error.contains("the device lacks `min_subgroup_size` of 128 (it has "), "{error}");
}
