//! Gives each loop with several entries a single one: a dispatcher, which switches on a variable.
//!
//! Nothing is copied. Every edge that enters the region, or retreats within it, sets the variable
//! and goes to the dispatcher, which leaves the rest of the region without cycles.

use heaviside_ir::refill;

use super::graph::{Graph, Kind, NodeId};
use super::order::{Order, Position};

const UNSEEN: Position = Position::MAX;

/// Which cycles make up a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    /// Those that remain when natural loops are cut. This keeps the loops around a region as they
    /// are, but can leave an outer one with two entries.
    Tight,
    /// Everything that shares a cycle with a region. One round of this is always enough.
    Whole,
}

/// The reusable tables, over positions.
#[derive(Debug, Default)]
pub(super) struct Dispatchers {
    /// The first position of each one's strongly connected component.
    leaders: Vec<Position>,
    /// The component at hand.
    members: Vec<Position>,
    choosers: Vec<Option<NodeId>>,
}

fn is_natural(order: &Order, source: Position, target: Position) -> bool {
    source >= target && order.dominators.contains(target, source)
}

impl Dispatchers {
    pub(super) fn add(&mut self, graph: &mut Graph, order: &Order, extent: Extent) {
        refill(&mut self.leaders, order.len() as usize, UNSEEN);
        refill(&mut self.choosers, order.len() as usize, None);
        for leader in 0..order.len() {
            if self.leaders[leader as usize] == UNSEEN {
                self.gather(order, extent, leader);
                self.add_one(graph, order);
            }
        }
        // Each edge gets a chooser of its own: a shared one would be a second entry to the loop.
        for source in 0..order.len() {
            for edge in graph.node(order.node(source)).successors.clone() {
                if let Some(target) = order.position(graph.edges[edge as usize])
                    && let Some(chooser) = self.choosers[target as usize]
                    && is_diverted(&self.leaders, source, target)
                {
                    graph.nodes.push(graph.node(chooser).clone());
                    graph.edges[edge as usize] = graph.nodes.len() as NodeId - 1;
                }
            }
        }
    }

    /// The second half of Kosaraju's algorithm, whose first is the order: a component is whatever
    /// reaches its leader and is in no earlier one.
    fn gather(&mut self, order: &Order, extent: Extent, leader: Position) {
        self.leaders[leader as usize] = leader;
        refill(&mut self.members, 1, leader);
        let mut next = 0;
        while let Some(&target) = self.members.get(next) {
            next += 1;
            for &source in order.predecessors(target) {
                if self.leaders[source as usize] == UNSEEN
                    && (extent == Extent::Whole || !is_natural(order, source, target))
                {
                    self.leaders[source as usize] = leader;
                    self.members.push(source);
                }
            }
        }
    }

    /// Gives the component at hand a dispatcher, if it needs one.
    fn add_one(&mut self, graph: &mut Graph, order: &Order) {
        let Self { leaders, members: heads, choosers } = self;
        let is_irreducible = |&target: &Position| {
            let mut sources = order.retreating_predecessors(target).iter();
            sources.any(|&source| !is_natural(order, source, target))
        };
        if !heads.iter().any(is_irreducible) {
            return;
        }
        heads.retain(|&target| {
            order.predecessors(target).iter().any(|&source| is_diverted(leaders, source, target))
        });
        heads.sort_unstable();
        let dispatcher = graph.add(graph.node(order.node(heads[0])).rank);
        graph.connect(dispatcher, Kind::Dispatch, heads.iter().map(|&head| order.node(head)));
        for (choice, &head) in (0..).zip(&*heads) {
            let chooser = graph.add(graph.node(order.node(head)).rank);
            graph.connect(chooser, Kind::Choose(choice), [dispatcher]);
            choosers[head as usize] = Some(chooser);
        }
    }
}

fn is_diverted(leaders: &[Position], source: Position, target: Position) -> bool {
    source >= target || leaders[source as usize] != leaders[target as usize]
}
