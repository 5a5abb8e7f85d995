//! The buffers, textures and images that a program declares, and where the guest keeps them.

use serde::{Deserialize, Serialize};

use crate::{ComponentType, DrawBuffer, Format};

/// An index into [`Program::buffers`](crate::Program::buffers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BufferId(pub u16);

/// An index into [`Program::textures`](crate::Program::textures).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TextureId(pub u16);

/// A place in one of a stage's constant buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConstantAddress {
    /// The hardware slot, 0 to 17.
    pub bank: u8,
    /// Bytes from its start.
    pub offset: u16,
}

/// Some bits of a texture handle: `(word << shift) & mask`, of a constant buffer word.
///
/// A part whose mask is 0 reads no word. It is the constant `address.offset << shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HandlePart {
    /// Where the word is.
    pub address: ConstantAddress,
    /// How far left it is shifted.
    pub shift: u8,
    /// The bits that count, after the shift.
    pub mask: u32,
}

impl HandlePart {
    /// A whole word.
    pub const fn whole(address: ConstantAddress) -> Self {
        Self { address, shift: 0, mask: u32::MAX }
    }

    /// These bits, if they lie close enough together.
    pub fn constant(bits: u32) -> Option<Self> {
        let shift = bits.trailing_zeros() % u32::BITS;
        Some(Self::shifted((bits >> shift).try_into().ok()?, shift as u8))
    }

    const fn shifted(bits: u16, shift: u8) -> Self {
        Self { address: ConstantAddress { bank: 0, offset: bits }, shift, mask: 0 }
    }

    /// Its bits, if it reads no word.
    pub fn as_constant(self) -> Option<u32> {
        (self.mask == 0).then(|| u32::from(self.address.offset).wrapping_shl(self.shift.into()))
    }
}

/// Where the guest keeps a texture handle: the texture's index in bits 0-19, the sampler's in 20-31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HandleLocation {
    /// The word that holds the handle, or its first part.
    pub first: HandlePart,
    /// A second part that is ORed in.
    pub second: Option<HandlePart>,
}

impl HandleLocation {
    /// A handle that is one whole word.
    pub const fn at(address: ConstantAddress) -> Self {
        Self { first: HandlePart::whole(address), second: None }
    }

    /// The handle of these entries of the pools.
    pub fn constant(texture: u16, sampler: u16) -> Self {
        let second = (sampler != 0).then_some(HandlePart::shifted(sampler, 20));
        Self { first: HandlePart::shifted(texture, 0), second }
    }

    /// The handle, given a way to read constant buffer words. For an element of an array,
    /// `displacement` is its index times the array's stride; it moves the first word.
    pub fn resolve(&self, displacement: u32, mut read: impl FnMut(u8, u32) -> u32) -> u32 {
        let mut bits = |part: HandlePart, displacement: u32| {
            let offset = u32::from(part.address.offset).saturating_add(displacement);
            part.as_constant().unwrap_or_else(|| {
                read(part.address.bank, offset).wrapping_shl(part.shift.into()) & part.mask
            })
        };
        bits(self.first, displacement) | self.second.map_or(0, |part| bits(part, 0))
    }
}

/// What the embedder must bind for a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The stage's constant buffer in this slot.
    Bank(u8),
    /// The guest memory that the 16-byte descriptor here names: a 64-bit address, then a 32-bit size.
    /// Where that is no mapped memory, any buffer will do.
    Descriptor(ConstantAddress),
    /// The guest memory from the bare 64-bit address here to the end of its mapping. The range must
    /// start at a multiple of 16, so a [remainder](crate::SupportValue::StorageRemainder) goes with it.
    Pointer(ConstantAddress),
    /// The texture or image that a handle names. Element `n` of an array lies `n * stride` bytes on.
    Handle {
        /// Where the handle is.
        location: HandleLocation,
        /// Bytes between the handles of an array.
        stride: u16,
    },
    /// The guest's whole texture pool, as an array. Entries of another type are never read.
    TexturePool,
    /// The guest's whole sampler pool, as an array.
    SamplerPool,
    /// The stage's support block: see [`SupportBlock`](crate::SupportBlock).
    Support,
    /// A table from guest to device addresses. Each entry is a `u64` guest address, a `u64` size,
    /// a `u64` device address and 8 bytes of padding; entries are sorted and fill the buffer.
    MemoryMap,
    /// A word that is zero before the first use and after each, with which invocations take turns.
    Lock,
    /// This many bytes for each workgroup of the dispatch, with any contents: the shared memory
    /// for which the host has no room.
    WorkgroupScratch(u32),
    /// Nothing: the memory belongs to the program.
    Internal,
    /// A buffer of a draw whose geometry stage or transform feedback is emulated.
    Draw(DrawBuffer),
}

