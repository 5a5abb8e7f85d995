//! Errors, and the guard that keeps panics out of C.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use heaviside::ErrorKind;

use crate::boundary::c_string;

/// What kind of error it is. Later versions may add kinds.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    /// There is no error.
    None,
    /// A null pointer, an unknown name or number, a struct without its size, or a profile that no
    /// host can have.
    Argument,
    /// A fault of the library.
    Internal,
    /// The guest's program is invalid, or absent.
    BadProgram,
    /// The guest did not give a jump table or some state that the program needs, or its state is invalid.
    MissingState,
    /// The profile lacks a feature that has no fallback.
    MissingFeature,
    /// Something is past a limit of the library or of the profile.
    Limit,
    /// The file is not a cache file.
    NotACache,
    /// A later release wrote the cache file.
    NewerVersion,
    /// The cache file is damaged.
    Damaged,
    /// The cache file may not be written.
    ReadOnly,
    /// The disk is full.
    DiskFull,
    /// Any other refusal of the system.
    System,
}

/// Why a call failed. The caller owns it, and frees it with `hv_error_free`.
#[derive(Debug)]
pub struct Error {
    code: ErrorCode,
    message: CString,
}

impl Error {
    #[cold]
    pub(crate) fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: c_string(message) }
    }

    pub(crate) fn argument(message: impl ToString) -> Self {
        Self::new(ErrorCode::Argument, message)
    }

    #[cold]
    pub(crate) fn unknown(number: u32, enumeration: &str) -> Self {
        Self::argument(format!("{number} is not an Hv{enumeration}"))
    }
}

impl From<&heaviside::Error> for Error {
    fn from(error: &heaviside::Error) -> Self {
        let code = match error.kind {
            ErrorKind::MissingJumpTable { .. }
            | ErrorKind::MissingState(_)
            | ErrorKind::InvalidState(_) => ErrorCode::MissingState,
            ErrorKind::MissingFeature(_) | ErrorKind::NotInLayout(_) => ErrorCode::MissingFeature,
            ErrorKind::Limit { .. } => ErrorCode::Limit,
            ErrorKind::BadProfile(_) => ErrorCode::Argument,
            ErrorKind::Internal(_) => ErrorCode::Internal,
            _ => ErrorCode::BadProgram,
        };
        Self::new(code, error)
    }
}

impl From<heaviside_registers::Error> for Error {
    fn from(error: heaviside_registers::Error) -> Self {
        match error {
            heaviside_registers::Error::TooFewRegisters { .. } => Self::argument(error),
            _ => Self::new(ErrorCode::MissingState, error),
        }
    }
}

/// Runs the body of an exported function.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Error>) -> Option<Box<Error>> {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorCode::Internal, format!("internal error: {text}")))
    });
    outcome.err().map(Box::new)
}

/// The kind of an error, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn hv_error_code(error: Option<&Error>) -> ErrorCode {
    error.map_or(ErrorCode::None, |error| error.code)
}

/// One line for people, which lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn hv_error_message(error: Option<&Error>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn hv_error_free(error: Option<Box<Error>>) {
    drop(error);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_profile_is_the_callers_fault_and_not_the_guests() {
        let mut profile = heaviside::Profile::vulkan();
        profile.limits.min_subgroup_size = 0;
        let mut guest = heaviside::Snapshot::default();
        guest.programs.entry(heaviside::ProgramKind::Compute).or_default();
        let outcome =
            heaviside::Compiler::new().translate(&guest, &profile, &mut Default::default());
        assert_eq!(Error::from(&outcome.unwrap_err()).code, ErrorCode::Argument);
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let error = guard(|| panic!("broken\0")).unwrap();
        assert_eq!(
            (error.code, &*error.message),
            (ErrorCode::Internal, c"internal error: broken\\0")
        );
    }
}
