//! Joins the scalar variables of one place into vectors, where they are given their values alike.

use std::collections::BTreeMap;

use super::kinship::{code, mix};
use crate::tree::{Id, Ids, Op, Shader, Statement, Tree, Ty, Variable};

/// How far the computations of two values are compared.
const DEPTH: u32 = 3;

/// For each scalar that has joined a vector, that vector and its lane there.
type Homes = BTreeMap<Id, (Id, usize)>;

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
    let mut homes = Homes::new();
    group_by_use(shader, &values, &mut homes);
    let values: Vec<_> = values.into_iter().collect();
    for place in values.chunk_by(|a, b| a.0.0 == b.0.0) {
        let mut alike = BTreeMap::<u64, Vec<Id>>::new();
        for ((_, variable), values) in place.iter().filter(|it| !homes.contains_key(&it.0.1)) {
            let key =
                values.iter().fold(0, |key, &it| mix(key, form(&shader.tree, &homes, it, DEPTH)));
            alike.entry(key).or_default().push(*variable);
        }
        for scalars in alike.values() {
            let width = if scalars.len() % 3 == 0 { 3 } else { 4 };
            for scalars in scalars.chunks(width).filter(|it| it.len() > 1) {
                join(shader, &mut homes, scalars);
            }
        }
    }
    if homes.is_empty() {
        return;
    }
    for statement in shader.routines.iter_mut().flat_map(|it| &mut it.body) {
        let Statement::Assign(copies) = statement else { continue };
        let mut vectors = BTreeMap::<Id, Ids>::new();
        copies.sort_by_key(|[variable, _]| homes.get(variable).map(|home| home.1));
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

fn join(shader: &mut Shader, homes: &mut Homes, scalars: &[Id]) {
    let variable = Variable { epoch: shader.tree[scalars[0]].anchor, number: shader.next_serial() };
    let vector =
        shader.tree.intern(Op::Variable(variable), Ty::FLOAT.with_lanes(scalars.len()), &[]);
    homes.extend(scalars.iter().enumerate().map(|(lane, &it)| (it, (vector, lane))));
}

/// Joins the variables that the code puts into one vector, and then those that they are copies of.
fn group_by_use(shader: &mut Shader, values: &BTreeMap<(u32, Id), Vec<Id>>, homes: &mut Homes) {
    let uses = shader.uses();
    let vectors =
        shader.tree.ids().filter(|&id| uses[id] > 0 && shader.tree[id].op == Op::Construct);
    let mut wanted: Vec<Ids> = vectors.map(|id| shader.tree.copy_operands(id)).collect();
    while let Some(parts) = wanted.pop() {
        let tree = &shader.tree;
        let given =
            |it: Id| values.get(&(tree[it].anchor, it)).filter(|_| !homes.contains_key(&it));
        let mut scalars = Ids::new();
        for part in parts.into_iter().filter(|&it| given(it).is_some()) {
            if !scalars.contains(&part)
                && scalars.iter().all(|&it| tree[it].anchor == tree[part].anchor)
            {
                scalars.push(part);
            }
        }
        if scalars.len() > 1 {
            let edges: Vec<_> = scalars.iter().filter_map(|&it| given(it)).collect();
            wanted.extend(
                (0..edges[0].len())
                    .map(|edge| edges.iter().filter_map(|it| it.get(edge).copied()).collect()),
            );
            join(shader, homes, &scalars);
        }
    }
}

/// A hash of the top of a computation, which is the same for the components of a vector.
fn form(tree: &Tree, homes: &Homes, id: Id, depth: u32) -> u64 {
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
