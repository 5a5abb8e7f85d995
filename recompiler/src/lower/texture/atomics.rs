//! The atomic operations on images that no host has.

use heaviside_ir::{Builder, Inst, Op, Program, Stage, TextureOperands, Type, Value};

use crate::ErrorKind;
use crate::lower::Context;
use crate::memory::{Action, next_wide, next_word};
use crate::texture::Accessor;

pub(crate) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !program.usage.ops.contains(Op::ImageUpdate) {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        if inst.op != Op::ImageUpdate {
            return Ok(None);
        }
        let action = Action::from_repr(inst.immediate() as _)
            .ok_or_else(|| ErrorKind::internal("an update of an image names no action"))?;
        let operands = b.function().texture_operands(&inst);
        let address = TextureOperands { coordinates: operands.coordinates, ..Default::default() };
        let image = &mut Accessor::of(b, program, &inst);
        Ok(Some(match inst.ty.components() {
            1 => update_by_swapping(image, address, action, operands.reference_or_value),
            _ => update_wide_texel(image, address, action, operands),
        }))
    })
}

/// Swaps the new value in until no other lane has come between.
fn update_by_swapping(
    image: &mut Accessor<'_>,
    address: TextureOperands,
    action: Action,
    operand: Value,
) -> Value {
    let texel = image.load_texel(address);
    let guess = image.b.extract(texel, 0);
    let Accessor { b, program, view } = image;
    let [old] = b.repeat([guess], |b, [expected]| {
        let new = next_word(b, action, expected, operand);
        let found = Accessor { b, program, view: *view }.swap_texel(address, expected, new);
        let mut is_done = b.ieq(found, expected);
        if program.stage == Stage::Fragment {
            // The atomics of a helper lane have no effect and give any value.
            let is_helper = b.push(Inst::new(Op::IsHelper, Type::Bool, []));
            is_done = b.or(is_done, is_helper);
        }
        ([found], is_done)
    });
    old
}

/// No profile has 64-bit image atomics, so the texel is loaded and stored.
fn update_wide_texel(
    image: &mut Accessor<'_>,
    address: TextureOperands,
    action: Action,
    TextureOperands { reference_or_value: value, dx_or_comparator: comparator, .. }: TextureOperands,
) -> Value {
    image.approximate("a 64-bit atomic operation on an image is a load and a store");
    let texel = image.load_texel(address);
    let [old, [a, b], [c, d]] = [texel, comparator.present().unwrap_or(value), value]
        .map(|pair| [0, 1].map(|word| image.b.extract(pair, word)));
    let [low, high] = next_wide(image.b, action, old, [a, b, c, d]);
    image.store_texel(address, [low, high, Builder::ZERO, Builder::ZERO]);
    image.b.vector(&old)
}
