//! The resource table: all that an embedder needs to build a pipeline layout and bind a draw.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    BuiltIn, ComponentType, Dimension, Features, Format, Modes, Source, Stage, SupportBlock,
    Variable,
};

/// The kind of descriptor that a binding takes. The first six are in the order of a unified layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BindingKind {
    /// A uniform buffer.
    UniformBuffer,
    /// A storage buffer.
    StorageBuffer,
    /// A uniform texel buffer.
    TextureBuffer,
    /// A storage texel buffer.
    ImageBuffer,
    /// A combined image and sampler.
    Texture,
    /// A storage image.
    Image,
    /// A sampled image without its sampler.
    SeparateTexture,
    /// A sampler.
    Sampler,
}

/// The yes-or-no facts of a binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BindingFlags {
    /// The program reads it.
    pub read: bool,
    /// The program writes it.
    pub written: bool,
    /// It is declared coherent.
    pub coherent: bool,
    /// It is declared volatile.
    pub volatile: bool,
    /// It is sampled with a depth reference.
    pub shadow: bool,
    /// It is a multisample texture.
    pub multisample: bool,
    /// It may be bound at a scaled resolution.
    pub rescalable: bool,
}

/// One descriptor, or one array of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// Its name in the output, made from the stage and the guest's slot.
    pub name: String,
    /// The kind of descriptor.
    pub kind: BindingKind,
    /// The descriptor set; 0 on OpenGL.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
    /// The length of the array, or 1.
    pub count: u32,
    /// Where the guest keeps it.
    pub source: Source,
    /// The shape of a texture or an image.
    pub dimension: Option<Dimension>,
    /// The type of its texels.
    pub return_type: Option<ComponentType>,
    /// The number of components that an access gives.
    pub components: Option<u8>,
    /// The format that its view must have, where that is not the guest's choice.
    pub format: Option<Format>,
    /// The bytes of a buffer that the program can reach; `None` when only the bound range limits them.
    pub bytes_used: Option<u32>,
    /// How it is accessed.
    pub flags: BindingFlags,
}

/// A place where the output may not do what the guest does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approximation {
    /// The address of the first instruction concerned.
    pub address: u32,
    /// What differs, and why.
    pub description: Cow<'static, str>,
}

/// What one translated stage needs and does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceTable {
    /// The stage.
    pub stage: Stage,
    /// Its fixed state: workgroup size, control points, the subgroup size that it needs and so on.
    pub modes: Modes,
    /// Its descriptors, in the order of their kinds.
    pub bindings: Vec<Binding>,
    /// Its support block, if it has one.
    pub support: Option<SupportBlock>,
    /// Its inputs that have locations.
    pub inputs: Vec<Variable>,
    /// Its outputs that have locations.
    pub outputs: Vec<Variable>,
    /// The built-in variables that it reads or writes.
    pub built_ins: Vec<BuiltIn>,
    /// A bit for each clip distance written.
    pub clip_distance_mask: u8,
    /// Four bits for each colour target: the components written.
    pub color_mask: u32,
    /// The bytes of shared memory that it declares.
    pub shared_memory_bytes: u32,
    /// The host features that it uses.
    pub features: Features,
    /// The fallbacks that stand in for features which the profile lacks, by the profile's key.
    pub fallbacks: Vec<Cow<'static, str>>,
    /// Where it may differ from the guest.
    pub approximations: Vec<Approximation>,
}
