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
