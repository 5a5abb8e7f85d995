//! `heaviside compile`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use clap::Args;
use heaviside::{Code, Compiler, Profile, Shader};
use heaviside_dumps::{Content, Dump};
use quick_cache::sync::Cache;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

use crate::annotate::{annotated_glsl, annotated_table};
use crate::batch::BatchOptions;
use crate::input::{InputOptions, NOTHING_FOUND, Origin};
use crate::output::{Files, OutFolder, Receipt, read_regular};
use crate::profile::ProfileOptions;
use crate::status::Status;
use crate::summary::{Groups, Summary};
use crate::terminal::{Stdout, json};

const COMMAND: &str = "compile";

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

#[derive(Default, Serialize)]
struct Report {
    /// Inputs that equal an earlier one.
    duplicates: u64,
    with_assumptions: u64,
    with_approximations: u64,
    #[serde(flatten)]
    summary: Summary,
    /// The inputs whose shaders do not do all that the guest's do, by what differs.
    approximations: Groups,
}

impl Compile {
    pub fn run(self) -> Result<Status> {
        let profile = self.profile.resolve()?;
        let reader = self.inputs.reader()?;
        let guard = self.inputs.guard(self.profile.files());
        let job = Job {
            profile,
            out: OutFolder::prepare(&self.out, COMMAND, &self.inputs.paths, guard)?,
            finished: Cache::new(REMEMBERED),
            report: Mutex::default(),
        };
        let work = |origin: &Origin, dump| job.compile(origin, &dump);
        let summary = self.batch.run(&self.inputs.paths, &reader, &self.out, work)?;
        let report =
            Report { summary, ..job.report.into_inner().unwrap_or_else(PoisonError::into_inner) };

        let Report { duplicates, with_assumptions, with_approximations, .. } = report;
        let Summary { succeeded, failed, passed_over, ref failures } = report.summary;
        if self.json {
            Stdout.write_all(json(&report)?.as_bytes())?;
        } else {
            write!(
                Stdout,
                "{succeeded} compiled ({duplicates} duplicates, {with_assumptions} with \
                 assumptions, {with_approximations} approximate), {failed} failed, {passed_over} \
                 other files passed over\n{}{}",
                failures.lines(""),
                report.approximations.lines("approximate: ")
            )?;
        }
        ensure!(succeeded + failed > 0, NOTHING_FOUND);
        Ok(Status::from_failures(failed))
    }
}

struct Job<'a> {
    profile: Profile,
    out: OutFolder<'a>,
    /// By the hash of the input.
    finished: Cache<u128, Arc<Written>>,
    report: Mutex<Report>,
}

/// The results of one input.
struct Written {
    folder: PathBuf,
    names: Vec<String>,
    /// The place of each approximation, by its description.
    approximations: BTreeMap<String, String>,
}

impl Written {
    /// `None` if a result went into a pipe or a device.
    fn read_back(&self) -> Option<Files> {
        let read = |name: &String| Some((name.clone(), read_regular(&self.folder.join(name))?));
        self.names.iter().map(read).collect()
    }
}

impl Job<'_> {
    fn compile(&self, origin: &Origin, dump: &Dump) -> Result<()> {
        let mut is_duplicate = true;
        let first = self.finished.get_or_insert_with(&content_hash(dump), || {
            is_duplicate = false;
            self.translate(origin, dump).map(Arc::new)
        })?;
        if is_duplicate {
            match first.read_back() {
                Some(files) => drop(self.out.write(&origin.mirror, &files)?),
                None => drop(self.translate(origin, dump)?),
            }
        }
        let mut report = self.report.lock().unwrap_or_else(PoisonError::into_inner);
        report.duplicates += u64::from(is_duplicate);
        report.with_assumptions += u64::from(!dump.notes.assumptions.is_empty());
        report.with_approximations += u64::from(!first.approximations.is_empty());
        for (description, place) in first.approximations.clone() {
            report.approximations.add(description, origin, place);
        }
        Ok(())
    }

    fn translate(&self, origin: &Origin, dump: &Dump) -> Result<Written> {
        let shaders =
            COMPILER.with_borrow_mut(|compiler| dump.translate(compiler, &self.profile))?;
        let (mut files, mut approximations) = (Files::new(), BTreeMap::new());
        for shader in &shaders {
            let stage = shader.resources.guest_stage();
            files.extend(files_of(shader.resources.name(), shader, dump)?);
            for it in &shader.resources.approximations {
                let place = || format!("{stage} at {:#06x}", it.address);
                approximations.entry(it.description.to_string()).or_insert_with(place);
            }
        }
        let folder = self.out.write(&origin.mirror, &files)?;
        Ok(Written {
            folder,
            names: files.into_iter().map(|(name, _)| name).collect(),
            approximations,
        })
    }
}

/// A shader's resource table and its code.
fn files_of(stem: &str, shader: &Shader, dump: &Dump) -> Result<[(String, Vec<u8>); 2]> {
    let table = &shader.resources;
    let code = match &shader.code {
        Code::Glsl(text) => (format!("{stem}.glsl"), annotated_glsl(text, table, dump).into()),
        code => (format!("{stem}.spv"), code.as_bytes().to_vec()),
    };
    let receipt = Receipt::new(COMMAND, std::slice::from_ref(&code));
    Ok([(format!("{stem}.json"), annotated_table(table, dump, receipt)?.into()), code])
}

/// A hash of all that the results depend on.
fn content_hash(dump: &Dump) -> u128 {
    let mut hasher = Xxh3Default::new();
    match &dump.content {
        Content::Snapshot(snapshot) => snapshot.hash(&mut hasher),
        Content::Case(case) => {
            COMPILER.with_borrow_mut(|compiler| compiler.snapshot(&**case)).hash(&mut hasher);
            dump.programs().for_each(|program| {
                (dump.code(program), dump.literals(program.stage())).hash(&mut hasher)
            });
        }
    }
    dump.notes.hash(&mut hasher);
    hasher.digest128()
}
