//! The recompiler, on any code and headers, for any profile and state.
#![no_main]

use heaviside::Compiler;
use heaviside_fuzz::pipeline::Pipeline;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    Pipeline::of_code(input).check(&mut Compiler::new());
});
