//! `heaviside decompile`.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use heaviside::Stage;
use heaviside_decompiler::{Decompiler, Names, Options};
use heaviside_dumps::{Dump, read_text};

use crate::batch::BatchOptions;
use crate::input::{InputOptions, NOTHING_FOUND, Origin};
use crate::output::OutFolder;
use crate::status::{Status, usage};
use crate::summary::Summary;
use crate::terminal::{Stdout, json};

const COMMAND: &str = "decompile";
/// The most that a constant buffer holds.
const BANK_BYTES: u64 = 1 << 16;

thread_local! {
    static DECOMPILER: RefCell<Decompiler> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum GraphForm {
    Json,
    Dot,
}

#[derive(Args)]
pub struct Decompile {
    /// The folder for the results, which mirrors the inputs [default: prints them]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A TOML file with names for blocks, members, samplers, inputs and outputs
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Keeps only what feeds this output, such as `color0.a`
    #[arg(long, value_name = "OUTPUT")]
    only: Option<String>,
    /// Gives what each output depends on, in place of GLSL
    #[arg(long, value_name = "FORM")]
    graph: Option<GraphForm>,
    /// Keeps the order of the arithmetic and the guards, and so finds few vectors or built-ins
    #[arg(long)]
    literal: bool,
    #[command(flatten)]
    batch: BatchOptions,
    #[command(flatten)]
    inputs: InputOptions,
}

impl Decompile {
    pub fn run(self) -> Result<Status> {
        let options = self.options()?;
        let Some(root) = &self.out else {
            return self
                .inputs
                .for_each(|origin, dump, out| self.print(origin, &dump, &options, out));
        };
        let reader = self.inputs.reader()?;
        let guard = self.inputs.guard(self.names.as_deref());
        let out = OutFolder::prepare(root, COMMAND, &self.inputs.paths, guard)?;
        let extension = match self.graph {
            None => "glsl",
            Some(GraphForm::Json) => "graph.json",
            Some(GraphForm::Dot) => "dot",
        };
        let work = |origin: &Origin, dump| {
            let texts = self.texts(&dump, &options)?.into_iter();
            let files = texts.map(|(stage, text)| (format!("{stage}.{extension}"), text.into()));
            out.write_listed(&origin.mirror, "decompiled.json", files.collect()).map(drop)
        };
        let Summary { succeeded, failed, passed_over, failures } =
            self.batch.run(&self.inputs.paths, &reader, root, work)?;
        write!(
            Stdout,
            "{succeeded} decompiled, {failed} failed, {passed_over} other files passed over\n{}",
            failures.lines("")
        )?;
        ensure!(succeeded + failed > 0, NOTHING_FOUND);
        Ok(Status::from_failures(failed))
    }

    fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        (options.only, options.is_literal) = (self.only.clone(), self.literal);
        if let Some(path) = &self.names {
            let names = Names::from_toml(&read_text(path)?);
            options.names = names.map_err(|error| usage(format!("{}: {error}", path.display())))?;
        }
        for (bank, path) in self.inputs.constants() {
            let cannot = || format!("cannot read {}", path.display());
            let bytes = path.metadata().with_context(cannot)?.len();
            ensure!(
                bytes <= BANK_BYTES,
                "{} is larger than a constant buffer, 64 KiB",
                path.display()
            );
            options.constants.insert(*bank, fs::read(path).with_context(cannot)?);
        }
        Ok(options)
    }

    fn texts(&self, dump: &Dump, options: &Options) -> Result<Vec<(Stage, String)>> {
        let texts = DECOMPILER.with_borrow_mut(|decompiler| match self.graph {
            None => decompiler
                .decompile(dump, options)
                .map(|shaders| shaders.into_iter().map(|it| (it.stage, it.glsl)).collect()),
            Some(form) => decompiler.graphs(dump, options).map(|graphs| {
                let write = |it: &heaviside_decompiler::Graph| match form {
                    GraphForm::Json => (it.stage, it.to_json()),
                    GraphForm::Dot => (it.stage, it.to_dot()),
                };
                graphs.iter().map(write).collect()
            }),
        });
        texts.map_err(plain)
    }

    fn print(
        &self,
        origin: &Origin,
        dump: &Dump,
        options: &Options,
        out: &mut dyn Write,
    ) -> Result<()> {
        if self.graph == Some(GraphForm::Json) {
            let graphs =
                DECOMPILER.with_borrow_mut(|it| it.graphs(dump, options)).map_err(plain)?;
            return Ok(out.write_all(json(&graphs)?.as_bytes())?);
        }
        for (stage, text) in self.texts(dump, options)? {
            write!(out, "// {origin}: {stage}\n{text}")?;
        }
        Ok(())
    }
}

/// The recompiler's own error where it is one, so that its message names the option that would mend it.
fn plain(error: heaviside_decompiler::Error) -> anyhow::Error {
    match error {
        heaviside_decompiler::Error::Translation(error) => error.into(),
        error => error.into(),
    }
}
