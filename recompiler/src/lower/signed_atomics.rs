//! Signed atomic minima and maxima on buffers become compare-and-swap loops, for GLSL.
//!
//! GLSL takes the signedness of `atomicMin` from the type of the memory, and buffers hold `uint`.

use heaviside_ir::{Atomic, Builder, Inst, Language, Op, Program, Stage, Type, Value};

use super::Context;
use crate::ErrorKind;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if context.profile.language != Language::Glsl
        || !program.usage.ops.contains(Op::Atomic)
        || !program.instructions().any(is_signed)
    {
        return Ok(false);
    }
    let stage = program.stage;
    context.rewrite_everywhere(program, |b, inst| {
        is_signed(&inst).then(|| swap_until_unchanged(b, inst, stage))
    })
}

/// Whether it is an atomic operation on a buffer that compares with a sign.
pub(super) fn is_signed(inst: &Inst) -> bool {
    inst.op == Op::Atomic && matches!(inst.atomic(), Atomic::SMin | Atomic::SMax)
}

fn swap_until_unchanged(b: &mut Builder, inst: Inst, stage: Stage) -> Value {
    let (index, operand) = (inst.operand(0), inst.operand(1));
    let first_guess = b.push(Inst::new(Op::Load, inst.ty, [index]).with_buffer(inst.buffer()));
    // The guess that held is the old value. Unlike the swap's result, it outlasts the iterations of
    // other lanes on every driver.
    let [_, old] = b.repeat([first_guess; 2], |b, [guess, _]| {
        let new = match inst.atomic() {
            Atomic::SMin => b.smin(guess, operand),
            _ => b.smax(guess, operand),
        };
        let swap = Inst::new(Op::CompareSwap, inst.ty, [index, new, guess]);
        let seen = b.push(swap.with_buffer(inst.buffer()));
        let mut is_done = b.ieq(seen, guess);
        if stage == Stage::Fragment {
            // A helper's atomics do nothing, so it would never succeed.
            let is_helper = b.push(Inst::new(Op::IsHelper, Type::Bool, []));
            is_done = b.or(is_done, is_helper);
        }
        ([seen, guess], is_done)
    });
    old
}
