//! Removes the code that gives the hardware's answer where GLSL wants none: for a conversion, a
//! shift or a bit field that is out of range, and for zero times infinity.

use crate::tree::{Affine, Function, Id, Kind, Op, Relation, Shader, Sign, Tree};

/// The least float that a signed word cannot hold.
const END_OF_SIGNED: f32 = (1u32 << 31) as f32;

pub(super) fn remove(shader: &mut Shader, id: Id) -> Option<Id> {
    let tree = &mut shader.tree;
    let (op, ty) = (tree[id].op, tree[id].ty);
    match (op, &tree.copy_operands(id)[..]) {
        (Op::Convert(sign), &[float])
            if ty.kind == Kind::Int && tree[float].ty.kind == Kind::Float =>
        {
            Some(convert(tree, sign, float))
        }
        (Op::Function(Function::UMin), &[converted, greatest])
            if tree.as_int(greatest)? == i32::MAX =>
        {
            let float = tree.inside(converted, Op::Convert(Sign::Unsigned))?;
            bounded_by(tree, float, Function::Max, |it| it == 0.0)?;
            Some(convert(tree, Sign::Signed, float))
        }
        (
            Op::Function(Function::UField | Function::SField | Function::InsertField),
            [values @ .., offset, count],
        ) => {
            let plain = [field_operand(tree, *offset, 0)?, field_operand(tree, *count, 8)?];
            Some(tree.make(op, ty, &[values, &plain].concat()))
        }
        (Op::Mul, &[a, b]) => [(a, b), (b, a)]
            .into_iter()
            .find(|&(value, factor)| is_flush(tree, value, factor))
            .map(|it| it.0),
        (Op::Select, &[condition, then, otherwise]) => overflow(tree, condition, then, otherwise)
            .or_else(|| shift(tree, condition, then, otherwise))
            .or_else(|| flushed(tree, condition, then, otherwise))
            .or_else(|| zero_product(tree, condition, then, otherwise)),
        (Op::Function(Function::InverseSqrt | Function::Sqrt | Function::Log2), &[magnitude]) => {
            let inner = tree
                .inside(magnitude, Function::Abs)
                .filter(|&it| is_never_negative(tree, it, 5))?;
            Some(tree.apply(op, &[inner]))
        }
        _ => None,
    }
}

/// The first operand of a minimum or a maximum with such a constant.
fn bounded_by(
    tree: &Tree,
    id: Id,
    function: Function,
    is_bound: impl Fn(f32) -> bool,
) -> Option<Id> {
    let [value, bound] = tree.matches(id, function)?;
    is_bound(tree.as_float(bound)?).then_some(value)
}

fn convert(tree: &mut Tree, sign: Sign, float: Id) -> Id {
    let is_end = |it: f32| it == END_OF_SIGNED || it == END_OF_SIGNED.next_down();
    let raised = |id| bounded_by(tree, id, Function::Max, |it| it == -END_OF_SIGNED);
    let float = bounded_by(tree, float, Function::Min, is_end).unwrap_or(float);
    let without_nan = tree.matches(float, Function::Max).and_then(|[first, second]| {
        raised(first)
            .filter(|&it| bounded_by(tree, second, Function::Min, |it| it == 0.0) == Some(it))
    });
    let float = without_nan.or(raised(float)).unwrap_or(float);
    let positive =
        bounded_by(tree, float, Function::Max, |it| it == 0.0).filter(|_| sign == Sign::Signed);
    let converted =
        tree.intern(Op::Convert(sign), crate::tree::Ty::INT, &[positive.unwrap_or(float)]);
    let zero = tree.int(0);
    if positive.is_some() { tree.apply(Function::SMax, &[converted, zero]) } else { converted }
}

/// `float >= end ? greatest : converted`.
fn overflow(tree: &Tree, condition: Id, greatest: Id, converted: Id) -> Option<Id> {
    let [float, end] =
        tree.matches(condition, Op::Compare(Relation::GreaterEqual, Sign::Either))?;
    let sign = match (tree.as_int(greatest)?, tree.as_float(end)? / END_OF_SIGNED) {
        (i32::MAX, 1.0) => Sign::Signed,
        (-1, 2.0) => Sign::Unsigned,
        _ => return None,
    };
    let conversion = tree.matches(converted, Function::SMax).map_or(converted, |[it, _]| it);
    let inner = tree.inside(conversion, Op::Convert(sign))?;
    let floored = |it| bounded_by(tree, it, Function::Max, |it| it == 0.0).unwrap_or(it);
    (floored(inner) == floored(float)).then_some(converted)
}

