//! `heaviside compare`.

use std::collections::HashSet;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use heaviside::{Api, Preset};
use heaviside_dumps::{Case, Overlay};
use heaviside_replay::{DeviceInfo, Interpreter};

use crate::cases::CaseOptions;
use crate::device::ReplayOptions;
use crate::input::Origin;
use crate::output::Guard;
use crate::profile::{LayoutOption, resolve};
use crate::report::{Column, Comparison, Matrix, Row, Section, Sections, page};
use crate::status::{Status, usage};
use crate::terminal::{Stdout, json, printable};
use crate::timing::time;

/// The file name that stands for the standard output.
const STDOUT: &str = "-";

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    cases: CaseOptions,
    /// Writes one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Writes the matrix as JSON, to the file or in place of the table
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = STDOUT)]
    json: Option<PathBuf>,
    /// Writes the matrix as JUnit XML, likewise
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = STDOUT)]
    junit: Option<PathBuf>,
    /// Also measures the driver's compile time and the GPU's time, for each profile and for a case's
    /// GLSL source. Cases then run one at a time
    #[arg(long, conflicts_with = "jobs")]
    time: bool,
    /// How far floats may differ between profiles where a case expects nothing: this much, plus this
    /// fraction of their value
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    tolerance: f64,
    /// A built-in profile or a TOML file; give it once for each
    #[arg(long, short, value_name = "NAME|FILE", default_values = Preset::ALL[..4].iter().map(|it| it.name))]
    profile: Vec<String>,
    /// Adds a column that runs this profile on the interpreter; give it once for each
    #[arg(long, value_name = "NAME|FILE")]
    interpret: Vec<String>,
    #[command(flatten)]
    layout: LayoutOption,
    /// Changes one field of every profile
    #[arg(long, value_name = "KEY=VALUE", value_parser = Overlay::from_assignment)]
    set: Vec<Overlay>,
    #[command(flatten)]
    replay: ReplayOptions,
}

impl Compare {
    pub fn run(mut self) -> Result<Status> {
        let files = || [&self.report, &self.json, &self.junit].into_iter().flatten();
        let printed = files().filter(|file| *file == Path::new(STDOUT)).count();
        if printed > 1 {
            return Err(usage(
                "only one of --report, --json and --junit can go to the standard output",
            ));
        }
        let guard = Guard::new(
            self.cases
                .paths
                .iter()
                .cloned()
                .chain(self.profile.iter().map(PathBuf::from))
                .chain(self.layout.file().map(PathBuf::from)),
        );
        let mut places = HashSet::new();
        for file in files().filter(|file| *file != Path::new(STDOUT)) {
            if !places.insert(prepare(&guard, file)?) {
                return Err(usage(format_args!("two results would go to {}", file.display())));
            }
        }
        let resolve_all = |names: &[String]| {
            names
                .iter()
                .map(|name| resolve(name, &self.layout, &self.set))
                .collect::<Result<Vec<_>>>()
        };
        let (profiles, interpreted) = (resolve_all(&self.profile)?, resolve_all(&self.interpret)?);
        let runner = self.replay.runner()?;
        if self.time {
            if runner.interprets {
                return Err(usage("--time needs a driver, and the interpreter is none"));
            }
            self.cases.jobs = Some(NonZero::<usize>::MIN);
        }
        let column = |name: String, device: Option<DeviceInfo>| Column {
            name: printable(name),
            is_opengl: device.as_ref().is_some_and(|it| it.profile.api == Api::OpenGl),
            device: device.map(|it| format!("{}, {}", it.name, it.driver)),
        };
        let on_device = (self.profile.iter().zip(&profiles))
            .map(|(name, profile)| column(name.clone(), runner.device(profile).ok()));
        let on_interpreter = self.interpret.iter().zip(&interpreted).map(|(name, profile)| {
            column(format!("{}:{name}", Interpreter::NAME), Some(Interpreter::info(profile)))
        });
        let columns: Vec<_> = on_device.chain(on_interpreter).collect();

        let sections = self.report.as_ref().map(|_| Sections::default());
        let examine = |origin: &Origin, case: Result<Case>| -> Result<(Row, Option<Section>)> {
            let name = printable(origin);
            let section = |row: Row, comparison: Option<&Comparison>| {
                let section = sections.as_ref().map(|sections| sections.make(&row, comparison));
                Ok((row, section.transpose()?))
            };
            let case = match case {
                Ok(case) => case,
                Err(error) => return section(Row::unreadable(name, &error, &columns), None),
            };
            let attempts = (profiles.iter().map(|profile| runner.run(&case, profile)))
                .chain(interpreted.iter().map(|profile| runner.interpret(&case, profile)))
                .collect();
            let comparison = Comparison::new(&case, &columns, attempts, self.tolerance);
            let mut row = comparison.row(name);
            if self.time {
                row.add_times(time(
                    &runner,
                    (&case, &origin.path),
                    &profiles,
                    &comparison.attempts,
                )?);
            }
            section(row, Some(&comparison))
        };
        let (mut rows, mut kept, mut out) = (Vec::new(), Vec::new(), Stdout);
        self.cases.for_each(None, examine, |_, examined| {
            let (row, section) = examined?;
            if printed == 0 {
                if rows.is_empty() {
                    writeln!(out, "{}", Matrix::heading(&columns))?;
                }
                writeln!(out, "{}", row.line(&columns))?;
            }
            if let Some((sections, section)) = sections.as_ref().zip(section) {
                kept.push(sections.keep(&row, section)?);
            }
            rows.push(row);
            Ok(())
        })?;

        let matrix = Matrix { profiles: columns, cases: rows };
        if printed == 0 {
            write!(out, "{}", matrix.summary())?;
        }
        write(&guard, self.json, || json(&matrix))?;
        write(&guard, self.junit, || Ok(matrix.junit()))?;
        write(&guard, self.report, || page(&matrix, &kept))?;
        Ok(Status::from_failures(matrix.failures() as u64))
    }
}

/// Finds out before a long run that its result would have nowhere to go. Gives its true place.
fn prepare(guard: &Guard, file: &Path) -> Result<PathBuf> {
    guard.check(file).map_err(usage)?;
    if file.is_dir() {
        return Err(usage(format_args!("{} is a folder, not a file to write", file.display())));
    }
    let folder = file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)
        .map_err(|error| anyhow!("cannot make {}: {error}", folder.display()))?;
    let new_place = folder.canonicalize()?.join(file.file_name().unwrap_or_default());
    Ok(file.canonicalize().unwrap_or(new_place))
}

fn write(
    guard: &Guard,
    file: Option<PathBuf>,
    text: impl FnOnce() -> Result<String>,
) -> Result<()> {
    match file {
        None => Ok(()),
        Some(file) if file == Path::new(STDOUT) => Ok(Stdout.write_all(text()?.as_bytes())?),
        Some(file) => guard.write(&file, text()?.as_bytes()),
    }
}
