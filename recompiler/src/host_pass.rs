//! The dispatches and draws that the host makes for one draw or dispatch of the guest.

use heaviside_ir::{ScratchSize, Stage, Step, Work};

use crate::Shader;

/// What must have finished before a pass starts, beyond what the guest's own barriers ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barrier {
    /// Nothing.
    None,
    /// Earlier writes to the draw's buffers, which a compute shader now reads in the place of the
    /// vertex input, and earlier uses of the scratch buffer.
    BeforeEmulation,
    /// The pass before. Its writes must be visible to this one's shaders and to its indirect command.
    AfterCompute,
}

/// One host pipeline, and the command that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostPass<'a> {
    /// The stages of the pipeline, in order.
    pub shaders: &'a [Shader],
    /// The command.
    pub work: Work,
    /// What comes before the command.
    pub barrier: Barrier,
    /// The size of the scratch buffer that the passes share, if there is one: see
    /// [`GuestDraw::scratch_bytes`](crate::GuestDraw::scratch_bytes).
    pub scratch: Option<ScratchSize>,
}

impl<'a> HostPass<'a> {
    /// The passes that a translation's shaders make, in order. There is just one, with
    /// [`Work::Guest`], unless a geometry stage or transform feedback is emulated.
    pub fn all(shaders: &'a [Shader]) -> impl Iterator<Item = Self> {
        let pipelines = shaders.split_inclusive(|shader| shader.resources.stage == Stage::Compute);
        pipelines.map(|shaders| {
            let emulation = shaders[0].resources.emulation;
            let barrier = match emulation.map(|emulation| emulation.step) {
                None => Barrier::None,
                Some(Step::Assemble) => Barrier::BeforeEmulation,
                Some(_) => Barrier::AfterCompute,
            };
            let work = emulation.map_or(Work::Guest, |emulation| emulation.work);
            Self { shaders, work, barrier, scratch: emulation.map(|emulation| emulation.scratch) }
        })
    }
}
