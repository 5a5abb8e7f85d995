//! Several byte strings in one input.

/// Stands between parts. Unlike a length, it survives insertions and deletions.
pub const SEPARATOR: &[u8] = b"\n-8<-\n";

/// The bytes before a pipeline's programs, which choose the profile and the state.
pub const SETTINGS_BYTES: usize = 256;

/// The parts between separators.
pub fn parts(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}
