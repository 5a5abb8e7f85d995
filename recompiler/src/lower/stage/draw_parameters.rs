//! The first vertex, the first instance and the number of a draw, which the guest's driver keeps in
//! constant buffers and the host in built-ins.

use heaviside_ir::{
    Api, BuiltIn, Direction, Feature, Inst, Op, Place, Program, Source, Stage, SupportValue, Type,
    Value, Variable,
};

use crate::ErrorKind;
use crate::lower::Context;

/// Takes those constants from the host, where the state says that their buffer does not have them.
pub(crate) fn take_draw_parameters(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let is_asked = program.stage == Stage::Vertex && may_read_parameter(context, program);
    let Some(places) = is_asked.then(|| context.guest.draw_parameters()).flatten() else {
        return Ok(false);
    };
    let parameters = [
        (places.base_vertex, BuiltIn::BaseVertex),
        (places.base_instance, BuiltIn::BaseInstance),
        (places.draw_index, BuiltIn::DrawIndex),
    ];
    let mut has_changed = false;
    for position in 0..program.main.insts.len() {
        if let Some(address) = program.constant_address(&program.main.insts[position])
            && let Some(&(_, built_in)) = parameters.iter().find(|&&(place, _)| place == address)
            && program.prefer(context.profile.features.draw_parameters, Feature::DrawParameters)
        {
            program.main.insts[position] = load_of(program, built_in);
            has_changed = true;
        }
    }
    Ok(has_changed)
}

/// Asks only about the constants that the program reads, so that one which reads no parameter
/// has the same variant for direct and indirect draws.
fn may_read_parameter(context: &mut Context<'_>, program: &Program) -> bool {
    program.buffers.iter().zip(&program.usage.buffers).any(|(buffer, usage)| match buffer.source {
        Source::Bank(bank) if usage.fixed_bytes != 0 => {
            let last = usage.fixed_bytes - Type::U32.bytes();
            context.guest.has_draw_parameter(bank, usage.first_fixed as u16, last as u16)
        }
        _ => false,
    })
}

/// The guest's instance id leaves out the first instance, as OpenGL's does. Vulkan's does not.
pub(crate) fn subtract_base_instance(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if program.stage != Stage::Vertex || context.profile.api == Api::OpenGl {
        return Ok(false);
    }
    let Some(id) = program.find_built_in(Direction::Input, BuiltIn::InstanceId) else {
        return Ok(false);
    };
    let loads = [BuiltIn::InstanceIndex, BuiltIn::BaseInstance].map(|it| load_of(program, it));
    let (main, inserter) = (&mut program.main, &mut *context.inserter);
    let mut next = main.find(Op::LoadInput, Value::NONE);
    while let Some(at) = next {
        if main[at].place().variable == id {
            main[at] =
                Inst::new(Op::ISub, Type::U32, loads.map(|load| inserter.insert(main, at, load)));
        }
        next = main.find(Op::LoadInput, at);
    }
    Ok(inserter.finish(main, &mut program.usage))
}

/// Stands in for `draw_parameters` where the instance id needs the first instance.
pub(crate) fn take_base_instance_from_support(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if context.profile.features.draw_parameters {
        return Ok(false);
    }
    let Some(base) = program.used_input(BuiltIn::BaseInstance) else { return Ok(false) };
    program.fall_back(Feature::DrawParameters);
    context.rewrite(program, |b, program, inst| {
        let is_base = inst.op == Op::LoadInput && inst.place().variable == base;
        Ok(is_base.then(|| program.load_support(b, SupportValue::BaseInstance)))
    })
}

/// The instruction that reads one of the draw's numbers.
fn load_of(program: &mut Program, built_in: BuiltIn) -> Inst {
    let variable = program.declare(Variable::built_in(Direction::Input, built_in));
    Inst::new(Op::LoadInput, Type::U32, []).with_place(Place::whole(variable))
}
