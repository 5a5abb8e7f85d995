//! A stage's place in its pipeline.

use heaviside_ir::{Program, Stage};
use heaviside_isa::ProgramHeader;

use crate::attribute::{WordSet, listed_outputs, words};
use crate::key::Recorder;

/// A stage, and those that it is linked with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbours<'a> {
    pub(crate) stage: Stage,
    pub(crate) header: ProgramHeader,
    /// Whether the guest lacks this stage, which stands in for something that the host lacks.
    pub(crate) is_generated: bool,
    /// Whether the pipeline is translated as a whole. If not, any stage may lie where none is given.
    pub(crate) is_linked: bool,
    pub(crate) previous: Option<Previous>,
    /// The stage after, already translated.
    pub(crate) next: Option<&'a Program>,
}

/// The stage before another, which is translated after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Previous {
    pub(crate) stage: Stage,
    pub(crate) header: ProgramHeader,
    pub(crate) is_generated: bool,
}

impl Neighbours<'_> {
    /// Whether the stage makes vertices, and no stage that is known to follow it does.
    pub(crate) fn may_feed_rasterizer(&self) -> bool {
        matches!(self.stage, Stage::Vertex | Stage::TessEval | Stage::Geometry)
            && self.next.is_none_or(|next| next.stage == Stage::Fragment)
    }

    /// Whether the stage's vertices go to the rasteriser. Ask last: it may add to the key.
    pub(crate) fn feeds_rasterizer(&self, guest: &mut Recorder<'_>) -> bool {
        self.may_feed_rasterizer()
            && (self.is_linked
                || self.stage == Stage::Geometry
                || guest.feeds_rasterizer(self.stage))
    }

    /// The words that the stage before may have written.
    pub(crate) fn provided(&self) -> WordSet {
        match &self.previous {
            Some(Previous { stage, header, .. }) if !is_passthrough(*stage, header) => {
                listed_outputs(*stage, header)
            }
            // A passthrough stage writes more than its header lists, and gives the defaults itself.
            _ => WordSet::range(0..words::END),
        }
    }

    pub(super) fn is_passthrough(&self) -> bool {
        is_passthrough(self.stage, &self.header)
    }

    pub(super) fn follows(&self, stage: Stage) -> bool {
        self.previous.as_ref().is_some_and(|previous| previous.stage == stage)
    }
}

fn is_passthrough(stage: Stage, header: &ProgramHeader) -> bool {
    stage == Stage::Geometry && header.passthrough()
}
