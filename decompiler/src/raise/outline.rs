//! Makes a function of a computation that stands several times, as one that a compiler has inlined does.
//!
//! Nodes whose tops look alike are compared downwards, in step. A node joins the function if it is
//! the same operation in every instance and nothing outside uses it. Any other is a parameter.

use std::collections::{BTreeMap, BinaryHeap};

use hashbrown::HashMap;

use super::kinship::{code, mix};
use crate::tree::{Id, Ids, Kind, Op, Routine, Shader, Statement, Table, Tree, Ty};

/// How deep two computations must agree to be compared.
const DEPTH: usize = 3;
/// Each round can find the functions that those of the round before call.
const ROUNDS: usize = 3;
const MOST_PARAMETERS: usize = 5;
/// A function must save this many words, or it is more in the way than a help.
const LEAST_GAIN: usize = 12;
/// A function that does little with many parameters hides more than it tells.
const LEAST_SIZE_FOR_PARAMETER: usize = 4;

pub(super) fn outline(shader: &mut Shader) {
    for _ in 0..ROUNDS {
        let uses = shader.uses();
        let mut outliner =
            Outliner { is_taken: shader.tree.table(false), fuel: 8 * shader.tree.len(), uses };
        let mut calls = HashMap::new();
        for instances in candidates(&shader.tree, &outliner.uses) {
            let instances: Ids =
                instances.into_iter().filter(|&it| !outliner.is_taken[it]).collect();
            if let Some(template) = outliner.compare(&shader.tree, &instances) {
                template
                    .inner
                    .iter()
                    .flatten()
                    .for_each(|&it| outliner.is_taken[it] |= !shader.tree[it].op.is_slight());
                calls.extend(instances.into_iter().zip(template.define(shader)));
            }
        }
        if calls.is_empty() {
            return;
        }
        substitute(shader, &calls);
    }
}

/// The nodes that are alike to some depth, the latest first.
fn candidates(tree: &Tree, uses: &Table<u32>) -> Vec<Ids> {
    let mut forms = tree.table([0; DEPTH]);
    let mut alike = BTreeMap::<u64, Ids>::new();
    for id in tree.ids().filter(|&id| uses[id] > 0) {
        let (op, ty) = (tree[id].op, tree[id].ty);
        let shape = mix(ty.lanes.into(), ty.kind as u64);
        forms[id] = [shape; DEPTH];
        if op.is_slight()
            && let Some(&inner) = tree.operands(id).first()
        {
            forms[id] = forms[inner];
        } else if !tree.operands(id).is_empty() && !tree.is_constant(id) {
            let own = mix(code(op), shape);
            forms[id][0] = own;
            for depth in 1..DEPTH {
                // What has other users will be a parameter, whatever it is.
                let form = |it: Id| if uses[it] > 1 { 0 } else { forms[it][depth - 1] };
                forms[id][depth] = tree.values(id).iter().fold(own, |all, &it| mix(all, form(it)));
            }
            if ty.kind != Kind::Void && ty.columns == 1 && !matches!(op, Op::Read(_)) {
                alike.entry(forms[id][DEPTH - 1]).or_default().push(id);
            }
        }
    }
    let mut lists: Vec<Ids> = alike.into_values().filter(|it| it.len() > 1).collect();
    lists.sort_by_key(|it| std::cmp::Reverse(it[0]));
    lists
}

struct Outliner {
    uses: Table<u32>,
    /// Whether a node has gone into a function in this round.
    is_taken: Table<bool>,
    /// How many more nodes may be compared, which keeps the work linear.
    fuel: usize,
}

/// Lists of nodes that correspond, one of each instance.
struct Template {
    /// Users first.
    inner: Vec<Ids>,
    parameters: Vec<Ids>,
    /// Those that are one node which any function can name.
    globals: Vec<Id>,
    pin: Option<Ids>,
}

/// Whether a node is made of nothing but globals and constants, and is short.
fn is_global(tree: &Tree, id: Id, depth: u32) -> bool {
    let is_short = matches!(
        tree[id].op,
        Op::Constant(_) | Op::Literal(_) | Op::Read(_) | Op::Element | Op::Construct | Op::Matrix
    );
    (is_short || tree[id].op.is_slight())
        && tree.operands(id).iter().all(|&it| depth > 0 && is_global(tree, it, depth - 1))
}

