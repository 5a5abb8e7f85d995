//! One reader for each kind of file. A reader tells what the file records, and guesses nothing.

pub(crate) mod assembly;
pub(crate) mod bnsh;
pub(crate) mod cubin;
pub(crate) mod dksh;
pub(crate) mod glslc;
pub(crate) mod nvn;
pub(crate) mod packed;
pub(crate) mod raw;
pub(crate) mod ryujinx;
pub(crate) mod scan;
pub(crate) mod yuzu;
