//! How one word of an address comes about.

use heaviside_ir::{ConstantAddress, Function, Inst, Op, Program, Source, Space, Value};

use super::Offset;

/// How many additions deep [`evident_pointer`] looks.
const EVIDENT_DEPTH: u32 = 3;

/// How a word comes about.
pub(crate) enum Flow {
    Zero,
    Number,
    Foreign,
    /// It is read from a constant buffer.
    Word(ConstantAddress),
    /// It is read at a run-time distance from a pointer's place in a constant buffer.
    Indexed(ConstantAddress),
    /// It may be one operand moved by the other.
    Sum(Value, Value),
    /// It is one of two values.
    Choice(Value, Value),
    /// It is one of a phi's operands.
    Phi,
    /// It is read from local or shared memory.
    Spill,
}

#[inline(always)]
pub(crate) fn flow(program: &Program, function: &Function, value: Value) -> Flow {
    let inst = &function[value];
    let is_constant = |position| function[inst.operand(position)].op == Op::Const;
    match inst.op {
        Op::Const if inst.word() == 0 => Flow::Zero,
        Op::Undef | Op::Nop => Flow::Zero,
        Op::Uniform => program.constant_address(inst).map_or(Flow::Number, Flow::Word),
        Op::IAdd | Op::BitOr | Op::BitAnd | Op::BitXor => {
            Flow::Sum(inst.operand(0), inst.operand(1))
        }
        Op::Select if is_constant(1) && is_constant(2) => Flow::Number,
        Op::Select => Flow::Choice(inst.operand(1), inst.operand(2)),
        Op::ISub | Op::WarpShuffle | Op::QuadShuffle => {
            Flow::Choice(inst.operand(0), inst.operand(0))
        }
        Op::Phi => Flow::Phi,
        Op::Load if is_spill_space(program, inst) => Flow::Spill,
        Op::Load => indexed(program, function, inst, 0),
        Op::Extract => {
            indexed(program, function, &function[inst.operand(0)], inst.component().into())
        }
        Op::ExtractDynamic => indexed(program, function, &function[inst.operand(0)], 0),
        Op::LoadInput => Flow::Foreign,
        op if op.behaviour().is_pure() => Flow::Number,
        _ => Flow::Foreign,
    }
}

pub(crate) fn is_spill_space(program: &Program, access: &Inst) -> bool {
    matches!(program[access.buffer()].space, Space::Shared | Space::Private)
}

fn indexed(program: &Program, function: &Function, load: &Inst, component: u32) -> Flow {
    // A select gives zeros for a row past the bank's end.
    let load = if load.op == Op::Select { &function[load.operand(1)] } else { load };
    let Some(Source::Bank(bank)) = (load.op == Op::Load).then(|| program[load.buffer()].source)
    else {
        return Flow::Foreign;
    };
    let (_, first) = Offset::of_index(function, load.operand(0), 0);
    let offset = (first as u32).wrapping_mul(load.ty.bytes()).wrapping_add(4 * component);
    Flow::Indexed(ConstantAddress { bank, offset: u16::try_from(offset & !7).unwrap_or(0) })
}

/// The place of the pointer whose high word, plus plain numbers, plainly is `high`.
pub(crate) fn evident_pointer(
    program: &Program,
    function: &Function,
    high: Value,
) -> Option<ConstantAddress> {
    let word = sole_word(program, function, high, EVIDENT_DEPTH)??;
    (word.offset % 8 == 4).then(|| pointer_at(word))
}

/// The constant buffer word in a sum, if any. `None` if other terms may be pointers too.
#[inline(always)]
fn sole_word(
    program: &Program,
    function: &Function,
    value: Value,
    depth: u32,
) -> Option<Option<ConstantAddress>> {
    match flow(program, function, value) {
        Flow::Zero | Flow::Number => Some(None),
        Flow::Word(address) => Some(Some(address)),
        Flow::Sum(first, second) if depth > 0 => {
            sole_word_of_sum(program, function, [first, second], depth - 1)
        }
        _ => None,
    }
}

#[inline(never)]
fn sole_word_of_sum(
    program: &Program,
    function: &Function,
    [first, second]: [Value; 2],
    depth: u32,
) -> Option<Option<ConstantAddress>> {
    let first = sole_word(program, function, first, depth)?;
    let second = sole_word(program, function, second, depth)?;
    (first.is_none() || second.is_none()).then_some(first.or(second))
}

pub(crate) fn pointer_at(word: ConstantAddress) -> ConstantAddress {
    ConstantAddress { offset: word.offset & !7, ..word }
}

/// A condition that is not a negation, and whether it holds.
pub(crate) type Guard = (Value, bool);

pub(crate) fn guard(function: &Function, condition: Value) -> Guard {
    let inst = &function[condition];
    if inst.op == Op::Not { (inst.operand(0), false) } else { (condition, true) }
}

/// The operand of a select or a phi that it gives where a guard holds, if the guard decides that.
pub(crate) fn arm_under(function: &Function, value: Value, (known, holds): Guard) -> Option<Value> {
    let inst = &function[value];
    let (condition, arms) = match inst.op {
        Op::Select => (inst.operand(0), [inst.operand(1), inst.operand(2)]),
        Op::Phi => {
            let marker =
                Some(&function[inst.opening_marker()]).filter(|marker| marker.op == Op::If)?;
            (marker.operand(0), function.list(inst).try_into().ok()?)
        }
        _ => return None,
    };
    let (condition, picks_first) = guard(function, condition);
    (condition == known).then(|| arms[usize::from(holds != picks_first)])
}
