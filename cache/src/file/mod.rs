//! The cache file: an SQLite database of captured pipelines. Its contents are never trusted.
//!
//! ```
//! use heaviside_cache::Capture;
//! use heaviside_cache::file::{Attachment, Entry, PipelineKey, Reader, Writer};
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("game.hvcache");
//!
//! let key = PipelineKey { api: None, bytes: b"blend state".to_vec() };
//! let entry = Entry { capture: Capture::default(), attachments: vec![Attachment::Key(key)] };
//! Writer::open(&path)?.add(&[entry.clone(), entry.clone()])?;
//! assert_eq!(Reader::open(&path)?.entries().collect::<Result<Vec<_>, _>>()?, [entry]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod database;
mod error;
mod mend;
mod reader;
mod record;
mod row;
mod writer;

pub use database::VERSION;
pub use error::{Damage, Error, Result};
use heaviside::{Api, Profile};
pub(crate) use reader::Packed;
pub use reader::Reader;
use serde::{Deserialize, Serialize};
pub use writer::Writer;

use crate::Capture;

/// One pipeline of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its programs and state. Equal captures are stored once, with the attachments of all.
    pub capture: Capture,
    /// What is stored with it, oldest first. Equal attachments are stored once.
    pub attachments: Vec<Attachment>,
}

impl From<Capture> for Entry {
    fn from(capture: Capture) -> Self {
        Self { capture, attachments: Vec::new() }
    }
}

/// What can be stored with a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "nearly every attachment is a key")]
pub enum Attachment {
    /// A key of the embedder's.
    Key(PipelineKey),
    /// A tool's text about it, such as where it was imported from.
    Note(String),
    /// The profile of a translation that someone reported.
    Report(Profile),
}

impl Attachment {
    /// The key, if it is one.
    pub fn into_key(self) -> Option<PipelineKey> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }
}

/// What an embedder needs, beside the shaders, to make a host pipeline again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PipelineKey {
    /// The renderer that it is for; `None` if all share it.
    pub api: Option<Api>,
    /// Its bytes. Those of another player's file may be anything.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}
