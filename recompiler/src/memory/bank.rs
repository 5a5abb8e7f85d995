//! Loads from a constant buffer at a run-time index, which give zeros past its end.

use heaviside_ir::{BufferId, Builder, Function, Inst, Op, Program, Source, Type, Value};

use super::BANK_BYTES;

/// Banks never change while a program runs, so equal loads are one.
pub(crate) fn element(b: &mut Builder, bank: BufferId, ty: Type, index: Value) -> Value {
    b.number(Inst::new(Op::Load, ty, [index]).with_buffer(bank))
}

pub(crate) fn zeros(b: &mut Builder, ty: Type) -> Value {
    b.vector(&[Builder::ZERO; 4][..ty.components()])
}

/// What `load` gives for an index that is inside a bank, and zeros for any other.
/// The guard is not simplified, so that [`unguarded`] knows it.
pub(crate) fn guarded(
    b: &mut Builder,
    index: Value,
    ty: Type,
    load: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let length = BANK_BYTES / ty.bytes();
    if b.upper_bound(index) < length {
        return load(b, index);
    }
    let [length, mask] = [length, length - 1].map(|it| b.constant(it));
    let is_inside = b.number(Inst::new(Op::ULt, Type::Bool, [index, length]));
    let masked = b.number(Inst::new(Op::BitAnd, Type::U32, [index, mask]));
    let (words, zeros) = (load(b, masked), zeros(b, ty));
    b.number(Inst::new(Op::Select, ty, [is_inside, words, zeros]))
}

/// The plain load that a select stands for, if it is [`guarded`] around one [`element`].
pub(crate) fn unguarded(program: &Program, select: &Inst) -> Option<Inst> {
    let function = &program.main;
    let mut load = function[select.operand(1)];
    if load.op != Op::Load || !matches!(program[load.buffer()].source, Source::Bank(_)) {
        return None;
    }
    let length = BANK_BYTES / load.ty.bytes();
    let index = first_operand(function, select.operand(0), Op::ULt, length)?;
    let masked = first_operand(function, load.operand(0), Op::BitAnd, length - 1)?;
    let is_zero = |value| function.constant(value) == Some(0);
    let other = &function[select.operand(2)];
    let gives_zeros = is_zero(select.operand(2))
        || other.op == Op::Vector && function.operands(other).all(is_zero);
    load.set_operand(0, index);
    (index == masked && gives_zeros).then_some(load)
}

/// The first operand of a value that is this operation with this constant.
fn first_operand(function: &Function, value: Value, op: Op, constant: u32) -> Option<Value> {
    let inst = &function[value];
    (inst.op == op && function.constant(inst.operand(1)) == Some(constant)).then(|| inst.operand(0))
}
