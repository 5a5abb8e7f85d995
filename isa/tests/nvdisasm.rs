//! Listings against those of nvdisasm 12.9.
//!
//! The ignored tests run the program that the variable `NVDISASM` names:
//! `cargo test -p heaviside-isa --test nvdisasm -- --ignored`.

mod common;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use common::{instruction, noise, rows, seeded};
use heaviside::ProgramKind;
use heaviside_dumps::Case;
use heaviside_isa::*;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nvdisasm.txt");
const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/corpus");
const NOP: u64 = 0x50b0_0000_0007_0f00;
/// The scheduling bits of one instruction, without reuse flags.
const CONTROL: u64 = 0x7f1;

/// The text of each instruction by its address, without spaces. Invalid instructions are left out.
type Listing = BTreeMap<usize, String>;

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn parse_listing(text: &str) -> Listing {
    let line = |line: &str| {
        let (address, rest) = line.trim().strip_prefix("/*")?.split_once("*/")?;
        let text = rest.split(';').next()?.trim().replace(".INVALIDPHASE3", ".T.P");
        // A reserved query is printed as a number.
        let is_reserved = text.contains("TXQ") && !text.contains("TEX_");
        let is_invalid = ["INVALID", "???", ".word"].iter().any(|mark| text.contains(mark));
        (!is_invalid && !is_reserved).then_some((usize::from_str_radix(address, 16).ok()?, text))
    };
    text.lines().filter_map(line).collect()
}

/// nvdisasm lists nothing of a file with an illegal instruction, so those are replaced.
fn nvdisasm(code: &[u8], architecture: &str) -> Listing {
    let program = env::var_os("NVDISASM").expect("NVDISASM should name nvdisasm 12.9");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("{:?}.bin", std::thread::current().id()));
    let (mut code, mut illegal) = (code.to_vec(), HashSet::new());
    loop {
        fs::write(&path, &code).unwrap();
        let output = Command::new(&program)
            .args(["-b", architecture, "-novliw"])
            .arg(&path)
            .output()
            .unwrap();
        if output.status.success() {
            let mut listing = parse_listing(&String::from_utf8_lossy(&output.stdout));
            listing.retain(|address, _| !illegal.contains(address));
            return listing;
        }
        let (errors, known) = (String::from_utf8_lossy(&output.stderr), illegal.len());
        for address in errors.lines().filter_map(|line| line.split_once("at address 0x")) {
            let address = usize::from_str_radix(&address.1[..8], 16).unwrap();
            code[address..][..8].copy_from_slice(&NOP.to_le_bytes());
            illegal.insert(address);
        }
        assert!(illegal.len() > known, "{errors}");
    }
}

fn ours(code: &[u8]) -> Listing {
    parse_listing(&disassemble(code, DisassemblyOptions::default()))
}

fn differences(code: &[u8], architecture: &str) -> Vec<String> {
    let (ours, theirs) = (ours(code), nvdisasm(code, architecture));
    let words = (0..).step_by(8).zip(code.as_chunks().0.iter().copied().map(u64::from_le_bytes));
    let differs = |(address, word): (usize, u64)| {
        let [ours, theirs] =
            [&ours, &theirs].map(|listing| listing.get(&address).map_or("nothing", String::as_str));
        (squeezed(ours) != squeezed(theirs))
            .then(|| format!("{word:016x}: ours {ours} | theirs {theirs}"))
    };
    words.filter_map(differs).collect()
}

/// Code with these words, each with its three reuse flags.
fn code_of(words: &[(u64, u8)]) -> Vec<u8> {
    let group = |words: &[(u64, u8)]| {
        let slots = [0, 1, 2].map(|slot| words.get(slot).copied().unwrap_or((NOP, 0)));
        let schedule = slots
            .iter()
            .rev()
            .fold(0, |all, &(_, reuse)| all << 21 | CONTROL | u64::from(reuse) << 17);
        [schedule, slots[0].0, slots[1].0, slots[2].0]
    };
    words.chunks(3).flat_map(group).flat_map(u64::to_le_bytes).collect()
}

fn random_words(count: usize) -> Vec<(u64, u8)> {
    let (mut runner, strategy) = (TestRunner::new(seeded(1)), (noise(), 0..8u8));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// nvdisasm knows `IDP` only in a later architecture with the same encodings.
fn architecture(word: u64) -> &'static str {
    if Instruction::decode(word).is_some_and(|found| found.opcode() == Opcode::Idp) {
        "SM61"
    } else {
        "SM53"
    }
}

fn assert_same(mut words: Vec<(u64, u8)>) {
    words.sort_by_key(|&(word, _)| architecture(word));
    let batches = words
        .chunk_by(|a, b| architecture(a.0) == architecture(b.0))
        .flat_map(|words| words.chunks(30_000));
    let found: Vec<_> =
        batches.flat_map(|words| differences(&code_of(words), architecture(words[0].0))).collect();
    assert!(found.is_empty(), "{} of {} differ:\n{}", found.len(), words.len(), found.join("\n"));
}

