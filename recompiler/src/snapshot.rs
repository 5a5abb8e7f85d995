//! A guest frozen at one draw: the content of a cache, a bug report or a dump.

use std::collections::BTreeMap;

use heaviside_ir::{ConstantAddress, HandleLocation, Stage};
use serde::{Deserialize, Serialize};

use crate::{Guest, PipelineState, ProgramKind, TextureInfo};

/// One program of a [`Snapshot`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProgramSnapshot {
    /// Where it started in the guest's code region.
    pub address: u32,
    /// Its header, unless it is a compute program, and then its code.
    pub code: Vec<u8>,
}

/// What is known of one stage's constant buffers and textures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StageSnapshot {
    /// The known words.
    pub constants: BTreeMap<ConstantAddress, u32>,
    /// The known textures and images.
    pub textures: BTreeMap<HandleLocation, TextureInfo>,
}

/// Everything that a translation for any profile could ask of a guest. It is a [`Guest`] itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Snapshot {
    /// The programs of the pipeline.
    pub programs: BTreeMap<ProgramKind, ProgramSnapshot>,
    /// The resources of its stages.
    pub stages: BTreeMap<Stage, StageSnapshot>,
    /// The rest of the state.
    pub state: PipelineState,
}

impl Guest for Snapshot {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.programs.get(&program).map(|program| program.address)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.programs.get(&program).map_or(0, |program| copy_code(&program.code, offset, buffer))
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        let address = ConstantAddress { bank, offset: offset.try_into().ok()? };
        self.stages.get(&stage)?.constants.get(&address).copied()
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        self.stages.get(&stage)?.textures.get(handle).copied()
    }

    fn state(&self) -> &PipelineState {
        &self.state
    }
}

/// [`Guest::read_code`] for a guest that holds a program in one slice.
pub fn copy_code(code: &[u8], offset: u32, buffer: &mut [u8]) -> usize {
    let rest = code.get(offset as usize..).unwrap_or_default();
    let length = rest.len().min(buffer.len());
    buffer[..length].copy_from_slice(&rest[..length]);
    length
}
