//! Joins the scalar variables of one place into vectors, where they are given their values alike.

use std::collections::BTreeMap;

use super::kinship::{code, mix};
use crate::tree::{Id, Ids, Op, Shader, Statement, Tree, Ty, Variable};

/// How far the computations of two values are compared.
const DEPTH: u32 = 3;

pub(super) fn group(shader: &mut Shader) {
    let mut values = BTreeMap::<(u32, Id), Vec<Id>>::new();
    for statement in shader.statements() {
        let Statement::Assign(copies) = statement else { continue };
        for &[variable, value] in copies.iter().filter(|it| shader.tree[it[0]].ty == Ty::FLOAT) {
            values.entry((shader.tree[variable].anchor, variable)).or_default().push(value);
        }
    }
    if values.len() < 2 {
        return;
    }
    // For each scalar that has joined a vector, that vector and its lane there.
    let mut homes = BTreeMap::<Id, (Id, usize)>::new();
    let values: Vec<_> = values.into_iter().collect();
    for place in values.chunk_by(|a, b| a.0.0 == b.0.0) {
        let mut alike = BTreeMap::<u64, Vec<Id>>::new();
        for ((_, variable), values) in place {
            let key =
                values.iter().fold(0, |key, &it| mix(key, form(&shader.tree, &homes, it, DEPTH)));
            alike.entry(key).or_default().push(*variable);
        }
        for scalars in alike.values() {
            let width = if scalars.len() % 3 == 0 { 3 } else { 4 };
            for scalars in scalars.chunks(width).filter(|it| it.len() > 1) {
                let variable = Variable { epoch: place[0].0.0, number: shader.next_serial() };
                let vector = shader.tree.intern(
                    Op::Variable(variable),
                    Ty::FLOAT.with_lanes(scalars.len()),
                    &[],
                );
                homes.extend(scalars.iter().enumerate().map(|(lane, &it)| (it, (vector, lane))));
            }
        }
    }
    if homes.is_empty() {
        return;
    }
    for statement in shader.routines.iter_mut().flat_map(|it| &mut it.body) {
        let Statement::Assign(copies) = statement else { continue };
        let mut vectors = BTreeMap::<Id, Ids>::new();
        copies.sort_by_key(|[variable, _]| *variable);
        copies.retain(|[variable, value]| {
            homes
                .get(variable)
                .map(|home| vectors.entry(home.0).or_default().push(*value))
                .is_none()
        });
        copies.extend(
            vectors.into_iter().map(|(vector, lanes)| [vector, shader.tree.construct(&lanes)]),
        );
    }
    shader.rewrite(|shader, id, operands, _| match homes.get(&id) {
        Some(&(vector, lane)) => shader.tree.lane(vector, lane),
        None => shader.tree.remake(id, operands),
    });
}

/// A hash of the top of a computation, which is the same for the components of a vector.
fn form(tree: &Tree, homes: &BTreeMap<Id, (Id, usize)>, id: Id, depth: u32) -> u64 {
    let (op, operands) = (tree[id].op, tree.values(id));
    match op {
        Op::Constant(_) => 0,
        Op::Swizzle(_) => mix(operands[0].0.into(), 0),
        Op::Variable(_) if let Some((vector, _)) = homes.get(&id) => mix(vector.0.into(), 0),
        Op::Variable(_) if depth < DEPTH => mix(tree[id].anchor.into(), 1),
        Op::Negate => form(tree, homes, operands[0], depth),
        _ if !op.is_lanewise() => mix(id.0.into(), 2),
        _ if depth == 0 => code(op),
        _ => {
            let forms = operands.iter().take(8).map(|&it| mix(form(tree, homes, it, depth - 1), 3));
            mix(forms.fold(0, u64::wrapping_add), code(op))
        }
    }
}
