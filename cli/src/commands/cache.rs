//! `heaviside cache`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use heaviside::{Api, Compiler, Profile};
use heaviside_cache::file::{Attachment, Entry, Reader, Writer};

use crate::cache_file::{Import, entry_of};
use crate::input::InputOptions;
use crate::profile::ProfileOptions;
use crate::status::Status;
use crate::terminal::{Stdout, printable, report};

/// A transaction ends after this many bytes of code.
const TRANSACTION_BYTES: usize = 8 << 20;

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Adds shaders to a cache file, which is made if it is not there
    Add {
        /// The cache file
        file: PathBuf,
        #[command(flatten)]
        inputs: InputOptions,
    },
    /// Prints a line for each pipeline, in the order of first use
    List {
        /// The cache file
        file: PathBuf,
    },
    /// Looks for damage, and translates each pipeline; a bug report with its own profile
    Verify {
        /// The cache file
        file: PathBuf,
        #[command(flatten)]
        profile: ProfileOptions,
    },
    /// Adds all that can be read of other cache files to one, which is made if it is not there
    Merge {
        /// The cache file that grows
        file: PathBuf,
        /// The cache files to read
        #[arg(required = true, value_name = "OTHER")]
        others: Vec<PathBuf>,
    },
}

impl CacheCommand {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Add { file, inputs } => add(&file, &inputs),
            Self::List { file } => list(&file),
            Self::Verify { file, profile } => verify(&file, &profile.resolve()?),
            Self::Merge { file, others } => {
                let mut target = Target::open(&file)?;
                let failures = others.iter().map(|other| target.merge(other)).sum();
                target.finish(failures)
            }
        }
    }
}

fn open(path: &Path) -> Result<Reader> {
    Reader::open(path).with_context(|| path.display().to_string())
}

/// Visits each sound entry with its number. Reports and counts the damage.
fn for_each_entry(
    path: &Path,
    file: Reader,
    mut visit: impl FnMut(u64, Entry) -> Result<()>,
) -> Result<u64> {
    let mut damaged = 0;
    for (entry, number) in file.entries().zip(1..) {
        match entry {
            Ok(entry) => visit(number, entry)?,
            Err(damage) => {
                damaged += 1;
                report(format_args!("{}: {}", path.display(), printable(damage)));
            }
        }
    }
    Ok(damaged)
}

/// The file that a command adds to.
struct Target<'a> {
    path: &'a Path,
    writer: Writer,
    pipelines_before: u64,
    waiting: Vec<Entry>,
    waiting_bytes: usize,
    failures: u64,
}

impl<'a> Target<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let writer = Writer::open(path).with_context(|| path.display().to_string())?;
        let pipelines_before = open(path)?.pipelines();
        Ok(Self { path, writer, pipelines_before, waiting: vec![], waiting_bytes: 0, failures: 0 })
    }

    fn push(&mut self, entry: Entry) {
        let code = entry.capture.snapshot.programs.values().map(|program| program.code.len());
        self.waiting_bytes += size_of::<Entry>() + code.sum::<usize>();
        self.waiting.push(entry);
        if self.waiting_bytes >= TRANSACTION_BYTES {
            self.commit();
        }
    }

    fn commit(&mut self) {
        self.waiting_bytes = 0;
        if let Err(error) = self.writer.add(&std::mem::take(&mut self.waiting)) {
            self.failures += 1;
            report(format_args!("{}: {error}", self.path.display()));
        }
    }

    /// Gives the number of failures to read, which it has reported.
    fn merge(&mut self, other: &Path) -> u64 {
        let push = |_, entry| {
            self.push(entry);
            Ok(())
        };
        let outcome = open(other).and_then(|file| for_each_entry(other, file, push));
        outcome.inspect_err(|error| report(error)).unwrap_or(1)
    }

    fn finish(mut self, other_failures: u64) -> Result<Status> {
        self.commit();
        let total = open(self.path)?.pipelines();
        let added = total.saturating_sub(self.pipelines_before);
        writeln!(Stdout, "{added} pipelines added, {total} in all")?;
        Ok(Status::from_failures(self.failures + other_failures))
    }
}

fn add(path: &Path, inputs: &InputOptions) -> Result<Status> {
    let (mut target, mut compiler) = (Target::open(path)?, Compiler::new());
    let mut last_merged = None;
    let status = inputs.for_each(|origin, dump, _| {
        let is_whole_cache =
            origin.is_cached() && inputs.paths.iter().any(|it| origin.path.starts_with(it));
        if !is_whole_cache {
            target.push(entry_of(&mut compiler, origin, dump)?);
        } else if last_merged.replace(origin.path.clone()).as_ref() != Some(&origin.path) {
            // A dump has no room for all that a cache keeps with a pipeline.
            open(&origin.path)?.entries().flatten().for_each(|entry| target.push(entry));
        }
        Ok(())
    })?;
    target.finish((status != Status::Success).into())
}

fn list(path: &Path) -> Result<Status> {
    let mut out = BufWriter::new(Stdout);
    let damaged = for_each_entry(path, open(path)?, |number, Entry { capture, attachments }| {
        let programs = capture.snapshot.programs.iter();
        let programs = programs.map(|(kind, it)| format!("{}:{}", kind.stage(), it.code.len()));
        let scope = capture.request.stage.map_or("linked", |stage| stage.name());
        let attached = attachments.iter().filter_map(describe);
        let [programs, attached] = [Vec::from_iter(programs), attached.collect()];
        Ok(writeln!(out, "{number}\t{scope}\t{}\t{}", programs.join(" "), attached.join(", "))?)
    })?;
    out.flush()?;
    Ok(Status::from_failures(damaged))
}

fn describe(attachment: &Attachment) -> Option<String> {
    match attachment {
        Attachment::Key(key) => {
            let api = match key.api {
                Some(Api::Vulkan) => "vulkan",
                Some(Api::OpenGl) => "opengl",
                None => "shared",
            };
            Some(format!("{api} key of {} bytes", key.bytes.len()))
        }
        Attachment::Report(_) => Some("bug report".into()),
        note => Import::of(note).map(|import| printable(import.name.join("/"))),
    }
}

fn verify(path: &Path, profile: &Profile) -> Result<Status> {
    let (file, mut compiler) = (open(path)?, Compiler::new());
    let structure = file.check_structure();
    if let Err(error) = &structure {
        report(format_args!("{}: {}", path.display(), printable(error)));
    }
    let [mut translated, mut failed, mut incomplete] = [0_u64; 3];
    let damaged = for_each_entry(path, file, |number, Entry { capture, attachments }| {
        let reported = attachments.iter().find_map(|attachment| match attachment {
            Attachment::Report(profile) => Some(profile),
            _ => None,
        });
        let profile = reported.unwrap_or(profile);
        match capture.request.translate(&mut compiler, &capture.snapshot, profile) {
            Ok((translation, _)) => {
                translated += 1;
                incomplete += u64::from(!capture.answers(&translation.key));
            }
            Err(error) => {
                failed += 1;
                report(format_args!("{}:{number}: {error}", path.display()));
            }
        }
        Ok(())
    })? + u64::from(structure.is_err());
    writeln!(
        Stdout,
        "{translated} translated ({incomplete} lack state and are passed over at warm-up), \
         {failed} failed, {damaged} damaged"
    )?;
    Ok(Status::from_failures(failed + damaged))
}
