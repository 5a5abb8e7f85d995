//! The assembler's scoreboards, held against those of the compilers that made the corpus.

mod common;

use std::collections::BTreeSet;

use common::*;
use heaviside::ProgramKind;
use heaviside_dumps::Case;
use heaviside_isa::{DisassemblyOptions, Instruction, assemble_for_hardware, disassemble};

/// Each instruction, with its 21 bits of the scheduling word.
fn scheduled(code: &[u8]) -> impl Iterator<Item = (Option<Instruction>, u64)> {
    code.as_chunks::<32>().0.iter().flat_map(|group| {
        let words: [u64; 4] = std::array::from_fn(|at| u64::from_le_bytes(group.as_chunks().0[at]));
        (0..3)
            .map(move |at| (Instruction::decode(words[at + 1]), words[0] >> (21 * at) & 0x1f_ffff))
    })
}

#[test]
fn whatever_a_compiler_gives_a_scoreboard_gets_one_and_is_waited_for() {
    let has_scoreboard = |control: u64| control >> 5 & 0x3f != 0x3f;
    let (mut covered, mut missed) = (BTreeSet::new(), BTreeSet::new());
    let mut tried = std::collections::HashSet::new();
    for case in case_folders().filter_map(|folder| Case::load(&folder).ok()) {
        let codes =
            ProgramKind::ALL.map(|kind| Some(&case.code(kind)?[kind.header_bytes() as usize..]));
        for (instruction, theirs) in codes.into_iter().flatten().flat_map(scheduled) {
            let Some(instruction) = instruction.filter(|it| {
                has_scoreboard(theirs) && tried.insert((it.bits() >> 40, it.bits() as u8 == 0xff))
            }) else {
                continue;
            };
            let code =
                assemble_for_hardware(&format!(".word {:#x}", instruction.bits())).unwrap().code;
            let ours: Vec<_> = scheduled(&code).map(|it| it.1).collect();
            assert!(ours.iter().all(|control| control & 0xf == 15 && control >> 11 & 0x3f == 0x3f));
            let has_operands = disassemble(&code[..16], DisassemblyOptions::default())
                .split(['R', 'P'])
                .skip(1)
                .any(|it| it.starts_with(|it: char| it.is_ascii_digit()));
            if has_scoreboard(ours[0]) {
                covered.insert(instruction.opcode())
            } else {
                has_operands && missed.insert(instruction.opcode())
            };
        }
    }
    assert!(missed.is_empty() && covered.len() > 40, "{missed:?}, of {}", covered.len());
}
