//! What can go wrong with a file.

use rusqlite::ErrorCode;

use super::VERSION;

/// Why a file could not be opened or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is something else. It has been left as it was.
    #[error("not a Heaviside cache file")]
    NotACache,
    /// A later release wrote the file. It has been left as it was.
    #[error("the cache file has version {0}, and this release knows versions up to {VERSION}")]
    NewerVersion(u32),
    /// The structure of the file is broken. Its readable records can be merged into a new one.
    #[error("the cache file is damaged: {0}")]
    Damaged(String),
    /// The file or its folder may not be written.
    #[error("the cache file is read-only")]
    ReadOnly,
    /// There is no room for the file to grow.
    #[error("the disk is full")]
    Full,
    /// A record is past the limit of the format, and was left out.
    #[error("a record of {bytes} bytes is past the limit of {limit}")]
    TooLarge {
        /// Its size.
        bytes: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// Any other refusal of the system, in its words.
    #[error("{0}")]
    System(String),
}

/// The result of using a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::NotACache,
            Some(ErrorCode::DatabaseCorrupt) | None => Self::Damaged(error.to_string()),
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(_) => Self::System(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::System(error.to_string())
    }
}

/// A part of a file that could not be read, and was skipped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("damage at pipeline {pipeline}: {cause}")]
#[non_exhaustive]
pub struct Damage {
    /// The number of the first pipeline concerned, counted from 1.
    pub pipeline: i64,
    /// What is wrong.
    pub cause: String,
}

/// What is wrong with a record.
pub(super) type Cause = Box<dyn std::error::Error>;

impl Damage {
    pub(super) fn at(pipeline: i64) -> impl Fn(Cause) -> Self {
        move |cause| Self { pipeline, cause: cause.to_string() }
    }
}
