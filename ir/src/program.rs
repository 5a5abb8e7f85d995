//! A whole program: everything that a back end needs.

use std::ops::{Index, IndexMut};

use crate::{
    Approximation, Bound, Buffer, BufferId, Function, Modes, Space, Stage, SupportValue, Texture,
    TextureId, Usage, Variable, VariableId,
};

/// One stage's program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// The stage.
    pub stage: Stage,
    /// The fixed state that it declares.
    pub modes: Modes,
    /// The entry point.
    pub main: Function,
    /// Pure functions that fallbacks call. Each calls only those before it.
    pub helpers: Vec<Function>,
    /// Inputs and outputs.
    pub variables: Vec<Variable>,
    /// Bound buffers, and shared and private memory.
    pub buffers: Vec<Buffer>,
    /// Textures, images and samplers.
    pub textures: Vec<Texture>,
    /// The words of the support block, in order.
    pub support: Vec<SupportValue>,
    /// Where the result may differ from the guest's.
    pub approximations: Vec<Approximation>,
    /// The keys of the missing features for which a fallback stands in.
    pub fallbacks: Vec<&'static str>,
    /// What the code uses, as of the last [`Cleanup`](crate::Cleanup). Only that is declared and bound.
    pub usage: Usage,
    /// What takes a descriptor, in binding order, once [`Bindings`](crate::Bindings) has drawn the slots.
    pub bound: Vec<Bound>,
}

impl Program {
    /// Makes this an empty program of the stage, keeping its allocations.
    pub fn reset(&mut self, stage: Stage) {
        self.stage = stage;
        self.modes = Modes::default();
        self.main.clear();
        self.helpers.clear();
        self.variables.clear();
        self.buffers.clear();
        self.textures.clear();
        self.support.clear();
        self.approximations.clear();
        self.fallbacks.clear();
        self.bound.clear();
    }

    /// The variables that must be declared.
    pub fn used_variables(&self) -> impl Iterator<Item = (VariableId, &Variable)> {
        let used = (0..).map(VariableId).zip(&self.variables).zip(&self.usage.variables);
        used.filter_map(|(entry, usage)| (usage.used || entry.1.required).then_some(entry))
    }

    /// The buffers that must be declared.
    pub fn used_buffers(&self) -> impl Iterator<Item = (BufferId, &Buffer)> {
        let used = (0..).map(BufferId).zip(&self.buffers).zip(&self.usage.buffers);
        used.filter_map(|(entry, usage)| usage.access.used.then_some(entry))
    }

    /// The textures, images and samplers that must be declared.
    pub fn used_textures(&self) -> impl Iterator<Item = (TextureId, &Texture)> {
        let used = (0..).map(TextureId).zip(&self.textures).zip(&self.usage.textures);
        used.filter_map(|(entry, usage)| usage.access.used.then_some(entry))
    }

    /// The bytes of a buffer that the code can reach, which is the size that it is declared with:
    /// whole vectors for a uniform buffer. `None` when only the bound range limits them.
    pub fn reachable_bytes(&self, id: BufferId) -> Option<u32> {
        let (buffer, usage) = (&self[id], &self.usage.buffers[usize::from(id.0)]);
        let bytes = usage.fixed_bytes.max(if usage.is_indexed() { buffer.bytes } else { 0 });
        match buffer.space {
            Space::Uniform => Some(bytes.next_multiple_of(16)),
            Space::Storage | Space::Device if buffer.bytes == 0 => None,
            _ => Some(bytes),
        }
    }

    /// The bytes of shared memory that must be declared.
    pub fn shared_memory_bytes(&self) -> u32 {
        let shared = self.used_buffers().filter(|(_, buffer)| buffer.space == Space::Shared);
        shared.fold(0, |sum, (_, buffer)| sum.saturating_add(buffer.bytes))
    }
}

macro_rules! index_by_id {
    ($($id:ty => $field:ident: $entry:ty),*) => {$(
        impl Index<$id> for Program {
            type Output = $entry;

            #[inline]
            fn index(&self, id: $id) -> &$entry {
                &self.$field[usize::from(id.0)]
            }
        }

        impl IndexMut<$id> for Program {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.$field[usize::from(id.0)]
            }
        }
    )*};
}

index_by_id!(VariableId => variables: Variable, BufferId => buffers: Buffer, TextureId => textures: Texture);
