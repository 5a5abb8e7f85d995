//! The encoding of pipelines and attachments: MessagePack in which every field and variant has its
//! name, so that the order of Rust declarations is no part of the format.

use std::collections::{BTreeMap, BTreeSet};

use heaviside::{PipelineState, ProgramKind, ProgramSnapshot, Snapshot, Stage, StageSnapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::Cause;
use super::row::{self, Hash};
use super::{Error, Result};
use crate::capture::Question;
use crate::{Capture, Request};

/// Several times the depth of any record.
const MOST_NESTING: usize = 32;

/// An attachment names its pipeline under its own checksum, so that damage cannot move it to another.
#[derive(Serialize, Deserialize)]
pub(super) struct AttachmentRecord<A> {
    #[serde(with = "serde_bytes")]
    pub(super) pipeline: Hash,
    pub(super) attachment: A,
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(|error| Error::System(error.to_string()))
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Cause> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(MOST_NESTING);
    Ok(T::deserialize(&mut deserializer)?)
}

/// A capture whose code is stored apart.
#[derive(Serialize, Deserialize)]
pub(super) struct PipelineRecord {
    pub(super) programs: BTreeMap<ProgramKind, ProgramReference>,
    stages: BTreeMap<Stage, StageSnapshot>,
    state: PipelineState,
    request: Request,
    unanswered: BTreeSet<Question>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ProgramReference {
    address: u32,
    #[serde(with = "serde_bytes")]
    pub(super) hash: Hash,
}

impl PipelineRecord {
    pub(super) fn new(Capture { snapshot, request, unanswered }: &Capture) -> Self {
        let Snapshot { programs, stages, state, .. } = snapshot;
        let reference = |(&kind, ProgramSnapshot { address, code }): (_, &_)| {
            (kind, ProgramReference { address: *address, hash: row::hash(code) })
        };
        Self {
            programs: programs.iter().map(reference).collect(),
            stages: stages.clone(),
            state: state.clone(),
            request: *request,
            unanswered: unanswered.clone(),
        }
    }

    /// Takes the code of each program, in the order of `programs`.
    pub(super) fn into_capture(self, code: Vec<Vec<u8>>) -> Capture {
        let Self { programs, stages, state, request, unanswered } = self;
        let program = |((kind, ProgramReference { address, .. }), code)| {
            (kind, ProgramSnapshot { address, code })
        };
        let mut snapshot = Snapshot::new(state);
        snapshot.programs = programs.into_iter().zip(code).map(program).collect();
        snapshot.stages = stages;
        Capture { snapshot, request, unanswered }
    }
}
