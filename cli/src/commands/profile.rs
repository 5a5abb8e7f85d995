//! `heaviside profile`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use heaviside::{Api, Preset, Report};
use heaviside_dumps::read_text;
use heaviside_replay::DeviceInfo;

use crate::device::DeviceOptions;
use crate::profile::ProfileOptions;
use crate::status::{Status, usage};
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
    /// Prints the profile of a device: what it has, and the workarounds that its driver needs
    Detect {
        /// The API to ask
        #[arg(long, default_value = "vulkan", value_parser = ["vulkan", "opengl"])]
        api: String,
        /// Reads a Vulkan device's report: the JSON of `vulkaninfo --json`, or a profile from vulkan.gpuinfo.org
        #[arg(long, value_name = "FILE", conflicts_with = "api")]
        from: Option<PathBuf>,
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
            Self::Detect { api, from, device } => {
                let found = match from {
                    Some(path) => read_report(&path)
                        .with_context(|| path.display().to_string())
                        .map_err(usage)?,
                    None => {
                        device.detect(if api == "opengl" { Api::OpenGl } else { Api::Vulkan })?
                    }
                };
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

fn read_report(path: &Path) -> Result<DeviceInfo> {
    Ok(DeviceInfo::of(&Report::from_json(&read_text(path)?)?)?)
}
