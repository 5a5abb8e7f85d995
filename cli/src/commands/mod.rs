//! The subcommands, one to a file.

mod assembly;
mod bench;
mod cache;
mod compare;
mod compile;
mod container;
mod decompile;
mod info;
mod inspect;
mod profile;
mod run;

use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use crate::Cli;
use crate::status::Status;
use crate::terminal::Stdout;

#[derive(Subcommand)]
pub enum Command {
    /// Translates shaders to SPIR-V or GLSL, each with its resource table
    Compile(compile::Compile),
    /// Turns shaders into GLSL to read, edit and compile in place of the source
    Decompile(decompile::Decompile),
    /// Runs cases on a driver, and checks their results
    Run(run::Run),
    /// Runs cases on several profiles, and shows where they differ
    Compare(compare::Compare),
    /// Times translations, and prints CSV
    Bench(bench::Bench),
    /// Shows what files hold, and what would be assumed of them
    Info(info::Info),
    /// Prints machine code as assembly
    Disasm(assembly::Disasm),
    /// Turns assembly into machine code
    Asm(assembly::Asm),
    /// Takes the programs out of containers, as bytes and as assembly
    Extract(container::Extract),
    /// Writes a new container, with one program exchanged
    Replace(container::Replace),
    /// Prints the intermediate representation
    Ir(inspect::Ir),
    /// Prints control flow graphs in the DOT language
    Cfg(inspect::Cfg),
    /// Lists, shows and detects host profiles
    #[command(subcommand)]
    Profile(profile::ProfileCommand),
    /// Fills, lists, checks and merges pipeline cache files
    #[command(subcommand)]
    Cache(cache::CacheCommand),
    /// Prints a completion script for a shell
    Completions { shell: Shell },
    /// Runs a driver for `run` and `compare`
    #[command(name = crate::device::WORKER, hide = true)]
    Worker,
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Compile(command) => command.run(),
            Self::Decompile(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Worker => Ok(heaviside_replay::serve().map(|()| Status::Success)?),
            Self::Bench(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Disasm(command) => command.run(),
            Self::Asm(command) => command.run(),
            Self::Extract(command) => command.run(),
            Self::Replace(command) => command.run(),
            Self::Ir(command) => command.run(),
            Self::Cfg(command) => command.run(),
            Self::Cache(command) => command.run(),
            Self::Profile(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "heaviside", &mut script);
                Stdout.write_all(&script)?;
                Ok(Status::Success)
            }
        }
    }
}
