//! The structured SSA form and resource tables of Heaviside.
//!
//! A [`Program`] is self-contained: a back end needs it and a [`Profile`], and nothing else.
#![forbid(unsafe_code)]

mod bound;
mod builder;
mod cleanup;
mod emulation;
mod fields;
mod format;
mod function;
mod guest_access;
mod insert;
mod interface;
mod modifiers;
mod names;
mod needs;
mod op;
mod program;
mod resources;
mod reuse;
mod rewrite;
mod stage;
mod subject;
mod support;
mod table;
mod text;
mod types;
mod usage;
mod verify;

pub use bound::*;
pub use builder::*;
pub use cleanup::*;
pub use emulation::*;
pub use format::*;
pub use function::*;
pub use guest_access::*;
pub use heaviside_profile::{
    Api, BindingScheme, Fallback, Feature, Features, Flag, Language, Limit, Limits, Profile,
    Workaround, Workarounds,
};
pub use insert::*;
pub use interface::*;
pub use modifiers::*;
pub use names::*;
pub use needs::features_used;
pub use op::*;
pub use program::*;
pub use resources::*;
pub use reuse::*;
pub use rewrite::*;
pub use stage::*;
pub use support::*;
pub use table::*;
pub use text::*;
pub use types::*;
pub use usage::*;
pub use verify::*;
