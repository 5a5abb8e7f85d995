//! A control flow graph, as the structurizer sees it.

use std::ops::Range;

/// An index into [`Graph::nodes`]. The entry is 0.
pub(crate) type NodeId = u32;

/// What the structurizer knows of a node.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// Where its successors lie in [`Graph::edges`].
    pub(crate) successors: Range<u32>,
    pub(crate) kind: Kind,
    /// Where the lanes that part after this node meet again, as `SSY` and its like declare.
    pub(crate) rejoins_at: Option<NodeId>,
    /// Breaks ties in the order of the output: the guest address.
    pub(crate) rank: u32,
}

/// How a node picks its successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It has one.
    Jump,
    /// The second if its condition holds, else the first.
    Branch,
    /// By a value.
    Switch,
    /// It has none: the program ends.
    Exit,
    /// It has none: control runs on into whatever follows the structured program.
    FallOut,
    /// Made for an irreducible region: sets the dispatch variable, then jumps.
    Choose(u32),
    /// Made for an irreducible region: picks the successor that the dispatch variable names.
    Dispatch,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<NodeId>,
}

impl Graph {
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.edges.clear();
    }

    /// Adds a node that ends the program until it is [connected](Self::connect).
    pub(crate) fn add(&mut self, rank: u32) -> NodeId {
        self.nodes.push(Node { successors: 0..0, kind: Kind::Exit, rejoins_at: None, rank });
        self.nodes.len() as NodeId - 1
    }

    pub(crate) fn connect(
        &mut self,
        node: NodeId,
        kind: Kind,
        successors: impl IntoIterator<Item = NodeId>,
    ) {
        let start = self.edges.len() as u32;
        self.edges.extend(successors);
        let node = &mut self.nodes[node as usize];
        (node.kind, node.successors) = (kind, start..self.edges.len() as u32);
    }

    #[inline]
    pub(crate) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    #[inline]
    pub(crate) fn successors(&self, node: NodeId) -> &[NodeId] {
        let Range { start, end } = self.node(node).successors;
        &self.edges[start as usize..end as usize]
    }
}
