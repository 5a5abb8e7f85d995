//! The C interface of Heaviside. `include/heaviside.h` is made from these sources, and opens with
//! the rules that every function follows.
#![allow(unsafe_code, reason = "C hands over raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header states the rules once for all functions")]

mod boundary;
mod cache;
#[cfg(feature = "disk")]
mod disk;
mod enums;
mod error;
mod guest;
mod pass;
mod profile;
mod registers;
mod report;
mod shader;
mod state;
mod tracker;
mod translate;
mod variant;

pub use boundary::{Text, hv_string_free};
pub use cache::*;
#[cfg(feature = "disk")]
pub use disk::*;
pub use enums::*;
pub use error::*;
pub use guest::*;
pub use pass::*;
pub use profile::*;
pub use registers::*;
pub use report::*;
pub use shader::*;
pub use state::*;
pub use tracker::*;
pub use translate::*;
pub use variant::*;
