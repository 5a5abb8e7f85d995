//! Each invariant has a program that breaks it alone.

use heaviside_ir::{Inst, Op, Program, Value, verify};

const DECLARATIONS: &str = "
    variable @in {direction: input, semantic: {location: {location: 0, component: 0}}, components: 2}
    buffer @bank {space: uniform}
    texture @texture {kind: combined, dimension: 2d}
    helper @same u32 -> u32
    Return u32 $0
    main
";

/// A program from instructions that slashes divide.
fn program(body: &str) -> Program {
    format!("{DECLARATIONS}{}", body.replace('/', "\n")).parse().unwrap()
}

fn assert_problems(cases: &[(&str, &str)]) {
    for &(body, problem) in cases {
        assert_eq!(verify(&program(body)).map_err(|error| error.problem), Err(problem), "{body}");
    }
}

#[test]
fn structure() {
    assert_problems(&[
        ("Barrier", "a terminator must end the function"),
        ("Kill / Return", "only a marker may follow a terminator or a Switch"),
        ("If true / EndIf / Return", "an If needs an Else, and a Switch a default"),
        ("Switch 0 / Case 1 / EndSwitch / Return", "an If needs an Else, and a Switch a default"),
        ("Switch 0 / Case / Case 1 / EndSwitch / Return", "no arm may follow an Else or a default"),
        ("Switch 0 / Case 1, 1 / Case / EndSwitch / Return", "a switch lists a constant twice"),
        ("Switch 0 / Case undef / Case / EndSwitch / Return", "a Case lists only constants"),
        ("Case / Return", "the marker does not belong to the innermost construct"),
        ("Loop / EndLoop / Return", "a terminator must end a loop's body"),
        ("Continue", "a Continue must be in a loop"),
        (
            "Loop / Switch 0 / Case / Break / EndSwitch / Unreachable / EndLoop / Return",
            "a Break must be in a loop, with no switch between",
        ),
    ]);
}

#[test]
fn scopes_and_phis() {
    assert_problems(&[
        ("%a = INeg u32 %a / Return", "an operand is out of scope"),
        (
            "Loop / %a = INeg u32 1 / Break / EndLoop / INeg u32 %a / Return",
            "an operand is out of scope",
        ),
        ("%a = Barrier / INeg u32 %a / Return", "an operand names no result"),
        (
            "If true / %a = INeg u32 1 / Else / EndIf / Phi u32 %a, %a / Return",
            "an operand is out of scope on its edge",
        ),
        ("If true / Else / EndIf / Phi u32 1 / Return", "a phi has fewer operands than edges"),
        (
            "If true / Kill / Else / EndIf / Phi u32 1, 2 / Return",
            "a phi has more operands than edges",
        ),
        (
            "Loop / Phi u32 1 / Continue / EndLoop / Unreachable",
            "a phi has fewer operands than edges",
        ),
        (
            "If true / Else / EndIf / Barrier / Phi u32 1, 2 / Return",
            "a phi must directly follow its marker",
        ),
    ]);
}

#[test]
fn types_and_ids() {
    assert_problems(&[
        ("IAdd u32 1", "an operand is missing"),
        ("IAdd u32 1, true", "an operand has a type that the operation cannot read"),
        ("IAdd u32 1, 1:u64", "the operands' types do not fit the operation"),
        ("FAdd u32 1.0, 1.0", "the result has the wrong type"),
        ("Vector f32x3 1.0, 2.0", "the operands' types do not fit the operation"),
        ("Return u32 1", "the operands' types do not fit the operation"),
        ("Load u32 aux=1 0", "there is no such buffer"),
        ("Store u32 @bank 0, 0", "the buffer is read-only"),
        ("LoadInput f32 @in.z", "there is no such component"),
        ("LoadInput f32 @in", "the type is not the variable's"),
        ("LoadInput f32 @in.x 0", "the indices do not fit the variable"),
        ("LoadOutput f32 @in.x", "the variable has the other direction"),
        ("Sample f32x4 @texture", "an operand is missing"),
        (
            "ImageLoad f32x4 @texture coordinates=0",
            "the operation does not work on this kind of texture",
        ),
        ("Call u32 @same true", "the operands' types do not fit the operation"),
        (
            "Return / helper @again -> u32 / Call u32 @again",
            "a function calls only the helpers before it",
        ),
        ("Return / helper @loud -> u32 / Barrier", "a helper has no effects but on buffers"),
    ]);
}

#[test]
fn links_that_text_cannot_get_wrong() {
    let sound = program("If true / Else / EndIf / Phi u32 1, 2 / Return");
    assert_eq!(verify(&sound), Ok(()));
    for (op, argument, problem) in [
        (Op::If, 0, "an operand names no result"),
        (Op::If, 1, "the If names another Else"),
        (Op::If, 2, "a marker names no end"),
        (Op::EndIf, 0, "the markers of a construct do not name each other"),
        (Op::Phi, 1, "the list lies outside the pool"),
        (Op::Phi, 2, "a phi names another construct"),
    ] {
        let mut broken = sound.clone();
        broken.main.insts.iter_mut().find(|inst| inst.op == op).unwrap().args[argument] = 1000;
        assert_eq!(verify(&broken).unwrap_err().problem, problem);
    }
    let mut broken = sound;
    broken.main[Value::NONE] = Inst::new(Op::Barrier, heaviside_ir::Type::Void, []);
    assert_eq!(verify(&broken).unwrap_err().problem, "a function must start with a Nop");
}

#[test]
fn an_error_quotes_the_instruction() {
    assert_eq!(
        verify(&program("%a = INeg u32 1 / %b = Not bool %a ^0028")).unwrap_err().to_string(),
        "an operand has a type that the operation cannot read, at `%1 = Not bool %0` in main (address 0x0028)"
    );
}
