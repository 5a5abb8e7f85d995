//! Finding a word's row in the table.

use std::fmt;

use crate::field::{Kind, Value};
use crate::form::{Form, GUARD, OPCODE_BITS, Readers, next_subset};
use crate::writes::Role;
use crate::{Opcode, Operation, Predicate, Source, Writes, syntax};

/// An instruction word whose opcode is known.
#[derive(Clone, Copy)]
pub struct Instruction {
    bits: u64,
    row: &'static Row,
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl Eq for Instruction {}

impl fmt::Debug for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}({:#018x})", self.opcode(), self.bits)
    }
}

impl Instruction {
    /// Finds the opcode of `word`, without reading its fields.
    #[inline]
    pub fn decode(word: u64) -> Option<Self> {
        let index = FIRST_ROW[(word >> INDEX_SHIFT) as usize];
        let row = ROWS.get(usize::from(index)).or_else(|| search_rows(word, index & !UNSURE))?;
        Some(Self { bits: word, row })
    }

    /// Encodes `operation` in the first of its forms that can hold it and `guard`.
    pub fn encode(guard: Predicate, operation: Operation) -> Option<Self> {
        let opcode = operation.opcode();
        (0..opcode.description().forms.len())
            .find_map(|form| Self::encode_form(opcode, form, guard, &operation.to_raw()).ok())
    }

    /// Encodes `operation` in this instruction's form, if it fits.
    pub fn reencode(self, guard: Predicate, operation: Operation) -> Option<Self> {
        let values = (operation.opcode() == self.row.opcode).then(|| operation.to_raw())?;
        Self::encode_form(self.row.opcode, self.row.form.into(), guard, &values).ok()
    }

    /// The row of the table that the word matches.
    pub fn encoding(self) -> Encoding {
        Encoding::of(self.form())
    }

    /// Encodes raw `values` in one form. The error is the index of the field at fault, if one is.
    pub(crate) fn encode_form(
        opcode: Opcode,
        index: usize,
        guard: Predicate,
        values: &[Option<u64>],
    ) -> Result<Self, Option<usize>> {
        let form = &opcode.description().forms[index];
        let guard_bits = if form.guarded { GUARD.scatter(guard.to_raw()) } else { 0 };
        Self::decode(form.encode(values)? | guard_bits)
            .filter(|found| found.row.opcode == opcode && usize::from(found.row.form) == index)
            .filter(|found| found.guard() == guard && found.operation().is_some())
            .ok_or(None)
    }

    /// The instruction word.
    #[inline]
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Which instruction this is.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.row.opcode
    }

    /// The predicate that the instruction runs under: `PT` for those that have none, such as `SSY`.
    #[inline]
    pub fn guard(self) -> Predicate {
        GUARD
            .read(self.bits)
            .filter(|_| self.row.guarded)
            .and_then(Predicate::from_raw)
            .unwrap_or(Predicate::TRUE)
    }

    /// Whether its guard is `PT`.
    #[inline]
    pub fn is_unguarded(self) -> bool {
        GUARD.read(self.bits) == Some(Predicate::TRUE.to_raw()) || !self.row.guarded
    }

    #[inline(always)]
    pub(crate) fn form_of(self, opcode: Opcode) -> Option<u8> {
        (self.row.opcode == opcode).then_some(self.row.form)
    }

    /// The operands and modifiers, or `None` if one of them has a reserved value.
    #[inline]
    pub fn operation(self) -> Option<Operation> {
        (self.row.readers.operation)(self.bits)
    }

    /// Everything that the instruction may write; nothing if it has no [`operation`](Self::operation).
    #[inline]
    pub fn writes(self) -> Writes {
        (self.row.readers.writes)(self.bits)
    }

    /// The registers, constants and immediates that the instruction names as inputs. A vector is
    /// named by its first register.
    pub fn sources(self) -> impl Iterator<Item = Source> {
        let fields = self.opcode().description().fields.iter().zip(self.form().fields);
        fields
            .filter(|((name, kind), _)| {
                matches!((kind, Role::of(name)), (Kind::Operand, Role::Input))
            })
            .filter_map(move |(_, field)| Source::from_raw(field.read(self.bits)?))
    }

    /// The instruction in nvdisasm's spelling, without the closing semicolon. Branch targets are
    /// written as addresses, so it needs its own.
    pub fn display(self, address: u32) -> impl fmt::Display {
        fmt::from_fn(move |out| match syntax::print(self, address, 0, &|_| None) {
            Some(text) => out.write_str(&text),
            None => write!(out, ".word {:#018x}", self.bits),
        })
    }

    pub(crate) fn form(self) -> &'static Form {
        &self.row.opcode.description().forms[usize::from(self.row.form)]
    }
}

/// The bits of one row of the table. Where rows of an opcode overlap, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    /// The bits that identify the row.
    pub mask: u64,
    /// What those bits hold.
    pub value: u64,
    /// The bits of the guard, the operands and the modifiers. All others are ignored.
    pub fields: u64,
}

impl Encoding {
    fn of(form: &Form) -> Self {
        let guard = if form.guarded { GUARD.mask() } else { 0 };
        let fields = form.fields.iter().fold(guard, |bits, field| bits | field.mask());
        Self { mask: form.mask, value: form.value, fields: fields & !form.mask }
    }
}

