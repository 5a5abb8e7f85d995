//! The cases that have a GLSL source, with the decompiled GLSL in its place, named such as `game/hero`.

use heaviside::{Binding, BindingKind, Code, Compiler, Profile, Shader, Source};
use heaviside_decompiler::{Decompiled, Decompiler, Options};
use heaviside_dumps::case::Need;
use heaviside_dumps::{Case, Dump};
use heaviside_replay::{Linking, Setup, check};
use heaviside_tests::{
    Host, Shape, corpus, corpus_case, corpus_folder, on_small_stack, run_trials, trial,
};

/// Where deko3d keeps the handles of each stage, and how far after that its images and its storage buffers.
const HANDLES: [u32; 6] = [0x10, 0x1b0, 0x350, 0x4f0, 0x690, 0xa0];
const IMAGES: u32 = 0x80;
const STORAGE: u32 = 0xa0;
/// A software driver takes minutes over a longer program.
const MOST_CODE_BYTES: usize = 64 << 10;

/// The real sources of these cases, which have blocks, textures, images and every stage between
/// them, check the code with which the decompiler and `Setup::with_sources` number resources.
const ORIGINALS: [&str; 5] = [
    "game/compute_blur",
    "game/particle_update",
    "game/tessellated_terrain",
    "game/tone_map",
    "stages/geometry_resources",
];

/// The number that a resource has in the source, whatever the decompiler says of it.
fn source_binding(binding: &mut Binding, first: u32) -> Option<u32> {
    match binding.source {
        Source::Bank(bank) => bank.checked_sub(2).map(u32::from),
        Source::Descriptor(at) => Some(u32::from(at.offset).checked_sub(first + STORAGE)? / 16),
        Source::Handle { location, .. } if location.first.address.bank == 0 => {
            let offset = u32::from(location.first.address.offset).checked_sub(first)?;
            binding.kind = match binding.kind {
                BindingKind::Texture if offset >= IMAGES => BindingKind::Image,
                BindingKind::TextureBuffer if offset >= IMAGES => BindingKind::ImageBuffer,
                kind => kind,
            };
            Some(offset % IMAGES / 4)
        }
        _ => None,
    }
}

/// Puts decompiled text in the place of a translation, with the source's bindings.
fn substitute(shader: &mut Shader, decompiled: &Decompiled) {
    let (first, bindings) = (HANDLES[decompiled.stage as usize], &mut shader.resources.bindings);
    // A translation binds no storage buffer of which only the size is read.
    let storage = bindings.iter().find(|it| it.kind == BindingKind::StorageBuffer).cloned();
    for &(source, _) in &decompiled.bindings {
        if matches!(source, Source::Descriptor(_)) && bindings.iter().all(|it| it.source != source)
        {
            let mut binding = storage.clone().expect("the case stores its result");
            binding.source = source;
            bindings.push(binding);
        }
    }
    bindings.retain_mut(|binding| {
        // What the source reaches without a binding has one that the decompiler made up.
        let made_up = decompiled.bindings.iter().find(|it| it.0 == binding.source).map(|it| it.1);
        let number = source_binding(binding, first).or(made_up);
        binding.bytes_used = None;
        number.map(|number| binding.binding = number).is_some()
    });
    shader.code = Code::Glsl(decompiled.glsl.clone());
}

fn run_on(host: Host, case: &Case, stages: &[Decompiled]) -> Result<(), String> {
    let wanted = Profile::opengl();
    let setup = Setup::new(case, &wanted, &host.device(wanted.api), Linking::Separate);
    let together = Setup { linking: Linking::Together, ..setup };
    // Linking may drop a stage or a binding that the text still has.
    let shaders =
        setup.translate(&mut Compiler::new()).or_else(|_| together.translate(&mut Compiler::new()));
    let mut shaders = shaders.map_err(|error| error.to_string())?;
    shaders.retain_mut(|shader| {
        let decompiled = stages.iter().find(|it| it.stage == shader.resources.stage);
        decompiled.map(|it| substitute(shader, it)).is_some()
    });
    run(host, &together, &shaders)
}

fn judge_original(name: &str) -> Result<(), String> {
    let (case, wanted) = (corpus_case(name), Profile::opengl());
    let sources = case.sources(&corpus_folder(name)).unwrap().unwrap();
    let setup = Setup::new(&case, &wanted, &Host::System.device(wanted.api), Linking::Together);
    let shaders = setup.with_sources(&mut Compiler::new(), &sources);
    run(Host::System, &setup, &shaders.map_err(|error| error.to_string())?)
}

fn run(host: Host, setup: &Setup, shaders: &[Shader]) -> Result<(), String> {
    let outputs = host.with(setup.profile.api, |worker| setup.run(shaders, worker));
    let mismatches = check(setup.case, &outputs.map_err(|error| error.to_string())?);
    let mismatches = Vec::from_iter(mismatches.iter().map(ToString::to_string));
    if mismatches.is_empty() { Ok(()) } else { Err(mismatches.join("\n")) }
}

fn judge(case: &Case) -> Result<(), String> {
    let dump = Dump::from(case.clone());
    let stages = on_small_stack(|| Decompiler::new().decompile(&dump, &Options::default()));
    let stages = stages.map_err(|error| error.to_string())?;
    // A source has no workarounds, so the older driver's faults show.
    run_on(Host::System, case, &stages).or_else(|fault| match Host::Recent.is_installed() {
        true => run_on(Host::Recent, case, &stages),
        false => Err(fault),
    })
}

/// Hard control flow fits a small stack, and four times as much gives about four times the lines.
fn grows_linearly(shape: Shape) -> Result<(), String> {
    let lines = |instructions| {
        let dump = Dump::from(shape.case(instructions));
        let stages = on_small_stack(|| Decompiler::new().decompile(&dump, &Options::default()));
        stages.map(|it| it[0].glsl.lines().count()).map_err(|error| error.to_string())
    };
    let (small, large) = (lines(1000)?, lines(4000)?);
    if large < 6 * small { Ok(()) } else { Err(format!("{small} lines, then {large}")) }
}

/// Whether the case has a source, and one that a software driver can run: its subgroups are no warps.
fn is_runnable(name: &str) -> bool {
    let mut files = corpus_folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.any(|file| file.extension().is_some_and(|it| it == "glsl")) && {
        let case = corpus_case(name);
        let stages = &case.description().stages;
        !case.description().needs.contains(&Need::Warp)
            && stages.iter().all(|it| case.code(it.stage).unwrap().len() <= MOST_CODE_BYTES)
    }
}

fn main() -> std::process::ExitCode {
    let cases = corpus().into_iter().filter(|name| is_runnable(name));
    let decompiled = cases.map(|name| trial(name.clone(), move || judge(&corpus_case(&name))));
    let originals =
        ORIGINALS.map(|name| trial(format!("original/{name}"), || judge_original(name)));
    let shapes =
        Shape::ALL.map(|it| trial(format!("shape/{}", it.name), move || grows_linearly(it)));
    run_trials(decompiled.chain(originals).chain(shapes))
}
