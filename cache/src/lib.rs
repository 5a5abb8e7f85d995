//! A pipeline cache for emulators that embed Heaviside.
//!
//! A [`Cache`] leads from the guest's programs and state at a draw to finished shaders. State that
//! a translation never asked for makes no new [`Variant`].
//!
//! ```
//! use heaviside::{Profile, ProgramKind, ProgramSnapshot, Snapshot};
//! use heaviside_cache::{Cache, Options, Request};
//!
//! // An emulator implements `Guest` for its GPU. A snapshot stands in for it here.
//! let mut guest = Snapshot::default();
//! let code = heaviside_isa::assemble("EXIT;")?.to_bytes();
//! guest.programs.insert(ProgramKind::Compute, ProgramSnapshot { address: 0x100, code });
//! guest.state.workgroup_size = [32, 1, 1];
//!
//! let cache: Cache = Cache::new(Options::new(Profile::vulkan()));
//! let pipeline = cache.identify(&guest, Request::default());
//! let variant = cache.get_or_translate(&pipeline, &guest);
//! assert_eq!(variant.shaders().map(<[_]>::len), Ok(1));
//!
//! guest.state.dual_source_blending = true;
//! assert!(cache.get(&pipeline, &guest).is_some());
//! guest.state.workgroup_size = [64, 1, 1];
//! assert!(cache.get(&pipeline, &guest).is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `disk` adds the cache file: `Cache::record_to` writes it, and
//! `Cache::warm_up` translates it at the next boot.
#![forbid(unsafe_code)]

mod cache;
mod capture;
#[cfg(feature = "disk")]
pub mod file;
mod frozen;
mod programs;
mod queue;
#[cfg(feature = "disk")]
mod recording;
mod request;
mod store;
mod tracker;
mod translator;
mod variant;
#[cfg(feature = "disk")]
mod warm_up;

pub use cache::{Cache, OnMiss, Options, Statistics};
pub use capture::Capture;
pub use queue::Priority;
pub use request::{Pipeline, Request};
pub use tracker::Tracker;
pub use variant::Variant;
#[cfg(feature = "disk")]
pub use warm_up::{Progress, WarmUp, Warmed};
