//! A program's code, read from the guest as far as control reaches.

use std::ops::Range;

use heaviside_isa::{Instruction, ProgramHeader};

use super::stack::Token;
use super::transfer::{Action, Transfer};
use crate::key::Recorder;
use crate::{ErrorKind, ErrorSite, ProgramKind, limits};

/// A position in the code, in 8-byte words from the end of the header.
pub(crate) type Word = u32;

/// How much is asked of the guest at a time.
const CHUNK_WORDS: usize = 128;

/// The word itself, or the next if it holds scheduling data.
#[inline]
pub(crate) fn instruction_word(word: Word) -> Word {
    word + Word::from(word.is_multiple_of(4))
}

/// The words of a range that hold no scheduling data.
pub(super) fn instruction_words(words: Range<Word>) -> impl DoubleEndedIterator<Item = Word> {
    words.filter(|&word| instruction_word(word) == word)
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    /// Little-endian, as the guest has them.
    words: Vec<[u8; 8]>,
    /// Whether the guest has stopped reading ahead, so that only words in use are asked for.
    is_exact: bool,
    is_complete: bool,
}

impl Code {
    pub(super) fn clear(&mut self) {
        self.words.clear();
        (self.is_exact, self.is_complete) = (false, false);
    }

    pub(super) fn len(&self) -> usize {
        self.words.len()
    }

    pub(super) fn capacity(&self) -> usize {
        self.words.capacity()
    }

    /// Reads on until `word` is there, and says whether it is.
    pub(super) fn load(
        &mut self,
        guest: &Recorder<'_>,
        program: ProgramKind,
        word: Word,
    ) -> Result<bool, ErrorKind> {
        let needed = word as usize + 1;
        while self.words.len() < needed && !self.is_complete {
            limits::CODE_BYTES.check(8 * self.words.len())?;
            let read_ahead = |offset, bytes: &mut _| guest.read_ahead(program, offset, bytes);
            self.is_exact = self.is_exact || !self.append(program, CHUNK_WORDS, read_ahead);
            if self.is_exact && self.words.len() < needed {
                let count = (needed - self.words.len()).min(CHUNK_WORDS);
                let read = |offset, bytes: &mut _| guest.read_code(program, offset, bytes);
                self.is_complete = !self.append(program, count, read);
            }
        }
        Ok(needed <= self.words.len())
    }

    /// Reads up to `count` more words, and says whether the guest gave them all.
    fn append(
        &mut self,
        program: ProgramKind,
        count: usize,
        read: impl FnOnce(u32, &mut [u8]) -> usize,
    ) -> bool {
        let start = self.words.len();
        self.words.resize(start + count, [0; 8]);
        let offset = program.header_bytes() + 8 * start as u32;
        let given = read(offset, self.words[start..].as_flattened_mut()) / 8;
        self.words.truncate(start + given);
        given == count
    }

    /// The words of a range that has been loaded.
    #[inline]
    pub(crate) fn words(&self, range: Range<Word>) -> &[[u8; 8]] {
        &self.words[range.start as usize..range.end as usize]
    }

    /// `None` past the end and for an invalid encoding.
    #[inline]
    pub(crate) fn instruction(&self, word: Word) -> Option<Instruction> {
        Instruction::decode(u64::from_le_bytes(*self.words.get(word as usize)?))
    }

    /// The transfer at a word, if one is there.
    #[inline]
    pub(crate) fn transfer(&self, word: Word) -> Option<Transfer> {
        self.instruction(word).and_then(Transfer::of)
    }

    /// Whether the indirect jump at a word is a call: the last transfer that always runs before it is a `PRET`.
    pub(super) fn is_called_through(&self, jump: Word) -> bool {
        let mut earlier = instruction_words(0..jump).rev().filter_map(|word| self.transfer(word));
        let last =
            earlier.find(|it| !it.is_conditional() || matches!(it.action, Action::Indirect { .. }));
        last.is_some_and(|last| matches!(last.action, Action::Push(Token::Return, _)))
    }

    /// How an error shows the instruction at an address.
    pub(crate) fn site(&self, address: u32) -> ErrorSite {
        let word = address / 8;
        let instruction = match (self.instruction(word), self.words.get(word as usize)) {
            (Some(instruction), _) if instruction.operation().is_some() => {
                instruction.display(address).to_string()
            }
            (_, Some(&bytes)) => format!("{:#018x}", u64::from_le_bytes(bytes)),
            (_, None) => "nothing".to_owned(),
        };
        ErrorSite { address, instruction }
    }
}

/// A program's header, which is all zeros for a compute program.
pub(crate) fn read_header(
    guest: &Recorder<'_>,
    program: ProgramKind,
) -> Result<ProgramHeader, ErrorKind> {
    if !guest.has_program(program) {
        return Err(ErrorKind::NoProgram);
    }
    let mut bytes = [0; 0x50];
    let length = program.header_bytes() as usize;
    if guest.read_code(program, 0, &mut bytes[..length]) < length {
        return Err(ErrorKind::BadHeader("it is cut off"));
    }
    Ok(ProgramHeader::from_bytes(&bytes))
}
