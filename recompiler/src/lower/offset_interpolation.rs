//! The `avoid_offset_interpolation` workaround. An attribute divided by w is linear on the screen,
//! and so is 1/w, so both can follow their slopes to an offset and be divided there.

use heaviside_ir::{BuiltIn, FloatMode, Inst, Interpolation, Op, Place, Program};

use super::Context;
use crate::ErrorKind;
use crate::attribute::Plane;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.avoid_offset_interpolation
        || !program.usage.ops.contains(Op::InterpolateAtOffset)
    {
        return Ok(false);
    }
    let mut inputs = Vec::new();
    for inst in program.main.insts.iter().filter(|inst| inst.op == Op::InterpolateAtOffset) {
        let input = inst.place().variable;
        if program[input].interpolation == Interpolation::Perspective && !inputs.contains(&input) {
            inputs.push(input);
        }
    }
    // Slopes are taken at the entry, the only place that the whole quad surely reaches.
    let b = context.begin_rewrite(program);
    let position = program.load_built_in(b, BuiltIn::FragCoord);
    let inverse_w = b.extract(position, 3);
    let mut divided = Vec::new();
    for &input in &inputs {
        let load = Inst::new(Op::LoadInput, program[input].ty(), []);
        let whole = b.number(load.with_place(Place::whole(input)));
        for component in 0..program[input].components {
            let word = b.extract(whole, component.into());
            let quotient = b.float_op(Op::FMul, FloatMode::empty(), [word, inverse_w]);
            divided.push((input, Plane::through(b, quotient)));
        }
    }
    let inverse_w = Plane::through(b, inverse_w);
    context.finish_rewrite(program, |b, _, inst| {
        if inst.op != Op::InterpolateAtOffset || !inputs.contains(&inst.place().variable) {
            return Ok(None);
        }
        let input = inst.place().variable;
        let offset = [0, 1].map(|axis| b.extract(inst.operand(1), axis));
        let divisor = inverse_w.at(b, offset);
        let planes = divided.iter().filter(|&&(owner, _)| owner == input);
        let words = Vec::from_iter(planes.map(|(_, plane)| {
            let dividend = plane.at(b, offset);
            b.float_op(Op::FDiv, FloatMode::empty(), [dividend, divisor])
        }));
        Ok(Some(b.vector(&words)))
    })
}
