//! Grows vectors from their seeds, back along operations of the same shape, as an SLP vectoriser does.
//!
//! A seed is any vector that is put together from scalars. If those line up, an operation on vectors
//! replaces them, and its operands are new seeds. Users come before their operands and wide seeds
//! before narrow ones, so a scalar joins the widest vector that wants it.

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::align::{Aligner, Alignment};
use super::dots::{self, Products, replace_terms};
use super::kinship::Kinship;
use crate::tree::{Function, Id, Ids, Kind, Op, Shader, Table, Tree, Ty};

/// How far ahead scalars are lined up to see whether that pays.
const LOOKAHEAD: u32 = 3;
/// In a longer sum, scalars that look like a vector mostly do so by chance.
const MOST_MATRIX_TERMS: usize = 6;

#[derive(Clone, Copy, Default)]
struct State {
    /// The latest of the original nodes that it is made of.
    rank: u32,
    is_queued: bool,
    /// A node that is equal to it, or whose component with this number is.
    equal: Option<(Id, Option<u8>)>,
}

struct Grower<'a> {
    tree: &'a mut Tree,
    kinship: Kinship,
    states: Table<State>,
    queue: BinaryHeap<(u32, u8, Id)>,
    /// The scalars that are computed in just the same way from different components.
    siblings: HashMap<u64, Ids>,
    original_end: Id,
    /// How many more vectors may be made. It keeps the work linear where lanes combine in many ways.
    fuel: usize,
}

pub(super) fn grow(shader: &mut Shader) {
    let mut kinship = dots::find(shader);
    let uses = shader.uses();
    let roots: Vec<Id> = shader.statements().flat_map(|it| it.roots()).collect();
    let tree = &mut shader.tree;
    let mut siblings = HashMap::<u64, Ids>::new();
    for id in
        tree.ids().filter(|&id| uses[id] > 0 && tree[id].ty.lanes == 1 && tree[id].op.is_lanewise())
    {
        siblings.entry(kinship.of(tree, id).likeness).or_default().push(id);
    }
    let (original_end, fuel) = (uses.end(), tree.len());
    let mut grower = Grower {
        tree,
        kinship,
        states: Table::default(),
        queue: BinaryHeap::new(),
        siblings,
        original_end,
        fuel,
    };
    roots.iter().for_each(|&root| grower.need(root));
    while let Some((.., id)) = grower.queue.pop() {
        grower.visit(id);
    }
    let images = grower.substitute(&roots);
    shader.map_roots(|root| images[root].expect("every root has been visited"));
    shader.compact();
}

