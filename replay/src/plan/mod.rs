//! Turns a case and its resource tables into a [`Job`]. This is the part that an emulator's
//! renderer plays: it follows each binding's [`Source`] into the guest's state.

mod block;
mod buffers;
mod draw;
mod multisample;
mod passes;
mod support;
mod textures;
mod vertices;

use std::collections::HashMap;

use heaviside::{Binding, BindingKind, DrawBuffer, Profile, Shader, Slot, Source, Stage};
use heaviside_dumps::{Case, case::Output};

use self::{buffers::Region, textures::Texture};
use crate::job::{Descriptor, Element, Module, Range, Readback};
use crate::{Error, Job, Layout, Setup};

type Result<T> = std::result::Result<T, Error>;

/// The most bytes that the buffers and images of a job may have together.
const MAX_BYTES: u64 = 1 << 30;

/// What a job's results are, in order.
type Labels = Vec<(Output, Option<Layout>)>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(complaint())) }
}

struct Planner<'a> {
    case: &'a Case,
    profile: &'a Profile,
    job: Job,
    labels: Labels,
    bytes: u64,
    regions: Vec<Region>,
    /// The entries of the texture pool, by index.
    textures: HashMap<u32, Texture>,
    dummies: HashMap<textures::Need, Element>,
    /// For each colour image that is compared against, the depth image that holds its red.
    depth_copies: HashMap<usize, usize>,
    /// The buffers of an emulated draw.
    draw_buffers: HashMap<DrawBuffer, Range>,
    repeat: passes::Repeat,
    /// The passes of the translation. Others, which fill textures, come before them.
    own_passes: usize,
}

pub(crate) fn plan(setup: &Setup, shaders: &[Shader]) -> Result<(Job, Labels)> {
    let Setup { case, profile, linking } = setup;
    let mut planner = Planner::new(case, profile);
    planner.add_memory()?;
    planner.add_textures()?;
    planner.add_passes(shaders, *linking)?;
    planner.job.preparations = planner.job.passes.len() - planner.own_passes;
    Ok((planner.job, planner.labels))
}

impl<'a> Planner<'a> {
    fn new(case: &'a Case, profile: &'a Profile) -> Self {
        Self {
            case,
            profile,
            job: Job::default(),
            labels: Labels::new(),
            bytes: 0,
            regions: Vec::new(),
            textures: HashMap::new(),
            dummies: HashMap::new(),
            depth_copies: HashMap::new(),
            draw_buffers: HashMap::new(),
            repeat: Default::default(),
            own_passes: 0,
        }
    }

    /// Counts memory against the limit, before it is allocated.
    fn reserve(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        require(self.bytes <= MAX_BYTES, || format!("it needs more than {} MiB", MAX_BYTES >> 20))
    }

    fn read_back(&mut self, what: Output, layout: Option<Layout>, source: Readback) {
        self.labels.push((what, layout));
        self.job.results.push(source);
    }

    /// The modules of one pass.
    fn modules(&mut self, shaders: &[Shader]) -> Result<Vec<Module>> {
        let block = self.profile.renderer_block();
        let shared = block.map(|block| self.renderer_block(block, shaders)).unwrap_or_default();
        let is_pushed = block.is_some_and(|block| block.buffer.is_none());
        let module = |shader: &Shader| {
            let table = &shader.resources;
            let (support, offset) = match &table.support {
                Some(own) => {
                    (self.support_words(table.guest_stage(), own), own.push_constant_offset)
                }
                None => {
                    (shared.clone(), (is_pushed && !table.renderer_values.is_empty()).then_some(0))
                }
            };
            self.module(shader, support, offset)
        };
        shaders.iter().map(module).collect()
    }

    /// `offset` is that of the support words, if they are pushed.
    fn module(
        &mut self,
        shader: &Shader,
        support: Vec<u32>,
        offset: Option<u32>,
    ) -> Result<Module> {
        let table = &shader.resources;
        let mut descriptors = Vec::new();
        for binding in &table.bindings {
            let elements = (0..binding.count)
                .map(|index| self.element(table.guest_stage(), binding, index, &support));
            descriptors.push(Descriptor {
                kind: binding.kind,
                slot: Slot { set: binding.set, binding: binding.binding },
                elements: elements.collect::<Result<_>>()?,
            });
        }
        Ok(Module {
            stage: table.stage,
            language: self.profile.language,
            code: shader.code.as_bytes().to_vec(),
            subgroup_size: table.modes.subgroup_size,
            descriptors,
            push_constants: offset.map(|offset| (offset, support)),
        })
    }

    fn element(
        &mut self,
        stage: Stage,
        binding: &Binding,
        index: u32,
        support: &[u32],
    ) -> Result<Element> {
        let is_buffer =
            matches!(binding.kind, BindingKind::UniformBuffer | BindingKind::StorageBuffer);
        let read = |bank, offset| self.case.word(stage, bank, offset);
        let range = match (binding.source, is_buffer) {
            (Source::Handle { location, stride }, false) => {
                return self
                    .texture_element(binding, location.resolve(index * u32::from(stride), read));
            }
            (Source::TexturePool, false) => return self.texture_element(binding, index),
            (Source::SamplerPool, false) => return self.texture_element(binding, index << 20),
            (Source::Bank(bank), true) => self.bank(stage, bank, binding)?,
            (Source::Descriptor(place), true) => self.storage(stage, place, true)?,
            (Source::Pointer(place), true) => self.storage(stage, place, false)?,
            (Source::Support, true) => self.add_padded(bytemuck::cast_slice(support))?,
            (Source::MemoryMap, true) => self.memory_map()?,
            (Source::Draw(which), true) => match self.draw_buffers.get(&which) {
                Some(&range) => range,
                None => self.add_padded(&[])?,
            },
            (Source::Lock, true) => self.add_buffer(4, Vec::new())?,
            (Source::WorkgroupScratch(bytes), true) => {
                let groups =
                    self.case.description().dispatch.map_or([1; 3], |dispatch| dispatch.groups);
                let bytes = groups
                    .iter()
                    .fold(u64::from(bytes), |all, &n| all.saturating_mul(n.max(1).into()));
                self.add_buffer(bytes, Vec::new())?
            }
            (source, _) => {
                return Err(Error::Invalid(format!(
                    "{} cannot be bound from {source:?}",
                    binding.name
                )));
            }
        };
        Ok(Element::Buffer(range))
    }
}
