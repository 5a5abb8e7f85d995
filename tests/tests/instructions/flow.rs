//! Branches, the control stack, jump tables and calls.

use heaviside::{ErrorKind, Format, Profile, Stage};
use heaviside_tests::{Dispatch, Draw, for_each_profile};

use crate::{check, check_dispatch, counting, ir};

fn failure(dispatch: &Dispatch) -> heaviside::Error {
    dispatch.translate(&Profile::vulkan_full()).unwrap_err()
}

#[test]
fn branches_count_from_the_next_word_across_scheduling_words() {
    for padding in 0..4 {
        let nops = "NOP;".repeat(padding);
        let body = format!(
            "{nops} ISETP.EQ.AND P0, PT, R0, 0x1, PT; @P0 BRA skip; IADD R0, R0, 0x10; {nops} skip: IADD R0, R0, 0x100"
        );
        check(&body, &counting(2), |[x]| [x + if x == 1 { 0x100 } else { 0x110 }]);
    }
}

#[test]
fn only_reachable_code_is_decoded() {
    let body = "BRA on; .word 0xffffffffffffffff; .word 0x0; on: IADD R0, R0, 0x1";
    check(body, &counting(2), |[x]| [x + 1]);
}

#[test]
fn a_reachable_bad_word_is_named_with_its_address() {
    let error = failure(&Dispatch::new("NOP; .word 0xffffffffffffffff; EXIT"));
    assert_eq!(
        error.to_string(),
        "compute program at 0x0010, `0xffffffffffffffff`: invalid encoding"
    );
}

#[test]
fn running_off_the_end_is_an_error() {
    assert_eq!(failure(&Dispatch::new("MOV R0, R1")).kind, ErrorKind::OutsideCode);
}

#[test]
fn a_pop_with_nothing_to_pop_is_an_error() {
    let error = failure(&Dispatch::new("NOP; SYNC"));
    assert_eq!(error.site.unwrap().instruction, "SYNC");
}

#[test]
fn a_break_drops_the_newer_sync_entries() {
    let body = "SSY outer; PBK broken; SSY inner;
        ISETP.EQ.AND P0, PT, R0, 0x1, PT; @P0 BRK; SYNC;
        inner: IADD R0, R0, 0x10; BRK;
        broken: IADD R0, R0, 0x100; SYNC;
        outer: IADD R0, R0, 0x1000";
    check(body, &counting(2), |[x]| [x + if x == 1 { 0x1100 } else { 0x1110 }]);
}

#[test]
fn a_sync_reaches_past_a_newer_break_entry() {
    let body = "SSY joined; PBK broken; ISETP.EQ.AND P0, PT, R0, 0x1, PT; @P0 SYNC; BRK;
        broken: IADD R0, R0, 0x10; SYNC;
        joined: IADD R0, R0, 0x100";
    check(body, &counting(2), |[x]| [x + if x == 1 { 0x100 } else { 0x110 }]);
}

#[test]
fn a_loop_continues_through_its_own_entry() {
    let body = "MOV R1, RZ; PBK done; top: PCNT top;
        ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 BRK; IADD R0, R0, -0x1;
        LOP.AND.NZ P1, RZ, R0, 0x1; @P1 CONT; IADD R1, R1, R0; CONT;
        done: MOV R0, R1";
    check(body, &counting(8), |[x]| [(0..x).filter(|n| n % 2 == 0).sum()]);
}

#[test]
fn a_push_in_a_loop_that_never_pops_it_does_not_grow_the_stack() {
    let body = "top: SSY done; IADD R0, R0, 0x3; ISETP.LT.AND P0, PT, R0, 0xa, PT; @P0 BRA top; SYNC; done: NOP";
    check(body, &counting(4), |[x]| [x + 3 * (10 - x).div_ceil(3)]);
}

