//! The resource table: all that an embedder needs to build a pipeline layout and bind a draw.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    Bound, BuiltIn, ComponentType, Dimension, Direction, Emulation, Fallback, Features, Format,
    Modes, Op, Profile, Program, Resource, Semantic, Source, Space, Stage, SupportBlock,
    SupportValue, TextureKind, Variable, VariableId,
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

impl BindingKind {
    /// Every kind, in the order of a unified layout.
    pub const ALL: [Self; 8] = {
        use BindingKind::*;
        [
            UniformBuffer,
            StorageBuffer,
            TextureBuffer,
            ImageBuffer,
            Texture,
            Image,
            SeparateTexture,
            Sampler,
        ]
    };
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
#[non_exhaustive]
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
#[non_exhaustive]
pub struct ResourceTable {
    /// The stage.
    pub stage: Stage,
    /// Its fixed state: workgroup size, control points, the subgroup size that it needs and so on.
    pub modes: Modes,
    /// Its descriptors, in the order of their kinds.
    pub bindings: Vec<Binding>,
    /// Its support block, if it has one.
    pub support: Option<SupportBlock>,
    /// The values that it reads from the block of the profile's layout. It then has no `support`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renderer_values: Vec<SupportValue>,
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
    /// What the profile lacks, that a fallback stands in for.
    pub fallbacks: Vec<Fallback>,
    /// Where it may differ from the guest.
    pub approximations: Vec<Approximation>,
    /// Its part in a draw whose geometry stage or transform feedback is emulated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulation: Option<Emulation>,
}

impl ResourceTable {
    /// The guest stage whose constant buffers, textures and memory its bindings name. It differs
    /// from `stage` where a compute shader stands in for a vertex or a geometry program.
    pub fn guest_stage(&self) -> Stage {
        self.emulation.and_then(|emulation| emulation.step.guest_stage()).unwrap_or(self.stage)
    }

    /// A name that no other shader of its translation has: its stage's, or its step's.
    pub fn name(&self) -> &'static str {
        self.emulation.map_or(self.stage.name(), |emulation| emulation.step.name())
    }

    /// Describes a program that has its bindings.
    pub fn new(program: &Program, profile: &Profile) -> Self {
        let mut counts = [0; 3];
        for (_, variable) in program.used_variables() {
            let is_built_in = matches!(variable.semantic, Semantic::BuiltIn(_));
            counts[if is_built_in { 2 } else { variable.direction as usize }] += 1;
        }
        let mut table = Self {
            stage: program.stage,
            modes: program.modes,
            bindings: program.bound.iter().map(|&bound| Binding::new(program, bound)).collect(),
            support: support_block(program),
            renderer_values: Vec::new(),
            inputs: Vec::with_capacity(counts[Direction::Input as usize]),
            outputs: Vec::with_capacity(counts[Direction::Output as usize]),
            built_ins: Vec::with_capacity(counts[2]),
            clip_distance_mask: 0,
            color_mask: 0,
            shared_memory_bytes: program.shared_memory_bytes(),
            features: crate::needs::features_used(program, profile),
            fallbacks: program.fallbacks.clone(),
            approximations: program.approximations.clone(),
            emulation: None,
        };
        for (id, variable) in program.used_variables() {
            table.add_variable(program, id, variable);
        }
        table
    }

    fn add_variable(&mut self, program: &Program, id: VariableId, variable: &Variable) {
        match (variable.semantic, variable.direction) {
            (Semantic::BuiltIn(built_in), direction) => {
                if !self.built_ins.contains(&built_in) {
                    self.built_ins.push(built_in);
                }
                if (built_in, direction) == (BuiltIn::ClipDistance, Direction::Output) {
                    self.clip_distance_mask = written_elements(program, id);
                }
            }
            (_, Direction::Input) => self.inputs.push(*variable),
            (semantic, Direction::Output) => {
                self.outputs.push(*variable);
                if let Semantic::Location { location, component } = semantic
                    && program.stage == Stage::Fragment
                {
                    let written = u32::from(program.usage.variables[usize::from(id.0)].written);
                    let shift = 4 * u32::from(location) + u32::from(component);
                    self.color_mask |= written.unbounded_shl(shift);
                }
            }
        }
    }
}

impl Binding {
    fn new(program: &Program, bound: Bound) -> Self {
        let (name, slot, source, access) = match bound.resource() {
            Resource::Buffer(id) => {
                let access = program.usage.buffers[usize::from(id.0)].access;
                (program.buffer_name(id), program[id].slot, program[id].source, access)
            }
            Resource::Texture(id) => {
                let access = program.usage.textures[usize::from(id.0)].access;
                (program.texture_name(id), program[id].slot, program[id].source, access)
            }
        };
        let mut binding = Self {
            name: name.as_str().to_owned(),
            kind: bound.kind(),
            set: slot.set,
            binding: slot.binding,
            count: 1,
            source,
            dimension: None,
            return_type: None,
            components: None,
            format: None,
            bytes_used: None,
            flags: BindingFlags {
                read: access.read,
                written: access.written,
                ..Default::default()
            },
        };
        let flags = &mut binding.flags;
        match bound.resource() {
            Resource::Buffer(id) => {
                binding.bytes_used = program.reachable_bytes(id);
                (flags.coherent, flags.volatile) = (program[id].coherent, program[id].volatile);
            }
            Resource::Texture(id) if program[id].kind == TextureKind::Sampler => {
                binding.count = program[id].count;
            }
            Resource::Texture(id) => {
                let texture = &program[id];
                let stored = texture.format.map_or(4, |format| format.components() as u8);
                binding.count = texture.count;
                binding.dimension = Some(texture.dimension);
                binding.return_type = Some(texture.component_type);
                binding.components = Some(if texture.shadow { 1 } else { stored });
                binding.format = texture.format;
                (flags.coherent, flags.volatile) = (texture.coherent, texture.volatile);
                (flags.shadow, flags.multisample) = (texture.shadow, texture.multisample);
                flags.rescalable = texture.rescalable && texture.dimension != Dimension::Buffer;
            }
        }
        binding
    }
}

fn support_block(program: &Program) -> Option<SupportBlock> {
    let (_, buffer) =
        program.used_buffers().find(|(_, buffer)| buffer.source == Source::Support)?;
    let push_constant_offset = match buffer.space {
        Space::PushConstants(offset) => Some(offset),
        _ => None,
    };
    Some(SupportBlock { push_constant_offset, values: program.support.clone() })
}

/// A bit for each element of an output array that some store can reach.
fn written_elements(program: &Program, id: VariableId) -> u8 {
    let all = !u8::MAX.unbounded_shl(program[id].elements.unwrap_or(1).into());
    let stores = program.main.insts.iter().filter(|inst| inst.op == Op::StoreOutput);
    stores.filter(|store| store.place().variable == id).fold(0, |mask, store| {
        let element = program.main.constant(store.operand(1));
        mask | element.map_or(all, |element| 1u8.unbounded_shl(element))
    })
}