/// Whether a factor is `abs(value) < least_normal ? 0 : 1`. GLSL flushes denormals or not as it likes.
fn is_flush(tree: &Tree, value: Id, factor: Id) -> bool {
    tree.matches(factor, Op::Select).is_some_and(|[test, zero, one]| {
        let test = tree.matches(test, Op::Compare(Relation::Less, Sign::Either));
        test.is_some_and(|[magnitude, least]| {
            tree.inside(magnitude, Function::Abs).is_some_and(|it| tree.signed(it).1 == value)
                && tree.as_float(least) == Some(f32::MIN_POSITIVE)
        }) && tree.is_number(zero, 0)
            && tree.is_number(one, 1)
    })
}

/// `value < least_normal ? 0 : value`, for a value that is not negative.
fn flushed(tree: &Tree, condition: Id, zero: Id, value: Id) -> Option<Id> {
    let [tested, least] = tree.matches(condition, Op::Compare(Relation::Less, Sign::Either))?;
    let is_flush =
        tested == value && tree.as_float(least)? == f32::MIN_POSITIVE && tree.is_number(zero, 0);
    (is_flush && is_never_negative(tree, value, 5)).then_some(value)
}

/// The offset or the count of a bit field. The hardware takes both as bytes of one word, and cuts
/// a field off at the word's end.
fn field_operand(tree: &Tree, operand: Id, first_bit: i32) -> Option<Id> {
    let [byte, _] = tree.matches(operand, Function::UMin)?;
    let word = match first_bit {
        0 => tree.matches(byte, Op::BitAnd).filter(|it: &[Id; 2]| tree.is_number(it[1], 0xff))?[0],
        _ => tree
            .matches(byte, Function::UField)
            .filter(|it: &[Id; 3]| it[1..].iter().all(|&it| tree.is_number(it, 8)))?[0],
    };
    let [offset, count, first, bits] = tree.matches(word, Function::InsertField)?;
    (tree.is_number(first, 8) && tree.is_number(bits, 8)).then_some(if first_bit == 0 {
        offset
    } else {
        count
    })
}

/// `count < 32 ? value << (count & 31) : 0`.
fn shift(tree: &mut Tree, condition: Id, shifted: Id, zero: Id) -> Option<Id> {
    let [count, width] = tree.matches(condition, Op::Compare(Relation::Less, Sign::Unsigned))?;
    let op @ (Op::ShiftLeft | Op::ShiftRight(Sign::Unsigned)) = tree[shifted].op else {
        return None;
    };
    let [value, masked] = tree.matches(shifted, op)?;
    let [inner, mask] = tree.matches(masked, Op::BitAnd)?;
    let is_guard = inner == count
        && [(width, 32), (mask, 31), (zero, 0)].iter().all(|it| tree.is_number(it.0, it.1));
    // A compiler builds wider shifts and masks from counts such as `32 - n`, and relies on the zero.
    let Affine { stride, offset, .. } = tree.affine(count);
    let is_relied_on = stride < 0 || !(0..32).contains(&offset);
    (is_guard && !is_relied_on).then(|| tree.apply(op, &[value, count]))
}

/// `a == 0 || b == 0 ? 0 : a * b`, where one factor is the logarithm of a power's base.
fn zero_product(tree: &Tree, condition: Id, zero: Id, product: Id) -> Option<Id> {
    let factors: [Id; 2] = tree.matches(tree.signed(product).1, Op::Mul)?;
    let tests_factor = |&test: &Id| {
        let test = tree.matches(test, Op::Compare(Relation::Equal, Sign::Either));
        test.is_some_and(|[it, zero]| {
            factors.contains(&tree.signed(it).1) && tree.is_number(zero, 0)
        })
    };
    let is_power = factors.iter().any(|&it| tree[it].op == Function::Log2.into());
    (is_power && tree.is_number(zero, 0) && tree.parts(condition, Op::Or).iter().all(tests_factor))
        .then_some(product)
}

fn is_never_negative(tree: &Tree, id: Id, depth: u32) -> bool {
    let holds = |&it: &Id| depth > 0 && is_never_negative(tree, it, depth - 1);
    match (tree[id].op, tree.operands(id)) {
        (Op::Mul, [a, b]) if a == b => true,
        (Op::Add | Op::Mul | Op::Function(Function::Min), operands) => operands.iter().all(holds),
        (Op::Function(Function::Max), operands) => operands.iter().any(holds),
        (Op::Function(Function::Clamp), [_, least, _]) => holds(least),
        (Op::Function(function), _) => {
            matches!(function, Function::Abs | Function::Exp2 | Function::Sqrt)
        }
        _ => tree.as_float(id).is_some_and(|it| it >= 0.0),
    }
}