#[test]
fn a_transfer_needs_both_its_guard_and_its_condition() {
    let rows = [[0, 0], [0, 1], [1, 0], [1, 1]];
    let setup = "ISETP.NE.AND P0, PT, R0, RZ, PT; IADD RZ.CC, R1, RZ; MOV R0, RZ";
    for (before, transfer, after) in [
        ("", "BRA CC.EQ, on", ""),
        ("SSY on", "SYNC CC.EQ", "SYNC"),
        ("PBK on", "BRK CC.EQ", "BRK"),
    ] {
        let body = format!("{setup}; {before}; @!P0 {transfer}; MOV R0, 0x1; {after}; on: NOP");
        check(&body, &rows, |[guard, tested]| [u32::from(!(guard == 0 && tested == 0))]);
    }
    let exit = format!("{setup}; @!P0 EXIT CC.EQ; MOV R0, 0x1");
    check(&exit, &rows, |[guard, tested]| [u32::from(!(guard == 0 && tested == 0))]);
}

/// A switch on R0 with three cases, whose table goes in bank 1. Each case is a group of 32 bytes.
fn switch(bound: &str, jump: &str) -> Dispatch {
    let text = format!(
        "S2R R0, SR_TID.X; SHL R2, R0, 0x2; BRA start;
        MOV R1, 0xa; BRA done; NOP; MOV R1, 0xb; BRA done; NOP; MOV R1, 0xc; BRA done; NOP;
        start: {bound}; SHL R0, R0, 0x2; {jump};
        done: IADD R2.CC, R2, c[0x0][0x140]; IADD.X R3, RZ, c[0x0][0x144]; STG.E [R2], R1; EXIT"
    );
    Dispatch::new(&text).threads(4)
}

const CLAMP: &str = "IMNMX.U32 R0, R0, 0x2, PT";
const TABLE_JUMP: &str = "LDC R0, c[0x1][R0+0x8]; BRX R0 -0xa8; NOP";

#[test]
fn a_clamp_bounds_a_jump_table() {
    // The words around the table would be taken for targets by a guess.
    let table = [0x28u32, 0x28, 0x68 - 8, 0x28 - 8, 0x48 - 8, 0x08];
    let dispatch = switch(CLAMP, "LDC R0, c[0x1][R0+0x8]; BRX R0 -0xa8").constants(1, 0, &table);
    check_dispatch(&dispatch, &[0xc, 0xa, 0xb, 0xb]);
    let shaders = dispatch.translate(&Profile::vulkan_full()).unwrap();
    assert_eq!(shaders[0].resources.approximations, []);
    assert!(
        shaders[0]
            .resources
            .bindings
            .iter()
            .all(|binding| binding.source != heaviside::Source::Bank(1)),
        "the table is read at run time"
    );
}

#[test]
fn a_jump_table_may_lie_in_any_bank_and_be_indexed_by_the_jump() {
    let absolute = switch(CLAMP, "JMX c[0x5][R0+0x10]").constants(5, 0x10, &[0x48u32, 0x68, 0x28]);
    check_dispatch(&absolute, &[0xb, 0xc, 0xa, 0xa]);
}

#[test]
fn a_table_without_a_bound_is_read_while_it_is_plausible_and_reported() {
    let dispatch = switch("NOP", TABLE_JUMP).constants(1, 8, &[0x20u32, 0x40, 0x60, 0x20, 0x7777]);
    check_dispatch(&dispatch, &[0xa, 0xb, 0xc, 0xa]);
    let shaders = dispatch.translate(&Profile::vulkan_full()).unwrap();
    assert!(shaders[0].resources.approximations[0].description.contains("inferred"));
}

const LOAD: &str = "LDC R0, c[0x1][R0+0x8]";
const JUMP: &str = "JMX R0 0x0";
const CASES: [u32; 4] = [0x28, 0x48, 0x68, 0x08];

#[track_caller]
fn check_exact_switch(dispatch: Dispatch, expected: &[u32]) {
    let dispatch = dispatch.constants(1, 8, &CASES).constants(2, 8, &[0x68u32, 0x28, 0x48, 0x08]);
    check_dispatch(&dispatch, expected);
    assert_eq!(
        dispatch.translate(&Profile::vulkan_full()).unwrap()[0].resources.approximations,
        []
    );
}

