//! Decides where the code of each node goes.
//!
//! As in Ramsey, "Beyond Relooper" (2022), a node with one way in is *inlined* at that edge, and any
//! other is a *join*, which follows the code of its dominator. Three things lift a node higher than
//! dominance would: a guest's declared rejoining point goes after the node that declares it; the code
//! after a loop goes after the loop, not into its exit; and so does code that would nest too deeply.

use heaviside_ir::refill;

use super::graph::Graph;
use super::loops::Loops;
use super::order::{Order, Position};
use super::tree::Tree;

/// The depth of inlined arms at which code goes back to the top of its loop, under a guard.
const MOST_INLINED_ARMS: u32 = 200;

/// Something that joins can follow: a node's code, or the whole loop that a node heads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region(pub(super) u32);

impl Region {
    pub(super) fn code(position: Position) -> Self {
        Self(2 * position)
    }

    pub(super) fn whole_loop(header: Position) -> Self {
        Self(2 * header + 1)
    }

    pub(super) fn position(self) -> Position {
        self.0 / 2
    }

    pub(super) fn is_whole_loop(self) -> bool {
        self.0 % 2 == 1
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    /// The node that declares this one as its rejoining point, plus one.
    declared_by: u32,
    is_join: bool,
    /// The next join of the same region, or 0.
    next_join: Position,
    inlined_arms: u32,
    /// How many loop constructs enclose the node, one that it heads excluded.
    loop_depth: u32,
    /// Of a header: the exit whose code goes after the loop, or 0.
    follower: Position,
    /// Of a header: whether it exits to a node that is a join anyway.
    exits_to_join: bool,
}

#[derive(Debug, Default)]
pub(super) struct Placement {
    facts: Vec<Facts>,
    regions: Tree,
    /// Each region's first join, or 0.
    first_joins: Vec<Position>,
}

impl Placement {
    pub(super) fn compute(&mut self, graph: &Graph, order: &Order, loops: &Loops) {
        refill(&mut self.facts, order.len() as usize, Facts::default());
        self.find_joins(graph, order, loops);
        self.regions.reset(2 * order.len() as usize);
        for position in 1..order.len() {
            self.place(position, order, loops, graph);
        }
        refill(&mut self.first_joins, 2 * order.len() as usize, 0);
        for position in (1..order.len()).rev() {
            if self.is_join(position) {
                let owner = self.regions.parent(Self::outermost(position, loops).0);
                self.facts[position as usize].next_join =
                    std::mem::replace(&mut self.first_joins[owner as usize], position);
            }
        }
    }

    fn find_joins(&mut self, graph: &Graph, order: &Order, loops: &Loops) {
        for position in (0..order.len()).rev() {
            self.facts[position as usize].is_join |= order.forward_predecessors(position).len() > 1;
            let declared =
                graph.node(order.node(position)).rejoins_at.and_then(|node| order.position(node));
            if let Some(target) = declared.filter(|&target| {
                target > position && loops.contains(loops.around(target), position)
            }) {
                let facts = &mut self.facts[target as usize];
                (facts.declared_by, facts.is_join) = (position + 1, true);
            }
        }
        for position in 1..order.len() {
            let header = loops.innermost(position);
            for exit in
                order.successors(graph, position).filter(|&exit| header != 0 && exit > position)
            {
                if loops.around(exit) == loops.around(header) {
                    let is_join = self.is_join(exit);
                    let facts = &mut self.facts[header as usize];
                    facts.follower = facts.follower.max(exit);
                    facts.exits_to_join |= is_join;
                }
            }
        }
        for header in 1..order.len() as usize {
            let Facts { follower, exits_to_join, .. } = self.facts[header];
            self.facts[follower as usize].is_join |= follower != 0 && !exits_to_join;
        }
    }

    /// All that a position's code takes up.
    pub(super) fn outermost(position: Position, loops: &Loops) -> Region {
        if loops.is_header(position) {
            Region::whole_loop(position)
        } else {
            Region::code(position)
        }
    }

    fn place(&mut self, position: Position, order: &Order, loops: &Loops, graph: &Graph) {
        let mut facts = self.facts[position as usize];
        let sources = order
            .forward_predecessors(position)
            .iter()
            .copied()
            .chain(facts.declared_by.checked_sub(1));
        let sources = sources.map(|source| Region::code(source).0);
        let mut owner =
            Region(sources.reduce(|a, b| self.regions.common_ancestor(a, b)).unwrap_or(0));
        let arms = |owner: Region| self.facts[owner.position() as usize].inlined_arms;
        if arms(owner) >= MOST_INLINED_ARMS && !facts.is_join {
            (owner, facts.is_join) = (Region::code(loops.innermost(owner.position())), true);
        }
        let owner_loop = if owner.is_whole_loop() {
            loops.around(owner.position())
        } else {
            loops.innermost(owner.position())
        };
        if facts.is_join && !loops.contains(owner_loop, position) {
            owner = Region::whole_loop(loops.outermost_left(owner_loop, position));
        }

        let is_in_own_loop = !owner.is_whole_loop() && loops.is_header(owner.position());
        let is_arm = !facts.is_join && graph.successors(order.node(owner.position())).len() > 1;
        facts.loop_depth =
            self.facts[owner.position() as usize].loop_depth + u32::from(is_in_own_loop);
        facts.inlined_arms =
            if loops.is_header(position) { 0 } else { arms(owner) + u32::from(is_arm) };
        self.facts[position as usize] = facts;
        self.regions.attach(Self::outermost(position, loops).0, owner.0);
        if loops.is_header(position) {
            self.regions.attach(Region::code(position).0, Region::whole_loop(position).0);
        }
    }

    pub(super) fn is_join(&self, position: Position) -> bool {
        self.facts[position as usize].is_join
    }

    /// How many loop constructs enclose a node, one that it heads excluded.
    pub(super) fn loop_depth(&self, position: Position) -> usize {
        self.facts[position as usize].loop_depth as usize
    }

    /// The joins that follow a region, in order.
    pub(super) fn first_join(&self, region: Region) -> Option<Position> {
        Some(self.first_joins[region.0 as usize]).filter(|&join| join != 0)
    }

    pub(super) fn next_join(&self, join: Position) -> Option<Position> {
        Some(self.facts[join as usize].next_join).filter(|&join| join != 0)
    }
}
