//! The `contract_arithmetic` setting. It runs before the `floats` pass, so that the operations which
//! that adds, and whose exact rounding they rely on, stay precise.

use bitvec::vec::BitVec;
use heaviside_ir::{BuiltIn, FloatMode, Op, Program, Semantic, Value};

use super::Context;
use crate::ErrorKind;

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    makes_position: BitVec,
    pending: Vec<Value>,
}

/// Lets the host contract every operation but those that a position is computed from. Two pipelines
/// that draw one mesh must give it the same depths, whatever else each of them computes.
pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.contract_arithmetic || context.profile.exact_floats {
        return Ok(false);
    }
    let scratch = &mut *context.contraction;
    scratch.trace_positions(program);
    for index in scratch.makes_position.iter_zeros() {
        let inst = &mut program.main.insts[index];
        if matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma) {
            *inst = inst.with_float_mode(inst.float_mode() - FloatMode::PRECISE);
        }
    }
    // Nothing has died, so there is nothing to clean up.
    Ok(false)
}

impl Scratch {
    fn trace_positions(&mut self, program: &Program) {
        let main = &program.main;
        self.makes_position.clear();
        self.makes_position.resize(main.insts.len(), false);
        let stores = main.iter().filter(|(_, inst)| {
            inst.op == Op::StoreOutput
                && program[inst.place().variable].semantic == Semantic::BuiltIn(BuiltIn::Position)
        });
        self.pending.extend(stores.map(|(store, _)| store));
        while let Some(value) = self.pending.pop() {
            if !self.makes_position.replace(value.index(), true) {
                self.pending.extend(main.operands(&main[value]));
            }
        }
    }
}
