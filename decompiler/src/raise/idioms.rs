//! Finds the built-in functions and the matrix products that a compiler has written out.

use std::f32::consts::{LN_2, LOG2_E};

use smallvec::SmallVec;

use super::dots::replace_terms;
use super::sums::flattened;
use crate::tree::{Function, Id, Ids, Kind, Op, Shader, Table, Tree, Ty};

/// A product grows no further, and in a longer sum only matrices are looked for.
const MOST_PARTS: usize = 12;

pub(super) fn recognize(shader: &mut Shader) {
    shader.rewrite(|shader, id, operands, uses| {
        let tree = &mut shader.tree;
        let is_float = tree[id].ty.kind == Kind::Float;
        match tree[id].op {
            Op::Mul if is_float => product(tree, id, operands, uses),
            Op::Add if is_float => {
                let mut terms = flattened(tree, id, operands, uses).to_vec();
                while matrix_product(tree, &mut terms).is_some() {}
                while terms.len() <= MOST_PARTS && pair_of_terms(tree, &mut terms).is_some() {}
                tree.sum(&terms)
            }
            Op::Function(Function::Dot) => {
                // The older vector goes first, so that copies of one computation look alike.
                let mut sides = [operands[0], operands[1]];
                sides.sort_by_key(|&it| (is_given(tree, it), tree.widened(tree.signed(it).1)));
                tree.dot(sides[0], sides[1])
            }
            _ => {
                let id = tree.remake(id, operands);
                function(tree, id).unwrap_or(id)
            }
        }
    });
    // Only now is it known whether anything else wants the difference.
    shader.rewrite(|shader, id, operands, uses| {
        let tree = &mut shader.tree;
        let measured = tree.inside(id, Function::Length).filter(|&it| uses[it] == 1);
        match measured.and_then(|_| difference(tree, operands[0])) {
            Some(ends) => tree.intern(Function::Distance.into(), Ty::FLOAT, &ends),
            None => tree.remake(id, operands),
        }
    });
}

/// Whether a vector is a constant or comes from a constant buffer.
fn is_given(tree: &Tree, vector: Id) -> bool {
    tree.is_constant(vector) || tree.as_row(tree.widened(vector)).is_some()
}

fn function(tree: &mut Tree, id: Id) -> Option<Id> {
    use Function::*;
    let (Op::Function(function), operands) = (tree[id].op, tree.copy_operands(id)) else {
        return None;
    };
    match (function, &operands[..]) {
        (Sqrt, &[square]) => {
            let vector = squared(tree, square)?;
            Some(tree.intern(Length.into(), Ty::FLOAT, &[vector]))
        }
        (Min | SMin | UMin, &[a, b]) => {
            let [maximum, clamp] = match function {
                Min => [Max, Clamp],
                SMin => [SMax, SClamp],
                _ => [UMax, UClamp],
            };
            let ([value, least], greatest) =
                [(a, b), (b, a)].into_iter().find_map(|(inner, greatest)| {
                    Some((
                        tree.matches(inner, maximum)
                            .filter(|&[_, least]| tree.is_constant(least))?,
                        greatest,
                    ))
                })?;
            let is_reversed =
                tree.as_float(least).zip(tree.as_float(greatest)).is_some_and(|(a, b)| a > b)
                    || tree
                        .as_int(least)
                        .zip(tree.as_int(greatest))
                        .is_some_and(|(a, b)| a > b || function == UMin && a < 0);
            (!is_reversed).then(|| tree.apply(clamp, &[value, least, greatest]))
        }
        (Exp2, &[exponent]) => {
            let (is_negated, exponent) = tree.signed(exponent);
            let mut factors = tree.parts(exponent, Op::Mul);
            if let Some(at) = factors
                .iter()
                .position(|&it| tree[it].op == Log2.into())
                .filter(|_| factors.len() > 1)
            {
                let base = tree.operands(factors.remove(at))[0];
                let power = tree.product(&factors);
                let power = tree.negate_if(power, is_negated);
                return Some(tree.apply(Pow, &[base, power]));
            }
            let scale = simpler_by(tree.as_float(factors.pop()?)?, LOG2_E)?;
            factors.push(like(tree, scale, id));
            let power = tree.product(&factors);
            let power = tree.negate_if(power, is_negated);
            Some(tree.apply(Exp, &[power]))
        }
        _ => None,
    }
}

