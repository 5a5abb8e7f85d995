//! Khronos's validators.

use std::fs;
use std::process::Command;

use heaviside::{Api, HostPass, Language, Profile, Shader, Stage};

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
        fs::write(&file, shader.code.as_bytes()).unwrap();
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
