//! No command destroys what it did not write, hides a failure, or lets a file's text act.

mod common;

use std::fs;

use common::*;
use heaviside_cache::file::{Attachment, Reader, Writer};
use serde_json::{Value, json};

const VERTEX: &str = ".stage vertex\nEXIT";

#[test]
fn no_result_replaces_an_input() {
    let folder = Folder::with(&[("x.s", RED), ("x.bin", "a dump"), ("p.toml", "")]);
    folder.copy_case("game/sky", "a");
    folder.copy_case("game/sky", "b");
    let contents = || folder.files("").into_iter().map(|name| (folder.read(&name), name));
    let before: Vec<_> = contents().collect();
    for (status, line, cause) in [
        (1, "compile a -p opengl --out .", ".glsl is in the way"),
        (1, "asm x.s", "x.bin exists already"),
        (1, "asm x.s -o ./x.s", "is an input"),
        (1, "asm x.s -o a/vertex.dksh", "belongs to a case"),
        (2, "compare --json a/case.json b", "belongs to a case"),
        (2, "compare b --report b/data.bin", "is an input"),
        (2, "compare b -p p.toml --junit a/../p.toml", "is an input"),
        (2, "compare b --json new --junit ./new", "two results"),
    ] {
        let [_, errors] = folder.expect(status, line);
        assert!(errors.contains(cause), "{line}: {errors}");
        assert!(contents().eq(before.clone()), "{line}");
    }
    folder.expect(0, "asm x.s -o x.bin");
    folder.expect(0, "asm x.s");
}

#[test]
fn a_folder_holds_the_results_of_the_last_run_alone() {
    let inputs = ["in/stays.s", "in/changes.s", "in/fails.s", "in/goes.s"];
    let folder = Folder::with(&inputs.map(|name| (name, RED)));
    folder.expect(0, "compile in -o out");
    folder.expect(0, "compile in/stays.s -o out");
    folder.write("out/in/fails.s/notes.json", "{}");
    folder.write("out/in/fails.s/fragment.glsl", "mine");
    folder.write("in/changes.s", VERTEX);
    folder.write("in/fails.s", format!("{RED}NOPE"));
    fs::remove_file(folder.path("in/goes.s")).unwrap();
    folder.expect(1, "compile in -o out -p opengl");
    let left = [
        "in/changes.s/vertex.glsl",
        "in/changes.s/vertex.json",
        "in/fails.s/fragment.glsl",
        "in/fails.s/notes.json",
        "in/stays.s/fragment.glsl",
        "in/stays.s/fragment.json",
        "stays.s/fragment.json",
        "stays.s/fragment.spv",
    ];
    assert_eq!(folder.files("out"), left);
    assert!(!folder.path("out/in/goes.s").exists());
}

#[test]
fn results_beside_their_inputs_are_renewed_and_other_trees_stay() {
    let folder = Folder::with(&[("in/a.s", RED)]);
    folder.expect(0, "compile in/a.s -o in/kept");
    folder.expect(0, "compile in -o .");
    folder.write("in/a.s", format!("{RED}NOPE"));
    folder.expect(1, "compile in -o .");
    assert_eq!(folder.files("in"), ["a.s", "kept/a.s/fragment.json", "kept/a.s/fragment.spv"]);
}

#[test]
fn an_edited_result_is_kept() {
    let folder = Folder::with(&[("a.s", RED)]);
    folder.expect(0, "compile a.s -o out -p opengl");
    folder.write("out/a.s/fragment.glsl", "edited");
    folder.expect(1, "compile a.s -o out -p opengl");
    assert_eq!(folder.read("out/a.s/fragment.glsl"), b"edited");
}

#[test]
fn results_of_the_first_release_are_replaced() {
    let folder = Folder::with(&[("a.s", RED)]);
    folder.expect(0, "compile a.s -o out");
    let mut table: Value = serde_json::from_slice(&folder.read("out/a.s/fragment.json")).unwrap();
    table.as_object_mut().unwrap().remove("written").unwrap();
    folder.write("out/a.s/fragment.json", table.to_string());
    folder.expect(0, "compile a.s -o out -p opengl");
    assert_eq!(folder.files("out/a.s"), ["fragment.glsl", "fragment.json"]);
}

#[test]
fn run_renews_only_its_own_results() {
    let folder = Folder::with(&[]);
    folder.copy_case("smoke/textured_triangle", "a");
    folder.expect(0, "compile a -o out");
    let compiled = folder.files("out");
    folder.expect(0, "run a -o out");
    assert!(folder.path("out/a/color0.png").exists());
    folder.write("a/case.json", "{");
    folder.expect(1, "run a -o out");
    assert_eq!(folder.files("out"), compiled);
}

#[test]
fn a_closed_pipe_changes_no_status_and_loses_no_file() {
    let folder = Folder::with(&[("a.s", RED), ("b.asm", "NOPE")]);
    for (status, line) in [
        (0, "disasm a.s"),
        (1, "info a.s b.asm"),
        (1, "bench a.s b.asm"),
        (1, "compile a.s b.asm -o out"),
        (1, "compare @/corpus/smoke/compute_collatz absent -p vulkan --report report.html"),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(line).stdout(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}");
    }
    assert!(folder.path("report.html").exists());
}

#[test]
fn settings_name_no_file_outside_their_folder() {
    let folder = Folder::with(&[("in/a.s", RED), ("in/own/c", "mine"), ("secret", "1234")]);
    for outside in ["../secret".into(), folder.path("secret")] {
        folder.write("in/a.toml", format!("constants.1 = '{}'", outside.display()));
        assert!(folder.expect(1, "info in/a.s")[1].contains("lies outside"));
    }
    folder.expect(0, "info in/a.s --constants 1=secret");
    folder.expect(0, "info in/a.s --state constants.1=../secret");
    folder.write("in/a.toml", "constants.1 = './own/c'");
    folder.expect(0, "info in/a.s");
}

