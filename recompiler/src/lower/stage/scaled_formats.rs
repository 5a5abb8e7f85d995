//! Stands in for `scaled_vertex_formats`: such an attribute is fetched as integers, and converted.

use heaviside_ir::{
    ComponentType, Direction, Feature, Inst, Op, Program, Semantic, Stage, Type, Value,
};

use crate::lower::Context;
use crate::{AttributeType, ErrorKind};

pub(crate) fn convert_scaled_formats(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if program.stage != Stage::Vertex || context.profile.features.scaled_vertex_formats {
        return Ok(false);
    }
    // A bit for each location.
    let mut scaled = 0u32;
    for (variable, usage) in program.variables.iter_mut().zip(&program.usage.variables) {
        if let (Direction::Input, Semantic::Location { location, .. }, true) =
            (variable.direction, variable.semantic, usage.used)
        {
            variable.component_type = match context.guest.attribute_type(location) {
                AttributeType::UnsignedScaled => ComponentType::Uint,
                AttributeType::SignedScaled => ComponentType::Sint,
                _ => continue,
            };
            scaled |= 1 << location;
        }
    }
    if scaled == 0 {
        return Ok(false);
    }
    program.fall_back(Feature::ScaledVertexFormats);
    context.rewrite(program, |b, program, inst| {
        let Some(variable) = (inst.op == Op::LoadInput).then(|| program[inst.place().variable]) else {
            return Ok(None);
        };
        if !matches!(variable.semantic, Semantic::Location { location, .. } if scaled >> location & 1 == 1) {
            return Ok(None);
        }
        let is_signed = variable.component_type == ComponentType::Sint;
        let conversion = if is_signed { Op::SignedToFloat } else { Op::UnsignedToFloat };
        let integers = b.push(Inst { ty: inst.ty.as_integer(), ..inst });
        let floats = &mut [Value::NONE; 4][..inst.ty.components()];
        for (component, float) in floats.iter_mut().enumerate() {
            let integer = b.extract(integers, component);
            *float = b.convert(conversion, Type::F32, integer);
        }
        Ok(Some(b.vector(floats)))
    })
}
