//! Fits indexed loads from constant buffers to the host's uniform buffers.

use heaviside_ir::{Buffer, BufferUsage, Feature, Inst, Op, Program, Source, Space, Type, Value};

use crate::ErrorKind;
use crate::lower::Context;
use crate::memory::{bank, first_words};

/// Drops the guards of such loads, if the host gives zeros past a buffer's end by itself. It edits
/// in place, and leaves what is then dead to the first cleanup.
pub(crate) fn trust_robustness(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let is_indexed = |it: &Buffer| matches!(it.source, Source::Bank(_)) && it.bytes != 0;
    if !program.buffers.iter().any(is_indexed) {
        return Ok(false);
    }
    let (mut select, mut has_changed) = (Value::NONE, false);
    while let Some(next) = program.main.find(Op::Select, select) {
        select = next;
        let Some(load) = bank::unguarded(program, &program.main[select]) else { continue };
        if !program
            .prefer(context.profile.features.robust_uniform_buffers, Feature::RobustUniformBuffers)
        {
            break;
        }
        (program.main[select], has_changed) = (load, true);
    }
    Ok(has_changed)
}

/// Loads whole rows of four words, for a host on which a uniform buffer has only that one type.
pub(crate) fn load_rows(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let is_part_of_row = |ty: Type| ty.components() < 4;
    let loads_parts = |(buffer, usage): (&Buffer, &BufferUsage)| {
        buffer.space == Space::Uniform
            && [Type::U32, Type::U32x2].into_iter().any(|ty| usage.views.contains(ty))
    };
    if context.profile.features.descriptor_aliasing
        || !program.buffers.iter().zip(&program.usage.buffers).any(loads_parts)
    {
        return Ok(false);
    }
    program.fall_back(Feature::DescriptorAliasing);
    context.rewrite(program, |b, program, inst| {
        if inst.op != Op::Load
            || program[inst.buffer()].space != Space::Uniform
            || !is_part_of_row(inst.ty)
        {
            return Ok(None);
        }
        let (index, count) = (inst.operand(0), inst.ty.components());
        let in_row = 4 / count as u32;
        let row = b.ushr_imm(index, in_row.ilog2());
        let row = bank::element(b, inst.buffer(), Type::U32x4, row);
        let position = b.bit_and_imm(index, in_row - 1);
        let first = b.shl_imm(position, count.ilog2());
        let words = first_words(count, |word| {
            let column = b.iadd_imm(first, word as u32);
            b.pure(Inst::new(Op::ExtractDynamic, Type::U32, [row, column]))
        });
        Ok(Some(b.vector(&words[..count])))
    })
}