/// The descriptor set and the binding number of a resource. OpenGL has only set 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding number; on OpenGL, an array takes this and the following ones.
    pub binding: u32,
}

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// A uniform buffer. Without descriptor aliasing, it is loaded only as four-word vectors.
    Uniform,
    /// A storage buffer. Without descriptor aliasing, it is accessed only as words.
    Storage,
    /// Push constants from this byte offset on, read only by [`Op::Uniform`](crate::Op::Uniform).
    PushConstants(u32),
    /// Words that the workgroup shares.
    Shared,
    /// Words that each invocation has for itself.
    Private,
    /// All memory that device addresses reach.
    Device,
}

/// An array of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    /// Where it lives.
    pub space: Space,
    /// What is bound to it.
    pub source: Source,
    /// The size of shared and private memory; the most that a uniform buffer can have; otherwise 0.
    pub bytes: u32,
    /// Whether other invocations' writes must become visible to it.
    pub coherent: bool,
    /// Whether every access must reach memory.
    pub volatile: bool,
    /// Its binding, once one has been drawn.
    pub slot: Slot,
    /// How many bound resources before it have its name, which this number then ends.
    pub namesakes: u16,
}

impl Buffer {
    /// A buffer with no qualifiers and no binding yet.
    pub fn new(space: Space, source: Source, bytes: u32) -> Self {
        Self {
            space,
            source,
            bytes,
            coherent: false,
            volatile: false,
            slot: Slot::default(),
            namesakes: 0,
        }
    }
}

/// The shape of a texture or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Dimension {
    #[serde(rename = "1d")]
    D1,
    #[serde(rename = "1d_array")]
    D1Array,
    #[serde(rename = "2d")]
    D2,
    #[serde(rename = "2d_array")]
    D2Array,
    #[serde(rename = "3d")]
    D3,
    #[serde(rename = "cube")]
    Cube,
    #[serde(rename = "cube_array")]
    CubeArray,
    #[serde(rename = "buffer")]
    Buffer,
}

impl Dimension {
    /// Whether a layer follows the coordinates.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::CubeArray)
    }

    /// The number of coordinates that sampling takes, without the layer.
    pub const fn coordinates(self) -> usize {
        match self {
            Self::D1 | Self::D1Array | Self::Buffer => 1,
            Self::D2 | Self::D2Array => 2,
            Self::D3 | Self::Cube | Self::CubeArray => 3,
        }
    }

    /// The number of words that a size query gives.
    pub const fn size_components(self) -> usize {
        let is_cube = matches!(self, Self::Cube | Self::CubeArray);
        self.coordinates() - is_cube as usize + self.is_array() as usize
    }
}

/// How a texture is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextureKind {
    /// A texture combined with its sampler, or a texture buffer.
    Combined,
    /// A texture alone, sampled through this entry of the same table.
    Separate(TextureId),
    /// A sampler alone. Its other fields mean nothing.
    Sampler,
    /// A storage image or an image buffer.
    Image,
}

/// A texture, an image or a sampler, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texture {
    /// How it is accessed.
    pub kind: TextureKind,
    /// What is bound to it.
    pub source: Source,
    /// Its shape.
    pub dimension: Dimension,
    /// The type of its texels.
    pub component_type: ComponentType,
    /// The format as which an image is declared and must be viewed; `None` leaves it to the view.
    pub format: Option<Format>,
    /// The length of the array; accesses have an element operand when it is more than 1.
    pub count: u32,
    /// Whether it is sampled with a depth reference.
    pub shadow: bool,
    /// Whether it has several samples for each texel.
    pub multisample: bool,
    /// Whether other invocations' writes must become visible to it.
    pub coherent: bool,
    /// Whether every access must reach memory.
    pub volatile: bool,
    /// Whether the program gives the same result when it is bound at a scaled resolution.
    pub rescalable: bool,
    /// Its binding, once one has been drawn.
    pub slot: Slot,
    /// How many bound resources before it have its name, which this number then ends.
    pub namesakes: u16,
}

impl Texture {
    /// A single float texture with no qualifiers and no binding yet.
    pub fn new(kind: TextureKind, source: Source, dimension: Dimension) -> Self {
        Self {
            kind,
            source,
            dimension,
            component_type: ComponentType::Float,
            format: None,
            count: 1,
            shadow: false,
            multisample: false,
            coherent: false,
            volatile: false,
            rescalable: true,
            slot: Slot::default(),
            namesakes: 0,
        }
    }
}
