//! Moves into storage buffers what exceeds the host's limits on uniform buffers and shared memory.

use heaviside_ir::{
    BufferId, Builder, BuiltIn, Inst, Limit, Limits, Op, Program, Source, Space, Type, Value,
};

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
    context.rewrite_functions(program, |b, program, inst| {
        Ok(match inst.op {
            Op::Uniform | Op::Load | Op::Store | Op::Atomic | Op::CompareSwap => {
                access_moved(b, program, inst)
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

/// The replacement of an access, if its buffer has moved.
fn access_moved(b: &mut Builder, program: &mut Program, mut inst: Inst) -> Option<Value> {
    let buffer = inst.buffer();
    match (program[buffer].space, program[buffer].source) {
        (Space::Storage, Source::Bank(_)) => Some(load_moved_bank(b, buffer, inst)),
        (_, Source::WorkgroupScratch(bytes)) => {
            let workgroup = workgroup_number(b, program);
            let first = b.imul_imm(workgroup, bytes / 4);
            inst.set_operand(0, b.iadd(first, inst.operand(0)));
            Some(b.push(inst))
        }
        _ => None,
    }
}

fn load_moved_bank(b: &mut Builder, buffer: BufferId, inst: Inst) -> Value {
    let count = inst.ty.components();
    let length = b.number(Inst::new(Op::BufferWords, Type::U32, []).with_buffer(buffer));
    let first = match inst.op {
        Op::Uniform => b.constant(inst.immediate() / 4),
        _ => b.imul_imm(inst.operand(0), count as u32),
    };
    // A bank reads zeros past its end, which a storage buffer need not.
    let words = first_words(count, |word| {
        let index = b.iadd_imm(first, word as u32);
        let is_inside = b.ult(index, length);
        let index = b.select(is_inside, index, Builder::ZERO);
        let value = b.number(Inst::new(Op::Load, Type::U32, [index]).with_buffer(buffer));
        b.select(is_inside, value, Builder::ZERO)
    });
    b.vector(&words[..count])
}

fn workgroup_number(b: &mut Builder, program: &mut Program) -> Value {
    let [id, counts] = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups]
        .map(|built_in| program.load_built_in(b, built_in));
    (0..3).rev().fold(Builder::ZERO, |outer, axis| {
        let (position, count) = (b.extract(id, axis), b.extract(counts, axis));
        let first = b.imul(outer, count);
        b.iadd(first, position)
    })
}
