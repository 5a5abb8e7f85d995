//! Decides which nodes get a name, and where each is computed: as late as all its uses allow.

use hashbrown::HashMap;

use crate::tree::{Id, Kind, Op, Shader, Statement, Table, Tree};

/// An expression of more words than this gets a part of it named. That also bounds its depth.
const LONGEST: u32 = 18;
/// Deeper than this, the values of a choice are computed before it, so that a chain of them is flat.
const DEEPEST_CHOICE: u32 = 16;
/// What a type, a name and `=` cost.
const NAMING: u32 = 3;
/// What a use in a loop counts as, for a node that the loop does not change.
const USE_IN_LOOP: u32 = 8;

/// The gap before a statement, or the start of a block that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    block: u32,
    position: u32,
}

#[derive(Clone, Copy)]
struct Block {
    parent: Place,
    depth: u32,
    /// The choice of which it is an arm.
    choice: Option<Id>,
    /// The place of the innermost series around it.
    series: Option<Place>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    is_seen: bool,
    uses: u32,
    /// The words that it takes to write it out.
    pub(super) length: u32,
    holds_pinned: bool,
    /// Whether it would be written where it may not be evaluated.
    is_conditional: bool,
    place: Option<Place>,
    pub(super) is_named: bool,
    /// Whether a choice is written as an `if`.
    pub(super) is_branching: bool,
    /// The first block of a choice or a series.
    first_block: u32,
}

pub(super) struct Schedule {
    pub(super) plans: Table<Plan>,
    /// The nodes of the routine, operands first.
    order: Vec<Id>,
    blocks: Vec<Block>,
    /// For each statement.
    pub(super) places: Vec<Place>,
    /// The last place of each epoch.
    deadlines: HashMap<u32, Place>,
    named: HashMap<Place, Vec<Id>>,
}

/// Whether only one of a choice's values is evaluated.
pub(super) fn is_choice(tree: &Tree, id: Id) -> bool {
    tree[id].op == Op::Select && tree[tree.operands(id)[0]].ty.lanes == 1
}

impl Schedule {
    pub(super) fn new(tree: &Tree) -> Self {
        Self {
            plans: tree.table(Plan::default()),
            order: Vec::new(),
            blocks: Vec::new(),
            places: Vec::new(),
            deadlines: HashMap::new(),
            named: HashMap::new(),
        }
    }

    pub(super) fn plan(&mut self, shader: &Shader, body: &[Statement]) {
        self.order.drain(..).for_each(|id| self.plans[id] = Plan::default());
        self.named.clear();
        self.lay_out(shader, body);
        self.count(&shader.tree, body);
        self.choose_names(&shader.tree);
        for (position, statement) in body.iter().enumerate() {
            statement.roots().into_iter().for_each(|root| self.use_at(root, self.places[position]));
        }
        for at in (0..self.order.len()).rev() {
            self.settle(&shader.tree, self.order[at]);
        }
        for &id in self.order.iter().filter(|&&it| self.plans[it].is_named) {
            self.named.entry(self.plans[id].place.unwrap_or_default()).or_default().push(id);
        }
    }

    /// The nodes that are named at a place, in order.
    pub(super) fn named_at(&self, place: Place) -> &[Id] {
        self.named.get(&place).map_or(&[], |it| it)
    }

    /// The start of an arm of a choice, or of the body of a series.
    pub(super) fn inside(&self, id: Id, arm: u32) -> Place {
        Place { block: self.plans[id].first_block + arm, position: 0 }
    }

    fn add_block(&mut self, parent: Place, choice: Option<Id>) -> u32 {
        let outer = self.blocks[parent.block as usize];
        self.blocks.push(Block { parent, depth: outer.depth + 1, choice, series: outer.series });
        self.blocks.len() as u32 - 1
    }

