//! Spells the accesses to textures and images in forms that the host has.

mod atomics;
mod candidates;
mod formats;
mod handles;
mod lookups;
mod offsets;
mod plan;
mod shadow_levels;
mod snorm;

use heaviside_ir::{Program, TextureId};

pub(crate) use self::atomics::run as expand_atomics;
pub(crate) use self::formats::run as declare_formats;
pub(crate) use self::handles::{Scratch, run as resolve_handles};
pub(crate) use self::lookups::run as fit_lookups;
pub(crate) use self::snorm::run as convert_snorm_buffers;

/// The name of the pass that may ask about textures which the lifter did not.
pub(crate) const RESOLVE_HANDLES: &str = "texture-handles";

/// The guest address of the first access to a texture, at which to report a fault of its declaration.
fn first_access(program: &Program, id: TextureId) -> Option<u32> {
    let mut insts = program.main.iter();
    let (value, _) = insts.find(|(_, inst)| inst.op.is_texture_access() && inst.texture() == id)?;
    program.main.address(value)
}

/// The ids of the textures that the program has now.
fn ids(program: &Program) -> impl Iterator<Item = TextureId> + use<> {
    (0..program.textures.len() as u16).map(TextureId)
}
