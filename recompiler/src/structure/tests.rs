use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const PATH_LENGTH: usize = 200;

/// Node `n + 1` gets the successors `lists[n]`; node 0 is the entry.
fn graph_of(lists: &[Vec<u32>]) -> Graph {
    let mut graph = Graph::default();
    (0..=lists.len() as u32).for_each(|rank| _ = graph.add(rank));
    graph.connect(0, Kind::Jump, [1]);
    for (node, list) in (1..).zip(lists) {
        let kind = [Kind::Exit, Kind::Jump, Kind::Branch, Kind::Switch][list.len().min(3)];
        graph.connect(node, kind, list.iter().copied());
    }
    graph
}

/// Which successor the `count`th node on a path takes.
fn choice(seed: u64, count: usize, successors: usize) -> usize {
    (xxhash_rust::xxh3::xxh3_64_with_seed(&count.to_le_bytes(), seed) % successors.max(1) as u64)
        as usize
}

fn graph_path(graph: &Graph, seed: u64) -> Vec<NodeId> {
    let mut path = vec![0];
    while path.len() < PATH_LENGTH {
        let successors = graph.successors(*path.last().unwrap());
        let Some(&next) = successors.get(choice(seed, path.len(), successors.len())) else { break };
        path.push(next);
    }
    path
}

fn nesting_change(step: Step) -> i32 {
    match step {
        Step::IfTaken { .. }
        | Step::IfFlag { .. }
        | Step::IfLabel { .. }
        | Step::Loop
        | Step::Switch(_) => 1,
        Step::EndIf | Step::EndLoop | Step::EndSwitch => -1,
        _ => 0,
    }
}

/// The first step after `from`, in the construct that is open there, that `wanted` accepts.
fn skip_to(steps: &[Step], from: usize, wanted: impl Fn(Step) -> bool) -> usize {
    let mut depth = 0;
    (from + 1..)
        .find(|&at| {
            let found = depth == 0 && wanted(steps[at]);
            depth += nesting_change(steps[at]);
            found
        })
        .unwrap()
}

/// Interprets the steps as the lifter's variables do: each iteration starts with the signals that the loop began with.
fn structured_path(graph: &Graph, original_nodes: usize, steps: &[Step], seed: u64) -> Vec<NodeId> {
    let (mut path, mut at, mut taken, mut dispatch) = (Vec::new(), 0, 0, None);
    let mut signals = ([None; FLAGS as usize], None);
    let mut open_loops = Vec::new();
    while path.len() < PATH_LENGTH {
        let mut enter = None;
        match steps[at] {
            Step::Code(node) => match graph.node(node).kind {
                Kind::Choose(value) => dispatch = Some(value as usize),
                Kind::Dispatch => taken = dispatch.take().unwrap(),
                _ => {
                    assert!((node as usize) < original_nodes);
                    path.push(node);
                    taken = choice(seed, path.len(), graph.successors(node).len());
                }
            },
            Step::IfTaken { negate, .. } => enter = Some((taken == 1) != negate),
            Step::IfFlag { flag, negate } => {
                enter = Some(signals.0[flag as usize].unwrap() != negate)
            }
            Step::IfLabel { label, negate } => {
                enter = Some((signals.1.unwrap() == label) != negate)
            }
            Step::Else => at = skip_to(steps, at, |step| step == Step::EndIf),
            Step::Loop => open_loops.push((at, signals)),
            Step::Continue | Step::EndLoop => (at, signals) = *open_loops.last().unwrap(),
            Step::Break => {
                at = skip_to(steps, open_loops.pop().unwrap().0, |step| step == Step::EndLoop)
            }
            Step::Switch(node) => {
                at = skip_to(steps, at, |step| step == Step::Case { node, successor: taken as u32 })
            }
            Step::Case { .. } => at = skip_to(steps, at, |step| step == Step::EndSwitch),
            Step::SetFlag { flag, value } => signals.0[flag as usize] = Some(value),
            Step::SetLabel(label) => signals.1 = Some(label),
            Step::EndIf | Step::EndSwitch => {}
            Step::Exit => break,
        }
        if enter == Some(false) {
            at = skip_to(steps, at, |step| matches!(step, Step::Else | Step::EndIf));
        }
        at += 1;
    }
    path
}

fn structure(graph: &Graph) -> (Graph, Vec<Step>) {
    let mut graph = graph.clone();
    let steps = Structurizer::default().run(&mut graph).to_vec();
    (graph, steps)
}

