//! Host profiles of Heaviside: all that a translation knows of the GPU that will run it.
//!
//! A [`Profile`] is plain data. Make one from a device's [`Report`], or take a built-in one.
#![forbid(unsafe_code)]

mod device;
mod features;
mod keyed;
mod keys;
mod layout;
mod limits;
mod presets;
mod profile;
mod vendors;
mod workarounds;

pub use device::{Report, ReportError};
pub use features::{Feature, Features};
pub use keys::{Fallback, Flag};
pub use layout::{
    BindingRange, BindingRanges, BlockBuffer, BlockWord, Layout, RendererBlock, Supplies, Supply,
    TextureScales,
};
pub use limits::{Limit, Limits};
pub use presets::Preset;
pub use profile::{Api, BindingScheme, Language, Profile};
pub use workarounds::{Workaround, Workarounds};
