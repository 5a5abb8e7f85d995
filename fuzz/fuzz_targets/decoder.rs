//! The decoder and the disassembler: an exact listing of any words assembles to them.
#![no_main]

use heaviside_isa::{DisassemblyOptions, Instruction, ProgramHeader, assemble, disassemble};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let words = input.as_chunks().0;
    for instruction in words.iter().filter_map(|&it| Instruction::decode(u64::from_le_bytes(it))) {
        instruction.writes();
        if let Some(operation) = instruction.operation() {
            let encoded = Instruction::encode(instruction.guard(), operation);
            assert_eq!(encoded.and_then(Instruction::operation), Some(operation));
        }
    }
    let header = input.first_chunk().map(ProgramHeader::from_bytes);
    disassemble(input, DisassemblyOptions { header, scheduling_words: false, labels: true });

    let groups = input.as_chunks::<32>().0.as_flattened();
    let exact = DisassemblyOptions { header: None, scheduling_words: true, labels: true };
    let listing = disassemble(groups, exact);
    assert_eq!(assemble(&listing).map(|it| it.code).as_deref(), Ok(groups), "{listing}");
});
