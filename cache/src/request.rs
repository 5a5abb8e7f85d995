//! What is asked of the cache.

use heaviside::{Bindings, Compiler, Error, Guest, Profile, ProgramKind, Slot, Stage, Translation};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// What to translate of a guest's pipeline. The default links all its stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    /// The stage to translate alone, or `None` to link them all.
    pub stage: Option<Stage>,
    /// The first free bindings.
    pub bindings: Bindings,
}

impl Request {
    /// Translates without a cache. Gives the bindings that are still free as well.
    pub fn translate(
        &self,
        compiler: &mut Compiler,
        guest: &dyn Guest,
        profile: &Profile,
    ) -> Result<(Translation, Bindings), Error> {
        let mut bindings = self.bindings;
        let translation = match self.stage {
            Some(stage) => compiler.translate_stage(guest, stage, profile, &mut bindings),
            None => compiler.translate(guest, profile, &mut bindings),
        };
        Ok((translation?, bindings))
    }

    /// A hash of the request and of the programs that it covers.
    #[inline]
    pub(crate) fn id<G: Guest + ?Sized>(
        &self,
        guest: &G,
        mut hash_of: impl FnMut(ProgramKind, u32) -> u128,
    ) -> PipelineId {
        const REQUEST_WORDS: usize = 3;
        let Bindings { unified, uniform_buffers, storage_buffers, textures, images, .. } =
            self.bindings;
        let slot = |slot: Slot| u128::from(slot.set) << 32 | u128::from(slot.binding);
        let mut words = [[0; 16]; REQUEST_WORDS + ProgramKind::ALL.len()];
        let mut length = REQUEST_WORDS;
        let mut programs = u128::from(self.stage.is_some()) << ProgramKind::ALL.len();
        for program in ProgramKind::ALL {
            if self.stage.is_none_or(|stage| stage == program.stage())
                && let Some(address) = guest.program_address(program)
            {
                programs |= 1 << program as u8;
                words[length] = hash_of(program, address).to_le_bytes();
                length += 1;
            }
        }
        let push_constants = u128::from(self.bindings.push_constant_offset);
        words[0] = (slot(unified) << 64 | push_constants << 32 | programs).to_le_bytes();
        words[1] = (slot(uniform_buffers) << 64 | slot(storage_buffers)).to_le_bytes();
        words[2] = (slot(textures) << 64 | slot(images)).to_le_bytes();
        PipelineId(xxh3_128(words[..length].as_flattened()))
    }
}

/// What the variants of one pipeline have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineId(pub(crate) u128);

/// A request whose programs are identified. It serves until the guest binds other programs.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    pub(crate) id: PipelineId,
    /// How many times programs had been forgotten when it was made.
    pub(crate) generation: u64,
    pub(crate) request: Request,
}
