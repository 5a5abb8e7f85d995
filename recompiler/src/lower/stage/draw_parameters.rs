//! The first vertex, the first instance and the number of a draw, which the guest's driver keeps in
//! constant buffers and the host in built-ins.

use heaviside_ir::{
    Api, BuiltIn, Direction, Feature, Inst, Op, Place, Program, Source, Stage, SupportValue, Type,
    Variable,
};

use crate::ErrorKind;
use crate::lower::Context;

/// Takes those constants from the host, where the state says that their buffer does not have them.
pub(crate) fn take_draw_parameters(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let is_asked = program.stage == Stage::Vertex;
    let Some(places) = is_asked.then(|| context.guest.draw_parameters()).flatten() else {
        return Ok(false);
    };
    let parameters = [
        (places.base_vertex, BuiltIn::BaseVertex),
        (places.base_instance, BuiltIn::BaseInstance),
        (places.draw_index, BuiltIn::DrawIndex),
    ];
    let holds_one = |source| parameters.iter().any(|(place, _)| source == Source::Bank(place.bank));
    if !program.used_buffers().any(|(_, buffer)| holds_one(buffer.source)) {
        return Ok(false);
    }
    let mut has_changed = false;
    for position in 0..program.main.insts.len() {
        if let Some(address) = program.constant_address(&program.main.insts[position])
            && let Some(&(_, built_in)) = parameters.iter().find(|&&(place, _)| place == address)
            && program.prefer(context.profile.features.draw_parameters, Feature::DrawParameters)
        {
            let place =
                Place::whole(program.declare(Variable::built_in(Direction::Input, built_in)));
            program.main.insts[position] =
                Inst::new(Op::LoadInput, Type::U32, []).with_place(place);
            has_changed = true;
        }
    }
    Ok(has_changed)
}

/// The guest's instance id leaves out the first instance, as OpenGL's does. Vulkan's does not.
pub(crate) fn subtract_base_instance(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if program.stage != Stage::Vertex || context.profile.api == Api::OpenGl {
        return Ok(false);
    }
    let Some(id) = program.used_input(BuiltIn::InstanceId) else { return Ok(false) };
    let has_base =
        program.prefer(context.profile.features.draw_parameters, Feature::DrawParameters);
    context.rewrite(program, |b, program, inst| {
        Ok((inst.op == Op::LoadInput && inst.place().variable == id).then(|| {
            let index = program.load_built_in(b, BuiltIn::InstanceIndex);
            let first = match has_base {
                true => program.load_built_in(b, BuiltIn::BaseInstance),
                false => program.load_support(b, SupportValue::BaseInstance),
            };
            b.isub(index, first)
        }))
    })
}
