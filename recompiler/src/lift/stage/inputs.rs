//! The words that come into a stage.

use heaviside_ir::{BuiltIn, Inst, Op, Stage, Type, Value};

use crate::attribute::{self, Word, words};
use crate::lift::Lifter;

#[derive(Debug)]
pub(super) struct Inputs {
    /// The words loaded outside all control flow, whose values serve the rest of the program.
    loaded: [Value; words::PATCH],
}

impl Default for Inputs {
    fn default() -> Self {
        Self { loaded: [Value::NONE; _] }
    }
}

impl Inputs {
    pub(super) fn clear(&mut self) {
        self.loaded.fill(Value::NONE);
    }
}

impl Lifter<'_> {
    /// A word that the stage before wrote, or that the hardware supplies.
    #[inline]
    pub(super) fn input_word(&mut self, word: Word, vertex: Value) -> Value {
        let loaded = self.scratch.stage.inputs.loaded.get(word).copied().unwrap_or_default();
        self.handed_over(word)
            .or(loaded.present())
            .unwrap_or_else(|| self.accessing(|lifter| lifter.load_input(word, vertex)))
    }

    fn load_input(&mut self, word: Word, vertex: Value) -> Value {
        match word {
            words::FRONT_FACING if self.stage == Stage::Fragment => {
                let is_front = self.built_in(BuiltIn::FrontFacing);
                self.b.bits_if(is_front, u32::MAX)
            }
            words::GENERICS..words::COLORS if self.b.depth() == 0 && vertex == Value::NONE => {
                self.load_for_good(word)
            }
            _ => attribute::load(self.b, word, vertex),
        }
    }

    /// Loads a word, and with it the others of its vector that the header says will be read.
    fn load_for_good(&mut self, word: Word) -> Value {
        let vector = self.b.push(attribute::vector_access(Op::LoadAttribute, word, []));
        let loaded = &mut self.scratch.stage.inputs.loaded;
        for (component, other) in (0..).zip(words::vector_of(word)) {
            if other == word || self.header.reads_attribute(4 * other as u32) {
                let extract = Inst::new(Op::Extract, Type::F32, [vector]);
                loaded[other] = self.b.push(extract.with_component(component));
            }
        }
        loaded[word]
    }
}
