//! Scanning registers, predicates and addresses.

use super::{Scanner, number};
use crate::field::Field;
use crate::{Predicate, Register, Source, SpecialRegister};

impl Scanner<'_> {
    /// The number in a name such as `R4`; `last` stands for `limit`.
    fn numbered(&mut self, prefix: &str, last: &str, limit: u8) -> Option<u8> {
        self.attempt(|text| {
            let mut name = Scanner(text.word()?);
            name.expect(prefix)?;
            if name.0.eq_ignore_ascii_case(last) {
                Some(limit)
            } else {
                name.0.parse().ok().filter(|&index| index < limit)
            }
        })
    }

    pub(super) fn register(&mut self) -> Option<Register> {
        self.numbered("R", "Z", Register::ZERO.0).map(Register)
    }

    pub(super) fn predicate(&mut self) -> Option<Predicate> {
        self.attempt(|text| {
            let negated = text.eat("!");
            Some(Predicate { index: text.numbered("P", "T", Predicate::TRUE.index)?, negated })
        })
    }

    pub(super) fn special_register(&mut self) -> Option<SpecialRegister> {
        self.numbered("SR", "255", u8::MAX).map(SpecialRegister).or_else(|| {
            self.attempt(|text| {
                let name = text.label()?;
                (0..=u8::MAX).map(SpecialRegister).find(|known| {
                    known.name().is_some_and(|known| known.eq_ignore_ascii_case(name))
                })
            })
        })
    }

    /// A register and a signed offset, or either alone. `absolute` scans an offset that stands alone.
    fn sum(&mut self, absolute: impl FnOnce(&mut Self) -> Option<u32>) -> Option<(Register, u32)> {
        match self.register() {
            Some(register) if self.rest().starts_with(['+', '-']) => {
                Some((register, self.integer()?))
            }
            Some(register) => Some((register, 0)),
            None => Some((Register::ZERO, absolute(self)?)),
        }
    }

    /// What stands between the brackets of a memory operand.
    pub(super) fn address(&mut self, offset: &Field) -> Option<(Register, u32)> {
        self.attempt(|text| text.sum(|text| number::parse_unsigned(offset, text)))
    }

    /// `c[bank][offset]`, with the register that indexes it.
    pub(super) fn constant(&mut self) -> Option<(Register, Source)> {
        self.attempt(|text| {
            text.expect("c")?;
            text.expect("[")?;
            let bank = u8::try_from(text.integer()?).ok()?;
            text.expect("]")?;
            text.expect("[")?;
            let (index, offset) = text.sum(Self::integer)?;
            let offset = u16::try_from(offset)
                .or(i16::try_from(offset as i32).map(|offset| offset as u16))
                .ok()?;
            text.expect("]")?;
            Some((index, Source::Constant { bank, offset }))
        })
    }
}
