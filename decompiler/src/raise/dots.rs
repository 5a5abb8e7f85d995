//! Finds dot products among the terms of sums.

use smallvec::SmallVec;

use super::kinship::{Kin, Kinship};
use crate::tree::{Id, Ids, Kind, Op, Shader, Tree};

/// A term that is a product of two factors.
#[derive(Clone, Copy)]
pub(super) struct Product {
    /// Its position among the terms.
    pub(super) term: usize,
    pub(super) is_negated: bool,
    pub(super) factors: [Id; 2],
}

pub(super) type Products = SmallVec<[Product; 4]>;

/// Gives the kinship that it has learnt on the way.
pub(super) fn find(shader: &mut Shader) -> Kinship {
    let mut kinship = Kinship::default();
    // Every node is made anew after the dot products that it depends on, or is unaffected by them.
    shader.rewrite(|shader, id, operands, uses| {
        // Only what nothing else uses is taken for the last component of a vector.
        let old = shader.tree.operands(id).iter().zip(operands);
        let own: Ids = old
            .filter(|it| uses[shader.tree.signed(*it.0).1] == 1 && uses[*it.0] == 1)
            .map(|it| *it.1)
            .collect();
        let tree = &mut shader.tree;
        match tree[id].op {
            Op::Add if tree[id].ty.kind == Kind::Float && tree[id].ty.lanes == 1 => {
                let mut terms = operands.to_vec();
                while take_dot(tree, &mut kinship, &mut terms, &own) {}
                if terms == operands { tree.remake(id, operands) } else { tree.sum(&terms) }
            }
            _ => tree.remake(id, operands),
        }
    });
    kinship
}

pub(super) fn products(tree: &Tree, terms: &[Id]) -> Products {
    let product = |(term, &id): (usize, &Id)| {
        let (is_negated, id) = tree.signed(id);
        Some(Product { term, is_negated, factors: tree.matches(id, Op::Mul)? })
    };
    terms.iter().enumerate().filter_map(product).collect()
}

/// Puts a node in the place of the first of some terms, and removes the others.
pub(super) fn replace_terms(terms: &mut Vec<Id>, taken: impl Iterator<Item = usize>, by: Id) {
    let mut taken: SmallVec<[usize; 4]> = taken.collect();
    taken.sort_unstable();
    terms[taken[0]] = by;
    taken[1..].iter().rev().for_each(|&term| _ = terms.remove(term));
}

/// Replaces some terms by their dot product, if both sides are evidently vectors.
fn take_dot(tree: &mut Tree, kinship: &mut Kinship, terms: &mut Vec<Id>, own: &[Id]) -> bool {
    let mut all = products(tree, terms);
    if all.len() < 2 {
        return false;
    }
    for product in &mut all {
        // A row goes on the right, where a matrix is looked for, and so does a constant.
        let is_row =
            |it: Id| tree.as_lane(it).is_some_and(|(row, _)| matches!(tree[row].op, Op::Row(_)));
        let families = product
            .factors
            .map(|it| (tree.is_constant(it), is_row(it), kinship.of(tree, it).family));
        if families[0] > families[1] {
            product.factors.swap(0, 1);
        }
    }
    for (at, first) in all.iter().enumerate() {
        let is_square = first.factors[0] == first.factors[1];
        let mut kin = |it: &Product| it.factors.map(|factor| kinship.of(tree, factor));
        let mut taken = SmallVec::<[(Product, [Kin; 2]); 4]>::from_elem((*first, kin(first)), 1);
        for other in all[at + 1..].iter().take(16) {
            let own = kin(other);
            let is_new_lane = |side: usize| {
                own[side].family == taken[0].1[side].family
                    && (own[side].family == 0
                        || taken.iter().all(|it| it.1[side].position != own[side].position))
            };
            // With a constant, the sign is part of that.
            let fits = (other.is_negated == first.is_negated || own[1].family == 0)
                && if is_square {
                    other.factors[0] == other.factors[1]
                } else {
                    own[0].family != 0 && is_new_lane(0) && is_new_lane(1)
                };
            if fits && taken.len() < 4 {
                taken.push((*other, own));
            }
        }
        let is_constant = taken[0].1[1].family == 0;
        let is_vector = taken.iter().all(|it| it.1[0].family == taken[0].1[0].family);
        // Two terms are weak evidence, unless both sides say the same.
        if taken.len() < 2 || taken.len() == 2 && (!is_vector || is_constant && terms.len() > 3) {
            continue;
        }
        let side =
            (0..2).find(|&side| taken.iter().all(|it| tree.as_lane(it.0.factors[side]).is_some()));
        if is_vector {
            taken.sort_by(|a, b| {
                a.1[side.unwrap_or(0)].position.total_cmp(&b.1[side.unwrap_or(0)].position)
            });
        }
        let is_negated = first.is_negated && !is_constant;
        let mut left: Ids = taken.iter().map(|it| it.0.factors[0]).collect();
        let mut right: Ids = taken
            .iter()
            .map(|it| tree.negate_if(it.0.factors[1], it.0.is_negated != is_negated))
            .collect();
        if !is_vector {
            kinship.adopt(tree, &left);
        }
        let last = match () {
            () if is_negated || left.len() != 3 => None,
            () => last_of(tree, kinship, terms, &right).or_else(|| {
                last_of(tree, kinship, terms, &left)
                    .inspect(|_| std::mem::swap(&mut left, &mut right))
            }),
        };
        let last = last.filter(|&it| terms.len() == 4 || own.contains(&terms[it]));
        if let Some(term) = last {
            left.push(tree.float(1.0));
            right.push(tree.signed(terms[term]).1);
        }
        let (left, right) = (tree.construct(&left), tree.construct(&right));
        let dot = tree.dot(left, right);
        let dot = tree.negate_if(dot, is_negated);
        replace_terms(terms, taken.iter().map(|it| it.0.term).chain(last), dot);
        return true;
    }
    false
}

/// The term that is the `w` of the vector whose `xyz` are these factors.
fn last_of(tree: &Tree, kinship: &mut Kinship, terms: &[Id], factors: &[Id]) -> Option<usize> {
    let z = kinship.of(tree, factors[2]);
    terms.iter().position(|&w| {
        let kin = kinship.of(tree, w);
        kin.likeness == z.likeness
            && kin.position > z.position
            && kinship.are_kin(tree, &[factors, &[w]].concat())
    })
}
