//! Why a text does not assemble.

/// A fault in assembly text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct AssemblyError {
    /// The line, counted from 1.
    pub line: usize,
    /// The cause.
    pub kind: AssemblyErrorKind,
}

/// The cause of an [`AssemblyError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AssemblyErrorKind {
    /// No instruction has this name.
    #[error("unknown instruction {0:?}")]
    UnknownInstruction(String),
    /// No directive has this name, in this stage.
    #[error("unknown directive {0:?}")]
    UnknownDirective(String),
    /// The text departs from the syntax.
    #[error("expected {expected}, found {found}")]
    Unexpected {
        /// What could have come next.
        expected: String,
        /// What came.
        found: String,
    },
    /// The syntax is right, but no encoding has room for a value.
    #[error(
        "{mnemonic} has no encoding for this `{field}`: it is out of range, misaligned, too precise or not allowed here"
    )]
    DoesNotFit {
        /// The instruction.
        mnemonic: &'static str,
        /// The field of its struct.
        field: &'static str,
    },
    /// Each operand and modifier is valid, but not together.
    #[error("{0} has no encoding for this combination of operands and modifiers")]
    InvalidCombination(&'static str),
    /// The instruction has no guard field.
    #[error("{0} cannot have a guard")]
    Unguarded(&'static str),
    /// A label is used and never defined.
    #[error("label {0:?} is not defined")]
    UnknownLabel(String),
    /// A label is defined twice.
    #[error("label {0:?} is already defined")]
    DuplicateLabel(String),
    /// A header directive comes without a header.
    #[error("this directive needs an earlier `.stage` that names a graphics stage")]
    NoHeader,
    /// There are two `.stage` directives.
    #[error("the stage is already set")]
    DuplicateStage,
    /// The stage's header has no bit for an attribute or a colour target.
    #[error("the header of this stage has no place for {0:?}")]
    NotInHeader(String),
    /// `.schedule` is not at a multiple of 32 bytes.
    #[error("`.schedule` must come before the first of a group's three instructions")]
    MisplacedSchedule,
    /// A `/*` has no `*/`.
    #[error("this comment is never closed")]
    UnclosedComment,
    /// The listing of a cubin has several kernels, and the result has room for one.
    #[error(
        "a second kernel starts here; list one alone, with `nvdisasm -fun` or `cuobjdump -fun`"
    )]
    SecondKernel,
    /// Addresses have 32 bits.
    #[error("the code is longer than 4 GiB")]
    TooLong,
}

impl AssemblyErrorKind {
    pub(crate) fn unexpected(expected: impl Into<String>, found: &str) -> Self {
        let found = match found.trim() {
            "" => "the end of the statement".to_owned(),
            rest => format!("{:?}", excerpt(rest)),
        };
        Self::Unexpected { expected: expected.into(), found }
    }
}

/// As much of the user's text as a message should quote.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(40).collect()
}
