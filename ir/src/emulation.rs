//! What a resource table says of a shader that stands in for a geometry stage or for transform feedback.

use serde::{Deserialize, Serialize};

use crate::{OutputTopology, Stage};

/// A buffer through which the passes of an emulated draw reach the guest's draw, or each other.
/// One that the draw does not have, such as the indices of a draw that is not indexed, may be any
/// buffer of at least four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawBuffer {
    /// The words that describe the guest's draw.
    Description,
    /// The same memory in every pass, with any contents at first. It also holds the arguments of
    /// the indirect dispatches and of the indirect draw.
    Scratch,
    /// The guest's index buffer.
    Indices,
    /// The buffer that holds the arguments of an indirect draw.
    IndirectArguments,
    /// Four words: the bytes recorded so far in each transform feedback buffer.
    FeedbackCounters,
    /// The transform feedback buffer with this number.
    Feedback(u8),
    /// The vertex buffer of the attribute at this location.
    Attribute(u8),
}

impl DrawBuffer {
    /// A number that no other has, which orders their bindings.
    pub(crate) const fn rank(self) -> u16 {
        match self {
            Self::Description => 0,
            Self::Scratch => 1,
            Self::Indices => 2,
            Self::IndirectArguments => 3,
            Self::FeedbackCounters => 4,
            Self::Feedback(number) => 1 << 8 | number as u16,
            Self::Attribute(location) => 2 << 8 | location as u16,
        }
    }

    /// Its name, and the number that follows that.
    pub(crate) const fn name(self) -> (&'static str, Option<u8>) {
        match self {
            Self::Description => ("draw", None),
            Self::Scratch => ("draw_scratch", None),
            Self::Indices => ("indices", None),
            Self::IndirectArguments => ("indirect", None),
            Self::FeedbackCounters => ("feedback_counters", None),
            Self::Feedback(number) => ("feedback", Some(number)),
            Self::Attribute(location) => ("attribute", Some(location)),
        }
    }
}

/// What one shader of an emulated draw does. They run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// Finds the draw's primitives, and sizes the work of the other steps.
    Assemble,
    /// Runs the guest's vertex program.
    RunVertex,
    /// Runs the guest's geometry program.
    RunGeometry,
    /// Finds where each emitted primitive belongs in the feedback buffers.
    CountFeedback,
    /// Writes the feedback buffers.
    RecordFeedback,
    /// Hands the finished primitives to the rasteriser, as a vertex stage.
    Present,
}

impl Step {
    /// The name in file names and messages.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Assemble => "assemble",
            Self::RunVertex => "run_vertex",
            Self::RunGeometry => "run_geometry",
            Self::CountFeedback => "count_feedback",
            Self::RecordFeedback => "record_feedback",
            Self::Present => "present",
        }
    }

    /// The stage whose constant buffers, textures and memory it binds, if it runs guest code.
    pub const fn guest_stage(self) -> Option<Stage> {
        match self {
            Self::RunVertex => Some(Stage::Vertex),
            Self::RunGeometry => Some(Stage::Geometry),
            _ => None,
        }
    }
}

/// The command that runs a host pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The guest's own draw or dispatch.
    Guest,
    /// A dispatch of one workgroup.
    OneWorkgroup,
    /// An indirect dispatch.
    Dispatch {
        /// The byte offset of its arguments in the scratch buffer.
        arguments: u32,
    },
    /// An indirect draw with no indices, no attributes and no transform feedback. The rest of its
    /// state is the guest's.
    Draw {
        /// The byte offset of its arguments in the scratch buffer.
        arguments: u32,
        /// What it draws, as a list and not as a strip.
        primitive: OutputTopology,
        /// Whether it must be made once for each layer of the targets, with that layer alone attached.
        for_each_layer: bool,
        /// Whether it must be made once for each viewport in use, with that one as viewport 0.
        for_each_viewport: bool,
    },
}

/// How the scratch buffer of an emulated draw grows with the draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScratchSize {
    /// The bytes for each vertex or index of each instance.
    pub vertex_bytes: u32,
    /// The bytes for each primitive of each instance.
    pub primitive_bytes: u32,
}

/// A shader's part in an emulated draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Emulation {
    /// What it does.
    pub step: Step,
    /// The command that runs its pass.
    pub work: Work,
    /// The size of the scratch buffer, which is the same for every step.
    pub scratch: ScratchSize,
}
