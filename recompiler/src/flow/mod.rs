//! Recovers a program's control flow graph from its code.

mod code;
mod dot;
mod interlock;
mod jumps;
mod origins;
mod question;
mod scan;
mod shared_calls;
mod stack;
mod tables;
mod transfer;
mod walk;

use std::ops::Range;

pub(crate) use self::code::{Code, Word, instruction_word, read_header};
pub(crate) use self::interlock::Interlock;
use self::jumps::Jumps;
use self::scan::{Reader, Scan, mark};
pub(crate) use self::tables::{Jump, Tables};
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
    /// It is an indirect jump, which switches on its register.
    Table,
    /// It is one of several indirect jumps over one table, and leaves the switch to its successor.
    ToSharedTable,
    /// It switches for the indirect jumps before it, the first of which is at its word.
    SharedTable,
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

/// What becomes of the calls that are not recursive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Calls {
    /// They are inlined, unless that copies too many words.
    Inlined,
    Shared,
}

/// The shape of the run-time stack of shared calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CallStack {
    /// The bits of a call's number, which divide a word.
    pub(crate) bits: u32,
    /// How many numbers it holds.
    pub(crate) depth: u32,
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
    jumps: Jumps,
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
        self.run(guest, program, None)
    }

    /// Reads the code and builds its graph.
    pub(crate) fn recover(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
        calls: Calls,
    ) -> Result<(), Fault> {
        self.run(guest, program, Some(calls))
    }

    /// Without `calls`, a graph is built only if indirect jumps need one.
    fn run(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
        calls: Option<Calls>,
    ) -> Result<(), Fault> {
        self.code.clear();
        self.jumps.begin_program();
        loop {
            match self.round(guest, program, calls) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(_) if self.scan.has_indirect_jumps && self.jumps.stop_proposing() => {}
                Err(fault) => return Err(fault),
            }
        }
    }

    /// Scans and walks, and says whether each indirect jump had the right targets.
    fn round(
        &mut self,
        guest: &mut Recorder<'_>,
        program: ProgramKind,
        calls: Option<Calls>,
    ) -> Result<bool, Fault> {
        let Self { code, graph, blocks, scan, walk, jumps } = self;
        let reader = &mut Reader { guest, program, code };
        scan.run(reader, jumps)?;
        if calls.is_some() || scan.has_indirect_jumps {
            let shares_every_call = calls == Some(Calls::Shared);
            let has_inferred_targets = scan.tables.has_inferred_targets();
            Walker { walk, scan, reader, graph, blocks, shares_every_call, has_inferred_targets }
                .run()?;
        }
        Ok(!scan.has_indirect_jumps
            || jumps.confirm(code, graph, blocks, walk.words + scan.end as usize)?)
    }

    /// Whether [`Calls::Shared`] might make the graph much smaller.
    pub(crate) fn has_inlined_much(&self) -> bool {
        self.walk.has_inlined_much(self.reached_words())
    }

    /// The stack that the graph's shared calls need, if it has any.
    pub(crate) fn call_stack(&self) -> Option<CallStack> {
        self.walk.shared.stack()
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
