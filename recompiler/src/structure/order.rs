//! The reverse postorder of a graph, with its predecessors and dominators.

use heaviside_ir::refill;

use super::graph::{Graph, Kind, NodeId};
use super::tree::Tree;

/// A node's place in the order. An edge to the same or an earlier position *retreats*.
pub(super) type Position = u32;

const UNSEEN: Position = Position::MAX;
const SEEN: Position = Position::MAX - 1;

/// The reachable nodes, in the guest's order as far as the edges allow.
#[derive(Debug, Default)]
pub(super) struct Order {
    pub(super) nodes: Vec<NodeId>,
    positions: Vec<Position>,
    /// Where each position's predecessors start in `predecessors`, and one more.
    starts: Vec<u32>,
    /// Where the sources of its retreating edges start.
    splits: Vec<u32>,
    predecessors: Vec<Position>,
    /// Over positions, ignoring retreating edges; in a reducible graph they make no difference.
    pub(super) dominators: Tree,
    /// Nodes to enter, and nodes to leave once their successors are done.
    stack: Vec<(NodeId, bool)>,
}

impl Order {
    pub(super) fn compute(&mut self, graph: &Graph) {
        self.sort(graph);
        self.find_predecessors(graph);
        self.dominators.reset(self.nodes.len());
        for position in 1..self.len() {
            let forward = self.forward_predecessors(position).iter().copied();
            let dominator = forward.reduce(|a, b| self.dominators.common_ancestor(a, b));
            self.dominators.attach(position, dominator.unwrap_or(0));
        }
    }

    fn sort(&mut self, graph: &Graph) {
        refill(&mut self.positions, graph.nodes.len(), UNSEEN);
        self.nodes.clear();
        self.stack.push((0, false));
        while let Some((node, is_leaving)) = self.stack.pop() {
            if is_leaving {
                self.nodes.push(node);
            } else if self.positions[node as usize] == UNSEEN {
                self.positions[node as usize] = SEEN;
                self.stack.push((node, true));
                let first = self.stack.len();
                let is_new = |successor: &&NodeId| self.positions[**successor as usize] == UNSEEN;
                for &successor in graph.successors(node).iter().filter(is_new) {
                    self.stack.push((successor, false));
                }
                // The one entered first is left first, and so comes last.
                self.stack[first..]
                    .sort_unstable_by_key(|&(node, _)| (graph.node(node).rank, node));
            }
        }
        self.nodes.reverse();
        if let Some(last) =
            self.nodes.iter().position(|&node| graph.node(node).kind == Kind::FallOut)
        {
            self.nodes[last..].rotate_left(1);
        }
        for (position, &node) in (0..).zip(&self.nodes) {
            self.positions[node as usize] = position;
        }
    }

    fn find_predecessors(&mut self, graph: &Graph) {
        refill(&mut self.starts, self.nodes.len() + 1, 0);
        for &node in &self.nodes {
            for &successor in graph.successors(node) {
                self.starts[self.positions[successor as usize] as usize] += 1;
            }
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        refill(&mut self.predecessors, total as usize, 0);
        refill(&mut self.splits, self.nodes.len(), 0);
        for (position, &node) in self.nodes.iter().enumerate().rev() {
            for &successor in graph.successors(node) {
                let start = &mut self.starts[self.positions[successor as usize] as usize];
                *start -= 1;
                self.predecessors[*start as usize] = position as Position;
            }
            self.splits[position] = self.starts[position];
        }
    }

    pub(super) fn len(&self) -> Position {
        self.nodes.len() as Position
    }

    pub(super) fn node(&self, position: Position) -> NodeId {
        self.nodes[position as usize]
    }

    /// `None` for a node that is unreachable.
    pub(super) fn position(&self, node: NodeId) -> Option<Position> {
        Some(self.positions[node as usize]).filter(|&position| position != UNSEEN)
    }

    pub(super) fn successors<'a>(
        &'a self,
        graph: &'a Graph,
        position: Position,
    ) -> impl Iterator<Item = Position> + 'a {
        graph.successors(self.node(position)).iter().map(|&node| self.positions[node as usize])
    }

    /// One entry for each edge, in ascending order.
    pub(super) fn predecessors(&self, position: Position) -> &[Position] {
        let position = position as usize;
        &self.predecessors[self.starts[position] as usize..self.starts[position + 1] as usize]
    }

    #[inline]
    pub(super) fn forward_predecessors(&self, position: Position) -> &[Position] {
        let position = position as usize;
        &self.predecessors[self.starts[position] as usize..self.splits[position] as usize]
    }

    #[inline]
    pub(super) fn retreating_predecessors(&self, position: Position) -> &[Position] {
        let position = position as usize;
        &self.predecessors[self.splits[position] as usize..self.starts[position + 1] as usize]
    }

    /// Whether every retreating edge goes to a dominator of its source.
    pub(super) fn is_reducible(&self) -> bool {
        (0..self.len()).all(|header| {
            self.retreating_predecessors(header)
                .iter()
                .all(|&latch| self.dominators.contains(header, latch))
        })
    }
}
