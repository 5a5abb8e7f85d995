//! The guest's draw, as the passes that emulate a geometry stage or transform feedback are told of it.

use heaviside_ir::{Encoding, Format, InputTopology, ScratchSize};
use serde::{Deserialize, Serialize};

/// How vertices make primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    LinesAdjacency,
    LineStripAdjacency,
    #[default]
    Triangles,
    TriangleStrip,
    TriangleFan,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    Patches,
}

impl Topology {
    /// The primitive that it makes, unless it makes patches.
    pub const fn primitive(self) -> Option<InputTopology> {
        Some(match self {
            Self::Points => InputTopology::Points,
            Self::Lines | Self::LineStrip => InputTopology::Lines,
            Self::LinesAdjacency | Self::LineStripAdjacency => InputTopology::LinesAdjacency,
            Self::Triangles | Self::TriangleStrip | Self::TriangleFan => InputTopology::Triangles,
            Self::TrianglesAdjacency | Self::TriangleStripAdjacency => {
                InputTopology::TrianglesAdjacency
            }
            Self::Patches => return None,
        })
    }

    /// Whether each primitive has vertices of its own, and shares none with the one before.
    pub const fn is_list(self) -> bool {
        use Topology::*;
        matches!(self, Points | Lines | LinesAdjacency | Triangles | TrianglesAdjacency | Patches)
    }

    /// The vertices of the first primitive, and those that each further one adds.
    const fn first_and_step(self) -> (u32, u32) {
        let first = match self.primitive() {
            Some(primitive) => primitive.vertices(),
            None => 1,
        };
        match self {
            _ if self.is_list() => (first, first),
            Self::TriangleStripAdjacency => (first, 2),
            _ => (first, 1),
        }
    }
}

/// The index buffer of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    /// The size of one index.
    pub size: IndexSize,
    /// Bytes from the start of the bound range to index 0: a multiple of the size.
    pub offset: u32,
    /// The index that ends a strip and starts another, if restart is on.
    pub restart: Option<u32>,
}

/// The bytes of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum IndexSize {
    U8 = 1,
    U16 = 2,
    U32 = 4,
}

/// How much is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DrawCounts {
    /// The number of vertices, or of indices.
    pub vertices: u32,
    /// The number of instances.
    pub instances: u32,
    /// The first vertex, or the first index.
    pub first: u32,
    /// What is added to each index.
    pub base_vertex: i32,
    /// The first instance.
    pub first_instance: u32,
}

impl DrawCounts {
    /// The words that an indirect draw with these counts has in its buffer, on the guest and on
    /// every host. A draw without indices uses only the first four.
    pub fn arguments(&self, is_indexed: bool) -> [u32; 5] {
        let &Self { vertices, instances, first, base_vertex, first_instance } = self;
        match is_indexed {
            true => [vertices, instances, first, base_vertex.cast_unsigned(), first_instance],
            false => [vertices, instances, first, first_instance, 0],
        }
    }
}

/// Where a vertex attribute lies in its buffer, and its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexAttribute {
    /// Bytes from the start of the bound range to element 0. As on the host, no component may lie
    /// across two 32-bit words.
    pub offset: u32,
    /// Bytes from one element to the next.
    pub stride: u32,
    /// How many instances share an element, or 0 if it advances with the vertex.
    pub divisor: u32,
    /// The width of each component, lowest bits first; 0 for one that is absent.
    pub bits: [u8; 4],
    /// What the bits mean. A scaled format is `Uint` or `Sint`.
    pub encoding: Encoding,
    /// Whether the first and the third component change places.
    pub is_bgra: bool,
}

impl VertexAttribute {
    /// Tightly packed elements of a format, one for each vertex.
    pub fn new(format: Format) -> Self {
        let (bits, encoding) = (format.bits().map(|bits| bits as u8), format.encoding());
        Self { offset: 0, stride: format.bytes(), divisor: 0, bits, encoding, is_bgra: false }
    }

    fn words(&self) -> [u32; attribute::WORDS] {
        let flags = match self.encoding {
            Encoding::Uint => 0,
            Encoding::Sint => attribute::SIGNED,
            Encoding::Unorm => attribute::NORMALIZED,
            Encoding::Snorm => attribute::NORMALIZED | attribute::SIGNED,
            Encoding::Float => attribute::FLOAT,
        };
        let mut end = 0;
        let mut fields = self.bits.map(|bits| {
            let start = end;
            end += u32::from(bits);
            start << attribute::START_SHIFT | u32::from(bits)
        });
        if self.is_bgra {
            fields.swap(0, 2);
        }
        let [x, y, z, w] = fields;
        [self.offset, self.stride, self.divisor, flags, x, y, z, w]
    }
}

/// The part of a bound range that is a transform feedback buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FeedbackRange {
    /// Bytes from the start of the bound range: a multiple of 4.
    pub offset: u32,
    /// Its size in bytes. Recording stops at the first primitive that does not fit.
    pub bytes: u32,
}

