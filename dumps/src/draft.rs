//! What a file says of a pipeline, before the gaps are filled.

use std::borrow::Cow;
use std::collections::BTreeMap;

use heaviside::{
    AttributeType, ComponentType, ConstantAddress, Dimension, Format, InputTopology, PipelineState,
    ProgramKind, Tessellation,
};
use heaviside_isa::ProgramHeader;

use crate::limits::{BANK_BYTES, CODE_BYTES};
use crate::{Driver, Error, Model, PipelineKey, Result, Symbol};

/// Takes each record that a reader finds, with its name in the file.
pub(crate) type Sink<'s> = &'s mut dyn FnMut(Option<String>, Result<Draft<'_>>);

/// A pipeline or a program. `None` stands for what the file does not record.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    pub(crate) programs: Vec<Program<'a>>,
    pub(crate) driver: Option<Driver>,
    pub(crate) texture_handle_bank: Option<u8>,
    /// The size of a CUDA kernel's parameters.
    pub(crate) parameter_bytes: Option<u16>,
    pub(crate) workgroup_size: Option<[u32; 3]>,
    pub(crate) shared_memory_size: Option<u32>,
    /// Whether a launch may add to the shared memory.
    pub(crate) shared_memory_may_grow: bool,
    pub(crate) local_memory_size: Option<u32>,
    pub(crate) attribute_types: Option<[AttributeType; 32]>,
    pub(crate) target_types: Option<[Option<ComponentType>; 8]>,
    pub(crate) input_topology: Option<InputTopology>,
    pub(crate) tessellation: Option<Tessellation>,
    /// The state that is never inferred, because it is off unless the file says otherwise.
    pub(crate) state: PipelineState,
    pub(crate) key: Option<PipelineKey>,
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) model: Option<Model>,
}

impl<'a> From<Program<'a>> for Draft<'a> {
    fn from(program: Program<'a>) -> Self {
        Self { programs: vec![program], ..Self::default() }
    }
}

/// One program.
#[derive(Default)]
pub(crate) struct Program<'a> {
    pub(crate) kind: Option<ProgramKind>,
    pub(crate) header: Option<ProgramHeader>,
    /// What follows the header.
    pub(crate) code: Cow<'a, [u8]>,
    pub(crate) address: u32,
    /// The start of the constant buffer that ships with the code.
    pub(crate) literals: Cow<'a, [u8]>,
    /// Other known words of its constant buffers.
    pub(crate) constants: BTreeMap<ConstantAddress, u32>,
    pub(crate) textures: Textures,
    pub(crate) home: Option<Home<'a>>,
}

/// The parts of a file that hold a program, in the containers in which it can be replaced.
#[derive(Clone, Copy)]
pub(crate) enum Home<'a> {
    Dksh {
        module: &'a [u8],
        entry: &'a [u8],
    },
    /// A code blob, with its control blob if that is known.
    Nvn {
        code: &'a [u8],
        control: Option<&'a [u8]>,
    },
    /// `record` points to the two blobs.
    Bnsh {
        archive: &'a [u8],
        record: &'a [u8],
        code: &'a [u8],
        control: &'a [u8],
    },
}

impl<'a> Program<'a> {
    /// A program as it lies in guest memory: with a header, unless it is a compute program.
    pub(crate) fn whole(kind: ProgramKind, bytes: &'a [u8]) -> Result<Self> {
        CODE_BYTES.check(bytes.len() as u64)?;
        let (mut header, mut code) = (None, bytes);
        if kind != ProgramKind::Compute {
            let (start, rest) = bytes.split_first_chunk().ok_or(Error::Truncated)?;
            (header, code) = (Some(ProgramHeader::from_bytes(start)), rest);
        }
        Ok(Self { kind: Some(kind), header, code: code.into(), ..Self::default() })
    }

    pub(crate) fn with_literals(self, literals: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        let literals = literals.into();
        BANK_BYTES.check(literals.len() as u64)?;
        Ok(Self { literals, ..self })
    }

    pub(crate) fn into_owned(self) -> Program<'static> {
        let Self { kind, header, code, address, literals, constants, textures, home: _ } = self;
        let (code, literals) = (code.into_owned().into(), literals.into_owned().into());
        Program { kind, header, code, address, literals, constants, textures, home: None }
    }
}

/// The program that a plausible header at the start of `bytes` announces.
pub(crate) fn announced_kind(bytes: &[u8]) -> Option<ProgramKind> {
    let header = ProgramHeader::from_bytes(bytes.first_chunk()?);
    header.stage().filter(|_| header.is_plausible()).map(|stage| ProgramKind::ALL[stage as usize])
}

/// What a file records of a program's textures.
#[derive(Default)]
pub(crate) struct Textures {
    /// By the value of the handle, which the program's constants give.
    pub(crate) by_handle: BTreeMap<u32, TextureFacts>,
    /// By the buffer and the offset of the handle. No buffer means that of bound textures.
    pub(crate) by_place: BTreeMap<(Option<u8>, u16), TextureFacts>,
}

/// What is known of one texture.
#[derive(Clone, Copy, Default)]
pub(crate) struct TextureFacts {
    pub(crate) dimension: Option<Dimension>,
    pub(crate) format: Option<Format>,
    pub(crate) unnormalized: bool,
}
