//! The `heaviside` command.
#![forbid(unsafe_code)]

mod annotate;
mod batch;
mod cache_file;
mod cases;
mod commands;
mod device;
mod input;
mod interpreter;
mod output;
mod picture;
mod profile;
mod report;
mod state;
mod status;
mod summary;
mod terminal;
mod timing;
mod walk;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

/// Recompiles NVIDIA Maxwell shaders to SPIR-V and GLSL.
#[derive(Parser)]
#[command(name = "heaviside", version)]
#[command(after_help = "Exit status: 0 on success, 1 if some input failed, 2 for wrong usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    status::exit_code(Cli::parse().command.run())
}
