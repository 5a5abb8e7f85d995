//! Khronos's validators.

use std::fs;
use std::process::Command;

use heaviside::{Api, Code, HostPass, Language, Profile, Rate, Shader, Stage};
use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::Decoration;

/// Checks each shader with `spirv-val` or `glslangValidator`, for the oldest environment that the
/// profile allows, and gives the tool's complaint.
pub fn validate(shaders: &[Shader], profile: &Profile) -> Result<(), String> {
    HostPass::all(shaders).try_for_each(|pass| validate_pipeline(pass.shaders, profile))
}

fn validate_pipeline(shaders: &[Shader], profile: &Profile) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let files = shaders.iter().map(|shader| {
        let extension = glslang_extension(shader.resources.stage);
        let file = folder.path().join(shader.resources.stage.name()).with_extension(extension);
        fs::write(&file, with_patch_apart(shader).as_bytes()).unwrap();
        file
    });
    let environment = match (profile.api, profile.spirv_minor_version) {
        (Api::OpenGl, _) => "opengl4.5",
        (Api::Vulkan, ..=3) => "vulkan1.1",
        (Api::Vulkan, 4) => "vulkan1.1spv1.4",
        (Api::Vulkan, 5) => "vulkan1.2",
        (Api::Vulkan, 6..) => "vulkan1.3",
    };
    match (profile.language, profile.api) {
        (Language::Glsl, Api::OpenGl) => succeed(Command::new("glslangValidator").args(files)),
        (Language::Glsl, Api::Vulkan) => {
            let environment = environment.trim_end_matches("spv1.4");
            succeed(
                Command::new("glslangValidator")
                    .current_dir(&folder)
                    .args(["--target-env", environment])
                    .args(files),
            )
        }
        (Language::Spirv, _) => files.into_iter().try_for_each(|file| {
            succeed(Command::new("spirv-val").args(["--target-env", environment]).arg(file))
        }),
    }
}

/// Whether a variable of the patch has the location number of one of its vertices'.
pub fn shares_patch_locations(shader: &Shader) -> bool {
    [&shader.resources.inputs, &shader.resources.outputs].into_iter().any(|variables| {
        let has =
            |rate, semantic| variables.iter().any(|it| (it.rate, it.semantic) == (rate, semantic));
        variables.iter().any(|it| it.rate == Rate::Patch && has(Rate::Vertex, it.semantic))
    })
}

/// The code, with the patch's locations moved past the others if it shares any. They are a space of
/// their own, which `spirv-val` has known only since 2024.
fn with_patch_apart(shader: &Shader) -> Code {
    let words = match &shader.code {
        Code::Spirv(words) if shares_patch_locations(shader) => words,
        code => return code.clone(),
    };
    let mut module = rspirv::dr::load_words(words).unwrap();
    let annotations = module.annotations.clone();
    let is_patch = |id: &Operand| {
        annotations
            .iter()
            .any(|it| it.operands == [id.clone(), Operand::Decoration(Decoration::Patch)])
    };
    for annotation in &mut module.annotations {
        if let [id, Operand::Decoration(Decoration::Location), Operand::LiteralBit32(location)] =
            &mut annotation.operands[..]
            && is_patch(id)
        {
            *location += 32;
        }
    }
    Code::Spirv(module.assemble())
}

/// The extension by which `glslangValidator` tells a file's stage.
pub fn glslang_extension(stage: Stage) -> &'static str {
    ["vert", "tesc", "tese", "geom", "frag", "comp"][stage as usize]
}

fn succeed(command: &mut Command) -> Result<(), String> {
    let tool = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {tool}: {error}"))?;
    let text = [output.stdout, output.stderr].concat();
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{tool}: {}", String::from_utf8_lossy(&text)))
    }
}
