//! The options that name shaders, and reading what they name.

use std::fmt;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use heaviside_dumps::{Dump, FileFormat, Input, Options};

use crate::cache_file;
use crate::output::{Guard, record_folder};
use crate::state::StateOptions;
use crate::status::Status;
use crate::terminal::{Stdout, printable, report};
use crate::walk::{Entry, Order, split_record, walk};

#[derive(Args)]
pub struct InputOptions {
    /// Shader files, cases, emulator caches, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    state: StateOptions,
}

/// Where a pipeline or a program came from. It prints as messages name it.
#[derive(Clone)]
pub struct Origin {
    pub path: PathBuf,
    /// Its name within the file.
    pub record: Option<String>,
    /// The kind of dump, if it is one.
    pub format: Option<FileFormat>,
    /// Its folder under `--out`, which no other input has.
    pub mirror: PathBuf,
}

impl Origin {
    /// Whether it is a pipeline in one of our own cache files.
    pub fn is_cached(&self) -> bool {
        self.format.is_none() && self.record.is_some()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", printable(self.path.display()))?;
        self.record.iter().try_for_each(|name| write!(formatter, ":{}", printable(name)))
    }
}

/// The path at which a walk failed, and why.
pub fn unreadable(error: walkdir::Error) -> (Origin, anyhow::Error) {
    let path = error.path().map(PathBuf::from).unwrap_or_default();
    let cause = error.into_io_error().map_or(anyhow!("a loop of links"), Into::into);
    (Origin { path, record: None, format: None, mirror: PathBuf::new() }, cause)
}

/// Reads the entries of a walk as the options say.
pub struct Reader {
    options: Options,
}

impl Reader {
    /// Hands over each record of an entry, or the fault that stands in its place. Gives `false`
    /// for a file that is passed over.
    pub fn read(
        &self,
        entry: Result<Entry, walkdir::Error>,
        mut visit: impl FnMut(Origin, Result<Dump>),
    ) -> bool {
        let Entry { path, mirror, is_named, neighbors, selection } = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let (origin, cause) = unreadable(error);
                visit(origin, Err(cause));
                return true;
            }
        };
        let origin = |record: Option<String>, format| {
            let mut mirror = mirror.clone();
            mirror.extend(record.as_deref().map(record_folder));
            Origin { path: path.clone(), record, format, mirror }
        };
        let mut was_found = vec![false; selection.0.len()];
        let mut visit_selected = |origin: Origin, dump: Result<Dump>| {
            let names = selection.covering(origin.record.as_deref()).map(|it| was_found[it] = true);
            if names.count() > 0
                || selection.0.is_empty()
                || origin.record.is_none() && dump.is_err()
            {
                visit(origin, dump);
            }
        };
        let outcome = Input::open(&path, neighbors).and_then(|input| {
            if cache_file::is_cache(&path, input.head()) {
                cache_file::read(origin(None, None), &mut visit_selected);
                return Ok(());
            }
            input.read(&self.options, &mut |record| {
                visit_selected(
                    origin(record.name, Some(record.format)),
                    record.dump.map_err(Into::into),
                );
            })
        });
        match outcome {
            Ok(()) => {
                for (name, _) in selection.0.iter().zip(was_found).filter(|(_, found)| !found) {
                    let error = anyhow!("the file has no record of that name; `info` lists them");
                    visit(origin(Some(name.clone()), None), Err(error));
                }
            }
            Err(heaviside_dumps::Error::Unrecognized) if !is_named => return false,
            Err(error) => visit(origin(None, None), Err(error.into())),
        }
        true
    }
}

impl InputOptions {
    /// Guards these inputs, and any others that the command has.
    pub fn guard<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>) -> Guard {
        let files = self.paths.iter().map(|path| split_record(path).0);
        Guard::new(files.chain(self.state.files().chain(others).map(PathBuf::from)))
    }

    /// The files that `--constants` names, with their banks.
    pub fn constants(&self) -> &[(u8, PathBuf)] {
        &self.state.constants
    }

    pub fn reader(&self) -> Result<Reader> {
        Ok(Reader { options: self.state.resolve()? })
    }

    /// Visits each input in order, with the standard output. One that fails is reported, and does
    /// not stop the others; a failure to write does.
    pub fn for_each(
        &self,
        visit: impl FnMut(&Origin, Dump, &mut dyn Write) -> Result<()>,
    ) -> Result<Status> {
        self.for_each_outside(None, visit)
    }

    /// As [`Self::for_each`], without reading the folder into which the command writes.
    pub fn for_each_outside(
        &self,
        skipped: Option<&Path>,
        mut visit: impl FnMut(&Origin, Dump, &mut dyn Write) -> Result<()>,
    ) -> Result<Status> {
        let reader = self.reader()?;
        let mut out = BufWriter::new(Stdout);
        let (mut inputs, mut failures) = (0, 0);
        for entry in walk(&self.paths, Order::ByName, skipped) {
            let mut written = Ok(());
            reader.read(entry, |origin, dump| {
                if written.is_err() {
                    return;
                }
                inputs += 1;
                let result = dump.and_then(|dump| visit(&origin, dump, &mut out));
                written = out.flush();
                if let (Err(error), Ok(())) = (result, &written) {
                    failures += 1;
                    report(format_args!("{origin}: {}", explain(&error)));
                }
            });
            written?;
        }
        anyhow::ensure!(inputs > 0, NOTHING_FOUND);
        Ok(Status::from_failures(failures))
    }
}

pub const NOTHING_FOUND: &str = "no shaders were found";

/// An error's message, with the option that would mend it.
pub fn explain(error: &anyhow::Error) -> String {
    use heaviside::ErrorKind::{InvalidState, MissingJumpTable, MissingState};
    match error.downcast_ref::<heaviside::Error>().map(|error| &error.kind) {
        Some(MissingJumpTable { bank, .. }) => {
            format!("{error}; give that buffer with --constants {bank}=FILE")
        }
        Some(MissingState(key) | InvalidState(key)) => {
            format!("{error}; give it with --state {key}=VALUE")
        }
        _ if let Some(heaviside_dumps::Error::MissingDictionary(_)) = error.downcast_ref() => {
            format!("{error}; give it with --dictionary FILE")
        }
        _ => format!("{error:#}"),
    }
}