    fn lay_out(&mut self, shader: &Shader, body: &[Statement]) {
        self.blocks =
            vec![Block { parent: Place::default(), depth: 0, choice: None, series: None }];
        self.places.clear();
        self.deadlines.clear();
        let (mut block, mut open_epoch) = (0, None);
        for (statement, position) in body.iter().zip(0..) {
            let place = Place { block, position };
            self.places.push(place);
            let parent = self.blocks[block as usize].parent;
            match statement {
                Statement::Epoch(epoch) => open_epoch = Some(*epoch),
                Statement::If(_) | Statement::Loop | Statement::Switch(_) => {
                    block = self.add_block(place, None)
                }
                Statement::Else | Statement::Case(_) => block = self.add_block(parent, None),
                Statement::End => block = parent.block,
                _ => {}
            }
            self.deadlines.extend(open_epoch.map(|epoch| (epoch, place)));
            let goes_on = match *statement {
                Statement::Store([target, _]) => {
                    shader.global_of(target).is_some_and(|it| it.is_output)
                }
                _ => matches!(statement, Statement::Epoch(_)),
            };
            open_epoch = open_epoch.filter(|_| goes_on);
        }
    }

    fn count(&mut self, tree: &Tree, body: &[Statement]) {
        let mut stack = Vec::new();
        for root in body.iter().flat_map(Statement::roots) {
            self.plans[root].uses += 1;
            stack.push((root, false));
            while let Some((id, is_ready)) = stack.pop() {
                if is_ready {
                    self.order.push(id);
                } else if !std::mem::replace(&mut self.plans[id].is_seen, true) {
                    stack.push((id, true));
                    stack.extend(tree.values(id).iter().rev().map(|&it| (it, false)));
                }
            }
        }
        for &id in self.order.iter().rev() {
            let own = if tree[id].op.is_slight() { self.plans[id].uses } else { 1 };
            for &operand in tree.values(id) {
                let is_invariant = tree[id].is_counted && !tree[operand].is_counted;
                let uses = &mut self.plans[operand].uses;
                *uses = uses.saturating_add(if is_invariant { own.max(USE_IN_LOOP) } else { own });
            }
        }
    }

    fn length_of(&self, tree: &Tree, id: Id) -> u32 {
        let operands = tree.values(id);
        let written = |&it: &Id| if self.plans[it].is_named { 1 } else { self.plans[it].length };
        let own = match tree[id].op {
            Op::Swizzle(_) => u32::from(written(&operands[0]) > 1),
            Op::Splat | Op::Element => 0,
            Op::Add | Op::Mul => operands.len() as u32 - 1,
            Op::Select => 2,
            _ => 1,
        };
        own + operands.iter().map(written).sum::<u32>()
    }

    fn choose_names(&mut self, tree: &Tree) {
        for at in 0..self.order.len() {
            let id = self.order[at];
            let mut length = self.length_of(tree, id);
            let is_branching = is_choice(tree, id) && length > LONGEST;
            while length > LONGEST && !is_branching && tree[id].op != Op::Series {
                let parts = tree.values(id).iter().map(|&it| without_wrappers(tree, it));
                let parts = parts.filter(|&it| {
                    !self.plans[it].is_named
                        && self.plans[it].length > LONGEST / 4
                        && !tree[it].op.is_slight()
                });
                let Some(longest) = parts.max_by_key(|&it| self.plans[it].length) else { break };
                self.plans[longest].is_named = true;
                for &operand in tree.values(id).iter().filter(|&&it| tree[it].op.is_slight()) {
                    self.plans[operand].length = if without_wrappers(tree, operand) == longest {
                        2
                    } else {
                        self.plans[operand].length
                    };
                }
                length = self.length_of(tree, id);
            }
            let is_pinned = |&it: &Id| !self.plans[it].is_named && self.plans[it].holds_pinned;
            let holds_pinned = tree.pin(id).is_some() || tree.values(id).iter().any(is_pinned);
            let plan = &mut self.plans[id];
            let can_be_named = !tree[id].op.is_slight()
                && !tree.operands(id).is_empty()
                && !matches!(tree[id].ty.kind, Kind::Void);
            let is_work =
                !matches!(tree[id].op, Op::Read(_) | Op::Element | Op::Bitcast | Op::Matrix);
            let is_offset = tree[id].op == Op::Add
                && length == 3
                && tree.as_int(tree.operands(id)[1]).is_some();
            let (is_work, uses) = (is_work && !is_offset, plan.uses.min(1 << 16));
            let pays = uses > 1
                && (holds_pinned
                    || is_work
                    || length.saturating_mul(uses) > length + NAMING + uses);
            (plan.length, plan.holds_pinned, plan.is_branching) =
                (length, holds_pinned, is_branching);
            plan.is_named = can_be_named && (pays || is_branching || tree[id].op == Op::Series);
        }
    }

