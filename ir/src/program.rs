//! A whole program: everything that a back end needs.

use std::ops::{Index, IndexMut};

use crate::{
    Approximation, Bound, Buffer, BufferId, Builder, BuiltIn, ConstantAddress, Direction, Fallback,
    Function, Inst, Modes, Op, Place, Rate, Semantic, Source, Space, Stage, SupportValue, Texture,
    TextureId, Usage, Value, Variable, VariableId,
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
    /// The functions that fallbacks call. Each calls only those before it.
    pub helpers: Vec<Function>,
    /// The helpers of earlier programs, whose buffers [`Program::add_helper`] uses again.
    pub spare_helpers: Vec<Function>,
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
    pub fallbacks: Vec<Fallback>,
    /// What the code uses, as of the last [`Cleanup`](crate::Cleanup). Only that is declared and bound.
    pub usage: Usage,
    /// What takes a descriptor, in binding order, once the slots have been drawn.
    pub bound: Vec<Bound>,
}

impl Program {
    /// Makes this an empty program of the stage, keeping its allocations.
    pub fn reset(&mut self, stage: Stage) {
        self.stage = stage;
        self.modes = Modes::default();
        self.main.clear();
        self.spare_helpers.extend(self.helpers.drain(..).rev());
        self.variables.clear();
        self.buffers.clear();
        self.textures.clear();
        self.support.clear();
        self.approximations.clear();
        self.fallbacks.clear();
        self.bound.clear();
    }

    /// Adds a copy of a function to the helpers, and gives its number.
    pub fn add_helper(&mut self, function: &Function) -> u16 {
        let mut helper = self.spare_helpers.pop().unwrap_or_default();
        helper.name.clone_from(&function.name);
        helper.parameters.clone_from(&function.parameters);
        helper.result = function.result;
        helper.insts.clone_from(&function.insts);
        helper.lists.clone_from(&function.lists);
        helper.origins.clone_from(&function.origins);
        self.helpers.push(helper);
        self.helpers.len() as u16 - 1
    }

    /// The helpers, and then the entry point.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.helpers.iter().chain([&self.main])
    }

    /// The same, to change.
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.helpers.iter_mut().chain([&mut self.main])
    }

    /// The instructions of every function.
    pub fn instructions(&self) -> impl Iterator<Item = &Inst> {
        self.functions().flat_map(|function| &function.insts)
    }

    /// Declares a buffer.
    pub fn add_buffer(&mut self, buffer: Buffer) -> BufferId {
        self.buffers.push(buffer);
        BufferId(self.buffers.len() as u16 - 1)
    }

    /// The id of an interface variable, declaring it unless one with its direction and semantic exists.
    pub fn declare(&mut self, variable: Variable) -> VariableId {
        self.find(variable.direction, variable.semantic).unwrap_or_else(|| {
            self.variables.push(variable);
            VariableId(self.variables.len() as u16 - 1)
        })
    }

    /// The first interface variable with this direction and semantic.
    pub fn find(&self, direction: Direction, semantic: Semantic) -> Option<VariableId> {
        let is_wanted =
            |known: &Variable| (known.direction, known.semantic) == (direction, semantic);
        self.variables.iter().position(is_wanted).map(|index| VariableId(index as u16))
    }

    /// A built-in, if it has been declared.
    pub fn find_built_in(&self, direction: Direction, built_in: BuiltIn) -> Option<VariableId> {
        self.find(direction, Semantic::BuiltIn(built_in))
    }

    /// A built-in input, if the code reads it.
    pub fn used_input(&self, built_in: BuiltIn) -> Option<VariableId> {
        let is_used = |id: &VariableId| self.usage.variables[usize::from(id.0)].used;
        self.find_built_in(Direction::Input, built_in).filter(is_used)
    }

    /// Reads the whole of a built-in input that is neither an array nor per vertex.
    pub fn load_built_in(&mut self, builder: &mut Builder, built_in: BuiltIn) -> Value {
        let variable = Variable::built_in(Direction::Input, built_in);
        let place = Place::whole(self.declare(variable));
        builder.number(Inst::new(Op::LoadInput, variable.ty(), []).with_place(place))
    }

    /// Reads a word of the support block, adding it to the block if it is new.
    pub fn load_support(&mut self, builder: &mut Builder, value: SupportValue) -> Value {
        let word = self.support.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.support.push(value);
            self.support.len() - 1
        });
        let known = self.buffers.iter().position(|buffer| buffer.source == Source::Support);
        let buffer = match known {
            Some(index) => BufferId(index as u16),
            None => self.add_buffer(Buffer::new(Space::Uniform, Source::Support, 0)),
        };
        self[buffer].bytes = (4 * self.support.len() as u32).next_multiple_of(16);
        builder.uniform(buffer, 4 * word as u32)
    }

    /// The guest's constant buffer word that an instruction reads, if it reads one at a fixed place.
    pub fn constant_address(&self, inst: &Inst) -> Option<ConstantAddress> {
        match (inst.op == Op::Uniform).then(|| self[inst.buffer()].source)? {
            Source::Bank(bank) => {
                Some(ConstantAddress { bank, offset: inst.uniform_offset() as u16 })
            }
            _ => None,
        }
    }

    /// Reports that the instruction at a guest address may not do exactly what it does on the guest.
    /// Each description is listed once, with its first address.
    pub fn approximate(&mut self, address: u32, description: &'static str) {
        if self.approximations.iter().all(|known| known.description != description) {
            self.approximations.push(Approximation { address, description: description.into() });
        }
    }

    /// Reports that a fallback stands in for a feature, or for what lies past a limit.
    pub fn fall_back(&mut self, cause: impl Into<Fallback>) {
        let cause = cause.into();
        if !self.fallbacks.contains(&cause) {
            self.fallbacks.push(cause);
        }
    }

    /// Passes on whether the host has what is wanted, and reports a fallback if not.
    #[inline]
    pub fn prefer(&mut self, is_present: bool, wanted: impl Into<Fallback>) -> bool {
        if !is_present {
            self.fall_back(wanted);
        }
        is_present
    }

    /// Whether a variable of the patch has the location number of one of its vertices'. The two have
    /// separate spaces, but not in GLSL.
    pub fn shares_location(&self, variable: &Variable) -> bool {
        variable.rate == Rate::Patch
            && self.used_variables().any(|(_, other)| {
                (other.rate, other.direction, other.semantic)
                    == (Rate::Vertex, variable.direction, variable.semantic)
            })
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

    /// Whether the code stores to global memory. No storage buffer is then declared read-only: it may
    /// overlap the one written, and NVIDIA's driver would not see the store, aliased or not.
    pub fn writes_global_memory(&self) -> bool {
        self.buffers.iter().zip(&self.usage.buffers).any(|(buffer, usage)| {
            usage.access.written && matches!(buffer.space, Space::Storage | Space::Device)
        })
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
