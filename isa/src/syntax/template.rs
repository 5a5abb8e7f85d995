//! The elements of a template, and the fields that they name.

use crate::field::{Field, Kind, Notation, Value, tag};
use crate::form::{Description, Form};
use crate::{Predicate, Register};

/// A field of one form.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub index: usize,
    pub name: &'static str,
    pub kind: Kind,
    pub field: &'static Field,
}

impl Slot {
    /// The value that an optional part leaves unsaid.
    pub fn usual(self) -> u64 {
        match self.kind {
            Kind::Operand => Register::ZERO.to_raw(),
            Kind::Predicate => Predicate::TRUE.to_raw(),
            _ => 0,
        }
    }

    /// Whether negation and the like are written after the value, as `.NEG`.
    pub fn has_trailing_marks(self) -> bool {
        self.field.tag == tag::IMMEDIATE && self.field.notation != Notation::Magnitude
    }

    /// Each value with its spelling, from `list` or else from the field's type.
    pub fn spellings(self, list: &'static str) -> impl Iterator<Item = (u64, Spelling)> {
        let own = match self.kind {
            Kind::Choice(choices) if list.is_empty() => choices,
            _ => &[],
        };
        let unset = (!list.is_empty() && !list.contains('|')).then_some("");
        let listed = unset.into_iter().chain(list.split('|').filter(move |_| !list.is_empty()));
        let own = own.iter().map(|&(value, text)| (u64::from(value), text));
        own.chain((0..).zip(listed)).map(|(value, text)| (value, Spelling::of(text)))
    }