#[test]
fn a_table_is_found_along_the_data_flow() {
    for between in [
        "MOV R7, R0; MOV R0, RZ; MOV R0, R7".to_owned(),
        "NOP;".repeat(300) + "NOP",
        "CAL f; BRA on; f: IADD R9, R9, 0x1; RET; on: NOP".to_owned(),
        "again: IADD R9, R9, 0x1; ISETP.LT.AND P0, PT, R9, 0x3, PT; @P0 BRA again".to_owned(),
        // The nearest load by address never reaches the jump.
        "@P3 BRA other; BRA on; other: LDC R0, c[0x7][R0]; EXIT; on: NOP".to_owned(),
    ] {
        let dispatch = switch(CLAMP, &format!("{LOAD}; {between}; {JUMP}"));
        check_exact_switch(dispatch, &[0xa, 0xb, 0xc, 0xc]);
    }
}

#[test]
fn a_jump_may_take_its_target_from_either_of_two_tables() {
    let other = "LDC R0, c[0x2][R0+0x8]";
    for loads in [
        format!("@P0 BRA other; {LOAD}; BRA on; other: {other}; on: NOP"),
        format!("@!P0 {LOAD}; @P0 {other}"),
    ] {
        let jump = format!("ISETP.EQ.AND P0, PT, R2, RZ, PT; {loads}; {JUMP}");
        check_exact_switch(switch(CLAMP, &jump), &[0xc, 0xb, 0xc, 0xc]);
    }
}

#[test]
fn a_table_is_as_long_as_any_path_needs() {
    let bound = format!(
        "ISETP.EQ.AND P0, PT, R0, 0x1, PT; @P0 BRA short; {CLAMP}; BRA on;
         short: IMNMX.U32 R0, R0, 0x0, PT; on: NOP"
    );
    check_exact_switch(switch(&bound, &format!("{LOAD}; {JUMP}")), &[0xa, 0xa, 0xc, 0xc]);
}

#[test]
fn jumps_over_one_table_each_reach_their_own_case() {
    let jumps = format!("{LOAD}; ISETP.EQ.AND P0, PT, R2, 0x4, PT; @P0 {JUMP}; NOP; {JUMP}");
    check_exact_switch(switch(CLAMP, &jumps), &[0xa, 0xb, 0xc, 0xc]);
}

#[test]
fn a_jump_whose_table_is_not_found_is_refused() {
    let spilled = format!("{LOAD}; STL [RZ], R0; LDL R0, [RZ]; {JUMP}; NOP; EXIT");
    let dispatch = switch(CLAMP, &spilled).constants(1, 8, &CASES).local_memory(16);
    assert_eq!(failure(&dispatch).kind, ErrorKind::UnknownTargets);
}

#[test]
fn complementary_predicates_make_one_choice() {
    let body = "ISETP.EQ.AND P0, PT, R0, 0x1, PT; @P0 MOV R1, 0x5; IADD R0, R0, 0x1; @!P0 MOV R1, 0x7; @P0 IADD R0, R0, R1; @!P0 IADD R0, R0, -R1";
    let rows = [[0, 99], [1, 99]];
    check(body, &rows, |[x, _]| if x == 1 { [7, 5] } else { [(x + 1).wrapping_sub(7), 7] });
    assert_eq!(
        ir(&Dispatch::lanes(body, &rows, 2)).matches("Load ").count(),
        1,
        "the old R1 is still read"
    );
}

#[test]
fn a_guarded_instruction_may_change_its_own_guard() {
    let body = "ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 ISETP.EQ.AND P0, PT, R0, 0x1, PT; @P0 IADD R0, R0, 0x10; @!P0 IADD R0, R0, 0x100";
    check(body, &counting(3), |[x]| [x + if x == 1 { 0x10 } else { 0x100 }]);
}

