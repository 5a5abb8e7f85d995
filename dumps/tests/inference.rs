//! Missing state: what is inferred from code, and what settings replace.

mod common;

use common::*;
use heaviside::{
    AttributeType, Compiler, ComponentType, ConstantAddress, Dimension, ErrorKind, Guest,
    HandleLocation, Profile, ProgramKind, Stage,
};
use heaviside_dumps::case::StageDescription;
use heaviside_dumps::{Case, Dump};
use heaviside_isa::{Interpolation, ProgramHeader};

fn header(code: &[u8]) -> ProgramHeader {
    ProgramHeader::from_bytes(code.first_chunk().unwrap())
}

fn bare(text: &str) -> Dump {
    only(&[("x.bin", &assembled(text))])
}

fn assumes(dump: &Dump, setting: &str) -> bool {
    dump.notes.assumptions.iter().any(|assumption| assumption.setting == setting)
}

#[test]
fn code_without_its_header_shows_what_the_header_said() {
    for folder in data("corpus/game").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let case = Case::load(&folder).unwrap();
        for kind in ProgramKind::ALL {
            let Some(code) = case.code(kind) else { continue };
            let dump = only(&[("x", &code[kind.header_bytes() as usize..])]);
            assert_eq!(dump.programs().collect::<Vec<_>>(), [kind], "{folder:?}");
            if kind == ProgramKind::Fragment {
                let facts = |header: ProgramHeader| {
                    let modes =
                        (0x80..0x280).step_by(4).map(|address| header.interpolation(address));
                    let targets = (0..8).filter(|&target| header.color_mask(target) != 0);
                    (modes.collect::<Vec<_>>(), targets.count().max(1), header.writes_depth())
                };
                assert_eq!(
                    facts(header(dump.code(kind).unwrap())),
                    facts(header(code)),
                    "{folder:?}"
                );
            }
        }
    }
}

#[test]
fn an_attribute_that_is_later_multiplied_by_w_is_perspective() {
    let dump = bare(
        "IPA.PASS R2, a[0x7c], RZ; MUFU.RCP R2, R2; IPA.PASS R0, a[0x80], RZ; FMUL R0, R0, R2
         IPA.PASS R1, a[0x90], RZ; IPA.CONSTANT R2, a[0xa0], RZ; MOV R5, R1; EXIT",
    );
    let header = header(dump.code(ProgramKind::Fragment).unwrap());
    let modes = [Interpolation::Perspective, Interpolation::Linear, Interpolation::Flat];
    assert_eq!([0x80, 0x90, 0xa0].map(|address| header.interpolation(address)), modes.map(Some));
    assert_eq!((header.color_mask(1), header.writes_depth()), (0, true));
}

#[test]
fn code_that_leaves_only_r1_writes_the_depth_unless_a_setting_says_otherwise() {
    let code = assembled("IPA.PASS R0, a[0x78], RZ; FMUL R1, R0, 0.5; EXIT");
    let with = |settings: &str| only(&[("x.bin", &code), ("x.toml", settings.as_bytes())]);
    let results = |settings| {
        let header = header(with(settings).code(ProgramKind::Fragment).unwrap());
        (header.color_mask(0), header.writes_depth())
    };
    assert_eq!(["", "color_targets = 0", "writes_depth = true"].map(results), [(0, true); 3]);
    assert_eq!(["color_targets = 1", "writes_depth = false"].map(results), [(0xf, false); 2]);
    let assumptions = with("").notes.assumptions;
    assert!(assumptions.iter().any(|it| it.description.contains("writes_depth=false")));
}

