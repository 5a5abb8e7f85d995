//! Readers of the files that hold Maxwell shaders.
//!
//! [`read`] takes a file of any [`FileFormat`], and gives each pipeline or program in it as a
//! [`Dump`]. State that the file lacks comes from the [`Settings`] or is inferred from the code,
//! and each guess is listed as an [`Assumption`].
//!
//! ```
//! use heaviside::{Compiler, Profile};
//! use heaviside_dumps::{Options, read};
//!
//! let (mut compiler, mut shaders) = (Compiler::new(), Vec::new());
//! read("../tests/dumps/yuzu/vulkan.bin".as_ref(), &Options::default(), &mut |record| {
//!     let translation = record.dump.map(|it| it.translate(&mut compiler, &Profile::vulkan()));
//!     shaders.extend(translation.into_iter().flatten().flatten());
//! })?;
//! assert_eq!(shaders.len(), 16);
//! # Ok::<(), heaviside_dumps::Error>(())
//! ```
#![forbid(unsafe_code)]

mod bytes;
pub mod case;
mod code;
mod companion;
mod contents;
mod dictionary;
mod draft;
mod driver;
mod dump;
mod error;
mod format;
mod infer;
mod limits;
mod overlay;
mod readers;
mod replace;
mod settings;
mod source;
mod symbols;
mod text;

pub use case::Case;
pub use code::{editable_listing, without_padding};
pub use companion::{Neighbors, companions, control_path_for, is_case, leader, leaders};
pub use driver::Driver;
pub use dump::*;
pub use error::{Error, Result};
pub use format::FileFormat;
pub use overlay::Overlay;
pub use replace::{Place, Replaced, replace};
pub use settings::*;
pub use source::{Input, Options, read};
pub use symbols::*;
pub use text::{decode_text, read_text};
