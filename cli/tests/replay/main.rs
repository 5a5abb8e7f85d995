//! `heaviside run`, `compare` and `profile detect`, on the system's drivers.

#[macro_use(test)]
extern crate heaviside_tests;

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod report;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use heaviside_tests::{main, needs_drivers};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// Text that would do something if it reached a page or a terminal as it is.
const MARKUP: &str = "<img src=x onerror=\"document.title='ran'\">&amp;";

fn corpus(case: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/corpus").join(case)
}

/// The exit status, the standard output and the standard error of the command, run in a folder.
fn heaviside(folder: &TempDir, arguments: &[&str], cases: &[PathBuf]) -> (i32, String, String) {
    needs_drivers();
    let mut command = Command::new(env!("CARGO_BIN_EXE_heaviside"));
    let (name, options) = arguments.split_first().unwrap();
    let output = command.current_dir(folder).arg(name).args(cases).args(options).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    (output.status.code().unwrap(), out, errors)
}

/// A copy of a case of the corpus, with a change to its description.
fn changed(
    folder: &TempDir,
    name: &str,
    original: &str,
    change: impl FnOnce(&mut Value),
) -> PathBuf {
    let case = folder.path().join(name);
    fs::create_dir(&case).unwrap();
    for file in fs::read_dir(corpus(original)).unwrap().map(Result::unwrap) {
        fs::write(case.join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    let mut description = read_json(&case.join("case.json"));
    change(&mut description);
    fs::write(case.join("case.json"), description.to_string()).unwrap();
    name.into()
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// A case that expects nothing, and whose pixel (5, 2) reads the 16 bytes before a storage buffer.
/// They are bound only where the host's alignment makes the range start earlier.
fn planted(folder: &TempDir, name: &str) -> PathBuf {
    let fragment = ".stage fragment; .input position.xy; .color 0 rgba
        IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ
        FSETP.EQ.AND P0, PT, R4, 5.5, PT; FSETP.EQ.AND P0, PT, R5, 2.5, P0
        SEL R6, RZ, -0x10, !P0
        IADD R6.CC, R6, c[0][0]; IADD.X R7, RZ, c[0][4]; LDG.E.128 R0, [R6]; EXIT";
    let case = changed(folder, name, "smoke/textured_triangle", |case| {
        *case = json!({
            "format": 1,
            "about": format!("{MARKUP}\u{1b}[2J"),
            "stages": [
                {"stage": "vertex", "file": "vertex.dksh"},
                {"stage": "fragment", "file": "fragment.s", "constant_buffers": {"0": [0, 16]}},
            ],
            "memory": [{"address": "0x100000000", "data": [16, 144]}],
            "draw": {"topology": "triangles", "vertex_count": 3, "size": [8, 4, 1], "color_targets": ["rgba32_float"]},
        });
    });
    let descriptor = [0x80u32, 1, 16, 0].map(u32::to_le_bytes);
    let data = [descriptor.as_flattened(), &0.5f32.to_le_bytes().repeat(36)].concat();
    fs::write(folder.path().join(name).join("data.bin"), data).unwrap();
    fs::write(folder.path().join(name).join("fragment.s"), fragment).unwrap();
    fs::write(folder.path().join("coarse.toml"), "limits.storage_alignment = 256").unwrap();
    case
}

fn pixels(png: &Path) -> (u32, u32, Vec<u8>) {
    let file = std::io::Cursor::new(fs::read(png).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    (frame.width, frame.height, bytes)
}

#[test]
fn run_says_where_a_case_is_wrong_and_goes_on() {
    let folder = tempdir().unwrap();
    let cases = [
        changed(&folder, "short", "smoke/compute_collatz", |case| {
            case["dispatch"]["groups"][0] = 1.into()
        }),
        changed(&folder, "misspelt", "smoke/compute_collatz", |case| case["dispach"] = 1.into()),
        "absent".into(),
        changed(&folder, "good", "smoke/compute_collatz", |_| ()),
    ];
    let (status, out, _) = heaviside(&folder, &["run", "--out", "out"], &cases);
    let lines: Vec<_> = out.lines().collect();
    assert_eq!((status, lines.len()), (1, 4), "{out}");
    assert!(
        lines[0].starts_with("short: wrong: memory1: 32 of 64 differ; [32] at byte 0x80 is "),
        "{out}"
    );
    assert!(lines[1].starts_with("misspelt: failed: case.json: unknown field `dispach`"), "{out}");
    assert!(lines[2].starts_with("absent: failed: "), "{out}");
    assert_eq!(lines[3], "good: right");
    let [short, good] = ["short", "good"]
        .map(|it| fs::read(folder.path().join("out").join(it).join("memory1.bin")).unwrap());
    assert!(short[..128] == good[..128] && short[128..] != good[128..]);
}

#[test]
fn run_draws_pictures_upright() {
    let folder = tempdir().unwrap();
    let case = planted(&folder, "planted");
    assert_eq!(heaviside(&folder, &["run", "--out", "out", "--validate"], &[case]).0, 0);
    let mut grey = vec![128; 8 * 4 * 3];
    grey[(8 + 5) * 3..][..3].fill(0);
    assert_eq!(pixels(&folder.path().join("out/planted/color0.png")), (8, 4, grey));
}

#[test]
fn a_case_can_change_its_pipeline_state() {
    let folder = tempdir().unwrap();
    let with = |name, state| {
        changed(&folder, name, "smoke/textured_triangle", |case| case["state"] = state)
    };
    let cases = [
        with("hidden", json!({"alpha_test": "never"})),
        with("misspelt", json!({"alpha_tset": "never"})),
    ];
    let (_, out, _) = heaviside(&folder, &["run", "--out", "out"], &cases);
    assert_eq!(fs::read(folder.path().join("out/hidden/color0.bin")).unwrap(), [0; 4096]);
    assert!(
        out.contains("misspelt: failed: unknown key `alpha_tset`; did you mean `alpha_test`?"),
        "{out}"
    );
}

#[test]
fn a_hang_costs_one_case() {
    let folder = tempdir().unwrap();
    let endless = |case: &mut Value| case["dispatch"]["groups"] = json!([65535, 65535, 1]);
    let cases = [
        changed(&folder, "endless", "smoke/compute_collatz", endless),
        corpus("smoke/compute_collatz"),
    ];
    let arguments = ["compare", "--profile", "vulkan", "--timeout", "3", "--jobs", "1", "--json"];
    let (status, out, _) = heaviside(&folder, &arguments, &cases);
    let matrix: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(status, 1);
    assert_eq!(matrix["cases"][0]["results"][0]["error"], "the driver hung: no answer in 3s");
    assert_eq!(matrix["cases"][1]["results"][0]["verdict"], "right");
}

#[test]
fn compare_defaults_to_the_reference_profiles() {
    let folder = tempdir().unwrap();
    let case = changed(&folder, "triangle", "smoke/textured_triangle", |_| ());
    let table = "vulkan   vulkan-minimal  opengl   opengl-spirv  case\n\
                 right    right           right    right         triangle\n\n\
                 1 of 1 cases pass on every profile\n";
    assert_eq!(heaviside(&folder, &["compare"], &[case]), (0, table.into(), String::new()));
}

#[test]
fn compare_finds_a_planted_difference() {
    let folder = tempdir().unwrap();
    let case = [planted(&folder, "planted")];
    let arguments =
        ["compare", "-p", "vulkan", "-p", "coarse.toml", "--json", "a.json", "--junit", "ci/a.xml"];
    let (status, out, _) = heaviside(&folder, &arguments, &case);
    let complaint = "against vulkan: color0: 4 of 128 differ; [84] at (5, 2).r is 0.5, want 0.0";
    assert_eq!(status, 1);
    assert!(out.contains("same     differs      planted\n"), "{out}");
    assert!(out.contains(&format!("planted on coarse.toml: {complaint}\n")), "{out}");

    let matrix = read_json(&folder.path().join("a.json"));
    let last = json!({"index": 87, "place": "(5, 2).a", "got": "0.5", "want": "0.0"});
    assert_eq!(matrix["cases"][0]["results"][1]["findings"][0]["first"][3], last);
    let junit = fs::read_to_string(folder.path().join("ci/a.xml")).unwrap();
    assert!(
        junit.contains(r#"<testsuite name="vulkan" tests="1" failures="0" errors="0">"#),
        "{junit}"
    );
    assert!(
        junit.contains(&format!(r#"<failure type="differs" message="{complaint}">"#)),
        "{junit}"
    );

    let tolerant = ["compare", "-p", "vulkan", "-p", "coarse.toml", "--tolerance", "0.5"];
    assert_eq!(heaviside(&folder, &tolerant, &case).0, 0);
}

#[test]
fn compare_times_each_profile_and_the_source() {
    let folder = tempdir().unwrap();
    let cases =
        ["triangle", "stale"].map(|name| changed(&folder, name, "smoke/textured_triangle", |_| ()));
    let stale = "#version 450\nout vec4 color;\nvoid main() { color = vec4(9.0); }";
    fs::write(folder.path().join("stale/fragment.glsl"), stale).unwrap();
    let arguments = ["compare", "-p", "vulkan", "-p", "opengl", "--time", "--json", "a.json"];
    let (status, out, _) = heaviside(&folder, &arguments, &cases);
    assert_eq!(status, 0, "{out}");
    assert!(out.contains("   vulkan     opengl     source  GPU time in ms\n"), "{out}");
    assert!(out.contains("stale: source was not timed: its result is wrong: color0: "), "{out}");

    let case = &read_json(&folder.path().join("a.json"))["cases"][0];
    for times in [&case["results"][0]["times"], &case["results"][1]["times"], &case["source_times"]]
    {
        assert!(
            ["compile_ms", "gpu_ms"].iter().all(|key| times[key].as_f64() > Some(0.0)),
            "{case}"
        );
    }
}

#[test]
fn a_detected_profile_reads_back() {
    let folder = tempdir().unwrap();
    for api in ["vulkan", "opengl"] {
        let (status, profile, _) = heaviside(&folder, &["profile", "detect", "--api", api], &[]);
        assert!(status == 0 && profile.contains(&format!("api = \"{api}\"")), "{profile}");
        fs::write(folder.path().join("device.toml"), profile).unwrap();
        let (status, out, _) = heaviside(
            &folder,
            &["run", "--profile", "device.toml", "--validate"],
            &[corpus("smoke")],
        );
        assert_eq!((status, out.matches(": right\n").count()), (0, 2), "{out}");
    }
}

#[test]
fn wrong_usage_is_told_before_anything_runs() {
    let (folder, cases) = (tempdir().unwrap(), [corpus("smoke")]);
    for (arguments, status, cause) in [
        (&["compare", "--json", "--junit"][..], 2, "only one of"),
        (&["compare", "--report", "."], 2, "is a folder"),
        (&["compare", "--profile", "vulcan"], 2, "unknown profile `vulcan`"),
        (&["compare", "--time", "--jobs", "2"], 2, "cannot be used with"),
        (&["compare", "--time", "--device", "interpreter"], 2, "needs a driver"),
        (&["run", "--timeout=-1"], 2, "--timeout"),
        (&["run", "--device", "abacus"], 1, "no device is called `abacus`"),
    ] {
        let outcome = heaviside(&folder, arguments, &cases);
        assert!(
            outcome.0 == status && outcome.1.is_empty() && outcome.2.contains(cause),
            "{outcome:?}"
        );
    }
}
