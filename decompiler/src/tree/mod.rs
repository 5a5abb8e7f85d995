//! The expression tree: typed nodes with vectors and built-in functions, and statements over them.
//!
//! Equal nodes are one node, and a node's operands come before it. A node has no place of its own:
//! the printer puts it where it is needed. What may not move has an [`Op::Epoch`] as its last operand.

mod build;
mod function;
mod op;
mod shader;

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

pub(crate) use self::build::Affine;
pub(crate) use self::function::Function;
pub(crate) use self::op::{Kind, Op, Relation, Sign, Ty, Variable};
pub(crate) use self::shader::{Global, GlobalId, Role, Routine, Shader, Statement};

/// A node's position in its tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub(crate) u32);

/// A short list of nodes.
pub(crate) type Ids = SmallVec<[Id; 4]>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) ty: Ty,
    /// The latest epoch that it depends on. Nodes with one anchor are all computable at one place.
    pub(crate) anchor: u32,
    /// Whether it depends on the counter of a series that is not part of it.
    pub(crate) is_counted: bool,
    is_pinned: bool,
    start: u32,
    length: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    operands: Vec<Id>,
    known: HashTable<(u64, Id)>,
    hasher: DefaultHashBuilder,
}

impl Tree {
    pub(crate) fn with_capacity(nodes: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(nodes),
            operands: Vec::with_capacity(2 * nodes),
            known: HashTable::with_capacity(nodes),
            hasher: DefaultHashBuilder::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every node so far, operands first.
    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.len() as u32).map(Id)
    }

    /// A side table with an entry for every node so far.
    pub(crate) fn table<T: Clone>(&self, entry: T) -> Table<T> {
        Table(vec![entry; self.len()])
    }

    #[inline(always)]
    pub(crate) fn operands(&self, id: Id) -> &[Id] {
        let Node { start, length, .. } = self[id];
        &self.operands[start as usize..][..length as usize]
    }

    #[inline(always)]
    pub(crate) fn copy_operands(&self, id: Id) -> Ids {
        match *self.operands(id) {
            // Copying a fixed length is much the quicker.
            [] => Ids::new(),
            [a] => Ids::from_buf_and_len([a; 4], 1),
            [a, b] => Ids::from_buf_and_len([a, b, b, b], 2),
            ref operands => Ids::from_slice(operands),
        }
    }

    /// The operands, if the node has this operation and that many.
    #[inline(always)]
    pub(crate) fn matches<const N: usize>(&self, id: Id, op: impl Into<Op>) -> Option<[Id; N]> {
        (self[id].op == op.into()).then(|| self.operands(id).try_into().ok())?
    }

    /// The operand, if the node has this operation and just one.
    #[inline(always)]
    pub(crate) fn inside(&self, id: Id, op: impl Into<Op>) -> Option<Id> {
        self.matches(id, op).map(|[operand]| operand)
    }

    /// The last operand, if it says when the node must be evaluated.
    #[inline(always)]
    pub(crate) fn pin(&self, id: Id) -> Option<Id> {
        self[id].is_pinned.then(|| self.operands(id)[self[id].length as usize - 1])
    }

    /// The operands without the pin.
    #[inline(always)]
    pub(crate) fn values(&self, id: Id) -> &[Id] {
        let operands = self.operands(id);
        &operands[..operands.len() - usize::from(self[id].is_pinned)]
    }

    /// Exactly this node. [`Tree::make`] simplifies first.
    pub(crate) fn intern(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        let hash = self.hasher.hash_one((op, ty, operands));
        let is_same = |&(known, id): &(u64, Id)| {
            known == hash && (self[id].op, self[id].ty, self.operands(id)) == (op, ty, operands)
        };
        if let Some(&(_, id)) = self.known.find(hash, is_same) {
            return id;
        }
        let (mut anchor, mut is_counted) = match op {
            Op::Epoch(epoch) | Op::Variable(Variable { epoch, .. }) => (epoch, false),
            _ => (0, matches!(op, Op::Counter { .. })),
        };
        for &operand in operands {
            anchor = anchor.max(self[operand].anchor);
            is_counted |= self[operand].is_counted && op != Op::Series;
        }
        let (id, start) = (Id(self.len() as u32), self.operands.len() as u32);
        let is_pinned = operands.last().is_some_and(|&last| self[last].ty == Ty::VOID);
        self.nodes.push(Node {
            op,
            ty,
            anchor,
            is_counted,
            is_pinned,
            start,
            length: operands.len() as u32,
        });
        self.operands.extend_from_slice(operands);
        self.known.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        id
    }

    /// The node with these operands in place of its own.
    #[inline(always)]
    pub(crate) fn remake(&mut self, id: Id, operands: &[Id]) -> Id {
        if self.operands(id).iter().eq(operands) {
            id
        } else {
            self.make(self[id].op, self[id].ty, operands)
        }
    }
}

impl Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

/// Something for each node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table<T>(Vec<T>);

impl<T> Table<T> {
    /// The first node that has no entry.
    pub(crate) fn end(&self) -> Id {
        Id(self.0.len() as u32)
    }

    /// Gives every node that is newer than the table an entry.
    pub(crate) fn cover(&mut self, tree: &Tree)
    where
        T: Default,
    {
        self.0.resize_with(tree.len(), T::default);
    }

    pub(crate) fn push(&mut self, entry: T) {
        self.0.push(entry);
    }
}

impl<T> Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.0[id.0 as usize]
    }
}

impl<T> IndexMut<Id> for Table<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.0[id.0 as usize]
    }
}
