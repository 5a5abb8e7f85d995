//! What a translation gives.

use std::ops::Range;

use heaviside_ir::ResourceTable;

use crate::{HostPass, Key};

/// Host code, in the profile's language.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// The words of a SPIR-V module, whose entry point is `main`.
    Spirv(Vec<u32>),
    /// The text of a GLSL shader.
    Glsl(String),
}

impl Code {
    /// The bytes that a driver takes, or a file holds.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Spirv(words) => bytemuck::cast_slice(words),
            Self::Glsl(text) => text.as_bytes(),
        }
    }
}

/// One host stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    /// Its code.
    pub code: Code,
    /// Its stage, and what must be bound for it.
    pub resources: ResourceTable,
}

/// A translated pipeline or stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Translation {
    /// The shaders of every [pass](Translation::passes), in order. They need not be one for each
    /// guest stage: a geometry stage may be folded away, emulated, or generated as a fallback.
    pub shaders: Vec<Shader>,
    /// The guest state that they depend on.
    pub key: Key,
}

impl Translation {
    /// The dispatches and draws that the host must make. Where it lacks nothing, there is one.
    pub fn passes(&self) -> impl Iterator<Item = HostPass<'_>> {
        HostPass::all(&self.shaders)
    }
}

/// What tells one guest program from another, found without translating it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProgramIdentity {
    /// The addresses in the guest's code region that it occupies, header included.
    pub range: Range<u32>,
    /// A hash of those bytes, the same in every version and on every machine.
    pub hash: u128,
}