#[test]
fn a_subroutine_shares_all_registers_and_may_exit() {
    let body = "CAL twice; CAL twice; BRA on;
        twice: IADD R0, R0, R0; ISETP.GT.AND P0, PT, R0, 0x8, PT; @P0 EXIT; RET;
        on: IADD R0, R0, 0x1";
    check(body, &counting(5), |[x]| [if 4 * x > 8 { 0 } else { 4 * x + 1 }]);
}

#[test]
fn fragment_outputs_are_written_at_exit_and_not_at_return() {
    let text =
        ".stage fragment; .color 0 r; CAL first; MOV32I R0, 0x40000000; CAL last; MOV R0, RZ; EXIT;
        first: MOV32I R0, 0x3f800000; RET; last: FADD R0, R0, 1; EXIT";
    let draw = Draw::new().size(1, 1).targets(&[Format::R32Float]).stage(Stage::Fragment, text);
    for_each_profile(|profile| assert_eq!(draw.run(profile).color(0)[0][0], 3.0));
}

#[test]
fn a_recursive_call_uses_a_stack_of_its_own() {
    let body = "MOV R1, RZ; CAL down; BRA on;
        down: ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 RET; IADD R0, R0, -0x1; CAL down; IADD R0, R0, 0x1; IADD R1, R1, R0; RET;
        on: MOV R0, R1";
    check(body, &counting(12), |[x]| [x * (x + 1) / 2]);
}

#[test]
fn calls_that_would_explode_if_inlined_share_their_subroutines() {
    // Each level calls the next twice, of which only the second call is ever made.
    let levels = (0..6).map(|level| format!("f{level}: @P0 BRA skip{level}; CAL f{0}; skip{level}: CAL f{0}; IADD R0, R0, 0x1; RET;", level + 1));
    let body = format!(
        "ISETP.LT.U32.AND P0, PT, R0, 0x100, PT; CAL f0; BRA on; {} f6: {} RET; on: NOP",
        String::from_iter(levels),
        "NOP;".repeat(700)
    );
    check(&body, &counting(2), |[x]| [x + 6]);
    assert!(
        ir(&Dispatch::lanes(&body, &counting(2), 1)).contains("Switch"),
        "the calls were inlined"
    );
}

#[test]
fn a_pop_in_a_recursive_call_finds_the_entry_of_an_outer_caller() {
    for (push, pop) in [("PBK", "BRK"), ("SSY", "SYNC"), ("PEXIT", "EXIT"), ("PLONGJMP", "LONGJMP")]
    {
        // Each level counts on the way in, and only one that returns counts on the way out.
        let body = format!(
            "MOV R1, RZ; CAL outer; IADD R1, R1, 0x1000; BRA on;
             outer: {push} caught; CAL down; {pop}; caught: RET;
             down: ISETP.EQ.AND P0, PT, R1, 0x3, PT; @P0 {pop}; ISETP.EQ.AND P0, PT, R1, R0, PT; @P0 RET;
             IADD R1, R1, 0x1; CAL down; IADD R1, R1, 0x10; RET;
             on: MOV R0, R1"
        );
        check(&body, &counting(5), |[x]| [0x1000 + if x < 3 { 0x11 * x } else { 3 }]);
    }
}

#[test]
fn calls_through_one_pointer_may_be_many() {
    let calls = (0..150).map(|call| format!("PRET c{call}; JMX R4 0x0; c{call}:"));
    let subroutines = (0..150).map(|number| format!("s{number}: IADD R0, R0, {number}; RET;"));
    let text = format!(
        "S2R R2, SR_TID.X; SHL R2, R2, 0x2; MOV32I R4, s2; MOV32I R5, s149; ICMP.EQ R4, R4, R5, R2; {}
         IADD R2.CC, R2, c[0x0][0x140]; IADD.X R3, RZ, c[0x0][0x144]; STG.E [R2], R0; EXIT;
         {} end: BRA end",
        String::from_iter(calls),
        String::from_iter(subroutines),
    );
    assert_eq!(Dispatch::new(&text).threads(2).run(&Profile::vulkan_full()), [2 * 150, 149 * 150]);
}

