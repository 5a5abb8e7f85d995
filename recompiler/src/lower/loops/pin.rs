//! The `pin_loop_results` workaround.
//!
//! Some hosts run all lanes through a loop until the last one leaves, and keep only phis for each
//! lane apart. They remove a phi whose operands are equal, so a lane that left early sees what a later
//! iteration computed. A way out that is never taken gives each phi after a loop another operand.

use heaviside_ir::{Builder, Function, Op, Program, Type, Value};

use super::{after_phis, copy};
use crate::ErrorKind;
use crate::lower::Context;

/// A loop that the copy is in.
#[derive(Debug)]
pub(super) struct OpenLoop {
    /// The phi of its counter and the next value, if it is pinned.
    counter: Option<[Value; 2]>,
    back_edges: usize,
}

pub(in crate::lower) fn pin_results(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.pin_loop_results || !program.usage.ops.contains(Op::Loop) {
        return Ok(false);
    }
    for function in program.functions_mut() {
        pin(context, function);
    }
    Ok(true)
}

/// Whether a loop has a result that every way out brings alike.
fn needs_pinning(function: &Function, marker: Value) -> bool {
    function[marker].op == Op::Loop
        && function.phis(function[marker].end_marker()).any(|(_, phi)| {
            let mut computed =
                function.list(phi).iter().filter(|&&operand| function[operand].op != Op::Undef);
            computed.next().is_some_and(|first| computed.all(|operand| operand == first))
        })
}

fn pin(context: &mut Context<'_>, function: &mut Function) {
    let Context { builder: b, rewriter, loops, profile, .. } = context;
    rewriter.start(b, function, profile.optimize);
    let loops = &mut loops.pinned;
    loops.clear();
    let mut copied = 0;
    for (value, inst) in function.iter() {
        if value.0 < copied {
            continue;
        }
        match inst.op {
            Op::Loop => {
                copied = after_phis(function, value);
                copy(rewriter, b, function, value.0..copied);
                let counter =
                    needs_pinning(function, value).then(|| add_exit(b, rewriter.get(value)));
                loops.push(OpenLoop { counter, back_edges: 0 });
            }
            Op::EndLoop
                if let Some(OpenLoop { counter: Some([count, next]), back_edges }) =
                    loops.pop() =>
            {
                copied = after_phis(function, value);
                function.phis(value).for_each(|(_, phi)| {
                    b.filler(phi.ty);
                });
                rewriter.copy(b, function, value);
                b.set_phi_operands(
                    count,
                    [Builder::ZERO].into_iter().chain(std::iter::repeat_n(next, back_edges)),
                );
                for (phi, inst) in function.phis(value) {
                    let operands = [b.filler(inst.ty)]
                        .into_iter()
                        .chain(function.list(inst).iter().map(|&operand| rewriter.get(operand)));
                    let new = b.phi(rewriter.get(inst.opening_marker()), inst.ty, operands);
                    rewriter.set(phi, new);
                }
            }
            op => {
                if let (Op::Continue, Some(innermost)) = (op, loops.last_mut()) {
                    innermost.back_edges += 1;
                }
                rewriter.copy(b, function, value);
            }
        }
    }
    b.finish(function);
}

/// Leaves after four billion iterations, which no driver can prove impossible.
fn add_exit(b: &mut Builder, marker: Value) -> [Value; 2] {
    let count = b.phi(marker, Type::U32, [Builder::ZERO]);
    let is_exhausted = b.ieq(count, Builder::ONES);
    b.break_if(is_exhausted);
    [count, b.iadd_imm(count, 1)]
}
