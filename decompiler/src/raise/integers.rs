//! Integers and truth values: masks that stand for booleans, divisions by constants, and the numbers of a thread.

use crate::declare::Declarer;
use crate::tree::{Affine, Function, Id, Kind, Op, Relation, Shader, Sign, Tree, Ty};

pub(super) fn recognize(shader: &mut Shader, id: Id) -> Option<Id> {
    let thread = (shader.tree[id].ty == Ty::INT).then(|| thread_number(shader, id)).flatten();
    thread.or_else(|| simplified(&mut shader.tree, id))
}

fn simplified(tree: &mut Tree, id: Id) -> Option<Id> {
    let ty = tree[id].ty;
    match (tree[id].op, &tree.copy_operands(id)[..]) {
        (Op::Compare(relation @ (Relation::Equal | Relation::NotEqual), _), &[mask, zero])
            if tree[mask].ty == Ty::INT && tree.is_number(zero, 0) =>
        {
            let truth = truth(tree, mask, 6)?;
            Some(if relation == Relation::Equal { tree.not(truth) } else { truth })
        }
        (Op::Compare(Relation::LessEqual, Sign::Unsigned), &[value, zero])
            if tree.is_number(zero, 0) =>
        {
            Some(tree.compare(Relation::Equal, Sign::Either, value, zero))
        }
        (Op::Select, &[condition, then, otherwise]) if ty.lanes == 1 => {
            let is = |tree: &Tree, it, value| {
                tree.is_number(it, value) && tree.bits(it) != Some(1 << 31)
            };
            let condition = match () {
                () if is(tree, then, 1) && is(tree, otherwise, 0) => condition,
                () if is(tree, then, 0) && is(tree, otherwise, 1) => tree.not(condition),
                () => return None,
            };
            Some(tree.intern(Op::Convert(Sign::Either), ty, &[condition]))
        }
        (Op::ShiftRight(_), &[value, bits]) => {
            let bits = tree.as_int(bits).filter(|bits| (0..32).contains(bits))?;
            elements(tree, value, bits).or_else(|| unsigned_quotient(tree, id, value, bits))
        }
        (Op::Add, &[a, b]) if ty == Ty::INT => signed_quotient(tree, a, b)
            .or_else(|| multiple(tree, a, b))
            .or_else(|| remainder(tree, a, b)),
        _ => None,
    }
}

/// Whether an integer is not zero, if that is simpler than a comparison.
fn truth(tree: &mut Tree, mask: Id, depth: u32) -> Option<Id> {
    let (operands, depth) = (tree.copy_operands(mask), depth.checked_sub(1)?);
    match tree[mask].op {
        Op::Constant(bits) => Some(tree.constant(Kind::Bool, (bits != 0).into())),
        Op::Convert(_) if tree[operands[0]].ty == Ty::BOOL => Some(operands[0]),
        Op::Select => {
            let (then, otherwise) =
                (truth(tree, operands[1], depth)?, truth(tree, operands[2], depth)?);
            Some(tree.select(operands[0], then, otherwise))
        }
        _ => None,
    }
}

/// The length of an array of larger elements, from the bytes of its buffer.
fn elements(tree: &mut Tree, bytes: Id, bits: i32) -> Option<Id> {
    let positive = tree.matches(bytes, Function::SMax).filter(|&[_, zero]| tree.is_number(zero, 0));
    let Affine { base, stride: 4, offset: 0 } = tree.affine(positive.map_or(bytes, |it| it[0]))
    else {
        return None;
    };
    let words = base.filter(|&it| tree[it].op == Function::ArrayLength.into() && bits >= 2)?;
    let divisor = tree.int(1 << (bits - 2));
    Some(if bits == 2 { words } else { tree.apply(Op::Quotient(Sign::Signed), &[words, divisor]) })
}

/// The divisor for which `value * magic >> shift` is the quotient of every value below 2 to the `bits`.
fn divisor(magic: u64, shift: i32, bits: i32) -> Option<i32> {
    let (power, magic) = (1u128 << shift, u128::from(magic));
    let divisor = power.checked_div(magic)? + u128::from(power % magic != 0);
    let excess = divisor * magic - power;
    (divisor > 2 && excess > 0 && excess << bits <= power).then(|| divisor.try_into().ok())?
}

fn unsigned_quotient(tree: &mut Tree, shifted: Id, high: Id, bits: i32) -> Option<Id> {
    tree.matches::<2>(shifted, Op::ShiftRight(Sign::Unsigned))?;
    let product = |it| {
        tree.matches(it, Function::UMulHigh)
            .and_then(|[value, magic]| Some((value, tree.bits(magic)?)))
    };
    let (value, divisor) = match product(high) {
        Some((value, magic)) => (value, divisor(magic, 32 + bits, 32)?),
        // A magic number of 33 bits: `high + ((value - high) >> 1)`.
        None => {
            let [a, b] = tree.matches(high, Op::Add)?;
            let (high, half) = if product(a).is_some() { (a, b) } else { (b, a) };
            let ((value, magic), [rest, one]) =
                (product(high)?, tree.matches(half, Op::ShiftRight(Sign::Unsigned))?);
            let [minuend, subtrahend] = tree.matches(rest, Op::Add)?;
            (minuend == value && tree.signed(subtrahend) == (true, high) && tree.is_number(one, 1))
                .then_some(())?;
            (value, divisor(magic + (1 << 32), 33 + bits, 32)?)
        }
    };
    let divisor = tree.int(divisor);
    Some(tree.apply(Op::Quotient(Sign::Unsigned), &[value, divisor]))
}

