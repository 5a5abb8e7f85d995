//! Rolls the terms of a sum that differ only in constants into a series, which prints as a loop.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::kinship::{code, mix};
use crate::tree::{Affine, Global, Id, Ids, Kind, Op, Role, Shader, Sign, Table, Tree, Ty};

/// What the head of a loop and the variable that it sums in cost, in nodes.
const LOOP_COST: usize = 9;

pub(super) fn roll(shader: &mut Shader) {
    let mut forms = Table::default();
    shader.rewrite(|shader, id, operands, _| {
        let id = shader.tree.remake(id, operands);
        if shader.tree[id].op != Op::Add || shader.tree.operands(id).len() < 2 {
            return id;
        }
        let (mut terms, mut alike) =
            (shader.tree.copy_operands(id), BTreeMap::<u64, Vec<usize>>::new());
        for (position, &term) in terms.iter().enumerate() {
            alike.entry(form(&shader.tree, &mut forms, term)).or_default().push(position);
        }
        let mut runs: Vec<_> = alike.into_values().filter(|it| it.len() > 1).collect();
        runs.sort();
        let mut rolled = Vec::new();
        for run in runs {
            let instances: Ids = run.iter().map(|&it| terms[it]).collect();
            rolled.extend(roll_terms(shader, &instances).map(|parts| (run, parts)));
        }
        let (tree, mut position) = (&mut shader.tree, 0..);
        let ty = tree[id].ty;
        terms.retain(|_| {
            position.next().is_some_and(|at| rolled.iter().all(|it| !it.0.contains(&at)))
        });
        let zero = tree.number(ty.kind, 0);
        let start = if terms.is_empty() { tree.splat(zero, ty.width()) } else { tree.sum(&terms) };
        // A pinned term pins its series, and so the rest of the sum must be ready by then.
        let mut sum = start;
        let mut late = Ids::new();
        for (_, Rolled { counter, term, pin }) in rolled {
            if pin.is_some_and(|it| tree[sum].anchor > tree[it].anchor) {
                late.push(std::mem::replace(&mut sum, tree.splat(zero, ty.width())));
            }
            let operands: Ids = [sum, counter, term].into_iter().chain(pin).collect();
            sum = tree.intern(Op::Series, ty, &operands);
        }
        late.push(sum);
        tree.sum(&late)
    });
}

/// A hash of a whole computation, but for the values of its constants.
fn form(tree: &Tree, forms: &mut Table<u64>, id: Id) -> u64 {
    while forms.end() <= id {
        let next = forms.end();
        let own = match tree[next].op {
            _ if tree.is_constant(next) => 0,
            Op::Series => mix(next.0.into(), 1),
            op => tree.operands(next).iter().fold(code(op), |form, &it| mix(form, forms[it])),
        };
        forms.push(own);
    }
    forms[id]
}

struct Rolled {
    counter: Id,
    term: Id,
    pin: Option<Id>,
}

