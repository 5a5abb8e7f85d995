//! A stage's outputs as the words of a vertex, and the words that an access to a variable reaches.

use heaviside_ir::{Direction, Inst, Program, Value, Variable, VariableId};

use super::code::Code;
use crate::ErrorKind;
use crate::memory::first_words;

/// The variables that a stage had before it was converted, and where each output lies
/// among the words of a vertex.
#[derive(Debug, Default)]
pub(super) struct Interface {
    /// By id. The word is `None` for an input, and for an output that was not declared.
    entries: Vec<(Variable, Option<u32>)>,
    /// The words of one vertex.
    pub(super) words: u32,
}

/// The words of all of a variable's elements.
pub(super) fn words_of(variable: &Variable) -> u32 {
    u32::from(variable.components) * u32::from(variable.elements.unwrap_or(1))
}

impl Interface {
    pub(super) fn describe(&mut self, program: &Program) {
        self.entries.clear();
        self.entries.extend(program.variables.iter().map(|&variable| (variable, None)));
        self.words = 0;
        for (id, variable) in program.used_variables() {
            if variable.direction == Direction::Output {
                self.entries[usize::from(id.0)].1 = Some(self.words);
                self.words += words_of(variable);
            }
        }
    }

    pub(super) fn variable(&self, id: VariableId) -> &Variable {
        &self.entries[usize::from(id.0)].0
    }

    /// Each output, with its first word.
    pub(super) fn outputs(&self) -> impl Iterator<Item = (&Variable, u32)> + Clone {
        self.entries.iter().filter_map(|(variable, first)| Some((variable, (*first)?)))
    }

    /// The first word of the output that is connected as `variable` is.
    pub(super) fn first_word(&self, variable: &Variable) -> Result<u32, ErrorKind> {
        let found = self.outputs().find(|(output, _)| output.semantic == variable.semantic);
        let unmatched =
            || ErrorKind::internal(format_args!("no output is {:?}", variable.semantic));
        found.map(|(_, first)| first).ok_or_else(unmatched)
    }

    /// The words that a `LoadOutput` or a `StoreOutput` reaches, if a vertex starts at `start`.
    pub(super) fn reach(
        &self,
        code: &mut Code<'_>,
        access: &Inst,
        start: u32,
    ) -> Result<Reach, ErrorKind> {
        let variable = self.variable(access.place().variable);
        Ok(Reach::new(code, access, variable, start + self.first_word(variable)?))
    }
}

/// The words of a vertex that a `LoadInput`, a `LoadOutput` or a `StoreOutput` reaches.
pub(super) struct Reach {
    first: Value,
    count: usize,
    stored: Value,
}

impl Reach {
    /// `start` is where the variable starts among the words of a vertex.
    pub(super) fn new(code: &mut Code<'_>, access: &Inst, variable: &Variable, start: u32) -> Self {
        let component = access.place().component.unwrap_or(0);
        let mut first = code.b.constant(start + u32::from(component));
        if let Some(elements) = variable.elements {
            let element = code.b.umin_imm(access.operand(1), u32::from(elements) - 1);
            let skipped = code.b.imul_imm(element, variable.components.into());
            first = code.b.iadd(skipped, first);
        }
        Self { first, count: access.ty.components(), stored: access.operand(2) }
    }

    /// The value of a load, from each of its words.
    pub(super) fn load(
        self,
        code: &mut Code<'_>,
        mut load: impl FnMut(&mut Code<'_>, Value) -> Value,
    ) -> Value {
        let words = first_words(self.count, |component| {
            let word = code.b.iadd_imm(self.first, component as u32);
            load(code, word)
        });
        code.b.vector(&words[..self.count])
    }

    /// Hands each word of a store, with its value, to `store`.
    pub(super) fn store(
        self,
        code: &mut Code<'_>,
        mut store: impl FnMut(&mut Code<'_>, Value, Value),
    ) -> Value {
        for component in 0..self.count {
            let word = code.b.iadd_imm(self.first, component as u32);
            let value = code.b.extract(self.stored, component);
            store(code, word, value);
        }
        Value::NONE
    }
}
