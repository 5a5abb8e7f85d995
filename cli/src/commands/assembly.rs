//! `heaviside disasm` and `heaviside asm`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use heaviside_dumps::read_text;
use heaviside_isa::{DisassemblyOptions, assemble_for_hardware, disassemble};

use super::container::split_program;
use crate::input::InputOptions;
use crate::output::{Guard, read_regular};
use crate::status::Status;

#[derive(Args)]
pub struct Disasm {
    /// Prints the program header, as directives
    #[arg(long)]
    header: bool,
    /// Prints scheduling words; with --header, the listing assembles to the same bytes
    #[arg(long)]
    scheduling: bool,
    /// Names the targets of branches
    #[arg(long)]
    labels: bool,
    #[command(flatten)]
    inputs: InputOptions,
}

impl Disasm {
    pub fn run(self) -> Result<Status> {
        self.inputs.for_each(|origin, dump, out| {
            let is_only_input = origin.record.is_none() && self.inputs.paths == [&*origin.path];
            for program in dump.programs() {
                let (header, code) = split_program(&dump, program)?;
                let options = DisassemblyOptions {
                    header: header.filter(|_| self.header),
                    scheduling_words: self.scheduling,
                    labels: self.labels,
                };
                if !is_only_input || dump.programs().count() > 1 {
                    writeln!(out, "// {origin}: {}", program.stage())?;
                }
                write!(out, "{}", disassemble(code, options))?;
            }
            Ok(())
        })
    }
}

#[derive(Args)]
pub struct Asm {
    /// The assembly text
    file: PathBuf,
    /// The file for the header and the code [default: FILE with the extension `bin`, if it is new]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Asm {
    pub fn run(self) -> Result<Status> {
        let name = self.file.display();
        let text = read_text(&self.file).with_context(|| name.to_string())?;
        let bytes = assemble_for_hardware(&text).with_context(|| name.to_string())?.to_bytes();
        let beside = self.file.with_extension("bin");
        // It may well be the dump that the text was listed from.
        ensure!(
            self.out.is_some()
                || !beside.is_file()
                || read_regular(&beside).as_ref() == Some(&bytes),
            "{} exists already; name the file to write with --out",
            beside.display()
        );
        Guard::new([&self.file]).write(self.out.as_ref().unwrap_or(&beside), &bytes)?;
        Ok(Status::Success)
    }
}
