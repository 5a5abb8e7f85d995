//! A guest frozen at one draw: the content of a cache, a bug report or a dump.

use std::collections::BTreeMap;
use std::convert::Infallible;

use heaviside_ir::{ConstantAddress, HandleLocation, Profile, Source, Stage, Texture};
use serde::{Deserialize, Serialize};

use crate::compiler::Stages;
use crate::front::{LIFT, Request};
use crate::key::Recorder;
use crate::lower::texture::RESOLVE_HANDLES;
use crate::{Compiler, Fact, Guest, PipelineState, ProgramKind, TextureInfo};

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
#[non_exhaustive]
pub struct StageSnapshot {
    /// The known words.
    pub constants: BTreeMap<ConstantAddress, u32>,
    /// The known textures and images.
    pub textures: BTreeMap<HandleLocation, TextureInfo>,
}

/// Everything that a translation for any profile could ask of a guest. It is a [`Guest`] itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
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

impl Compiler {
    /// Records what a translation for any profile could ask of the guest. It never fails: the
    /// snapshot of a pipeline that cannot be translated reproduces the failure.
    pub fn snapshot(&mut self, guest: &dyn Guest) -> Snapshot {
        let Ok(snapshot) = self.work(|compiler| Ok::<_, Infallible>(compiler.freeze(guest)));
        snapshot
    }

    fn freeze(&mut self, guest: &dyn Guest) -> Snapshot {
        let mut snapshot = Snapshot::new(guest.state().clone());
        self.facts.clear();
        let mut recorder = Recorder::new(guest, &mut self.facts);
        for program in ProgramKind::ALL {
            let Some(address) = guest.program_address(program) else { continue };
            let mut code = vec![0; program.header_bytes() as usize];
            let header_bytes = recorder.read_code(program, 0, &mut code);
            if header_bytes == code.len() {
                // Up to a failure, the code is still wanted.
                let _ = self.front.read(&mut recorder, program);
                code.extend_from_slice(self.front.reached_bytes());
            } else {
                code.truncate(header_bytes);
            }
            snapshot.programs.insert(program, ProgramSnapshot { address, code });
        }
        for stage in Stages::of(guest).iter() {
            // Only a handle that is picked at run time makes a pass ask about other textures.
            for (profile, last_pass) in [
                (Profile::vulkan_full as fn() -> Profile, LIFT),
                (Profile::opengl, RESOLVE_HANDLES),
            ] {
                let profile = profile();
                let program = &mut self.programs[stage as usize];
                program.reset(stage);
                let request = Request { last_pass: Some(last_pass), ..Request::alone(&profile) };
                let result = self.front.run(&mut recorder, program, None, None, request);
                let is_single = |it: &Texture| it.count == 1 && it.source != Source::TexturePool;
                if result.is_ok() && program.textures.iter().all(is_single) {
                    break;
                }
            }
        }
        self.facts.as_slice().iter().for_each(|fact| snapshot.record(fact, guest));
        snapshot
    }
}

impl Snapshot {
    /// A guest with this state, and as yet no programs or resources.
    pub fn new(state: PipelineState) -> Self {
        Self { state, ..Self::default() }
    }

    /// Takes in the guest's answer to a fact's question, if it is about a constant or a texture.
    pub fn record(&mut self, fact: &Fact, guest: &dyn Guest) {
        match *fact {
            Fact::Constant(stage, bank, offset, Some(value))
                if let Ok(offset) = offset.try_into() =>
            {
                self.stages
                    .entry(stage)
                    .or_default()
                    .constants
                    .insert(ConstantAddress { bank, offset }, value);
            }
            _ if let Some((stage, handle)) = fact.texture() => {
                let known = guest.texture(stage, &handle).map(|texture| (handle, texture));
                self.stages.entry(stage).or_default().textures.extend(known);
            }
            _ => {}
        }
    }
}
