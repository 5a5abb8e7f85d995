//! Spells Heaviside's IR as SPIR-V.
//!
//! [`EmitContext::emit`] walks each function once and writes words directly. Types, constants,
//! capabilities and buffer views are declared when the code first asks for them. Nothing here stands
//! in for a missing host feature: that is the work of the passes that run before.
#![forbid(unsafe_code)]

mod arithmetic;
mod buffers;
mod built_ins;
mod capabilities;
mod emitter;
mod entry;
mod error;
mod flow;
mod interface;
mod invocations;
mod module;
mod recipes;
mod run;
mod section;
mod texture_types;
mod textures;
mod typed;
mod values;

pub use emitter::EmitContext;
pub use error::EmitError;
