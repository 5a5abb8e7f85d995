//! The options that name cases, and working through them on all cores.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use heaviside_dumps::{Case, is_case};

use crate::input::{Origin, unreadable};
use crate::walk::{Entry, Order, walk};

#[derive(Args)]
pub struct CaseOptions {
    /// Case folders, or folders of them
    #[arg(required = true, value_name = "CASE")]
    pub paths: Vec<PathBuf>,
    /// The number of cases that run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
}

impl CaseOptions {
    /// Calls `work` for each case on any thread, and `finish` with its result on this one, in the
    /// order of their names. The folder `out` is not read.
    pub fn for_each<T: Send>(
        &self,
        out: Option<&Path>,
        work: impl Fn(&Origin, Result<Case>) -> T + Sync,
        mut finish: impl FnMut(&Origin, T) -> Result<()>,
    ) -> Result<()> {
        let is_wanted = |entry: &Entry| entry.is_named || is_case(&entry.path);
        let entries =
            walk(&self.paths, Order::ByName, out).filter(|it| it.as_ref().map_or(true, is_wanted));
        let entries = Mutex::new(entries.enumerate());
        let next = || entries.lock().unwrap_or_else(PoisonError::into_inner).next();
        let jobs = self.jobs.map_or_else(thread::available_parallelism, Ok)?;
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, jobs.get()) {
                let (next, work) = (&next, &work);
                scope.spawn(move || {
                    while let Some((number, entry)) = next() {
                        let (origin, case) = load(entry);
                        let result = work(&origin, case);
                        if sender.send((number, (origin, result))).is_err() {
                            break;
                        }
                    }
                });
            }
            let (mut early, mut finished) = (BTreeMap::new(), 0);
            for (number, result) in results {
                early.insert(number, result);
                while let Some((origin, result)) = early.remove(&finished) {
                    finish(&origin, result)?;
                    finished += 1;
                }
            }
            ensure!(finished > 0, "no cases were found");
            Ok(())
        })
    }
}

fn load(entry: Result<Entry, walkdir::Error>) -> (Origin, Result<Case>) {
    match entry {
        Ok(Entry { path, mirror, .. }) => {
            let case = if is_case(&path) {
                Case::load(&path).map_err(Into::into)
            } else {
                Err(anyhow!("not a case: only a folder with a case.json says what to draw"))
            };
            (Origin { path, record: None, format: None, mirror }, case)
        }
        Err(error) => {
            let (origin, cause) = unreadable(error);
            (origin, Err(cause))
        }
    }
}
