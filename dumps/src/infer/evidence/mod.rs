//! What one pass over a program's code shows.

mod attributes;
mod textures;

use std::collections::BTreeMap;

use heaviside::{ComponentType, Dimension, ProgramKind};
use heaviside_isa::{
    Instruction, Interpolation, MufuFunction, Operation, Register, Source, SpecialRegister,
};

use crate::code::{branch_target, instructions};

pub(super) const POSITION: u32 = 0x70;
pub(super) const GENERICS: u32 = 0x80;
const INVERSE_W: u32 = 0x7c;

/// The accesses to shared or to local memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// The end of the furthest access, not counting its register.
    pub(super) fixed_bytes: u32,
    pub(super) is_indexed: bool,
}

/// The accesses to one texture or image.
#[derive(Clone, Copy, Default)]
pub(super) struct TextureUse {
    /// What the instructions say. A size query says nothing.
    pub(super) dimension: Option<Dimension>,
    /// Whether it is only fetched at level 0 in one dimension, as a buffer is.
    pub(super) is_like_buffer: bool,
    /// The components of its size that are asked for.
    pub(super) size_mask: u8,
    /// Set if its texels are converted from integers.
    pub(super) integer_type: Option<ComponentType>,
    pub(super) is_image: bool,
    /// Whether a fetch names one of its samples. No file says how many there are.
    pub(super) is_multisample: bool,
}

/// The facts, gathered in the order of addresses without following control flow.
#[derive(Default)]
pub(super) struct Evidence {
    /// The attributes read, by address. The interpolation counts only for fragments.
    pub(super) inputs: BTreeMap<u32, Interpolation>,
    /// The type of each attribute vector that is converted from integers.
    pub(super) integer_inputs: BTreeMap<u32, ComponentType>,
    /// The attributes written, and whether each is read back.
    pub(super) outputs: BTreeMap<u32, bool>,
    pub(super) patch_bytes: u32,
    pub(super) has_indexed_attributes: bool,
    pub(super) emits: u32,
    pub(super) cuts: u32,
    pub(super) has_loop: bool,
    pub(super) kills: bool,
    pub(super) shared: Extent,
    pub(super) local: Extent,
    pub(super) has_global_accesses: bool,
    pub(super) has_generic_accesses: bool,
    /// The number of axes along which threads are told apart.
    pub(super) thread_axes: u8,
    /// By the word that holds the handle.
    pub(super) textures: BTreeMap<u16, TextureUse>,
    pub(super) has_bindless_textures: bool,
    signs: Signs,
}

/// What only some stages do.
#[derive(Default)]
struct Signs {
    fragment: bool,
    tess_control: bool,
    tess_eval: bool,
    sees_primitive: bool,
    compute: bool,
    stores: bool,
}

/// Where the value in a register came from.
#[derive(Clone, Copy)]
enum Origin {
    Other,
    Attribute(u32),
    /// An attribute that was interpolated but not multiplied by anything.
    Passed(u32),
    W,
    Texel(u16),
}

impl Evidence {
    pub(super) fn gather(code: &[u8]) -> Self {
        let mut evidence = Self::default();
        let mut origins = [Origin::Other; 256];
        for (address, instruction) in instructions(code) {
            evidence.has_loop |=
                branch_target(instruction, address).is_some_and(|it| it + 8 < address);
            let origin = evidence.observe(instruction, &origins).unwrap_or(Origin::Other);
            for (first, count) in instruction.writes().registers {
                origins[usize::from(first.0)..][..count.into()].fill(origin);
            }
        }
        evidence
    }

    /// The stage, if the code has an instruction that only graphics stages have.
    pub(super) fn graphics_kind(&self) -> Option<ProgramKind> {
        let signs = &self.signs;
        Some(match () {
            () if signs.fragment || self.kills => ProgramKind::Fragment,
            () if self.emits + self.cuts > 0 => ProgramKind::Geometry,
            () if signs.tess_eval => ProgramKind::TessEval,
            () if signs.tess_control => ProgramKind::TessControl,
            () if signs.sees_primitive && self.is_passthrough() => ProgramKind::Geometry,
            () if signs.sees_primitive => ProgramKind::TessEval,
            () if !self.inputs.is_empty() || !self.outputs.is_empty() => ProgramKind::Vertex,
            () => return None,
        })
    }

