//! `KIL` demotes: the lane goes on feeding derivatives, but has no further effect.
//!
//! Where no derivative can follow, the lane may as well stop, which every host can do. Elsewhere it
//! is the host's demotion, or a flag that suppresses stores until the lane is discarded at the end.

use heaviside_ir::{
    Behaviour, Buffer, BufferId, Builder, BuiltIn, Feature, Function, Inst, Op, Program, Source,
    Space, Type, Value,
};

use super::Context;
use crate::ErrorKind;

/// The loop iterations that a discarded lane may still run. It can be in a loop that only the
/// discard was meant to end, so past this it stops, whatever becomes of its neighbours' derivatives.
const HELPER_ITERATIONS: u32 = 1024;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let ops = program.usage.ops;
    if !ops.contains_any(&[Op::Demote, Op::IsHelper]) {
        return Ok(false);
    }
    let has_demote = context.profile.features.demote;
    let defers = !has_demote || context.profile.workarounds.defer_demote;
    if !defers && !ops.contains_any(&[Op::Loop, Op::IsHelper]) {
        return Ok(false);
    }
    let has_loops = ops.contains(Op::Loop);
    let stopped = stop_last_discards(&mut program.main, has_loops);
    let demotes = program.main.find(Op::Demote, Value::NONE).is_some();
    let demotes_in_loop = demotes && has_loops && program.main.has_in_loop(Op::Demote);
    let asks_for_helpers = ops.contains(Op::IsHelper);
    let needs_flag = demotes && (defers || demotes_in_loop || asks_for_helpers);
    if !needs_flag && !asks_for_helpers {
        return Ok(stopped);
    }
    if demotes && !has_demote {
        program.fall_back(Feature::Demote);
    }
    let builder = context.begin_rewrite(program);
    let mut lowering = Lowering {
        age: program.add_buffer(Buffer::new(Space::Private, Source::Internal, 4)),
        defers,
        has_demote,
        // A loop can bring a lane back to code that stands before its discard.
        may_be_set: demotes_in_loop,
        // Hosts disagree on what the built-in says after a demotion, so it is read before any.
        began_as_helper: program.load_built_in(builder, BuiltIn::HelperInvocation),
    };
    if needs_flag {
        lowering.set_age(builder, Builder::ZERO);
    }
    context.finish_rewrite(program, |builder, program, inst| {
        lowering.may_be_set |= inst.op == Op::Demote;
        Ok(lowering.replace(builder, program, inst))
    })
}

/// Turns into kills the demotions that no derivative can follow, where that changes no phi: those
/// from which control runs straight to a return, or to the end of a plain `if`.
fn stop_last_discards(main: &mut Function, has_loops: bool) -> bool {
    let mut stopped = false;
    let mut demotion = None;
    for index in end_of_derivatives(main, has_loops)..main.insts.len() {
        let op = main.insts[index].op;
        if op == Op::Demote {
            demotion.get_or_insert(index);
        } else if matches!(op.behaviour(), Behaviour::Structure | Behaviour::Terminator)
            && let Some(demotion) = demotion.take()
            && (op == Op::Return || ends_plain_if(main, index))
        {
            main.insts[demotion].op = Op::Kill;
            let skipped = &mut main.insts[demotion + 1..index + usize::from(op == Op::Return)];
            let skipped =
                skipped.iter_mut().filter(|inst| inst.op.behaviour() != Behaviour::Constant);
            skipped.for_each(|inst| *inst = Inst::NOP);
            stopped = true;
        }
    }
    stopped
}

/// The position after which no lane needs its neighbours. All of a loop can follow any part of it.
fn end_of_derivatives(main: &Function, has_loops: bool) -> usize {
    let last = main.insts.iter().rposition(|inst| needs_neighbours(inst.op)).unwrap_or(0);
    let before = if has_loops { &main.insts[..last] } else { &[] };
    let loops = before.iter().filter(|inst| inst.op == Op::Loop);
    loops.map(|inst| inst.end_marker().index()).fold(last, usize::max)
}

