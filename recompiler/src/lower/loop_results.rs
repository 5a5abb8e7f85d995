//! The `pin_loop_results` workaround, and those that apply it to some programs only.
//!
//! Some hosts run all lanes through a loop until the last one leaves, and keep only phis for each
//! lane apart. They remove a phi whose operands are equal, so a lane that left early sees what a later
//! iteration computed. A way out that is never taken gives each phi after a loop another operand.
//! It also hides the number of iterations from a driver that would unroll the loop wrongly.

use heaviside_ir::{Builder, Function, Op, Program, Type, Value};

use super::Context;
use crate::ErrorKind;

/// A loop that the copy is in.
#[derive(Debug)]
pub(crate) struct OpenLoop {
    /// The phi of its counter and the next value, if it is pinned.
    counter: Option<[Value; 2]>,
    back_edges: usize,
}

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let (workarounds, ops) = (&context.profile.workarounds, &program.usage.ops);
    let is_wanted = workarounds.pin_loop_results
        || workarounds.pin_loops_with_high_products
            && ops.contains_any(&[Op::UMulHigh, Op::SMulHigh])
        || workarounds.pin_loops_with_swaps
            && ops.contains(Op::CompareSwap)
            && ops.contains(Op::Switch);
    if !is_wanted || !ops.contains(Op::Loop) {
        return Ok(false);
    }
    for function in program.helpers.iter_mut().chain([&mut program.main]) {
        pin(context, function);
    }
    Ok(true)
}

/// Whether a loop has a result that every way out brings alike.
fn needs_pinning(function: &Function, marker: Value) -> bool {
    function[marker].op == Op::Loop
        && function.phis(Value(function[marker].immediate())).any(|(_, phi)| {
            let mut computed =
                function.list(phi).iter().filter(|&&operand| function[operand].op != Op::Undef);
            computed.next().is_some_and(|first| computed.all(|operand| operand == first))
        })
}

fn pin(context: &mut Context<'_>, function: &mut Function) {
    let Context { builder: b, rewriter, loops, profile, .. } = context;
    rewriter.start(b, function, profile.optimize);
    loops.clear();
    let mut copied_until = Value::NONE;
    for (value, inst) in function.iter() {
        if value <= copied_until {
            continue;
        }
        let last_phi = || function.phis(value).last().map_or(value, |(phi, _)| phi);
        match inst.op {
            Op::Loop => {
                copied_until = last_phi();
                (value.0..=copied_until.0)
                    .for_each(|value| rewriter.copy(b, function, Value(value)));
                let counter =
                    needs_pinning(function, value).then(|| add_exit(b, rewriter.get(value)));
                loops.push(OpenLoop { counter, back_edges: 0 });
            }
            Op::EndLoop
                if let Some(OpenLoop { counter: Some([count, next]), back_edges }) =
                    loops.pop() =>
            {
                copied_until = last_phi();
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
                    let new = b.phi(rewriter.get(Value(inst.immediate())), inst.ty, operands);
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
