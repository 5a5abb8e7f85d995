//! The targets of indirect jumps and calls.

use std::ops::{Index, Range};

use hashbrown::HashMap;
use heaviside_isa::{Operation, Register, Target};

use super::Fault;
use super::code::{Word, instruction_word};
use super::question::{Length, Origin, TableStart};
use super::scan::{Reader, Scan, mark};
use super::transfer::{Action, Transfer};
use crate::{ErrorKind, limits};

/// A table's position among [`Tables`].
pub(crate) type TableId = u32;

/// An indirect jump, which switches on its register plus a bias.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump {
    word: Word,
    pub(crate) table: TableId,
    pub(crate) bias: u32,
}

/// What the cases of a table depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Identity {
    origin: Origin,
    /// The address to which an entry is added.
    base: u32,
    /// Whether the jump itself indexes the table, so that its register is the entry's offset.
    is_indexed: bool,
}

/// One value of an indirect jump's register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) value: u32,
    /// The byte offset in the jump table that gives the value.
    pub(crate) offset: u32,
    pub(super) target: Word,
}

/// The targets of one or more jumps.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// Its entries in [`Tables::groups`], one for each target.
    groups: Range<u32>,
    /// How many jumps use it.
    pub(super) jumps: u32,
    /// Whether a load from one table gives the register.
    pub(crate) is_loaded: bool,
    /// Whether the code proves that there is no other target.
    pub(crate) is_complete: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Tables {
    jumps: Vec<Jump>,
    tables: Vec<Table>,
    by_identity: HashMap<Identity, TableId>,
    groups: Vec<Range<u32>>,
    cases: Vec<Case>,
    /// The cases of the table that is being made.
    pending: Vec<Case>,
}

impl Index<TableId> for Tables {
    type Output = Table;

    fn index(&self, id: TableId) -> &Table {
        &self.tables[id as usize]
    }
}

impl Tables {
    pub(super) fn clear(&mut self) {
        self.jumps.clear();
        self.tables.clear();
        self.by_identity.clear();
        self.groups.clear();
        self.cases.clear();
        self.pending.clear();
    }

    /// Makes a table of the pending cases.
    fn add(&mut self, is_loaded: bool, is_complete: bool) -> Result<TableId, ErrorKind> {
        if self.pending.is_empty() {
            return Err(ErrorKind::UnknownTargets);
        }
        limits::SWITCH_CASES.check(self.pending.len())?;
        self.pending.sort_unstable_by_key(|case| (case.target, case.offset, case.value));
        let (first_group, mut start) = (self.groups.len() as u32, self.cases.len() as u32);
        for group in self.pending.chunk_by(|a, b| a.target == b.target) {
            self.groups.push(start..start + group.len() as u32);
            start += group.len() as u32;
        }
        self.cases.append(&mut self.pending);
        limits::COPIED_WORDS.check(self.cases.len())?;
        let groups = first_group..self.groups.len() as u32;
        self.tables.push(Table { groups, jumps: 0, is_loaded, is_complete });
        Ok(self.tables.len() as TableId - 1)
    }

    pub(super) fn finish(&mut self) {
        self.jumps.sort_unstable_by_key(|jump| jump.word);
    }

    /// Whether some jump may have been given a target that it never takes.
    pub(super) fn has_inferred_targets(&self) -> bool {
        self.tables.iter().any(|table| !table.is_complete)
    }

    /// The indirect jump at a word, if it has been given targets.
    pub(crate) fn jump(&self, word: Word) -> Option<Jump> {
        self.jumps.binary_search_by_key(&word, |jump| jump.word).ok().map(|at| self.jumps[at])
    }

    /// The cases that go to the table's `index`th target; none past the last.
    pub(crate) fn group(&self, table: TableId, index: u32) -> &[Case] {
        let group = self[table].groups.clone().nth(index as usize);
        let cases = group.map_or(0..0, |group| self.groups[group as usize].clone());
        &self.cases[cases.start as usize..cases.end as usize]
    }
}

