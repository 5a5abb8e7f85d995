//! The formats that have no sample, in files built here, and every format after damage.

mod common;

use std::io::Write;

use common::*;
use heaviside::{Compiler, Guest, Profile, ProgramKind, Source, Stage};
use heaviside_dumps::{Dump, Error, FileFormat};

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

fn glslc() -> Vec<u8> {
    let mut file = vec![0; 0x90 * 4];
    for (section, stage) in [(1, Stage::Vertex), (3, Stage::Fragment)] {
        let (code, control) = nvn(stage);
        let data = append(&mut file, &[&control[..], &code].concat());
        put_words(&mut file, 0x90 * section + 4, &[data]);
        put_words(&mut file, 0x90 * section + 0x30, &[0, control.len(), code.len(), control.len()]);
    }
    put_words(&mut file, 0x90 * 2 + 8, &[3]);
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
        for names in
            [["x.code", "x.control"], ["X.CODE", "X.CONTROL"], ["a_code.bin", "a_control.bin"]]
        {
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

#[test]
fn no_damage_makes_a_reader_or_the_compiler_panic() {
    let sample = |path: &'static str| (path.rsplit('/').next().unwrap(), bytes(path));
    let built = [pair(), glslc(), bnsh(), yaz0(&pair()), nvn(Stage::Compute).0].map(|it| ("x", it));
    let mut sets: Vec<_> = built.into_iter().map(|file| vec![file]).collect();
    sets.extend(
        [
            "corpus/stages/all_five/tess_eval.dksh",
            "corpus/cuda/shared_words/kernel.cubin",
            "dumps/yuzu/eden/vulkan.bin",
            "dumps/yuzu/shaders/cd10923f25505bf1_GS_8fd73aa8671c6c9d.ash",
            "dumps/ryujinx/Code/Shader0018.bin",
        ]
        .map(|path| vec![sample(path)]),
    );
    let cache = ["shared.toc", "shared.data", "guest.toc", "guest.data"];
    sets.push(cache.map(|name| (name, bytes(&format!("dumps/ryujinx/cache/{name}")))).to_vec());

    let rounds = std::env::var("HEAVISIDE_DAMAGE_ROUNDS").map_or(40, |it| it.parse().unwrap());
    let (mut random, mut compiler, mut faults) = (fastrand::Rng::with_seed(2), Compiler::new(), 0);
    for mut set in sets.iter().flat_map(|set| std::iter::repeat_n(set.clone(), rounds)) {
        let victim = random.usize(..set.len());
        let file = &mut set[victim].1;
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
        let files: Vec<_> = set.iter().map(|(name, bytes)| (*name, &bytes[..])).collect();
        for record in records(&files).unwrap_or_default() {
            let translation = record.dump.map(|it| it.translate(&mut compiler, &Profile::vulkan()));
            faults += usize::from(!matches!(translation, Ok(Ok(_))));
        }
    }
    assert!(faults > rounds, "the damage is too slight to show anything");
}