    /// The values that `{field=list}` allows.
    pub fn pinned(self, list: &'static str) -> impl Iterator<Item = u64> {
        list.split(',').filter_map(move |text| match self.kind {
            Kind::Choice(_) => {
                self.spellings("").find(|(_, known)| known.text == text).map(|(value, _)| value)
            }
            _ if matches!(text, "RZ" | "PT") => Some(self.usual()),
            Kind::Operand => Some(tag::join(tag::IMMEDIATE, text.parse().ok()?)),
            _ => text.parse().ok(),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub text: &'static str,
    /// The text is a default, which is not printed.
    pub implied: bool,
}

impl Spelling {
    fn of(text: &'static str) -> Self {
        Self { text: text.trim_matches(['(', ')']), implied: text.starts_with('(') }
    }

    pub fn printed(self) -> &'static str {
        if self.implied { "" } else { self.text }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Element {
    Text(&'static str),
    Value(Slot),
    /// A field with a text for each value; the list is empty for its type's own.
    Spelled(Slot, &'static str),
    Pin(Slot, &'static str),
    Sum(Slot, Slot),
    Flags(&'static str),
    Optional(&'static str),
    Alternatives(&'static str),
}

/// The fields that decorate an operand.
pub(super) struct Decorations {
    pub negate: Option<Slot>,
    pub abs: Option<Slot>,
    pub invert: Option<Slot>,
    /// A suffix, with the list of its spellings.
    pub suffix: Option<(Slot, &'static str)>,
    /// The operand's reuse flag.
    pub reuse: Option<u8>,
}

/// The syntax of one form.
#[derive(Clone, Copy)]
pub(super) struct Template {
    pub description: &'static Description,
    pub form: &'static Form,
}

impl Template {
    /// The mnemonic, and the rest of the template.
    pub fn parts(self) -> (&'static str, &'static str) {
        let usual = self.description.syntax.split_at(self.description.mnemonic().len());
        match self.form.syntax {
            "" => usual,
            own if own.contains(' ') => own.split_at(usual.0.len()),
            mnemonic => (mnemonic, usual.1),
        }
    }

    fn find(self, is_wanted: impl Fn(&str) -> bool) -> Option<Slot> {
        let index = self.description.fields.iter().position(|(name, _)| is_wanted(name))?;
        let (name, kind) = self.description.fields[index];
        Some(Slot { index, name, kind, field: &self.form.fields[index] })
    }

    fn slot(self, name: &str) -> Slot {
        self.find(|known| known == name).expect("templates name only their own fields")
    }

    pub fn decorations(self, operand: Slot) -> Decorations {
        let find = |prefix| self.find(|name| name.strip_prefix(prefix) == Some(operand.name));
        let set_cc = self.find(|name| name == "set_cc" && operand.name == "dest");
        let reuse = self.form.reused.iter().position(|&name| name == operand.name);
        Decorations {
            negate: find("negate_"),
            abs: find("abs_"),
            invert: find("invert_"),
            suffix: find("select_")
                .zip(Some(""))
                .or(find("high_").zip(Some("(.H0)|.H1")))
                .or(set_cc.zip(Some(".CC"))),
            reuse: reuse
                .filter(|_| {
                    matches!((operand.kind, operand.field.tag), (Kind::Operand, tag::REGISTER))
                })
                .map(|flag| 1 << flag),
        }
    }

    /// The first element of `text`, and what follows it.
    pub fn split(self, text: &'static str) -> Option<(Element, &'static str)> {
        let first = text.chars().next()?;
        if !OPENERS.contains(&first) {
            let (literal, rest) = text.split_at(text.find(OPENERS).unwrap_or(text.len()));
            return Some((Element::Text(literal), rest));
        }
        let (inner, rest) = split_outside_brackets(&text[1..], &['}', ')', '>']);
        let element = match first {
            '(' => Element::Optional(inner),
            '<' => Element::Alternatives(inner),
            _ if inner.starts_with('.') => Element::Flags(inner),
            _ => self.field_element(inner),
        };
        Some((element, rest?))
    }

    fn field_element(self, text: &'static str) -> Element {
        let (name, detail) = text.split_at(text.find([':', '=', '+']).unwrap_or(text.len()));
        let slot = self.slot(name);
        let bindless = slot.field.tag == tag::REGISTER;
        match (slot.kind, detail.split_at_checked(1)) {
            (_, Some(("=", "#"))) if slot.field.tag == tag::IMMEDIATE => Element::Text(""),
            (_, Some(("=", list))) => Element::Pin(slot, list),
            (_, Some(("+", offset))) => Element::Sum(slot, self.slot(offset)),
            (Kind::Operand, Some((_, "slot"))) if bindless => Element::Text("0x0"),
            (Kind::Operand, Some((_, "slot"))) => Element::Value(slot),
            (Kind::Operand, Some((_, mark))) => Element::Text(if bindless { mark } else { "" }),
            (_, Some((_, list))) => Element::Spelled(slot, list),
            (Kind::Choice(_), None) => Element::Spelled(slot, ""),
            (_, None) => Element::Value(slot),
        }
    }

    pub fn elements(self, text: &'static str) -> impl Iterator<Item = Element> {
        std::iter::successors(self.split(text), move |&(_, rest)| self.split(rest))
            .map(|(element, _)| element)
    }

    /// The fields of an optional part.
    pub fn slots(self, text: &'static str) -> impl Iterator<Item = Slot> {
        self.elements(text).filter_map(|element| match element {
            Element::Value(slot) | Element::Spelled(slot, _) => Some(slot),
            _ => None,
        })
    }
}

const OPENERS: [char; 3] = ['{', '(', '<'];

/// The texts between the semicolons of an [`Element::Alternatives`].
pub(super) fn alternatives(text: &'static str) -> impl Iterator<Item = &'static str> {
    let split = |text| split_outside_brackets(text, &[';']);
    std::iter::successors(Some(split(text)), move |&(_, rest)| rest.map(split))
        .map(|(first, _)| first)
}

fn split_outside_brackets(
    text: &'static str,
    separators: &[char],
) -> (&'static str, Option<&'static str>) {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            _ if depth == 0 && separators.contains(&character) => {
                return (&text[..at], Some(&text[at + 1..]));
            }
            '{' | '(' | '<' => depth += 1,
            '}' | ')' | '>' => depth -= 1,
            _ => {}
        }
    }
    (text, None)
}
