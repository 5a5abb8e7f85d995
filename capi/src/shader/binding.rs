//! The descriptors of a shader.

use heaviside::{DrawBuffer, Source};

use crate::boundary::{Growable, Text};
use crate::enums::{BindingKind, ComponentType, Dimension, Format};
use crate::guest::HandleLocation;
use crate::state::ConstantAddress;

/// What the embedder must bind for a resource.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// The stage's constant buffer `address.bank`.
    Bank,
    /// The guest memory that the 16-byte descriptor at `address` names: a 64-bit address, then a
    /// 32-bit size. Where that is no mapped memory, any buffer will do.
    Descriptor,
    /// The guest memory from the bare 64-bit pointer at `address` to the end of its mapping.
    Pointer,
    /// The texture or image that `handle` names.
    Handle,
    /// The guest's whole texture pool, as an array.
    TexturePool,
    /// The guest's whole sampler pool, as an array.
    SamplerPool,
    /// The stage's support block.
    Support,
    /// A sorted table of 32-byte entries: a guest address, a size and a device address, as 64-bit words.
    MemoryMap,
    /// A word that is zero before the first use.
    Lock,
    /// `stride` bytes for each workgroup of the dispatch, with any contents.
    WorkgroupScratch,
    /// Nothing.
    Internal,
    /// The words of `hv_guest_draw_describe`. This and the following kinds belong to the passes of
    /// an emulated draw. For a buffer that the draw lacks, any of at least four bytes will do.
    DrawDescription,
    /// The same memory in every pass, with any contents at first.
    DrawScratch,
    /// The guest's index buffer.
    Indices,
    /// The buffer that holds the arguments of an indirect draw.
    IndirectArguments,
    /// Four words: the bytes recorded so far in each transform feedback buffer.
    FeedbackCounters,
    /// The transform feedback buffer `number`.
    Feedback,
    /// The vertex buffer of the attribute at location `number`.
    Attribute,
}

/// One descriptor, or one array of them.
#[repr(C)]
pub struct Binding {
    /// The size of this struct.
    pub size: usize,
    /// Its name in the output.
    pub name: Text,
    /// The kind of descriptor.
    pub kind: BindingKind,
    /// The descriptor set; 0 on OpenGL.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
    /// The length of the array, or 1.
    pub count: u32,
    /// Where the guest keeps it, which says which of the next three count.
    pub source: SourceKind,
    /// A place in the stage's constant buffers.
    pub address: ConstantAddress,
    /// Where its handle is.
    pub handle: HandleLocation,
    /// Bytes between the handles of an array, or for each workgroup.
    pub stride: u32,
    /// The shape that the view of a texture or an image must have.
    pub dimension: Dimension,
    /// The type of its texels.
    pub return_type: ComponentType,
    /// Whether its view must have `format`, and not the guest's.
    pub has_format: bool,
    /// That format.
    pub format: Format,
    /// The bytes of a buffer that the program can reach; UINT32_MAX if only the bound range limits them.
    pub bytes_used: u32,
    /// The program reads it.
    pub read: bool,
    /// The program writes it.
    pub written: bool,
    /// It is sampled with a depth reference.
    pub shadow: bool,
    /// It is a multisample texture.
    pub multisample: bool,
    /// It may be bound at a scaled resolution.
    pub rescalable: bool,
    /// The number of a transform feedback buffer, or the location of an attribute.
    pub number: u8,
}

// SAFETY: after the size, it has integers, flags, raw pointers and enumerations that start at zero.
unsafe impl Growable for Binding {}

impl From<&heaviside::Binding> for Binding {
    fn from(binding: &heaviside::Binding) -> Self {
        let (mut address, mut handle, mut stride, mut number) = Default::default();
        let source;
        match binding.source {
            Source::Bank(bank) => {
                (source, address) = (SourceKind::Bank, ConstantAddress { bank, offset: 0 });
            }
            Source::Descriptor(at) => (source, address) = (SourceKind::Descriptor, at.into()),
            Source::Pointer(at) => (source, address) = (SourceKind::Pointer, at.into()),
            Source::Handle { location, stride: bytes } => {
                (source, handle, stride) = (SourceKind::Handle, location.into(), bytes.into());
            }
            Source::TexturePool => source = SourceKind::TexturePool,
            Source::SamplerPool => source = SourceKind::SamplerPool,
            Source::Support => source = SourceKind::Support,
            Source::MemoryMap => source = SourceKind::MemoryMap,
            Source::Lock => source = SourceKind::Lock,
            Source::WorkgroupScratch(bytes) => {
                (source, stride) = (SourceKind::WorkgroupScratch, bytes)
            }
            Source::Internal => source = SourceKind::Internal,
            Source::Draw(buffer) => {
                (source, number) = match buffer {
                    DrawBuffer::Description => (SourceKind::DrawDescription, 0),
                    DrawBuffer::Scratch => (SourceKind::DrawScratch, 0),
                    DrawBuffer::Indices => (SourceKind::Indices, 0),
                    DrawBuffer::IndirectArguments => (SourceKind::IndirectArguments, 0),
                    DrawBuffer::FeedbackCounters => (SourceKind::FeedbackCounters, 0),
                    DrawBuffer::Feedback(buffer) => (SourceKind::Feedback, buffer),
                    DrawBuffer::Attribute(location) => (SourceKind::Attribute, location),
                }
            }
        }
        Self {
            size: size_of::<Self>(),
            name: binding.name.as_str().into(),
            kind: binding.kind.into(),
            set: binding.set,
            binding: binding.binding,
            count: binding.count,
            source,
            address,
            handle,
            stride,
            dimension: binding.dimension.map_or(Dimension::Buffer, Into::into),
            return_type: binding.return_type.unwrap_or_default().into(),
            has_format: binding.format.is_some(),
            format: binding.format.map_or(Format::R8Unorm, Into::into),
            bytes_used: binding.bytes_used.unwrap_or(u32::MAX),
            read: binding.flags.read,
            written: binding.flags.written,
            shadow: binding.flags.shadow,
            multisample: binding.flags.multisample,
            rescalable: binding.flags.rescalable,
            number,
        }
    }
}
