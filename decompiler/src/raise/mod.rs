//! Raising: finds again the vectors, built-in functions and loops that a compiler took apart.
//!
//! Nothing here knows how the tree is printed.

mod align;
mod dots;
mod guards;
mod idioms;
mod integers;
mod kinship;
mod outline;
mod prune;
mod roll;
mod sums;
mod variables;
mod vectors;

pub(crate) use self::prune::{keep_only, prune};
use crate::tree::Shader;

/// One step of raising.
pub(crate) struct Step {
    pub(crate) run: fn(&mut Shader),
    /// Whether every result keeps its bits. The other steps regroup float arithmetic, or take what
    /// the source language leaves undefined not to happen.
    pub(crate) keeps_bits: bool,
}

/// The steps that work within expressions, in order.
pub(crate) const EXPRESSIONS: &[Step] = &[
    Step { run: guards::remove, keeps_bits: false },
    Step { run: integers::recognize, keeps_bits: true },
    Step { run: sums::flatten, keeps_bits: false },
    Step { run: variables::group, keeps_bits: true },
    Step { run: vectors::grow, keeps_bits: false },
    Step { run: idioms::recognize, keeps_bits: false },
];

/// Rolls unrolled sums. It comes before constant buffers get their members, as it makes arrays of rows.
pub(crate) const LOOPS: &[Step] = &[Step { run: roll::roll, keeps_bits: false }];

/// Makes functions of what is repeated.
pub(crate) const FUNCTIONS: &[Step] = &[Step { run: outline::outline, keeps_bits: true }];