/// One term that stands for all of these, if that is shorter.
fn roll_terms(shader: &mut Shader, instances: &[Id]) -> Option<Rolled> {
    let count = instances.len();
    // The lists of nodes that correspond, each under its first, which must stand for no other list.
    let mut lists = HashMap::<Id, Ids>::new();
    let (mut stack, mut pin) = (vec![Ids::from_slice(instances)], None);
    let (mut size, mut tables) = (0, 0);
    let tree = &shader.tree;
    let mut order = Vec::new();
    while let Some(list) = stack.pop() {
        let first = list[0];
        if is_one(&list) || tree.is_constant(first) && list.iter().all(|&it| tree.is_constant(it)) {
            let is_table = !is_one(&list) && step(tree, &list).is_none();
            tables += usize::from(is_table) * (4 + count * tree[first].ty.width()) / 2;
            continue;
        } else if let Some(known) = lists.get(&first) {
            (*known == list).then_some(())?;
            continue;
        }
        let is_alike = |&it: &Id| {
            (tree[it].op, tree[it].ty, tree.operands(it).len())
                == (tree[first].op, tree[first].ty, tree.operands(first).len())
        };
        (list.iter().all(is_alike) && tree[first].op != Op::Series).then_some(())?;
        if let Some(own) = tree.pin(first) {
            (*pin.get_or_insert(own) == own).then_some(())?;
        }
        size += usize::from(!tree[first].op.is_slight() && !matches!(tree[first].op, Op::Row(_)))
            * tree.values(first).len().max(2)
            / 2;
        stack.extend(
            (0..tree.operands(first).len())
                .map(|at| list.iter().map(|&it| tree.operands(it)[at]).collect()),
        );
        order.push(first);
        lists.insert(first, list);
    }
    let is_ready =
        pin.is_none_or(|pin| instances.iter().all(|&it| tree[it].anchor == tree[pin].anchor));
    // Two short terms read better as they are.
    (is_ready
        && (count > 2 || size > 4 * LOOP_COST)
        && (size + 1) * (count - 1) > LOOP_COST + tables)
        .then_some(())?;

    let series = shader.next_serial();
    let counter = shader.tree.intern(Op::Counter { series, count: count as u32 }, Ty::INT, &[]);
    let (mut images, mut constants) = (HashMap::<Id, Id>::new(), HashMap::<Ids, Id>::new());
    order.sort_unstable();
    for first in order {
        let mut operands = shader.tree.copy_operands(first);
        for (at, operand) in operands.iter_mut().enumerate() {
            let list: Ids = lists[&first].iter().map(|&it| shader.tree.operands(it)[at]).collect();
            if !is_one(&list) {
                *operand = match images.get(operand) {
                    Some(&image) => image,
                    None => *constants
                        .entry(list)
                        .or_insert_with_key(|list| counted(shader, counter, list)),
                };
            }
        }
        images.insert(first, shader.tree.remake(first, &operands));
    }
    Some(Rolled { counter, term: *images.get(&instances[0])?, pin })
}

fn is_one(list: &[Id]) -> bool {
    list.iter().all(|&it| it == list[0])
}

/// The first of some scalar constants and the step to each next, if that gives them exactly.
fn step(tree: &Tree, constants: &[Id]) -> Option<[u32; 2]> {
    if let Some(first) = tree.as_int(constants[0]) {
        let step = tree.as_int(constants[1])?.wrapping_sub(first);
        let is_next = |(&it, at): (&Id, i32)| {
            tree.as_int(it) == Some(first.wrapping_add(step.wrapping_mul(at)))
        };
        return constants
            .iter()
            .zip(0..)
            .all(is_next)
            .then_some([first, step].map(i32::cast_unsigned));
    }
    let first = tree.as_float(constants[0])?;
    let step = tree.as_float(constants[1])? - first;
    let is_next = |(&it, at): (&Id, u8)| tree.as_float(it) == Some(f32::from(at) * step + first);
    constants.iter().zip(0..).all(is_next).then_some([first, step].map(f32::to_bits))
}

/// A node that is each of the constants in turn: a formula, or else an element of a table.
fn counted(shader: &mut Shader, counter: Id, constants: &[Id]) -> Id {
    let tree = &mut shader.tree;
    let ty = tree[constants[0]].ty;
    let scalar = match step(tree, constants) {
        Some([first, step]) if ty.kind == Kind::Int => tree.of_affine(Affine {
            base: Some(counter),
            stride: step.cast_signed(),
            offset: first.cast_signed(),
        }),
        Some(bits) => {
            let [first, step] = bits.map(|it| tree.constant(Kind::Float, it.into()));
            let float = tree.intern(Op::Convert(Sign::Signed), Ty::FLOAT, &[counter]);
            let scaled = tree.product(&[float, step]);
            tree.sum(&[scaled, first])
        }
        None => {
            let is_scalar = constants.iter().all(|&it| tree[tree.unsplat(it)].ty.lanes == 1);
            let values: Vec<Id> =
                constants.iter().map(|&it| if is_scalar { tree.unsplat(it) } else { it }).collect();
            let (element, length) = (tree[values[0]].ty, Some(values.len() as u32));
            let table = shader.declare(Global {
                length,
                ..Global::new("", Role::Table(values), element, Sign::Either)
            });
            shader.tree.intern(Op::Read(table), element, &[counter])
        }
    };
    if shader.tree[scalar].ty == ty { scalar } else { shader.tree.splat(scalar, ty.width()) }
}