impl Opcode {
    /// The opcode's rows in the table: one for each form of its operands.
    pub fn encodings(self) -> impl Iterator<Item = Encoding> {
        self.description().forms.iter().map(Encoding::of)
    }
}

/// A struct of [`op`](crate::op). Reading one directly is quicker than matching on an [`Operation`],
/// as only the fields that are used get extracted.
pub trait Fields: Sized {
    /// `None` for another opcode, and if a field has a reserved value.
    #[inline]
    fn of(instruction: Instruction) -> Option<Self> {
        Self::visit::<false, _>(instruction, |fields| fields)
    }

    /// As [`Fields::of`], with a call to `visit` for each form: inlined, each knows its form's operands.
    ///
    /// With `ONLY_PLAIN` it also gives `None` for an instruction that rounds, scales, saturates, sets
    /// the flags or takes an absolute value. That is one test, after which `visit` needs none for them,
    /// and it saves 3% of a translation.
    fn visit<const ONLY_PLAIN: bool, R>(
        instruction: Instruction,
        visit: impl FnOnce(Self) -> R,
    ) -> Option<R>;
}

/// Finds some opcodes in code with one look-up a word.
#[derive(Debug)]
pub struct OpcodeFilter([bool; 1 << OPCODE_BITS]);

impl OpcodeFilter {
    /// A filter that passes these opcodes, and words whose top bits are no opcode's.
    pub const fn new(opcodes: &[Opcode]) -> Self {
        let (mut is_wanted, mut rest) = ([false; 256], opcodes);
        while let [opcode, later @ ..] = rest {
            (is_wanted[*opcode as usize], rest) = (true, later);
        }
        let (mut passes, mut index) = ([true; 1 << OPCODE_BITS], 0);
        while index < passes.len() {
            if FIRST_ROW[index] != u16::MAX {
                passes[index] =
                    is_wanted[ROWS[(FIRST_ROW[index] & !UNSURE) as usize].opcode as usize];
            }
            index += 1;
        }
        Self(passes)
    }

    /// Whether the word passes.
    #[inline]
    pub fn passes(&self, word: u64) -> bool {
        self.0[(word >> INDEX_SHIFT) as usize]
    }
}

/// What decoding needs of a form.
#[derive(Clone, Copy)]
struct Row {
    mask: u64,
    value: u64,
    readers: Readers,
    opcode: Opcode,
    form: u8,
    guarded: bool,
    /// No more forms of this opcode follow.
    last: bool,
}

impl Row {
    fn matches(&self, word: u64) -> bool {
        word & self.mask == self.value
    }

    const fn of(opcode: Opcode, index: usize) -> Self {
        let forms = opcode.description().forms;
        let Form { mask, value, readers, guarded, .. } = forms[index];
        Self {
            mask,
            value,
            readers,
            opcode,
            form: index as u8,
            guarded,
            last: index + 1 == forms.len(),
        }
    }
}

const INDEX_SHIFT: u32 = u64::BITS - OPCODE_BITS;

const ROW_COUNT: usize = {
    let (mut count, mut opcodes) = (0, Opcode::ALL);
    while let [opcode, rest @ ..] = opcodes {
        count += opcode.description().forms.len();
        opcodes = rest;
    }
    count
};

static ROWS: [Row; ROW_COUNT] = {
    let blank = Row::of(Opcode::Nop, 0);
    let (mut rows, mut count, mut opcodes) = ([blank; ROW_COUNT], 0, Opcode::ALL);
    while let &[opcode, ref rest @ ..] = opcodes {
        let mut form = 0;
        while form < opcode.description().forms.len() {
            rows[count] = Row::of(opcode, form);
            (count, form) = (count + 1, form + 1);
        }
        opcodes = rest;
    }
    rows
};

/// The first row of an opcode, from `first` on, that matches a word.
#[inline(never)]
fn search_rows(word: u64, first: u16) -> Option<&'static Row> {
    let row = ROWS.get(first.into()..)?.iter().find(|row| row.matches(word) || row.last)?;
    row.matches(word).then_some(row)
}

/// Marks the index of a row that also tests bits below the opcode's.
const UNSURE: u16 = 1 << 15;

/// For each value of the opcode bits, the first row that may match; past the end if none does.
static FIRST_ROW: [u16; 1 << OPCODE_BITS] = {
    let mut first = [u16::MAX; 1 << OPCODE_BITS];
    let mut index = ROW_COUNT;
    while index > 0 {
        index -= 1;
        let row = &ROWS[index];
        let (free, mut subset) = (!row.mask >> INDEX_SHIFT, 0);
        loop {
            let slot = &mut first[(row.value >> INDEX_SHIFT | subset) as usize];
            assert!(
                *slot == u16::MAX
                    || ROWS[(*slot & !UNSURE) as usize].opcode as u8 == row.opcode as u8,
                "two opcodes overlap"
            );
            *slot = index as u16 | if row.mask << OPCODE_BITS == 0 { 0 } else { UNSURE };
            subset = next_subset(subset, free);
            if subset == 0 {
                break;
            }
        }
    }
    first
};
