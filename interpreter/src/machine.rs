//! The GPU that the interpreter plays.

use heaviside_ir::{Program, Stage, verify};

use crate::{Error, Memory, workgroup};

/// The lanes of the guest's warp.
pub(crate) const WARP_LANES: u32 = 32;

/// Whose rules hold where the guest's and a host's differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// For a program that passes have yet to lower. The guest's operations run, each float
    /// operation rounds and flushes as it says, and any barrier meets any other.
    Guest,
    /// For a finished program. Floats follow the program's controls, and every thread of a
    /// workgroup must reach each barrier.
    Host,
}

/// The GPU that the interpreter plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Machine {
    /// Whose rules it follows.
    pub rules: Rules,
    /// The lanes of a subgroup: a power of two, at most 128. A program that requires a size gets
    /// that, and one that still exchanges values in the guest's warps gets 32.
    pub subgroup_size: u32,
    /// Whether a multiply-add rounds once, and not twice.
    pub fuses_multiply_add: bool,
    /// The most steps that a dispatch may take. A step is one instruction in one thread.
    pub step_limit: u64,
}

impl Machine {
    /// The guest, for programs that are not fully lowered.
    pub const GUEST: Self = Self {
        rules: Rules::Guest,
        subgroup_size: WARP_LANES,
        fuses_multiply_add: true,
        step_limit: 1 << 30,
    };

    /// A host with subgroups of this many lanes.
    pub const fn host(subgroup_size: u32) -> Self {
        Self { rules: Rules::Host, subgroup_size, ..Self::GUEST }
    }

    /// Runs this many workgroups along each axis, one after another.
    pub fn run(
        &self,
        program: &Program,
        workgroups: [u32; 3],
        memory: &mut Memory,
    ) -> Result<(), Error> {
        if program.stage != Stage::Compute {
            return Err(Error::NotCompute(program.stage));
        }
        verify(program)?;
        workgroup::dispatch(self, program, workgroups, memory)
    }
}
