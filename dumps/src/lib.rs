//! Readers of the files that hold Maxwell shaders.
#![allow(dead_code)]

mod bytes;
pub mod case;
mod driver;
mod error;
mod readers;
mod registers;
mod text;

pub use case::Case;
pub use driver::Driver;
pub use error::{Error, Result};
pub use text::decode_text;
