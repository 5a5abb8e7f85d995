//! Inputs on their way into a cache file, and out of it again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use heaviside::{Compiler, ConstantAddress, ProgramKind};
use heaviside_cache::file::{Attachment, Entry, Error, PipelineKey, Reader};
use heaviside_cache::{Capture, Request};
use heaviside_dumps::{Content, Dump, Notes};
use serde::{Deserialize, Serialize};

use crate::input::Origin;
use crate::output::safe_name;

/// The deepest folder that a note can ask for.
const MOST_PARTS: usize = 64;

/// The note that `cache add` leaves, from which `compile` gives what it would for the original.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Import {
    /// The parts of the input's folder under `--out`. They are untrusted text.
    pub name: Vec<String>,
    notes: Notes,
}

impl Import {
    pub fn of(attachment: &Attachment) -> Option<Self> {
        let Attachment::Note(text) = attachment else { return None };
        serde_json::from_str(text).ok()
    }

    fn folder(&self) -> PathBuf {
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-.+ ".contains(letter);
        let part = |part: &String| match part.ends_with(['.', ' ']) || part.len() > 200 {
            false if part.chars().all(is_plain) => part.clone(),
            _ => safe_name(part),
        };
        self.name.iter().filter(|part| !part.is_empty()).take(MOST_PARTS).map(part).collect()
    }
}

/// Whether the file that starts with `head` is a cache, even a damaged one.
pub fn is_cache(path: &Path, head: &[u8]) -> bool {
    head.starts_with(b"SQLite format 3\0") && Reader::open(path).err() != Some(Error::NotACache)
}

pub fn entry_of(compiler: &mut Compiler, origin: &Origin, dump: Dump) -> Result<Entry> {
    let mut stages: Vec<_> = dump.programs().map(ProgramKind::stage).collect();
    stages.dedup();
    let is_lone = stages.len() == 1 && dump.code(ProgramKind::Compute).is_none();
    let request = Request { stage: is_lone.then(|| stages[0]), ..Request::default() };
    let literals = Vec::from_iter(stages.iter().map(|&stage| (stage, dump.literals(stage))));
    let mut capture = match dump.content {
        Content::Snapshot(snapshot) => Capture::of_snapshot(*snapshot, request),
        Content::Case(case) => Capture::new(compiler, &*case, request),
    };
    // No translation asks for the words of a constant array, but `compile` lists them.
    let bank = capture.snapshot.state.literal_bank.unwrap_or_default();
    for (stage, words) in literals.into_iter().filter(|(_, words)| !words.is_empty()) {
        let words =
            words.into_iter().map(|(offset, word)| (ConstantAddress { bank, offset }, word));
        capture.snapshot.stages.entry(stage).or_default().constants.extend(words);
    }
    let name = origin.mirror.iter().map(|part| part.to_string_lossy().into()).collect();
    let note = Attachment::Note(serde_json::to_string(&Import { name, notes: dump.notes })?);
    let key = dump.key.map(|key| Attachment::Key(PipelineKey { api: key.api, bytes: key.bytes }));
    Ok(Entry { capture, attachments: key.into_iter().chain([note]).collect() })
}

/// Hands over each input that was added, under its name. Any other pipeline goes by its number.
pub fn read(file: Origin, mut visit: impl FnMut(Origin, Result<Dump>)) {
    let entries = match Reader::open(&file.path) {
        Ok(reader) => reader.entries(),
        Err(error) => return visit(file, Err(error.into())),
    };
    let mut taken = HashSet::new();
    for (entry, number) in entries.zip(1_u64..) {
        let Entry { capture, attachments } = match entry {
            Ok(entry) => entry,
            Err(damage) => {
                visit(file.clone(), Err(damage.into()));
                continue;
            }
        };
        let mut imports: Vec<_> = attachments.iter().filter_map(Import::of).collect();
        imports.resize_with(imports.len().max(1), Import::default);
        for import in imports {
            let mut folder = import.folder();
            if folder.as_os_str().is_empty() {
                folder.push(number.to_string());
            }
            // Some file systems ignore case. No plain name has a tilde.
            if !taken.insert(folder.to_string_lossy().to_lowercase()) {
                folder.as_mut_os_string().push(format!("~{}", taken.len()));
                taken.insert(folder.to_string_lossy().to_lowercase());
            }
            let record = Some(folder.to_string_lossy().into());
            let origin = Origin { record, mirror: file.mirror.join(folder), ..file.clone() };
            let mut dump = Dump::from(capture.snapshot.clone());
            dump.notes = import.notes;
            visit(origin, Ok(dump));
        }
    }
}