/// A constant with as many lanes as a node.
fn like(tree: &mut Tree, value: f32, model: Id) -> Id {
    let scalar = tree.float(value);
    tree.splat(scalar, tree[model].ty.width())
}

/// A number of few digits that is `value` when it is multiplied by `unit`.
fn simpler_by(value: f32, unit: f32) -> Option<f32> {
    let simple = rounded(value / unit, 3);
    (is_close(simple * unit, value) && rounded(value, 4) != value).then_some(simple)
}

fn rounded(value: f32, digits: i32) -> f32 {
    let scale =
        10f64.powi(digits - 1 - f64::from(value).abs().log10().floor().clamp(-30.0, 30.0) as i32);
    ((f64::from(value) * scale).round() / scale) as f32
}

/// Whether two floats differ by no more than a rounding or two.
fn is_close(a: f32, b: f32) -> bool {
    a.to_bits().abs_diff(b.to_bits()) <= 2
}

/// The vector whose squared length a scalar is.
fn squared(tree: &Tree, id: Id) -> Option<Id> {
    tree.matches(id, Function::Dot).and_then(|[a, b]| (a == b).then_some(a))
}

/// The minuend and the subtrahend.
fn difference(tree: &Tree, id: Id) -> Option<[Id; 2]> {
    match tree.matches(id, Op::Add)?.map(|it| tree.signed(it)) {
        [(false, a), (true, b)] | [(true, b), (false, a)] => Some([a, b]),
        _ => None,
    }
}

fn product(tree: &mut Tree, id: Id, operands: &[Id], uses: &Table<u32>) -> Id {
    if let Some(unit) = normalized(tree, operands) {
        return unit;
    }
    let (mut factors, mut is_negated) = (Ids::new(), false);
    for (old, &new) in tree.copy_operands(id).into_iter().zip(operands) {
        let (negated, new) = tree.signed(new);
        is_negated ^= negated;
        let is_own = uses[old] == 1
            && uses[tree.signed(old).1] == 1
            && tree.operands(new).len() < MOST_PARTS;
        factors.extend(if is_own { tree.parts(new, Op::Mul) } else { Ids::from_slice(&[new]) });
    }
    fold_constants(tree, &mut factors);
    smoothstep(tree, &mut factors);
    if let [logarithm, scale] = factors[..]
        && let Some(value) = tree.inside(logarithm, Function::Log2)
        && let Some(scale) = tree.as_float(scale).and_then(|it| simpler_by(it, LN_2))
    {
        factors = Ids::from_slice(&[tree.apply(Function::Log, &[value]), like(tree, scale, id)]);
    }
    let product = tree.product(&factors);
    tree.negate_if(product, is_negated)
}

fn normalized(tree: &mut Tree, factors: &[Id]) -> Option<Id> {
    let &[a, b] = factors else { return None };
    let (vector, is_negated) = [(a, b), (b, a)].into_iter().find_map(|(vector, scale)| {
        let (is_negated, vector) = tree.signed(vector);
        let measured = match tree.inside(scale, Op::Reciprocal) {
            Some(length) => tree.inside(tree.unsplat(length), Function::Length)?,
            None => squared(tree, tree.inside(tree.unsplat(scale), Function::InverseSqrt)?)?,
        };
        (measured == vector).then_some((vector, is_negated))
    })?;
    let unit = tree.apply(Function::Normalize, &[vector]);
    Some(tree.negate_if(unit, is_negated))
}

