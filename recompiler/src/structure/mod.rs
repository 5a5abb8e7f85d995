//! Turns any control flow graph into nested branches, switches and loops.
//!
//! No node is copied, nothing recurses, and the time is linear but for a logarithm on deep trees.

mod emit;
mod graph;
mod irreducible;
mod loops;
mod order;
mod placement;
mod signals;
#[cfg(test)]
mod tests;
mod tree;

use self::emit::{Emitter, Layout};
pub(crate) use self::graph::{Graph, Kind, NodeId};
use self::irreducible::{Dispatchers, Extent};

/// How many boolean flags the steps may use.
pub(crate) const FLAGS: u32 = 12;

/// One step of a structured program. No iteration of a loop reads a flag or the label that an earlier one set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Runs a node's code.
    Code(NodeId),
    /// Opens an arm for when the branch that ends a node is taken, or, if negated, is not.
    IfTaken {
        node: NodeId,
        negate: bool,
    },
    IfFlag {
        flag: u8,
        negate: bool,
    },
    IfLabel {
        label: u32,
        negate: bool,
    },
    Else,
    EndIf,
    /// Opens a loop, which repeats when control reaches its end.
    Loop,
    EndLoop,
    /// Never directly inside a switch.
    Break,
    Continue,
    Switch(NodeId),
    /// Opens the arm for a successor of the node. They come in order.
    Case {
        node: NodeId,
        successor: u32,
    },
    EndSwitch,
    SetFlag {
        flag: u8,
        value: bool,
    },
    SetLabel(u32),
    Exit,
}

/// A reusable structurizer.
#[derive(Debug, Default)]
pub(crate) struct Structurizer {
    order: order::Order,
    dispatchers: Dispatchers,
    /// The edges as they were before any dispatcher.
    edges: Vec<NodeId>,
    loops: loops::Loops,
    placement: placement::Placement,
    emitter: Emitter,
    signals: signals::Signals,
    steps: Vec<Step>,
}

impl Structurizer {
    /// The steps that take the same path as the graph, whose entry must have no predecessor.
    /// Irreducible regions add nodes to the graph.
    pub(crate) fn run(&mut self, graph: &mut Graph) -> &[Step] {
        if self.follow_line(graph) {
            return &self.steps;
        }
        self.order.compute(graph);
        if !self.order.is_reducible() {
            self.make_reducible(graph);
        }
        let Self { order, loops, placement, .. } = self;
        loops.compute(order);
        placement.compute(graph, order, loops);
        self.emitter.run(Layout { graph, order, loops, placement });
        self.signals.resolve(&self.emitter.drafts, order.len(), &mut self.steps);
        &self.steps
    }

    /// Lists the steps of a graph that never branches, as most shaders' do not, or else gives `false`.
    fn follow_line(&mut self, graph: &Graph) -> bool {
        self.steps.clear();
        let mut node = 0;
        while self.steps.len() < graph.nodes.len() {
            self.steps.push(Step::Code(node));
            match graph.node(node).kind {
                Kind::Jump => node = graph.successors(node)[0],
                Kind::FallOut => return true,
                Kind::Exit => {
                    self.steps.push(Step::Exit);
                    return true;
                }
                _ => break,
            }
        }
        false
    }

    fn make_reducible(&mut self, graph: &mut Graph) {
        let nodes = graph.nodes.len();
        self.edges.clone_from(&graph.edges);
        self.dispatchers.add(graph, &self.order, Extent::Tight);
        self.order.compute(graph);
        if !self.order.is_reducible() {
            graph.nodes.truncate(nodes);
            graph.edges.clone_from(&self.edges);
            self.order.compute(graph);
            self.dispatchers.add(graph, &self.order, Extent::Whole);
            self.order.compute(graph);
        }
    }
}
