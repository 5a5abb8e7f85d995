//! The `avoid_offset_interpolation` workaround. An attribute divided by w is linear on the screen,
//! and so is 1/w, so both can follow their slopes to an offset and be divided there.

use heaviside_ir::{
    Builder, BuiltIn, FloatMode, Inst, Interpolation, Op, Place, Program, Type, Value,
};

use super::Context;
use crate::ErrorKind;

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.avoid_offset_interpolation
        || !program.usage.ops.contains(Op::InterpolateAtOffset)
    {
        return Ok(false);
    }
    let mut inputs = Vec::new();
    for inst in program.main.insts.iter().filter(|inst| inst.op == Op::InterpolateAtOffset) {
        let input = Place::from_aux(inst.aux).variable;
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
        let whole = b.number(load.with_aux(Place::whole(input).to_aux()));
        for component in 0..program[input].components {
            let word = b.extract(whole, component.into());
            let quotient = b.float_op(Op::FMul, FloatMode::empty(), [word, inverse_w]);
            divided.push((input, Plane::through(b, quotient)));
        }
    }
    let inverse_w = Plane::through(b, inverse_w);
    context.finish_rewrite(program, |b, _, inst| {
        let input = Place::from_aux(inst.aux).variable;
        if inst.op != Op::InterpolateAtOffset || !inputs.contains(&input) {
            return Ok(None);
        }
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

/// A float that is linear on the screen.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    center: Value,
    slopes: [Value; 2],
}

impl Plane {
    /// The plane through the quad's values at the centres of their pixels.
    pub(crate) fn through(b: &mut Builder, center: Value) -> Self {
        let slopes =
            [Op::DerivativeX, Op::DerivativeY].map(|op| b.push(Inst::new(op, Type::F32, [center])));
        Self { center, slopes }
    }

    /// Its value at an offset in pixels.
    pub(crate) fn at(self, b: &mut Builder, offset: [Value; 2]) -> Value {
        self.slopes.into_iter().zip(offset).fold(self.center, |value, (slope, distance)| {
            b.float_op(Op::Fma, FloatMode::empty(), [slope, distance, value])
        })
    }
}
