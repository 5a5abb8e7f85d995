//! Views signed normalised texel buffers as integers, and converts in the shader.

use heaviside_ir::{
    Builder, ComponentType, Dimension, Feature, Features, Format, Op, Program, Source, Texture,
    TextureOperands, Type, Value,
};

use super::ids;
use crate::ErrorKind;
use crate::lower::Context;
use crate::texture::{Accessor, loose_op};

pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if context.profile.features.snorm_texel_buffers {
        return Ok(false);
    }
    let mut has_any = false;
    for id in ids(program) {
        if may_be_snorm(&program[id], &context.profile.features)
            && program.usage.textures[usize::from(id.0)].access.used
            && let Source::Handle { location, stride: 0 } = program[id].source
            && let Some(format) = context.guest.snorm_as_integers(program.stage, location)
        {
            let buffer = &mut program[id];
            (buffer.format, buffer.component_type) = (Some(format), ComponentType::Sint);
            has_any = true;
        }
    }
    if !has_any {
        return Ok(false);
    }
    program.fall_back(Feature::SnormTexelBuffers);
    context.rewrite(program, |b, program, inst| {
        // Only an access to one of those buffers has a type that its declaration lacks.
        if !matches!(inst.op, Op::Fetch | Op::ImageLoad | Op::ImageStore) || !inst.ty.is_float() {
            return Ok(None);
        }
        let Texture { format: Some(format), component_type: ComponentType::Sint, .. } =
            program[inst.texture()]
        else {
            return Ok(None);
        };
        let operands @ TextureOperands { reference_or_value: floats, .. } =
            b.function().texture_operands(&inst);
        let mut buffer = Accessor::of(b, program, &inst);
        if inst.op == Op::ImageStore {
            let integers = encode(buffer.b, floats, format);
            buffer.store_texel(operands, integers);
            return Ok(Some(Value::NONE));
        }
        let integers = buffer.texel_op(inst.op, operands);
        Ok(Some(decode(b, integers, format)))
    })
}

/// Whether the guest's format decides if the host can take a declaration as it is.
pub(super) fn may_be_snorm(texture: &Texture, features: &Features) -> bool {
    !features.snorm_texel_buffers
        && texture.dimension == Dimension::Buffer
        && (texture.component_type, texture.format) == (ComponentType::Float, None)
}

fn decode(b: &mut Builder, integers: Value, format: Format) -> Value {
    let (largest, lowest) = (scale(b, format), b.float(-1.0));
    let mut floats = [Builder::ZERO, Builder::ZERO, Builder::ZERO, b.float(1.0)];
    for (position, float) in floats.iter_mut().enumerate().take(format.components()) {
        let integer = b.extract(integers, position);
        let whole = b.convert(Op::SignedToFloat, Type::F32, integer);
        let ratio = loose_op(b, Op::FDiv, [whole, largest]);
        *float = loose_op(b, Op::FMax, [ratio, lowest]);
    }
    b.vector(&floats)
}

fn encode(b: &mut Builder, floats: Value, format: Format) -> [Value; 4] {
    let (largest, lowest, highest) = (scale(b, format), b.float(-1.0), b.float(1.0));
    std::array::from_fn(|position| {
        let float = b.extract(floats, position);
        let above = loose_op(b, Op::FMax, [float, lowest]);
        let ratio = loose_op(b, Op::FMin, [above, highest]);
        let scaled = loose_op(b, Op::FMul, [ratio, largest]);
        let whole = loose_op(b, Op::RoundEven, [scaled]);
        let integer = b.convert(Op::FloatToSigned, Type::U32, whole);
        let is_nan = b.is_nan(float);
        b.select(is_nan, Builder::ZERO, integer)
    })
}

/// The integer that stands for 1.
fn scale(b: &mut Builder, format: Format) -> Value {
    b.float(((1u32 << (format.bits()[0] - 1)) - 1) as f32)
}
