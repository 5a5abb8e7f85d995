//! What passes from the first half of a vertex stage to the second: the generic attributes that the
//! first stores are inputs of the second.

use heaviside_ir::{Buffer, BufferId, Inst, Op, Source, Space, Type, Value};

use crate::attribute::{Word, WordSet, words};
use crate::lift::Lifter;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Handover {
    buffer: Option<BufferId>,
    /// The words that go to the buffer now; none in the second half.
    pub(super) giving: WordSet,
    /// The words that come from the buffer now; none in the first half.
    pub(super) taking: WordSet,
}

impl Lifter<'_> {
    /// Sets aside room for the words.
    pub(super) fn begin_handover(&mut self) {
        self.scratch.stage.handover = Handover::default();
        let Some(header) = &self.companions.vertex_a else { return };
        let giving =
            WordSet::from_map(header.output_map()) & WordSet::range(words::GENERICS..words::COLORS);
        let buffer = giving.iter().last().map(|last| {
            let bytes = 4 * (last + 1 - words::GENERICS) as u32;
            self.program.add_buffer(Buffer::new(Space::Private, Source::Internal, bytes))
        });
        self.scratch.stage.handover = Handover { buffer, giving, taking: WordSet::EMPTY };
    }

    /// Runs between the two halves of a vertex stage.
    pub(crate) fn begin_vertex_b(&mut self) {
        let handover = &mut self.scratch.stage.handover;
        handover.taking = std::mem::take(&mut handover.giving);
    }

    /// Keeps a stored word for the second half, if that reads it.
    #[inline]
    pub(super) fn hand_over(&mut self, word: Word, value: Value) {
        let handover = &self.scratch.stage.handover;
        if let Some(buffer) = handover.buffer.filter(|_| handover.giving.contains(word)) {
            let index = self.b.constant((word - words::GENERICS) as u32);
            self.b.push(Inst::new(Op::Store, Type::U32, [index, value]).with_buffer(buffer));
        }
    }

    /// What the first half stored, if the second half reads that for this word.
    #[inline]
    pub(super) fn handed_over(&mut self, word: Word) -> Option<Value> {
        let handover = &self.scratch.stage.handover;
        let buffer = handover.buffer.filter(|_| handover.taking.contains(word))?;
        let index = self.b.constant((word - words::GENERICS) as u32);
        Some(self.b.push(Inst::new(Op::Load, Type::U32, [index]).with_buffer(buffer)))
    }
}
