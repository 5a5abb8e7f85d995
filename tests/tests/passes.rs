//! The file tests of `tests/passes/`, each named after its folder and file. `docs/testing.md`
//! describes the files.

use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};

use heaviside::{Compiler, ErrorKind, Profile, Stage};
use heaviside_dumps::{Case, Overlay, case::Texture};
use heaviside_ir::{Builder, Cleanup, Program, Rewriter, verify};
use heaviside_tests::{Dispatch, Draw, Scene, Work, run_trials, trial};
use similar::TextDiff;

/// The folder for the builder's simplifier, which is no pass but runs inside all of them.
const SIMPLIFY: &str = "simplify";
const EXPECTED: &str = "--- expected\n";

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// What a file holds before its expectation.
#[derive(Default)]
struct Input<'a> {
    profile: Profile,
    state: Overlay,
    /// The texture or image whose handle is word 1 of bank 0.
    texture: Option<Texture>,
    ir: Option<&'a str>,
    assembly: Vec<(Stage, &'a str)>,
}

fn named<T: serde::de::DeserializeOwned>(name: &str) -> Result<T> {
    Ok(serde_json::from_value(name.into())?)
}

impl<'a> Input<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let mut input = Self { profile: Profile::vulkan_full(), ..Self::default() };
        let mut sections = text.split("\n--- ");
        for line in sections.next().unwrap_or_default().lines() {
            match Vec::from_iter(line.split_whitespace())[..] {
                [] | ["#", ..] => {}
                ["profile", name] => input.profile = Profile::named(name).ok_or(line)?,
                ["set", change] => Overlay::from_assignment(change)?.apply(&mut input.profile)?,
                ["state", change] => input.state.extend(&Overlay::from_assignment(change)?),
                ["texture", shape, format] => {
                    input.texture = Some(Texture::new(named(shape)?, named(format)?, [1; 3]));
                }
                _ => return Err(format!("unknown setting `{line}`").into()),
            }
        }
        for section in sections {
            match section.split_once('\n').ok_or("a section is empty")? {
                ("ir", text) => input.ir = Some(text),
                (stage, text) => input.assembly.push((named(stage)?, text)),
            }
        }
        Ok(input)
    }

    /// The guest that runs the assembly, or that answers a pass's questions about the IR.
    fn guest(&self) -> Result<Case> {
        let mut case = match self.assembly[..] {
            [] => self.with_texture(Dispatch::new("EXIT")),
            [(Stage::Compute, text)] => self.with_texture(Dispatch::new(text)),
            ref stages => {
                let add = |draw: Draw, &(stage, text): &(Stage, &str)| draw.stage(stage, text);
                self.with_texture(stages.iter().fold(Draw::new(), add))
            }
        };
        self.state.apply(case.state_mut())?;
        Ok(case)
    }

    fn with_texture<W: Work>(&self, scene: Scene<W>) -> Case {
        match self.texture {
            Some(texture) => scene.texture(1, texture, &vec![0u8; texture.format.bytes() as usize]),
            None => scene,
        }
        .case()
    }

    /// The IR that a pass makes of the IR, or the error that it gives. Empty if it does nothing.
    fn run_on_ir(&self, pass: &str, text: &str) -> Result<String> {
        let mut program: Program = text.parse()?;
        verify(&program)?;
        let (guest, compiler) = (self.guest()?, &mut Compiler::new());
        // Every pass starts from a clean program.
        if pass != "cleanup" {
            compiler.run_pass("cleanup", &mut program, &guest, &self.profile)?;
        }
        let before = program.to_string();
        if pass == SIMPLIFY {
            simplify(&mut program)?;
        } else if let Err(error) = compiler.run_pass(pass, &mut program, &guest, &self.profile) {
            return match error.kind {
                ErrorKind::UnknownPass(_) => Err("a pass before `cleanup` needs assembly".into()),
                _ => Ok(format!("error: {error}\n")),
            };
        }
        Ok(if program.to_string() == before { String::new() } else { without_addresses(&program) })
    }

    /// The lines that a pass changes in the IR of the given stages.
    fn run_on_assembly(&self, pass: &str) -> Result<String> {
        let guest = self.guest()?;
        let text_after = |pass| -> Result<String> {
            let mut programs = Compiler::new().ir(&guest, &self.profile, Some(pass))?;
            programs.retain(|program| self.assembly.iter().any(|it| it.0 == program.stage));
            Ok(programs.iter().map(without_addresses).collect())
        };
        let earlier = Compiler::passes().take_while(|&name| name != pass).last();
        let before = earlier.map(text_after).transpose()?.unwrap_or_default();
        Ok(difference(&before, &text_after(pass)?))
    }
}

/// Adds each pure instruction to a builder again, as the lifter would have.
fn simplify(program: &mut Program) -> Result<()> {
    let (builder, mut rewriter) = (&mut Builder::default(), Rewriter::default());
    rewriter.start(builder, &program.main, true);
    let whole = 0..program.main.insts.len() as u32;
    rewriter.replace_in::<Infallible>(builder, &program.main, whole, |builder, inst| {
        let is_plain = inst.op.behaviour().is_pure() && !inst.op.has_list();
        Ok(is_plain.then(|| builder.pure(inst)))
    })?;
    builder.finish(&mut program.main);
    Cleanup::default().run(program, true);
    Ok(verify(program)?)
}

fn without_addresses(program: &Program) -> String {
    let text = program.to_string();
    text.lines().flat_map(|line| [line.split("  ^").next().unwrap_or(line), "\n"]).collect()
}

fn difference(before: &str, after: &str) -> String {
    let changes = TextDiff::from_lines(before, after).unified_diff().context_radius(1).to_string();
    // Line numbers would change with every declaration above.
    changes
        .lines()
        .flat_map(|line| [if line.starts_with("@@") { "..." } else { line }, "\n"])
        .collect()
}

fn check(pass: &str, file: &Path) -> Result<()> {
    if pass != SIMPLIFY && Compiler::passes().all(|name| name != pass) {
        return Err(format!("there is no pass `{pass}`").into());
    }
    let text = fs::read_to_string(file)?;
    let (given, expected) = text.split_once(EXPECTED).unwrap_or((&text, ""));
    let input = Input::parse(given)?;
    let found = match input.ir {
        Some(ir) => input.run_on_ir(pass, ir)?,
        None => input.run_on_assembly(pass)?,
    };
    if found.is_empty() {
        Err(format!("`{pass}` changes nothing here").into())
    } else if found == expected {
        Ok(())
    } else if std::env::var("INSTA_UPDATE").is_ok_and(|when| when == "always") {
        Ok(fs::write(file, [given, EXPECTED, &found].concat())?)
    } else {
        Err(format!("{}\nINSTA_UPDATE=always accepts this", difference(expected, &found)).into())
    }
}

fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut entries =
        Vec::from_iter(paths.map(|it| (it.file_stem().unwrap().display().to_string(), it)));
    entries.sort();
    entries
}

fn main() -> std::process::ExitCode {
    let mut untested = Vec::from_iter(Compiler::passes().chain([SIMPLIFY]));
    let mut trials = Vec::new();
    for (pass, folder) in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("passes")) {
        for (name, file) in entries(&folder) {
            untested.retain(|&other| other != pass);
            let pass = pass.clone();
            trials.push(trial(format!("{pass}/{name}"), move || {
                check(&pass, &file).map_err(|error| error.to_string())
            }));
        }
    }
    trials.push(trial("every_pass_has_a_file", move || match &untested[..] {
        [] => Ok(()),
        names => Err(format!("tests/passes has no file for {}", names.join(", "))),
    }));
    run_trials(trials)
}