fn assert_same_paths(graph: &Graph) {
    let (extended, steps) = structure(graph);
    for seed in 0..8 {
        assert_eq!(
            structured_path(&extended, graph.nodes.len(), &steps, seed),
            graph_path(graph, seed)
        );
    }
    let mut open = Vec::new();
    let mut seen = vec![false; extended.nodes.len()];
    for &step in &steps {
        match step {
            Step::Code(node) => {
                assert!(!std::mem::replace(&mut seen[node as usize], true), "{node} is copied")
            }
            Step::Loop | Step::Switch(_) => open.push(step),
            Step::EndLoop | Step::EndSwitch => drop(open.pop()),
            Step::Break => assert_eq!(open.last(), Some(&Step::Loop)),
            _ => {}
        }
    }
}

/// Graphs whose edges mostly go a short way forward, like programs, with some going anywhere.
fn graphs() -> impl Strategy<Value = Graph> {
    let edge = prop_oneof![6 => 1..4i32, 2 => -4..1i32, 1 => -40..40i32];
    let successors = prop_oneof![1 => Just(0), 6 => Just(1), 12 => Just(2), 2 => 3..20usize];
    let node = (
        successors.prop_flat_map(move |count| prop::collection::vec(edge.clone(), count)),
        prop::option::weighted(0.2, 1..12u32),
    );
    prop::collection::vec(node, 1..60).prop_map(|nodes| {
        let last = nodes.len() as i32;
        let lists: Vec<Vec<u32>> = (1..)
            .zip(&nodes)
            .map(|(node, (edges, _))| {
                edges.iter().map(|edge| (node + edge).clamp(1, last) as u32).collect()
            })
            .collect();
        let mut graph = graph_of(&lists);
        for (node, (_, rejoin)) in (1..).zip(&nodes) {
            graph.nodes[node as usize].rejoins_at =
                rejoin.map(|distance| (node + distance).min(last as u32));
        }
        graph
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_structured_program_takes_the_same_path(graph in graphs()) {
        assert_same_paths(&graph);
    }

    #[test]
    fn dominators_agree_with_petgraph(graph in graphs()) {
        let (graph, _) = structure(&graph);
        let mut order = order::Order::default();
        order.compute(&graph);
        let edges = (0..graph.nodes.len() as u32).flat_map(|node| graph.successors(node).iter().map(move |&target| (node, target)));
        let expected = simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(0));
        for position in 1..order.len() {
            let dominator = NodeIndex::from(order.node(order.dominators.parent(position)));
            prop_assert_eq!(Some(dominator), expected.immediate_dominator(order.node(position).into()));
        }
    }
}

#[test]
fn a_diamond_is_a_plain_branch() {
    use Step::*;
    let (_, steps) = structure(&graph_of(&[vec![2, 3], vec![4], vec![4], vec![]]));
    assert_eq!(
        steps,
        [
            Code(0),
            Code(1),
            IfTaken { node: 1, negate: true },
            Code(2),
            Else,
            Code(3),
            EndIf,
            Code(4),
            Exit
        ]
    );
}

#[test]
fn the_code_after_a_loop_is_not_nested_in_it() {
    use Step::*;
    let (_, steps) = structure(&graph_of(&[vec![2, 1], vec![]]));
    assert_eq!(
        steps,
        [
            Code(0),
            Loop,
            Code(1),
            IfTaken { node: 1, negate: true },
            Break,
            EndIf,
            Continue,
            EndLoop,
            Code(2),
            Exit
        ]
    );
}

#[test]
fn a_declared_rejoining_point_follows_the_branch_that_dominates_it() {
    // Both ways out of the loop pass node 3, which the guest runs before the lanes meet at 4.
    let mut graph = graph_of(&[vec![2], vec![2, 3], vec![4], vec![]]);
    graph.nodes[1].rejoins_at = Some(4);
    let (_, steps) = structure(&graph);
    assert_eq!(steps[steps.len() - 2..], [Step::Code(4), Step::Exit]);
    assert_eq!(steps.iter().copied().map(nesting_change).sum::<i32>(), 0);
}

#[test]
fn a_long_chain_of_exits_nests_only_so_deep() {
    let count = 5000;
    let mut lists: Vec<Vec<u32>> = (1..count).map(|node| vec![node + 1, count]).collect();
    lists.push(vec![]);
    let graph = graph_of(&lists);
    assert_same_paths(&graph);
    let depths = structure(&graph).1.into_iter().scan(0, |depth, step| {
        *depth += nesting_change(step);
        Some(*depth)
    });
    assert!(depths.max().unwrap() <= 210);
}