/// One draw of the guest. None of it is in a translation's key, so it never makes a variant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GuestDraw {
    /// How vertices make primitives. It must agree with the state's `input_topology`.
    pub topology: Topology,
    /// Whether flat values come from a primitive's last vertex, and not from its first.
    pub last_vertex_provokes: bool,
    /// How much is drawn. In an indirect draw these only size the scratch buffer: give the most
    /// vertices and instances that you expect.
    pub counts: DrawCounts,
    /// In an indirect draw, bytes from the start of the bound range to its arguments.
    pub indirect_offset: Option<u32>,
    /// The index buffer, if the draw has one.
    pub indices: Option<Indices>,
    /// The draw's number in a multi-draw.
    pub draw_index: u32,
    /// The attribute at each location.
    pub attributes: [Option<VertexAttribute>; 32],
    /// The transform feedback buffers.
    pub feedback: [FeedbackRange; 4],
}

/// The words at the start of the scratch buffer that do not grow with the draw.
pub(crate) const SCRATCH_HEADER_WORDS: u32 = 32;
/// The words that the scratch buffer has for each index, in a draw with restart.
pub(crate) const RESTART_WORDS: u32 = 2;

impl GuestDraw {
    /// The length of [`GuestDraw::description`].
    pub const DESCRIPTION_WORDS: usize = word::ATTRIBUTES + 32 * attribute::WORDS;

    /// A direct draw with no indices and no attributes.
    pub fn new(topology: Topology, counts: DrawCounts) -> Self {
        Self { topology, counts, ..Self::default() }
    }

    /// The contents of [`DrawBuffer::Description`](crate::DrawBuffer::Description). Only a
    /// binding's `bytes_used` need to be uploaded.
    pub fn description(&self) -> [u32; Self::DESCRIPTION_WORDS] {
        let mut words = [0; _];
        words[word::STEP] = self.topology.first_and_step().1;
        words[word::IS_FAN] = (self.topology == Topology::TriangleFan).into();
        words[word::LAST_PROVOKES] = self.last_vertex_provokes.into();
        words[word::DRAW_INDEX] = self.draw_index;
        if let Some(offset) = self.indirect_offset {
            (words[word::IS_INDIRECT], words[word::INDIRECT_OFFSET]) = (1, offset);
        }
        if let Some(Indices { size, offset, restart }) = self.indices {
            (words[word::INDEX_BYTES], words[word::INDEX_OFFSET]) = (size as u32, offset);
            words[word::RESTARTS] = restart.is_some().into();
            words[word::RESTART_INDEX] = restart.unwrap_or(0);
        }
        let mut put = |at: usize, part: &[u32]| words[at..][..part.len()].copy_from_slice(part);
        put(word::ARGUMENTS, &self.counts.arguments(self.indices.is_some()));
        put(word::FEEDBACK_OFFSETS, &self.feedback.map(|range| range.offset));
        put(word::FEEDBACK_BYTES, &self.feedback.map(|range| range.bytes));
        for (location, attribute) in self.attributes.iter().enumerate() {
            if let Some(attribute) = attribute {
                put(word::ATTRIBUTES + location * attribute::WORDS, &attribute.words());
            }
        }
        words
    }

    /// The bytes of scratch buffer that this draw needs. Instances for which a smaller buffer has
    /// no room are not drawn, and its first word then says how many those were.
    pub fn scratch_bytes(&self, size: ScratchSize) -> u64 {
        let DrawCounts { vertices, instances, .. } = self.counts;
        let (first, step) = self.topology.first_and_step();
        // Restart only ever takes primitives away.
        let primitives = vertices.checked_sub(first).map_or(0, |rest| rest / step + 1);
        let restarts = self.indices.is_some_and(|indices| indices.restart.is_some());
        let table = u64::from(vertices) * u64::from(if restarts { RESTART_WORDS } else { 0 });
        let instance = (u64::from(vertices) * u64::from(size.vertex_bytes))
            .saturating_add(u64::from(primitives) * u64::from(size.primitive_bytes));
        let fixed = 4 * (u64::from(SCRATCH_HEADER_WORDS) + table);
        instance.saturating_mul(instances.into()).saturating_add(fixed)
    }
}

/// The places in a draw's description.
pub(crate) mod word {
    /// The vertices that each primitive after the first adds.
    pub const STEP: usize = 0;
    pub const IS_FAN: usize = 1;
    pub const LAST_PROVOKES: usize = 2;
    pub const DRAW_INDEX: usize = 3;
    /// 0 in a draw without indices.
    pub const INDEX_BYTES: usize = 4;
    pub const INDEX_OFFSET: usize = 5;
    pub const RESTARTS: usize = 6;
    pub const RESTART_INDEX: usize = 7;
    pub const IS_INDIRECT: usize = 8;
    pub const INDIRECT_OFFSET: usize = 9;
    /// Five words, laid out as an indirect draw's.
    pub const ARGUMENTS: usize = 10;
    pub const FEEDBACK_OFFSETS: usize = 16;
    pub const FEEDBACK_BYTES: usize = 20;
    pub const ATTRIBUTES: usize = 24;
}

/// The places in the description of one attribute, and what they hold.
pub(crate) mod attribute {
    pub const OFFSET: usize = 0;
    pub const STRIDE: usize = 1;
    pub const DIVISOR: usize = 2;
    pub const FLAGS: usize = 3;
    /// A word for each component: its width in bits, and above `START_SHIFT` its first bit.
    pub const FIELDS: usize = 4;
    pub const WORDS: usize = 8;

    pub const START_SHIFT: u32 = 8;
    pub const SIGNED: u32 = 1;
    pub const NORMALIZED: u32 = 2;
    pub const FLOAT: u32 = 4;
}
