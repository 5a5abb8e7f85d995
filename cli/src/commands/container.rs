//! `heaviside extract` and `heaviside replace`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use heaviside::{PipelineState, ProgramKind};
use heaviside_dumps::{
    Driver, Dump, Place, control_path_for, editable_listing, replace, without_padding,
};
use heaviside_isa::ProgramHeader;
use serde::Serialize;

use crate::input::InputOptions;
use crate::output::{Files, Guard, OutFolder};
use crate::state::StateOptions;
use crate::status::Status;
use crate::terminal::{Stdout, printable};
use crate::walk::split_record;

const COMMAND: &str = "extract";

#[derive(Args)]
pub struct Extract {
    /// The folder for the programs, which mirrors the inputs
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    inputs: InputOptions,
}

impl Extract {
    pub fn run(self) -> Result<Status> {
        self.inputs.reader()?;
        let folder =
            OutFolder::prepare(&self.out, COMMAND, &self.inputs.paths, self.inputs.guard([]))?;
        self.inputs.for_each_outside(Some(&self.out), |origin, dump, out| {
            let mut files = Files::new();
            for program in dump.programs() {
                files.extend(files_of(&dump, program)?);
            }
            let written = folder.write_listed(&origin.mirror, "extracted.json", files)?;
            Ok(writeln!(out, "{origin}: {}", printable(written.display()))?)
        })
    }
}

/// What a program's bytes do not say of it, as a settings file has it.
#[derive(Default, Serialize)]
struct Settings {
    stage: Option<ProgramKind>,
    driver: Option<Driver>,
    early_fragment_tests: Option<bool>,
    workgroup_size: Option<[u32; 3]>,
    shared_memory_size: Option<u32>,
    local_memory_size: Option<u32>,
}

impl Settings {
    /// Leaves out what was only assumed, so that it does not pass for known from now on.
    fn of(dump: &Dump, program: ProgramKind) -> Self {
        let is_known =
            |setting: &str| dump.notes.assumptions.iter().all(|it| it.setting != setting);
        let is_known_of_compute = |setting| program == ProgramKind::Compute && is_known(setting);
        let state: &PipelineState = dump.guest().state();
        let follows = |driver: &Driver| {
            let usual = driver.state();
            (usual.texture_handle_bank, usual.literal_bank)
                == (state.texture_handle_bank, state.literal_bank)
        };
        Self {
            stage: Some(program),
            driver: [Driver::Nvn, Driver::Deko3d, Driver::Cuda]
                .into_iter()
                .find(follows)
                .filter(|_| is_known("driver")),
            early_fragment_tests: (program == ProgramKind::Fragment)
                .then_some(state.early_fragment_tests),
            workgroup_size: is_known_of_compute("workgroup_size").then_some(state.workgroup_size),
            shared_memory_size: is_known_of_compute("shared_memory_size")
                .then_some(state.shared_memory_size),
            local_memory_size: is_known_of_compute("local_memory_size")
                .then_some(state.local_memory_size),
        }
    }
}

/// The program as bytes and as assembly, with the companions that every command finds beside either.
fn files_of(dump: &Dump, program: ProgramKind) -> Result<Files> {
    let stem = if program == ProgramKind::VertexA { "vertex_a" } else { program.stage().name() };
    let (header, code) = split_program(dump, program)?;
    let listing = editable_listing(header, code);
    let bytes = header.iter().flat_map(ProgramHeader::to_bytes).chain(code.iter().copied());
    let mut files =
        vec![(format!("{stem}.bin"), bytes.collect()), (format!("{stem}.s"), listing.into())];

    let mut settings = toml::to_string(&Settings::of(dump, program))?;
    let literals = dump.literals(program.stage());
    if let Some((&last, bank)) = literals.keys().next_back().zip(dump.guest().state().literal_bank)
    {
        let words = (0..=last).step_by(4).map(|offset| literals.get(&offset).copied().unwrap_or(0));
        files.push((format!("{stem}.c{bank}"), words.flat_map(u32::to_le_bytes).collect()));
        if bank != 1 {
            settings += &format!("constants.{bank} = \"{stem}.c{bank}\"\n");
        }
    }
    files.push((format!("{stem}.toml"), settings.into()));
    Ok(files)
}

/// A program's header, and its code without the zeros that pad it.
pub fn split_program(dump: &Dump, program: ProgramKind) -> Result<(Option<ProgramHeader>, &[u8])> {
    let bytes = dump.code(program).unwrap_or_default();
    let (header, code) = bytes
        .split_at_checked(program.header_bytes() as usize)
        .context("the program header is cut off")?;
    Ok((header.try_into().ok().map(ProgramHeader::from_bytes), without_padding(code)))
}

#[derive(Args)]
pub struct Replace {
    /// The container, which stays as it is; FILE:RECORD, as `info` prints it, where it holds several
    container: PathBuf,
    /// The new program, as assembly or compiled; it replaces the one of its stage
    program: PathBuf,
    /// The file for the new container
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    state: StateOptions,
}

impl Replace {
    pub fn run(self) -> Result<Status> {
        let [container, program] = [&self.container, &self.program].map(|path| {
            let (path, record) = split_record(path);
            (heaviside_dumps::leader(&path).unwrap_or(path), record)
        });
        let [old, new] =
            [&container, &program].map(|(path, record)| Place { path, record: record.as_deref() });
        let replaced = replace(old, new, &self.state.resolve()?)
            .with_context(|| printable(self.container.display()))?;

        let companions = [old.path, new.path].into_iter().flat_map(heaviside_dumps::companions);
        let named = [old.path, new.path].into_iter().chain(self.state.files()).map(PathBuf::from);
        let guard = Guard::new(named.chain(companions));
        guard.check(&self.out)?;
        if let Some((_, control)) = replaced.control {
            let path = control_path_for(&self.out);
            guard.write(&path, &control)?;
            writeln!(Stdout, "its control blob is {}", printable(path.display()))?;
        }
        guard.write(&self.out, &replaced.container)?;
        Ok(Status::Success)
    }
}
