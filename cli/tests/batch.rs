//! `heaviside compile` and the commands that print, on folders as people have them.

mod common;

use std::fs;

use common::*;
use serde_json::{Value, json};

#[test]
fn a_folder_is_mirrored_and_a_bad_file_costs_only_itself() {
    let folder = Folder::with(&[
        ("in/a.asm", RED),
        ("in/deep/é b.ASM", RED),
        ("in/bad.asm", "NOPE"),
        ("in/README.md", "# Shaders\nMine."),
        ("in/.DS_Store", "\0\0\0\x01Bud1"),
    ]);
    let [summary, errors] = folder.expect(1, "compile in --out out --json");
    let summary: Value = serde_json::from_str(&summary).unwrap();
    let counts = ["succeeded", "duplicates", "failed", "passed_over"].map(|key| &summary[key]);
    assert_eq!(json!(counts), json!([2, 1, 1, 2]));
    assert_eq!(summary["failures"]["a text file does not parse"]["count"], 1);
    assert!(errors.contains("bad.asm: line 1"), "{errors}");
    let stage_files = |name| ["json", "spv"].map(|it| format!("in/{name}/fragment.{it}"));
    assert_eq!(folder.files("out"), ["a.asm", "deep/é b.ASM"].map(stage_files).concat());
    assert_eq!(
        folder.read("out/in/a.asm/fragment.spv"),
        folder.read("out/in/deep/é b.ASM/fragment.spv")
    );
}

#[test]
fn inputs_with_equal_names_do_not_overwrite_each_other_or_themselves() {
    let folder = Folder::with(&[("a/x", RED), ("b/x", RED), ("x-2", RED)]);
    folder.expect(0, "compile a/x b/x x-2 --out .");
    for results in ["x", "x-3", "x-2.out"] {
        assert_eq!(folder.files(results), ["fragment.json", "fragment.spv"]);
    }
}

#[test]
fn a_case_gives_files_named_by_stage_in_the_profiles_language() {
    let folder = Folder::with(&[("host.toml", "base = 'opengl'\n[features]\nfloat64 = false")]);
    folder.expect(0, "compile @/corpus/smoke/textured_triangle --profile host.toml --out out");
    let files = ["fragment.glsl", "fragment.json", "vertex.glsl", "vertex.json"];
    assert_eq!(folder.files("out/textured_triangle"), files);
}

#[test]
fn any_file_of_a_set_names_the_set_once() {
    let folder = Folder::with(&[]);
    let cache = "@/dumps/ryujinx/cache";
    let [summary, _] =
        folder.expect(0, &format!("compile {cache}/guest.data {cache}/shared.toc -o out"));
    assert!(summary.starts_with("12 compiled"), "{summary}");
}

#[test]
fn assumptions_are_listed_until_an_option_replaces_them() {
    let folder = Folder::with(&[("k.asm", "S2R R0, SR_TID.X ; EXIT ;")]);
    let mentions = |name| String::from_utf8(folder.read(name)).unwrap().contains("64 by 1 by 1");
    folder.expect(0, "compile k.asm -p opengl -o out");
    assert!(mentions("out/k.asm/compute.json") && mentions("out/k.asm/compute.glsl"));
    let [info, _] = folder.expect(0, "info k.asm --state workgroup_size=[2,3,4]");
    assert!(info.contains("2 by 3 by 4") && !info.contains("assumed"), "{info}");
}

#[test]
fn a_missing_jump_table_names_the_option_that_gives_it() {
    let switch = "S2R R0, SR_TID.X; IMNMX.U32 R0, R0, 0x0, PT; SHL R0, R0, 0x2
                  LDC R0, c[0x1][R0]; BRX R0 -0x38; EXIT";
    let folder = Folder::with(&[("k.asm", switch), ("table", "\x38\0\0\0")]);
    let [_, errors] = folder.expect(1, "compile k.asm -o out");
    assert!(
        ["k.asm", "0x0030", "BRX", "--constants 1=FILE"].iter().all(|it| errors.contains(it)),
        "{errors}"
    );
    folder.expect(0, "compile k.asm -o out --constants 1=table");
}

#[test]
fn settings_are_found_at_every_depth_and_when_the_shell_names_them() {
    let (code, sizes) = ("S2R R0, SR_TID.X ; EXIT ;", "workgroup_size = [2, 3, 4]");
    let folder = Folder::with(&[
        ("in/a/a/k.asm", code),
        ("in/a/k.TOML", sizes),
        ("in/a/k.asm", code),
        ("in/b/k.asm", code),
        ("in/k.asm", code),
    ]);
    let takes_settings = |paths: &str| -> Vec<_> {
        let [info, _] = folder.expect(0, &format!("info {paths}"));
        info.lines().filter(|it| it.contains("compute:")).map(|it| it.contains("2 by 3")).collect()
    };
    assert_eq!(takes_settings("in"), [false, true, false, false]);
    assert_eq!(takes_settings("in/a/k.TOML"), [true]);
    assert_eq!(takes_settings("in/a/k.TOML in/a/k.asm in/k.asm"), [true, false]);
}

#[test]
fn wrong_usage_is_status_2_and_a_missing_input_is_status_1() {
    let folder = Folder::with(&[("a.asm", RED), ("README", "Mine.")]);
    let [_, errors] = folder.expect(2, "compile a.asm -o out --set flaot64=false");
    assert!(errors.contains("did you mean `features.float64`"), "{errors}");
    for options in ["--profile vulcan", "--state stge=vertex", "--set int64=7", "--format zip"] {
        folder.expect(2, &format!("compile a.asm -o out {options}"));
    }
    folder.expect(1, "compile absent -o out");
    folder.expect(1, "compile README -o out");
}

#[test]
fn a_shown_profile_reads_back_the_same() {
    let [shown, _] =
        Folder::with(&[]).expect(0, "profile show vulkan-minimal --set limits.images=3");
    assert!(shown.contains("images = 3"));
    assert_eq!(Folder::with(&[("p.toml", &shown)]).expect(0, "profile show p.toml")[0], shown);
}

#[test]
fn a_full_listing_assembles_to_the_same_bytes() {
    let dump = "@/dumps/ryujinx/Full/Shader0005.bin";
    let folder = Folder::with(&[]);
    let [listing, _] = folder.expect(0, &format!("disasm {dump} --header --scheduling --labels"));
    fs::write(folder.0.path().join("x.asm"), listing).unwrap();
    folder.expect(0, "asm x.asm");
    let original = fs::read(dump.replace('@', concat!(env!("CARGO_MANIFEST_DIR"), "/../tests")));
    assert!(folder.read("x.bin").starts_with(&original.unwrap()));
}

#[test]
fn the_printing_commands_take_any_input() {
    let folder = Folder::with(&[("a,b.asm", RED)]);
    let [table, _] = folder.expect(0, "bench a,b.asm --repeat 2");
    assert!(table.starts_with("case,nanoseconds,bytes\n\"a,b.asm\","), "{table}");
    assert!(folder.expect(0, "cfg a,b.asm")[0].starts_with("digraph"));
    assert!(folder.expect(0, "ir a,b.asm --after lift")[0].contains("fragment"));
    assert!(folder.expect(0, "completions bash")[0].contains("--constants"));
}
