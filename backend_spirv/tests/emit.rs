//! Spells programs given as text, and checks the result with `spirv-val` and against snapshots.

use std::io::Write;
use std::process::{Command, Stdio};

use heaviside::Bindings;
use heaviside_ir::{Api, Builder, Cleanup, Inst, Op, Profile, Program, Type, Value, Var, verify};
use heaviside_spirv::{EmitContext, EmitError};
use rspirv::binary::Disassemble;

fn finish(mut program: Program, profile: &Profile) -> Program {
    verify(&program).unwrap();
    Cleanup::default().run(&mut program, profile.features.descriptor_aliasing);
    verify(&program).unwrap();
    Bindings::default().assign(&mut program, profile).unwrap();
    program
}

fn emit(text: &str, profile: &Profile) -> Result<Vec<u32>, EmitError> {
    EmitContext::default().emit(&finish(text.parse().unwrap(), profile), profile)
}

fn disassemble(words: &[u32]) -> String {
    rspirv::dr::load_words(words).unwrap().disassemble()
}

fn validate(words: &[u32], profile: &Profile) {
    let environment = match (profile.api, profile.spirv_minor_version) {
        (Api::OpenGl, _) => "opengl4.5",
        (_, ..=3) => "vulkan1.1",
        (_, ..=5) => "vulkan1.2",
        _ => "vulkan1.3",
    };
    let mut validator = Command::new("spirv-val")
        .args(["--target-env", environment, "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("spirv-val, of SPIRV-Tools, must be installed");
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = validator.wait_with_output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{environment}: {complaint}\n{}", disassemble(words));
}

/// Desktop Vulkan in each version of SPIR-V from `oldest` on, the newest first.
fn vulkan(oldest: u8) -> Vec<Profile> {
    let profile =
        |spirv_minor_version| Profile::vulkan_full().with_spirv_minor_version(spirv_minor_version);
    (oldest..=6).rev().map(profile).collect()
}

fn every_host() -> Vec<Profile> {
    let named = Profile::vulkan_minimal().with_debug_names(true);
    [vulkan(0), vec![named, Profile::opengl_spirv()]].concat()
}

macro_rules! programs {
    ($($name:ident: $profiles:expr,)*) => {
        const PROGRAMS: &[&str] = &[$($name::TEXT),*];

        $(mod $name {
            use super::*;

            pub const TEXT: &str = include_str!(concat!("programs/", stringify!($name), ".ir"));

            #[test]
            fn is_valid() {
                for profile in $profiles {
                    validate(&emit(TEXT, &profile).unwrap(), &profile);
                }
            }

            #[test]
            fn spelling() {
                insta::assert_snapshot!(disassemble(&emit(TEXT, &Profile::vulkan_full()).unwrap()));
            }
        })*
    };
}

programs! {
    arithmetic: every_host(),
    bindless: vulkan(0),
    buffers: every_host(),
    demote: vulkan(0),
    flow: every_host(),
    fragment: every_host(),
    geometry: every_host(),
    images: every_host(),
    shuffles: vulkan(3),
    tess_control: every_host(),
    tess_eval: every_host(),
    textures: every_host(),
    vertex: every_host(),
    votes: every_host(),
    widths: vulkan(0),
}

#[test]
fn opengl_has_no_aliasing_and_no_sets() {
    let profile = Profile::opengl_spirv().with_debug_names(true);
    insta::assert_snapshot!(disassemble(&emit(buffers::TEXT, &profile).unwrap()));
}

#[test]
fn opengl_has_its_own_built_ins_and_origin() {
    let spelled = |text| disassemble(&emit(text, &Profile::opengl_spirv()).unwrap());
    assert!(spelled(vertex::TEXT).contains("BuiltIn VertexId"));
    assert!(spelled(fragment::TEXT).contains("OriginLowerLeft"));
    assert!(spelled(votes::TEXT).contains("OpSubgroupBallotKHR"));
}

#[test]
fn debug_names_name_blocks() {
    let profile = Profile::vulkan_full().with_debug_names(true);
    let text = disassemble(&emit(flow::TEXT, &profile).unwrap());
    assert!(text.contains("\"loop_0008\"") && text.contains("\"merge_0080\""), "{text}");
}

#[test]
fn a_used_context_gives_what_a_new_one_does() {
    let profile = Profile::vulkan_full();
    let refused = "main\n Loop\n %0 = WarpLane u32\n %1 = IEq bool %0, 0\n If %1\n Break\n Else\n EndIf\n Continue\n EndLoop\n Return";
    let mut context = EmitContext::default();
    for text in PROGRAMS.iter().chain([&refused]).chain(PROGRAMS) {
        let program = finish(text.parse().unwrap(), &profile);
        assert_eq!(context.emit(&program, &profile), emit(text, &profile));
    }
}

#[test]
fn refusals_name_the_operation_and_its_address() {
    let text = "buffer @b {space: private, bytes: 4}\n main\n %0 = WarpLane u32 ^0048\n Store u32 @b 0, %0\n Return";
    let error = emit(text, &Profile::vulkan_full()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot spell WarpLane at 0x0048 as SPIR-V: it must be lowered first"
    );
    let error = emit(shuffles::TEXT, &Profile::opengl_spirv()).unwrap_err();
    assert!(matches!(error, EmitError::Unspellable { op: Op::SubgroupShuffle, .. }));
}

#[test]
fn a_switch_too_long_for_one_instruction_is_refused() {
    let cases: Vec<_> = (0..1 << 15).map(|case: u32| case.to_string()).collect();
    let text =
        format!("main\n Switch 0\n Case {}\n Return\n Case\n EndSwitch\n Return", cases.join(" "));
    assert!(matches!(emit(&text, &Profile::vulkan_full()), Err(EmitError::Limit(_))));
}

/// Which blocks an `if` gets depends on both of its arms, so this tries every pair.
#[test]
fn every_pair_of_arms_is_valid() {
    const STATE: Var = Var(0);
    let endings: [fn(&mut Builder); 4] = [
        |_| {},
        Builder::break_loop,
        Builder::continue_loop,
        |builder| builder.terminate(Op::Return, Value::NONE),
    ];
    let arms: Vec<_> =
        endings.iter().flat_map(|ending| [(false, ending), (true, ending)]).collect();
    let step = |builder: &mut Builder, op, ty| {
        let operands = [builder.get(STATE), builder.constant(3)];
        builder.push(Inst::new(op, ty, operands))
    };
    let arm = |builder: &mut Builder, (has_code, ending): (bool, &fn(&mut Builder))| {
        let state = if has_code { step(builder, Op::FAdd, Type::F32) } else { builder.constant(9) };
        builder.set(STATE, state);
        ending(builder);
    };
    let mut builder = Builder::default();
    builder.start(false);
    builder.set(STATE, Builder::ZERO);
    for (&then, &otherwise) in arms.iter().flat_map(|then| arms.iter().map(move |it| (then, it))) {
        builder.begin_loop([(STATE, Type::U32)]);
        let is_done = step(&mut builder, Op::IEq, Type::Bool);
        builder.break_if(is_done);
        let condition = step(&mut builder, Op::ULt, Type::Bool);
        builder.begin_if(condition);
        arm(&mut builder, then);
        builder.begin_else();
        arm(&mut builder, otherwise);
        builder.end_if();
        builder.end_loop();
    }
    let mut program = Program::default();
    builder.finish(&mut program.main);
    let profile = Profile::vulkan_full();
    validate(&EmitContext::default().emit(&finish(program, &profile), &profile).unwrap(), &profile);
}
