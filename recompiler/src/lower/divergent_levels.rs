//! The fallback for `quad_divergent_lod`. Such a host finds no level for a sample unless the whole quad
//! indexes one texture and one sampler, so the sample is given the gradients of its coordinates.

use heaviside_ir::{
    Builder, Feature, FloatMode, Function, Inst, Op, Program, TextureOperands, Type, Value,
};

use super::Context;
use crate::ErrorKind;

const UNKNOWN_LEVEL: &str =
    "the host finds no level where the pixels of a quad query different textures";

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    let features = &context.profile.features;
    if features.quad_divergent_lod
        || !features.descriptor_indexing
        || program.textures.iter().all(|texture| texture.count <= 1)
        || !program.main.insts.iter().any(|inst| may_diverge(&program.main, inst))
    {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        if !may_diverge(b.function(), &inst) {
            return Ok(None);
        }
        if inst.op == Op::TextureLod {
            program.approximate(b.address(), UNKNOWN_LEVEL);
            return Ok(None);
        }
        program.fall_back(Feature::QuadDivergentLod);
        Ok(Some(sample_with_gradients(b, inst, program[inst.texture()].dimension.coordinates())))
    })
}

fn may_diverge(function: &Function, inst: &Inst) -> bool {
    let varies = |index: Value| index != Value::NONE && function.constant(index).is_none();
    matches!(inst.op, Op::Sample | Op::TextureLod) && {
        let operands = function.texture_operands(inst);
        varies(operands.element) || varies(operands.sampler_element)
    }
}

fn sample_with_gradients(b: &mut Builder, sample: Inst, axes: usize) -> Value {
    let operands = b.function().texture_operands(&sample);
    // Each level of bias doubles the gradients.
    let scale =
        operands.level.present().map(|bias| b.float_op(Op::Exp2, FloatMode::empty(), [bias]));
    let [dx_or_comparator, dy] = [Op::DerivativeX, Op::DerivativeY].map(|derivative| {
        let mut slopes = [Value::NONE; 3];
        for (slope, axis) in slopes[..axes].iter_mut().zip(0..) {
            let coordinate = b.extract(operands.coordinates, axis);
            *slope = b.push(Inst::new(derivative, Type::F32, [coordinate]));
            if let Some(scale) = scale {
                *slope = b.float_op(Op::FMul, FloatMode::empty(), [*slope, scale]);
            }
        }
        b.vector(&slopes[..axes])
    });
    let operands = TextureOperands { level: Value::NONE, dx_or_comparator, dy, ..operands };
    let inst = b.with_list(Op::SampleGrad, sample.ty, operands.to_list());
    b.push(inst.with_texture(sample.texture()))
}
