//! Why a translation failed.

use std::fmt;

use heaviside_ir::{Feature, LimitError};

use crate::ProgramKind;

/// The cause of a failed translation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The guest has no program of the kind asked for.
    #[error("the pipeline has no such program")]
    NoProgram,
    /// The program header is cut off, or belongs to another stage.
    #[error("bad program header: {0}")]
    BadHeader(&'static str),
    /// Control reaches an address at which the guest has no code.
    #[error("control runs outside the code")]
    OutsideCode,
    /// The word is no Maxwell instruction.
    #[error("invalid encoding")]
    InvalidEncoding,
    /// The instruction is valid, but not here or not with these operands.
    #[error("invalid instruction: {0}")]
    Invalid(&'static str),
    /// The instruction means something only to a debugger or a trap handler.
    #[error("refused: {0}")]
    Refused(&'static str),
    /// An indirect branch reads its targets from constant buffer words that the guest did not give.
    #[error("the jump table at c[{bank}][{offset:#x}] is missing")]
    MissingJumpTable {
        /// The constant buffer.
        bank: u8,
        /// The first missing word's offset in bytes.
        offset: u32,
    },
    /// An indirect jump's target comes neither from a table in a constant buffer nor from a literal.
    #[error("no jump table was found for it")]
    UnknownTargets,
    /// Translation needs guest state that was not given; the text is the field of `PipelineState`.
    #[error("the state `{0}` is missing")]
    MissingState(&'static str),
    /// The guest gave state that no guest can have; the text is the field of `PipelineState`.
    #[error("the state `{0}` is out of range")]
    InvalidState(&'static str),
    /// The profile lacks a feature that has no fallback.
    #[error("the profile lacks `{0}`")]
    MissingFeature(Feature),
    /// The program needs something that the layout's renderer does not supply, or has no place for.
    #[error("the layout lacks `{0}`")]
    NotInLayout(&'static str),
    /// No host can be as the profile says.
    #[error("bad profile: {0}")]
    BadProfile(&'static str),
    /// The program is past a limit of the compiler or of the profile.
    #[error("too many {what}: the limit is {limit}")]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// The most that is allowed.
        limit: u64,
    },
    /// The name is none of [`Compiler::passes`](crate::Compiler::passes).
    #[error("there is no pass named {0:?}")]
    UnknownPass(String),
    /// The compiler broke one of its own invariants.
    #[error("internal error: {0}")]
    Internal(String),
}

impl ErrorKind {
    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<LimitError> for ErrorKind {
    fn from(LimitError { what, limit }: LimitError) -> Self {
        Self::Limit { what, limit }
    }
}

/// The instruction at which a translation failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ErrorSite {
    /// Bytes from the start of the code, after the header.
    pub address: u32,
    /// Its disassembly, or its bits if it has none.
    pub instruction: String,
}

/// A failed translation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The program at fault.
    pub program: ProgramKind,
    /// The instruction at fault, if one is.
    pub site: Option<ErrorSite>,
    /// The cause.
    pub kind: ErrorKind,
}

impl Error {
    /// An error that belongs to no one instruction.
    pub(crate) fn new(program: ProgramKind, kind: ErrorKind) -> Self {
        Self { program, site: None, kind }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let half = if self.program == ProgramKind::VertexA { " A" } else { "" };
        write!(formatter, "{}{half} program", self.program.stage())?;
        if let Some(ErrorSite { address, instruction }) = &self.site {
            write!(formatter, " at {address:#06x}, `{instruction}`")?;
        }
        write!(formatter, ": {}", self.kind)
    }
}

impl std::error::Error for Error {}
