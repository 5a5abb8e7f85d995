//! The rows of the table, as the encoder, printer and parser see them.

use crate::field::{Field, Kind, bits};
use crate::{Operation, Writes};

/// How many of a word's top bits choose its opcode.
pub(crate) const OPCODE_BITS: u32 = 13;

/// The predicate that an instruction runs under.
pub(crate) const GUARD: Field = bits(16, 4);

/// A condition on a form, beyond its opcode bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule {
    /// These bits have this value.
    Is(Field, u64),
    /// These top bits are neither opcode nor operand.
    Ignores(Field),
    /// The instruction has no guard.
    Unguarded,
    /// The operand that each of the scheduling word's three reuse flags stands for, if not
    /// `a`, `b` and `c`.
    Reuses(&'static [&'static str]),
}

/// Everything about one opcode.
#[derive(Debug)]
pub(crate) struct Description {
    /// The assembly template; [`crate::syntax`] explains the language.
    pub syntax: &'static str,
    /// The name and kind of each field of the opcode's struct.
    pub fields: &'static [(&'static str, Kind)],
    /// The first form that matches a word is the word's form.
    pub forms: &'static [Form],
}

impl Description {
    pub fn mnemonic(&self) -> &'static str {
        self.syntax.split([' ', '{', '(', '<']).next().unwrap_or_default()
    }
}

/// One encoding of an opcode.
#[derive(Debug)]
pub(crate) struct Form {
    pub mask: u64,
    pub value: u64,
    pub guarded: bool,
    /// See [`Rule::Reuses`].
    pub reused: &'static [&'static str],
    /// Replaces the opcode's template, or only its mnemonic if it is a single word.
    pub syntax: &'static str,
    /// In the order of [`Description::fields`].
    pub fields: &'static [Field],
    pub readers: Readers,
}

/// A form's fields, compiled into straight-line code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Readers {
    pub operation: fn(u64) -> Option<Operation>,
    pub writes: fn(u64) -> Writes,
}

impl Form {
    /// The form whose word starts with `top`. Its opcode is whichever top bits no field takes.
    pub const fn new(
        top: u16,
        rules: [&[Rule]; 2],
        syntax: &'static str,
        fields: &'static [Field],
        readers: Readers,
    ) -> Self {
        let mask = !(u64::MAX >> OPCODE_BITS);
        let mut form = Self {
            mask,
            value: (top as u64) << 48,
            guarded: true,
            reused: &["a", "b", "c"],
            syntax,
            fields,
            readers,
        };
        let mut index = 0;
        while index < fields.len() {
            form.mask &= !fields[index].mask();
            index += 1;
        }
        form.obeying(rules[0]).obeying(rules[1])
    }

    const fn obeying(mut self, mut rules: &[Rule]) -> Self {
        while let [rule, rest @ ..] = rules {
            match rule {
                Rule::Is(field, value) => {
                    self.mask |= field.mask();
                    self.value |= field.scatter(*value);
                }
                Rule::Ignores(field) => self.mask &= !field.mask(),
                Rule::Unguarded => self.guarded = false,
                Rule::Reuses(operands) => self.reused = operands,
            }
            rules = rest;
        }
        self
    }

    /// A word of this form whose fields read as `values`; `None` stands for any value.
    ///
    /// # Errors
    /// Gives the index of a field that cannot hold its value.
    pub fn encode(&self, values: &[Option<u64>]) -> Result<u64, usize> {
        let mut word = self.value;
        let (mut settled, mut open) = (self.mask, 0);
        for (field, value) in self.fields.iter().zip(values) {
            match value.map(|value| field.invert(value)) {
                Some(Some(bits)) => {
                    word |= bits & !settled;
                    settled |= field.mask();
                }
                Some(None) => open |= field.mask(),
                None => {}
            }
        }
        // Fields that go through tables share a few bits: search them, and report the nearest miss.
        let mut misfit = 0;
        for choice in subsets(open & !settled) {
            let misread = |(field, value): (&Field, &Option<u64>)| {
                value.is_some() && field.read(word | choice) != *value
            };
            match self.fields.iter().zip(values).position(misread) {
                Some(index) => misfit = misfit.max(index),
                None => return Ok(word | choice),
            }
        }
        Err(misfit)
    }
}

/// Whether a field of this name is a modifier that few instructions use.
pub(crate) const fn is_rare(field: &str) -> bool {
    matches!(
        field.as_bytes(),
        b"rounding" | b"scale" | b"saturate" | b"set_cc" | b"abs_a" | b"abs_b"
    )
}

/// The subset of `mask` that follows `subset` in rising order; zero follows the last.
pub(crate) const fn next_subset(subset: u64, mask: u64) -> u64 {
    subset.wrapping_sub(mask) & mask
}

fn subsets(mask: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0), move |&subset| {
        (subset != mask).then(|| next_subset(subset, mask))
    })
}
