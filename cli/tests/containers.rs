//! `heaviside info`, `extract` and `replace`, on containers.

mod common;

use std::fs;
use std::path::Path;

use common::*;
use serde_json::{Value, json};

/// A folder with the sample containers, and a module of each kind of DKSH program.
fn samples() -> Folder {
    let (folder, tests) = (Folder::with(&[]), Path::new(TESTS));
    let containers =
        tests.join("dumps/containers").read_dir().unwrap().map(|it| it.unwrap().path());
    let modules = [
        "game/sky/fragment.dksh",
        "smoke/compute_collatz/compute.dksh",
        "stages/all_five/tess_eval.dksh",
    ];
    for path in containers.chain(modules.map(|it| tests.join("corpus").join(it))) {
        folder.write(path.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    }
    folder
}

fn info(folder: &Folder, paths: &str) -> Vec<Value> {
    serde_json::from_str(&folder.expect(0, &format!("info --json {paths}"))[0]).unwrap()
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize
}

#[test]
fn a_name_that_info_prints_is_a_path() {
    let folder = samples();
    folder.expect(0, "cache add game.hvcache v8.bfsha");
    let all = info(&folder, "yaz0_in_sarc.pack heap.bin game.hvcache @/dumps/ryujinx/cache");
    assert_eq!(all.len(), 18);
    for pipeline in &all[..8] {
        assert_eq!(
            info(&folder, pipeline["name"].as_str().unwrap()),
            std::slice::from_ref(pipeline)
        );
    }
    assert_eq!(info(&folder, "yaz0_in_sarc.pack:toon.sbfsha"), all[..2]);
    assert!(folder.expect(1, "info heap.bin:00000031")[1].contains("no record of that name"));

    folder.expect(0, "compile heap.bin -o out");
    folder.expect(0, "compile heap.bin:00000130 -o out -p opengl");
    let files = [
        "00000030/vertex.json",
        "00000030/vertex.spv",
        "00000130/vertex.glsl",
        "00000130/vertex.json",
    ];
    assert_eq!(folder.files("out/heap.bin"), files);
}

#[test]
fn a_constant_table_is_in_the_results() {
    let folder = samples();
    folder.expect(0, "compile table.code -o out -p opengl");
    let table: Value =
        serde_json::from_slice(&folder.read("out/table.code/fragment.json")).unwrap();
    let floats = table["literals"]["floats"].as_array().unwrap().iter().step_by(4);
    assert_eq!(json!(Vec::from_iter(floats)), json!([0.125, 0.25, 0.5, 0.75]));
    let glsl = String::from_utf8(folder.read("out/table.code/fragment.glsl")).unwrap();
    assert!(glsl.contains("c[1][0x30] holds 0.75, 0.0"), "{glsl}");
}

/// Each container, with one of its records and a stage of that.
const PLACES: [(&str, &str, &str); 7] = [
    ("fragment.dksh", "", "fragment"),
    ("compute.dksh", "", "compute"),
    ("tess_eval.dksh", "", "tess_eval"),
    ("table.code", "", "fragment"),
    ("program.bin", "", "compute"),
    ("named.bnsh", "", "vertex"),
    ("v8.bfsha", ":toon-variation0001", "fragment"),
];

/// The path of an extracted program, without its extension.
fn extract(folder: &Folder, container: &str, out: &str, stage: &str) -> String {
    let [printed, _] = folder.expect(0, &format!("extract {container} -o {out}"));
    format!("{}/{stage}", printed.trim().rsplit(": ").next().unwrap())
}

#[test]
fn a_program_that_replaces_itself_gives_the_same_bytes() {
    let folder = samples();
    for (file, record, stage) in PLACES {
        let program = extract(&folder, &format!("{file}{record}"), "out", stage);
        for new in [
            format!("{program}.s"),
            format!("{program}.bin"),
            format!("{file}{record} --stage {stage}"),
        ] {
            folder.expect(0, &format!("replace {file}{record} {new} -o new"));
            assert!(folder.read("new") == folder.read(file), "{new}");
        }
    }
}

#[test]
fn an_edited_program_goes_back_and_nothing_else_changes() {
    for ((file, record, stage), added) in PLACES.into_iter().flat_map(|it| [(it, 1), (it, 700)]) {
        let folder = samples();
        let (before, program) =
            (folder.read(file), extract(&folder, &format!("{file}{record}"), "a", stage));
        let text = String::from_utf8(folder.read(&format!("{program}.s"))).unwrap();
        let edit = "MOV32I R100, 0x1234 ;\n".repeat(added);
        folder.write(&format!("{program}.s"), text.replacen("/*0008*/", &edit, 1));
        folder.write(&format!("{program}.c1"), "0123".repeat(added));
        folder.write("new/keep", "");
        folder.expect(0, &format!("replace {file}{record} {program}.s -o new/{file}"));
        assert!(folder.read(file) == before);

        let again = extract(&folder, &format!("new/{file}{record}"), "b", stage);
        let listing = String::from_utf8(folder.read(&format!("{again}.s"))).unwrap();
        assert_eq!(listing.matches("MOV32I R100, 0x1234").count(), added, "{file}");
        for companion in ["c1", "toml"] {
            assert_eq!(
                folder.read(&format!("{again}.{companion}")),
                folder.read(&format!("{program}.{companion}"))
            );
        }
        let names = |path: &str| {
            let programs = |it: &Value| {
                Vec::from_iter(
                    it["programs"].as_array().unwrap().iter().map(|it| it["symbols"].clone()),
                )
            };
            Vec::from_iter(info(&folder, path).iter().map(|it| (it["model"].clone(), programs(it))))
        };
        assert_eq!(names(&format!("new/{file}")), names(file));

        // The GPU is given as many registers as the container says.
        let new = folder.read(&format!("new/{file}"));
        match file {
            "table.code" => assert_eq!(word(&folder.read("new/table.control"), 0x70c), 104),
            "named.bnsh" | "v8.bfsha" => {
                assert_eq!(word(&new, 0x1c), new.len());
                assert!(new[word(&new, 0x18)..].starts_with(b"_RLT"));
            }
            "program.bin" => assert_eq!(word(&folder.read("new/control.bin"), 0x70c), 104),
            _ => assert_eq!(word(&new, 0x18 + 8), 104),
        }
    }
}

#[test]
fn a_compiled_program_brings_its_constants_and_its_sizes() {
    let folder = samples();
    let other = "@/corpus/game/ssao/fragment.dksh";
    folder.expect(0, &format!("replace fragment.dksh {other} -o new.dksh"));
    assert!(folder.read("new.dksh") == fs::read(other.replace('@', TESTS)).unwrap());
    folder.expect(0, "replace named.bnsh table.code -o new.bnsh");
    assert_eq!(info(&folder, "new.bnsh")[0]["programs"][1]["literal_bytes"], 64);
}

#[test]
fn the_manuals_commands_work() {
    let folder = Folder::with(&[]);
    let page = fs::read_to_string(Path::new(TESTS).join("../docs/replacing.md")).unwrap();
    let commands =
        page.lines().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("heaviside "));
    commands.for_each(|line| drop(folder.expect(0, &line.replace("tests/", "@/"))));
    assert!(folder.read("new.bfsha") == samples().read("v8.bfsha"));
}

#[test]
fn what_would_go_wrong_is_refused() {
    let folder = samples();
    folder.write("a.s", RED);
    folder.write("bare.s", "IPA R0, a[0x80], RZ; EXIT");
    folder.write("jump.s", format!("{RED}BRX R0 -0x20"));
    let before = folder.files("");
    for (arguments, cause) in [
        ("named.bnsh a.s -o ./named.bnsh", "is an input"),
        ("table.code a.s -o table.bin", "table.control is an input"),
        ("v8.bfsha a.s -o new", "name one, as in FILE:toon-variation0000"),
        ("compute.dksh a.s -o new", "no fragment program"),
        ("named.bnsh fragment.dksh -o new", "--driver"),
        ("named.bnsh bare.s -o new", "needs its header"),
        ("table.code jump.s -o new", "jump tables"),
        ("lz4.nso a.s -o new", "unpack it first"),
    ] {
        let [_, errors] = folder.expect(1, &format!("replace {arguments}"));
        assert!(errors.contains(cause), "{arguments}: {errors}");
    }
    assert_eq!(folder.files(""), before);
}
