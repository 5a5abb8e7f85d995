//! A case reduced to host terms. Everything that the two APIs share is decided before this point,
//! so that a driver only creates, binds and reads back what a [`Job`] lists.

use heaviside::{BindingKind, Dimension, Format, Language, OutputTopology, Slot, Stage};
use heaviside_dumps::case::{Blend, Sampler, Topology};
use serde::{Deserialize, Serialize};

/// Host resources, the work to do with them, and what to read back.
///
/// Only this crate makes one, and it checks every size and index, which drivers rely on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) images: Vec<Image>,
    pub(crate) passes: Vec<Pass>,
    /// How many of the passes only fill textures, before the case's own.
    pub(crate) preparations: usize,
    pub(crate) results: Vec<Readback>,
    /// How often to run it, if its [`Times`](crate::Times) are wanted in the place of its results.
    pub(crate) timed_runs: Option<std::num::NonZero<u32>>,
}

/// Bytes of one of a job's buffers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Range {
    pub buffer: usize,
    pub offset: usize,
    pub size: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Buffer {
    pub size: usize,
    /// The first bytes. The rest are zero.
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    /// Offsets in `data` that receive the device address of a range.
    pub addresses: Vec<(usize, Range)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Image {
    pub dimension: Dimension,
    pub format: Format,
    /// Whether an `Rgba8Unorm` image keeps its channels in BGRA order.
    pub bgra: bool,
    /// Width, height, and depth or layers.
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    /// Every level. When empty, colours start at zero and depths at one.
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

/// The place of one level in an image's data.
pub(crate) struct Level {
    pub level: u32,
    pub size: [u32; 3],
    pub bytes: std::ops::Range<usize>,
}

impl Image {
    /// A cleared image of one level.
    pub fn new(dimension: Dimension, format: Format, size: [u32; 3]) -> Self {
        Self { dimension, format, bgra: false, size, levels: 1, samples: 1, data: Vec::new() }
    }

    pub fn is_depth(&self) -> bool {
        self.format == Format::D32Float
    }

    pub fn layers(&self) -> u32 {
        if self.dimension == Dimension::D3 { 1 } else { self.size[2] }
    }

    /// The layers that a view of this shape covers.
    pub fn view_layers(&self, dimension: Dimension) -> u32 {
        match dimension {
            Dimension::Cube => 6,
            _ if dimension.is_array() => self.layers(),
            _ => 1,
        }
    }

    /// The bytes of every level and sample.
    pub fn bytes(&self) -> usize {
        self.levels().last().map_or(0, |level| level.bytes.end) * self.samples as usize
    }

    /// The bytes of one sample of the first level.
    pub fn base_bytes(&self) -> usize {
        self.levels().next().map_or(0, |level| level.bytes.end)
    }

    pub fn levels(&self) -> impl Iterator<Item = Level> {
        let mut end = 0;
        (0..self.levels).map(move |level| {
            let mut size = self.size.map(|length| (length >> level).max(1));
            if self.dimension != Dimension::D3 {
                size[2] = self.size[2];
            }
            let texels: usize = size.iter().map(|&length| length as usize).product();
            let start = end;
            end += texels * self.format.bytes() as usize;
            Level { level, size, bytes: start..end }
        })
    }
}

/// An image, seen with a shape and a format that may not be its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct View {
    pub image: usize,
    pub dimension: Dimension,
    pub format: Format,
}

/// What one element of a binding holds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Element {
    Buffer(Range),
    Texels(Range, Format),
    Combined(View, Sampler),
    View(View),
    Sampler(Sampler),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Descriptor {
    pub kind: BindingKind,
    pub slot: Slot,
    pub elements: Vec<Element>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Module {
    pub stage: Stage,
    pub language: Language,
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    pub subgroup_size: Option<u32>,
    pub descriptors: Vec<Descriptor>,
    /// A byte offset, and the words that start there.
    pub push_constants: Option<(u32, Vec<u32>)>,
}

/// One pipeline, used once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub modules: Vec<Module>,
    /// Whether OpenGL gets a program for each stage.
    pub separable: bool,
    pub work: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Work {
    Dispatch([u32; 3]),
    /// A dispatch whose arguments lie at the start of the range.
    DispatchIndirect(Range),
    Draw(Box<Draw>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Draw {
    pub topology: Topology,
    pub patch_size: u32,
    /// Whether the origin of the tessellation domain is at the upper left, and not the lower.
    pub upper_left_domain: bool,
    /// For OpenGL without a control stage: four outer levels and two inner.
    pub tessellation_levels: [f32; 6],
    pub last_vertex_provokes: bool,
    /// The vertices, or the indices.
    pub vertices: std::ops::Range<u32>,
    pub instances: std::ops::Range<u32>,
    pub indices: Option<Indices>,
    /// Arguments that take the place of `vertices`, `instances` and the base vertex.
    pub indirect: Option<Range>,
    pub attributes: Vec<Attribute>,
    /// The only layer of the targets that is attached, if not all are.
    pub layer: Option<u32>,
    /// Width, height and layers.
    pub size: [u32; 3],
    pub samples: u32,
    pub sample_mask: u32,
    /// The x, y, width and height of each viewport.
    pub viewports: Vec<[f32; 4]>,
    pub depth_from_minus_one: bool,
    /// A bit for each clip distance that is enabled.
    pub clip_distances: u8,
    pub colors: Vec<ColorTarget>,
    pub blend: Option<Blend>,
    /// The image that depths are tested against.
    pub depth: Option<usize>,
    pub feedback: Option<Feedback>,
    /// What reaches the rasteriser, which OpenGL's transform feedback must be told.
    pub rasterized: OutputTopology,
}

/// Indices of 32 bits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Indices {
    pub buffer: usize,
    /// Whether an index of all ones restarts the strip.
    pub restarts: bool,
    pub base_vertex: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Feedback {
    pub buffers: Vec<FeedbackBuffer>,
    /// A word for each buffer: the bytes recorded in it, before the draw and after.
    pub counters: Range,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FeedbackBuffer {
    pub range: Range,
    /// What its counter starts at.
    pub recorded: u32,
    pub stream: u32,
    pub primitive_bytes: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attribute {
    pub location: u32,
    pub buffer: usize,
    pub stride: u32,
    pub format: Format,
    /// Whether integers reach the shader as floats.
    pub scaled: bool,
    pub per_instance: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct ColorTarget {
    pub image: usize,
    /// A bit for each component that is written.
    pub mask: u32,
    /// The single-sample image that receives the average of the samples after the draw.
    pub resolve: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Readback {
    Buffer(Range),
    /// The first level of a single-sample image.
    Image(usize),
}
