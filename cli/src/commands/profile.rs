//! `heaviside profile`.

use std::io::Write;

use anyhow::Result;
use clap::Subcommand;
use heaviside::{Api, Preset};

use crate::device::DeviceOptions;
use crate::profile::ProfileOptions;
use crate::status::Status;
use crate::terminal::{Stdout, printable};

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
    /// Prints what a device has, as a profile
    Detect {
        /// The API to ask
        #[arg(long, default_value = "vulkan", value_parser = ["vulkan", "opengl"])]
        api: String,
        #[command(flatten)]
        device: DeviceOptions,
    },
}

impl ProfileCommand {
    pub fn run(self) -> Result<Status> {
        let mut out = Stdout;
        match self {
            Self::List => {
                for Preset { name, description, .. } in Preset::ALL {
                    writeln!(out, "{name:16}{description}")?;
                }
            }
            Self::Detect { api, device } => {
                let found =
                    device.detect(if api == "opengl" { Api::OpenGl } else { Api::Vulkan })?;
                writeln!(out, "# {}", printable(format_args!("{}, {}", found.name, found.driver)))?;
                write!(out, "{}", toml::to_string(&found.profile)?)?;
            }
            Self::Show { name, mut options } => {
                options.profile = name.unwrap_or(options.profile);
                write!(out, "{}", toml::to_string(&options.resolve()?)?)?;
            }
        }
        Ok(Status::Success)
    }
}
