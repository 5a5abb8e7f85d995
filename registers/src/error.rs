//! Why registers cannot be decoded.

/// State that the GPU cannot have, or that makes no draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A field holds a number that means nothing.
    #[error("{number} is not a {field}")]
    Invalid {
        /// What the number should stand for.
        field: &'static str,
        /// The number.
        number: u32,
    },
    /// The array ends before a register that is read.
    #[error("{given} registers were given, and {needed} are needed")]
    TooFewRegisters {
        /// The length of the array.
        given: usize,
        /// The least that it may have.
        needed: usize,
    },
    /// Patches are drawn, and nothing tessellates them.
    #[error("patches are drawn without a tessellation evaluation program")]
    UntessellatedPatches,
    /// No host draws this primitive.
    #[error("quads, polygons and line loops must be turned into indices first")]
    NeedsIndices,
}
