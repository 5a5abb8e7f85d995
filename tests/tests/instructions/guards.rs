//! Predicated runs that read textures, which stay branches.

use heaviside::{Dimension, Format};
use heaviside_dumps::case::Texture;
use heaviside_tests::Dispatch;

use crate::{check_dispatch, counting, ir};

/// P0 holds in the odd ones of four lanes. `FETCH Rd, Ra` reads texel `Ra` of 10, 20, 30 and 40.
fn dispatch(body: &str) -> Dispatch {
    let lines = body.split(';').map(|line| match line.split_once("FETCH ") {
        Some((guard, registers)) => format!("{guard}TLDS.LZ RZ, {registers}, RZ, 0x1, 2D, R;"),
        None => format!("{line};"),
    });
    let body = format!("LOP.AND.NZ P0, RZ, R0, 0x1; {}", String::from_iter(lines));
    let texture = Texture::new(Dimension::D2, Format::R32Uint, [4, 1, 1]);
    Dispatch::lanes(&body, &counting(4), 1).texture(1, texture, &[10u32, 20, 30, 40])
}

#[track_caller]
fn check_branches(body: &str, branches: usize, expected: [u32; 4]) {
    let dispatch = dispatch(body);
    check_dispatch(&dispatch, &expected);
    let text = ir(&dispatch);
    assert_eq!(text.matches(" If ").count(), branches, "{text}");
}

#[test]
fn alternating_guards_make_one_branch() {
    let body = "@P0 FETCH R1, R0; @!P0 FETCH R1, RZ; @P0 FETCH R2, RZ; @!P0 IADD R0, R0, 0x1;
        @P0 IADD R1, R1, R1; @!P0 FETCH R2, R0; IADD R0, R1, R2";
    check_branches(body, 1, [30, 50, 50, 90]);
}

#[test]
fn a_run_joins_the_branch_on_its_predicate() {
    let pair = "@P0 FETCH R1, R0; @!P0 FETCH R1, RZ";
    for (guard, expected) in [("P0", [40, 20, 40, 40]), ("!P0", [10, 50, 10, 70])] {
        let rest = "MOV R2, 0x2; FETCH R2, R2; IADD R1, R1, R2; skip: MOV R0, R1";
        check_branches(&format!("{pair}; @{guard} BRA skip; {rest}"), 1, expected);
    }
    let arms = "@P0 BRA odd; IADD R0, R1, R0; BRA done; odd: SHL R0, R1, 0x1; done: NOP";
    check_branches(&format!("{pair}; {arms}"), 1, [10, 40, 12, 80]);
}

#[test]
fn runs_join_nested_branches() {
    let body =
        "ISETP.LT.AND P1, PT, R0, 0x2, PT; @P0 FETCH R1, R0; @!P0 FETCH R1, RZ; @P0 BRA done;
        @P1 FETCH R2, RZ; @!P1 FETCH R2, R0; @P1 BRA add; SHL R2, R2, 0x1;
        add: IADD R1, R1, R2; done: MOV R0, R1";
    check_branches(body, 2, [20, 20, 70, 40]);
}

#[test]
fn a_run_ends_where_its_predicate_is_written() {
    let body = "MOV R1, RZ; @P0 FETCH R1, R0; @P0 ISETP.EQ.AND P0, PT, R0, 0x1, PT;
        @!P0 FETCH R2, RZ; @P0 BRA done; IADD R1, R1, R2; done: MOV R0, R1";
    check_dispatch(&dispatch(body), &[10, 20, 10, 50]);
}
