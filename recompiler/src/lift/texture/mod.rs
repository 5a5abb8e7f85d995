//! Textures and images.
//!
//! An instruction's registers become a lookup, and its handle becomes a texture, an element of an
//! array, or an entry of the pool. Where the guest's descriptors make one instruction do different
//! things, there is a switch with an arm for each.

mod arguments;
mod classes;
mod fetch;
mod gather;
mod idioms;
mod image;
mod image_atomic;
mod image_raw;
mod instructions;
mod query;
mod resolve;
mod sample;
mod size;

use hashbrown::HashMap;
use heaviside_ir::{HandleLocation, Stage, TextureId, Value, Var};
use heaviside_isa::{Instruction, LodMode, Opcode, Operation};

use super::Lifter;
use crate::memory::Offset;
use crate::texture::{
    Accessor, Declarations, IndexedWords, TextureQuestion, TextureTraits, Trace, View, is_uniform,
};

#[derive(Debug, Default)]
pub(super) struct State {
    handle_bank: Option<u8>,
    scales_resolution: Option<bool>,
    /// The guest's answers so far.
    answers: HashMap<(HandleLocation, TextureQuestion), TextureTraits>,
    /// The bound textures that need no more than their id to be sampled, sorted by their lookup's key.
    plain: Vec<(u32, TextureId)>,
    declarations: Declarations,
    indexed_words: IndexedWords,
    trace: Trace,
    classes: classes::Classes,
    /// The arms of a switch over textures.
    arms: Vec<resolve::Target>,
    /// Each value of its selector, with the position of the arm that it picks.
    labels: Vec<(Value, usize)>,
    /// What each arm gives.
    results: Vec<Value>,
}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_textures(&mut self) {
        let state = &mut self.scratch.texture;
        (state.handle_bank, state.scales_resolution) = (None, None);
        state.answers.clear();
        state.plain.clear();
        state.declarations.reset(&[]);
        state.classes.clear();
        state.indexed_words.clear();
    }

    /// Notes the words that an `LDC` with a run-time offset gives, as any may be a handle.
    #[inline]
    pub(super) fn note_indexed_words(&mut self, words: &[Value], bank: u8, offset: Offset) {
        self.scratch.texture.indexed_words.note(words, bank, offset);
    }

    #[inline]
    fn accessor(&mut self, view: View) -> Accessor<'_> {
        Accessor { b: self.b, program: self.program, view }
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
            && !is_uniform(self.b, self.b.get(Var(instruction.guard().index.into())))
    }
}
