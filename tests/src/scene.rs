//! What test dispatches and draws have in common: constants, memory, textures and state.

use std::collections::BTreeMap;

use bytemuck::NoUninit;
use heaviside::{PipelineState, Profile, ProgramKind, Shader};
use heaviside_dumps::Case;
use heaviside_dumps::case::{Blob, Description, Memory, Need, Sampler, StageDescription, Texture};
use heaviside_replay::{Linking, Setup};

use crate::{Host, Run, run::translate};

/// The part of a scene that makes it a dispatch or a draw.
pub trait Work {
    /// The stages whose descriptor tables name the scene's buffers.
    const STAGES: &[heaviside::Stage];
}

type StateChange = Box<dyn Fn(&mut PipelineState)>;

/// A case under construction. Constant buffers are laid out as deko3d does, and every stage sees
/// the same ones.
pub struct Scene<W> {
    pub(crate) description: Description,
    pub(crate) data: Vec<u8>,
    /// The assembly of each stage, by the name of its file.
    programs: BTreeMap<String, String>,
    banks: BTreeMap<u8, Vec<u8>>,
    changes: Vec<StateChange>,
    linking: Linking,
    work: std::marker::PhantomData<W>,
}

impl<W: Work> Scene<W> {
    pub(crate) fn with(description: Description) -> Self {
        let (data, programs, banks, changes, linking, work) = Default::default();
        Self { description, data, programs, banks, changes, linking, work }
    }

    /// The guest address of a buffer. It is a multiple of 16 but of no more, so that hosts with a
    /// coarser alignment have a remainder to add.
    pub const fn address(buffer: u32) -> u64 {
        (buffer as u64 + 1) << 32 | 0x1_0030
    }

    /// Sets the assembly of a program.
    pub(crate) fn program(mut self, kind: ProgramKind, assembly: String) -> Self {
        let file = format!("{kind:?}.s");
        if self.programs.insert(file.clone(), assembly).is_none() {
            self.description.stages.push(StageDescription::new(kind, file));
        }
        self
    }

    /// Writes values into a constant buffer, from a byte offset on.
    pub fn constants<T: NoUninit>(mut self, bank: u8, offset: usize, values: &[T]) -> Self {
        let (bank, bytes) = (self.banks.entry(bank).or_default(), bytemuck::cast_slice(values));
        bank.resize(bank.len().max(offset + bytes.len()), 0);
        bank[offset..][..bytes.len()].copy_from_slice(bytes);
        self
    }

    /// Sets buffer `n`, which becomes `memoryN`; any missing before it are empty. Its descriptor
    /// is in bank 0, `16 * n` bytes after 0x140 for compute, 0xb0 for vertex, 0x250 and 0x3f0 for
    /// tessellation, 0x590 for geometry and 0x730 for fragment programs.
    pub fn buffer<T: NoUninit>(mut self, n: u32, values: &[T]) -> Self {
        let memory = &mut self.description.memory;
        let empty = |buffer| Memory { address: Self::address(buffer), data: Blob::default() };
        memory.extend((memory.len() as u32..=n).map(empty));
        let data = Blob::append(&mut self.data, bytemuck::cast_slice(values));
        memory[n as usize].data = data;
        let tables = heaviside_dumps::Driver::Deko3d.state().storage_descriptors;
        W::STAGES.iter().filter_map(|&stage| tables[stage as usize]).fold(self, |scene, table| {
            let offset = usize::from(table.first.offset) + 16 * n as usize;
            scene.constants(table.first.bank, offset, &[Self::address(n), data.1.into()])
        })
    }

    /// Puts a texture at an index of the pool, where it becomes `textureN`.
    pub fn pool_texture<T: NoUninit>(mut self, index: u32, texture: Texture, texels: &[T]) -> Self {
        let data = Blob::append(&mut self.data, bytemuck::cast_slice(texels));
        self.description.textures.push(Texture { index, data, ..texture });
        self
    }

    /// Puts a sampler at an index of the pool.
    pub fn sampler(mut self, index: u32, sampler: Sampler) -> Self {
        self.description.samplers.retain(|other| other.index != index);
        self.description.samplers.push(Sampler { index, ..sampler });
        self
    }

    /// Binds a texture or an image to a slot: its handle is word `slot` of bank 0, and names texture
    /// `slot` and sampler `slot`. Until [`Scene::sampler`] changes that one, it takes the nearest
    /// texel of the nearest level.
    pub fn texture<T: NoUninit>(self, slot: u32, texture: Texture, texels: &[T]) -> Self {
        let nearest =
            Sampler { mip: heaviside_dumps::case::MipFilter::Nearest, ..Sampler::default() };
        let has_sampler = self.description.samplers.iter().any(|sampler| sampler.index == slot);
        let scene = if has_sampler { self } else { self.sampler(slot, nearest) };
        scene.pool_texture(slot, texture, texels).constants(
            0,
            4 * slot as usize,
            &[slot << 20 | slot],
        )
    }

    /// Changes the pipeline state, after it has been derived from the rest.
    pub fn state(mut self, change: impl Fn(&mut PipelineState) + 'static) -> Self {
        self.changes.push(Box::new(change));
        self
    }

    /// Asks for denormals, NaN bits, signed zeros and fused rounding as the guest has them.
    pub fn exact_floats(mut self) -> Self {
        self.description.needs.push(Need::ExactFloats);
        self
    }

    /// Translates each stage alone.
    pub fn separate_stages(mut self) -> Self {
        self.linking = Linking::Separate;
        self
    }

    /// The finished case, which is a [`Guest`](heaviside::Guest).
    #[track_caller]
    pub fn case(&self) -> Case {
        let (mut description, mut data) = (self.description.clone(), self.data.clone());
        let banks: BTreeMap<_, _> = self
            .banks
            .iter()
            .map(|(&slot, bytes)| (slot, Blob::append(&mut data, bytes)))
            .collect();
        description.stages.iter_mut().for_each(|stage| stage.constant_buffers = banks.clone());
        let case =
            Case::new(description, data, |file| Ok(self.programs[file].clone().into_bytes()));
        let mut case = case.unwrap_or_else(|error| panic!("{error}"));
        self.changes.iter().for_each(|change| change(case.state_mut()));
        case
    }

    /// Translates for exactly this profile, with no driver.
    #[track_caller]
    pub fn translate(&self, profile: &Profile) -> Result<Vec<Shader>, heaviside::Error> {
        translate(&Setup { case: &self.case(), profile: *profile, linking: self.linking })
    }

    /// Runs on a host, with the profile narrowed to its device.
    #[track_caller]
    pub fn run_on(&self, host: Host, profile: &Profile) -> Run {
        match Run::new(&self.case(), profile, host, self.linking) {
            Ok(run) => run,
            Err(error) => panic!("{error}"),
        }
    }
}
