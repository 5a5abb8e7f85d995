//! Host profiles of Heaviside: all that a translation knows of the GPU that will run it.
//!
//! A [`Profile`] is plain data. Take a built-in one, and change what differs.
#![forbid(unsafe_code)]

mod features;
mod keyed;
mod keys;
mod limits;
mod presets;
mod profile;
mod vendors;
mod workarounds;

pub use features::{Feature, Features};
pub use keys::{Fallback, Flag};
pub use limits::{Limit, Limits};
pub use presets::Preset;
pub use profile::{Api, BindingScheme, Language, Profile};
pub use workarounds::{Workaround, Workarounds};
