//! Compute tests.

use std::fmt::Write;

use heaviside::{Profile, ProgramKind, Stage};
use heaviside_dumps::case::{self, Description, StageDescription};

use crate::{Host, Scene, Work};

/// The [`Work`] of a [`Dispatch`].
pub struct Compute;

impl Work for Compute {
    const STAGES: &[Stage] = &[Stage::Compute];
}

/// A compute program and its resources. The output is buffer 0, whose descriptor is at
/// `c[0][0x140]`, and the input is buffer 1, at `c[0][0x150]`.
pub type Dispatch = Scene<Compute>;

impl Dispatch {
    /// A whole program, run by one thread, with an output of one word.
    pub fn new(assembly: &str) -> Self {
        let dispatch = Some(case::Dispatch { groups: [1; 3] });
        let scene = Self::with(Description { dispatch, ..Description::default() });
        scene.program(ProgramKind::Compute, assembly.into()).threads(1)
    }

    /// One workgroup with a thread for each row. The row is loaded into R0 and up, the body runs
    /// and falls through, and the first `results` registers go to the output, thread after thread.
    /// The code around the body uses R250 to R253.
    pub fn lanes<const N: usize>(body: &str, rows: &[[u32; N]], results: usize) -> Self {
        let row_address = |descriptor: u32, words: usize| {
            format!(
                "S2R R252, SR_TID.X; IMUL32I R252, R252, {:#x}; \
                 IADD R250.CC, R252, c[0x0][{descriptor:#x}]; IADD.X R251, RZ, c[0x0][{:#x}];\n",
                4 * words,
                descriptor + 4,
            )
        };
        let mut text = row_address(0x150, N);
        (0..N).for_each(|n| writeln!(text, "LDG.E R{n}, [R250+{:#x}];", 4 * n).unwrap());
        text += &format!("{body}\n{}", row_address(0x140, results));
        (0..results).for_each(|n| writeln!(text, "STG.E [R250+{:#x}], R{n};", 4 * n).unwrap());
        let scene = Self::new(&(text + "EXIT;\n")).threads(rows.len() as u32);
        scene.input(rows.as_flattened()).output(rows.len() * results)
    }

    fn launch(mut self, change: impl FnOnce(&mut StageDescription)) -> Self {
        change(&mut self.description.stages[0]);
        self
    }

    /// Sets the threads of a workgroup, and makes the output a word for each.
    pub fn threads(self, threads: u32) -> Self {
        self.workgroup([threads, 1, 1]).output(threads as usize)
    }

    /// Sets the size of a workgroup.
    pub fn workgroup(self, size: [u32; 3]) -> Self {
        self.launch(|stage| stage.workgroup_size = size)
    }

    /// Sets the number of workgroups.
    pub fn groups(mut self, groups: [u32; 3]) -> Self {
        self.description.dispatch = Some(case::Dispatch { groups });
        self
    }

    /// Sets the bytes of shared memory.
    pub fn shared_memory(self, bytes: u32) -> Self {
        self.launch(|stage| stage.shared_memory_size = bytes)
    }

    /// Sets the bytes of each thread's local memory.
    pub fn local_memory(self, bytes: u32) -> Self {
        self.launch(|stage| stage.local_memory_size = bytes)
    }

    /// Sets buffer 1.
    pub fn input(self, words: &[u32]) -> Self {
        self.buffer(1, words)
    }

    /// Makes buffer 0 this many zeros. Call it after [`Dispatch::threads`].
    pub fn output(self, words: usize) -> Self {
        self.buffer(0, &vec![0u32; words])
    }

    /// Runs on the system's driver, and gives the output.
    #[track_caller]
    pub fn run(&self, profile: &Profile) -> Vec<u32> {
        self.run_on(Host::System, profile).memory(0)
    }
}
