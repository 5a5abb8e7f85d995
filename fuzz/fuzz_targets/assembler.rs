//! The assembler.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = heaviside_isa::assemble(&String::from_utf8_lossy(input)).map_err(|it| it.to_string());
});
