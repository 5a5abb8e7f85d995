//! How a command ends, and what it says of its failures.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;

/// The end of a command that went through all its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success,
    /// Each failure has been reported.
    SomeFailed,
}

impl Status {
    pub fn from_failures(failures: u64) -> Self {
        if failures == 0 { Self::Success } else { Self::SomeFailed }
    }
}

/// A fault of the command line that the parser cannot see.
#[derive(Debug)]
struct Usage(String);

impl Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// An error that ends the command with status 2.
pub fn usage(message: impl Display) -> anyhow::Error {
    Usage(format!("{message:#}")).into()
}

/// Writes a line to the standard error. If that fails, there is nobody left to tell.
pub fn report(message: impl Display) {
    let _ = writeln!(io::stderr(), "error: {message:#}");
}

/// Text from the inputs on one line, with nothing that a terminal or an XML parser would act on.
pub fn printable(text: impl Display) -> String {
    let escape = |letter: char| {
        let is_special = letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        if is_special { letter.escape_debug().collect() } else { String::from(letter) }
    };
    format!("{text:#}").chars().map(escape).collect()
}

pub fn exit_code(result: anyhow::Result<Status>) -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Ok(Status::Success) => ExitCode::SUCCESS,
        Ok(Status::SomeFailed) => ExitCode::FAILURE,
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            report(&error);
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
