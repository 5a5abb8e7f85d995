//! Why a file could not be read.

use std::io;
use std::path::{Path, PathBuf};

/// A fault of a file, or of one record in it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not read a file.
    #[error("cannot read {}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The file holds no shader that any reader knows.
    #[error("not a shader file of any known format")]
    Unrecognized,
    /// The file ends before the data that it announces.
    #[error("the data is cut off")]
    Truncated,
    /// A field has a value that its format does not allow.
    #[error("{0}")]
    Malformed(String),
    /// The file is of a version or a kind that no reader knows.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The file is past a limit of the readers.
    #[error("too many {what}: the limit is {most}")]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// The most that is allowed.
        most: u64,
    },
    /// The file is packed with a Zstandard dictionary, of this number, that was not found.
    #[error("it is packed with the Zstandard dictionary {0}, which was not found")]
    MissingDictionary(u32),
    /// JSON, TOML or assembly text does not parse.
    #[error("{file}: {message}")]
    Syntax {
        /// The name of the file.
        file: String,
        /// What is wrong, and on which line.
        message: String,
    },
}

/// The result of reading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    /// A fault of a stream, which may be packed.
    pub(crate) fn stream(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Malformed(format!("the data cannot be read: {error}")),
        }
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::Malformed(message.into())
    }

    pub(crate) fn syntax(file: &str, message: impl ToString) -> Self {
        Self::Syntax { file: file.to_owned(), message: message.to_string().trim_end().to_owned() }
    }
}

impl From<heaviside_registers::Error> for Error {
    fn from(error: heaviside_registers::Error) -> Self {
        Self::malformed(error.to_string())
    }
}