#[test]
fn the_depth_is_found_in_just_those_cases_that_write_it() {
    let mut wrong = Vec::new();
    for folder in case_folders() {
        let case = Case::load(&folder).unwrap();
        let Some(code) = case.code(ProgramKind::Fragment) else { continue };
        // The inference counts on a compiler, which leaves no result unwritten and no dead code.
        let is_compiled =
            |it: &StageDescription| it.stage != ProgramKind::Fragment || it.file.ends_with(".dksh");
        if !case.description().stages.iter().all(is_compiled) {
            continue;
        }
        let dump = only(&[("x_FS.ash", &code[ProgramHeader::SIZE..])]);
        let [real, inferred] = [code, dump.code(ProgramKind::Fragment).unwrap()].map(header);
        // A sample mask beside the depth makes the two look like a colour.
        if real.writes_depth() != inferred.writes_depth() && !real.writes_sample_mask() {
            wrong.push(folder);
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn conversions_show_integer_attributes_and_textures() {
    let dump = bare(
        "ALD R0, a[0x90]; I2F.F32.S32 R1, R0; TLDS.LZ RZ, R2, R0, 0x40, 1D, R; I2F.F32.U32 R2, R2
         AST a[0x70], R2; EXIT",
    );
    let (guest, state) = (dump.guest(), dump.guest().state());
    assert_eq!((state.attribute_types[1], state.texture_handle_bank), (AttributeType::Sint, 2));
    let handle = HandleLocation::at(ConstantAddress { bank: 2, offset: 0x100 });
    let texture = guest.texture(Stage::Vertex, &handle).unwrap();
    assert_eq!(
        (texture.dimension, texture.format.component_type()),
        (Dimension::Buffer, ComponentType::Uint)
    );
    assert!(["stage", "header", "driver", "textures"].iter().all(|it| assumes(&dump, it)));
}

#[test]
fn memory_is_as_large_as_the_code_can_reach() {
    let dump = bare("S2R R0, SR_TID.Y; STS.64 [0x40], R0; STL [0x10], R0; EXIT");
    let state = dump.guest().state();
    assert_eq!((state.shared_memory_size, state.local_memory_size), (0x48, 0x14));
    assert_eq!(state.workgroup_size, [8, 8, 1]);
    assert_eq!(bare("STS [R0], R0; EXIT").guest().state().shared_memory_size, 48 << 10);
}

#[test]
fn a_jump_table_comes_from_a_companion_or_is_reported_missing() {
    let code = assembled(
        "S2R R0, SR_TID.X; IMNMX.U32 R0, R0, 0x1, PT; SHL R0, R0, 0x2
         LDC R0, c[0x1][R0]; BRX R0 -0x38; EXIT",
    );
    let translate = |dump: Dump| dump.translate(&mut Compiler::new(), &Profile::vulkan());
    let error = translate(only(&[("x.bin", &code)])).unwrap_err();
    assert_eq!(error.kind, ErrorKind::MissingJumpTable { bank: 1, offset: 0 });
    let table = [0x38, 0, 0, 0, 0x38, 0, 0, 0];
    translate(only(&[("x.bin", &code), ("x.C1", &table)])).unwrap();
    let settings = b"constants.1 = 'my table'";
    translate(only(&[("x.bin", &code), ("x.toml", settings), ("my table", &table)])).unwrap();
}

#[test]
fn settings_replace_assumptions_however_they_are_saved() {
    let code = assembled("S2R R0, SR_TID.X; TXQ R0, R0, TEX_HEADER_DIMENSION, 0x8, 0x1; EXIT");
    let clean = "stage = 'compute'\ndriver = 'nvn'\nworkgroup_size = [4, 2, 1]\n[[textures]]\noffset = 0x20\n\
                 dimension = 'cube'\nformat = 'r32_uint'\n";
    let dump = only(&[("x.bin", &code), ("x.toml", clean.as_bytes())]);
    assert_eq!(dump.notes.assumptions, []);
    assert_eq!(dump.guest().state().workgroup_size, [4, 2, 1]);
    let handle = HandleLocation::at(ConstantAddress { bank: 2, offset: 0x20 });
    assert_eq!(
        snapshot(&dump).texture(Stage::Compute, &handle).unwrap().dimension,
        Dimension::Cube
    );

    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace(" = ", "\t=\t"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), &utf16] {
        assert_eq!(snapshot(&only(&[("名 x.BIN", &code), ("名 x.TOML", saved)])), snapshot(&dump));
    }
}

#[test]
fn a_setting_that_a_header_cannot_hold_is_refused_and_not_cut_short() {
    let code = assembled("EXIT");
    for (key, value) in [
        ("color_targets", 9),
        ("output_vertices", 4099),
        ("invocations", 257),
        ("local_memory_size", 1 << 24),
    ] {
        let settings = format!("{key} = {value}");
        let record = records(&[("x", &code), ("x.toml", settings.as_bytes())]).unwrap().remove(0);
        assert!(record.dump.unwrap_err().to_string().starts_with(&format!("`{key}` is at most")));
    }
    let patch = only(&[("x", &code), ("x.toml", b"stage = 'tess_control'\noutput_vertices = 259")]);
    let error = patch.translate(&mut Compiler::new(), &Profile::vulkan()).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::BadHeader(_)), "{error}");
}

#[test]
fn an_unknown_setting_suggests_the_nearest() {
    let files = [("x.bin", &assembled("EXIT")[..]), ("x.toml", b"workgroup = [1, 1, 1]")];
    let error = records(&files).unwrap().remove(0).dump.unwrap_err();
    assert!(error.to_string().contains("did you mean `workgroup_size`"), "{error}");
}

#[test]
fn assembly_is_known_by_its_content_and_its_errors_name_the_line() {
    let text = "// Red.\n.stage fragment\n.color 0 r\nMOV32I R0, 0x3f800000 ;\nEXIT ;\n";
    let dump = only(&[("notes.txt", text.as_bytes())]);
    assert_eq!(dump.code(ProgramKind::Fragment), Some(&assembled(text)[..]));
    let wrong = text.replace("EXIT", "EXOT");
    let error = records(&[("notes.txt", wrong.as_bytes())]).unwrap().remove(0).dump.unwrap_err();
    assert!(error.to_string().contains("line 5"), "{error}");
}