#[test]
fn a_note_stays_text() {
    let folder = Folder::with(&[("a.s", RED)]);
    folder.expect(0, "cache add file a.s");
    let mut entry = Reader::open(folder.path("file")).unwrap().entries().next().unwrap().unwrap();
    let text = "\n#error\r\u{1b}[2J\u{9b}\u{202e}\\";
    let assumption = json!({"stage": "fragment", "setting": text, "description": text});
    let note = json!({"name": [text], "notes": {"assumptions": [assumption], "names": []}});
    entry.attachments = vec![Attachment::Note(note.to_string())];
    Writer::open(folder.path("noted")).unwrap().add(&[entry]).unwrap();

    let lines = ["info noted", "cache list noted", "compile noted -p opengl -o out"];
    let printed = lines.map(|line| folder.expect(0, line)).into_iter().flatten();
    let written =
        || folder.files("out").into_iter().map(|name| folder.read(&format!("out/{name}")));
    let all: String = printed.chain(written().map(|it| String::from_utf8(it).unwrap())).collect();
    assert!(all.contains("// Assumed (\\n#error"), "{all}");
    assert!(
        !all.contains("\n#error") && !all.contains(['\r', '\u{1b}', '\u{9b}', '\u{202e}']),
        "{all}"
    );
}

#[test]
fn approximations_show_in_the_summary() {
    let code = "CS2R R0, SR_CLOCKLO; STS [RZ], R0; EXIT";
    let folder = Folder::with(&[("in/a.s", code), ("in/b.s", code), ("in/c.s", RED)]);
    let [summary, _] = folder.expect(0, "compile in -o out -p vulkan-minimal");
    assert!(
        summary.contains("2 approximate)") && summary.contains("2  approximate: "),
        "{summary}"
    );
    let [summary, _] = folder.expect(0, "compile in -o out -p vulkan-minimal --json");
    let summary: Value = serde_json::from_str(&summary).unwrap();
    let groups = Vec::from_iter(summary["approximations"].as_object().unwrap().values());
    let inputs = json!({"in/a.s": "compute at 0x0008", "in/b.s": "compute at 0x0008"});
    assert_eq!(groups, [&json!({"count": 2, "inputs": inputs})]);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn links_and_devices_are_written_through() {
        let folder = Folder::with(&[("a.s", RED), ("target", "old"), ("out/a.s/notes", "")]);
        for (link, target) in
            [("link", "target"), ("null", "/dev/null"), ("out/a.s/fragment.spv", "../../target")]
        {
            symlink(target, folder.path(link)).unwrap();
        }
        for line in ["asm a.s", "asm a.s -o link", "asm a.s -o null"] {
            folder.expect(0, line);
        }
        assert_eq!(folder.read("target"), folder.read("a.bin"));
        for _ in 0..2 {
            folder.expect(0, "compile a.s -o out");
        }
        assert!(folder.read("target").starts_with(&0x0723_0203_u32.to_le_bytes()));
        assert!(
            ["link", "null", "out/a.s/fragment.spv"].iter().all(|it| folder.path(it).is_symlink())
        );

        symlink("../../a.s", folder.path("out/a.s/fragment.glsl")).unwrap();
        folder.expect(1, "compile a.s -o out -p opengl");
        assert_eq!(folder.read("a.s"), RED.as_bytes());
    }

    #[test]
    fn a_link_beside_a_dump_leads_to_no_other_folder() {
        let folder = Folder::with(&[("in/a.s", RED), ("secret", "1234")]);
        symlink("../secret", folder.path("in/a.c1")).unwrap();
        assert!(folder.expect(1, "info in/a.s")[1].contains("lies outside"));
    }

    #[test]
    fn a_file_name_stays_text() {
        let name = "in/a\nEXIT;\u{1b}[2J";
        let folder =
            Folder::with(&[(&format!("{name}.s"), RED), (&format!("{name}.asm"), "\u{1b}")]);
        for command in ["disasm", "info", "ir", "bench", "compile -o out"] {
            let all = folder.expect(1, &format!("{command} in")).concat();
            assert!(!all.contains("\nEXIT;") && !all.contains('\u{1b}'), "{command}: {all}");
        }
    }

    #[test]
    fn endless_text_is_refused() {
        let folder = Folder::with(&[("a.s", RED)]);
        for (status, line) in [(1, "asm /dev/zero -o x"), (2, "compile a.s -o out -p /dev/zero")] {
            assert!(folder.expect(status, line)[1].contains("too many bytes of text"));
        }
    }

    #[test]
    fn an_interrupt_leaves_no_partial_file() {
        let folder = Folder::with(&[]);
        (0..2000).for_each(|number| folder.write(&format!("in/{number}.s"), RED));
        for round in 0..8 {
            let out = format!("out{round}");
            let mut child = folder.command(&format!("compile in -j 8 -o {out}")).spawn().unwrap();
            while !folder.path(&out).join("in").exists() {
                std::thread::yield_now();
            }
            let signal = ["-INT", "-TERM"][round % 2];
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", child.id())])
                .status()
                .unwrap();
            let status = child.wait().unwrap();
            assert!(status.success() || status.signal().is_some());
            assert!(folder.files(&out).iter().all(|name| !name.ends_with(".part")));
        }
    }
}
