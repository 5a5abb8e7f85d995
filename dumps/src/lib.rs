//! Readers of the files that hold Maxwell shaders.
#![allow(dead_code)]

mod bytes;
pub mod case;
mod driver;
mod dump;
mod error;
mod overlay;
mod readers;
mod registers;
mod source;
mod text;

pub use case::Case;
pub use driver::Driver;
pub use dump::*;
pub use error::{Error, Result};
pub use overlay::Overlay;
pub use source::*;
pub use text::decode_text;
