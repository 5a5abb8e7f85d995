//! The binding allocator, which both back ends share.

use serde::{Deserialize, Serialize};

use crate::Slot;

/// The next free bindings. The caller carries one from stage to stage of a pipeline, and may start
/// it at any sets and numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bindings {
    /// For every kind, in a unified scheme.
    pub unified: Slot,
    /// For uniform buffers, in a split scheme.
    pub uniform_buffers: Slot,
    /// For storage buffers, in a split scheme.
    pub storage_buffers: Slot,
    /// For textures, texture buffers and samplers, in a split scheme.
    pub textures: Slot,
    /// For images and image buffers, in a split scheme.
    pub images: Slot,
    /// The first free byte of the push constants.
    pub push_constant_offset: u32,
}