impl Grower<'_> {
    fn state(&mut self, id: Id) -> &mut State {
        while self.states.end() <= id {
            let next = self.states.end();
            let is_transparent = next >= self.original_end
                || matches!(self.tree[next].op, Op::Construct | Op::Negate);
            let operands = self.tree.operands(next).iter().map(|&it| self.states[it].rank);
            let rank = if is_transparent { operands.max().unwrap_or(0) } else { next.0 };
            self.states.push(State { rank, ..State::default() });
        }
        &mut self.states[id]
    }

    fn need(&mut self, id: Id) {
        let state = self.state(id);
        if !std::mem::replace(&mut state.is_queued, true) {
            let rank = state.rank;
            self.queue.push((rank, self.tree[id].ty.lanes, id));
        }
    }

    fn visit(&mut self, id: Id) {
        match self.tree[id].op {
            Op::Construct => return self.seed(id),
            op if self.tree[id].ty.lanes == 1
                && op.is_lanewise()
                && self.states[id].equal.is_none() =>
            {
                self.join_siblings(id);
                if op == Op::Add && self.states[id].equal.is_none() {
                    self.find_loose_dot(id);
                }
            }
            _ => {}
        }
        if self.states[id].equal.is_none() {
            self.tree.copy_operands(id).into_iter().for_each(|operand| self.need(operand));
        }
    }

    fn aligner(&mut self) -> Aligner<'_> {
        Aligner { tree: self.tree, kinship: &mut self.kinship }
    }

    fn is_free(&mut self, scalar: Id) -> bool {
        self.state(scalar).equal.is_none()
    }

    /// Replaces the longest runs of a vector's components that line up.
    fn seed(&mut self, id: Id) {
        let lanes = self.tree.lanes(id);
        let (mut parts, mut start) = (Ids::new(), 0);
        while start < lanes.len() {
            let run = (start + 2..=lanes.len())
                .rev()
                .find_map(|end| Some((end, self.vector_of(&lanes[start..end])?)));
            let (end, part) = run.unwrap_or((start + 1, lanes[start]));
            self.need(part);
            parts.push(part);
            start = end;
        }
        let whole = self.tree.construct(&parts);
        if whole != id {
            let state = self.state(whole);
            state.is_queued = true;
            self.states[id].equal = Some((whole, None));
        }
    }

    /// One vector for some scalars, if they line up.
    fn vector_of(&mut self, lanes: &[Id]) -> Option<Id> {
        let is_computed =
            |tree: &Tree, it: Id| tree[it].op.is_lanewise() || tree[it].op == Function::Dot.into();
        let computed: Ids =
            lanes.iter().copied().filter(|&it| is_computed(self.tree, it)).collect();
        let is_constant = |it: &Id| self.tree.is_constant(*it);
        // A constant at either end is better off beside the vector than in its operands.
        let has_constant_end = is_constant(&lanes[0]) || lanes.last().is_some_and(is_constant);
        let has_repeat =
            (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at]) && !is_constant(&lanes[at]));
        let free = computed.iter().filter(|&&it| self.is_free(it)).count();
        if has_constant_end || has_repeat || free == 0 || free < computed.len() || self.fuel == 0 {
            return None;
        }
        let mut aligner = self.aligner();
        let is_family = aligner.is_one_family(lanes);
        // `rgb` and `a` often have little in common, and so do `uv` and a layer.
        let has_stranger = !is_family && lanes.len() == 4 && aligner.is_one_family(&lanes[..3]);
        if computed.len() < 2 && !is_family {
            return None;
        }
        let alignment = aligner.promising(lanes, LOOKAHEAD, has_stranger)?;
        Some(self.make(lanes, alignment))
    }

    fn make(&mut self, lanes: &[Id], Alignment { op, operands }: Alignment) -> Id {
        self.fuel -= 1;
        let tree = &mut *self.tree;
        let ty = tree[lanes[0]].ty.with_lanes(lanes.len());
        let vector = if op == Op::Transform {
            let (vector, columns) = (operands[0][0], &operands[1]);
            let matrix =
                tree.intern(Op::Matrix, Ty { columns: ty.lanes, ..tree[vector].ty }, columns);
            tree.intern(op, ty, &[vector, matrix])
        } else {
            let is_pin = |tree: &Tree, it: Id| tree[it].ty == Ty::VOID;
            let vectors = operands
                .iter()
                .map(|it| if is_pin(tree, it[0]) { it[0] } else { tree.construct(it) });
            let vectors: Ids = vectors.collect();
            tree.make(op, ty, &vectors)
        };
        for (&scalar, lane) in lanes.iter().zip(0..) {
            // A lane that only passes through keeps its own value, and so does one that is needed earlier.
            let is_operand = operands.iter().any(|it| it.get(usize::from(lane)) == Some(&scalar));
            if !is_operand
                && !self.tree.is_constant(scalar)
                && self.tree[scalar].anchor == self.tree[vector].anchor
            {
                self.state(scalar).equal = Some((vector, Some(lane)));
            }
        }
        if op == Op::Add && operands.len() <= MOST_MATRIX_TERMS {
            self.seed_weights(&operands);
        }
        self.need(vector);
        vector
    }

    /// In a sum of vectors times scalars, those scalars may be the vector that a matrix is applied to.
    fn seed_weights(&mut self, terms: &[Ids]) {
        let tree = &*self.tree;
        let weight = |term: &Ids| {
            let factors = |it: Id| tree.matches::<2>(tree.signed(it).1, Op::Mul);
            let is_shared = |weight: &Id| {
                term.iter().all(|&it| factors(it).is_some_and(|it| it.contains(weight)))
            };
            factors(term[0])?.into_iter().find(is_shared).filter(|&it| !tree.is_constant(it))
        };
        let weights: Ids = terms.iter().filter_map(weight).collect();
        for count in (2..=weights.len().min(4)).rev() {
            let runs = weights.windows(count);
            if let Some(run) = runs
                .into_iter()
                .find(|run| self.kinship.are_kin(self.tree, run))
                .or((count == weights.len() && terms.len() <= 4).then_some(&weights[..]))
            {
                let mut run = Ids::from_slice(run);
                if self.kinship.are_kin(self.tree, &run) {
                    self.sort(&mut run);
                }
                let seed = self.tree.construct(&run);
                return self.need(seed);
            }
        }
    }

    fn sort(&mut self, scalars: &mut [Id]) {
        let (tree, kinship) = (&*self.tree, &mut self.kinship);
        scalars.sort_by(|&a, &b| {
            kinship.of(tree, a).position.total_cmp(&kinship.of(tree, b).position)
        });
    }

    /// Makes a vector of scalars that are only ever used apart, if they do enough alike.
    fn join_siblings(&mut self, id: Id) {
        let tree = &*self.tree;
        let is_work = |it: Id| tree[it].op.is_lanewise() && !tree[it].op.is_slight();
        let does_enough = is_work(id)
            && tree[id].ty.kind != Kind::Bool
            && tree.operands(id).iter().any(|&it| is_work(tree.signed(it).1));
        let Some(all) =
            self.siblings.get(&self.kinship.of(tree, id).likeness).filter(|_| does_enough)
        else {
            return;
        };
        if (2..=4).contains(&all.len()) && all.contains(&id) {
            let mut all = all.clone();
            all.retain(|it| self.is_free(*it));
            if all.len() > 1 && self.kinship.are_kin(self.tree, &all) {
                self.sort(&mut all);
                self.vector_of(&all);
            }
        }
    }

    /// In a sum that no vector wants, looks for a dot product of which only one side is evidently a vector.
    fn find_loose_dot(&mut self, id: Id) {
        let mut terms = self.tree.operands(id).to_vec();
        let all = dots::products(self.tree, &terms);
        let Some(first) = all.first().filter(|_| all.len() > 2 && self.tree[id].ty == Ty::FLOAT)
        else {
            return;
        };
        for side in 0..2 {
            let (mut taken, mut vector) = (Products::new(), Ids::new());
            for product in all.iter().take(8).filter(|it| it.is_negated == first.is_negated) {
                let mut product = *product;
                let fits = |grower: &mut Self, it: Id| {
                    let lanes: SmallVec<[Id; 5]> = vector.iter().copied().chain([it]).collect();
                    lanes.len() <= 4 && grower.kinship.are_kin(grower.tree, &lanes)
                };
                if (taken.is_empty() && side == 1) || !fits(self, product.factors[0]) {
                    product.factors.swap(0, 1);
                }
                if fits(self, product.factors[0]) {
                    vector.push(product.factors[0]);
                    taken.push(product);
                }
            }
            if taken.len() > 2 {
                self.sort(&mut vector);
                taken.sort_by_key(|it| vector.iter().position(|&lane| lane == it.factors[0]));
                let others: Ids = taken.iter().map(|it| it.factors[1]).collect();
                let (dot, last) = product_of(
                    self.tree,
                    &vector,
                    &others,
                    if first.is_negated { &[] } else { &terms },
                );
                let dot = self.tree.negate_if(dot, first.is_negated);
                replace_terms(&mut terms, taken.iter().map(|it| it.term).chain(last), dot);
                let sum = self.tree.sum(&terms);
                self.states[id].equal = Some((sum, None));
                return self.need(sum);
            }
        }
    }

    /// Makes every node anew, with vectors for the scalars that have joined one. Where a vector's
    /// operands need one of its own components, that one is computed by itself.
    fn substitute(&mut self, roots: &[Id]) -> Table<Option<Id>> {
        /// A node of the same value, or the lane of it that has that value.
        type Equal = (Id, Option<u8>);

        self.state(Id(self.tree.len() as u32 - 1));
        let mut images = self.tree.table(None);
        let mut is_begun = self.tree.table(false);
        let mut stack: Vec<(Id, Option<Equal>, bool)> =
            roots.iter().rev().map(|&it| (it, None, false)).collect();
        while let Some((id, followed, is_ready)) = stack.pop() {
            if images[id].is_some() {
                continue;
            }
            let image = |it: Id| images[it].expect("operands come first");
            if let Some((equal, lane)) = followed {
                let equal = image(equal);
                images[id] = Some(lane.map_or(equal, |lane| self.tree.lane(equal, lane.into())));
            } else if is_ready {
                let operands: Ids = self.tree.operands(id).iter().map(|&it| image(it)).collect();
                images[id] = Some(self.tree.remake(id, &operands));
            } else if let Some((equal, lane)) =
                self.states[id].equal.filter(|it| !is_begun[it.0] || images[it.0].is_some())
            {
                is_begun[equal] = true;
                stack.extend([(id, Some((equal, lane)), true), (equal, None, false)]);
            } else {
                is_begun[id] = true;
                stack.push((id, None, true));
                stack.extend(self.tree.operands(id).iter().rev().map(|&it| (it, None, false)));
            }
        }
        images
    }
}

