//! Gives each loop with several entries a single one: a dispatcher, which switches on a variable.
//!
//! Nothing is copied. Every edge that enters the region, or retreats within it, sets the variable
//! and goes to the dispatcher, which leaves the rest of the region without cycles.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::graph::{Graph, Kind, NodeId};
use super::order::{Order, Position};

/// Which cycles make up a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    /// Those that remain when natural loops are cut. This keeps the loops around a region as they
    /// are, but can leave an outer one with two entries.
    Tight,
    /// Everything that shares a cycle with a region. One round of this is always enough.
    Whole,
}

pub(super) fn add_dispatchers(graph: &mut Graph, order: &Order, extent: Extent) {
    let is_natural = |source, target| order.dominators.contains(target, source);
    let edges = || {
        (0..order.len()).flat_map(|target| {
            order.predecessors(target).iter().map(move |&source| (source, target))
        })
    };
    let kept =
        edges().filter(|&(source, target)| extent == Extent::Whole || !is_natural(source, target));
    let components = kosaraju_scc(&DiGraph::<(), ()>::from_edges(kept));
    let mut component_of = vec![usize::MAX; order.len() as usize];
    for (component, members) in components.iter().enumerate() {
        members.iter().for_each(|member| component_of[member.index()] = component);
    }

    let mut choosers: Vec<Option<NodeId>> = vec![None; order.len() as usize];
    let is_diverted = |source: Position, target: Position| {
        source >= target || component_of[source as usize] != component_of[target as usize]
    };
    for members in &components {
        let mut heads: Vec<Position> =
            members.iter().map(|member| member.index() as Position).collect();
        let is_irreducible = |&target: &Position| {
            order.retreating_predecessors(target).iter().any(|&source| !is_natural(source, target))
        };
        if !heads.iter().any(is_irreducible) {
            continue;
        }
        heads.retain(|&target| {
            order.predecessors(target).iter().any(|&source| is_diverted(source, target))
        });
        heads.sort_unstable();
        let dispatcher = graph.add(graph.node(order.node(heads[0])).rank);
        graph.connect(dispatcher, Kind::Dispatch, heads.iter().map(|&head| order.node(head)));
        for (choice, &head) in (0..).zip(&heads) {
            let chooser = graph.add(graph.node(order.node(head)).rank);
            graph.connect(chooser, Kind::Choose(choice), [dispatcher]);
            choosers[head as usize] = Some(chooser);
        }
    }

    // Each edge gets a chooser of its own: a shared one would be a second entry to the loop.
    for source in 0..order.len() {
        for edge in graph.node(order.node(source)).successors.clone() {
            let Some(target) = order.position(graph.edges[edge as usize]) else { continue };
            if let Some(chooser) = choosers[target as usize].filter(|_| is_diverted(source, target))
            {
                graph.nodes.push(graph.node(chooser).clone());
                graph.edges[edge as usize] = graph.nodes.len() as NodeId - 1;
            }
        }
    }
}
