//! The modes of shuffles, votes and barriers that the corpus leaves out.

use heaviside::{ErrorKind, Profile};
use heaviside_tests::Dispatch;

use crate::{assert_words, last_shader};

/// Runs the body in lanes that have their number in R0, and checks R0 and R1 in each.
#[track_caller]
fn assert_lanes(lanes: u32, body: &str, expected: impl Fn(u32) -> [u32; 2]) {
    let rows: Vec<_> = (0..lanes).map(|lane| [lane]).collect();
    assert_words(
        &Dispatch::lanes(body, &rows, 2),
        &(0..lanes).flat_map(expected).collect::<Vec<_>>(),
    );
}

#[test]
fn a_shuffle_out_of_range_keeps_its_value_and_clears_its_predicate() {
    let check = |shuffle: &str, source: fn(u32) -> Option<u32>| {
        let expected = |lane| [source(lane).unwrap_or(lane), source(lane).is_some().into()];
        assert_lanes(32, &format!("{shuffle}; SEL R1, RZ, 0x1, !P0;"), expected);
    };
    check("SHFL.UP P0, R0, R0, 0x1, 0x1c00", |lane| (lane % 4 != 0).then(|| lane - 1));
    check("SHFL.DOWN P0, R0, R0, 0x3, 0x181f", |lane| (lane % 8 < 5).then_some(lane + 3));
    check("SHFL.BFLY P0, R0, R0, 0x4, 0x1c03", |lane| (lane & 4 != 0).then_some(lane ^ 4));
    check("SHFL.IDX P0, R0, R0, 0x3, 0x1c02", |_| None);
}

#[test]
fn a_vote_on_clipping_has_no_effect() {
    assert_lanes(2, "VOTE.VTG.R 0x0; VOTE.EQ R1, P0, PT; SEL R0, R0, 0x9, P0;", |lane| {
        [lane, 0b11]
    });
}

#[test]
fn barriers_reduce_over_the_workgroup() {
    let body = "ISETP.LT.AND P0, PT, R0, 0x2d, PT;
        BAR.RED.POPC 0x0, P0; B2R.RESULT R0;
        BAR.RED.AND 0x0, P0; B2R.RESULT RZ, P1;
        BAR.RED.OR 0x1, 0x40, !P0; B2R.RESULT RZ, P2;
        BAR.RED.AND 0x0, PT; B2R.RESULT RZ, P3;
        P2R R1, PR, RZ, 0xe;";
    assert_lanes(64, body, |_| [45, 0b1100]);
}

#[test]
fn a_barrier_for_some_warps_is_reported() {
    let approximations = |barrier: &str| {
        let dispatch = Dispatch::new(&format!("{barrier}; EXIT;")).threads(64);
        last_shader(&dispatch, &Profile::vulkan_full()).resources.approximations.len()
    };
    assert_eq!(
        ["BAR.SYNC 0x0", "BAR.SYNC 0x1, 0x40", "BAR.SYNC 0x1, 0x20", "BAR.ARV 0x1, 0x40"]
            .map(approximations),
        [0, 0, 1, 1]
    );
}

#[test]
fn saving_a_barrier_is_refused() {
    let error = Dispatch::new("B2R R0, 0x1; EXIT;").translate(&Profile::vulkan_full()).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::Refused(_)));
}
