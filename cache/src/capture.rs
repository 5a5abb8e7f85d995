//! A request frozen with its guest, to be translated later or elsewhere.

use std::collections::BTreeSet;

use heaviside::{Compiler, Fact, Guest, HandleLocation, Key, Snapshot, Stage};
use serde::{Deserialize, Serialize};

use crate::Request;

/// A request, with all that is needed to serve it once the guest has moved on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capture {
    /// The guest.
    pub snapshot: Snapshot,
    /// What was asked.
    pub request: Request,
    /// What the guest could not answer either, as opposed to what it was never asked.
    pub(crate) unanswered: BTreeSet<Question>,
}

/// A question whose answer a snapshot may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    Constant { stage: Stage, bank: u8, offset: u32 },
    Texture { stage: Stage, handle: HandleLocation },
}

impl Question {
    /// The question behind a fact, if the snapshot has no answer to it.
    fn left_open(fact: &Fact, snapshot: &Snapshot) -> Option<Self> {
        match *fact {
            Fact::Constant(stage, bank, offset, None) => {
                Some(Self::Constant { stage, bank, offset })
            }
            _ => {
                let (stage, handle) = fact.texture()?;
                snapshot
                    .texture(stage, &handle)
                    .is_none()
                    .then_some(Self::Texture { stage, handle })
            }
        }
    }
}

impl Capture {
    /// Records what a translation for any profile could ask of a guest.
    pub fn new(compiler: &mut Compiler, guest: &dyn Guest, request: Request) -> Self {
        let mut capture = Self::of_snapshot(compiler.snapshot(guest), request);
        let asked = compiler.last_key();
        capture.note_unanswered(&asked);
        // Code that does not know its address is the same wherever it is loaded.
        if !asked.facts().iter().any(|fact| matches!(fact, Fact::ProgramAddress(..))) {
            capture.snapshot.programs.values_mut().for_each(|program| program.address = 0);
        }
        capture
    }

    /// Takes a snapshot that another tool made. Whatever it lacks counts as never asked.
    pub fn of_snapshot(snapshot: Snapshot, request: Request) -> Self {
        Self { snapshot, request, unanswered: BTreeSet::new() }
    }

    /// As [`Capture::new`], with any further answers that one translation of the guest used.
    pub(crate) fn of_translation(
        compiler: &mut Compiler,
        guest: &dyn Guest,
        request: Request,
        key: &Key,
    ) -> Self {
        let mut capture = Self::new(compiler, guest, request);
        key.facts().iter().for_each(|fact| capture.snapshot.record(fact, guest));
        capture.note_unanswered(key);
        capture
    }

    fn note_unanswered(&mut self, key: &Key) {
        let open = key.facts().iter().filter_map(|fact| Question::left_open(fact, &self.snapshot));
        self.unanswered.extend(open);
    }

    /// Whether a translation of the snapshot, which gave this key, is one of the guest as well.
    pub fn answers(&self, key: &Key) -> bool {
        let mut open =
            key.facts().iter().filter_map(|fact| Question::left_open(fact, &self.snapshot));
        open.all(|question| self.unanswered.contains(&question))
    }
}
