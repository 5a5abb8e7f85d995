//! The targets of indirect jumps and calls.

use std::ops::Range;

use heaviside_isa::{Operation, Register, Target};

use super::Fault;
use super::code::{Word, instruction_word};
use super::scan::{Reader, Scan, mark};
use super::switch_idiom::{TableLoad, count_entries, find_table_load};
use super::transfer::{Action, Transfer};
use crate::{ErrorKind, limits};

/// One value of an indirect jump's register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) value: u32,
    /// The byte offset in the jump table that gives the value.
    pub(crate) offset: u32,
    pub(super) target: Word,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    word: Word,
    /// Its entries in [`Tables::groups`], one for each target.
    groups: Range<u32>,
    /// Whether a load from a table gives the register.
    pub(crate) is_loaded: bool,
    /// Whether the code proves that there is no other target.
    pub(crate) is_complete: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Tables {
    tables: Vec<Table>,
    groups: Vec<Range<u32>>,
    cases: Vec<Case>,
    /// Where an indirect call may go, once one has needed to know.
    subroutines: Vec<Word>,
}

impl Tables {
    pub(super) fn clear(&mut self) {
        self.tables.clear();
        self.groups.clear();
        self.cases.clear();
        self.subroutines.clear();
    }

    /// Makes a table of the cases from `first` on.
    fn add(
        &mut self,
        word: Word,
        first: usize,
        is_loaded: bool,
        is_complete: bool,
    ) -> Result<(), ErrorKind> {
        limits::SWITCH_CASES.check(self.cases.len() - first)?;
        limits::COPIED_WORDS.check(self.cases.len())?;
        self.cases[first..].sort_unstable_by_key(|case| (case.target, case.offset, case.value));
        let (first_group, mut start) = (self.groups.len() as u32, first as u32);
        for group in self.cases[first..].chunk_by(|a, b| a.target == b.target) {
            self.groups.push(start..start + group.len() as u32);
            start += group.len() as u32;
        }
        self.tables.push(Table {
            word,
            groups: first_group..self.groups.len() as u32,
            is_loaded,
            is_complete,
        });
        Ok(())
    }

    pub(super) fn finish(&mut self) {
        self.tables.sort_unstable_by_key(|table| table.word);
    }

    /// Whether some jump may have been given a target that it never takes.
    pub(super) fn has_guesses(&self) -> bool {
        self.tables.iter().any(|table| !table.is_complete)
    }

    /// The table of the indirect jump at a word that the scan reached.
    pub(crate) fn of(&self, word: Word) -> &Table {
        &self.tables[self.tables.partition_point(|table| table.word < word)]
    }

    /// The cases that go to the table's `index`th target; none past the last.
    pub(crate) fn group(&self, table: &Table, index: u32) -> &[Case] {
        let group = table
            .groups
            .clone()
            .nth(index as usize)
            .map_or(0..0, |group| self.groups[group as usize].clone());
        &self.cases[group.start as usize..group.end as usize]
    }
}

impl Scan {
    pub(super) fn resolve_indirect(
        &mut self,
        word: Word,
        reader: &mut Reader<'_, '_>,
    ) -> Result<(), Fault> {
        let Some(Transfer { action: Action::Indirect { index, target }, is_absolute, .. }) =
            reader.code.instruction(word).and_then(Transfer::of)
        else {
            return Ok(());
        };
        let fault = |kind| Fault::at(word, kind);
        let (base, load) = match target {
            Target::Constant { bank, offset } => {
                let entries = count_entries(reader.code, word, index);
                (
                    reader.origin(word, is_absolute),
                    Some(TableLoad { bank, offset: offset.into(), entries }),
                )
            }
            _ => (
                reader.address(word, target, is_absolute).map_err(fault)?,
                find_table_load(reader.code, word, index),
            ),
        };
        if index != Register::ZERO && load.is_none() && self.tables.subroutines.is_empty() {
            self.find_subroutines(reader)?;
        }
        let first = self.tables.cases.len();
        match &load {
            Some(load) => self.read_table(load, base, reader).map_err(fault)?,
            None if index == Register::ZERO => {
                self.tables.cases.push(Case {
                    value: 0,
                    offset: 0,
                    target: reader.word_at(base).map_err(fault)?,
                });
            }
            None => {
                for &target in &self.tables.subroutines {
                    // A pointer may name the scheduling word before the instruction.
                    for pointed in (target - Word::from(target % 4 == 1))..=target {
                        self.tables.cases.push(Case {
                            value: (8 * pointed).wrapping_sub(base),
                            offset: 0,
                            target,
                        });
                    }
                }
            }
        }
        if first == self.tables.cases.len() {
            return Err(fault(ErrorKind::Invalid(
                "no table or subroutine gives this jump a target",
            )));
        }
        let indexes_table = matches!(target, Target::Constant { .. });
        for case in first..self.tables.cases.len() {
            if indexes_table {
                self.tables.cases[case].value = self.tables.cases[case].offset;
            }
            self.reach(self.tables.cases[case].target, 0, reader);
        }
        let is_complete =
            index == Register::ZERO || load.as_ref().is_some_and(|load| load.entries.is_some());
        self.tables.add(word, first, load.is_some() && !indexes_table, is_complete).map_err(fault)
    }

    /// Without a known length, a table ends before its first entry that names no instruction.
    fn read_table(
        &mut self,
        load: &TableLoad,
        base: u32,
        reader: &mut Reader<'_, '_>,
    ) -> Result<(), ErrorKind> {
        limits::SWITCH_CASES.check(load.entries.unwrap_or(0) as usize)?;
        for offset in
            (0..load.entries.unwrap_or(limits::SWITCH_CASES.most as u32)).map(|entry| 4 * entry)
        {
            let case =
                reader.table_entry(load.bank, load.offset.wrapping_add(offset)).and_then(|value| {
                    Ok(Case { value, offset, target: reader.word_at(base.wrapping_add(value))? })
                });
            let is_plausible =
                |case: &Case| case.target > 1 && reader.code.instruction(case.target).is_some();
            if load.entries.is_none() && offset > 0 && !case.as_ref().is_ok_and(is_plausible) {
                break;
            }
            self.tables.cases.push(case?);
        }
        Ok(())
    }

    /// A pointer may name any subroutine: code that is called, or that nothing else reaches, up to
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
        self.tables.subroutines.extend(marked.map(|(word, _)| word));
        Ok(())
    }
}
