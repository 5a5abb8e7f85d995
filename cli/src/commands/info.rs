//! `heaviside info`.

use anyhow::Result;
use clap::Args;
use heaviside::Source;
use heaviside_dumps::{Assumption, Content, ResourceName};

use crate::input::InputOptions;
use crate::status::Status;
use crate::terminal::printable;

#[derive(Args)]
pub struct Info {
    #[command(flatten)]
    inputs: InputOptions,
}

impl Info {
    pub fn run(self) -> Result<Status> {
        self.inputs.for_each(|origin, dump, out| {
            let kind = origin.format.map_or("A cache file of Heaviside", |it| it.description());
            writeln!(out, "{origin}: {kind}")?;
            if let Content::Case(case) = &dump.content {
                writeln!(out, "  {}", printable(&case.description().about))?;
            }
            if let Some(key) = &dump.key {
                writeln!(out, "  the emulator's key: {} bytes", key.bytes.len())?;
            }
            for program in dump.programs() {
                let (stage, state) = (program.stage(), dump.guest().state());
                let is_whole = program == stage.into();
                write!(out, "  {stage}{}", if is_whole { "" } else { " A" })?;
                write!(out, ": {} bytes", dump.code(program).map_or(0, <[u8]>::len))?;
                if let [x @ (1..), y, z] = state.workgroup_size {
                    write!(out, ", {x} by {y} by {z} threads")?;
                    write!(out, ", {} bytes of shared memory", state.shared_memory_size)?;
                }
                writeln!(out)?;
                for ResourceName { source, name, .. } in
                    dump.notes.names.iter().filter(|it| is_whole && it.stage == stage)
                {
                    writeln!(out, "    {}: {name:?}", place(*source))?;
                }
                for Assumption { setting, description, .. } in
                    dump.notes.assumptions.iter().filter(|it| is_whole && it.stage == stage)
                {
                    writeln!(
                        out,
                        "    {}",
                        printable(format_args!("assumed ({setting}): {description}"))
                    )?;
                }
            }
            Ok(())
        })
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
