//! The resources of a program that take descriptors.

use crate::{BindingKind, BufferId, ConstantAddress, Source, TextureId};

/// A program needs more of something than the profile allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the program needs more than {limit} {what}")]
pub struct LimitError {
    /// What it needs, in the plural.
    pub what: &'static str,
    /// The most that it may have.
    pub limit: u64,
}

impl LimitError {
    /// Refuses what is past the limit.
    pub fn check(needed: u64, limit: u32, what: &'static str) -> Result<(), Self> {
        if needed > limit.into() { Err(Self { what, limit: limit.into() }) } else { Ok(()) }
    }
}

/// An entry of one of a program's tables of resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A uniform or storage buffer.
    Buffer(BufferId),
    /// A texture, an image or a sampler.
    Texture(TextureId),
}

/// A resource that takes a descriptor. Its bits are laid out so that comparing two is one
/// instruction: the kind, then the guest's slot, then the position in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bound(u64);

impl Bound {
    /// The entry `id` of the table that holds this kind.
    #[inline]
    pub fn new(kind: BindingKind, source: Source, id: u16) -> Self {
        let at =
            |address: ConstantAddress| u64::from(address.bank) << 16 | u64::from(address.offset);
        let guest_slot = match source {
            Source::Bank(bank) => bank.into(),
            Source::Descriptor(address) | Source::Pointer(address) => 1 << 24 | at(address),
            Source::Handle { location, .. } => 2 << 24 | at(location.first.address),
            Source::TexturePool | Source::SamplerPool => 3 << 24,
            Source::Support => 4 << 24,
            Source::MemoryMap => 5 << 24,
            Source::Lock => 6 << 24,
            Source::WorkgroupScratch(_) => 7 << 24,
            Source::Internal => 8 << 24,
            Source::Draw(buffer) => 9 << 24 | u64::from(buffer.rank()),
        };
        Self((kind as u64) << 48 | guest_slot << 16 | u64::from(id))
    }

    /// The kind of descriptor.
    #[inline]
    pub fn kind(self) -> BindingKind {
        BindingKind::ALL[(self.0 >> 48) as usize & 7]
    }

    /// The resource.
    #[inline]
    pub fn resource(self) -> Resource {
        match self.kind() {
            BindingKind::UniformBuffer | BindingKind::StorageBuffer => {
                Resource::Buffer(BufferId(self.0 as u16))
            }
            _ => Resource::Texture(TextureId(self.0 as u16)),
        }
    }

    /// A number that resources share when the guest keeps them in one place. A bank's is its own.
    #[inline]
    pub fn guest_slot(self) -> u32 {
        (self.0 >> 16) as u32
    }
}