impl Scan {
    /// Gives the indirect jump at a word the targets that its origins name, which are sorted.
    pub(super) fn add_jump(
        &mut self,
        word: Word,
        origins: &[(Word, Origin)],
        reader: &mut Reader<'_, '_>,
    ) -> Result<(), Fault> {
        let (Some(jump), Some(&(_, last))) = (reader.code.transfer(word), origins.last()) else {
            return Ok(());
        };
        let Action::Indirect { index, target } = jump.action else { return Ok(()) };
        let fault = |kind| Fault::at(word, kind);
        let is_indexed = matches!(target, Target::Constant { .. });
        let base = match is_indexed {
            true => reader.origin(word, jump.is_absolute),
            false => reader.address(word, target, jump.is_absolute).map_err(fault)?,
        };
        // A pointer may name any subroutine, whatever else the register may hold.
        let is_pointer = last == Origin::Unknown;
        if is_pointer && !reader.code.is_called_through(word) {
            return Err(fault(ErrorKind::UnknownTargets));
        }
        let (base, bias) = if is_pointer { (0, base) } else { (base, 0) };
        let identity = (is_pointer || origins.len() == 1).then_some(Identity {
            origin: last,
            base,
            is_indexed,
        });
        let table = match identity.and_then(|it| self.tables.by_identity.get(&it)) {
            Some(&known) => known,
            None if is_pointer => {
                self.find_subroutines(reader)?;
                self.tables.add(false, false).map_err(fault)?
            }
            None => self.read_origins(origins, base, (index, is_indexed), reader).map_err(fault)?,
        };
        self.tables.by_identity.extend(identity.map(|identity| (identity, table)));
        self.tables.tables[table as usize].jumps += 1;
        self.tables.jumps.push(Jump { word, table, bias });
        Ok(())
    }

    fn read_origins(
        &mut self,
        origins: &[(Word, Origin)],
        base: u32,
        (register, is_indexed): (Register, bool),
        reader: &mut Reader<'_, '_>,
    ) -> Result<TableId, ErrorKind> {
        let mut is_complete = true;
        for &(_, origin) in origins {
            match origin {
                Origin::Table(start, length) => {
                    self.read_table(start, length, base, reader)?;
                    is_complete &= length != Length::Unknown;
                }
                Origin::Literal(value) => match case_of(value, 0, base, reader) {
                    case if register == Register::ZERO => self.tables.pending.push(case?),
                    Ok(case) if is_plausible(&case, reader) => self.tables.pending.push(case),
                    // A null pointer, on a path that the program is trusted not to take.
                    _ => is_complete = false,
                },
                Origin::Unknown => is_complete = false,
            }
        }
        for position in 0..self.tables.pending.len() {
            let case = &mut self.tables.pending[position];
            if is_indexed {
                case.value = case.offset;
            }
            let target = case.target;
            self.reach(target, 0, reader);
        }
        self.tables.add(!is_indexed && matches!(origins, [(_, Origin::Table(..))]), is_complete)
    }

    /// Without a known length, a table ends before its first entry that names no instruction.
    fn read_table(
        &mut self,
        start: TableStart,
        length: Length,
        base: u32,
        reader: &mut Reader<'_, '_>,
    ) -> Result<(), ErrorKind> {
        let entries = match length {
            Length::Proven(entries) => entries,
            Length::Unknown => limits::SWITCH_CASES.most as u32,
        };
        limits::SWITCH_CASES.check(entries as usize)?;
        for offset in (0..entries).map(|entry| 4 * entry) {
            let value = reader.table_entry(start.bank, start.offset.wrapping_add(offset));
            let case = value.and_then(|value| case_of(value, offset, base, reader));
            let may_be_past_end = length == Length::Unknown && offset > 0;
            if may_be_past_end && !case.as_ref().is_ok_and(|case| is_plausible(case, reader)) {
                break;
            }
            self.tables.pending.push(case?);
        }
        limits::SWITCH_CASES.check(self.tables.pending.len())
    }

    /// Makes a pending case of each subroutine: code that is called, or that nothing else reaches, up to
    /// the branch to itself that closes the program.
    fn find_subroutines(&mut self, reader: &mut Reader<'_, '_>) -> Result<(), Fault> {
        let mut word = 1;
        while reader.load(word).map_err(|kind| Fault::at(word, kind))?
            && let Some(instruction) = reader.code.instruction(word)
            && !Transfer::of(instruction).is_some_and(|transfer| transfer.is_endless(word))
        {
            let is_seen =
                self.marks.get(word as usize).is_some_and(|marks| marks & mark::SEEN != 0);
            if !is_seen && !matches!(instruction.operation(), Some(Operation::Nop(_))) {
                self.reach(word, mark::SUBROUTINE, reader);
                self.drain(reader)?;
            }
            word = instruction_word(word + 1);
        }
        let marked = (0..).zip(&self.marks).filter(|(_, marks)| *marks & mark::SUBROUTINE != 0);
        for (target, _) in marked {
            // A pointer may name the scheduling word before the instruction.
            let words = target - Word::from(target % 4 == 1)..=target;
            self.tables.pending.extend(words.map(|word| Case {
                value: 8 * word,
                offset: 0,
                target,
            }));
        }
        Ok(())
    }
}

fn case_of(
    value: u32,
    offset: u32,
    base: u32,
    reader: &mut Reader<'_, '_>,
) -> Result<Case, ErrorKind> {
    Ok(Case { value, offset, target: reader.word_at(base.wrapping_add(value))? })
}

/// Whether a case names an instruction, other than the program's first.
fn is_plausible(case: &Case, reader: &Reader<'_, '_>) -> bool {
    case.target > 1 && reader.code.instruction(case.target).is_some()
}
