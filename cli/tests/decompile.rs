//! `heaviside decompile`.

mod common;

use common::{Folder, RED};

#[test]
fn results_go_to_a_folder_and_an_edited_one_is_kept() {
    let folder = Folder::with(&[("red.s", RED)]);
    let [printed, _] = folder.expect(0, "decompile red.s");
    assert!(printed.contains("color0.r = 1.0;"), "{printed}");

    folder.expect(0, "decompile red.s --out out");
    assert_eq!(folder.files("out"), ["red.s/decompiled.json", "red.s/fragment.glsl"]);
    folder.write("out/red.s/fragment.glsl", "// mine");
    folder.expect(1, "decompile red.s --out out");
    assert_eq!(folder.read("out/red.s/fragment.glsl"), b"// mine");
}

#[test]
fn names_constants_and_graphs_reach_the_decompiler() {
    let program = ".stage fragment\n.color 0 r\nMOV R0, c[0x4][0x0] ;\nEXIT ;\n";
    let folder =
        Folder::with(&[("a.s", program), ("names.toml", "[all]\noutputs = { 0 = 'glow' }")]);
    folder.write("bank", 2f32.to_le_bytes());
    let [text, _] = folder.expect(0, "decompile a.s --names names.toml --constants 4=bank");
    assert!(text.contains("glow.r = 2.0;"), "{text}");

    let [json, _] = folder.expect(0, "decompile a.s --graph json");
    let graphs: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(graphs[0]["results"][0]["name"], "color0.x");
    assert_eq!(graphs[0]["nodes"][0]["op"], "uniform");
    let [_, error] = folder.expect(1, "decompile a.s --only depth");
    assert!(error.contains("no stage writes an output `depth`"), "{error}");
}
