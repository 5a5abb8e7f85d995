//! Moves into storage buffers what exceeds the host's limits on uniform buffers and shared memory.

use heaviside_ir::{
    BufferId, Builder, BuiltIn, Inst, Limit, Limits, Op, Program, Source, Space, Type, Value,
};

use super::{Memory, Recent};
use crate::ErrorKind;
use crate::lower::Context;
use crate::memory::first_words;

/// Makes the program's buffers fit the profile's limits, as far as storage buffers can stand in.
pub(crate) fn fit_buffers(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let profile = context.profile;
    let (moves_banks, moves_shared) =
        (move_banks(program, &profile.limits), move_shared(program, &profile.limits));
    if !moves_banks && !moves_shared {
        return Ok(false);
    }
    let recent = &mut Recent::default();
    context.rewrite(program, |b, program, inst| {
        let mut memory = Memory { b, program, profile, recent };
        Ok(match inst.op {
            Op::Uniform | Op::Load | Op::Store | Op::Atomic | Op::CompareSwap => {
                memory.access_moved(inst)
            }
            _ => None,
        })
    })
}

/// Moves the banks that are too large, and then those too many: the highest first, as a driver's own are low.
fn move_banks(program: &mut Program, limits: &Limits) -> bool {
    let bank = |program: &Program, id: BufferId| match (program[id].space, program[id].source) {
        (Space::Uniform, Source::Bank(bank)) => {
            Some((program.reachable_bytes(id) > Some(limits.uniform_buffer_bytes), bank, id.0))
        }
        _ => None,
    };
    let mut count =
        program.used_buffers().filter(|(_, buffer)| buffer.space == Space::Uniform).count();
    let mut has_moved = false;
    while let Some((is_too_large, _, id)) =
        program.used_buffers().filter_map(|(id, _)| bank(program, id)).max()
        && (is_too_large || count > limits.uniform_buffers as usize)
    {
        program.fall_back(if is_too_large {
            Limit::UniformBufferBytes
        } else {
            Limit::UniformBuffers
        });
        let buffer = &mut program[BufferId(id)];
        (buffer.space, buffer.bytes) = (Space::Storage, 0);
        (count, has_moved) = (count - 1, true);
    }
    has_moved
}

/// Moves shared arrays, the largest first, until the rest fit.
fn move_shared(program: &mut Program, limits: &Limits) -> bool {
    let mut has_moved = false;
    while program.shared_memory_bytes() > limits.shared_memory_bytes {
        let shared = program.used_buffers().filter(|(_, buffer)| buffer.space == Space::Shared);
        let Some((id, _)) = shared.max_by_key(|(_, buffer)| buffer.bytes) else { break };
        program.fall_back(Limit::SharedMemoryBytes);
        let buffer = &mut program[id];
        buffer.source = Source::WorkgroupScratch(buffer.bytes);
        (buffer.space, buffer.bytes, buffer.coherent) = (Space::Storage, 0, true);
        has_moved = true;
    }
    has_moved
}

impl Memory<'_> {
    /// The replacement of an access, if its buffer has moved.
    fn access_moved(&mut self, mut inst: Inst) -> Option<Value> {
        let buffer = BufferId(inst.aux);
        match (self.program[buffer].space, self.program[buffer].source) {
            (Space::Storage, Source::Bank(_)) => Some(self.load_moved_bank(buffer, inst)),
            (_, Source::WorkgroupScratch(bytes)) => {
                let workgroup = self.workgroup_number();
                let first = self.b.imul_imm(workgroup, bytes / 4);
                inst.args[0] = self.b.iadd(first, inst.operand(0)).0;
                Some(self.b.push(inst))
            }
            _ => None,
        }
    }

    fn load_moved_bank(&mut self, buffer: BufferId, inst: Inst) -> Value {
        let count = inst.ty.components();
        let length = self.storage_words(buffer);
        let first = match inst.op {
            Op::Uniform => self.b.constant(inst.immediate() / 4),
            _ => self.b.imul_imm(inst.operand(0), count as u32),
        };
        // A bank reads zeros past its end, which a storage buffer need not.
        let words = first_words(count, |word| {
            let index = self.b.iadd_imm(first, word as u32);
            let is_inside = self.b.ult(index, length);
            let index = self.b.select(is_inside, index, Builder::ZERO);
            let value = self.b.number(Inst::new(Op::Load, Type::U32, [index]).with_aux(buffer.0));
            self.b.select(is_inside, value, Builder::ZERO)
        });
        self.b.vector(&words[..count])
    }

    fn workgroup_number(&mut self) -> Value {
        let [id, counts] = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups]
            .map(|built_in| self.program.load_built_in(self.b, built_in));
        (0..3).rev().fold(Builder::ZERO, |outer, axis| {
            let (position, count) = (self.b.extract(id, axis), self.b.extract(counts, axis));
            let first = self.b.imul(outer, count);
            self.b.iadd(first, position)
        })
    }
}
