//! Textures and images.
//!
//! An instruction's registers become a lookup, its handle becomes one target or a switch over
//! several, and each target is accessed in a form that the profile has. Fallbacks are chosen here
//! and not in a later pass, as each depends on what the guest says of the texture.

mod arguments;
mod candidates;
mod declare;
mod fetch;
mod gather;
mod idioms;
mod image;
mod image_atomic;
mod image_raw;
mod instructions;
mod levels;
mod query;
mod resolve;
mod sample;
mod size;
mod trace;

use hashbrown::HashMap;
use heaviside_ir::{HandleLocation, Stage, TextureId, Value, Var};
use heaviside_isa::{Instruction, LodMode, Opcode, Operation};

use super::Lifter;
use crate::TextureShape;

#[derive(Debug, Default)]
pub(super) struct State {
    handle_bank: Option<u8>,
    scales_resolution: Option<bool>,
    /// The guest's answers so far.
    shapes: HashMap<HandleLocation, Option<TextureShape>>,
    /// The bound textures that need no more than their id to be sampled, sorted by their lookup's key.
    plain: Vec<(u32, TextureId)>,
    /// The number of each declaration, sorted by its handle's place.
    by_handle: Vec<(u32, u16)>,
    /// In the order of their values.
    indexed_words: Vec<trace::IndexedWord>,
    trace: trace::Trace,
    /// The label and the handle of each arm of a switch over textures.
    candidates: Vec<(Value, HandleLocation)>,
    /// What each arm gives.
    results: Vec<Value>,
}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_textures(&mut self) {
        let state = &mut self.scratch.texture;
        (state.handle_bank, state.scales_resolution) = (None, None);
        state.shapes.clear();
        state.plain.clear();
        state.by_handle.clear();
        state.indexed_words.clear();
    }

    /// Whether a predicated instruction takes derivatives, so that it must run in every lane, with
    /// its results selected afterwards. Its translation must then have no effect.
    #[inline]
    pub(super) fn needs_whole_quads(&self, instruction: Instruction) -> bool {
        use Opcode::{Fswzadd, Shfl, Tex, Texs, Tmml};
        matches!(instruction.opcode(), Tex | Texs | Tmml | Shfl | Fswzadd)
            && self.stage == Stage::Fragment
            && self.takes_derivatives_in_split_quads(instruction)
    }

    fn takes_derivatives_in_split_quads(&self, instruction: Instruction) -> bool {
        let lod = match instruction.operation() {
            Some(Operation::Tex(op)) => op.lod,
            Some(Operation::Texs(op)) => op.lod,
            Some(Operation::Tmml(_)) => LodMode::Auto,
            // Whatever the predicate, no branch may come between the halves of a derivative.
            Some(Operation::Shfl(op)) => return super::warp::is_quad_exchange(&op),
            _ => return true,
        };
        // A predicate that is the same in every lane splits no quad, and may skip the sample.
        matches!(lod, LodMode::Auto | LodMode::Bias | LodMode::BiasAveraged)
            && !self.is_uniform(self.b.get(Var(instruction.guard().index.into())))
    }
}