#[test]
fn the_sample_covers_every_row_and_agrees_in_both_directions() {
    let mut covered = HashSet::new();
    for line in fs::read_to_string(SAMPLE).unwrap().lines().filter(|line| !line.starts_with('#')) {
        let [word, reuse, address, text] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let [word, reuse, address] =
            [word, reuse, address].map(|number| u64::from_str_radix(number, 16).unwrap());
        let before = (address / 32 * 3 + address % 32 / 8 - 1) as usize;
        let code = code_of(&[vec![(NOP, 0); before], vec![(word, reuse as u8)]].concat());
        for code in [code, assemble(&("NOP;".repeat(before) + text)).expect(line).code] {
            assert_eq!(squeezed(&ours(&code)[&(address as usize)]), squeezed(text), "{line}");
        }
        covered.insert(Instruction::decode(word).unwrap().encoding());
    }
    assert_eq!(rows().find(|(_, row)| !covered.contains(row)), None);
}

#[test]
#[ignore = "needs nvdisasm; rewrites the sample"]
fn record_the_sample() {
    let random = random_words(10_000);
    let mut sample =
        "# The word, its reuse flags, its address, and what nvdisasm 12.9 prints.\n".to_owned();
    for (index, (_, row)) in rows().enumerate() {
        let valid = |&(noise, reuse)| Some((instruction(row, noise)?.bits(), reuse));
        let words: Vec<_> = random[index * 10..].iter().filter_map(valid).take(3).collect();
        let listing = nvdisasm(&code_of(&words), architecture(words[0].0));
        for ((word, reuse), address) in words.into_iter().zip([8, 0x10, 0x18]) {
            let text = listing[&address].split_whitespace().collect::<Vec<_>>().join(" ");
            sample += &format!("{word:016x} {reuse} {address:02x} {text}\n");
        }
    }
    fs::write(SAMPLE, sample).unwrap();
}

#[test]
#[ignore = "needs nvdisasm"]
fn random_fields_agree_in_every_row() {
    const PER_ROW: usize = 1000;
    let random = random_words(PER_ROW);
    let in_row = |row: Encoding, free: u64| {
        random.iter().map(move |&(noise, reuse)| (row.value | noise & free, reuse))
    };
    assert_same(
        rows().flat_map(|(_, row)| in_row(row, row.fields).chain(in_row(row, !row.mask))).collect(),
    );
}

#[test]
#[ignore = "needs nvdisasm"]
fn random_words_agree_for_every_value_of_the_top_bits() {
    let with_top =
        |((noise, reuse), top): ((u64, u8), u64)| (top << 48 | noise & u64::MAX >> 16, reuse);
    assert_same(random_words(4 << 16).into_iter().zip(0..).map(with_top).collect());
}

/// The whole groups of a program, up to its closing branch: constants may follow it.
fn code_in(program: &[u8]) -> &[u8] {
    let header =
        program.first_chunk().map(ProgramHeader::from_bytes).filter(ProgramHeader::is_plausible);
    let code = &program[header.map_or(0, |_| ProgramHeader::SIZE)..];
    let mut words = code.as_chunks().0.iter().zip((0..).step_by(8));
    let closing = words.find(|&(&word, at)| {
        !is_scheduling_word(at) && is_closing_branch(u64::from_le_bytes(word), at)
    });
    &code[..closing.map_or(code.len(), |(_, at)| code.len().min(at as usize + 32)) / 32 * 32]
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
}

/// Also compares the files that `PROGRAMS` lists, like a search path: raw code, with or without a header.
#[test]
#[ignore = "needs nvdisasm"]
fn the_corpus_agrees_and_assembles_back() {
    let mut programs = BTreeSet::new();
    for folder in entries(Path::new(CORPUS)).flat_map(|suite| entries(&suite)) {
        let case = Case::load(&folder).unwrap();
        programs.extend(
            ProgramKind::ALL.iter().filter_map(|&kind| Some(code_in(case.code(kind)?).to_vec())),
        );
    }
    assert!(!programs.is_empty());
    for path in env::var_os("PROGRAMS").iter().flat_map(env::split_paths) {
        programs.insert(code_in(&fs::read(path).unwrap()).to_vec());
    }
    for code in &programs {
        let listing = disassemble(
            code,
            DisassemblyOptions { labels: true, scheduling_words: true, header: None },
        );
        assert_eq!(&assemble(&listing).unwrap().code, code);
    }
    let code = Vec::from_iter(programs).concat();
    assert_eq!(ours(&code).len(), code.len() / 32 * 3, "some words are no instruction");
    let found: Vec<_> = code.chunks(1 << 20).flat_map(|code| differences(code, "SM53")).collect();
    assert!(found.is_empty(), "{} differ:\n{}", found.len(), found.join("\n"));
}