/// Joins a vector of signs with another constant factor. That is exact, as other products are not.
fn fold_constants(tree: &mut Tree, factors: &mut Ids) {
    let is_signs = |&it: &Id| {
        tree[it].op == Op::Construct
            && tree
                .operands(it)
                .iter()
                .all(|&it| tree.as_float(it).is_some_and(|it| it.abs() == 1.0))
    };
    let Some(signs) = factors.iter().position(is_signs) else { return };
    let Some(other) = (0..factors.len()).find(|&at| at != signs && tree.is_constant(factors[at]))
    else {
        return;
    };
    let lanes = tree.lanes(factors[other]).into_iter().zip(tree.lanes(factors[signs]));
    let lanes: Ids = lanes.map(|(it, sign)| tree.negate_if(it, tree.is_negative(sign))).collect();
    factors[other] = tree.construct(&lanes);
    factors.remove(signs);
}

/// `t * t * (3 - 2 * t)`, with `t` clamped to the unit interval.
fn smoothstep(tree: &mut Tree, factors: &mut Ids) -> Option<()> {
    let (rest, t, doubled) = factors.iter().find_map(|&rest| {
        let [three, doubled] = difference(tree, rest)?;
        let [t, two] = tree.matches(doubled, Op::Mul)?;
        (tree.is_number(three, 3) && tree.is_number(two, 2)).then_some((rest, t, doubled))
    })?;
    let [ramp, zero, one] = tree.matches(t, Function::Clamp)?;
    let has_square = factors.iter().filter(|&&it| it == t || it == doubled).count() == 2;
    (has_square && tree.is_number(zero, 0) && tree.is_number(one, 1)).then_some(())?;
    let operands = edges(tree, ramp).unwrap_or([zero, one, ramp]);
    let twos = factors.iter().filter(|&&it| it == doubled).count();
    factors.retain(|it| ![t, doubled, rest].contains(it));
    factors.extend(std::iter::repeat_n(tree.operands(doubled)[1], twos));
    factors.insert(0, tree.apply(Function::Smoothstep, &operands));
    Some(())
}

/// The edges and the value of a ramp that rises from 0 to 1.
fn edges(tree: &mut Tree, ramp: Id) -> Option<[Id; 3]> {
    let [distance, scale] = tree.matches(ramp, Op::Mul)?;
    let mut terms = tree.parts(distance, Op::Add);
    if let Some(span) = tree.as_float(scale).map(f32::recip) {
        let start =
            terms.iter().rposition(|&it| tree.as_float(it).is_some()).filter(|_| terms.len() > 1);
        let start = start.map_or(Some(0.0), |at| Some(-tree.as_float(terms.remove(at))?))?;
        let (end, simple) = (start + span, rounded(start + span, 4));
        let end = if ((simple - start) / span - 1.0).abs() < 1e-6 { simple } else { end };
        // Far from zero, the edges cannot hold their distance.
        (((end - start) / span - 1.0).abs() < 1e-5).then_some(())?;
        return Some([like(tree, start, ramp), like(tree, end, ramp), tree.sum(&terms)]);
    }
    let mut span = tree.parts(tree.inside(scale, Op::Reciprocal)?, Op::Add);
    let at = span
        .iter()
        .position(|&it| tree.signed(it).0 && terms.contains(&it))
        .filter(|_| span.len() > 1 && terms.len() > 1)?;
    let start = span.remove(at);
    terms.remove(terms.iter().position(|&it| it == start)?);
    Some([tree.negate(start), tree.sum(&span), tree.sum(&terms)])
}

/// Replaces two terms that make a built-in function together.
fn pair_of_terms(tree: &mut Tree, terms: &mut Vec<Id>) -> Option<()> {
    let count = terms.len();
    let pairs = (0..count).flat_map(|a| (0..count).map(move |b| (a, b))).filter(|(a, b)| a != b);
    let rules = [fraction, mix, weighted_mix, reflection];
    let (a, b, by) = pairs.into_iter().find_map(|(a, b)| {
        let op = tree[tree.signed(terms[b]).1].op;
        (op == Op::Mul || op == Function::Floor.into()).then_some(())?;
        Some((a, b, rules.iter().find_map(|rule| rule(tree, terms[a], terms[b]))?))
    })?;
    replace_terms(terms, [a, b].into_iter(), by);
    Some(())
}

