//! The recompiler, on mostly valid instructions, for any profile and state.
#![no_main]

use heaviside::Compiler;
use heaviside_fuzz::pipeline::Pipeline;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    Pipeline::of_instructions(input).check(&mut Compiler::new());
});
