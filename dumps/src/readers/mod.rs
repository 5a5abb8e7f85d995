//! One reader for each kind of file.

pub(crate) mod cubin;
pub(crate) mod dksh;
