//! The cases that have a GLSL source, with the decompiled GLSL in its place, named such as `game/hero`.

use heaviside::{BindingKind, Code, Compiler, Profile, Shader, Source};
use heaviside_decompiler::{Decompiler, Options};
use heaviside_dumps::{Case, Dump};
use heaviside_replay::{Linking, Setup, check};
use heaviside_tests::{
    Host, corpus, corpus_case, corpus_folder, on_small_stack, run_trials, trial,
};

/// Where deko3d keeps the handles of each stage, and then its images and its storage buffers.
const HANDLES: [u32; 6] = [0x10, 0x1b0, 0x350, 0x4f0, 0x690, 0xa0];
const IMAGES: u32 = 0x80;
const STORAGE: u32 = 0xa0;

/// Binds what the guest has to the numbers in its source, whatever the decompiler says of them.
fn bind_as_source(shader: &mut Shader) {
    let first = HANDLES[shader.resources.stage as usize];
    shader.resources.bindings.retain_mut(|binding| {
        let number = match (binding.source, binding.kind) {
            (Source::Bank(bank), _) => bank.checked_sub(2).map(u32::from),
            (Source::Descriptor(at), _) => Some((u32::from(at.offset) - first - STORAGE) / 16),
            (Source::Handle { location, .. }, kind) => {
                let is_image = matches!(kind, BindingKind::Image | BindingKind::ImageBuffer);
                let start = first + if is_image { IMAGES } else { 0 };
                u32::from(location.first.address.offset).checked_sub(start).map(|it| it / 4)
            }
            _ => None,
        };
        binding.bytes_used = None;
        number.map(|number| binding.binding = number).is_some()
    });
}

fn judge(case: &Case) -> Result<(), String> {
    let dump = Dump::from(case.clone());
    let sources = on_small_stack(|| Decompiler::new().decompile(&dump, &Options::default()));
    let sources = sources.map_err(|error| error.to_string())?;

    let wanted = Profile::opengl();
    let setup = Setup::new(case, &wanted, &Host::System.device(wanted.api), Linking::Separate);
    let mut shaders = setup.translate(&mut Compiler::new()).map_err(|error| error.to_string())?;
    shaders.retain_mut(|shader| {
        bind_as_source(shader);
        let source = sources.iter().find(|it| it.stage == shader.resources.stage);
        source.map(|source| shader.code = Code::Glsl(source.glsl.clone())).is_some()
    });
    let setup = Setup { linking: Linking::Together, ..setup };
    let outputs = Host::System.with(wanted.api, |worker| setup.run(&shaders, worker));
    let mismatches = check(case, &outputs.map_err(|error| error.to_string())?);
    let mismatches = Vec::from_iter(mismatches.iter().map(ToString::to_string));
    if mismatches.is_empty() { Ok(()) } else { Err(mismatches.join("\n")) }
}

fn has_source(name: &str) -> bool {
    let files = corpus_folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().any(|file| file.extension().is_some_and(|it| it == "glsl"))
}

fn main() -> std::process::ExitCode {
    let cases = corpus().into_iter().filter(|name| name.starts_with("game/") && has_source(name));
    run_trials(cases.map(|name| trial(name.clone(), move || judge(&corpus_case(&name)))))
}
