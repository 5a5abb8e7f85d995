//! Binds a finished program as the profile's layout says.
//!
//! It runs after every pass, and on the stages in pipeline order, because a renderer finds a
//! texture's scale by the texture's position among the bindings.

mod numbers;
mod supplies;
mod values;

use heaviside_ir::{Builder, Cleanup, Profile, Program, ResourceTable, Rewriter, Stage};

use crate::key::Recorder;
use crate::{Bindings, ErrorKind};

/// The buffers that binding reuses from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Binder {
    builder: Builder,
    rewriter: Rewriter,
    cleanup: Cleanup,
    /// For each word of the program's support block that is read, what stands for it.
    readings: Vec<Option<values::Reading>>,
}

impl Binder {
    /// Gives each resource its slot, and describes the program.
    pub(crate) fn bind(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        profile: &Profile,
        bindings: &mut Bindings,
    ) -> Result<ResourceTable, ErrorKind> {
        supplies::fit(guest, program, profile)?;
        if profile.has_upper_left_domain() && program.stage == Stage::TessEval {
            program.modes.tessellation.clockwise ^= true;
        }
        let block = profile.renderer_block();
        if let Some(block) = block {
            self.place_values(guest, program, profile, block, bindings)?;
        }
        numbers::assign(program, profile, bindings)?;
        let mut table = ResourceTable::new(program, profile);
        if let Some(support) = table.support.take_if(|_| block.is_some()) {
            table.renderer_values = support.values;
        }
        Ok(table)
    }
}