/// `x - floor(x)`, and `x - y * floor(x / y)`.
fn fraction(tree: &mut Tree, value: Id, subtracted: Id) -> Option<Id> {
    let whole = tree.inside(subtracted, Op::Negate)?;
    if tree.inside(whole, Function::Floor) == Some(value) {
        return Some(tree.apply(Function::Fract, &[value]));
    }
    let [a, b] = tree.matches(whole, Op::Mul)?;
    let (quotient, divisor) = [(a, b), (b, a)]
        .into_iter()
        .find_map(|(it, divisor)| Some((tree.inside(it, Function::Floor)?, divisor)))?;
    let [dividend, inverse] = tree.matches(quotient, Op::Mul)?;
    let is_inverse = tree.inside(inverse, Op::Reciprocal) == Some(divisor)
        || tree.as_float(inverse).zip(tree.as_float(divisor)).is_some_and(|(a, b)| a == b.recip());
    (dividend == value && is_inverse).then(|| tree.apply(Function::Mod, &[value, divisor]))
}

/// `a + (b - a) * t`.
fn mix(tree: &mut Tree, start: Id, step: Id) -> Option<Id> {
    let (is_negated, step) = tree.signed(step);
    let mut factors = tree.parts(step, Op::Mul);
    // The difference may be written either way round, and may be of scalars beside a vector.
    let (at, term, is_reversed) =
        factors.iter().enumerate().filter(|_| factors.len() > 1).find_map(|(at, &factor)| {
            let sum = Some(tree.unsplat(factor)).filter(|&it| tree[it].op == Op::Add)?;
            let (start_negated, magnitude) = tree.signed(start);
            let magnitude = if sum == factor { magnitude } else { tree.unsplat(magnitude) };
            tree.operands(sum).iter().enumerate().find_map(|(term, &it)| {
                let is_opposite =
                    tree.as_float(it).zip(tree.as_float(start)).is_some_and(|(a, b)| a == -b);
                let (negated, it) = tree.signed(it);
                let is_reversed = !is_opposite && negated == start_negated;
                (is_opposite || it == magnitude && is_reversed == is_negated).then_some((
                    at,
                    term,
                    is_reversed,
                ))
            })
        })?;
    let mut terms = tree.copy_operands(tree.unsplat(factors.remove(at)));
    terms.remove(term);
    let end = tree.sum(&terms);
    let end = tree.negate_if(end, is_reversed);
    let end =
        if tree[end].ty == tree[start].ty { end } else { tree.splat(end, tree[start].ty.width()) };
    let weight = tree.product(&factors);
    let weight = tree.negate_if(weight, is_negated != is_reversed);
    Some(tree.apply(Function::Mix, &[start, end, weight]))
}

/// `a * (1 - t) + b * t`.
fn weighted_mix(tree: &mut Tree, first: Id, second: Id) -> Option<Id> {
    let [mut start, mut end] = [first, second].map(|it| tree.parts(it, Op::Mul));
    let (rest, weight) =
        start.iter().enumerate().filter(|_| start.len() > 1 && end.len() > 1).find_map(
            |(rest, &it)| {
                let [one, weight] = difference(tree, tree.unsplat(it))?;
                tree.is_number(one, 1)
                    .then_some((rest, end.iter().position(|&it| tree.unsplat(it) == weight)?))
            },
        )?;
    start.remove(rest);
    let weight = end.remove(weight);
    let operands = [tree.product(&start), tree.product(&end), weight];
    Some(tree.apply(Function::Mix, &operands))
}

