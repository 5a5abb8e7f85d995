//! The work of a graphics case.

pub use heaviside::Topology;
use heaviside::{DrawCounts, Format, IndexSize, Tessellation};
use serde::{Deserialize, Serialize};

use super::{Blob, description::one};

/// A draw into cleared targets.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    /// How vertices make primitives.
    pub topology: Topology,
    /// The number of vertices, or of indices.
    pub vertex_count: u32,
    /// The number of instances.
    #[serde(default = "one")]
    pub instance_count: u32,
    /// The number of the first vertex, or of the first index.
    #[serde(default)]
    pub first_vertex: u32,
    /// The number of the first instance.
    #[serde(default)]
    pub first_instance: u32,
    /// The index buffer, if there is one.
    pub indices: Option<Indices>,
    /// Whether the GPU reads the counts from a buffer.
    #[serde(default)]
    pub indirect: bool,
    /// Whether flat values come from a primitive's last vertex, and not from its first.
    #[serde(default)]
    pub last_vertex_provokes: bool,
    /// The control points of a patch.
    #[serde(default)]
    pub patch_size: u32,
    /// The tessellator's mode, with patches.
    pub tessellation: Option<Tessellation>,
    /// The four outer and two inner levels of tessellation without a control stage. They default to 1.
    pub tessellation_levels: Option<[f32; 6]>,
    /// The vertex attributes.
    #[serde(default)]
    pub attributes: Vec<Attribute>,
    /// Width, height and layers of every target.
    pub size: [u32; 3],
    /// The format of each colour target.
    pub color_targets: Vec<Format>,
    /// Whether there is a depth target.
    #[serde(default)]
    pub depth_target: bool,
    /// How many clip distances are enabled.
    #[serde(default)]
    pub clip_distances: u8,
    /// The samples of each pixel.
    #[serde(default = "one")]
    pub samples: u32,
    /// The size of the targets, which is the host's, divided by the guest's.
    #[serde(default = "one")]
    pub scale: f32,
    /// The x, y, width and height of the first viewports. The others cover the targets.
    #[serde(default)]
    pub viewports: Vec<[f32; 4]>,
    /// How colours are blended into the targets, if they are.
    pub blend: Option<Blend>,
    /// The reference of the alpha test.
    #[serde(default)]
    pub alpha_reference: f32,
    /// The size of points, where the state fixes it.
    #[serde(default = "one")]
    pub point_size: f32,
    /// The bytes of each transform feedback buffer.
    #[serde(default)]
    pub feedback_sizes: Vec<u32>,
    /// The bytes of each that earlier draws have filled, after which this one resumes.
    #[serde(default)]
    pub feedback_counters: [u32; 4],
}

impl Draw {
    /// The guest's width and height of the targets.
    pub fn render_area(&self) -> [f32; 2] {
        [0, 1].map(|axis| self.size[axis] as f32 / self.scale)
    }

    /// One instance, with no attributes and no targets.
    pub fn new(topology: Topology, vertex_count: u32, size: [u32; 3]) -> Self {
        Self {
            topology,
            vertex_count,
            instance_count: 1,
            first_vertex: 0,
            first_instance: 0,
            indices: None,
            indirect: false,
            last_vertex_provokes: false,
            patch_size: 0,
            tessellation: None,
            tessellation_levels: None,
            attributes: Vec::new(),
            size,
            color_targets: Vec::new(),
            depth_target: false,
            clip_distances: 0,
            samples: 1,
            scale: 1.0,
            viewports: Vec::new(),
            blend: None,
            alpha_reference: 0.0,
            point_size: 1.0,
            feedback_sizes: Vec::new(),
            feedback_counters: [0; 4],
        }
    }

    /// How much is drawn.
    pub fn counts(&self) -> DrawCounts {
        DrawCounts {
            vertices: self.vertex_count,
            instances: self.instance_count,
            first: self.first_vertex,
            base_vertex: self.indices.map_or(0, |indices| indices.base_vertex),
            first_instance: self.first_instance,
        }
    }
}

/// The factors of a blend that adds, for colour and alpha alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blend {
    /// What the fragment's colour is multiplied by.
    pub source: BlendFactor,
    /// What the target's colour is multiplied by.
    pub destination: BlendFactor,
}

/// A factor of a blend. The last four use the fragment's second colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum BlendFactor {
    Zero,
    One,
    SourceAlpha,
    OneMinusSourceAlpha,
    SecondColor,
    OneMinusSecondColor,
    SecondAlpha,
    OneMinusSecondAlpha,
}

/// The index buffer of a draw.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Indices {
    /// The size of one index.
    pub size: IndexSize,
    /// The indices, tightly packed.
    pub data: Blob,
    /// The index that ends a strip and starts another, if restart is on.
    pub restart: Option<u32>,
    /// What is added to each index.
    #[serde(default)]
    pub base_vertex: i32,
}

/// A vertex attribute.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    /// Its location.
    pub location: u8,
    /// Its format.
    pub format: Format,
    /// Its values, tightly packed.
    pub data: Blob,
    /// Whether it advances with the instance and not with the vertex.
    #[serde(default)]
    pub per_instance: bool,
    /// Whether its integers reach the shader converted to floats.
    #[serde(default)]
    pub scaled: bool,
}
