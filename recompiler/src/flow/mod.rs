//! Recovers a program's control flow graph from its code.

mod code;
mod dot;
mod interlock;
mod scan;
mod stack;
mod switch_idiom;
mod tables;
mod transfer;
mod walk;

use std::ops::Range;

pub(crate) use self::code::{Code, Word, read_header};
pub(crate) use self::interlock::Interlock;
use self::scan::{Reader, Scan, mark};
pub(crate) use self::tables::Tables;
pub(crate) use self::transfer::{Action, Transfer};
use self::walk::{Walk, Walker};
use crate::key::Recorder;
use crate::structure::Graph;
use crate::{ErrorKind, ProgramKind};

/// An error at a guest address.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) address: u32,
    pub(crate) kind: ErrorKind,
}

impl Fault {
    pub(crate) fn at(word: Word, kind: ErrorKind) -> Self {
        Self { address: 8 * word, kind }
    }
}

/// What a block does after its instructions, besides what the graph shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Plain,
    /// It is an indirect jump.
    Table,
    /// Pushes this number on the run-time call stack.
    Call(u32),
    /// Pops the number of the successor to take.
    Return,
    /// It calls a subroutine for which the host's fragment interlock stands.
    Interlock(Interlock),
    /// Stops the thread, without outputs.
    Trap,
    /// An indirect jump went to none of the targets that were found.
    StrayJump,
}

/// A node's code. The transfer that ends it, if one does, is the word after `code`.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) code: Range<Word>,
    pub(crate) ending: Ending,
}

/// A program's code and graph. It is reusable.
#[derive(Debug, Default)]
pub(crate) struct Flow {
    pub(crate) code: Code,
    pub(crate) graph: Graph,
    /// One for each node that recovery made.
    pub(crate) blocks: Vec<Block>,
    scan: Scan,
    walk: Walk,
}

impl Flow {
    /// Roughly what is kept for the largest program so far, here and while it is structured and lifted.
    pub(crate) fn retained_bytes(&self) -> usize {
        64 * self.code.capacity() + 256 * self.blocks.capacity()
    }

    /// Reads the code that control can reach.
    pub(crate) fn scan(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
    ) -> Result<(), Fault> {
        self.code.clear();
        self.scan.run(&mut Reader { guest, program, code: &mut self.code })
    }

    /// Reads the code and builds its graph.
    pub(crate) fn recover(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
    ) -> Result<(), Fault> {
        self.scan(guest, program)?;
        let Self { code, graph, blocks, scan, walk } = self;
        let reader = &mut Reader { guest, program, code };
        let has_guesses = scan.tables.has_guesses();
        Walker { has_guesses, walk, scan, reader, graph, blocks, shares_every_call: false }.run()
    }

    /// The code up to the last word that the scan reached.
    pub(crate) fn reached_bytes(&self) -> &[u8] {
        self.code.words(0..self.scan.end).as_flattened()
    }

    pub(crate) fn reached_words(&self) -> usize {
        self.scan.end as usize
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.scan.tables
    }

    fn ends_with_transfer(&self, block: &Block) -> bool {
        let marks = self.scan.marks.get(block.code.end as usize).copied().unwrap_or(0);
        marks & mark::ENDS_BLOCK != 0 && (block.code.is_empty() || marks & mark::TARGET == 0)
    }
}