/// Whether the operation sees the other lanes of its quad, or is one that no lane may skip.
fn needs_neighbours(op: Op) -> bool {
    op.behaviour() == Behaviour::Convergent
        || matches!(op, Op::InterpolateAtOffset | Op::InterpolateAtSample | Op::EndInterlock)
}

/// Whether the marker ends the first arm of a branch that has no second arm and no phis.
fn ends_plain_if(main: &Function, marker: usize) -> bool {
    let rest = main.insts[marker..].iter().map(|inst| inst.op);
    let mut rest = rest.filter(|op| op.behaviour() != Behaviour::Constant);
    rest.next() == Some(Op::Else) && rest.next() == Some(Op::EndIf) && rest.next() != Some(Op::Phi)
}

struct Lowering {
    /// One private word: 0 in a live lane, else one more than the iterations run since its discard.
    age: BufferId,
    /// Whether the host learns of the discard only at the end.
    defers: bool,
    has_demote: bool,
    /// Whether a lane that gets here may have been discarded.
    may_be_set: bool,
    began_as_helper: Value,
}

impl Lowering {
    fn replace(&self, builder: &mut Builder, program: &Program, inst: Inst) -> Option<Value> {
        match inst.op {
            Op::IsHelper => {
                let is_discarded =
                    if self.may_be_set { self.is_discarded(builder) } else { Builder::FALSE };
                return Some(builder.or(self.began_as_helper, is_discarded));
            }
            _ if !self.may_be_set => {}
            Op::Demote => {
                let age = self.age(builder);
                let age = builder.umax_imm(age, 1);
                self.set_age(builder, age);
                return self.defers.then_some(Value::NONE);
            }
            Op::Continue => self.grow_older(builder),
            _ if !self.defers => {}
            Op::Return => {
                let is_discarded = self.is_discarded(builder);
                builder.if_then(is_discarded, |builder| match self.has_demote {
                    true => _ = builder.push(Inst::new(Op::Demote, Type::Void, [])),
                    false => builder.terminate(Op::Kill, Value::NONE),
                });
            }
            _ if writes_memory(program, &inst) => {
                return Some(self.unless_discarded(builder, inst));
            }
            _ => {}
        }
        None
    }

    fn age(&self, builder: &mut Builder) -> Value {
        builder.push(Inst::new(Op::Load, Type::U32, [Builder::ZERO]).with_buffer(self.age))
    }

    fn set_age(&self, builder: &mut Builder, age: Value) {
        builder.push(Inst::new(Op::Store, Type::U32, [Builder::ZERO, age]).with_buffer(self.age));
    }

    fn is_discarded(&self, builder: &mut Builder) -> Value {
        let age = self.age(builder);
        builder.ine(age, Builder::ZERO)
    }

    fn grow_older(&self, builder: &mut Builder) {
        let age = self.age(builder);
        let step = builder.umin_imm(age, 1);
        let older = builder.iadd(age, step);
        self.set_age(builder, older);
        let limit = builder.constant(HELPER_ITERATIONS);
        let is_too_old = builder.ult(limit, age);
        builder.if_then(is_too_old, |builder| builder.terminate(Op::Kill, Value::NONE));
    }

    fn unless_discarded(&self, builder: &mut Builder, effect: Inst) -> Value {
        let age = self.age(builder);
        let is_live = builder.ieq(age, Builder::ZERO);
        if matches!(effect.op, Op::Store | Op::ImageStore) {
            builder.if_then(is_live, |builder| {
                builder.push(effect);
            });
            return Value::NONE;
        }
        let nothing = builder.constant_of(effect.ty, 0);
        builder.if_else(is_live, |builder| [builder.push(effect)], |_| [nothing])[0]
    }
}

/// Whether the instruction writes memory that outlives the invocation.
fn writes_memory(program: &Program, inst: &Inst) -> bool {
    match inst.op {
        Op::Store | Op::Atomic | Op::CompareSwap => program[inst.buffer()].space != Space::Private,
        op => matches!(op, Op::Perform | Op::ImageStore | Op::ImageAtomic | Op::ImageCompareSwap),
    }
}
