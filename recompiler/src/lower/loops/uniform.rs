//! The `avoid_uniform_loop_values` workaround.
//!
//! NVIDIA's compiler keeps a value that is the same in all lanes, such as a counter that runs from 0
//! to 3, in one register for the whole warp. In a loop with an atomic operation, it also lets lanes
//! that have parted run on apart. Each group of lanes then steps the one counter, and the loop ends
//! too soon.
//!
//! So whatever such a loop carries starts from a value that seems to differ between lanes. That takes
//! a few operations before the loop, and none in it.

use heaviside_ir::{Builder, Function, Inst, Op, Program, Type, Value};

use super::carried::{self, Carrier};
use super::hidden_zero::HiddenZero;
use crate::ErrorKind;
use crate::lower::Context;

const ATOMICS: &[Op] =
    &[Op::Atomic, Op::CompareSwap, Op::Perform, Op::ImageAtomic, Op::ImageCompareSwap];

pub(in crate::lower) fn vary_uniform_values(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let ops = &program.usage.ops;
    if !context.profile.workarounds.avoid_uniform_loop_values
        || !ops.contains(Op::Loop)
        || !ops.contains_any(ATOMICS)
    {
        return Ok(false);
    }
    let zero = HiddenZero::declare(program);
    for function in program.functions_mut() {
        let mut carrier = Varied { function, zero, nest_end: Value::NONE, has_atomic: false };
        carried::rewrite(context, function, &mut carrier);
        context.builder.finish(function);
    }
    Ok(true)
}

struct Varied<'a> {
    function: &'a Function,
    zero: HiddenZero,
    /// The end of the outermost loop that has been looked at, and whether it holds an atomic operation.
    nest_end: Value,
    has_atomic: bool,
}

impl Varied<'_> {
    /// Whether the loop holds an atomic operation, or lies in one that does.
    fn is_at_risk(&mut self, header: Value) -> bool {
        if header > self.nest_end {
            self.nest_end = self.function[header].end_marker();
            let body = &self.function.insts[header.index()..self.nest_end.index()];
            self.has_atomic = body.iter().any(|inst| ATOMICS.contains(&inst.op));
        }
        self.has_atomic
    }
}

impl Carrier for Varied<'_> {
    fn send(&mut self, b: &mut Builder, phi: &Inst, edge: usize, value: Value) -> Value {
        if edge != 0 || !self.is_at_risk(phi.opening_marker()) {
            return value;
        }
        let zero = self.zero.compute(b);
        match phi.ty.as_integer() {
            Type::U32 => b.bit_xor(value, zero),
            Type::Bool => {
                let never = b.ine(zero, Builder::ZERO);
                b.xor(value, never)
            }
            // Registers are words, so no counter has another type.
            _ => value,
        }
    }
}