/// The dot product of two lists of scalars. Where the second is one row of a matrix in a constant
/// buffer, it is a component of the product with that, and may take in the term that translates.
fn product_of(tree: &mut Tree, vector: &[Id], others: &[Id], terms: &[Id]) -> (Id, Option<usize>) {
    let as_matrix = |tree: &mut Tree| {
        let (first, lane) = tree.as_lane(others[0])?;
        let mut columns: Ids = (0..4).map(|at| tree.row_after(first, at)).collect::<Option<_>>()?;
        let is_in = |it: Id, column: Id| tree.as_lane(it) == Some((column, lane));
        others.iter().zip(&columns).all(|(&it, &column)| is_in(it, column)).then_some(())?;
        let last = terms.iter().position(|&it| others.len() == 3 && is_in(it, columns[3]));
        let mut lanes = Ids::from_slice(vector);
        lanes.extend(last.map(|_| tree.float(1.0)));
        columns.truncate(lanes.len());
        let height = if lane == 3 || lanes.len() == 4 { 4 } else { 3 };
        columns.iter_mut().for_each(|it| *it = tree.prefix(*it, height));
        let ty = Ty::FLOAT.with_lanes(height);
        let operands = [
            tree.intern(Op::Matrix, Ty { columns: lanes.len() as u8, ..ty }, &columns),
            tree.construct(&lanes),
        ];
        let product = tree.intern(Op::Transform, ty, &operands);
        Some((tree.lane(product, lane.into()), last))
    };
    as_matrix(tree).unwrap_or_else(|| {
        let (left, right) = (tree.construct(vector), tree.construct(others));
        (tree.dot(left, right), None)
    })
}
