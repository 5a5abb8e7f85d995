//! The formats that have no sample, in files built here, and every format after damage.

mod common;

use std::io::Write;

use common::*;
use heaviside::{Compiler, Guest, Profile, ProgramKind, Source, Stage};
use heaviside_dumps::{Dump, Error, FileFormat, Options, Place, SymbolKind, replace};
use serde_json::json;

const LITERAL: u32 = 0x3f00_0000;

/// The code and control blobs of a program that has one literal.
fn nvn(stage: Stage) -> (Vec<u8>, Vec<u8>) {
    let (number, magic, start, text) = match stage {
        Stage::Vertex => {
            (0, 0x78, 0x30, ".stage vertex\n.output position\nMOV R0, c[1][0]\nAST a[0x70], R0")
        }
        Stage::Fragment => {
            (1, 0x78, 0x30, ".stage fragment\n.color 0 r\nMOV R0, c[1][0]\nFADD R0, R0, c[4][0]")
        }
        _ => (5, 0x79, 0x100, "MOV R0, c[1][0]\nSTS [0], R0"),
    };
    let program = assembled(&format!("{text}\nEXIT\nend: BRA end"));
    let (mut code, mut control) = (vec![magic, 0x56, 0x34, 0x12], vec![0; 0x800]);
    put(&mut code, start, &program);
    put(&mut code, start + 0xd0 + 0x30 * usize::from(start == 0x100), &LITERAL.to_le_bytes());
    let literals = code.len() - 4;
    code.resize(literals + 0x100, 0);
    put_words(&mut control, 0, &[0x9876_1234, 1, 9]);
    put_words(&mut control, 0x6f8, &[program.len(), 4, literals, code.len(), start, 0, 0, number]);
    put_words(&mut control, 0x748, &[4, 2, 1, 64]);
    (code, control)
}

fn pair() -> Vec<u8> {
    let (vertex, fragment) = (nvn(Stage::Vertex), nvn(Stage::Fragment));
    let mut file = vec![0; 16];
    let offsets = [fragment.1, vertex.1, fragment.0, vertex.0].map(|blob| append(&mut file, &blob));
    put_words(&mut file, 0, &offsets);
    file
}

/// `in vec3 normal` at location 2, and the fragment stage's `Lights { mat4x3 bones[3]; }` and `shadow`.
fn reflection() -> Vec<u8> {
    const NONE: usize = u32::MAX as usize;
    let mut data = b"Lights\0bones\0shadow\0normal\0".to_vec();
    let fragment_only = |slot| [NONE, slot, NONE, NONE, NONE, NONE];
    for (at, words) in [
        (0x100, &[0, 7][..]),
        (0x100 + 52, &fragment_only(4)),
        (0x200, &[7, 6]),
        (0x200 + 40, &[56, 0, 16, 3, 64, 16]),
        (0x200 + 100, &[0x101]),
        (0x200 + 164, &[13, 7]),
        (0x200 + 164 + 40, &[67, NONE]),
        (0x200 + 164 + 72, &fragment_only(5)),
        (0x200 + 164 + 96, &[1]),
        (0x400, &[20, 7]),
        (0x400 + 40, &[38, 1, 2, 1]),
        (0x500, &[0]),
    ] {
        put_words(&mut data, at, words);
    }
    data
}

fn glslc() -> Vec<u8> {
    let mut file = vec![0; 0x90 * 4];
    for (section, stage) in [(1, Stage::Vertex), (3, Stage::Fragment)] {
        let (code, control) = nvn(stage);
        let data = append(&mut file, &[&control[..], &code].concat());
        put_words(&mut file, 0x90 * section + 4, &[data]);
        put_words(&mut file, 0x90 * section + 0x30, &[0, control.len(), code.len(), control.len()]);
    }
    let data = append(&mut file, &reflection());
    put_words(&mut file, 0x90 * 2 + 4, &[data, 3]);
    put_words(
        &mut file,
        0x90 * 2 + 0x2c,
        &[1, 0x100, 2, 0x200, 1, 0x400, 0, 0, 0, 0, 0, 0, 0, 0, 0x40, 0],
    );
    put_words(&mut file, 0, &[0x1986_6891]);
    let size = file.len();
    put_words(&mut file, 0x44, &[size, 0x90 * 4, 3]);
    file
}

