//! Loading cases.

mod common;

use common::{case_folders, data};
use heaviside::{Guest, InputTopology, ProgramKind, Stage};
use heaviside_dumps::Case;

#[test]
fn every_case_of_the_corpus_loads() {
    let folders: Vec<_> = case_folders().collect();
    assert!(folders.len() >= 802);
    for folder in folders {
        let case = Case::load(&folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
        assert!(ProgramKind::ALL.iter().any(|&kind| case.code(kind).is_some()));
    }
}

#[test]
fn a_kernel_has_cuda_conventions() {
    let case = Case::load(&data("corpus/cuda/shared_words")).unwrap();
    let state = case.state();
    let table = state.storage_descriptors[Stage::Compute as usize].unwrap();
    assert_eq!((state.literal_bank, table.first.offset, table.count), (Some(2), 0x140, 2));
    assert_ne!(state.shared_window, state.local_window);
}

#[test]
fn the_topology_after_tessellation_is_the_tessellators() {
    let case = Case::load(&data("corpus/stages/all_five")).unwrap();
    assert_eq!(case.state().input_topology, InputTopology::Triangles);
}

fn enlarged(description: serde_json::Value) -> heaviside_dumps::case::Description {
    let case =
        Case::new(serde_json::from_value(description).unwrap(), Vec::new(), |_| unreachable!());
    case.unwrap().enlarged().description().clone()
}

#[test]
fn an_enlarged_dispatch_is_repeated_within_limits() {
    for (groups, z) in [([2, 1, 1], 2048), ([1, 1, 64], 65472), ([65535, 65535, 2], 2)] {
        let dispatch =
            enlarged(serde_json::json!({"dispatch": {"groups": groups}})).dispatch.unwrap();
        assert_eq!(dispatch.groups, [groups[0], groups[1], z]);
    }
}

#[test]
fn viewports_grow_with_enlarged_targets() {
    let draw = serde_json::json!({
        "topology": "points", "vertex_count": 1, "size": [64, 1024, 2], "viewports": [[1, 2, 3, 4]],
        "color_targets": ["rgba8_unorm"], "depth_target": true,
    });
    let draw = enlarged(serde_json::json!({"draw": draw})).draw.unwrap();
    assert_eq!((draw.size, draw.depth_target), ([512, 1024, 2], false));
    assert_eq!(draw.viewports, [[8.0, 2.0, 24.0, 4.0]]);
}
