//! Keeps the stores that come before an atomic operation, for hosts that do not see that it reads them.
//!
//! Such a host drops a store when a later one overwrites it, even with the atomic between them.

use heaviside_ir::{Atomic, Inst, Op, Program, Space, Type};

use crate::ErrorKind;
use crate::lower::Context;

/// Turns those stores into exchanges, in place. Bindings may overlap, so any atomic on the same
/// kind of memory counts; and a host may unroll a loop, so all of one comes before its atomics.
pub(crate) fn exchange_before_atomics(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.exchange_before_atomics
        || !program.usage.ops.contains_any(&[Op::Atomic, Op::CompareSwap])
    {
        return Ok(false);
    }
    let Program { main, buffers, .. } = program;
    let mut has_changed = false;
    for space in [Space::Storage, Space::Shared] {
        // Where the code ends that may run before one of these operations that stands before `end`.
        let past_last = |ops: &[Op], end: usize| {
            let is_wanted = |inst: &Inst| {
                ops.contains(&inst.op) && buffers[usize::from(inst.buffer().0)].space == space
            };
            let last = main.insts[..end].iter().rposition(is_wanted).unwrap_or(0);
            let loops = main.insts[..last].iter().filter(|inst| inst.op == Op::Loop);
            loops.map(|inst| inst.end_marker().index()).fold(last, usize::max)
        };
        let end =
            past_last(&[Op::Atomic, Op::CompareSwap], past_last(&[Op::Store], main.insts.len()));
        for store in main.insts[..end].iter_mut().filter(|inst| inst.op == Op::Store) {
            let buffer = &mut buffers[usize::from(store.buffer().0)];
            if buffer.space != space {
                continue;
            }
            if store.ty.as_integer() == Type::U32 {
                let exchange = Inst { op: Op::Atomic, ty: Type::U32, ..*store };
                *store = exchange.with_immediate(Atomic::Exchange as u32);
            } else {
                // No atomic has this width.
                (buffer.coherent, buffer.volatile) = (true, true);
            }
            has_changed = true;
        }
    }
    Ok(has_changed)
}
