//! The assembler, as people use it.

use heaviside_isa::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const FRAGMENT: &str = "\
.stage fragment
.kills_pixels
.input position.w
.input generic0.xy perspective
.input generic1 flat
.color 0 rgba
/*0008*/ IPA.PASS R0, a[0x7c], RZ ;
L_0010:
/*0010*/ FFMA R1, R0.reuse, -c[0x3][0x10], R2 ;
/*0018*/ @!P0 BRA L_0010 ;
/*0028*/ EXIT ;
/*0030*/ NOP ;
/*0038*/ NOP ;
";

fn listing(text: &str) -> String {
    let Assembly { header, code } = assemble(text).unwrap();
    disassemble(&code, DisassemblyOptions { header, labels: true, scheduling_words: false })
}

#[test]
fn a_listing_assembles_to_itself() {
    assert_eq!(listing(FRAGMENT), FRAGMENT);
}

#[test]
fn the_way_a_file_is_saved_or_typed_does_not_matter() {
    for variant in [
        format!("\u{feff}{FRAGMENT}"),
        FRAGMENT.replace('\n', "\r\n"),
        FRAGMENT.replace('\n', "\r"),
        FRAGMENT.replace(' ', "\t\u{a0}"),
        FRAGMENT.replace(", ", ","),
        FRAGMENT.replace('[', " [ ").replace(']', " ] "),
        FRAGMENT.replace(" ;", ""),
        FRAGMENT.replace('\n', " // a; b\n\n# é\n/* c\n d */"),
        FRAGMENT
            .replace("/*0008*/", "{")
            .replace("R2 ;", "R2 }")
            .replace("BRA L_0010", "BRA `(L_0010)"),
        FRAGMENT.to_lowercase(),
        FRAGMENT.to_uppercase(),
    ] {
        assert_eq!(listing(&variant), FRAGMENT, "{variant}");
    }
}

#[test]
fn shorthands_mean_what_nvdisasm_would_write() {
    for (short, canonical) in [
        ("MOV32I R0, 1.5", "MOV32I R0, 0x3fc00000"),
        ("MOV32I R0, -2", "MOV32I R0, 0xfffffffe"),
        ("here: MOV32I R0, here", "MOV32I R0, 0x8"),
        ("here: BRX R0 here", "BRX R0 -0x8"),
        ("FADD.RN R0, R1, 0x3f800000", "FADD R0, R1, 1"),
        ("IADD R0, R1, 0xffffffff", "IADD R0, R1, -0x1"),
        ("ISETP.LT.S32.AND P0, PT, R0, 16, PT", "ISETP.LT.AND P0, PT, R0, 0x10, PT"),
        ("LDG.E.32 R0, [R2 - 4]", "LDG.E R0, [R2+-0x4]"),
        ("HADD2_32I R0, R1, 0.1, 0x3c00", "HADD2_32I R0, R1, 0.0999755859375, 1"),
        ("HADD2_32I R0, R1, 65520, 3e-8", "HADD2_32I R0, R1, +INF, 5.9604644775390625e-08"),
    ] {
        assert_eq!(listing(short).lines().next().unwrap(), format!("/*0008*/ {canonical} ;"));
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, message) in [
        ("NOP\nFOO R0", r#"line 2: unknown instruction "FOO""#),
        ("/*\n*/ BRA nowhere", r#"line 2: label "nowhere" is not defined"#),
        ("a:\na:", r#"line 2: label "a" is already defined"#),
        ("MUFU.RCP R0", "line 1: expected `,`, found the end of the statement"),
        ("SHFL.ODD P0", r#"line 1: expected `.IDX`, `.UP`, `.DOWN` or `.BFLY`, found ".ODD P0""#),
        ("S2R R255, SR_TID.X", r#"line 1: expected a register, found "R255, SR_TID.X""#),
        ("FADD R0, R1, 0.1", "line 1: FADD has no encoding for this `b`"),
        ("DADD R0, R2, 1.0000000001", "line 1: DADD has no encoding for this `b`"),
        ("MOV R0, 0x100000", "line 1: MOV has no encoding for this `a`"),
        ("MOV R0, c[0x0][0x2]", "line 1: MOV has no encoding for this `a`"),
        ("FFMA32I R0, R1, 2, R2", "line 1: FFMA32I has no encoding for this `c`"),
        ("@P0 SSY 0x8", "line 1: SSY cannot have a guard"),
        ("NOP\n.schedule 0", "line 2: `.schedule` must come before"),
        (".output position", "line 1: this directive needs an earlier `.stage`"),
        (
            ".stage fragment\n.output position",
            r#"line 2: the header of this stage has no place for ".output position""#,
        ),
        (".stage geometry\n.max_output_vertices 4096", "line 2: expected a number up to 4095"),
        (".stage pixel", "line 1: expected one of vertex, "),
        (".text", r#"line 1: unknown directive "text""#),
        ("NOP\n/* open", "line 2: this comment is never closed"),
    ] {
        let error = assemble(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text:?} gives {error:?}");
    }
}

#[test]
fn directives_set_the_bits_that_nvidia_documents() {
    let words = |text| {
        let bytes = assemble(text).unwrap().header.unwrap().to_bytes();
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        (0..).step_by(4).zip(words).filter(|&(_, word)| word != 0).collect::<Vec<(u32, u32)>>()
    };
    assert_eq!(words(FRAGMENT), [(0, 0x9462), (0x14, 1 << 31), (0x18, 0x550a), (0x48, 0xf)]);
    assert_eq!(
        words(
            ".stage fragment; .input front_color.x, clip_distance0, tex_coord0.y linear; .writes_depth"
        ),
        [(0, 0x1462), (0x38, 0x1_0003), (0x3c, 0xc), (0x4c, 2)]
    );
    assert_eq!(
        words(
            ".stage geometry; .topology line_strip; .max_output_vertices 6; .input 0x80; .output position"
        ),
        [(0, 0x1061), (0x0c, 6 << 24), (0x10, 6), (0x18, 1), (0x34, 0xf000)]
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(64) })]

    #[test]
    fn any_header_prints_and_assembles_back(mut bytes: [u8; ProgramHeader::SIZE], stage in 0..7u8) {
        bytes[1] = stage << 2;
        let header = Some(ProgramHeader::from_bytes(&bytes));
        prop_assert_eq!(assemble(&disassemble(&[], DisassemblyOptions { header, ..Default::default() })).unwrap().header, header);
    }

    #[test]
    fn a_typo_gives_a_program_or_an_error_on_one_of_its_lines(typo in "[-+.,:;@|{}0-9Rxé/*]{0,3}") {
        for at in 0..FRAGMENT.len() {
            let text = [&FRAGMENT[..at], &typo, &FRAGMENT[at + 1..]].concat();
            match assemble(&text) {
                Ok(program) => prop_assert!(program.code.len().is_multiple_of(GROUP_SIZE as usize)),
                Err(error) => prop_assert!((1..=text.lines().count()).contains(&error.line)),
            }
        }
    }
}

#[test]
fn the_example_in_the_manual_assembles() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/assembly.md"))
            .unwrap();
    let example = manual.split("```").nth(1).and_then(|block| block.strip_prefix("text")).unwrap();
    assert!(listing(example).contains("@P0 BRA L_0050 ;"));
}
