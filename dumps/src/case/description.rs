//! The contents of `case.json`.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use heaviside::{Comparison, Dimension, Format, ProgramKind, Tessellation};
use serde::{Deserialize, Deserializer};

/// A byte range of a case's data: its offset and its length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Blob(pub u32, pub u32);

impl Blob {
    /// Adds bytes to the data of a case that is being built.
    pub fn append(data: &mut Vec<u8>, bytes: &[u8]) -> Self {
        let blob = Self(data.len() as u32, bytes.len() as u32);
        data.extend_from_slice(bytes);
        blob
    }

    pub(super) fn range(self) -> Range<usize> {
        self.0 as usize..(self.0 as usize).saturating_add(self.1 as usize)
    }
}

/// One draw or dispatch, and its right result.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    /// The version of the format.
    pub format: u32,
    /// What the case exercises.
    pub about: String,
    /// What the guest code uses that some hosts lack.
    pub needs: Vec<Need>,
    /// The programs, in pipeline order.
    pub stages: Vec<StageDescription>,
    /// The constant buffer that holds the handles of bound textures and images.
    pub texture_handle_buffer: u8,
    /// Global memory.
    pub memory: Vec<Memory>,
    /// The texture pool.
    pub textures: Vec<Texture>,
    /// The sampler pool.
    pub samplers: Vec<Sampler>,
    /// The work of a graphics case.
    pub draw: Option<Draw>,
    /// The work of a compute case.
    pub dispatch: Option<Dispatch>,
    /// The results.
    pub expect: Vec<Expectation>,
}

impl Description {
    /// Every range of the data that it names.
    pub(super) fn blobs(&self) -> impl Iterator<Item = Blob> {
        let attributes = self.draw.iter().flat_map(|draw| &draw.attributes);
        (self.stages.iter().flat_map(|stage| stage.constant_buffers.values().copied()))
            .chain(self.memory.iter().map(|memory| memory.data))
            .chain(self.textures.iter().map(|texture| texture.data))
            .chain(attributes.map(|attribute| attribute.data))
            .chain(self.expect.iter().map(|expectation| expectation.data))
    }
}

/// Something that guest code uses and some hosts lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// Halves.
    Float16,
    /// Doubles.
    Float64,
    /// 64-bit integers.
    Int64,
    /// Warps of 32 lanes.
    Warp,
    /// Denormals, NaN bits, signed zeros or a single rounding.
    ExactFloats,
}

/// One program and its constant buffers.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageDescription {
    /// Which program it is. Vertex A shares the constant buffers of the vertex program.
    pub stage: ProgramKind,
    /// The DKSH, cubin or assembly file in the case's folder.
    pub file: String,
    /// The kernel's name, in a cubin.
    pub entry: Option<String>,
    /// The contents of each hardware slot.
    #[serde(default)]
    pub constant_buffers: BTreeMap<u8, Blob>,
    /// Fragment: whether depth tests run first.
    #[serde(default)]
    pub early_fragment_tests: bool,
    /// Compute: the size of a workgroup.
    #[serde(default)]
    pub workgroup_size: [u32; 3],
    /// Compute: the bytes of shared memory.
    #[serde(default)]
    pub shared_memory_size: u32,
    /// Compute: the bytes of local memory for each thread.
    #[serde(default)]
    pub local_memory_size: u32,
}

impl StageDescription {
    /// A program with no constant buffers.
    pub fn new(stage: ProgramKind, file: impl Into<String>) -> Self {
        Self {
            stage,
            file: file.into(),
            entry: None,
            constant_buffers: BTreeMap::new(),
            early_fragment_tests: false,
            workgroup_size: [0; 3],
            shared_memory_size: 0,
            local_memory_size: 0,
        }
    }
}

/// A region of global memory.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// Its guest address.
    #[serde(deserialize_with = "hexadecimal")]
    pub address: u64,
    /// Its contents.
    pub data: Blob,
}

/// An entry of the texture pool.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texture {
    /// Its place in the pool.
    pub index: u32,
    /// Its shape.
    #[serde(rename = "type")]
    pub dimension: Dimension,
    /// Its format.
    pub format: Format,
    /// Width, height, and depth or layers. A cube counts six layers.
    pub size: [u32; 3],
    /// The number of mipmap levels.
    #[serde(default = "one")]
    pub levels: u32,
    /// Level after level, each layer after layer, rows tightly packed.
    pub data: Blob,
}

/// An entry of the sampler pool.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampler {
    /// Its place in the pool.
    pub index: u32,
    /// How it filters within a level.
    pub filter: Filter,
    /// How it filters between levels.
    pub mip: MipFilter,
    /// What lies past the edges.
    pub wrap: Wrap,
    /// The depth comparison.
    pub compare: Option<Comparison>,
}

/// Filtering within a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Filter {
    Nearest,
    Linear,
}

/// Filtering between levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum MipFilter {
    None,
    Nearest,
    Linear,
}

/// What lies past the edges of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

/// A compute launch.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The number of workgroups.
    pub groups: [u32; 3],
}

/// A draw that is not indexed, into cleared targets.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    /// How vertices make primitives.
    pub topology: Topology,
    /// The number of vertices.
    pub vertex_count: u32,
    /// The number of instances.
    #[serde(default = "one")]
    pub instance_count: u32,
    /// The control points of a patch.
    #[serde(default)]
    pub patch_size: u32,
    /// The tessellator's mode, with patches.
    pub tessellation: Option<Tessellation>,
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
}

/// How vertices make primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Topology {
    Points,
    Lines,
    LinesAdjacency,
    #[default]
    Triangles,
    TriangleStrip,
    TrianglesAdjacency,
    Patches,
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
}

/// The right contents of one output.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The output.
    pub what: Output,
    /// Its bytes.
    pub data: Blob,
    /// How to read them.
    #[serde(rename = "as")]
    pub element: Element,
    /// The absolute tolerance.
    #[serde(default)]
    pub abs: f64,
    /// The relative tolerance.
    #[serde(default)]
    pub rel: f64,
    /// How many elements may miss.
    #[serde(default)]
    pub outliers: u32,
}

/// The type of the elements that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Element {
    U8,
    U32,
    F16,
    F32,
    F64,
}

/// Something that a case writes. It prints as `case.json` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Output {
    /// A colour target.
    Color(u32),
    /// The depth target.
    Depth,
    /// A region of memory, by its place in the list.
    Memory(u32),
    /// Level 0 of the texture with this index.
    Texture(u32),
}

impl TryFrom<String> for Output {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (name, number) = text.split_at(text.trim_end_matches(char::is_numeric).len());
        match (name, u32::from_str(number)) {
            ("color", Ok(index)) => Ok(Self::Color(index)),
            ("depth", _) if number.is_empty() => Ok(Self::Depth),
            ("memory", Ok(index)) => Ok(Self::Memory(index)),
            ("texture", Ok(index)) => Ok(Self::Texture(index)),
            _ => Err(format!("`{text}` is none of colorN, depth, memoryN and textureN")),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Color(index) => write!(formatter, "color{index}"),
            Self::Depth => formatter.write_str("depth"),
            Self::Memory(index) => write!(formatter, "memory{index}"),
            Self::Texture(index) => write!(formatter, "texture{index}"),
        }
    }
}

fn one() -> u32 {
    1
}

fn hexadecimal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let text = String::deserialize(deserializer)?;
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(&text);
    u64::from_str_radix(digits, 16).map_err(serde::de::Error::custom)
}
