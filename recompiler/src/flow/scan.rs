//! Finds the instructions that control can reach, and where blocks start and end.

use heaviside_isa::{OpcodeFilter, Target};

use super::Fault;
use super::code::{Code, Word, instruction_word};
use super::jumps::Jumps;
use super::stack::Token;
use super::tables::Tables;
use super::transfer::{Action, Transfer};
use crate::key::Recorder;
use crate::{ErrorKind, ProgramKind};

/// What is known of a word.
pub(super) mod mark {
    pub(in crate::flow) const SEEN: u8 = 1;
    /// Something jumps here.
    pub(in crate::flow) const TARGET: u8 = 1 << 1;
    /// It transfers control, or is no instruction.
    pub(in crate::flow) const ENDS_BLOCK: u8 = 1 << 2;
    /// `SSY` or its like names it.
    pub(in crate::flow) const REJOIN: u8 = 1 << 3;
    pub(in crate::flow) const SUBROUTINE: u8 = 1 << 4;
    /// It has pushed onto some stack.
    pub(in crate::flow) const PUSHED: u8 = 1 << 5;
}

/// How many words are scanned at a time, which bounds how far a search runs into code seen before.
const WINDOW: usize = 128;

/// The first word that has one of these marks. Eight are tested at once.
#[inline]
fn find_mark(marks: &[u8], wanted: u8) -> Option<usize> {
    let (groups, rest) = marks.as_chunks();
    for (group, &marks) in groups.iter().enumerate() {
        let found = u64::from_le_bytes(marks) & u64::from_le_bytes([wanted; 8]);
        if found != 0 {
            return Some(8 * group + found.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * groups.len() + rest.iter().position(|marks| marks & wanted != 0)?)
}

/// The first of the words from `start` on that ends a block.
fn find_end(start: Word, words: &[[u8; 8]]) -> Option<usize> {
    let ends = |bytes: &[u8; 8]| ENDS_OF_BLOCKS.passes(u64::from_le_bytes(*bytes));
    // Each bundle of four starts with a scheduling word, which may look like anything.
    let (head, body) = words.split_at(words.len().min(start.wrapping_neg() as usize % 4));
    head.iter().position(ends).or_else(|| {
        let is_plain = |[_, a, b, c]: &&[[u8; 8]; 4]| !(ends(a) | ends(b) | ends(c));
        let next = 4 * body.as_chunks().0.iter().take_while(is_plain).count() + 1;
        Some(head.len() + next + body.get(next..)?.iter().position(ends)?)
    })
}

static ENDS_OF_BLOCKS: OpcodeFilter = OpcodeFilter::new(Transfer::OPCODES);

#[derive(Debug, Default)]
pub(super) struct Scan {
    pub(super) marks: Vec<u8>,
    /// One past the last word that was reached.
    pub(super) end: Word,
    pub(super) tables: Tables,
    work: Vec<Word>,
    /// Indirect jumps whose targets are still to be found.
    indirect: Vec<Word>,
    pub(super) has_indirect_jumps: bool,
    /// Whether there is a `PEXIT`.
    pub(super) pushes_exits: bool,
}

/// One program of the guest, being read.
pub(super) struct Reader<'a, 'g> {
    pub(super) guest: &'a mut Recorder<'g>,
    pub(super) program: ProgramKind,
    pub(super) code: &'a mut Code,
}

impl Reader<'_, '_> {
    /// The byte address from which the instruction at `word` counts a target's operand.
    pub(super) fn origin(&mut self, word: Word, is_absolute: bool) -> u32 {
        if !is_absolute {
            return 8 * word + 8;
        }
        let start = self.guest.program_address(self.program).unwrap_or(0);
        start.wrapping_add(self.program.header_bytes()).wrapping_neg()
    }

    /// The byte address that the instruction at `word` names.
    pub(super) fn address(
        &mut self,
        word: Word,
        target: Target,
        is_absolute: bool,
    ) -> Result<u32, ErrorKind> {
        let operand = match target {
            Target::Relative(offset) => offset as u32,
            Target::Absolute(address) => address,
            Target::Constant { bank, offset } => self.table_entry(bank, offset.into())?,
        };
        Ok(self.origin(word, is_absolute).wrapping_add(operand))
    }

    pub(super) fn table_entry(&mut self, bank: u8, offset: u32) -> Result<u32, ErrorKind> {
        self.guest
            .constant(self.program.stage(), bank, offset)
            .ok_or(ErrorKind::MissingJumpTable { bank, offset })
    }

    /// The instruction that a jump to a byte address reaches.
    pub(super) fn word_at(&mut self, address: u32) -> Result<Word, ErrorKind> {
        let word = instruction_word(address / 8);
        let is_plausible =
            address.is_multiple_of(8) && address as usize <= crate::limits::CODE_BYTES.most;
        if is_plausible && self.load(word)? { Ok(word) } else { Err(ErrorKind::OutsideCode) }
    }

    pub(super) fn target(
        &mut self,
        word: Word,
        transfer: &Transfer,
        target: Target,
    ) -> Result<Word, ErrorKind> {
        let address = self.address(word, target, transfer.is_absolute)?;
        self.word_at(address)
    }

    pub(super) fn load(&mut self, word: Word) -> Result<bool, ErrorKind> {
        self.code.load(self.guest, self.program, word)
    }
}

impl Scan {
    /// Faults that control may never reach are left for the walk that knows the stack.
    pub(super) fn run(
        &mut self,
        reader: &mut Reader<'_, '_>,
        jumps: &mut Jumps,
    ) -> Result<(), Fault> {
        self.marks.clear();
        self.end = 0;
        self.tables.clear();
        self.work.clear();
        self.indirect.clear();
        (self.has_indirect_jumps, self.pushes_exits) = (false, false);
        let entry = reader.word_at(0).map_err(|kind| Fault::at(1, kind))?;
        self.reach(entry, 0, reader);
        self.drain(reader)?;
        while let Some(word) = self.indirect.pop() {
            self.has_indirect_jumps = true;
            let origins = jumps.assume(reader.code, word).map_err(|kind| Fault::at(word, kind))?;
            self.add_jump(word, origins, reader)?;
            self.drain(reader)?;
        }
        self.tables.finish();
        Ok(())
    }

    /// Notes a word that has been loaded as the target of a jump.
    pub(super) fn reach(&mut self, word: Word, marks: u8, reader: &Reader<'_, '_>) {
        self.marks.resize(reader.code.len(), 0);
        self.marks[word as usize] |= mark::TARGET | marks;
        self.work.push(word);
    }

    pub(super) fn drain(&mut self, reader: &mut Reader<'_, '_>) -> Result<(), Fault> {
        while let Some(mut word) = self.work.pop() {
            while let Some(next) =
                self.run_of_instructions(word, reader).map_err(|kind| Fault::at(word, kind))?
            {
                word = next;
            }
        }
        Ok(())
    }

    /// Marks words from `start` up to a transfer or the end of a window, and says where to go on.
    fn run_of_instructions(
        &mut self,
        start: Word,
        reader: &mut Reader<'_, '_>,
    ) -> Result<Option<Word>, ErrorKind> {
        if !reader.load(start)? {
            return Ok(None);
        }
        self.marks.resize(reader.code.len(), 0);
        let window =
            &mut self.marks[start as usize..reader.code.len().min(start as usize + WINDOW)];
        if window[0] & mark::SEEN != 0 {
            return Ok(None);
        }
        let end = find_end(start, reader.code.words(start..start + window.len() as Word));
        let reach = end.map_or(window.len(), |end| end + 1);
        let unseen = find_mark(&window[..reach], mark::SEEN).unwrap_or(reach);
        let found = end.filter(|&end| end < unseen);
        window[..unseen].iter_mut().for_each(|marks| *marks |= mark::SEEN);
        let word = start + found.unwrap_or(unseen) as Word;
        self.end = self.end.max(word);
        if found.is_none() {
            return Ok((unseen == window.len()).then_some(word));
        }
        self.marks[word as usize] |= mark::ENDS_BLOCK;
        self.end = self.end.max(word + 1);
        let transfer = reader.code.transfer(word);
        Ok(transfer.and_then(|transfer| self.follow(word, &transfer, reader)))
    }

    /// The word after the block that starts at `start`: a transfer, or the target of one.
    pub(super) fn end_of_block(&self, start: Word) -> Option<Word> {
        let (first, rest) = self.marks.get(start as usize..)?.split_first()?;
        if first & mark::ENDS_BLOCK != 0 {
            return Some(start);
        }
        Some(start + 1 + find_mark(rest, mark::ENDS_BLOCK | mark::TARGET)? as Word)
    }

    fn follow(
        &mut self,
        word: Word,
        transfer: &Transfer,
        reader: &mut Reader<'_, '_>,
    ) -> Option<Word> {
        let named = match transfer.action {
            Action::Jump(target) => Some((target, 0)),
            Action::Call(target) => Some((target, mark::SUBROUTINE)),
            Action::Push(token, target) => {
                self.pushes_exits |= token == Token::Exit;
                Some((target, mark::REJOIN))
            }
            Action::Indirect { .. } => {
                self.indirect.push(word);
                None
            }
            Action::Pop(_) | Action::Trap | Action::RunOn => None,
        };
        if let Some((target, marks)) = named
            && let Ok(target) = reader.target(word, transfer, target)
        {
            self.reach(target, marks, reader);
        }
        transfer.runs_on().then(|| instruction_word(word + 1))
    }
}
