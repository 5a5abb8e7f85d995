//! `heaviside compile`.

use std::cell::RefCell;
use std::fs;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use clap::Args;
use heaviside::{Code, Compiler, Language, Profile, Stage};
use heaviside_dumps::{Content, Dump};
use quick_cache::sync::Cache;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

use crate::annotate::{annotated_glsl, annotated_table};
use crate::batch::BatchOptions;
use crate::input::{InputOptions, NOTHING_FOUND, Origin};
use crate::output::{make_folder, write_whole};
use crate::profile::ProfileOptions;
use crate::status::Status;
use crate::summary::Summary;

/// How many finished inputs are remembered, so that equal ones are copied and not translated.
const REMEMBERED: usize = 1 << 15;

thread_local! {
    static COMPILER: RefCell<Compiler> = RefCell::default();
}

#[derive(Args)]
pub struct Compile {
    /// The folder for the results, which mirrors the inputs
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Prints the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    batch: BatchOptions,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    profile: ProfileOptions,
}

#[derive(Serialize)]
struct Report {
    /// Inputs that equal an earlier one.
    duplicates: u64,
    with_assumptions: u64,
    #[serde(flatten)]
    summary: Summary,
}

impl Compile {
    pub fn run(self) -> Result<Status> {
        let job = Job {
            profile: self.profile.resolve()?,
            out: &self.out,
            finished: Cache::new(REMEMBERED),
            duplicates: AtomicU64::new(0),
            with_assumptions: AtomicU64::new(0),
        };
        fs::create_dir_all(job.out)
            .with_context(|| format!("cannot make {}", job.out.display()))?;
        let work = |origin: &Origin, dump| job.compile(origin, &dump);
        let report = Report {
            summary: self.batch.run(&self.inputs, Some(job.out), work)?,
            duplicates: job.duplicates.into_inner(),
            with_assumptions: job.with_assumptions.into_inner(),
        };

        let Report { duplicates, with_assumptions, ref summary } = report;
        let Summary { succeeded, failed, passed_over, .. } = *summary;
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
        } else {
            write!(
                out,
                "{succeeded} compiled ({duplicates} duplicates, {with_assumptions} with \
                 assumptions), {failed} failed, {passed_over} other files passed over\n{}",
                summary.causes()
            )?;
        }
        ensure!(succeeded + failed > 0, NOTHING_FOUND);
        Ok(Status::from_failures(failed))
    }
}

struct Job<'a> {
    profile: Profile,
    out: &'a Path,
    /// By the hash of the input.
    finished: Cache<u128, Arc<Written>>,
    duplicates: AtomicU64,
    with_assumptions: AtomicU64,
}

/// Where the results of one input are.
struct Written {
    folder: PathBuf,
    stages: Vec<Stage>,
}

impl Job<'_> {
    fn compile(&self, origin: &Origin, dump: &Dump) -> Result<()> {
        let mut is_duplicate = true;
        let first = self.finished.get_or_insert_with(&content_hash(dump), || {
            is_duplicate = false;
            self.translate(origin, dump).map(Arc::new)
        })?;
        if is_duplicate {
            let folder = make_folder(self.out, &origin.mirror)?;
            for name in first.stages.iter().flat_map(|&stage| self.file_names(stage)) {
                write_whole(&folder.join(&name), &fs::read(first.folder.join(&name))?)?;
            }
        }
        self.duplicates.fetch_add(is_duplicate.into(), Relaxed);
        self.with_assumptions.fetch_add((!dump.notes.assumptions.is_empty()).into(), Relaxed);
        Ok(())
    }

    fn translate(&self, origin: &Origin, dump: &Dump) -> Result<Written> {
        let shaders =
            COMPILER.with_borrow_mut(|compiler| dump.translate(compiler, &self.profile))?;
        let folder = make_folder(self.out, &origin.mirror)?;
        for shader in &shaders {
            let table = &shader.resources;
            let [code_path, table_path] = self.file_names(table.stage).map(|it| folder.join(it));
            match &shader.code {
                Code::Glsl(text) => {
                    write_whole(&code_path, annotated_glsl(text, table, &dump.notes).as_bytes())?
                }
                code => write_whole(&code_path, code.as_bytes())?,
            }
            write_whole(&table_path, &annotated_table(table, &dump.notes)?)?;
        }
        Ok(Written { folder, stages: shaders.iter().map(|it| it.resources.stage).collect() })
    }

    /// The files of a stage: its code and its resource table.
    fn file_names(&self, stage: Stage) -> [String; 2] {
        let code = if self.profile.language == Language::Glsl { "glsl" } else { "spv" };
        [code, "json"].map(|extension| format!("{stage}.{extension}"))
    }
}

/// A hash of all that the results depend on.
fn content_hash(dump: &Dump) -> u128 {
    let mut hasher = Xxh3Default::new();
    match &dump.content {
        Content::Snapshot(snapshot) => snapshot.hash(&mut hasher),
        Content::Case(case) => {
            COMPILER.with_borrow_mut(|compiler| compiler.snapshot(&**case)).hash(&mut hasher);
            dump.programs().for_each(|program| dump.code(program).hash(&mut hasher));
        }
    }
    dump.notes.hash(&mut hasher);
    hasher.digest128()
}
