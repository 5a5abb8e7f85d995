//! From a text to its instruction: a backtracking match against each form's template.
//!
//! The recursion follows the template, so its depth does not depend on the text.

use super::template::{Element, Slot, Template, alternatives};
use super::{Scanner, number};
use crate::error::excerpt;
use crate::field::{Kind, Notation, Value, tag};
use crate::{AssemblyErrorKind, Instruction, Opcode, Predicate, Register, WORD_SIZE};

/// No struct of the table has more fields.
const MAX_FIELDS: usize = 16;

/// The instruction that `text` spells at `address`, and its reuse flags.
pub(crate) fn parse(
    text: &str,
    address: u32,
    label: &dyn Fn(&str) -> Option<u32>,
) -> Result<(Instruction, u8), AssemblyErrorKind> {
    let mut text = Scanner(text);
    let mut guard = Predicate::TRUE;
    if text.eat("@") {
        guard =
            text.predicate().ok_or_else(|| AssemblyErrorKind::unexpected("a predicate", text.0))?;
    }
    let name =
        { text }.word().ok_or_else(|| AssemblyErrorKind::unexpected("an instruction", text.0))?;
    let mut failure = Failure { rest: text.0, expected: Vec::new(), refusal: None };
    for &opcode in Opcode::ALL {
        let description = opcode.description();
        // A form's own mnemonic only adds to its opcode's.
        if description.syntax.as_bytes()[0] != name.as_bytes()[0].to_ascii_uppercase() {
            continue;
        }
        for (index, form) in description.forms.iter().enumerate() {
            let template = Template { description, form };
            let (mnemonic, rest) = template.parts();
            if !mnemonic.split('.').next().is_some_and(|word| word.eq_ignore_ascii_case(name)) {
                continue;
            }
            let mut matcher = Matcher {
                template,
                opcode,
                form: index,
                guard,
                address,
                label,
                failure: &mut failure,
            };
            let start = State { text, values: [None; MAX_FIELDS], reuse: 0 };
            let found = matcher
                .literal(start, mnemonic)
                .and_then(|state| matcher.run(state, Pending { template: rest, outer: None }));
            if let Some(found) = found {
                return Ok(found);
            }
        }
    }
    Err(failure.into_error(name))
}

/// The best account so far of why nothing matches.
struct Failure<'a> {
    /// The text after the longest match.
    rest: &'a str,
    /// What would have made it longer.
    expected: Vec<Expected>,
    /// A cause that says more than a list of tokens.
    refusal: Option<AssemblyErrorKind>,
}

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Token(&'static str),
    Class(&'static str),
}

impl<'a> Failure<'a> {
    fn note<T>(&mut self, text: Scanner<'a>, expected: Expected) -> Option<T> {
        let rest = text.rest();
        if rest.len() < self.rest.len() {
            self.rest = rest;
            self.expected.clear();
        }
        if rest.len() == self.rest.len() && !self.expected.contains(&expected) {
            self.expected.push(expected);
        }
        None
    }

    fn into_error(self, name: &str) -> AssemblyErrorKind {
        let describe = |expected: &Expected| match expected {
            Expected::Token(token) => format!("`{token}`"),
            Expected::Class(class) => (*class).to_owned(),
        };
        let expected: Vec<_> = self.expected.iter().map(describe).collect();
        self.refusal.unwrap_or_else(|| match expected.as_slice() {
            [] => AssemblyErrorKind::UnknownInstruction(excerpt(name)),
            [only] => AssemblyErrorKind::unexpected(only, self.rest),
            [others @ .., last] => {
                AssemblyErrorKind::unexpected(format!("{} or {last}", others.join(", ")), self.rest)
            }
        })
    }
}

/// How far a match has come.
#[derive(Clone, Copy)]
struct State<'a> {
    text: Scanner<'a>,
    values: [Option<u64>; MAX_FIELDS],
    reuse: u8,
}

impl State<'_> {
    /// `None` if the field already has another value.
    fn with(mut self, slot: Slot, value: u64) -> Option<Self> {
        (*self.values[slot.index].get_or_insert(value) == value).then_some(self)
    }

    fn with_flags(mut self, list: &str) -> Self {
        for (text, flag) in list.split('|').zip(0..) {
            self.reuse |= u8::from(self.text.eat(text)) << flag;
        }
        self
    }

    /// Sets a decoration's flag, if the operand has one, by whether `mark` comes next.
    fn with_mark(mut self, flag: Option<Slot>, mark: &str) -> Self {
        if let Some(flag) = flag {
            self.values[flag.index] = Some(self.text.eat(mark).into());
        }
        self
    }
}