/// Two variations of one pipeline, whose fragment stage has the uniform block `Material` in slot 1.
fn bnsh() -> Vec<u8> {
    let [variations, program, stages, reflection, dictionary, slots] =
        [0x100, 0x180, 0x200, 0x240, 0x2a0, 0x2e0];
    let mut file = b"BNSH\0\0\0\0\0\0\x02\0\xff\xfe".to_vec();
    put(&mut file, 0x16, &[0x60]);
    put(&mut file, 0x60, b"grsc");
    put_words(&mut file, 0x60 + 0x1c, &[2, variations]);
    put_words(&mut file, variations + 0x10, &[program]);
    put_words(&mut file, variations + 0x50, &[program]);
    put_words(&mut file, program + 0x78, &[stages]);
    put_words(&mut file, stages + 8 * Stage::Fragment as usize, &[reflection]);
    put_words(&mut file, reflection + 0x18, &[dictionary]);
    put_words(&mut file, reflection + 0x30, &[1, 2, slots]);
    put_words(&mut file, slots, &[9, 1]);
    let name = append(&mut file, b"\x08\0Material\0");
    put(&mut file, dictionary, b"_DIC\x01");
    put_words(&mut file, dictionary + 0x20, &[name]);
    for stage in [Stage::Vertex, Stage::Fragment] {
        let (code, control) = nvn(stage);
        let [code_at, control_at, record] =
            [&code, &control, &vec![0; 0x20]].map(|it| append(&mut file, it));
        put_words(&mut file, record + 8, &[control_at, 0, code_at, 0, code.len(), control.len()]);
        put_words(&mut file, program + 8 + 8 * stage as usize, &[record]);
    }
    let size = file.len();
    put_words(&mut file, 0x1c, &[size]);
    file
}

