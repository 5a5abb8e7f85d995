//! The options that tell what a file does not.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use heaviside::Stage;
use heaviside_dumps::{FileFormat, Options, Overlay, Settings};

use crate::status::usage;

#[derive(Args)]
#[command(next_help_heading = "Missing state")]
pub struct StateOptions {
    /// Reads every file as this, whatever it looks like
    #[arg(long, value_parser = format_parser())]
    format: Option<FileFormat>,
    /// The stage of code that has no header
    #[arg(long, value_parser = Stage::ALL.map(Stage::name))]
    stage: Option<String>,
    /// The driver whose conventions the code follows
    #[arg(long, value_parser = ["nvn", "deko3d", "cuda"])]
    driver: Option<String>,
    /// A file with the contents of a constant buffer, such as the jump tables in buffer 1
    #[arg(long, value_name = "BANK=FILE", value_parser = bank_file)]
    pub constants: Vec<(u8, PathBuf)>,
    /// The Zstandard dictionary that files are packed with, or an archive of them such as ZsDic.pack.zs
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    dictionary: Option<PathBuf>,
    /// Any setting that an assumption names, such as `workgroup_size=[8,8,1]`
    #[arg(long, value_name = "KEY=VALUE", value_parser = Overlay::from_assignment)]
    state: Vec<Overlay>,
}

impl StateOptions {
    /// The files that the options name.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.constants.iter().map(|(_, file)| file.as_path()).chain(self.dictionary.as_deref())
    }

    pub fn resolve(&self) -> Result<Options> {
        let mut settings = Overlay::default();
        self.stage.iter().for_each(|stage| settings.set("stage", stage.as_str()));
        self.driver.iter().for_each(|driver| settings.set("driver", driver.as_str()));
        for (bank, file) in &self.constants {
            settings.set(format!("constants.{bank}"), file.to_string_lossy());
        }
        self.dictionary.iter().for_each(|file| settings.set("dictionary", file.to_string_lossy()));
        self.state.iter().for_each(|change| settings.extend(change));
        settings.apply(&mut Settings::default()).map_err(usage)?;
        Ok(Options { format: self.format, settings })
    }
}

fn format_parser() -> impl TypedValueParser<Value = FileFormat> {
    let values =
        FileFormat::ALL.iter().map(|it| PossibleValue::new(it.name()).help(it.description()));
    PossibleValuesParser::new(values).try_map(|name| {
        FileFormat::ALL
            .iter()
            .copied()
            .find(|format| format.name() == name)
            .context("unknown format")
    })
}

fn bank_file(text: &str) -> Result<(u8, PathBuf)> {
    let (bank, file) = text.split_once('=').context("expected BANK=FILE")?;
    let bank = bank.trim_start_matches('c').parse().ok().filter(|&bank| bank < 18);
    Ok((bank.context("a bank is a number from 0 to 17")?, existing_file(file)?))
}

fn existing_file(text: &str) -> Result<PathBuf> {
    let file = path::absolute(text)?;
    ensure!(file.is_file(), "there is no such file");
    Ok(file)
}
