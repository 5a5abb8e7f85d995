//! Runs the compute programs of Heaviside's IR without a GPU, before or after any pass.
//!
//! The interpreter is an oracle, so it gives a program no more than the IR promises. A value that
//! the IR leaves unspecified is [`JUNK`], and what a host may get wrong in any way is an [`Error`].
//!
//! ```
//! use heaviside_interpreter::{Machine, Memory};
//! use heaviside_ir::{BufferId, Program};
//!
//! let program: Program = "
//!     stage compute
//!     modes {workgroup_size: [64, 1, 1]}
//!     buffer @count {space: storage}
//!     main
//!       %old = Atomic u32 @count #IAdd 0, 1
//!       Return"
//!     .parse()?;
//! let mut memory = Memory::default();
//! let count = memory.add(vec![0; 4]);
//! memory.bind(BufferId(0), count);
//! Machine::host(8).run(&program, [2, 1, 1], &mut memory)?;
//! assert_eq!(memory.bytes(count), 128u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod access;
mod arithmetic;
mod error;
mod exchange;
mod float;
mod lanes;
mod machine;
mod memory;
mod routine;
mod subgroup;
mod workgroup;

pub use error::{Error, Fault};
pub use machine::{Machine, Rules};
pub use memory::{Memory, Range};

/// Each word of a value that no right program observes, such as memory that nothing has written.
/// It is a NaN, and far outside every buffer.
pub const JUNK: u32 = 0x7fba_dbad;

/// The bits of a value of any type. A vector's first word is the lowest.
type Bits = u128;

/// An unspecified value.
fn junk(ty: heaviside_ir::Type) -> Bits {
    let words = Bits::from(JUNK) * (Bits::MAX / Bits::from(u32::MAX));
    words & Bits::MAX >> (Bits::BITS - (8 * ty.bytes()).max(1))
}

/// A word of a vector.
fn word(vector: Bits, position: usize) -> u32 {
    (vector >> (32 * position)) as u32
}

/// The vector of up to four words.
fn vector(words: impl IntoIterator<Item = u32>) -> Bits {
    words.into_iter().zip(0..4).fold(0, |bits, (word, at)| bits | Bits::from(word) << (32 * at))
}
