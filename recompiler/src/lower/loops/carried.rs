//! Copies a function, changing how its loops carry values from one iteration to the next.

use std::convert::Infallible;
use std::ops::Range;

use heaviside_ir::{Builder, Function, Inst, Op, Rewriter, Value, refill};

use super::after_phis;
use crate::lower::Context;

/// How the phis of loop headers change. `phi` is one of the old function's.
pub(super) trait Carrier {
    /// What the phi gets from an edge that would have brought `value`. Edge 0 enters the loop.
    fn send(&mut self, b: &mut Builder, phi: &Inst, edge: usize, value: Value) -> Value;

    /// What stands for the old phi, given the new one.
    fn receive(&mut self, _: &mut Builder, _phi: &Inst, new: Value) -> Value {
        new
    }

    /// Spells any other instruction another way, as [`Rewriter::replace_in`] allows.
    fn replace(&mut self, _: &mut Builder, _: Inst) -> Option<Value> {
        None
    }
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    /// The header of each loop that the copy is in, and how many of its edges have been seen.
    open: Vec<(Value, usize)>,
    /// The new operands of the headers' phis, parallel to the old function's lists.
    operands: Vec<Value>,
}

/// Copies a function into the builder. [`Builder::finish`] ends the copy.
pub(super) fn rewrite(context: &mut Context<'_>, function: &Function, carrier: &mut impl Carrier) {
    let Context { builder: b, rewriter, loops, profile, .. } = context;
    let Scratch { open, operands } = &mut loops.carried;
    open.clear();
    refill(operands, function.lists.len(), Value::NONE);
    rewriter.start(b, function, profile.optimize);
    let mut copied = 0;
    let is_loop_edge = |op| matches!(op, Op::Loop | Op::Continue | Op::EndLoop);
    for (value, inst) in function.iter().filter(|(_, inst)| is_loop_edge(inst.op)) {
        copy(rewriter, b, function, copied..value.0, carrier);
        if inst.op == Op::Loop {
            open.push((value, 0));
        }
        let (header, edges) = open.last_mut().expect("a loop is open");
        let phis = || function.phis(*header);
        // The new phis follow the new marker, in the order of the old ones.
        let new_phis = |marker: Value| (marker.0 + 1..).map(Value).zip(phis());
        copied = value.0 + 1;
        if inst.op == Op::EndLoop {
            b.end_loop();
            for (new, (_, phi)) in new_phis(rewriter.get(*header)) {
                b.set_phi_operands(new, operands[phi.list()].iter().copied());
            }
            open.pop();
            continue;
        }
        for (_, phi) in phis() {
            let brought = rewriter.get(function.list(phi)[*edges]);
            operands[phi.list().start + *edges] = carrier.send(b, phi, *edges, brought);
        }
        *edges += 1;
        rewriter.copy(b, function, value);
        if inst.op == Op::Loop {
            let marker = rewriter.get(value);
            for (_, phi) in phis() {
                let entry = operands[phi.list().start];
                b.phi(marker, b.ty(entry).as_integer(), [entry]);
            }
            for (new, (old, phi)) in new_phis(marker) {
                rewriter.set(old, carrier.receive(b, phi, new));
            }
            copied = after_phis(function, value);
        }
    }
    copy(rewriter, b, function, copied..function.insts.len() as u32, carrier);
}

fn copy(
    rewriter: &mut Rewriter,
    b: &mut Builder,
    function: &Function,
    range: Range<u32>,
    carrier: &mut impl Carrier,
) {
    let replace = |b: &mut Builder, inst| Ok::<_, Infallible>(carrier.replace(b, inst));
    let Ok(()) = rewriter.replace_in(b, function, range, replace);
}
