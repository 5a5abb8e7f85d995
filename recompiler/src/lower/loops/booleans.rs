//! The `avoid_loop_booleans` workaround: a loop carries a computed boolean as a word.
//!
//! NVIDIA's compiler can crash on such a boolean, or give it the value of another. Two of its
//! optimisations would bring the second fault back, and a zero that it cannot see through stops both:
//! it turns a word that is only ever 0 or 1 into a boolean again, and it joins the tests of several
//! bits of one word.

use heaviside_ir::{Builder, Function, Inst, Op, Program, Type, Value};

use super::carried::{self, Carrier};
use super::hidden_zero::HiddenZero;
use crate::ErrorKind;
use crate::lower::Context;

pub(in crate::lower) fn carry_booleans_as_words(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.avoid_loop_booleans
        || !program.usage.ops.contains(Op::Loop)
        || !program.functions().any(carries_boolean)
    {
        return Ok(false);
    }
    let zero = HiddenZero::declare(program);
    for function in program.functions_mut() {
        carried::rewrite(context, function, &mut AsWords { function, zero });
        context.builder.finish(function);
    }
    Ok(true)
}

/// Whether a loop of the function has a phi that the workaround replaces.
pub(in crate::lower) fn carries_boolean(function: &Function) -> bool {
    let mut headers = function.find_all(Op::Loop);
    headers.any(|header| function.phis(header).any(|(_, phi)| is_at_risk(function, phi)))
}

/// The fault spares a boolean that starts as a constant, as most flags do.
fn is_at_risk(function: &Function, phi: &Inst) -> bool {
    phi.ty == Type::Bool && function[function.list(phi)[0]].op != Op::Const
}

struct AsWords<'a> {
    function: &'a Function,
    zero: HiddenZero,
}

impl Carrier for AsWords<'_> {
    fn send(&mut self, b: &mut Builder, phi: &Inst, edge: usize, value: Value) -> Value {
        if !is_at_risk(self.function, phi) {
            return value;
        }
        let zero = if edge == 0 { self.zero.compute(b) } else { Builder::ZERO };
        let one = b.constant(1);
        b.select(value, one, zero)
    }

    fn receive(&mut self, b: &mut Builder, phi: &Inst, new: Value) -> Value {
        if is_at_risk(self.function, phi) { b.ine(new, Builder::ZERO) } else { new }
    }

    /// Compares a single bit with the hidden zero.
    fn replace(&mut self, b: &mut Builder, inst: Inst) -> Option<Value> {
        if !matches!(inst.op, Op::IEq | Op::INe) || b.as_constant(inst.operand(1)) != Some(0) {
            return None;
        }
        let (_, mask) = b.as_binary_with_constant(inst.operand(0), Op::BitAnd)?;
        mask.is_power_of_two().then(|| {
            let zero = self.zero.compute(b);
            b.push(Inst::new(inst.op, Type::Bool, [inst.operand(0), zero]))
        })
    }
}
