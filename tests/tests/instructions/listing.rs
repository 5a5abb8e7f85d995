//! Keeps the table in `docs/instructions.md` equal to the code. `INSTA_UPDATE=always` rewrites it.

use std::fmt::Write;

use heaviside::instructions::Treatment;
use heaviside_isa::Opcode;

const MARKER: &str = "<!-- The rest is generated from the code. -->\n";

fn listing() -> String {
    let mut opcodes = Opcode::ALL.to_vec();
    opcodes.sort_by_key(|opcode| opcode.mnemonic());
    let mut text = "\n| opcode | treatment | why |\n| --- | --- | --- |\n".to_owned();
    for opcode in opcodes {
        let (treatment, reason) = match Treatment::of(opcode) {
            Treatment::Translated => ("translated", ""),
            Treatment::WithoutEffect(reason) => ("without effect", reason),
            Treatment::Refused(reason) => ("refused", reason),
        };
        writeln!(text, "| `{}` | {treatment} | {reason} |", opcode.mnemonic()).unwrap();
    }
    text
}

#[test]
fn the_manual_lists_what_becomes_of_each_opcode() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/instructions.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (introduction, listed) = page.split_once(MARKER).unwrap();
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, [introduction, MARKER, &listing()].concat()).unwrap();
    } else {
        assert_eq!(listed, listing());
    }
}
