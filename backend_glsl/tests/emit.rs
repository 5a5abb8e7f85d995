//! Spells programs given as text, and checks the result with glslang and against snapshots.

use std::fs;
use std::process::Command;

use heaviside::Bindings;
use heaviside_glsl::{EmitError, Emitter};
use heaviside_ir::{Api, Cleanup, Feature, Language, Op, Profile, Program, verify};

fn finish(text: &str, profile: &Profile) -> Program {
    let mut program = text.parse().unwrap();
    Cleanup::default().run(&mut program, profile.features.descriptor_aliasing);
    verify(&program).unwrap();
    Bindings::default().assign(&mut program, profile).unwrap();
    program
}

fn emit(text: &str, profile: &Profile) -> Result<String, EmitError> {
    Emitter::default().emit(&finish(text, profile), profile)
}

fn validate(text: &str, profile: &Profile) {
    let stage =
        ["vert", "tesc", "tese", "geom", "frag", "comp"][finish(text, profile).stage as usize];
    let (folder, glsl) = (tempfile::tempdir().unwrap(), emit(text, profile).unwrap());
    fs::write(folder.path().join("shader"), &glsl).unwrap();
    let mut validator = Command::new("glslangValidator");
    if profile.api == Api::Vulkan {
        validator.args(["--target-env", "vulkan1.2"]);
    }
    let output = validator.current_dir(&folder).args(["-S", stage, "shader"]).output();
    let output = output.expect("glslangValidator must be installed");
    assert!(output.status.success(), "{}\n{glsl}", String::from_utf8_lossy(&output.stdout));
}

fn vulkan() -> Profile {
    Profile::vulkan_full().with_language(Language::Glsl)
}

/// OpenGL with the extensions of a desktop driver.
fn extended() -> Profile {
    Profile::opengl().with(Feature::Demote).with(Feature::SubgroupShuffle)
}

/// The first profile of each program gives its snapshot. Most programs are the SPIR-V back end's.
macro_rules! programs {
    ($($folder:literal { $($name:ident: $profiles:expr,)* })*) => {
        const PROGRAMS: &[&str] = &[$($($name::TEXT,)*)*];

        $($(mod $name {
            use super::*;

            pub const TEXT: &str = include_str!(concat!($folder, stringify!($name), ".ir"));

            #[test]
            fn is_valid() {
                $profiles.iter().for_each(|profile| validate(TEXT, profile));
            }

            #[test]
            fn spelling() {
                let glsl = emit(TEXT, &$profiles[0]).unwrap();
                insta::assert_snapshot!(glsl);
            }
        })*)*
    };
}

programs! {
    "programs/" {
        floats: [Profile::opengl()],
        loops: [Profile::opengl().with_debug_names(true)],
    }
    "../../backend_spirv/tests/programs/" {
        arithmetic: [Profile::opengl().with_workarounds(Default::default()), vulkan()],
        bindless: [vulkan()],
        buffers: [Profile::opengl(), vulkan()],
        demote: [extended(), vulkan()],
        flow: [Profile::opengl()],
        fragment: [Profile::opengl(), vulkan()],
        geometry: [Profile::opengl(), vulkan()],
        images: [Profile::opengl(), vulkan()],
        shuffles: [extended(), vulkan()],
        tess_control: [Profile::opengl(), vulkan()],
        tess_eval: [Profile::opengl(), vulkan()],
        textures: [Profile::opengl(), vulkan()],
        vertex: [Profile::opengl(), vulkan()],
        votes: [Profile::opengl(), extended(), vulkan()],
        widths: [vulkan()],
    }
}

#[test]
fn a_used_emitter_gives_what_a_new_one_does() {
    let mut emitter = Emitter::default();
    for profile in [vulkan(), extended()] {
        for text in PROGRAMS.iter().filter(|&&text| text != bindless::TEXT) {
            assert_eq!(emitter.emit(&finish(text, &profile), &profile), emit(text, &profile));
        }
    }
}

#[test]
fn refusals_name_their_cause() {
    let lane = "buffer @b {space: private, bytes: 4}\n main\n %0 = WarpLane u32\n Store u32 @b 0, %0\n Return";
    assert_eq!(emit(lane, &Profile::opengl()), Err(EmitError::NotLowered(Op::WarpLane)));
    let error = emit(widths::TEXT, &Profile::opengl()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "GLSL cannot express an atomic operation on memory of another type"
    );
    let with_views = Profile::opengl().with(Feature::DescriptorAliasing);
    let error = emit(widths::TEXT, &with_views).unwrap_err();
    assert_eq!(error.to_string(), "GLSL cannot express float controls on OpenGL");
}

#[test]
fn depth_costs_neither_stack_nor_width() {
    const DEPTH: usize = 5_000;
    let mut text = "buffer @b {space: private, bytes: 4}\n main\n %0 = Load u32 @b 0\n".to_owned();
    for level in 0..DEPTH {
        text += &format!("%{} = FNeg f32 %{level}\n", level + 1);
    }
    text += &format!("%c = IEq bool %{DEPTH}, 0\n{}", "If %c\n".repeat(DEPTH));
    text += &format!("Store u32 @b 0, 1\n{}Return", "Else\nEndIf\n".repeat(DEPTH));
    let glsl = emit(&text, &Profile::opengl()).unwrap();
    assert_eq!(glsl.matches("if (").count(), DEPTH);
    assert!(glsl.lines().all(|line| line.len() < 100));
}
