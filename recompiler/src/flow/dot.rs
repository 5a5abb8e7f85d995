//! A control flow graph in the DOT language, with each block's instructions.

use std::fmt::Write;

use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;

use super::Flow;
use super::code::instruction_words;
use crate::structure::Kind;

impl Flow {
    pub(crate) fn to_dot(&self) -> String {
        let mut drawn = DiGraph::<String, &str>::new();
        for block in &self.blocks {
            let mut label = format!("block_{:04x}\n", 8 * block.code.start);
            let last = block.code.end + u32::from(self.ends_with_transfer(block));
            for word in instruction_words(block.code.start..last) {
                let _ =
                    writeln!(label, "{:04x}  {}", 8 * word, self.code.site(8 * word).instruction);
            }
            drawn.add_node(label);
        }
        for (source, node) in (0..).zip(&self.graph.nodes) {
            for (position, &target) in self.graph.successors(source).iter().enumerate() {
                let style =
                    if (node.kind, position) == (Kind::Branch, 1) { "label = taken" } else { "" };
                drawn.add_edge(source.into(), target.into(), style);
            }
            if let Some(target) = node.rejoins_at.filter(|_| source != 0) {
                drawn.add_edge(source.into(), target.into(), "style = dotted");
            }
        }
        drawn.retain_nodes(|graph, node| graph.neighbors_undirected(node).next().is_some());
        let edge_style =
            |_, edge: petgraph::graph::EdgeReference<'_, &str>| (*edge.weight()).to_owned();
        let node_style = |_, _| "shape = box fontname = monospace".to_owned();
        Dot::with_attr_getters(&drawn, &[Config::EdgeNoLabel], &edge_style, &node_style).to_string()
    }
}