impl Outliner {
    fn compare(&mut self, tree: &Tree, instances: &[Id]) -> Option<Template> {
        instances.get(1)?;
        let mut template =
            Template { inner: Vec::new(), parameters: Vec::new(), globals: Vec::new(), pin: None };
        // How often each list is an operand within the function, and whether by way of a slight node that others use too.
        let mut counts = HashMap::<Ids, (u32, bool)>::new();
        let mut queue = BinaryHeap::from([Ids::from_slice(instances)]);
        let mut size = 0;
        while let Some(list) = queue.pop() {
            self.fuel = self.fuel.checked_sub(list.len())?;
            let (first, is_root) = (list[0], template.inner.is_empty());
            let (node, (count, is_shared)) =
                (tree[first], counts.get(&list).copied().unwrap_or_default());
            let is_one = list.iter().all(|&it| it == first);
            let is_counter = |op| matches!(op, Op::Counter { .. });
            let is_alike = list.iter().all(|&it| {
                let is_same_op = match (tree[it].op, node.op) {
                    (Op::Counter { count: a, .. }, Op::Counter { count: b, .. }) => a == b,
                    (a, b) => a == b,
                };
                is_same_op
                    && tree[it].ty == node.ty
                    && tree.operands(it).len() == tree.operands(first).len()
            });
            let is_own = !is_shared
                && list.iter().all(|&it| {
                    self.uses[it] == count
                        && !self.is_taken[it]
                        && instances.binary_search(&it).is_err()
                });
            let is_operation =
                !tree.operands(first).is_empty() && !list.iter().all(|&it| tree.is_constant(it));
            let is_wrapper = is_alike
                && node.op.is_slight()
                && !(matches!(node.op, Op::Swizzle(_))
                    && list.iter().any(|&it| {
                        tree[tree.operands(it)[0]].ty != tree[tree.operands(first)[0]].ty
                    }));
            let is_inner = is_alike
                && (is_root
                    || is_operation && (is_own || is_wrapper)
                    || is_counter(node.op) && is_own);
            if list.iter().any(|&it| tree[it].ty != node.ty) {
                return None;
            } else if is_one && is_global(tree, first, 4) {
                template.globals.push(first);
            } else if node.ty == Ty::VOID {
                template.pin.replace(list).is_none().then_some(())?;
            } else if is_inner {
                for at in 0..tree.operands(first).len() {
                    let operands: Ids = list.iter().map(|&it| tree.operands(it)[at]).collect();
                    let entry = counts.entry(operands.clone()).or_insert_with(|| {
                        queue.push(operands);
                        (0, false)
                    });
                    *entry = (entry.0 + 1, entry.1 || !is_own && !is_root);
                }
                size += if node.op.is_slight() {
                    0
                } else {
                    tree.values(first).len().max(2) + 3 * usize::from(count > 1)
                };
                template.inner.push(list);
            } else {
                let is_value = !matches!(node.op, Op::Literal(_) | Op::Place(_));
                (is_value && template.parameters.len() < MOST_PARAMETERS).then_some(())?;
                template.parameters.push(list);
            }
        }
        // A parameter is evaluated before the call, so it cannot depend on a loop within.
        let has_series = template.inner.iter().any(|it| tree[it[0]].op == Op::Series);
        let is_closed =
            !has_series || template.parameters.iter().flatten().all(|&it| !tree[it].is_counted);
        let is_ready = template.pin.iter().all(|pins| {
            pins.iter().zip(instances).all(|(&pin, &it)| {
                matches!(tree[pin].op, Op::Parameter(..)) || tree[pin].anchor == tree[it].anchor
            })
        });
        let (count, parameters) = (instances.len(), template.parameters.len());
        let cost = 3 + 2 * parameters + count * (1 + parameters) + LEAST_GAIN;
        let is_substantial = size >= LEAST_SIZE_FOR_PARAMETER * (parameters + 1);
        (is_closed && is_ready && is_substantial && size * (count - 1) >= cost).then_some(template)
    }
}

impl Template {
    /// Adds the function, and gives the operation and the operands of each instance's call.
    fn define(mut self, shader: &mut Shader) -> Vec<(Op, Ids)> {
        let (routine, tree) = (shader.routines.len() as u32, &mut shader.tree);
        self.parameters.reverse();
        let lists = || self.parameters.iter().chain(&self.pin);
        let mut images = HashMap::<Ids, Id>::new();
        let mut parameters = Vec::new();
        for (list, position) in lists().zip(0..) {
            let parameter = tree.intern(Op::Parameter(routine, position), tree[list[0]].ty, &[]);
            parameters.extend((tree[parameter].ty != Ty::VOID).then_some(parameter));
            images.insert(list.clone(), parameter);
        }
        let count = self.inner[0].len();
        images.extend(self.globals.iter().map(|&it| (Ids::from_elem(it, count), it)));
        let mut result = Id::default();
        for list in self.inner.iter().rev() {
            let operand =
                |at: usize| images[&list.iter().map(|&it| tree.operands(it)[at]).collect::<Ids>()];
            let operands: Ids = (0..tree.operands(list[0]).len()).map(operand).collect();
            result = tree.remake(list[0], &operands);
            images.insert(list.clone(), result);
        }
        let body = vec![Statement::Return(Some(result))];
        shader.routines.push(Routine {
            name: String::new(),
            parameters,
            result: shader.tree[result].ty,
            body,
        });
        (0..count)
            .map(|instance| (Op::Call(routine), lists().map(|it| it[instance]).collect()))
            .collect()
    }
}

fn substitute(shader: &mut Shader, calls: &HashMap<Id, (Op, Ids)>) {
    let uses = shader.uses();
    let mut images = shader.tree.table(Id::default());
    for id in shader.tree.ids().filter(|&id| uses[id] > 0) {
        let tree = &mut shader.tree;
        let call = calls.get(&id);
        let operands: Ids =
            call.map_or(tree.operands(id), |it| &it.1).iter().map(|&it| images[it]).collect();
        images[id] = match call {
            Some(&(op, _)) => tree.intern(op, tree[id].ty, &operands),
            None => tree.remake(id, &operands),
        };
    }
    shader.map_roots(|root| images[root]);
}
