//! Calls that are not inlined. Each pushes its number on a stack at run time, and jumps to the one
//! copy of its subroutine.
//!
//! A `RET` leaves the subroutine, and so does any pop whose entry a caller pushed, such as a `BRK`
//! out of a caller's loop. Each of those ways out is a node that pops the number and switches on it.
//! After any but a return, the pop is tried again on that caller's control stack.

use hashbrown::HashMap;

use super::code::Word;
use super::stack::{Stack, TOKENS, Token};
use super::walk::{Point, Walker};
use super::{CallStack, Ending};
use crate::structure::{Kind, NodeId};
use crate::{ErrorKind, limits};

/// A shared subroutine's position in [`SharedCalls::subroutines`].
pub(super) type Subroutine = u32;

#[derive(Clone, Debug)]
struct Shared {
    entry: Word,
    ways_out: [Option<(Token, NodeId)>; TOKENS],
    /// Its position in [`SharedCalls::callers`].
    latest_caller: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Caller {
    number: u32,
    resume: Point,
    /// The caller of the same subroutine that has the number before.
    previous: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct SharedCalls {
    by_origin: HashMap<Word, Subroutine>,
    subroutines: Vec<Shared>,
    callers: Vec<Caller>,
    /// A way out, a caller's number, and where that caller goes on.
    edges: Vec<(NodeId, u32, NodeId)>,
    /// The nodes that have yet to try a pop again on a caller's stack.
    pub(super) unwinding: Vec<(NodeId, Token, Stack)>,
}

impl SharedCalls {
    pub(super) fn clear(&mut self) {
        self.by_origin.clear();
        self.subroutines.clear();
        self.callers.clear();
        self.edges.clear();
        self.unwinding.clear();
    }

    /// The stack that these calls need, if there are any.
    pub(super) fn stack(&self) -> Option<CallStack> {
        let greatest = self.callers.iter().map(|caller| caller.number).max()?;
        let bits = (greatest.max(1).ilog2() + 1).next_power_of_two();
        // Without recursion, no call is on the stack twice.
        let depth = (limits::CALL_STACK_BITS / bits).max(self.callers.len() as u32);
        Some(CallStack { bits, depth })
    }
}

impl Walker<'_, '_, '_> {
    /// Makes a node push the number of a new call. `origin` tells one subroutine from another.
    pub(super) fn share_call(
        &mut self,
        node: NodeId,
        origin: Word,
        entry: Word,
        resume: Point,
    ) -> Subroutine {
        let SharedCalls { by_origin, subroutines, callers, .. } = &mut self.walk.shared;
        let subroutine = *by_origin.entry(origin).or_insert_with(|| {
            subroutines.push(Shared { entry, ways_out: [None; TOKENS], latest_caller: None });
            subroutines.len() as Subroutine - 1
        });
        let shared = &mut subroutines[subroutine as usize];
        let previous = shared.latest_caller.replace(callers.len());
        let number = previous.map_or(0, |previous| callers[previous].number + 1);
        let caller = Caller { number, resume, previous };
        callers.push(caller);
        self.blocks[node as usize].ending = Ending::Call(number);
        for (token, way_out) in shared.ways_out.into_iter().flatten() {
            self.resume_caller(way_out, token, caller);
        }
        subroutine
    }

    /// The node by which a pop of this token leaves a subroutine.
    pub(super) fn way_out(&mut self, subroutine: Subroutine, token: Token) -> NodeId {
        let Shared { entry, ways_out, latest_caller } =
            self.walk.shared.subroutines[subroutine as usize];
        if let Some((_, known)) = ways_out[token as usize] {
            return known;
        }
        let node = self.add_empty(entry);
        self.blocks[node as usize].ending = Ending::Return;
        self.walk.shared.subroutines[subroutine as usize].ways_out[token as usize] =
            Some((token, node));
        let mut next = latest_caller;
        while let Some(caller) = next.map(|position| self.walk.shared.callers[position]) {
            self.resume_caller(node, token, caller);
            next = caller.previous;
        }
        node
    }

    fn resume_caller(&mut self, way_out: NodeId, token: Token, caller: Caller) {
        let resumed = if token == Token::Return {
            self.node_at(caller.resume)
        } else {
            let (word, stack) = caller.resume;
            let node = self.add_empty(word);
            self.walk.shared.unwinding.push((node, token, stack));
            node
        };
        self.walk.shared.edges.push((way_out, caller.number, resumed));
    }

    /// Gives each way out its successors, once all callers are known.
    pub(super) fn connect_ways_out(&mut self) -> Result<(), ErrorKind> {
        self.walk.shared.edges.sort_unstable();
        for edges in self.walk.shared.edges.chunk_by(|a, b| a.0 == b.0) {
            limits::SWITCH_CASES.check(edges.len())?;
            self.graph.connect(edges[0].0, Kind::Switch, edges.iter().map(|edge| edge.2));
        }
        Ok(())
    }
}
