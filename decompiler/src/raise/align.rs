//! Sees several scalars as one operation on vectors, by lining up their operands.

use smallvec::{SmallVec, smallvec};

use super::kinship::{Kinship, cross_terms};
use crate::tree::{Function, Id, Ids, Kind, Op, Tree};

/// An operation, and for each of its operands the scalar that every lane has there.
pub(super) struct Alignment {
    pub(super) op: Op,
    pub(super) operands: SmallVec<[Ids; 3]>,
}

pub(super) struct Aligner<'a> {
    pub(super) tree: &'a mut Tree,
    pub(super) kinship: &'a mut Kinship,
}

impl Aligner<'_> {
    /// Whether lining up scalars leads to real vectors within `depth` steps. Unless `is_strict`,
    /// half of the operands may have to be put together from scalars.
    pub(super) fn promising(
        &mut self,
        lanes: &[Id],
        depth: u32,
        is_strict: bool,
    ) -> Option<Alignment> {
        let alignment = self.align(lanes)?;
        let (mut good, mut bad) = (0, 0);
        for operand in alignment.operands.iter().take(8) {
            let varying: Ids =
                operand.iter().copied().filter(|&it| !self.tree.is_constant(it)).collect();
            if varying.is_empty() {
                let is_shared = operand.iter().all(|&it| it == operand[0]);
                // One constant for all lanes is evidence if they have a step before it in common.
                let is_step = |it: &Ids| {
                    let op = |it: Id| self.tree[self.tree.signed(it).1].op;
                    op(it[0]).is_lanewise() && it.iter().all(|&lane| op(lane) == op(it[0]))
                };
                let is_arithmetic = matches!(alignment.op, Op::Add | Op::Mul);
                good += usize::from(
                    is_shared
                        && !is_strict
                        && is_arithmetic
                        && alignment.operands.iter().any(is_step),
                );
                continue;
            }
            let is_padded =
                operand.iter().any(|&it| self.tree.is_number(it, (alignment.op == Op::Mul).into()))
                    || is_strict && varying.len() < operand.len();
            let is_good = !is_padded
                && (operand.iter().all(|&it| it == operand[0])
                    || varying.len() > 1 && self.is_one_family(&varying)
                    || depth > 0 && self.promising(operand, depth - 1, is_strict).is_some());
            *if is_good { &mut good } else { &mut bad } += 1;
        }
        let is_evident = alignment.op == Function::Cross.into() || alignment.op == Op::Transform;
        (is_evident || good > 0 && if is_strict { bad == 0 } else { good >= bad })
            .then_some(alignment)
    }

    pub(super) fn is_one_family(&mut self, scalars: &[Id]) -> bool {
        let first = self.kinship.of(self.tree, scalars[0]).family;
        scalars[1..].iter().all(|&it| self.kinship.of(self.tree, it).family == first)
    }

    fn align(&mut self, lanes: &[Id]) -> Option<Alignment> {
        let tree = &mut *self.tree;
        let kind = tree[lanes[0]].ty.kind;
        if !matches!(kind, Kind::Float | Kind::Int | Kind::Bool) {
            return None;
        }
        let signs: SmallVec<[(bool, Id); 4]> = lanes.iter().map(|&it| tree.signed(it)).collect();
        if signs.iter().any(|it| it.0) {
            let is_negative = |it: &(bool, Id)| it.0 || tree.is_constant(it.1);
            if signs.iter().all(is_negative) {
                let operands = smallvec![lanes.iter().map(|&it| tree.negate(it)).collect()];
                return Some(Alignment { op: Op::Negate, operands });
            }
            let magnitudes: Ids = signs.iter().map(|it| it.1).collect();
            // A vector and one negated scalar times a factor, as in `vec3(v, -1.0) * depth`.
            if !self.is_one_family(&magnitudes)
                && let Some(scaled) = self.scaled(lanes)
            {
                return Some(scaled);
            }
            let factors =
                signs.iter().map(|it| self.tree.number(kind, if it.0 { -1 } else { 1 })).collect();
            return Some(Alignment { op: Op::Mul, operands: smallvec![magnitudes, factors] });
        }
        let has = |op: Op| lanes.iter().filter(|&&it| tree[it].op == op).count();
        let (op, sums, products) = (tree[lanes[0]].op, has(Op::Add), has(Op::Mul));
        let is_uniform = has(op) == lanes.len();
        if is_uniform && op == Function::Dot.into() {
            return rows(tree, lanes);
        } else if sums == 3
            && let Some(cross) = cross(tree, lanes)
        {
            return Some(cross);
        } else if sums > 0 {
            return self.line_up(Op::Add, lanes, Some(0));
        } else if products > 0 {
            return self.scaled(lanes).or_else(|| self.line_up(Op::Mul, lanes, Some(1)));
        }
        let first = tree.copy_operands(lanes[0]);
        let is_alike = |&it: &Id| {
            tree.operands(it).len() == first.len()
                && tree.operands(it).iter().zip(&first).all(|(&a, &b)| tree[a].ty == tree[b].ty)
        };
        // GLSL has no vectors of operators on booleans, and a pin belongs to no lane.
        let is_scalar_only = first.first().is_some_and(|&it| tree[it].ty.kind == Kind::Bool)
            && matches!(op, Op::Compare(..));
        let is_wide = first.iter().any(|&it| matches!(tree[it].ty.kind, Kind::Long | Kind::Double));
        let has_one_pin = lanes.iter().all(|&it| tree.pin(it) == tree.pin(lanes[0]));
        if !is_uniform
            || !op.is_lanewise()
            || is_scalar_only
            || is_wide
            || !has_one_pin
            || !lanes.iter().all(is_alike)
        {
            return None;
        } else if op.is_commutative() {
            return self.line_up(op, lanes, None);
        }
        let operands =
            (0..first.len()).map(|at| lanes.iter().map(|&it| tree.operands(it)[at]).collect());
        Some(Alignment { op, operands: operands.collect() })
    }

    /// Lanes that are all multiples of one scalar, where some are just that scalar or its negation.
    fn scaled(&mut self, lanes: &[Id]) -> Option<Alignment> {
        let tree = &mut *self.tree;
        let factor = lanes
            .iter()
            .map(|&it| tree.signed(it).1)
            .find(|&it| tree[it].op != Op::Mul && !tree.is_constant(it))?;
        let mut others = Ids::new();
        for &lane in lanes {
            let (is_negated, lane) = tree.signed(lane);
            let other = match tree.matches(lane, Op::Mul) {
                _ if lane == factor => tree.number(tree[lane].ty.kind, 1),
                Some([a, b] | [b, a]) if a == factor => b,
                _ if tree.is_number(lane, 0) => lane,
                _ => return None,
            };
            others.push(tree.negate_if(other, is_negated));
        }
        Some(Alignment { op: Op::Mul, operands: smallvec![others, smallvec![factor; lanes.len()]] })
    }

    /// How well two scalars go into one vector.
    fn affinity(&mut self, a: Id, b: Id) -> u32 {
        let tree = &*self.tree;
        let ((a_negated, a), (b_negated, b)) = (tree.signed(a), tree.signed(b));
        let (a_kin, b_kin) = (self.kinship.of(tree, a), self.kinship.of(tree, b));
        let closeness = match () {
            () if a == b => 8,
            () if a_kin.likeness == b_kin.likeness => 7,
            () if a_kin.family == b_kin.family => 6,
            () if a_kin.family == 0 || b_kin.family == 0 => 0,
            () if tree[a].op != tree[b].op => 1,
            () => {
                let family = |kinship: &mut Kinship, it: Id| kinship.of(tree, it).family;
                let is_shared = |&it: &Id| {
                    let own = family(self.kinship, it);
                    tree.operands(b).iter().take(4).any(|&other| family(self.kinship, other) == own)
                };
                2 + tree
                    .operands(a)
                    .iter()
                    .take(3)
                    .filter(|it| tree.bits(**it).is_none())
                    .copied()
                    .collect::<Ids>()
                    .iter()
                    .map(is_shared)
                    .filter(|&it| it)
                    .count() as u32
            }
        };
        2 * closeness + u32::from(a_negated == b_negated)
    }

    /// Pairs the operands of a commutative operation. A lane that lacks one gets the `identity`.
    fn line_up(&mut self, op: Op, lanes: &[Id], identity: Option<i32>) -> Option<Alignment> {
        let parts: SmallVec<[Ids; 4]> = lanes.iter().map(|&it| self.tree.parts(it, op)).collect();
        let model = parts.iter().rev().max_by_key(|it| it.len())?.clone();
        let kind = self.tree[lanes[0]].ty.kind;
        let filler = identity.map(|it| self.tree.number(kind, it));
        let mut operands: SmallVec<[Ids; 3]> = smallvec![Ids::new(); model.len()];
        for own in &parts {
            let mut slots: SmallVec<[Option<Id>; 4]> = smallvec![None; model.len()];
            let mut likeness = |it: Id| self.kinship.of(self.tree, it).likeness;
            let is_in_order = own.len() == model.len()
                && own
                    .iter()
                    .zip(&model)
                    .all(|(&a, &b)| a == b || !model.contains(&a) && likeness(a) == likeness(b));
            if is_in_order {
                slots.iter_mut().zip(own).for_each(|(slot, &it)| *slot = Some(it));
            } else {
                // Long sums keep their order, so only neighbours are tried.
                let reach = 3 + model.len() - own.len();
                let mut pairs = SmallVec::<[(u32, usize, usize, usize); 16]>::new();
                for (from, &part) in own.iter().enumerate() {
                    for to in from.saturating_sub(3)..model.len().min(from + reach + 1) {
                        pairs.push((
                            u32::MAX - self.affinity(part, model[to]),
                            from.abs_diff(to),
                            from,
                            to,
                        ));
                    }
                }
                pairs.sort_unstable();
                let mut is_placed: SmallVec<[bool; 16]> = smallvec![false; own.len()];
                for (.., from, to) in pairs {
                    if !is_placed[from] && slots[to].is_none() {
                        (is_placed[from], slots[to]) = (true, Some(own[from]));
                    }
                }
                is_placed.iter().all(|&it| it).then_some(())?;
            }
            for (operand, slot) in operands.iter_mut().zip(slots) {
                operand.push(slot.or(filler)?);
            }
        }
        Some(Alignment { op, operands })
    }
}

