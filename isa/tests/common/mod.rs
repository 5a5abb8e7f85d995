//! Valid instructions from every row of the table.

use heaviside_isa::{Encoding, Instruction, Opcode};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub fn rows() -> impl Iterator<Item = (Opcode, Encoding)> {
    Opcode::ALL.iter().flat_map(|&opcode| opcode.encodings().map(move |row| (opcode, row)))
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5153),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Random bits, in which fields often hold the values that are spelled differently: all zeros, and
/// all ones, as `RZ` and `PT` are.
pub fn noise() -> impl Strategy<Value = u64> {
    let run = || (0..64u32, 1..24u32).prop_map(|(from, width)| ((1u64 << width) - 1) << from);
    let runs = || {
        prop::collection::vec(run(), 0..4)
            .prop_map(|runs| runs.iter().fold(0, |all, run| all | run))
    };
    (any::<u64>(), runs(), runs()).prop_map(|(bits, zeros, ones)| bits & !zeros | ones)
}

/// The row's instruction with `noise` in its fields, unless that is invalid or another row's.
pub fn instruction(row: Encoding, noise: u64) -> Option<Instruction> {
    Instruction::decode(row.value | noise & row.fields)
        .filter(|found| found.encoding() == row && found.operation().is_some())
}