/// Packs runs of a repeated byte as copies that overlap their own result.
fn yaz0(bytes: &[u8]) -> Vec<u8> {
    let mut items = Vec::new();
    for run in bytes.chunk_by(u8::eq).flat_map(|run| run.chunks(0x100)) {
        items.push(vec![run[0]]);
        match run.len() - 1 {
            rest @ 0..3 => items.extend(vec![vec![run[0]]; rest]),
            rest @ 3..0x12 => items.push(vec![(rest as u8 - 2) << 4, 0]),
            rest => items.push(vec![0, 0, rest as u8 - 0x12]),
        }
    }
    let mut file = [&b"Yaz0"[..], &(bytes.len() as u32).to_be_bytes(), &[0; 8]].concat();
    for group in items.chunks(8) {
        file.push((0..).zip(group).map(|(at, item)| u8::from(item.len() == 1) << (7 - at)).sum());
        file.extend(group.concat());
    }
    file
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

#[track_caller]
fn assert_holds(dump: &Dump, stages: &[Stage]) {
    let shaders = dump.translate(&mut Compiler::new(), &Profile::vulkan()).unwrap();
    assert_eq!(shaders.iter().map(|it| it.resources.stage).collect::<Vec<_>>(), stages);
    for &stage in stages {
        assert_eq!(dump.guest().constant(stage, 1, 0), Some(LITERAL), "{stage}");
    }
    assert_eq!(dump.guest().state().texture_handle_bank, 2);
}

#[test]
fn nvn_code_is_read_with_and_without_its_control_blob() {
    for stage in [Stage::Vertex, Stage::Fragment, Stage::Compute] {
        let (code, control) = nvn(stage);
        let sized = |blob: &[u8]| [&(blob.len() as u64).to_le_bytes(), blob].concat();
        assert_holds(&only(&[("x.code", &code)]), &[stage]);
        assert_holds(&only(&[("x", &[sized(&code), sized(&control)].concat())]), &[stage]);
        for names in [
            ["x.code", "x.control"],
            ["X.CODE", "X.CONTROL"],
            ["a_code.bin", "a_control.bin"],
            ["program.bin", "control.bin"],
            ["a_program.bin", "a_control.bin"],
            ["a_bytecode.bin", "a_control.bin"],
            ["aBytecode.bin", "aControl.bin"],
        ] {
            let dump = only(&[(names[0], &code), (names[1], &control)]);
            assert_holds(&dump, &[stage]);
            assert!(dump.notes.assumptions.iter().all(|it| it.setting == "target_types"));
        }
    }
    let (code, control) = nvn(Stage::Compute);
    let state = only(&[("x.code", &code), ("x.control", &control)]).guest().state().clone();
    assert_eq!((state.workgroup_size, state.shared_memory_size), ([4, 2, 1], 64));
}

#[test]
fn nvn2_is_refused_by_name() {
    let (code, mut control) = nvn(Stage::Vertex);
    control[4] = 0xc9;
    let record = records(&[("x.code", &code), ("x.control", &control)]).unwrap().remove(0);
    assert!(record.dump.unwrap_err().to_string().contains("NVN2"));
}

#[test]
fn pipelines_are_found_in_every_wrapper() {
    for (format, file, count) in [
        (FileFormat::NvnPair, pair(), 1),
        (FileFormat::Glslc, glslc(), 1),
        (FileFormat::Bnsh, bnsh(), 2),
        (FileFormat::Bfsha, [b"FSHA    \0\0\0\0".to_vec(), bnsh(), bnsh()].concat(), 4),
        (FileFormat::Packed, yaz0(&bnsh()), 2),
        (FileFormat::Packed, zstd(&bnsh()), 2),
        (
            FileFormat::Packed,
            [zstd(&bnsh()), b"P*M\x18\x01\0\0\0x".into(), zstd(&glslc())].concat(),
            3,
        ),
        (FileFormat::Packed, [yaz0(&bnsh()), vec![0; 5], yaz0(&bnsh())].concat(), 4),
        (FileFormat::Bnsh, [bnsh(), bnsh()].concat(), 4),
        (FileFormat::Glslc, [glslc(), glslc()].concat(), 2),
        (FileFormat::Scan, [vec![0; (1 << 20) - 3], glslc()].concat(), 1),
    ] {
        let records = records(&[("x.dat", &file)]).unwrap();
        assert_eq!(records.len(), count, "{format}");
        for record in records {
            assert_eq!(record.format, format);
            assert_holds(&record.dump.unwrap(), &[Stage::Vertex, Stage::Fragment]);
        }
    }
}

#[test]
fn a_second_module_or_frame_is_read_too() {
    let modules = ["vertex", "fragment"].map(|it| bytes(&format!("corpus/game/sky/{it}.dksh")));
    for file in [modules.concat(), modules.each_ref().map(|it| zstd(it)).concat()] {
        let kinds = Vec::from_iter(dumps(&[("x", &file)]).iter().flat_map(Dump::programs));
        assert_eq!(kinds, [ProgramKind::Vertex, ProgramKind::Fragment]);
    }
    assert!(records(&[("x", &[zstd(&modules[0]), modules[1].clone()].concat())]).is_err());
}

#[test]
fn bnsh_gives_the_names_of_resources() {
    let names = dumps(&[("x", &bnsh())]).remove(0).notes.names;
    let [name] = &names[..] else { panic!("{names:?}") };
    assert_eq!(
        (name.stage, name.source, &name.name[..]),
        (Stage::Fragment, Source::Bank(4), "Material")
    );
}

#[test]
fn glslc_gives_names_and_types() {
    let symbols = serde_json::to_value(only(&[("x", &glslc())]).notes.symbols).unwrap();
    let bones = json!({"name": "mat4x3", "length": 3, "array_stride": 64, "matrix_stride": 16, "is_row_major": false});
    assert_eq!(symbols[0]["type"]["name"], "vec3");
    assert_eq!(symbols[1]["members"], json!([{"name": "bones", "offset": 16, "type": bones}]));
    let places = symbols
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["stage"], it["kind"], it["slot"], it["name"]]));
    let wanted = json!([
        ["vertex", "input", 2, "normal"],
        ["fragment", "uniform_block", 4, "Lights"],
        ["fragment", "sampler", 5, "shadow"]
    ]);
    assert_eq!(places.collect::<serde_json::Value>(), wanted);
}

