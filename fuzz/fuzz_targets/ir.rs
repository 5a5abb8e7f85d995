//! The parser of the IR and its verifier: what they accept prints, and parses to the same.
#![no_main]

use heaviside_ir::{Program, verify};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(program) = String::from_utf8_lossy(input).parse::<Program>() else { return };
    let text = format!("{program:#}");
    if verify(&program).is_ok() {
        let again: Program = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(format!("{again:#}"), text);
    }
});
