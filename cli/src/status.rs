//! How a command ends.

use std::fmt::{self, Display};
use std::process::ExitCode;

use crate::terminal::report;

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

pub fn exit_code(result: anyhow::Result<Status>) -> ExitCode {
    match result {
        Ok(Status::Success) => ExitCode::SUCCESS,
        Ok(Status::SomeFailed) => ExitCode::FAILURE,
        Err(error) => {
            report(&error);
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
