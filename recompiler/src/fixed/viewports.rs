//! Stands in for `viewport_mask`: a primitive goes to each viewport of its mask, and to none for zero.
//!
//! A geometry stage runs once for each viewport, and emits only where the mask has that one's bit.

use heaviside_ir::{
    Behaviour, Buffer, Builder, BuiltIn, Direction, Feature, Inst, Op, Program, Source, Space,
    Stage, Type, Value, Variable, VariableId,
};

use super::{Changed, store, stored_to};
use crate::link::Neighbours;
use crate::lower::Context;

const VIEWPORTS: u32 = 16;
/// The invocations for each primitive that every host with a geometry stage has.
const HOST_INVOCATIONS: u32 = 32;

pub(super) fn run(context: &mut Context<'_>, _: &Neighbours<'_>, program: &mut Program) -> Changed {
    if context.profile.features.viewport_mask {
        return Ok(false);
    }
    let Some(mask) = program.find_built_in(Direction::Output, BuiltIn::ViewportMask) else {
        return Ok(false);
    };
    program.fall_back(Feature::ViewportMask);
    let index = program.declare(Variable::built_in(Direction::Output, BuiltIn::ViewportIndex));
    let main = &program.main;
    let masks =
        main.insts.iter().filter_map(|inst| stored_to(mask, inst)).map(|it| main.constant(it));
    let is_single = masks.clone().all(|mask| mask.is_some_and(u32::is_power_of_two));
    let possible = masks.fold(1, |bits, mask| bits | mask.unwrap_or(u32::MAX));
    let copies = (possible.ilog2() + 1).min(VIEWPORTS);
    if !is_single && can_repeat(program, copies) {
        return repeat_for_each(context, program, [mask, index], copies);
    }
    context.rewrite(program, |b, program, inst| {
        let Some(bits) = stored_to(mask, &inst) else { return Ok(None) };
        if !is_single {
            program.approximate(
                b.address(),
                "a primitive goes to one viewport: the first of its mask, or the last for zero",
            );
        }
        let first = b.lowest_bit(bits);
        let first = b.umin_imm(first, VIEWPORTS - 1);
        store(b, program, index, Value::NONE, first);
        Ok(Some(Value::NONE))
    })
}

/// Whether the stage can run so many times over, with nothing to show for it but the primitives.
fn can_repeat(program: &Program, copies: u32) -> bool {
    let is_harmless = |inst: &Inst| match inst.op {
        Op::StoreOutput | Op::EmitVertex | Op::EndPrimitive | Op::Fence => true,
        Op::Store => program[inst.buffer()].space == Space::Private,
        op => op.behaviour() != Behaviour::Effect,
    };
    program.stage == Stage::Geometry
        && program.modes.invocations * copies <= HOST_INVOCATIONS
        && program.variables.iter().all(|variable| variable.capture.is_none())
        && program.main.insts.iter().all(is_harmless)
}

fn repeat_for_each(
    context: &mut Context<'_>,
    program: &mut Program,
    [mask, index]: [VariableId; 2],
    copies: u32,
) -> Changed {
    program.modes.invocations *= copies;
    let latest = program.add_buffer(Buffer::new(Space::Private, Source::Internal, 4));
    let keep = |b: &mut Builder, bits| {
        b.push(Inst::new(Op::Store, Type::U32, [Builder::ZERO, bits]).with_buffer(latest));
    };
    let b = context.begin_rewrite(program);
    let id = program.load_built_in(b, BuiltIn::InvocationId);
    let (guest_id, viewport) = (b.udiv_imm(id, copies), b.urem_imm(id, copies));
    let id = b.inst(id);
    keep(b, Builder::ZERO);
    context.finish_rewrite(program, |b, program, inst| {
        match inst.op {
            Op::LoadInput if inst.place() == id.place() => return Ok(Some(guest_id)),
            _ if let Some(bits) = stored_to(mask, &inst) => keep(b, bits),
            Op::EmitVertex => {
                let bits =
                    b.push(Inst::new(Op::Load, Type::U32, [Builder::ZERO]).with_buffer(latest));
                let bits = b.ushr(bits, viewport);
                let is_wanted = b.has_bits(bits, 1);
                b.if_then(is_wanted, |b| {
                    store(b, program, index, Value::NONE, viewport);
                    b.push(inst);
                });
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::NONE))
    })
}