/// `incident - 2 * dot(normal, incident) * normal`.
fn reflection(tree: &mut Tree, incident: Id, bounce: Id) -> Option<Id> {
    let ((is_negated, bounce), (is_reversed, direction)) =
        (tree.signed(bounce), tree.signed(incident));
    let factors = tree
        .parts(bounce, Op::Mul)
        .into_iter()
        .flat_map(|it| tree.parts(tree.unsplat(it), Op::Mul));
    let mut factors: Ids = factors.collect();
    factors.remove(factors.iter().position(|&it| tree.is_number(it, 2))?);
    let (cosine, normal) = match factors[..] {
        [a, b] | [b, a] if tree[a].op == Function::Dot.into() => (a, b),
        _ => return None,
    };
    let fits =
        [[normal, direction], [direction, normal]].iter().any(|it| tree.operands(cosine) == it);
    (fits && is_negated != is_reversed).then(|| tree.apply(Function::Reflect, &[incident, normal]))
}

/// A term that is a vector times a scalar.
#[derive(Clone, Copy)]
struct Column {
    term: usize,
    vector: Id,
    /// `None` for a vector that stands alone.
    weight: Option<Id>,
    is_negated: bool,
}

/// Replaces the terms that are the columns of a matrix, each times a component of one vector.
fn matrix_product(tree: &mut Tree, terms: &mut Vec<Id>) -> Option<()> {
    let ty = Some(tree[terms[0]].ty).filter(|ty| ty.lanes > 1 && terms.len() > 1)?;
    let column = |(term, &id): (usize, &Id)| {
        let (is_negated, id) = tree.signed(id);
        let mut factors = tree.parts(id, Op::Mul);
        let scalar =
            factors.iter().rposition(|&it| tree[it].op == Op::Splat && !tree.is_constant(it));
        let scalar = scalar
            .or(factors.iter().rposition(|&it| tree[it].op == Op::Splat))
            .filter(|_| factors.len() > 1);
        let weight = scalar.map(|at| tree.unsplat(factors.remove(at)));
        Column {
            term,
            vector: if weight.is_some() { tree.product(&factors) } else { id },
            weight,
            is_negated,
        }
    };
    let all: Vec<Column> = terms.iter().enumerate().map(column).collect();
    let taken = all
        .iter()
        .find_map(|first| rows_from(tree, &all, first))
        .or_else(|| all.iter().find_map(|first| lanes_from(tree, &all, first)))?;
    let weights = taken.iter().map(|it| {
        let weight = it.weight.unwrap_or_else(|| tree.float(1.0));
        tree.negate_if(weight, it.is_negated)
    });
    let weights: Ids = weights.collect();
    let columns: Ids = taken.iter().map(|it| it.vector).collect();
    let operands = [
        tree.intern(Op::Matrix, Ty { columns: columns.len() as u8, ..ty }, &columns),
        tree.construct(&weights),
    ];
    let product = tree.intern(Op::Transform, ty, &operands);
    replace_terms(terms, taken.iter().map(|it| it.term), product);
    Some(())
}

type Columns = SmallVec<[Column; 4]>;

/// Columns that are successive rows of a constant buffer, and not just the start of a longer array.
fn rows_from(tree: &Tree, all: &[Column], first: &Column) -> Option<Columns> {
    let row = |it: &Column| tree.as_row(tree.widened(it.vector));
    let (bank, start) = row(first).filter(|_| first.weight.is_some())?;
    let at = |distance: i32| {
        let wanted = crate::tree::Affine { offset: start.offset.wrapping_add(distance), ..start };
        all.iter().find(|it| row(it) == Some((bank, wanted))).copied()
    };
    let taken: Columns = (0..5).map_while(at).collect();
    (matches!(taken.len(), 3 | 4) && at(-1).is_none()).then_some(taken)
}

/// Columns whose weights are three or four successive components of one vector.
fn lanes_from(tree: &Tree, all: &[Column], first: &Column) -> Option<Columns> {
    let lane = |it: &Column| tree.as_lane(it.weight?).filter(|_| !it.is_negated);
    let (vector, 0) = lane(first)? else { return None };
    let taken: Columns = (0..4)
        .map_while(|at| all.iter().find(|it| lane(it) == Some((vector, at))).copied())
        .collect();
    (taken.len() > 2).then_some(taken)
}
