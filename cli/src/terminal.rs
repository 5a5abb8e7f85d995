//! All that a command prints goes through here.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

/// The standard output. Once its reader has gone, as `head` does, the rest is dropped, so that the
/// command still writes its files and ends with its true status.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, done: T) -> io::Result<T> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(done) } else { Err(error) },
    )
}

/// Writes to the standard error. Further lines are indented, so that none passes for a message of
/// its own. If that fails, there is nobody left to tell.
pub fn report(message: impl Display) {
    let lines: Vec<_> = format!("{message:#}").lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "error: {}", lines.join("\n  "));
}

/// Whether a terminal, a compiler or an XML parser would act on a character, and not show it.
fn is_special(letter: char) -> bool {
    let breaks_or_reorders = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    letter.is_control() || breaks_or_reorders
}

/// Text from the inputs, on one line and with its special characters escaped.
pub fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for letter in format!("{text:#}").chars() {
        if is_special(letter) { safe.extend(letter.escape_default()) } else { safe.push(letter) }
    }
    safe
}

/// A value as a JSON document that is safe to print.
pub fn json(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    // JSON itself escapes only the characters below the space.
    let needs_escape = |letter| letter > ' ' && is_special(letter);
    if !text.contains(needs_escape) {
        return Ok(text);
    }
    let mut safe = String::new();
    for letter in text.chars() {
        if needs_escape(letter) {
            write!(safe, "\\u{:04x}", letter as u32)?
        } else {
            safe.push(letter)
        }
    }
    Ok(safe)
}