#[test]
fn an_indirect_call_reaches_the_subroutine_that_its_pointer_names() {
    let text = "S2R R0, SR_TID.X; SHL R2, R0, 0x2; MOV32I R4, double;
        ISETP.GT.AND P0, PT, R0, 0x1, PT; @P0 MOV32I R4, negate; PRET back; JMX R4 0x0;
        back: IADD R2.CC, R2, c[0x0][0x140]; IADD.X R3, RZ, c[0x0][0x144]; STG.E [R2], R0; EXIT;
        double: IADD R0, R0, R0; RET; negate: IADD R0, RZ, -R0; RET; end: BRA end";
    check_dispatch(
        &Dispatch::new(text).threads(4),
        &[0, 2, 2u32.wrapping_neg(), 3u32.wrapping_neg()],
    );
}

#[test]
fn a_trap_ends_the_thread() {
    check(
        "ISETP.EQ.AND P0, PT, R0, 0x1, PT; @!P0 BRA on; BPT.TRAP 0x1; on: IADD R0, R0, 0x5",
        &counting(3),
        |[x]| [if x == 1 { 0 } else { x + 5 }],
    );
}

#[test]
fn a_stack_that_fits_in_local_memory_passes_the_check_for_overflow() {
    let body = "IADD R1, R0, -0x40; S2R R2, SR_LMEMHIOFF; ISETP.GE.U32.AND P0, PT, R1, R2, PT;
        @P0 BRA fits; BPT.TRAP 0x1; fits: STL [R1], R0; LDL R0, [R1]";
    check_dispatch(&Dispatch::lanes(body, &[[0x40]], 1).local_memory(0x40), &[0x40]);
}

#[test]
fn a_loop_may_swap_registers() {
    let body = "top: MOV R3, R0; MOV R0, R1; MOV R1, R3; IADD R2, R2, -0x1; ISETP.GT.AND P0, PT, R2, RZ, PT; @P0 BRA top";
    check(
        body,
        &[[4, 9, 1], [4, 9, 2], [4, 9, 3]],
        |[a, b, swaps]| if swaps % 2 == 1 { [b, a] } else { [a, b] },
    );
}

#[test]
fn a_loop_may_have_two_entries() {
    let body = "MOV R1, RZ; LOP.AND.NZ P0, RZ, R0, 0x1; @P0 BRA odd;
        even: IADD R1, R1, 0x1; IADD R0, R0, -0x1;
        odd: IADD R1, R1, 0x10; IADD R0, R0, -0x1; ISETP.GT.AND P1, PT, R0, RZ, PT; @P1 BRA even;
        MOV R0, R1";
    check(body, &counting(7), |[x]| {
        [if x % 2 == 1 { 0x10 + 0x11 * (x / 2) } else { 0x11 * (x / 2).max(1) }]
    });
}

#[test]
fn the_zero_register_as_destination_still_sets_flags() {
    check("IADD RZ.CC, R0, R1; IADD.X R0, RZ, RZ", &[[u32::MAX, 1], [1, 1]], |[a, b]| {
        [a.overflowing_add(b).1.into()]
    });
}

#[test]
fn modifiers_mean_the_same_in_every_operand_form() {
    let forms = "MOV R4, c[0x3][0x0];
        XMAD.MRG R2, R0, R4.H1, R1; XMAD.MRG R3, R0, c[0x3][0x0].H1, R1; XMAD R1, R0.H1, R1, c[0x3][0x0];
        MOV32I R0, 0x40400000; MOV32I R5, 0x40000000; FFMA32I R0, R5, 4, R0";
    let dispatch =
        Dispatch::lanes(forms, &[[0x0002_0003, 5]], 4).constants(3, 0, &[0x0007_0009u32]);
    check_dispatch(&dispatch, &[11f32.to_bits(), 0x0007_0009 + 2 * 5, 0x0009_001a, 0x0009_001a]);
}
