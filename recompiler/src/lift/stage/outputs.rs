//! The words that a stage stores.
//!
//! Stores are held back until control flow or the end of the vertex forces them out. They then stand
//! side by side, and most can become whole vectors.

use heaviside_ir::{Stage, Value};
use heaviside_isa::ProgramHeader;

use crate::attribute::{self, Word, WordSet, listed_outputs, words};
use crate::lift::Lifter;

#[derive(Debug)]
pub(super) struct Outputs {
    /// The words that the stage may write.
    pub(super) listed: WordSet,
    /// The words that the code lifted so far stores to.
    pub(super) stored: WordSet,
    /// The words whose latest value is in `values`, and not yet stored.
    held: WordSet,
    values: [Value; words::END],
}

impl Default for Outputs {
    fn default() -> Self {
        let empty = WordSet::EMPTY;
        Self { listed: empty, stored: empty, held: empty, values: [Value::NONE; _] }
    }
}

impl Outputs {
    pub(super) fn start(&mut self, stage: Stage, header: &ProgramHeader) {
        self.listed =
            if stage < Stage::Fragment { listed_outputs(stage, header) } else { WordSet::EMPTY };
        [self.stored, self.held] = [WordSet::EMPTY; 2];
    }

    /// Forgets the stores that are held back.
    pub(super) fn discard(&mut self) {
        self.held = WordSet::EMPTY;
    }
}

impl Lifter<'_> {
    /// Stores a word. As on the guest, one that the header does not list goes nowhere.
    #[inline]
    pub(super) fn set_output_word(&mut self, word: Word, value: Value) {
        let outputs = &mut self.scratch.stage.outputs;
        if outputs.listed.contains(word) {
            outputs.values[word] = value;
            outputs.held.insert(word);
            outputs.stored.insert(word);
        }
    }

    /// The latest value of a word, in a tessellation control stage that of any vertex.
    pub(super) fn output_word(&mut self, word: Word, vertex: Value) -> Value {
        let outputs = &self.scratch.stage.outputs;
        if outputs.held.contains(word) {
            outputs.values[word]
        } else if outputs.listed.contains(word) {
            self.accessing(|lifter| attribute::read_back(lifter.b, word, vertex))
        } else {
            self.b.constant(words::default_bits(word))
        }
    }

    /// Runs before every marker and terminator: stores that were held back must be made.
    #[inline]
    pub(in crate::lift) fn flush_outputs(&mut self) {
        if self.stage < Stage::Fragment && !self.scratch.stage.outputs.held.is_empty() {
            self.accessing(Self::store_held);
        }
    }

    fn store_held(&mut self) {
        let outputs = &mut self.scratch.stage.outputs;
        for word in std::mem::take(&mut outputs.held).iter() {
            attribute::store(self.b, word, outputs.values[word]);
        }
    }

    /// Stores again every word that has been stored, so that the last stores say all that a
    /// passthrough program sets for its primitive.
    pub(super) fn restate_outputs(&mut self) {
        for word in self.scratch.stage.outputs.stored.iter() {
            let value = self.output_word(word, Value::NONE);
            self.set_output_word(word, value);
        }
        self.flush_outputs();
    }
}
