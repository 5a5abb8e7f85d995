//! `heaviside info`.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use heaviside::{ProgramKind, Source, Stage};
use heaviside_dumps::{
    Assumption, Content, Dump, FileFormat, Member, Model, ResourceName, Symbol, SymbolKind,
    ValueType,
};
use serde::Serialize;

use crate::input::{InputOptions, Origin};
use crate::status::Status;
use crate::terminal::{Stdout, json, printable};

#[derive(Args)]
pub struct Info {
    /// Prints a JSON array, with an object for each pipeline
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: InputOptions,
}

#[derive(Serialize)]
struct Pipeline<'a> {
    /// Every command takes it as a path.
    name: String,
    format: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    about: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a Model>,
    programs: Vec<Program<'a>>,
}

#[derive(Serialize)]
struct Program<'a> {
    stage: ProgramKind,
    bytes: usize,
    literal_bytes: usize,
    #[serde(flatten)]
    compute: Option<Compute>,
    symbols: Vec<&'a Symbol>,
    assumptions: Vec<&'a Assumption>,
    #[serde(skip)]
    names: Vec<&'a ResourceName>,
}

#[derive(Serialize)]
struct Compute {
    workgroup_size: [u32; 3],
    shared_memory_size: u32,
}

impl Info {
    pub fn run(self) -> Result<Status> {
        let mut separator = "[\n";
        let status = self.inputs.for_each(|origin, dump, out| {
            let pipeline = Pipeline::new(origin, &dump);
            if !self.json {
                return pipeline.print(origin.format, out);
            }
            Ok(write!(
                out,
                "{}{}",
                std::mem::replace(&mut separator, ",\n"),
                json(&pipeline)?.trim_end()
            )?)
        })?;
        if self.json {
            writeln!(Stdout, "{}", if separator == ",\n" { "\n]" } else { "[]" })?;
        }
        Ok(status)
    }
}

impl<'a> Pipeline<'a> {
    fn new(origin: &Origin, dump: &'a Dump) -> Self {
        Self {
            name: origin.to_string(),
            format: origin.format.map_or("cache", FileFormat::name),
            about: match &dump.content {
                Content::Case(case) => Some(&case.description().about),
                Content::Snapshot(_) => None,
            },
            key_bytes: dump.key.as_ref().map(|key| key.bytes.len()),
            model: dump.notes.model.as_ref(),
            programs: dump.programs().map(|kind| Program::new(kind, dump)).collect(),
        }
    }

    fn print(&self, format: Option<FileFormat>, out: &mut dyn Write) -> Result<()> {
        let kind = format.map_or("A cache file of Heaviside", FileFormat::description);
        writeln!(out, "{}: {kind}", self.name)?;
        let mut lines = Vec::from_iter(self.about.map(String::from));
        lines.extend(self.key_bytes.map(|bytes| format!("the emulator's key: {bytes} bytes")));
        if let Some(Model { name, options, .. }) = self.model {
            lines.push(format!("model {name:?}"));
            lines.extend(
                options.iter().map(|(option, choice)| format!("  option {option} = {choice}")),
            );
        }
        self.programs.iter().for_each(|program| program.describe(&mut lines));
        lines.iter().try_for_each(|line| Ok(writeln!(out, "  {}", printable(line))?))
    }
}

impl<'a> Program<'a> {
    fn new(kind: ProgramKind, dump: &'a Dump) -> Self {
        let (state, notes) = (dump.guest().state(), &dump.notes);
        // What concerns a vertex stage of two halves is told with the second.
        let is_own = |stage: Stage| kind == stage.into();
        let (workgroup_size, shared_memory_size) = (state.workgroup_size, state.shared_memory_size);
        Self {
            stage: kind,
            bytes: dump.code(kind).map_or(0, <[u8]>::len),
            literal_bytes: 4 * dump.literals(kind.stage()).len(),
            compute: is_own(Stage::Compute)
                .then_some(Compute { workgroup_size, shared_memory_size }),
            symbols: notes.symbols.iter().filter(|it| is_own(it.stage)).collect(),
            assumptions: notes.assumptions.iter().filter(|it| is_own(it.stage)).collect(),
            names: notes.names.iter().filter(|it| is_own(it.stage)).collect(),
        }
    }

    fn describe(&self, lines: &mut Vec<String>) {
        let half = if self.stage == ProgramKind::VertexA { " A" } else { "" };
        let mut line = format!("{}{half}: {} bytes", self.stage.stage(), self.bytes);
        if let Some(Compute { workgroup_size: [x, y, z], shared_memory_size }) = self.compute {
            line += &format!(
                ", {x} by {y} by {z} threads, {shared_memory_size} bytes of shared memory"
            );
        }
        if self.literal_bytes > 0 {
            line += &format!(", {} bytes of constants", self.literal_bytes);
        }
        lines.push(line);
        for symbol @ Symbol { kind, slot, name, value_type, members, .. } in
            self.symbols.iter().copied()
        {
            lines.push(match (kind, symbol.nvn_source()) {
                (SymbolKind::Input, _) => {
                    format!("  input {slot}: {name:?}{}", spelled(value_type))
                }
                (SymbolKind::Output, _) => {
                    format!("  output {slot}: {name:?}{}", spelled(value_type))
                }
                (_, source) => format!(
                    "  {}: {name:?}, binding {slot}",
                    source.map_or("resource".into(), place)
                ),
            });
            let member = |Member { name, offset, value_type, .. }: &_| {
                format!("    {offset}: {name:?}{}", spelled(value_type))
            };
            lines.extend(members.iter().map(member));
        }
        // A cache file of release 0.1.0 has only these.
        let names = self.names.iter().filter(|_| self.symbols.is_empty());
        lines.extend(names.map(|it| format!("  {}: {:?}", place(it.source), it.name)));
        lines.extend(
            self.assumptions
                .iter()
                .map(|it| format!("  assumed ({}): {}", it.setting, it.description)),
        );
    }
}

fn spelled(value_type: &Option<ValueType>) -> String {
    match value_type {
        Some(ValueType { name, length: Some(length), .. }) => format!(", {name}[{length}]"),
        Some(ValueType { name, .. }) => format!(", {name}"),
        None => String::new(),
    }
}

fn place(source: Source) -> String {
    let (what, address) = match source {
        Source::Bank(bank) => return format!("uniform buffer c[{bank}]"),
        Source::Descriptor(address) => ("storage buffer", address),
        Source::Handle { location, .. } => ("texture", location.first.address),
        _ => return "resource".into(),
    };
    format!("{what} at c[{}][{:#x}]", address.bank, address.offset)
}