#[test]
fn a_tessellation_program_has_the_mode_that_its_control_blob_records() {
    let (mut code, mut control) = nvn(Stage::Vertex);
    put(&mut code, 0x30, &assembled(".stage tess_eval\nEXIT"));
    put_words(&mut control, 0x714, &[4]);
    put_words(&mut control, 0x738, &[7, 0x8e7c, 0, 0x900]);
    let mode = only(&[("x.code", &code), ("x.control", &control)]).guest().state().tessellation;
    let wanted = json!({"primitive": "quads", "spacing": "fractional_even", "clockwise": true, "point_mode": false});
    assert_eq!(json!(mode), wanted);
}

fn sarc(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = b"SARC\x14\0\xff\xfe".to_vec();
    put(&mut file, 0x14, &[b"SFAT\x0c\0", &[members.len() as u8][..]].concat());
    let (mut names, mut data) = (b"SFNT\x08\0\0\0".to_vec(), Vec::new());
    for (index, (name, bytes)) in members.iter().enumerate() {
        let name_at = append(&mut names, format!("{name:\0<32}").as_bytes()) - 8;
        let start = append(&mut data, bytes);
        put_words(&mut file, 0x20 + 16 * index, &[0, 1 << 24 | (name_at / 4), start, data.len()]);
    }
    file.extend(names);
    let data_at = append(&mut file, &data);
    put_words(&mut file, 0x0c, &[data_at]);
    file
}

#[test]
fn each_member_of_an_archive_stands_alone_under_a_name_of_its_own() {
    let inner = zstd(&sarc(&[("b", &pair())]));
    let members = [
        ("a", &glslc()[..]),
        ("notes", b"text"),
        ("cut", &yaz0(&pair())[..99]),
        ("A", &pair()),
        ("in", &inner),
    ];
    let found = records(&[("x", &sarc(&members))]).unwrap();
    let found =
        Vec::from_iter(found.iter().map(|it| (it.name.as_deref().unwrap(), it.dump.is_ok())));
    assert_eq!(found, [("a", true), ("cut", false), ("A~2", true), ("in/b", true)]);
    let deep = (0..7).fold(pair(), |file, _| zstd(&file));
    assert!(matches!(records(&[("x", &deep)]), Err(Error::Limit { .. })));
}

#[test]
fn a_dictionary_is_found_beside_a_file_or_in_the_games_pack() {
    let [file, dictionary] =
        ["bfsha.zs", "zsdic"].map(|it| bytes(&format!("dumps/containers/dictionary.{it}")));
    assert!(matches!(records(&[("x", &file)]), Err(Error::MissingDictionary(0x6965_69c9))));
    assert_eq!(dumps(&[("x", &file), ("other.zsdic", &dictionary)]).len(), 2);
    let pack =
        zstd(&sarc(&[("bcett.zsdic", b"\x37\xa4\x30\xec\x01\0\0\0"), ("zs.zsdic", &dictionary)]));
    assert_eq!(dumps(&[("Shader/x", &file), ("Pack/ZsDic.pack.zs", &pack)]).len(), 2);
    assert_eq!(
        dumps(&[("x", &file), ("d", &dictionary), ("x.toml", b"dictionary = 'd'")]).len(),
        2
    );
}

