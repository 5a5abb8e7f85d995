//! Cases: one draw or dispatch as the guest GPU sees it, with the right result.

mod description;
mod draw;
mod expectation;
mod program;
mod state;
mod texture;
mod timing;

use std::path::Path;

pub use description::*;
pub use draw::*;
pub use expectation::*;
use heaviside::{Guest, HandleLocation, PipelineState, ProgramKind, Stage, TextureInfo, copy_code};
use program::Program;
pub use texture::*;

use crate::companion::{named_by, read_file};
use crate::limits::FILE_BYTES;
use crate::{Error, Result, decode_text};

/// The name of the file that makes a folder a case.
pub const DESCRIPTION_FILE: &str = "case.json";

const BANKS: usize = 18;

/// A loaded case. It is a [`Guest`].
#[derive(Clone, Debug)]
pub struct Case {
    description: Description,
    data: Vec<u8>,
    programs: [Option<Program>; ProgramKind::ALL.len()],
    banks: [[Blob; BANKS]; Stage::ALL.len()],
    state: PipelineState,
}

impl Case {
    /// Reads a case's folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let owner = folder.join(DESCRIPTION_FILE);
        let read = |name: &str| read_file(&named_by(&owner, name.as_ref())?, FILE_BYTES);
        let description: Description = serde_json::from_str(&decode_text(&read(DESCRIPTION_FILE)?))
            .map_err(|error| Error::syntax(DESCRIPTION_FILE, error))?;
        if description.format != 1 {
            return Err(Error::Unsupported(format!("case format {}", description.format)));
        }
        let has_data = description.blobs().next().is_some();
        let data = if has_data { read("data.bin")? } else { Vec::new() };
        Self::new(description, data, read)
    }

    /// Makes a case in memory. `read` gives the contents of each stage's file.
    pub fn new(
        description: Description,
        data: Vec<u8>,
        mut read: impl FnMut(&str) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        if let Some(Blob(offset, length)) =
            description.blobs().find(|blob| data.get(blob.range()).is_none())
        {
            return Err(Error::malformed(format!("[{offset}, {length}] lies outside data.bin")));
        }
        let mut programs = ProgramKind::ALL.map(|_| None);
        let mut banks = [[Blob::default(); BANKS]; _];
        for stage in &description.stages {
            let program = Program::read(stage, &read(&stage.file)?)?;
            if programs[stage.stage as usize].replace(program).is_some() {
                return Err(Error::malformed(format!("two {} programs", stage.stage.stage())));
            }
            for (&slot, &blob) in &stage.constant_buffers {
                let bank = banks[stage.stage.stage() as usize].get_mut(usize::from(slot));
                *bank.ok_or_else(|| Error::malformed(format!("{slot} is not a slot")))? = blob;
            }
        }
        let mut case = Self { description, data, programs, banks, state: PipelineState::default() };
        case.state = case.derive_state()?;
        Ok(case)
    }

    /// What `case.json` says.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The bytes of one of the description's ranges.
    pub fn blob(&self, blob: Blob) -> &[u8] {
        self.data.get(blob.range()).unwrap_or_default()
    }

    /// The contents of a constant buffer; empty if it is not bound.
    pub fn bank(&self, stage: Stage, bank: u8) -> &[u8] {
        self.banks[stage as usize].get(usize::from(bank)).map_or(&[], |&blob| self.blob(blob))
    }

    /// A word of a constant buffer. Bytes past its end read as zero.
    pub fn word(&self, stage: Stage, bank: u8, offset: u32) -> u32 {
        let mut bytes = [0; 4];
        copy_code(self.bank(stage, bank), offset, &mut bytes);
        u32::from_le_bytes(bytes)
    }

    /// The entry of the texture pool that a handle names.
    pub fn texture_of(&self, handle: u32) -> Option<&Texture> {
        self.description.textures.iter().find(|texture| texture.index == handle & 0xf_ffff)
    }

    /// The entry of the sampler pool that a handle names.
    pub fn sampler_of(&self, handle: u32) -> Option<&Sampler> {
        self.description.samplers.iter().find(|sampler| sampler.index == handle >> 20)
    }

    /// A program's header and code, and whatever follows them in its file.
    pub fn code(&self, program: ProgramKind) -> Option<&[u8]> {
        self.programs[program as usize].as_ref().map(|program| &program.code[..])
    }

    /// The state that translations see, for changing what the description does not give.
    pub fn state_mut(&mut self) -> &mut PipelineState {
        &mut self.state
    }
}

impl Guest for Case {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.programs[program as usize].as_ref().map(|program| program.address)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.code(program).map_or(0, |code| copy_code(code, offset, buffer))
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        Some(self.word(stage, bank, offset))
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        let handle = handle.resolve(0, |bank, offset| self.word(stage, bank, offset));
        let &Texture { dimension, format, unnormalized, samples, .. } = self.texture_of(handle)?;
        Some(
            TextureInfo::new(dimension, format)
                .with_unnormalized(unnormalized)
                .with_multisample(samples > 1),
        )
    }

    fn state(&self) -> &PipelineState {
        &self.state
    }
}
