//! Working through many inputs on all cores.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use clap::Args;
use heaviside_dumps::Dump;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::{Scope, ThreadPoolBuilder};

use crate::input::{Origin, Reader, explain};
use crate::summary::Summary;
use crate::terminal::report;
use crate::walk::{Order, walk};

/// How many files or records may wait for each thread.
const QUEUE_PER_THREAD: usize = 8;

#[derive(Args)]
pub struct BatchOptions {
    /// The number of threads [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

impl BatchOptions {
    /// Calls `work` for each input, and reports each failure. The folder `out` is not read.
    pub fn run(
        &self,
        paths: &[PathBuf],
        reader: &Reader,
        out: &Path,
        work: impl Fn(&Origin, Dump) -> Result<()> + Sync,
    ) -> Result<Summary> {
        let pool =
            ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, NonZero::get)).build()?;
        let queue = &Queue {
            waiting: AtomicUsize::new(0),
            limit: QUEUE_PER_THREAD * pool.current_num_threads(),
        };
        let entries = || walk(paths, Order::Any, Some(out));
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}")?;
        let progress = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        let progress = &progress;
        if !progress.is_hidden() {
            progress.set_length(entries().count() as u64);
        }

        let summary = Mutex::new(Summary::default());
        let tally = &|| summary.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let finish = &|origin: Origin, dump: Result<Dump>| {
            match dump.and_then(|dump| work(&origin, dump)) {
                Ok(()) => tally().succeeded += 1,
                Err(error) => {
                    progress.suspend(|| report(format_args!("{origin}: {}", explain(&error))));
                    tally().add_failure(&origin, &error);
                }
            }
            progress.inc(1);
        };
        pool.scope(|scope| {
            for entry in entries() {
                queue.offer(scope, move |scope| {
                    let was_read = reader.read(entry, |origin, dump| {
                        progress.inc_length(1);
                        if origin.record.is_some() {
                            queue.offer(scope, move |_| finish(origin, dump));
                        } else {
                            finish(origin, dump);
                        }
                    });
                    tally().passed_over += u64::from(!was_read);
                    progress.dec_length(1);
                });
            }
        });
        Ok(std::mem::take(&mut tally()))
    }
}

/// Keeps the number of waiting jobs, and so the memory, bounded.
struct Queue {
    waiting: AtomicUsize,
    limit: usize,
}

impl Queue {
    /// Leaves a job to another thread, or does it at once if they all have enough.
    fn offer<'a>(&'a self, scope: &Scope<'a>, job: impl FnOnce(&Scope<'a>) + Send + 'a) {
        if self.waiting.load(Relaxed) >= self.limit {
            return job(scope);
        }
        self.waiting.fetch_add(1, Relaxed);
        scope.spawn(move |scope| {
            self.waiting.fetch_sub(1, Relaxed);
            job(scope);
        });
    }
}