/// What is left of the template, innermost part first.
#[derive(Clone, Copy)]
struct Pending<'a> {
    template: &'static str,
    outer: Option<&'a Pending<'a>>,
}

struct Matcher<'a, 'b> {
    template: Template,
    opcode: Opcode,
    form: usize,
    guard: Predicate,
    address: u32,
    label: &'b dyn Fn(&str) -> Option<u32>,
    failure: &'b mut Failure<'a>,
}

impl<'a> Matcher<'a, '_> {
    fn run(&mut self, state: State<'a>, pending: Pending) -> Option<(Instruction, u8)> {
        let Some((element, rest)) = self.template.split(pending.template) else {
            return match pending.outer {
                Some(outer) => self.run(state, *outer),
                None => self.finish(state),
            };
        };
        let next = Pending { template: rest, ..pending };
        let inner = |template| Pending { template, outer: Some(&next) };
        let state = match element {
            Element::Text(text) => self.literal(state, text),
            Element::Value(slot) => self.decorated(state, slot),
            Element::Sum(base, offset) => self.sum(state, base, offset),
            Element::Flags(list) => Some(state.with_flags(list)),
            Element::Spelled(slot, list) => {
                return slot.spellings(list).find_map(|(value, spelling)| {
                    let spelled =
                        self.literal(state, spelling.text).or(spelling.implied.then_some(state))?;
                    self.run(spelled.with(slot, value)?, next).or_else(|| {
                        // A default's text may be the start of what follows it.
                        let skipped = spelling.implied && spelled.text.0.len() < state.text.0.len();
                        self.run(state.with(slot, value).filter(|_| skipped)?, next)
                    })
                });
            }
            Element::Pin(slot, list) => {
                return slot
                    .pinned(list)
                    .find_map(|value| self.run(state.with(slot, value)?, next));
            }
            Element::Alternatives(text) => {
                return alternatives(text).find_map(|text| self.run(state, inner(text)));
            }
            Element::Optional(text) => {
                if let Some(found) = self.run(state, inner(text)) {
                    return Some(found);
                }
                self.template
                    .slots(text)
                    .try_fold(state, |state, slot| state.with(slot, slot.usual()))
            }
        };
        self.run(state?, next)
    }

    fn finish(&mut self, state: State<'a>) -> Option<(Instruction, u8)> {
        if !state.text.is_empty() {
            return self.failure.note(state.text, Expected::Class("the end of the instruction"));
        }
        let mnemonic = self.template.parts().0;
        let refusal =
            match Instruction::encode_form(self.opcode, self.form, self.guard, &state.values) {
                Ok(instruction) => return Some((instruction, state.reuse)),
                Err(Some(field)) => AssemblyErrorKind::DoesNotFit {
                    mnemonic,
                    field: self.template.description.fields[field].0,
                },
                Err(None) if !self.template.form.guarded && self.guard != Predicate::TRUE => {
                    AssemblyErrorKind::Unguarded(mnemonic)
                }
                Err(None) => AssemblyErrorKind::InvalidCombination(mnemonic),
            };
        self.failure.refusal.get_or_insert(refusal);
        None
    }

    /// Brackets and commas are tokens of their own, so spaces may surround them.
    fn literal(&mut self, mut state: State<'a>, text: &'static str) -> Option<State<'a>> {
        for token in text
            .split_inclusive([' ', ',', '[', ']'])
            .map(str::trim)
            .filter(|token| !token.is_empty())
        {
            let (word, punctuation) = token.split_at(token.trim_end_matches([',', '[', ']']).len());
            if !(state.text.eat(word) && state.text.eat(punctuation)) {
                return self.failure.note(state.text, Expected::Token(token));
            }
        }
        Some(state)
    }

    fn decorated(&mut self, mut state: State<'a>, slot: Slot) -> Option<State<'a>> {
        let decorations = self.template.decorations(slot);
        let (negate, abs, invert) = (decorations.negate, decorations.abs, decorations.invert);
        let trailing = slot.has_trailing_marks();
        if !trailing {
            state = state.with_mark(negate, "-").with_mark(invert, "~").with_mark(abs, "|");
        }
        let value = self.plain(&mut state.text, slot)?;
        state = state.with(slot, value)?;
        if trailing {
            state =
                state.with_mark(negate, ".NEG").with_mark(abs, ".ABS").with_mark(invert, ".INV");
        }
        if let Some((suffix, list)) = decorations.suffix {
            let written = suffix
                .spellings(list)
                .find(|(_, known)| !known.text.is_empty() && state.text.eat(known.text));
            let unwritten = || {
                suffix
                    .spellings(list)
                    .find(|(_, known)| known.printed().is_empty() && suffix.field.mask() != 0)
            };
            state.values[suffix.index] = written.or_else(unwritten).map(|(value, _)| value);
        }
        if !trailing && abs.is_some_and(|abs| state.values[abs.index] == Some(1)) {
            state = self.literal(state, "|")?;
        }
        state.reuse |= decorations.reuse.filter(|_| state.text.eat(".reuse")).unwrap_or(0);
        Some(state)
    }

    /// A value without its decorations, of the one sort that this form takes.
    fn plain(&mut self, text: &mut Scanner<'a>, slot: Slot) -> Option<u64> {
        let start = *text;
        let (value, class) = match (slot.kind, slot.field.tag) {
            (Kind::Predicate, _) => (text.predicate().map(Value::to_raw), "a predicate"),
            (Kind::SpecialRegister, _) => {
                (text.special_register().map(Value::to_raw), "a special register")
            }
            (Kind::Operand, tag::REGISTER) => (text.register().map(Value::to_raw), "a register"),
            (_, tag::CONSTANT) => {
                let direct = text.constant().filter(|(index, _)| index.is_zero());
                (direct.map(|(_, constant)| constant.to_raw()), "a constant such as c[0x0][0x10]")
            }
            (_, tag::RELATIVE) => {
                let target = text.integer().or_else(|| self.label(text));
                (
                    target.map(|target| tag::join(tag::RELATIVE, self.distance(target))),
                    "a label or an address",
                )
            }
            (_, tag) => (
                self.number(text, slot).map(|value| tag::join(tag, value)),
                number::describe(slot.field.notation),
            ),
        };
        value.or_else(|| self.failure.note(start, Expected::Class(class)))
    }

    /// A whole 32-bit integer may also be a label's address, or a float's bits.
    fn number(&mut self, text: &mut Scanner<'a>, slot: Slot) -> Option<u32> {
        let is_integer = matches!(slot.field.notation, Notation::Unsigned | Notation::Signed);
        if !is_integer || slot.field.ones() != u32::MAX {
            return number::parse(slot.field, text);
        }
        let (mut as_integer, mut as_float) = (*text, *text);
        match (number::parse(slot.field, &mut as_integer), number::parse_real::<f32>(&mut as_float))
        {
            (Some(_), Some(float)) if as_float.0.len() < as_integer.0.len() => {
                *text = as_float;
                Some(float.to_bits())
            }
            _ => number::parse(slot.field, text).or_else(|| self.label(text)),
        }
    }

    fn label(&mut self, text: &mut Scanner<'a>) -> Option<u32> {
        // Registers and constants are the operands of other forms.
        if { *text }.register().is_some() || { *text }.constant().is_some() || { *text }.eat("CC.")
        {
            return None;
        }
        let name = text.label()?;
        (self.label)(name).or_else(|| {
            self.failure.refusal.get_or_insert(AssemblyErrorKind::UnknownLabel(excerpt(name)));
            None
        })
    }

    fn distance(&self, target: u32) -> u32 {
        target.wrapping_sub(self.address).wrapping_sub(WORD_SIZE)
    }

    fn sum(&mut self, mut state: State<'a>, base: Slot, offset: Slot) -> Option<State<'a>> {
        let (text, tag) = (&mut state.text, offset.field.tag);
        let (found, class) = match tag {
            tag::CONSTANT => (
                text.constant().map(|(index, constant)| (index, constant.to_raw())),
                "a constant such as c[0x1][R0]",
            ),
            tag::REGISTER => (
                text.address(offset.field).map(|(base, offset)| (base, offset.into())),
                "an address such as R0+0x10",
            ),
            _ => (self.indexed_target(text, tag), "a register"),
        };
        let (register, raw) =
            found.or_else(|| self.failure.note(state.text, Expected::Class(class)))?;
        state.with(base, register.to_raw())?.with(offset, raw)
    }

    /// A register and what is added to it: a number as it stands, or whatever leads to a label.
    fn indexed_target(&mut self, text: &mut Scanner<'a>, tag: u8) -> Option<(Register, u64)> {
        let register = text.register()?;
        let offset = text.integer().or_else(|| {
            let target = text.attempt(|text| self.label(text))?;
            Some(if tag == tag::RELATIVE { self.distance(target) } else { target })
        });
        Some((register, tag::join(tag, offset.unwrap_or(0))))
    }
}
