//! From an instruction to its text.

use super::number;
use super::template::{Element, Slot, Template, alternatives};
use crate::field::{Kind, Value, tag};
use crate::{Instruction, Predicate, Register, Source, SpecialRegister, WORD_SIZE};

/// The text of the instruction at `address`, with three `reuse` flags; `None` if it is invalid.
/// `label` may name a branch target.
pub(crate) fn print(
    instruction: Instruction,
    address: u32,
    reuse: u8,
    label: &dyn Fn(u32) -> Option<String>,
) -> Option<String> {
    let template =
        Template { description: instruction.opcode().description(), form: instruction.form() };
    let values = instruction.operation()?.to_raw();
    let printer = Printer { template, values: &values, address, reuse, label };
    let guard = match instruction.guard() {
        Predicate::TRUE => String::new(),
        guard => format!("@{guard} "),
    };
    let (mnemonic, rest) = template.parts();
    Some(guard + mnemonic + &printer.sequence(rest)?)
}

struct Printer<'a> {
    template: Template,
    values: &'a [Option<u64>],
    address: u32,
    reuse: u8,
    label: &'a dyn Fn(u32) -> Option<String>,
}

impl Printer<'_> {
    fn value(&self, slot: Slot) -> u64 {
        self.values[slot.index].unwrap_or_default()
    }

    /// `None` if a pin does not hold.
    fn sequence(&self, text: &'static str) -> Option<String> {
        self.template.elements(text).map(|element| self.element(element)).collect()
    }

    fn element(&self, element: Element) -> Option<String> {
        match element {
            Element::Text(text) => Some(text.to_owned()),
            Element::Value(slot) => self.plain(slot).map(|text| self.decorate(slot, text)),
            Element::Spelled(slot, list) => self.spelling(slot, list).map(str::to_owned),
            Element::Pin(slot, list) => {
                slot.pinned(list).any(|value| value == self.value(slot)).then(String::new)
            }
            Element::Sum(base, offset) => self.sum(base, offset),
            Element::Flags(list) => Some(
                list.split('|')
                    .zip(0..)
                    .filter(|(_, flag)| self.reuse >> flag & 1 != 0)
                    .map(|(text, _)| text)
                    .collect(),
            ),
            Element::Optional(text) => {
                let is_usual =
                    self.template.slots(text).all(|slot| self.value(slot) == slot.usual());
                if is_usual { Some(String::new()) } else { self.sequence(text) }
            }
            Element::Alternatives(text) => alternatives(text).find_map(|text| self.sequence(text)),
        }
    }

    fn spelling(&self, slot: Slot, list: &'static str) -> Option<&'static str> {
        slot.spellings(list)
            .find(|&(value, _)| value == self.value(slot))
            .map(|(_, spelling)| spelling.printed())
    }

    /// A value without its decorations.
    fn plain(&self, slot: Slot) -> Option<String> {
        let raw = self.value(slot);
        Some(match (slot.kind, tag::split(raw)) {
            (Kind::Predicate, _) => Predicate::from_raw(raw)?.to_string(),
            (Kind::SpecialRegister, _) => SpecialRegister::from_raw(raw)?.to_string(),
            (Kind::Operand, (tag::REGISTER, _)) => Register::from_raw(raw)?.to_string(),
            (_, (tag::CONSTANT, _)) => constant(None, raw)?,
            (_, (tag::RELATIVE, distance)) => {
                let target = self.address.wrapping_add(WORD_SIZE).wrapping_add(distance);
                (self.label)(target).unwrap_or_else(|| number::signed(target as i32))
            }
            (_, (_, value)) => number::print(slot.field, value),
        })
    }

    fn decorate(&self, slot: Slot, text: String) -> String {
        let decorations = self.template.decorations(slot);
        let mark = |flag: Option<Slot>, text| {
            if flag.is_some_and(|flag| self.value(flag) != 0) { text } else { "" }
        };
        // What a form fixes goes without saying.
        let suffix = decorations.suffix.filter(|(suffix, _)| suffix.field.mask() != 0);
        let suffix =
            suffix.and_then(|(suffix, list)| self.spelling(suffix, list)).unwrap_or_default();
        let (negate, abs, invert) = (decorations.negate, decorations.abs, decorations.invert);
        if slot.has_trailing_marks() {
            return [&text, mark(negate, ".NEG"), mark(abs, ".ABS"), mark(invert, ".INV"), suffix]
                .concat();
        }
        let reuse = if decorations.reuse.is_some_and(|flag| self.reuse & flag != 0) {
            ".reuse"
        } else {
            ""
        };
        [mark(negate, "-"), mark(invert, "~"), mark(abs, "|"), &text, suffix, mark(abs, "|"), reuse]
            .concat()
    }

    fn sum(&self, base: Slot, offset: Slot) -> Option<String> {
        let (register, raw) = (Register::from_raw(self.value(base))?, self.value(offset));
        Some(match tag::split(raw) {
            (tag::CONSTANT, _) => constant(Some(register), raw)?,
            (_, 0) => register.to_string(),
            (tag::RELATIVE | tag::IMMEDIATE, value) => {
                format!("{register} {}", number::signed(value as i32))
            }
            (_, value) if register.is_zero() => number::unsigned(offset.field, value),
            (_, value) => format!("{register}+{}", number::signed(value as i32)),
        })
    }
}

fn constant(index: Option<Register>, raw: u64) -> Option<String> {
    let Source::Constant { bank, offset } = Source::from_raw(raw)? else { return None };
    let signed = number::signed((offset as i16).into());
    Some(match (index, offset) {
        (Some(index), 0) => format!("c[{bank:#x}][{index}]"),
        (None | Some(Register::ZERO), _) => format!("c[{bank:#x}][{signed}]"),
        (Some(index), _) => format!("c[{bank:#x}][{index}+{signed}]"),
    })
}
