//! One reader for each kind of file. A reader tells what the file records, and guesses nothing.

pub(crate) mod assembly;
pub(crate) mod bfsha;
pub(crate) mod bnsh;
pub(crate) mod cubin;
pub(crate) mod dksh;
pub(crate) mod glslc;
pub(crate) mod nso;
pub(crate) mod nvn;
pub(crate) mod packed;
pub(crate) mod raw;
pub(crate) mod resource;
pub(crate) mod ryujinx;
pub(crate) mod sarc;
pub(crate) mod scan;
pub(crate) mod yuzu;
