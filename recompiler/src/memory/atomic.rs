//! What each atomic operation leaves in memory.

use heaviside_ir::{Atomic, Builder, FloatMode, Inst, Op, Type, Value};

use super::{Action, Words, add_wide, is_less_wide};

/// The operation that hosts have for an action, if any.
pub(crate) fn host_operation(action: Action) -> Option<Atomic> {
    Some(match action {
        Action::Add => Atomic::IAdd,
        Action::UnsignedMin => Atomic::UMin,
        Action::UnsignedMax => Atomic::UMax,
        Action::SignedMin => Atomic::SMin,
        Action::SignedMax => Atomic::SMax,
        Action::And => Atomic::BitAnd,
        Action::Or => Atomic::BitOr,
        Action::Xor => Atomic::BitXor,
        Action::Exchange => Atomic::Exchange,
        Action::AddFloat => Atomic::FAdd,
        _ => return None,
    })
}

/// What an operation that hosts lack leaves in a word.
pub(crate) fn next_word(b: &mut Builder, action: Action, old: Value, operand: Value) -> Value {
    let on_halves = |b: &mut Builder, op| {
        let results = [0, 1].map(|half| {
            let halves = [old, operand].map(|word| {
                b.pure(Inst::new(Op::UnpackHalf, Type::F16, [word]).with_component(half))
            });
            b.float_op(op, FloatMode::PRECISE, halves)
        });
        b.pure(Inst::new(Op::PackHalves, Type::U32, results))
    };
    match action {
        Action::Increment => {
            let (counts, more) = (b.ult(old, operand), b.iadd_imm(old, 1));
            b.select(counts, more, Builder::ZERO)
        }
        Action::Decrement => {
            let less = b.iadd_imm(old, u32::MAX);
            b.umin(less, operand)
        }
        Action::AddHalves => on_halves(b, Op::FAdd),
        Action::MinHalves => on_halves(b, Op::FMin),
        Action::MaxHalves => on_halves(b, Op::FMax),
        _ => b.float_op(Op::FAdd, FloatMode::PRECISE | FloatMode::FLUSH, [old, operand]),
    }
}

/// What an operation leaves in a pair of words.
pub(crate) fn next_wide(
    b: &mut Builder,
    action: Action,
    old: [Value; 2],
    data: Words,
) -> [Value; 2] {
    use Action::*;
    let (operand, replacement) = ([data[0], data[1]], [data[2], data[3]]);
    let mut bitwise =
        |op| [0, 1].map(|word| b.pure(Inst::new(op, Type::U32, [old[word], operand[word]])));
    let (replaces, new) = match action {
        And => return bitwise(Op::BitAnd),
        Or => return bitwise(Op::BitOr),
        Xor => return bitwise(Op::BitXor),
        Add => return add_wide(b, old, operand),
        UnsignedMin | SignedMin => (is_less_wide(b, operand, old, action == SignedMin), operand),
        UnsignedMax | SignedMax => (is_less_wide(b, old, operand, action == SignedMax), operand),
        CompareSwap => {
            let [low, high] = [0, 1].map(|word| b.ieq(old[word], operand[word]));
            (b.and(low, high), replacement)
        }
        _ => return operand,
    };
    [0, 1].map(|word| b.select(replaces, new[word], old[word]))
}