#[test]
fn the_samples_give_their_records() {
    for (name, wanted) in [
        ("v8.bfsha", &["toon-variation0000", "toon-variation0001"][..]),
        (
            "yaz0_in_sarc.pack",
            &["toon.sbfsha/toon-variation0000", "toon.sbfsha/toon-variation0001"],
        ),
        ("lz4.nso", &["rodata/variation0000"]),
        ("k32.cubin", &["k"]),
        ("other_order.bin", &["00000400", "00000100"]),
        ("heap.bin", &["00000030", "00000130"]),
    ] {
        let records = records(&[(name, &bytes(&format!("dumps/containers/{name}")))]).unwrap();
        assert_eq!(Vec::from_iter(records.iter().flat_map(|it| &it.name)), wanted);
        for record in records {
            record.dump.unwrap().translate(&mut Compiler::new(), &Profile::vulkan()).unwrap();
        }
    }
}

#[test]
fn bfsha_gives_models_options_and_members() {
    let file = bytes("dumps/containers/v8.bfsha");
    for file in [[&[0; 3], &file[..]].concat(), file] {
        for (choice, dump) in dumps(&[("x", &file)]).into_iter().enumerate() {
            assert_eq!(
                json!(dump.notes.model),
                json!({"name": "toon", "options": [["enable_rim", choice.to_string()]]})
            );
            let resources =
                dump.notes.symbols.iter().filter(|it| it.kind != SymbolKind::Input).map(|it| {
                    let members = Vec::from_iter(it.members.iter().map(|it| (&it.name, it.offset)));
                    json!([it.stage, it.slot, it.name, members])
                });
            let wanted = [
                json!(["vertex", 0, "Camera", []]),
                json!(["fragment", 1, "Material", [["tint", 0], ["light_dir", 16], ["rim", 28]]]),
                json!(["fragment", 0, "albedo", []]),
                json!(["fragment", 3, "emission", []]),
            ];
            assert_eq!(Vec::from_iter(resources), wanted);
        }
    }
}

