//! The text form prints what it parses, and explains what it cannot.

use heaviside_ir::{Builder, Cleanup, Op, Program, Type, Value, Var, verify};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// One of everything, as the printer spells it.
const SAMPLE: &str = "\
stage fragment
modes {early_fragment_tests: true}
variable @in1_z {components: 2, direction: input, interpolation: flat, semantic: {location: {component: 2, location: 1}}}
variable @gl_SampleMask {direction: output, semantic: {built_in: sample_mask}}
buffer @fs_c3 {source: {bank: 3}, space: uniform}
buffer @smem {bytes: 64, space: shared}
texture @fs_tex_pool {count: 4, dimension: 2d_array, kind: combined, source: texture_pool}
support {storage_remainder: {bank: 0, offset: 784}}

helper @scale f64, bool -> f64
  %0 = Select f64 $1, $0, -0.5:f64
  Return f64 %0

main
  %0 = LoadInput f32 @in1_z.y  ^0008
  %1 = Uniform u32 @fs_c3 #0x10
  Loop  ^loop_0010
    %2 = Phi u32 undef, %6
    %3 = FCompare bool less unordered flush %2, 1.5
    If %3  ^then_0018
      Break
    Else  ^else_0020
    EndIf  ^merge_0020
    Switch %1  ^0028
    Case 1, 0x100  ^case_0030
      %4 = Atomic u32 @smem #SMax 0, 0xffffffff
    Case  ^case_0038
      %5 = Fma f32 precise round_up %0, 0x7fc00000, -0.0
    EndSwitch  ^merge_0040
    %6 = Phi u32 %4, %5
    Continue
  EndLoop  ^merge_0048
  %7 = Vector f32x3 %0, 1e-7, 0.0
  %8 = Gather f32x4 @fs_tex_pool #3 element=%1, coordinates=%7
  %9 = Extract f32 aux=0 %8
  %10 = Call f64 @scale undef:f64, true
  StoreOutput u32 @gl_SampleMask _, 0, %9
  Return
";

#[test]
fn the_sample_prints_as_it_is_written() {
    let program: Program = SAMPLE.parse().unwrap();
    verify(&program).unwrap();
    assert_eq!(program.to_string(), SAMPLE);
}

#[test]
fn a_byte_order_mark_comments_and_line_endings_change_nothing() {
    let saved = format!("\u{feff}{}", SAMPLE.replace("  ", "\t").replace('\n', " ; note\r\n"));
    assert_eq!(saved.parse::<Program>(), SAMPLE.parse());
}

#[test]
fn errors_give_the_line_and_the_cause() {
    for (text, message) in [
        ("", "line 1: there is no `main`"),
        ("Return", "line 1: `Return` is not a declaration"),
        ("buffer @b {bytes: 4}", "line 1: the field `space` is missing"),
        ("buffer @b {space: shared, size: 4}", "line 1: unknown field `size`"),
        ("buffer @b {space: shared}\nbuffer @b {space: private}", "line 2: `@b` is declared twice"),
        ("main\nJump", "line 2: unknown operation `Jump`"),
        ("main\nLoad u32 0", "line 2: Load needs the @name of what it uses"),
        ("main\nLoad u32 @b 0", "line 2: `@b` is not declared"),
        ("main\nINeg u32 1, 2", "line 2: unexpected `2` in INeg"),
        ("main\nINeg u32 0x100000000", "line 2: `0x100000000` is not an operand"),
        ("main\nINeg u32 %a", "line 2: `%a` is not defined"),
        ("main\n%a = INeg u32 1\n%a = INeg u32 2", "line 3: `%a` is defined twice"),
        ("main\nLoop\nEndIf", "line 3: this EndIf has no If"),
        ("main\nLoop\nBreak", "line 2: this construct is never closed"),
    ] {
        assert_eq!(text.parse::<Program>().unwrap_err().to_string(), message);
    }
}

/// A program of nested branches and loops that the steps describe.
fn build(steps: &[(u8, u32)]) -> Program {
    const STATE: Var = Var(0);
    let mut builder = Builder::default();
    builder.start(false);
    builder.set(STATE, Builder::ZERO);
    let mut closers: Vec<fn(&mut Builder)> = Vec::new();
    for (address, &(step, bits)) in (0..).step_by(8).zip(steps) {
        builder.set_address(address);
        let operands = [builder.get(STATE), builder.constant(bits)];
        let mut apply = |op, ty| builder.push(heaviside_ir::Inst::new(op, ty, operands));
        let (sum, is_less) = (apply(Op::FAdd, Type::F32), apply(Op::ULt, Type::Bool));
        builder.set(STATE, sum);
        match step {
            0 => {
                builder.begin_if(is_less);
                closers.push(Builder::end_if);
            }
            1 => {
                builder.begin_loop([(STATE, Type::U32)]);
                builder.break_if(is_less);
                closers.push(Builder::end_loop);
            }
            2 => builder.if_then(is_less, |builder| builder.terminate(Op::Kill, Value::NONE)),
            _ => closers.pop().into_iter().for_each(|close| close(&mut builder)),
        }
    }
    closers.into_iter().rev().for_each(|close| close(&mut builder));
    let mut program = Program::default();
    builder.finish(&mut program.main);
    Cleanup::default().run(&mut program, true);
    program
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn built_programs_survive_a_round_trip(steps in prop::collection::vec((0..5u8, any::<u32>()), 0..24)) {
        let program = build(&steps);
        prop_assert_eq!(verify(&program), Ok(()));
        let parsed: Program = program.to_string().parse().unwrap();
        prop_assert_eq!(verify(&parsed), Ok(()));
        prop_assert_eq!(parsed.to_string(), program.to_string());
    }

    #[test]
    fn mistyped_text_is_refused_or_prints_again(edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..3)) {
        let mut words: Vec<_> = SAMPLE.split_inclusive([' ', '\n']).collect();
        for [target, source] in edits {
            let replacement = *source.get(&words);
            *target.get_mut(&mut words) = replacement;
        }
        match words.concat().parse::<Program>() {
            Ok(program) if verify(&program).is_ok() => {
                let text = program.to_string();
                prop_assert_eq!(text.parse::<Program>().unwrap().to_string(), text);
            }
            Ok(program) => prop_assert!(program.to_string().contains("main")),
            Err(error) => prop_assert!((1..=SAMPLE.lines().count() + 2).contains(&error.line)),
        }
    }
}

#[test]
fn the_example_in_the_manual_is_a_program() {
    let example = include_str!("../../docs/ir.md").split("```").nth(1).unwrap();
    verify(&example.parse().unwrap()).unwrap();
}
