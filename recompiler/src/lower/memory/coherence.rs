//! Makes the host order what the guest's barriers and fences order.

use heaviside_ir::{
    Access, Builder, Inst, MemoryScope, Op, Program, Source, Space, TextureKind, Type,
};

use crate::ErrorKind;
use crate::lower::Context;
use crate::memory::find_buffer;

/// Marks the buffers and images through which invocations may talk, and opens the lock of shared memory.
pub(crate) fn order_memory(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if program.usage.ops.contains_any(&[Op::Fence, Op::Barrier]) {
        mark_coherent(program);
    }
    let omits_fences =
        context.profile.workarounds.omit_fences && program.usage.ops.contains(Op::Fence);
    if omits_fences {
        program
            .main
            .insts
            .iter_mut()
            .filter(|inst| inst.op == Op::Fence)
            .for_each(|inst| *inst = Inst::NOP);
    }
    let Some(lock) = find_buffer(program, Space::Shared, Source::Lock) else {
        return Ok(omits_fences);
    };
    let b = context.begin_rewrite(program);
    b.push(Inst::new(Op::Store, Type::U32, [Builder::ZERO; 2]).with_buffer(lock));
    b.push(Inst::new(Op::Barrier, Type::Void, []));
    context.finish_rewrite(program, |_, _, _| Ok(None))
}

/// A host's fences order only coherent objects, but the guest's order all memory. Within a
/// workgroup only what is both written and read counts, so that inputs keep their caches.
fn mark_coherent(program: &mut Program) {
    let is_device_fence =
        |inst: &Inst| inst.op == Op::Fence && inst.memory_scope() == MemoryScope::Device;
    let fences_device =
        program.usage.ops.contains(Op::Fence) && program.main.insts.iter().any(is_device_fence);
    let is_channel = |access: Access| fences_device || (access.read && access.written);
    for (buffer, usage) in program.buffers.iter_mut().zip(&program.usage.buffers) {
        if matches!(buffer.space, Space::Storage | Space::Device)
            && buffer.source != Source::MemoryMap
        {
            buffer.coherent |= is_channel(usage.access);
        }
    }
    for (image, usage) in program.textures.iter_mut().zip(&program.usage.textures) {
        image.coherent |= image.kind == TextureKind::Image && is_channel(usage.access);
    }
}
