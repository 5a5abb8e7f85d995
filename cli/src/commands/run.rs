//! `heaviside run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use heaviside_dumps::{Case, case::Output};
use heaviside_replay::{Outputs, check};

use crate::cases::CaseOptions;
use crate::device::ReplayOptions;
use crate::input::Origin;
use crate::output::{make_folder, write_whole};
use crate::picture::picture;
use crate::profile::ProfileOptions;
use crate::status::{Status, printable};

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
        runner.device(profile.api)?;
        let judge = |origin: &Origin, case: Result<Case>| -> Result<_> {
            let case = case?;
            let outputs = runner.run(&case, &profile).outputs?;
            out.map(|out| save(out, origin, &outputs)).transpose()?;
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
            Ok(writeln!(io::stdout(), "{}", printable(format_args!("{origin}: {verdict}")))?)
        })?;
        Ok(Status::from_failures(failures))
    }
}

fn save(out: &Path, origin: &Origin, outputs: &Outputs) -> Result<()> {
    let folder = make_folder(out, &origin.mirror)?;
    for (what, contents) in outputs {
        write_whole(&folder.join(format!("{what}.bin")), &contents.bytes)?;
        if let (Output::Color(_), Some(layout)) = (what, contents.layout) {
            write_whole(&folder.join(format!("{what}.png")), &picture(layout, &contents.bytes)?)?;
        }
    }
    Ok(())
}
