//! What a program's live code uses.

use crate::{Inst, Op, OpSet, Program, TextureKind, TextureOperands, Type, TypeSet, refill};

/// How a resource is accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// In any way, size queries included.
    pub used: bool,
    /// Its contents are read.
    pub read: bool,
    /// Its contents are written.
    pub written: bool,
}

impl Access {
    #[inline]
    fn note(&mut self, op: Op) {
        use Op::*;
        self.used = true;
        self.read |= !matches!(op, Store | ImageStore | BufferWords | TextureSize);
        self.written |= matches!(
            op,
            Store
                | Atomic
                | CompareSwap
                | ImageStore
                | ImageAtomic
                | ImageCompareSwap
                | ImageUpdate
        );
    }
}

/// How a buffer is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferUsage {
    /// How it is accessed.
    pub access: Access,
    /// The element types of its indexed accesses.
    pub views: TypeSet,
    /// The offset of the first word that [`Op::Uniform`] reads, or `u32::MAX` if it reads none.
    pub first_fixed: u32,
    /// The end of the last word that [`Op::Uniform`] reads.
    pub fixed_bytes: u32,
}

impl Default for BufferUsage {
    fn default() -> Self {
        let (access, views) = Default::default();
        Self { access, views, first_fixed: u32::MAX, fixed_bytes: 0 }
    }
}

impl BufferUsage {
    /// Whether any access has an index operand, and so may reach any byte.
    pub fn is_indexed(&self) -> bool {
        self.views != TypeSet::default()
    }
}

/// How a texture, an image or a sampler is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextureUsage {
    /// How it is accessed.
    pub access: Access,
    /// Whether the operands of some access go as far as its offset.
    pub may_have_offset: bool,
}

/// How an interface variable is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VariableUsage {
    /// Whether it is accessed at all.
    pub used: bool,
    /// A bit for each component that is stored to.
    pub written: u8,
}

/// What a program's live code uses; the vectors run parallel to the program's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// The operations.
    pub ops: OpSet,
    /// The types of values.
    pub types: TypeSet,
    /// The inputs and outputs.
    pub variables: Vec<VariableUsage>,
    /// The buffers.
    pub buffers: Vec<BufferUsage>,
    /// The textures, images and samplers.
    pub textures: Vec<TextureUsage>,
}

impl Usage {
    /// Starts over, with nothing of the program used.
    pub(crate) fn reset(program: &mut Program) {
        let usage = &mut program.usage;
        (usage.ops, usage.types) = Default::default();
        refill(&mut usage.variables, program.variables.len(), VariableUsage::default());
        refill(&mut usage.buffers, program.buffers.len(), BufferUsage::default());
        refill(&mut usage.textures, program.textures.len(), TextureUsage::default());
    }

    /// Records a live instruction that names no resource.
    #[inline(always)]
    pub(crate) fn note_plain(&mut self, inst: &Inst) {
        self.ops.insert(inst);
        self.types.insert(inst.ty);
    }

    /// Records one live instruction, whose type is final.
    #[inline(always)]
    pub(crate) fn note(&mut self, inst: &Inst) {
        use Op::*;
        self.note_plain(inst);
        match inst.op {
            Uniform => {
                let buffer = &mut self.buffers[usize::from(inst.buffer().0)];
                buffer.access.note(Uniform);
                buffer.first_fixed = buffer.first_fixed.min(inst.uniform_offset());
                buffer.fixed_bytes =
                    buffer.fixed_bytes.max(inst.uniform_offset() + Type::U32.bytes());
            }
            Load | Store | Atomic | CompareSwap => {
                let buffer = &mut self.buffers[usize::from(inst.buffer().0)];
                buffer.access.note(inst.op);
                buffer.views.insert(inst.ty);
            }
            BufferWords => self.buffers[usize::from(inst.buffer().0)].access.note(inst.op),
            LoadInput
            | LoadOutput
            | StoreOutput
            | InterpolateAtCentroid
            | InterpolateAtSample
            | InterpolateAtOffset => {
                let place = inst.place();
                let variable = &mut self.variables[usize::from(place.variable.0)];
                variable.used = true;
                if inst.op == StoreOutput {
                    let stored = (1 << inst.ty.components()) - 1;
                    variable.written |= stored << place.component.unwrap_or(0);
                }
            }
            Sample | SampleLod | SampleGrad | Gather | Fetch | TextureLod | TextureSize
            | TextureLevels | TextureSamples | ImageLoad | ImageStore | ImageAtomic
            | ImageCompareSwap | ImageUpdate => {
                let texture = &mut self.textures[usize::from(inst.texture().0)];
                texture.access.note(inst.op);
                texture.may_have_offset |= inst.list().len() > TextureOperands::OFFSET_POSITION;
            }
            _ => {}
        }
    }

    /// Marks the samplers of the separate textures that are used.
    pub(crate) fn note_samplers(program: &mut Program) {
        for (index, texture) in program.textures.iter().enumerate() {
            if let TextureKind::Separate(sampler) = texture.kind {
                let used = program.usage.textures[index].access.used;
                program.usage.textures[usize::from(sampler.0)].access.used |= used;
            }
        }
    }
}
