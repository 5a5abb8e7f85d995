//! What is believed of the indirect jumps, from one round of recovery to the next.
//!
//! The data flow into a jump can only be followed on the graph, and the graph needs the jump's
//! targets. So the scan assumes origins, and is repeated until the graph bears them out.

use super::code::{Code, Word};
use super::origins::{Origins, normalize};
use super::question::Origin;
use super::{Block, Ending, Fault};
use crate::ErrorKind;
use crate::structure::Graph;

#[derive(Debug, Default)]
pub(super) struct Jumps {
    search: Origins,
    /// The origins that graphs have shown for the jump at each word. It only grows, so the rounds end.
    traced: Vec<(Word, Origin)>,
    /// Those that this round's scan used.
    assumed: Vec<(Word, Origin)>,
    /// Whether a jump that no graph has reached gets a proposal, or else no target.
    proposes: bool,
}

fn origins_of(all: &[(Word, Origin)], jump: Word) -> &[(Word, Origin)] {
    &all[all.partition_point(|it| it.0 < jump)..all.partition_point(|it| it.0 <= jump)]
}

impl Jumps {
    pub(super) fn begin_program(&mut self) {
        self.search.begin_program();
        self.forget();
        self.proposes = true;
    }

    fn forget(&mut self) {
        self.traced.clear();
        self.assumed.clear();
    }

    /// Starts over without proposals, as a wrong one may have led to a fault. Says whether any were allowed.
    pub(super) fn stop_proposing(&mut self) -> bool {
        self.forget();
        std::mem::take(&mut self.proposes)
    }

    /// The origins with which the scan goes on at a jump.
    pub(super) fn assume(
        &mut self,
        code: &Code,
        jump: Word,
    ) -> Result<&[(Word, Origin)], ErrorKind> {
        let first = self.assumed.len();
        self.assumed.extend(origins_of(&self.traced, jump));
        if self.assumed.len() == first && self.proposes {
            let proposed = self.search.propose(code, jump)?;
            if code.is_called_through(jump) || !proposed.contains(&Origin::Unknown) {
                self.assumed.extend(proposed.iter().map(|&origin| (jump, origin)));
            }
        }
        Ok(&self.assumed[first..])
    }

    /// Traces every jump of a graph that took so many words to make, and says whether all are as assumed.
    pub(super) fn confirm(
        &mut self,
        code: &Code,
        graph: &Graph,
        blocks: &[Block],
        words: usize,
    ) -> Result<bool, Fault> {
        self.search.begin_graph(graph);
        for (node, block) in (0..).zip(blocks) {
            if matches!(block.ending, Ending::Table | Ending::ToSharedTable) {
                let jump = block.code.end;
                let origins = self.search.trace(code, graph, blocks, node);
                let origins = origins.map_err(|kind| Fault::at(jump, kind))?;
                self.traced.extend(origins.iter().map(|&origin| (jump, origin)));
            }
        }
        normalize(&mut self.traced);
        normalize(&mut self.assumed);
        let mut jumps = self.traced.chunk_by(|a, b| a.0 == b.0);
        let holds = jumps.all(|traced| traced == origins_of(&self.assumed, traced[0].0));
        self.assumed.clear();
        if !holds {
            self.search.spend(words).map_err(|kind| Fault::at(1, kind))?;
        }
        Ok(holds)
    }
}
