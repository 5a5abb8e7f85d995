//! Runs workgroups, whose subgroups take turns and meet at barriers.

use heaviside_ir::{BuiltIn, Op, Program, Source, Space};

use crate::float::FloatUnit;
use crate::lanes::Lanes;
use crate::machine::WARP_LANES;
use crate::routine::Routine;
use crate::subgroup::{State, Subgroup};
use crate::{Bits, Error, Fault, JUNK, Machine, Memory, Rules, vector};

/// The most bytes that the values and the shared and private memory of one workgroup may take.
const MOST_BYTES: u64 = 1 << 30;

/// What the subgroups of the running workgroup share.
pub(crate) struct Workgroup<'a> {
    pub machine: &'a Machine,
    pub program: &'a Program,
    pub routines: &'a [Routine<'a>],
    pub floats: FloatUnit,
    pub memory: &'a mut Memory,
    /// By buffer: its shared memory, or the private memory of one thread after another.
    pub arrays: Vec<Vec<u8>>,
    /// The steps of the dispatch so far.
    pub steps: u64,
    subgroup_size: u32,
    threads: u32,
    id: [u32; 3],
    counts: [u32; 3],
}

pub(crate) fn dispatch(
    machine: &Machine,
    program: &Program,
    counts: [u32; 3],
    memory: &mut Memory,
) -> Result<(), Error> {
    if counts.contains(&0) {
        return Ok(());
    }
    let routines = &Routine::all(program);
    let subgroup_size = subgroup_size(machine, program)?;
    let threads = program.modes.workgroup_size.into_iter().fold(1, u32::saturating_mul);
    let slots: usize = routines.iter().map(|routine| routine.links.len()).sum();
    let array_sizes = program.buffers.iter().map(|buffer| match buffer.space {
        Space::Shared => u64::from(buffer.bytes),
        Space::Private => u64::from(buffer.bytes) * u64::from(threads),
        _ => 0,
    });
    let value_bytes = u64::from(threads).saturating_mul((slots * size_of::<Bits>()) as u64);
    if array_sizes.clone().fold(value_bytes, u64::saturating_add) > MOST_BYTES {
        return Err(Error::TooLarge(MOST_BYTES));
    }
    let mut subgroups: Vec<_> = (0..threads)
        .step_by(subgroup_size as usize)
        .map(|first| Subgroup::new(routines, slots, first..threads.min(first + subgroup_size)))
        .collect();
    let mut workgroup = Workgroup {
        machine,
        program,
        routines,
        floats: FloatUnit::new(machine, &program.modes),
        memory,
        arrays: array_sizes.map(|bytes| vec![0; bytes as usize]).collect(),
        steps: 0,
        subgroup_size,
        threads,
        id: [0; 3],
        counts,
    };
    for z in 0..counts[2] {
        for y in 0..counts[1] {
            for x in 0..counts[0] {
                workgroup.id = [x, y, z];
                workgroup.run(&mut subgroups)?;
            }
        }
    }
    Ok(())
}

fn subgroup_size(machine: &Machine, program: &Program) -> Result<u32, Error> {
    let mut ops = program.main.insts.iter().map(|inst| inst.op);
    let has_warps = ops.any(|op| matches!(op, Op::WarpBallot | Op::WarpShuffle | Op::QuadShuffle));
    let required = program.modes.subgroup_size.or(has_warps.then_some(WARP_LANES));
    match required.unwrap_or(machine.subgroup_size) {
        size if size.is_power_of_two() && size <= Lanes::MOST => Ok(size),
        size => Err(Error::SubgroupSize(size)),
    }
}

impl Workgroup<'_> {
    fn run(&mut self, subgroups: &mut [Subgroup]) -> Result<(), Error> {
        self.forget_memory()?;
        subgroups.iter_mut().for_each(|subgroup| subgroup.start(self.routines));
        loop {
            while subgroups.iter().any(|subgroup| subgroup.state == State::Running) {
                for subgroup in &mut *subgroups {
                    subgroup.take_turn(self)?;
                }
            }
            let Some(waiting) = subgroups.iter().find(|it| it.state == State::AtBarrier) else {
                return Ok(());
            };
            if self.machine.rules == Rules::Host
                && !subgroups.iter().all(|subgroup| subgroup.is_wholly_with(waiting))
            {
                return Err(waiting.error(self.routines, Fault::DivergentBarrier));
            }
            subgroups.iter_mut().for_each(Subgroup::pass_barrier);
        }
    }

    /// A workgroup inherits nothing from the one before it.
    fn forget_memory(&mut self) -> Result<(), Error> {
        let mut words = 1;
        for (array, buffer) in self.arrays.iter_mut().zip(&self.program.buffers) {
            let word = if buffer.source == Source::Lock { 0 } else { JUNK };
            array.as_chunks_mut().0.fill(word.to_le_bytes());
            words += array.len() / 4;
        }
        // Filling so many words takes about as long as a step.
        self.count_steps(words.div_ceil(64))
    }

    pub fn count_steps(&mut self, steps: usize) -> Result<(), Error> {
        self.steps += steps as u64;
        if self.steps > self.machine.step_limit {
            return Err(Error::StepLimit(self.machine.step_limit));
        }
        Ok(())
    }

    /// What a thread reads from a built-in input, if compute programs have it.
    pub fn built_in(&self, built_in: BuiltIn, thread: u32) -> Option<Bits> {
        let [width, height, _] = self.program.modes.workgroup_size;
        Some(match built_in {
            BuiltIn::LocalInvocationId => {
                vector([thread % width, thread / width % height, thread / width / height])
            }
            BuiltIn::LocalInvocationIndex => thread.into(),
            BuiltIn::WorkgroupId => vector(self.id),
            BuiltIn::NumWorkgroups => vector(self.counts),
            BuiltIn::SubgroupLocalInvocationId => (thread % self.subgroup_size).into(),
            BuiltIn::SubgroupSize => self.subgroup_size.into(),
            BuiltIn::SubgroupId => (thread / self.subgroup_size).into(),
            _ => return None,
        })
    }

    /// A thread's own part of a private buffer.
    pub fn private(&mut self, buffer: usize, thread: u32) -> &mut [u8] {
        let array = &mut self.arrays[buffer];
        let bytes = array.len() / self.threads as usize;
        &mut array[thread as usize * bytes..][..bytes]
    }
}