/// `(value * magic >> shift) - (value < 0 ? -1 : 0)`.
fn signed_quotient(tree: &mut Tree, shifted: Id, correction: Id) -> Option<Id> {
    let [test, all_ones, zero] = tree.matches(tree.inside(correction, Op::Negate)?, Op::Select)?;
    let [value, bound] = tree.matches(test, Op::Compare(Relation::Less, Sign::Signed))?;
    let (high, bits) = match tree.matches(shifted, Op::ShiftRight(Sign::Signed)) {
        Some([high, bits]) => (high, tree.as_int(bits).filter(|bits| (0..32).contains(bits))?),
        None => (shifted, 0),
    };
    let sum = tree.matches(high, Op::Add).filter(|&[_, term]| term == value);
    let [factor, magic] = tree.matches(sum.map_or(high, |[high, _]| high), Function::SMulHigh)?;
    let fits = factor == value
        && sum.is_some() == (tree.as_int(magic)? < 0)
        && [(all_ones, -1), (zero, 0), (bound, 0)].iter().all(|it| tree.is_number(it.0, it.1));
    let divisor = divisor(tree.bits(magic)?, 32 + bits, 31).filter(|_| fits)?;
    let divisor = tree.int(divisor);
    Some(tree.apply(Op::Quotient(Sign::Signed), &[value, divisor]))
}

/// A product with a constant that was made of shifts and sums.
fn multiple(tree: &mut Tree, a: Id, b: Id) -> Option<Id> {
    let (a, b) = (tree.affine(a), tree.affine(b));
    (a.base.is_some() && a.base == b.base).then(|| {
        let (stride, offset) = (a.stride.wrapping_add(b.stride), a.offset.wrapping_add(b.offset));
        tree.of_affine(Affine { stride, offset, ..a })
    })
}

/// `value - value / divisor * divisor`. GLSL has no remainder of a negative number.
fn remainder(tree: &mut Tree, value: Id, rest: Id) -> Option<Id> {
    let Affine { base, stride, offset: 0 } = tree.affine(rest) else { return None };
    let [dividend, divisor] = tree.matches(base?, Op::Quotient(Sign::Unsigned))?;
    (dividend == value && tree.as_int(divisor)? == stride.wrapping_neg())
        .then(|| tree.apply(Op::Remainder, &[value, divisor]))
}

/// The axis, if the node is that component of a built-in.
fn axis_of(shader: &Shader, id: Id, name: &str) -> Option<usize> {
    let (_, axis) = shader.tree.as_lane(id)?;
    (shader.global_of(id)?.name == name).then_some(axis.into())
}

/// The hardware packs a thread's three coordinates in one word, and has no other number for it.
fn thread_number(shader: &mut Shader, id: Id) -> Option<Id> {
    const LOCAL: &str = "gl_LocalInvocationID";
    let (tree, size) = (&shader.tree, shader.modes.workgroup_size);
    let (name, lanes, lane) = match (tree[id].op, tree.operands(id)) {
        _ if size == [0; 3] => return None,
        (Op::BitAnd, &[packed, mask]) if tree.is_number(mask, 0xffff) => {
            return packed_axis(shader, packed, 0);
        }
        (Op::Function(Function::UField), &[packed, first, count]) => {
            return match (tree.as_int(first)?, tree.as_int(count)?) {
                (0, 16) => packed_axis(shader, packed, 0),
                (16, 10) => packed_axis(shader, packed, 1),
                (26, 6) => packed_axis(shader, packed, 2),
                _ => None,
            };
        }
        (Op::Add, &[a, b]) => {
            let (scaled, local) = if axis_of(shader, b, LOCAL).is_some() { (a, b) } else { (b, a) };
            let (axis, Affine { base, stride, offset }) =
                (axis_of(shader, local, LOCAL)?, tree.affine(scaled));
            (offset == 0 && stride.cast_unsigned() == size[axis]).then_some(())?;
            if axis_of(shader, base?, "gl_WorkGroupID") == Some(axis) {
                ("gl_GlobalInvocationID", 3, axis)
            } else if axis == 0 && size[2] == 1 && axis_of(shader, base?, LOCAL) == Some(1) {
                ("gl_LocalInvocationIndex", 1, 0)
            } else {
                return None;
            }
        }
        _ => return None,
    };
    let ty = Ty::INT.with_lanes(lanes);
    let global = Declarer::built_in(shader, name, ty, Sign::Unsigned);
    let whole = shader.tree.intern(Op::Read(global), ty, &[]);
    Some(shader.tree.lane(whole, lane))
}

/// One coordinate of a word that holds nothing but a thread's coordinates, each in its place.
fn packed_axis(shader: &Shader, packed: Id, wanted: usize) -> Option<Id> {
    let (tree, mut found) = (&shader.tree, None);
    for part in tree.parts(packed, Op::BitOr).into_iter().flat_map(|it| tree.parts(it, Op::BitOr)) {
        let Affine { base, stride, offset } = tree.affine(part);
        let axis = axis_of(shader, base?, "gl_LocalInvocationID")?;
        (offset == 0 && stride == 1 << [0, 16, 26][axis]).then_some(())?;
        found = found.or(base.filter(|_| axis == wanted));
    }
    found
}
