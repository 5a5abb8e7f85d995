//! Makes each chain of additions one sum, so that the compiler's order hides no dot product.

use hashbrown::HashSet;

use super::kinship::Kinship;
use crate::tree::{Id, Ids, Kind, Op, Shader, Table, Tree};

/// A sum grows no further, which keeps the work on it bounded.
const MOST_TERMS: usize = 128;

pub(super) fn flatten(shader: &mut Shader) {
    // A sum stays whole if it is like one that must, as both may be components of one vector.
    let (mut uses, mut kinship, tree) = (shader.uses(), Kinship::default(), &shader.tree);
    let is_sum = |id: &Id| tree[*id].op == Op::Add && tree[*id].ty.kind == Kind::Float;
    let mut likeness = |id: Id| kinship.of(tree, id).likeness;
    let shared: HashSet<u64> =
        tree.ids().filter(is_sum).filter(|&id| uses[id] > 1).map(&mut likeness).collect();
    for id in tree.ids().filter(is_sum) {
        uses[id] += u32::from(uses[id] == 1 && shared.contains(&likeness(id)));
    }
    shader.rewrite(|shader, id, operands, _| match shader.tree[id].op {
        Op::Add if shader.tree[id].ty.kind != Kind::Double => {
            let terms = flattened(&mut shader.tree, id, operands, &uses);
            if terms[..] == *operands {
                shader.tree.remake(id, operands)
            } else {
                shader.tree.sum(&terms)
            }
        }
        _ => shader.tree.remake(id, operands),
    });
}

/// `condition ? sum + term : sum` is `sum + (condition ? term : 0)`.
pub(super) fn optional_term(shader: &mut Shader, id: Id) -> Option<Id> {
    let tree = &mut shader.tree;
    let [condition, then, otherwise] = tree.matches(id, Op::Select)?;
    let term_beside = |sum: Id, known: Id| match tree.matches(sum, Op::Add)? {
        [a, b] | [b, a] if a == known && !tree.is_constant(b) && !tree.is_constant(a) => Some(b),
        _ => None,
    };
    let (added, subtracted) = (term_beside(then, otherwise), term_beside(otherwise, then));
    let known = added.map(|_| otherwise).or(subtracted.map(|_| then))?;
    let zero = tree.number(tree[id].ty.kind, 0);
    let term = tree.select(condition, added.unwrap_or(zero), subtracted.unwrap_or(zero));
    Some(tree.sum(&[known, term]))
}

/// The new terms of an old sum, with those of each sum in it that nothing else uses.
pub(super) fn flattened(tree: &mut Tree, id: Id, operands: &[Id], uses: &Table<u32>) -> Ids {
    let mut terms = Ids::new();
    for (old, &new) in tree.copy_operands(id).into_iter().zip(operands) {
        let (is_negated, inner) = tree.signed(new);
        let is_own = uses[old] == 1 && uses[tree.signed(old).1] == 1;
        if tree[inner].op == Op::Add
            && is_own
            && terms.len() + tree.operands(inner).len() < MOST_TERMS
        {
            let inner: Ids = tree
                .copy_operands(inner)
                .into_iter()
                .map(|it| tree.negate_if(it, is_negated))
                .collect();
            // The longer chain was there first, and a lone term was added to it.
            let at = if terms.len() == 1 && !is_negated { 0 } else { terms.len() };
            terms.insert_from_slice(at, &inner);
        } else {
            terms.push(new);
        }
    }
    terms
}
