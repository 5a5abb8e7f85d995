//! `heaviside ir` and `heaviside cfg`.

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use heaviside::Compiler;

use crate::input::InputOptions;
use crate::profile::ProfileOptions;
use crate::status::Status;

#[derive(Args)]
pub struct Ir {
    /// Stops after this pass [default: the last]
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(Compiler::passes()))]
    after: Option<String>,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    profile: ProfileOptions,
}

impl Ir {
    pub fn run(self) -> Result<Status> {
        let profile = self.profile.resolve()?;
        let mut compiler = Compiler::new();
        self.inputs.for_each(|origin, dump, out| {
            for (stage, text) in compiler.ir_text(dump.guest(), &profile, self.after.as_deref())? {
                writeln!(out, "// {origin}: {stage}\n{text}")?;
            }
            Ok(())
        })
    }
}

#[derive(Args)]
pub struct Cfg {
    #[command(flatten)]
    inputs: InputOptions,
}

impl Cfg {
    pub fn run(self) -> Result<Status> {
        let mut compiler = Compiler::new();
        self.inputs.for_each(|_, dump, out| {
            for program in dump.programs() {
                writeln!(out, "{}", compiler.flow_graph_dot(dump.guest(), program)?.trim_end())?;
            }
            Ok(())
        })
    }
}