    /// The likeliest stage. A program that gives nothing but registers makes colours.
    pub(super) fn kind(&self) -> ProgramKind {
        let is_compute = self.signs.compute || self.signs.stores;
        let other = if is_compute { ProgramKind::Compute } else { ProgramKind::Fragment };
        self.graphics_kind().unwrap_or(other)
    }

    /// Whether it emits nothing, and sets no more than the layer and the viewports.
    pub(super) fn is_passthrough(&self) -> bool {
        self.emits == 0 && self.outputs.range(POSITION..0x3a0).next().is_none()
    }

    /// Notes what an instruction shows, and tells where its results come from.
    fn observe(&mut self, instruction: Instruction, origins: &[Origin; 256]) -> Option<Origin> {
        let origin = |register: Register| origins[usize::from(register.0)];
        let operation = instruction.operation()?;
        let mut multiply = |a, b| {
            let Source::Register(b) = b else { return };
            if let (Origin::Passed(address), Origin::W) | (Origin::W, Origin::Passed(address)) =
                (origin(a), origin(b))
            {
                self.inputs.insert(address, Interpolation::Perspective);
            }
        };
        match operation {
            Operation::Fmul(it) => multiply(it.a, it.b),
            Operation::Ffma(it) => multiply(it.a, it.b),
            Operation::Mufu(it) if it.function == MufuFunction::Reciprocal => {
                return matches!(origin(it.a), Origin::Passed(INVERSE_W)).then_some(Origin::W);
            }
            Operation::I2f(it) => {
                let Source::Register(source) = it.a else { return None };
                let integer =
                    if it.type_a.is_signed() { ComponentType::Sint } else { ComponentType::Uint };
                match origin(source) {
                    Origin::Attribute(address) => {
                        _ = self.integer_inputs.insert(address & !15, integer)
                    }
                    Origin::Texel(word) => {
                        self.textures.get_mut(&word)?.integer_type = Some(integer)
                    }
                    _ => {}
                }
            }
            Operation::Cont(_) => self.has_loop = true,
            Operation::S2r(it) => self.observe_special(it.register),
            _ => {
                self.observe_memory(operation);
                return self
                    .observe_attributes(operation)
                    .or_else(|| self.observe_texture(operation));
            }
        }
        None
    }

    fn observe_special(&mut self, register: SpecialRegister) {
        use SpecialRegister as S;
        match register {
            S::TID_Y => self.thread_axes = self.thread_axes.max(2),
            S::TID_Z | S::TID => self.thread_axes = 3,
            S::INVOCATION_ID => self.signs.tess_control = true,
            _ => {}
        }
        self.signs.compute |= (S::TID.0..=S::NTID.0).contains(&register.0);
    }

    fn observe_memory(&mut self, operation: Operation) {
        use Operation::*;
        self.signs.stores |= matches!(operation, St(_) | Stg(_) | Atom(_) | Red(_));
        self.signs.stores |= matches!(operation, Sust(_) | Suatom(_) | Sured(_));
        self.signs.compute |= matches!(operation, Bar(_) | Lds(_) | Sts(_) | Atoms(_));
        self.has_generic_accesses |= matches!(operation, Ld(_) | St(_));
        self.has_global_accesses |=
            matches!(operation, Ld(_) | St(_) | Ldg(_) | Stg(_) | Atom(_) | Red(_));
        let (extent, register, offset, bytes) = match operation {
            Lds(it) => (&mut self.shared, it.address, it.offset, it.size.bytes()),
            Sts(it) => (&mut self.shared, it.address, it.offset, it.size.bytes()),
            Atoms(it) => (&mut self.shared, it.address, it.offset, 4 * it.data_type.registers()),
            Ldl(it) => (&mut self.local, it.address, it.offset, it.size.bytes()),
            Stl(it) => (&mut self.local, it.address, it.offset, it.size.bytes()),
            _ => return,
        };
        extent.fixed_bytes = extent.fixed_bytes.max(offset.max(0) as u32 + u32::from(bytes));
        extent.is_indexed |= !register.is_zero();
    }
}