#[test]
fn the_listings_of_a_cubin_give_its_kernels() {
    let nvdisasm = "\t.headerflags\t@\"EF_CUDA_SM53\"
        .section\t.nv.info,\"\",@\"SHT_CUDA_INFO\"
        /*0000*/ .word index@(a)
        .section\t.nv.constant2.a,\"a\",@progbits
        /*0000*/ .byte 0x10, 0x00, 0x00, 0x00
        .section\t.text.a,\"ax\",@progbits
        .size a,(.L_x_1 - a)
        a:
        .text.a:
        /*0008*/ { MOV R0, RZ ;
        /*0010*/ SYNC (*\"BRANCH_TARGETS .L_x_0\"*) }
        .L_x_0:
        /*0018*/ BRA `(.L_x_0) ;
        .L_x_1:
        //------ .text.b ------
        .section\t.text.b,\"ax\",@progbits
        /*0008*/ NOPE ;";
    let cuobjdump = "\r\n\tcode for sm_53\r\n\t\tFunction : a\r\n\t.headerflags @\"EF_CUDA_SM53\"\r
        /* 0x001c7c00e22007f6 */
        /*0008*/ MOV R0, RZ ; /* 0x5c9807800ff70000 */
        /*0010*/ SYNC ;
        /*0018*/ BRA 0x18 ;
        ..........\r\n\r\nFatbin elf code:";
    let code = assembled("MOV R0, RZ; SYNC; end: BRA end");
    let [a, b] = records(&[("x.txt", nvdisasm.as_bytes())]).unwrap().try_into().unwrap();
    let a = a.dump.unwrap();
    assert_eq!(
        (a.code(ProgramKind::Compute), a.guest().constant(Stage::Compute, 2, 0)),
        (Some(&code[..]), Some(0x10))
    );
    assert!(b.dump.unwrap_err().to_string().contains("line 17"));
    assert_eq!(assembled(cuobjdump), code);
    assert!(
        heaviside_isa::assemble(nvdisasm)
            .unwrap_err()
            .to_string()
            .contains("line 16: a second kernel")
    );
}

#[test]
fn nvn_blobs_are_replaced_in_every_wrapper() {
    let (code, control) = nvn(Stage::Fragment);
    let sized = |blob: &[u8]| [&(blob.len() as u64).to_le_bytes(), blob].concat();
    let files = [
        (code.clone(), true),
        ([sized(&code), sized(&control)].concat(), true),
        (pair(), true),
        (glslc(), false),
    ];
    for ((file, can_grow), steps) in files.iter().flat_map(|it| [(it, 1), (it, 100)]) {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new.s"].map(|name| folder.path().join(name));
        let text =
            format!(".stage fragment\n.color 0 r\n{}EXIT", "FADD R0, R0, c[1][0]\n".repeat(steps));
        std::fs::write(&old, file).and(std::fs::write(&new, &text)).unwrap();
        let [old, new] = [&old, &new].map(|path| Place { path, record: None });
        match replace(old, new, &Options::default()) {
            Ok(replaced) => {
                let dump = only(&[("x", &replaced.container)]);
                let wanted = heaviside_isa::assemble_for_hardware(&text).unwrap().to_bytes();
                assert!(dump.code(ProgramKind::Fragment).unwrap().starts_with(&wanted));
                assert_eq!(dump.guest().constant(Stage::Fragment, 1, 0), Some(LITERAL));
            }
            Err(error) => assert!(
                !can_grow && steps > 1 && error.to_string().contains("cannot grow"),
                "{error}"
            ),
        }
    }
}

#[test]
fn a_scan_pairs_separate_runs_of_code_and_control_at_odd_offsets() {
    let (vertex, compute) = (nvn(Stage::Vertex), nvn(Stage::Compute));
    let found = dumps(&[("x", &[vec![0; 7], vertex.0, compute.0, vertex.1, compute.1].concat())]);
    assert_eq!(found.len(), 2);
    assert_holds(&found[0], &[Stage::Vertex]);
    assert_holds(&found[1], &[Stage::Compute]);
}

#[test]
fn a_yaz0_bomb_is_refused_before_it_is_unpacked() {
    let file = [&b"Yaz0\xff\xff\xff\xff"[..], &[0; 16]].concat();
    assert!(matches!(records(&[("x", &file)]), Err(Error::Limit { .. })));
}

#[test]
fn a_cubin_gives_its_kernel_with_its_sizes() {
    let record =
        records(&[("x", &bytes("corpus/cuda/shared_words/kernel.cubin"))]).unwrap().remove(0);
    assert_eq!(record.name.as_deref(), Some("shared_words"));
    assert_eq!(record.dump.unwrap().guest().state().shared_memory_size, 512);
}

#[test]
fn a_cache_that_is_cut_off_loses_only_its_last_record() {
    let file = bytes("dumps/yuzu/vulkan.bin");
    let records = records(&[("vulkan.bin", &file[..file.len() - 100])]).unwrap();
    assert_eq!(records.iter().map(|it| it.dump.is_ok()).filter(|&it| it).count(), 8);
    assert!(matches!(records[8].dump, Err(Error::Truncated)));
}

#[test]
fn a_ryujinx_program_may_be_deflated_and_have_jump_tables() {
    let program = assembled(".stage vertex\nEXIT");
    let mut packer = flate2::write::DeflateEncoder::new(vec![7, 0, 0, 0, 1], Default::default());
    packer.write_all(&program).unwrap();
    let mut contents = b"TOCG\x01\0\x01\0".to_vec();
    put_words(&mut contents, 32, &[0, program.len(), 4, 0]);
    let dump = only(&[("guest.toc", &contents), ("guest.data", &packer.finish().unwrap())]);
    assert_eq!(dump.code(ProgramKind::Vertex), Some(&program[..]));
    assert_eq!(snapshot(&dump).constant(Stage::Vertex, 1, 0), Some(7));
}

#[test]
fn unrelated_files_are_not_taken_for_shaders() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = (0..200).map(|_| std::iter::repeat_with(|| random.u8(..)).take(2048).collect());
    let others =
        ["corpus/README.md", "corpus/game/showcase/data.bin", "corpus/game/showcase/vertex.glsl"];
    for file in noise.chain(others.map(bytes)).chain([vec![], vec![0; 4096]]) {
        assert!(matches!(records(&[("x.bin", &file)]), Err(Error::Unrecognized)));
    }
}

fn damage_rounds() -> usize {
    std::env::var("HEAVISIDE_DAMAGE_ROUNDS").map_or(40, |it| it.parse().unwrap())
}

fn damage(file: &mut Vec<u8>, random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..6) {
        // Headers and tables come first, so aim at the start more often.
        let reach = random.usize(1..=file.len());
        let at = random.usize(..reach);
        match random.u8(..8) {
            0 => file.truncate(at + 1),
            1..4 => put(file, at & !3, &[0xff; 4]),
            _ => file[at] = random.u8(..),
        }
    }
}

#[test]
fn no_damage_makes_a_replacement_panic() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new.s"].map(|name| folder.path().join(name));
    std::fs::write(&new, format!(".stage fragment\n{}EXIT", "NOP\n".repeat(80))).unwrap();
    let samples = [
        "dumps/containers/named.bnsh",
        "dumps/containers/v8.bfsha",
        "corpus/game/sky/fragment.dksh",
    ];
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(3), [0; 2]);
    for (index, sound) in samples.map(bytes).into_iter().chain([pair(), glslc()]).enumerate() {
        for mut file in std::iter::repeat_n(sound, damage_rounds()) {
            // Relocation tables come last.
            let mut end = file.split_off(if random.bool() { 0 } else { file.len() - 0x200 });
            damage(&mut end, &mut random);
            std::fs::write(&old, [file, end].concat()).unwrap();
            let container =
                Place { path: &old, record: (index == 1).then_some("toon-variation0000") };
            let outcome =
                replace(container, Place { path: &new, record: None }, &Options::default());
            outcomes[usize::from(outcome.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 0), "{outcomes:?}");
}

#[test]
fn no_damage_makes_a_reader_or_the_compiler_panic() {
    let sample = |path: &'static str| (path.rsplit('/').next().unwrap(), bytes(path));
    let built = [pair(), glslc(), bnsh(), yaz0(&pair()), nvn(Stage::Compute).0].map(|it| ("x", it));
    let mut sets: Vec<_> = built.into_iter().map(|file| vec![file]).collect();
    sets.extend(
        [
            "corpus/stages/all_five/tess_eval.dksh",
            "corpus/cuda/shared_words/kernel.cubin",
            "dumps/containers/v8.bfsha",
            "dumps/containers/yaz0_in_sarc.pack",
            "dumps/containers/lz4.nso",
            "dumps/containers/k32.cubin",
            "dumps/containers/heap.bin",
            "dumps/yuzu/eden/vulkan.bin",
            "dumps/yuzu/shaders/cd10923f25505bf1_GS_8fd73aa8671c6c9d.ash",
            "dumps/ryujinx/Code/Shader0018.bin",
        ]
        .map(|path| vec![sample(path)]),
    );
    let cache = ["shared.toc", "shared.data", "guest.toc", "guest.data"];
    sets.push(cache.map(|name| (name, bytes(&format!("dumps/ryujinx/cache/{name}")))).to_vec());

    let rounds = damage_rounds();
    let (mut random, mut compiler, mut faults) = (fastrand::Rng::with_seed(2), Compiler::new(), 0);
    for mut set in sets.iter().flat_map(|set| std::iter::repeat_n(set.clone(), rounds)) {
        let victim = random.usize(..set.len());
        damage(&mut set[victim].1, &mut random);
        let files: Vec<_> = set.iter().map(|(name, bytes)| (*name, &bytes[..])).collect();
        for record in records(&files).unwrap_or_default() {
            let translation = record.dump.map(|it| it.translate(&mut compiler, &Profile::vulkan()));
            faults += usize::from(!matches!(translation, Ok(Ok(_))));
        }
    }
    assert!(faults > rounds, "the damage is too slight to show anything");
}
