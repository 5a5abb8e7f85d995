//! Which scalars may be components of one vector.
//!
//! The components of a vector are computed alike from the components of other vectors. So a hash of a
//! scalar's computation that ignores which component each leaf is gives them all one *family*.

use crate::tree::{Function, Id, Op, Table, Tree};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Kin {
    /// 0 for a constant, which fits into any vector. Signs and constant operands do not count.
    pub(super) family: u64,
    /// The same with signs and constants.
    pub(super) likeness: u64,
    /// The mean number of the components that it comes from, which rises from `x` to `w`.
    pub(super) position: f64,
}

#[derive(Debug, Default)]
pub(super) struct Kinship {
    /// Only what is asked for is worked out, as most nodes are dead.
    known: Table<Option<Kin>>,
    stack: Vec<Id>,
}

pub(super) fn mix(a: u64, b: u64) -> u64 {
    let product =
        (a ^ b.rotate_left(29) ^ 0x243f_6a88_85a3_08d3).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 31) | 1
}

/// A number for an operation, which is the same in every run.
pub(super) fn code(op: Op) -> u64 {
    struct Mixer(u64);
    impl std::hash::Hasher for Mixer {
        fn write(&mut self, bytes: &[u8]) {
            for chunk in bytes.chunks(8) {
                self.0 = mix(self.0, chunk.iter().fold(0, |word, &it| word << 8 | u64::from(it)));
            }
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut mixer = Mixer(0);
    std::hash::Hash::hash(&op, &mut mixer);
    mixer.0
}

impl Kinship {
    #[inline]
    pub(super) fn of(&mut self, tree: &Tree, id: Id) -> Kin {
        if id >= self.known.end() || self.known[id].is_none() {
            self.learn(tree, id);
        }
        self.get(id)
    }

    fn get(&self, id: Id) -> Kin {
        self.known[id].unwrap_or_default()
    }

    fn learn(&mut self, tree: &Tree, id: Id) {
        self.known.cover(tree);
        self.stack.push(id);
        while let Some(&id) = self.stack.last() {
            let operands = if tree[id].op.is_lanewise() { tree.values(id) } else { &[] };
            let waiting = self.stack.len();
            self.stack.extend(operands.iter().filter(|&&it| self.known[it].is_none()));
            if self.stack.len() == waiting {
                self.known[id] = self.known[id].or_else(|| Some(self.derive(tree, id)));
                self.stack.pop();
            }
        }
    }

    /// Whether scalars are different components of one family.
    pub(super) fn are_kin(&mut self, tree: &Tree, scalars: &[Id]) -> bool {
        let first = self.of(tree, scalars[0]);
        first.family != 0
            && (1..scalars.len()).all(|at| {
                let kin = self.of(tree, scalars[at]);
                kin.family == first.family
                    && scalars[..at].iter().all(|&it| self.get(it).position != kin.position)
            })
    }

    /// Takes scalars to be the components of a vector, in whatever is made of them from now on.
    pub(super) fn adopt(&mut self, tree: &Tree, scalars: &[Id]) {
        let family = mix(scalars[0].0.into(), 1);
        for (position, &scalar) in scalars.iter().enumerate() {
            self.of(tree, scalar);
            self.known[scalar] = Some(Kin { family, likeness: family, position: position as f64 });
        }
    }

    fn derive(&self, tree: &Tree, id: Id) -> Kin {
        let leaf =
            |family, position: u32| Kin { family, likeness: family, position: position.into() };
        let (op, operands) = (tree[id].op, tree.values(id));
        match op {
            Op::Constant(bits) => Kin { likeness: mix(bits, 2), ..Kin::default() },
            Op::Swizzle([lane, ..]) => leaf(mix(operands[0].0.into(), 3), lane.into()),
            // A vector times a matrix that is given row by row.
            Op::Function(Function::Dot)
                if let Some((bank, index)) = tree.as_row(tree.widened(operands[1])) =>
            {
                leaf(mix(operands[0].0.into(), bank.into()), index.offset as u32)
            }
            _ if !op.is_lanewise() => leaf(mix(id.0.into(), 5), 0),
            _ => {
                let code = code(op);
                let (mut sum, mut count, mut last) = (Kin::default(), 0, 0);
                for (&operand, at) in operands.iter().zip(0..) {
                    let (kin, at) = (self.get(operand), if op.is_commutative() { 0 } else { at });
                    sum.likeness = sum.likeness.wrapping_add(mix(kin.likeness, at));
                    if kin.family != 0 {
                        sum.family = sum.family.wrapping_add(mix(kin.family, at));
                        (sum.position, count, last) =
                            (sum.position + kin.position, count + 1, kin.family);
                    }
                }
                let is_transparent = count == 1 && matches!(op, Op::Add | Op::Mul | Op::Negate);
                let mean = sum.position / f64::from(count.max(1));
                Kin {
                    family: if is_transparent { last } else { mix(sum.family, code) },
                    likeness: mix(sum.likeness, code),
                    // Each component of a cross product comes from the two others.
                    position: match cross_terms(tree, id) {
                        Some([plus, minus]) if self.get(plus).family == self.get(minus).family => {
                            3.0 - 2.0 * mean
                        }
                        _ => mean,
                    },
                }
            }
        }
    }
}

/// The two products of which a node is the difference.
pub(super) fn cross_terms(tree: &Tree, id: Id) -> Option<[Id; 2]> {
    match tree.matches(id, Op::Add)?.map(|it| tree.signed(it)) {
        [(false, plus), (true, minus)] | [(true, minus), (false, plus)] => {
            (tree[plus].op == Op::Mul && tree[minus].op == Op::Mul).then_some([plus, minus])
        }
        _ => None,
    }
}
