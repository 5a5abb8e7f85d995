//! The option `--layout`.

mod common;

use common::Folder;
use heaviside::{Layout, Profile, ResourceTable};

const READS_BANK: &str = ".stage fragment\n.color 0 rgba\nMOV R3, c[3][0] ;\nEXIT ;\n";

fn shown(folder: &Folder, options: &str) -> Profile {
    toml::from_str(&folder.expect(0, &format!("profile show {options}"))[0]).unwrap()
}

#[test]
fn compile_numbers_bindings_as_the_layout_says() {
    let moved = "base = \"ryujinx\"\n[ranges]\npositions = [0, 1, 2, 3, 4]\n";
    let folder = Folder::with(&[("a.s", READS_BANK), ("moved.toml", moved)]);
    for (layout, number) in [("yuzu", 0), ("ryujinx", 1 + 18 + 3), ("moved.toml", 1 + 4 * 18 + 3)] {
        folder.expect(0, &format!("compile a.s --layout {layout} --out out"));
        let file =
            folder.files("out").into_iter().find(|it| it.ends_with("fragment.json")).unwrap();
        let table: ResourceTable =
            serde_json::from_slice(&folder.read(&format!("out/{file}"))).unwrap();
        assert_eq!(table.bindings[0].binding, number, "{layout}");
    }
}

#[test]
fn a_layout_is_part_of_a_profiles_file() {
    let folder =
        Folder::with(&[("part.toml", "base = \"opengl\"\n[layout.supplies]\nlock = true\n")]);
    for name in Layout::NAMES {
        folder.write("whole.toml", &folder.expect(0, &format!("profile show --layout {name}"))[0]);
        assert_eq!(
            shown(&folder, "whole.toml"),
            Profile::vulkan().with_layout(Layout::named(name))
        );
    }
    assert!(shown(&folder, "part.toml").layout.unwrap().supplies.lock);
    assert!(shown(&folder, "--layout yuzu --set lock=true").layout.unwrap().supplies.lock);
}

#[test]
fn a_bad_layout_is_refused_with_its_cause() {
    let clashing = "base = \"ryujinx\"\n[block]\nbuffer = { set = 0, binding = 1 }\n";
    let folder = Folder::with(&[
        ("a.s", READS_BANK),
        ("typo.toml", "[block]\nbites = 4\n"),
        ("short.toml", "base = \"yuzu\"\n[block]\nbytes = 8\n"),
        ("clashing.toml", clashing),
    ]);
    for (layout, status, cause) in [
        ("yuzo", 2, "yuzu, ryujinx"),
        ("none.toml", 2, "none.toml"),
        ("typo.toml", 2, "bites"),
        ("short.toml", 1, "within its `bytes`"),
        ("clashing.toml", 1, "two uses"),
    ] {
        let texts = folder.expect(status, &format!("compile a.s --layout {layout} --out out"));
        assert!(texts.concat().contains(cause), "{texts:?}");
    }
}