/// Dot products of one vector with several others: the vector, and then those.
fn rows(tree: &Tree, lanes: &[Id]) -> Option<Alignment> {
    let other_than = |vector: Id, dot: Id| match tree.matches(dot, Function::Dot)? {
        [a, b] | [b, a] if a == vector => Some(b),
        _ => None,
    };
    tree.operands(lanes[0]).iter().find_map(|&vector| {
        let others: Ids = lanes.iter().map(|&it| other_than(vector, it)).collect::<Option<_>>()?;
        Some(Alignment { op: Op::Transform, operands: smallvec![smallvec![vector], others] })
    })
}

fn cross(tree: &Tree, lanes: &[Id]) -> Option<Alignment> {
    let mut terms = [[[Id::default(); 2]; 2]; 3];
    for (slot, &lane) in terms.iter_mut().zip(lanes).filter(|_| lanes.len() == 3) {
        let [plus, minus] = cross_terms(tree, lane)?;
        *slot = [tree.matches(plus, Op::Mul)?, tree.matches(minus, Op::Mul)?];
    }
    // Lane `n` is `a[n + 1] * b[n + 2] - a[n + 2] * b[n + 1]`, so `a[n + 1]` is also subtracted in the lane before.
    let (mut a, mut b) = (Ids::from_elem(Id::default(), 3), Ids::from_elem(Id::default(), 3));
    for lane in 0..3 {
        let ([first, second], subtracted) = (terms[lane][0], terms[(lane + 2) % 3][1]);
        (a[(lane + 1) % 3], b[(lane + 2) % 3]) =
            if subtracted.contains(&first) { (first, second) } else { (second, first) };
    }
    let is_right = |lane: usize| {
        let (x, y) = (a[(lane + 2) % 3], b[(lane + 1) % 3]);
        terms[lane][1] == [x, y] || terms[lane][1] == [y, x]
    };
    (lanes.len() == 3 && (0..3).all(is_right))
        .then(|| Alignment { op: Function::Cross.into(), operands: smallvec![a, b] })
}
