//! `heaviside profile`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Subcommand;
use heaviside::Preset;

use crate::profile::ProfileOptions;
use crate::status::Status;

#[derive(Subcommand)]
pub enum ProfileCommand {
    /// Lists the built-in profiles
    List,
    /// Prints a profile as TOML, which `--profile` reads back
    Show {
        /// A built-in profile or a TOML file
        #[arg(value_name = "NAME|FILE", conflicts_with = "profile")]
        name: Option<String>,
        #[command(flatten)]
        options: ProfileOptions,
    },
}

impl ProfileCommand {
    pub fn run(self) -> Result<Status> {
        let mut out = io::stdout().lock();
        match self {
            Self::List => {
                for Preset { name, description, .. } in Preset::ALL {
                    writeln!(out, "{name:16}{description}")?;
                }
            }
            Self::Show { name, mut options } => {
                options.profile = name.unwrap_or(options.profile);
                write!(out, "{}", toml::to_string(&options.resolve()?)?)?;
            }
        }
        Ok(Status::Success)
    }
}
