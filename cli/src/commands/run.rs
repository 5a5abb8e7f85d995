//! `heaviside run`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use heaviside_dumps::{Case, case::Output};
use heaviside_replay::{Outputs, check};

use crate::cases::CaseOptions;
use crate::device::ReplayOptions;
use crate::input::Origin;
use crate::output::{Guard, OutFolder};
use crate::picture::picture;
use crate::profile::ProfileOptions;
use crate::status::Status;
use crate::terminal::{Stdout, printable};

const COMMAND: &str = "run";

#[derive(Args)]
pub struct Run {
    /// The folder for each case's outputs, right or not, and a PNG of each colour target
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cases: CaseOptions,
    #[command(flatten)]
    profile: ProfileOptions,
    #[command(flatten)]
    replay: ReplayOptions,
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let (profile, runner, out) =
            (self.profile.resolve()?, self.replay.runner()?, self.out.as_deref());
        // With no driver, one message will do.
        runner.device(&profile)?;
        let paths = &self.cases.paths;
        let folder = out
            .map(|out| OutFolder::prepare(out, COMMAND, paths, Guard::new(paths)))
            .transpose()?;
        let judge = |origin: &Origin, case: Result<Case>| -> Result<_> {
            let case = case?;
            let outputs = runner.run(&case, &profile).outputs?;
            folder.as_ref().map(|folder| save(folder, origin, &outputs)).transpose()?;
            Ok((!case.description().expect.is_empty()).then(|| check(&case, &outputs)))
        };
        let mut failures = 0;
        self.cases.for_each(out, judge, |origin, mismatches| {
            let (passed, verdict) = match mismatches {
                Ok(None) => (true, "ran; it expects nothing".into()),
                Ok(Some(mismatches)) if mismatches.is_empty() => (true, "right".into()),
                Ok(Some(mismatches)) => {
                    let places: Vec<_> = mismatches.iter().map(ToString::to_string).collect();
                    (false, format!("wrong: {}", places.join(" | ")))
                }
                Err(error) => (false, format!("failed: {error:#}")),
            };
            failures += u64::from(!passed);
            Ok(writeln!(Stdout, "{}", printable(format_args!("{origin}: {verdict}")))?)
        })?;
        Ok(Status::from_failures(failures))
    }
}

fn save(folder: &OutFolder, origin: &Origin, outputs: &Outputs) -> Result<()> {
    let mut files = Vec::new();
    for (what, contents) in outputs {
        files.push((format!("{what}.bin"), contents.bytes.clone()));
        if let (Output::Color(_), Some(layout)) = (what, contents.layout) {
            files.push((format!("{what}.png"), picture(layout, &contents.bytes)?));
        }
    }
    folder.write_listed(&origin.mirror, "outputs.json", files).map(drop)
}
