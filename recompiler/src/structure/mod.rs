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
use self::irreducible::{Extent, add_dispatchers};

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

    fn make_reducible(&mut self, graph: &mut Graph) {
        let original = graph.clone();
        for extent in [Extent::Tight, Extent::Whole] {
            graph.clone_from(&original);
            self.order.compute(graph);
            add_dispatchers(graph, &self.order, extent);
            self.order.compute(graph);
            if self.order.is_reducible() {
                break;
            }
        }
    }
}

/// Makes a reused table hold `length` copies of a value.
fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