    fn outer(&self, place: Place) -> Place {
        self.blocks[place.block as usize].parent
    }

    /// The last place that comes before both.
    fn meet(&self, mut a: Place, mut b: Place) -> Place {
        while a.block != b.block {
            match self.blocks[a.block as usize].depth >= self.blocks[b.block as usize].depth {
                true => a = self.outer(a),
                false => b = self.outer(b),
            }
        }
        Place { position: a.position.min(b.position), ..a }
    }

    fn use_at(&mut self, id: Id, place: Place) {
        self.plans[id].place =
            Some(self.plans[id].place.map_or(place, |known| self.meet(known, place)));
    }

    /// Fixes the place of a node whose users all have theirs, and passes it on to its operands.
    fn settle(&mut self, tree: &Tree, id: Id) {
        let Plan { place, is_conditional, .. } = self.plans[id];
        let wanted = place.unwrap_or_default();
        let mut place = wanted;
        if let Some(pin) = tree.pin(id) {
            while self.blocks[place.block as usize].choice.is_some() {
                place = self.outer(place);
            }
            if let (Op::Epoch(epoch), false) = (tree[pin].op, tree[id].is_counted) {
                place = self
                    .deadlines
                    .get(&epoch)
                    .map_or(place, |&deadline| self.meet(place, deadline));
            }
            self.plans[id].is_named |= place != wanted || is_conditional;
        }
        self.plans[id].place = Some(place);
        if self.plans[id].is_named {
            self.make_branching(place);
        }
        let (is_choice, op) = (is_choice(tree, id), tree[id].op);
        let first_block = self.blocks.len() as u32;
        if is_choice {
            [(); 2].into_iter().for_each(|()| _ = self.add_block(place, Some(id)));
        } else if op == Op::Series {
            self.add_block(place, None);
            self.blocks[first_block as usize].series = Some(place);
        }
        self.plans[id].first_block = first_block;
        let is_conditional = is_conditional && !self.plans[id].is_named;
        for (&operand, position) in tree.values(id).iter().zip(0..) {
            let place = match (op, position) {
                _ if tree[id].is_counted && !tree[operand].is_counted => {
                    self.blocks[place.block as usize].series.unwrap_or(place)
                }
                (Op::Select, 1..)
                    if is_choice && self.blocks[place.block as usize].depth < DEEPEST_CHOICE =>
                {
                    self.inside(id, position - 1)
                }
                (Op::Series, 1..) => self.inside(id, 0),
                _ => place,
            };
            self.use_at(operand, place);
            self.plans[operand].is_conditional |=
                is_conditional || position > 0 && (is_choice || matches!(op, Op::And | Op::Or));
        }
    }

    /// A name in an arm needs a statement there, so each choice around it becomes an `if`.
    fn make_branching(&mut self, mut place: Place) {
        while let Some(choice) =
            self.blocks[place.block as usize].choice.filter(|&it| !self.plans[it].is_branching)
        {
            (self.plans[choice].is_named, self.plans[choice].is_branching) = (true, true);
            place = self.outer(place);
        }
    }
}

fn without_wrappers(tree: &Tree, mut id: Id) -> Id {
    while tree[id].op.is_slight() && !matches!(tree[id].op, Op::Place(_)) {
        id = tree.operands(id)[0];
    }
    id
}
