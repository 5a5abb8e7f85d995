//! The contents of `case.json`.

use std::collections::BTreeMap;
use std::ops::Range;

use heaviside::ProgramKind;
use serde::{Deserialize, Deserializer};

use super::{Draw, Expectation, Sampler, Texture};
use crate::Overlay;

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
    /// Changes to the pipeline state that the rest implies.
    pub state: Overlay,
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
    /// Handles that may name any texture. A host that cannot index descriptors may refuse them.
    DescriptorIndexing,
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

/// A compute launch.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The number of workgroups.
    pub groups: [u32; 3],
}

pub(super) fn one<T: From<u8>>() -> T {
    T::from(1)
}

fn hexadecimal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let text = String::deserialize(deserializer)?;
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(&text);
    u64::from_str_radix(digits, 16).map_err(serde::de::Error::custom)
}
