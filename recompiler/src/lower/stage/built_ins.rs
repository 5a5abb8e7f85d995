//! Values of the host's that it lacks, or that its driver gets wrong.

use heaviside_ir::{Builder, BuiltIn, Inst, Op, Program, Type, Value};

use crate::ErrorKind;
use crate::lower::Context;

/// Stands in for `clock`.
pub(crate) fn stop_clock(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if context.profile.features.clock || !program.usage.ops.contains(Op::Clock) {
        return Ok(false);
    }
    context.rewrite(program, |b, program, inst| {
        Ok((inst.op == Op::Clock).then(|| {
            program.approximate(b.address(), "the clock stands at zero, as the host has none");
            b.vector(&[Builder::ZERO; 2])
        }))
    })
}

/// The workaround of that name: the flag passes through a float and a conversion.
pub(crate) fn front_facing_as_integer(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.front_facing_as_integer {
        return Ok(false);
    }
    let Some(flag) = program.used_input(BuiltIn::FrontFacing) else { return Ok(false) };
    let (main, inserter) = (&mut program.main, &mut *context.inserter);
    // The copies of the load wait past this.
    let end = main.insts.len();
    let mut next = main.find(Op::LoadInput, Value::NONE);
    while let Some(at) = next.filter(|at| at.index() < end) {
        let load = main[at];
        if load.place().variable == flag {
            let [minus_one, zero] = [-1f32, 0.0].map(|it| {
                inserter.constant(main, at, Inst::constant(Type::U32, it.to_bits().into()))
            });
            let mut add = |inst| inserter.insert(main, at, inst);
            let is_front = add(load);
            let float = add(Inst::new(Op::Select, Type::F32, [is_front, minus_one, zero]));
            let integer = add(Inst::new(Op::FloatToSigned, Type::U32, [float]));
            main[at] = Inst::new(Op::INe, Type::Bool, [integer, zero]);
            program.usage.ops.insert(&main[at]);
        }
        next = main.find(Op::LoadInput, at);
    }
    inserter.finish(main, &mut program.usage);
    // Nothing has died, so there is nothing to clean up.
    Ok(false)
}
