//! Filling the gaps of a draft: from the user's settings, else from the code, else with a default.
//! Whatever is not known for certain is written down as an assumption.

mod colors;
mod driver;
mod evidence;
mod header;
mod state;
mod textures;

use evidence::Evidence;
use heaviside::{ConstantAddress, PipelineState, ProgramKind, ProgramSnapshot, Snapshot, Stage};
use serde::Serialize;

use crate::draft::{Draft, Program};
use crate::{
    Assumption, Driver, Dump, Error, Notes, Overlay, ResourceName, Result, Settings, Symbol,
};

/// What the user gave for one file.
#[derive(Default)]
pub(crate) struct Given {
    pub(crate) changes: Overlay,
    /// The changes, made to the defaults.
    pub(crate) settings: Settings,
    /// The contents of constant buffers.
    pub(crate) banks: Vec<(u8, Vec<u8>)>,
}

/// A program with what its code shows.
struct Subject<'a> {
    kind: ProgramKind,
    program: Program<'a>,
    evidence: Evidence,
}

impl Subject<'_> {
    fn stage(&self) -> Stage {
        self.kind.stage()
    }

    fn depends_on_driver(&self) -> bool {
        self.evidence.has_global_accesses || !self.evidence.textures.is_empty()
    }
}

/// The stage of code that has an instruction which only graphics stages have.
pub(crate) fn graphics_kind(code: &[u8]) -> Option<ProgramKind> {
    Evidence::gather(code).graphics_kind()
}

/// State with the user's changes.
pub(crate) fn changed_state(state: PipelineState, changes: &Overlay) -> Result<PipelineState> {
    let mut settings = Settings { state, ..Settings::default() };
    changes.apply(&mut settings)?;
    Ok(settings.state)
}

pub(crate) fn complete(mut draft: Draft, given: &Given) -> Result<Dump> {
    let log = &mut Log { changes: &given.changes, assumptions: Vec::new() };
    let is_alone = draft.programs.len() == 1;
    let programs = std::mem::take(&mut draft.programs).into_iter();
    let subjects: Vec<_> = programs.map(|program| study(program, is_alone, given, log)).collect();
    if subjects.is_empty() {
        return Err(Error::malformed("there is no program in it"));
    }
    let driver =
        given.settings.driver.or(draft.driver).unwrap_or_else(|| choose_driver(&subjects, log));
    let state = changed_state(state::infer(&draft, &subjects, driver, log), &given.changes)?;

    let mut snapshot = Snapshot::new(state);
    for subject in &subjects {
        let program = &subject.program;
        let header = program.header.map(|header| header.to_bytes());
        let code = [header.as_ref().map_or(&[][..], |bytes| bytes), &program.code].concat();
        let stored = ProgramSnapshot { address: program.address, code };
        if snapshot.programs.insert(subject.kind, stored).is_some() {
            return Err(Error::malformed(format!("there are two {} programs", subject.stage())));
        }
        let given_banks = given.banks.iter().map(|(bank, bytes)| (*bank, &bytes[..]));
        let banks = [(driver.literal_bank(), &program.literals[..])].into_iter().chain(given_banks);
        let constants = &mut snapshot.stages.entry(subject.stage()).or_default().constants;
        constants.extend(&program.constants);
        constants.extend(banks.flat_map(|(bank, bytes)| words(bank, bytes)));
    }
    textures::add(&mut snapshot, &subjects, &given.settings.textures, log);
    let (assumptions, mut symbols) = (std::mem::take(&mut log.assumptions), draft.symbols);
    symbols.sort_by_key(|it| (it.stage, it.kind, it.slot));
    let name = |it: &Symbol| {
        Some(ResourceName { stage: it.stage, source: it.nvn_source()?, name: it.name.clone() })
    };
    let notes = Notes {
        assumptions,
        names: symbols.iter().filter_map(name).collect(),
        symbols,
        model: draft.model,
    };
    Ok(Dump { key: draft.key, notes, ..snapshot.into() })
}

/// Settles a program's stage and header.
fn study<'a>(
    mut program: Program<'a>,
    is_alone: bool,
    given: &Given,
    log: &mut Log,
) -> Subject<'a> {
    let evidence = Evidence::gather(&program.code);
    let chosen = given.settings.stage.filter(|_| is_alone && program.header.is_none());
    let mut kind = chosen.or(program.kind).unwrap_or_else(|| {
        let kind = evidence.kind();
        log.note(
            kind.stage(),
            "stage",
            format!("it is a {} program, going by its instructions", kind.stage()),
        );
        kind
    });
    if kind == ProgramKind::VertexA && is_alone {
        kind = ProgramKind::Vertex;
        log.always(
            Stage::Vertex,
            "stage",
            "this first half of a vertex stage runs without its second",
        );
    }
    if program.header.is_none() {
        let stage = kind.stage();
        program.header = header::infer(stage, &program.code, &evidence, given.settings.header, log);
        if let Some(header) = &mut program.header {
            let inferred = state::local_memory_size(stage, &evidence, log);
            let is_given = given.changes.changes("local_memory_size");
            header.set_local_memory_low(if is_given {
                given.settings.state.local_memory_size
            } else {
                inferred
            });
        }
    }
    Subject { kind, program, evidence }
}

fn choose_driver(subjects: &[Subject], log: &mut Log) -> Driver {
    let (driver, reason) = driver::infer(subjects).unwrap_or((Driver::Nvn, "what most games use"));
    for subject in subjects.iter().filter(|subject| subject.depends_on_driver()) {
        let description =
            format!("the code follows the conventions of {}, going by {reason}", spelling(driver));
        log.note(subject.stage(), "driver", description);
    }
    driver
}

pub(crate) fn words(bank: u8, bytes: &[u8]) -> impl Iterator<Item = (ConstantAddress, u32)> {
    let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    (0..=u16::MAX).step_by(4).map(move |offset| ConstantAddress { bank, offset }).zip(words)
}

/// A value's name in the settings.
fn spelling(value: impl Serialize) -> String {
    let name = serde_json::to_value(value).unwrap_or_default();
    name.as_str().unwrap_or_default().to_owned()
}

/// The assumptions made so far.
struct Log<'a> {
    changes: &'a Overlay,
    assumptions: Vec<Assumption>,
}

impl Log<'_> {
    /// Notes an assumption, unless the user has replaced it through its setting.
    fn note(&mut self, stage: Stage, setting: &str, description: impl Into<String>) {
        if !self.changes.changes(setting) {
            self.always(stage, setting, description);
        }
    }

    fn always(&mut self, stage: Stage, setting: &str, description: impl Into<String>) {
        let (setting, description) = (setting.into(), description.into());
        self.assumptions.push(Assumption { stage, setting, description });
    }

    /// The known value, or else a guess, which is noted.
    fn choose<T: Copy>(
        &mut self,
        stage: Stage,
        setting: &str,
        known: Option<T>,
        guess: T,
        describe: impl FnOnce(T) -> String,
    ) -> T {
        known.unwrap_or_else(|| {
            self.note(stage, setting, describe(guess));
            guess
        })
    }
}
