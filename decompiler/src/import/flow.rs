//! Control flow. Phis become variables, but an `if` that only computes becomes a choice of values,
//! so that the rules can see through it. The printer makes an `if` of it again.

use heaviside_ir::{self as ir, Behaviour, Inst, Value};

use super::{Importer, type_of};
use crate::input::is_shared_guard;
use crate::tree::{Id, Kind, Op, Relation, Sign, Statement, Variable};

/// An `if` with more results than a vector has would fall apart into several.
const MOST_CHOICE_RESULTS: usize = 4;

/// How many of the conditions around a value are taken into account.
const NEAR_CONDITIONS: usize = 4;

/// A construct that has begun.
pub(super) struct Open {
    marker: Value,
    form: Form,
    /// The condition of an `if`, and whether the arm in hand is the second.
    test: Option<(Id, bool)>,
    /// The edges so far that reach its end.
    exits: usize,
    /// The edges so far that reach a loop's header.
    entries: usize,
}

#[derive(Clone, Copy)]
enum Form {
    Statement,
    /// An `if` whose variables already have the values of its second arm.
    OneArm,
    Choice,
    /// Its condition is a constant, so only one arm is kept.
    Decided {
        selector: u32,
        /// Where the arm in hand starts in the body, if it is not that one.
        dead_from: Option<usize>,
        has_passed_live_arm: bool,
        live_exit: Option<usize>,
    },
}

/// What the phis of the construct that has just closed stand for.
#[derive(Clone, Copy)]
pub(super) enum Results {
    Variables,
    Choice,
    /// The values on this edge.
    Edge(Option<usize>),
}

impl Importer<'_> {
    /// For each `If` and each `Else`, whether its arms, or its arm, only compute.
    pub(super) fn find_choices(&self) -> Vec<bool> {
        let mut computes = vec![false; self.function.insts.len()];
        let mut last_obstacle = Value::NONE;
        for (value, inst) in self.function.iter() {
            match inst.op {
                ir::Op::EndIf => {
                    let marker = inst.opening_marker();
                    let second = self.function[marker].else_marker();
                    computes[second.index()] = last_obstacle < second;
                    computes[marker.index()] = last_obstacle < marker
                        && self.function.phis(value).count() <= MOST_CHOICE_RESULTS;
                    if !computes[marker.index()] {
                        last_obstacle = value;
                    }
                }
                ir::Op::If | ir::Op::Else | ir::Op::Phi => {}
                _ if self.is_movable(inst) => {}
                _ => last_obstacle = value,
            }
        }
        computes
    }

    fn variable(&mut self, marker: Value, phi: Value) -> Id {
        let variable = Variable { epoch: self.base + marker.0, number: self.base + phi.0 };
        let ty = type_of(self.function[phi].ty);
        self.tree().intern(Op::Variable(variable), ty, &[])
    }

    /// Gives the phis of a marker their values on one edge.
    fn copies(&mut self, marker: Value, edge: usize) -> Statement {
        let function = self.function;
        let copy = |(phi, inst): (Value, &Inst)| {
            [
                self.variable(marker, phi),
                self.read(function.list(inst)[edge], type_of(inst.ty).kind),
            ]
        };
        Statement::Assign(function.phis(marker).map(copy).collect())
    }

    fn falls_through(&self) -> bool {
        let mut before = self.function.insts[..self.at.index()].iter().rev();
        let last = before.find(|inst| !matches!(inst.op.behaviour(), Behaviour::Constant));
        last.is_none_or(|inst| inst.op.behaviour() != Behaviour::Terminator)
    }

    fn begin(&mut self, form: Form) {
        self.open.push(Open { marker: self.at, form, test: None, exits: 0, entries: 1 });
    }

    fn decided(&self, condition: Id) -> Option<Form> {
        let selector = self.shader.tree.bits(condition)? as u32;
        Some(Form::Decided {
            selector,
            dead_from: None,
            has_passed_live_arm: false,
            live_exit: None,
        })
    }

    /// Starts an arm of the innermost construct, which is the one that runs if `is_taken` says so.
    fn begin_arm(&mut self, opening: Option<Statement>, is_taken: impl Fn(u32) -> bool) {
        match &mut self.open.last_mut().expect("an arm is in a construct").form {
            Form::Decided { selector, dead_from, has_passed_live_arm, .. } => {
                let is_live = !*has_passed_live_arm && is_taken(*selector);
                *has_passed_live_arm |= is_live;
                *dead_from = (!is_live).then_some(self.body.len());
            }
            Form::Statement => opening.into_iter().for_each(|it| self.push(it)),
            Form::OneArm | Form::Choice => {}
        }
    }

    fn end_arm(&mut self, is_last: bool) {
        let falls_through = self.falls_through();
        let open = self.open.last_mut().expect("an arm is in a construct");
        let (end, edge) = (self.function[open.marker].end_marker(), open.exits);
        open.exits += usize::from(falls_through);
        match &mut open.form {
            Form::Decided { dead_from: Some(start), .. } => {
                self.body.truncate(*start);
                self.start_epoch();
            }
            Form::Decided { live_exit, .. } => *live_exit = falls_through.then_some(edge),
            Form::Choice => {}
            Form::OneArm if is_last => {}
            Form::OneArm | Form::Statement if falls_through => {
                let copies = self.copies(end, edge);
                self.body.push(copies);
            }
            Form::OneArm | Form::Statement => {}
        }
    }

    fn guards_shared_memory(&self, condition: Id) -> bool {
        let tree = &self.shader.tree;
        matches!(
            tree[condition].op,
            Op::Compare(Relation::Less | Relation::LessEqual, Sign::Unsigned)
        ) && tree.bits(tree.operands(condition)[1]).is_some_and(|it| is_shared_guard(it as u32))
            && self.context.program.used_buffers().any(|(_, it)| it.space == ir::Space::Shared)
    }

    fn begin_if(&mut self, inst: &Inst, computes: &[bool]) {
        let mut condition = self.read(inst.operand(0), Kind::Bool);
        if self.guards_shared_memory(condition) {
            condition = self.tree().constant(Kind::Bool, 1);
        }
        if let Some(form) = self.decided(condition) {
            self.begin(form);
            return self.begin_arm(None, |selector| selector != 0);
        } else if computes[self.at.index()] {
            self.begin(Form::Choice);
            return self.assume(condition);
        }
        let end = inst.end_marker();
        let mut phis = self.function.phis(end).map(|(_, phi)| self.function.list(phi));
        let is_one_arm = computes[inst.else_marker().index()]
            && phis.all(|edges| {
                edges.len() == 2
                    && (edges[1] < self.at || self.function.constant(edges[1]).is_some())
            });
        if is_one_arm {
            let function = self.function;
            for (phi, inst) in function.phis(end) {
                let (value, kind) = (function.list(inst)[1], type_of(inst.ty).kind);
                let value = match function.constant(value) {
                    Some(bits) => self.tree().constant(kind, bits.into()),
                    None => self.read(value, kind),
                };
                let copy = [self.variable(end, phi), value];
                match self.body.last_mut() {
                    Some(Statement::Assign(copies)) => copies.push(copy),
                    _ => self.body.push(Statement::Assign(vec![copy])),
                }
            }
        }
        self.begin(if is_one_arm { Form::OneArm } else { Form::Statement });
        self.assume(condition);
        self.push(Statement::If(condition));
    }

    fn assume(&mut self, condition: Id) {
        let negated = self.shader.tree.inside(condition, Op::Not);
        let open = self.open.last_mut().expect("an `if` has begun");
        open.test = Some((negated.unwrap_or(condition), negated.is_some()));
    }

    /// A value as it is in the present arm. Predicated code tests one condition many times over, and
    /// each time passes on what its registers held before, which the next such arm cannot see.
    pub(super) fn under_conditions(&mut self, mut id: Id) -> Id {
        let tree = &mut self.shader.tree;
        for (test, fails) in self.open.iter().rev().take(NEAR_CONDITIONS).filter_map(|it| it.test) {
            let outcome = match (tree[id].op, tree.operands(id)) {
                _ if id == test => return tree.constant(Kind::Bool, (!fails).into()),
                (Op::Select, &[condition, then, otherwise]) => {
                    Some((condition, [Some(then), Some(otherwise)]))
                }
                (Op::Variable(_), _) => self.outcomes.get(&id).copied(),
                _ => None,
            };
            id = outcome
                .filter(|it| it.0 == test)
                .and_then(|it| it.1[usize::from(fails)])
                .unwrap_or(id);
        }
        id
    }

    fn note_outcomes(&mut self, variable: Id, phi: &Inst) {
        let (marker, kind) = (phi.opening_marker(), type_of(phi.ty).kind);
        let (ir::Op::If, &[then, otherwise]) = (self.function[marker].op, self.function.list(phi))
        else {
            return;
        };
        let condition = self.read(self.function[marker].operand(0), Kind::Bool);
        let mut values = [then, otherwise].map(|it| {
            Some(self.read(it, kind))
                .filter(|&it| self.shader.tree[it].anchor < self.base + marker.0)
        });
        let negated = self.shader.tree.inside(condition, Op::Not).inspect(|_| values.reverse());
        self.outcomes.insert(variable, (negated.unwrap_or(condition), values));
    }

    fn end(&mut self) {
        self.results = match self.open.pop().expect("the markers are balanced").form {
            Form::Choice => Results::Choice,
            Form::Decided { live_exit, .. } => Results::Edge(live_exit),
            Form::Statement | Form::OneArm => {
                self.push(Statement::End);
                Results::Variables
            }
        };
    }

    fn phi(&mut self, inst: &Inst) -> Id {
        let (function, ty) = (self.function, type_of(inst.ty));
        match self.results {
            Results::Variables => {
                let variable = self.variable(Value(self.epoch - self.base), self.at);
                self.note_outcomes(variable, inst);
                variable
            }
            Results::Edge(Some(edge)) => self.read(function.list(inst)[edge], ty.kind),
            Results::Edge(None) => {
                let zero = self.tree().constant(ty.kind, 0);
                self.tree().splat(zero, ty.width())
            }
            Results::Choice => {
                let condition = self.read(function[inst.opening_marker()].operand(0), Kind::Bool);
                let [then, otherwise] =
                    [0, 1].map(|edge| self.read(function.list(inst)[edge], ty.kind));
                self.tree().select(condition, then, otherwise)
            }
        }
    }

    fn jump(&mut self, is_break: bool) {
        let open = &mut self.open[*self.loops.last().expect("a jump is in a loop")];
        let (marker, edges, jump) = match is_break {
            true => (self.function[open.marker].end_marker(), &mut open.exits, Statement::Break),
            false => (open.marker, &mut open.entries, Statement::Continue),
        };
        let edge = std::mem::replace(edges, *edges + 1);
        let copies = self.copies(marker, edge);
        self.body.extend([copies, jump]);
    }

    pub(super) fn flow(&mut self, inst: &Inst, computes: &[bool]) -> Option<Id> {
        use ir::Op::*;
        match inst.op {
            Phi => return Some(self.phi(inst)),
            If => self.begin_if(inst, computes),
            Else => {
                self.end_arm(false);
                if let Some(Open { test: Some((_, fails)), .. }) = self.open.last_mut() {
                    *fails = !*fails;
                }
                self.begin_arm(Some(Statement::Else), |_| true);
            }
            Switch => {
                let selector = self.read(inst.operand(0), Kind::Int);
                let decided = self.decided(selector);
                self.body.extend(decided.is_none().then_some(Statement::Switch(selector)));
                self.begin(decided.unwrap_or(Form::Statement));
                self.is_before_cases = true;
            }
            Case => {
                if !std::mem::take(&mut self.is_before_cases) {
                    self.end_arm(false);
                }
                let labels =
                    self.function.list(inst).iter().filter_map(|&it| self.function.constant(it));
                let labels: Vec<u32> = labels.collect();
                let opening = Statement::Case(labels.clone());
                self.begin_arm(Some(opening), |selector| {
                    labels.is_empty() || labels.contains(&selector)
                });
            }
            EndIf | EndSwitch => {
                self.end_arm(true);
                self.end();
            }
            Loop => {
                let copies = self.copies(self.at, 0);
                self.body.push(copies);
                self.loops.push(self.open.len());
                self.begin(Form::Statement);
                self.push(Statement::Loop);
                self.results = Results::Variables;
            }
            EndLoop => {
                self.loops.pop();
                self.end();
            }
            Break | Continue => self.jump(inst.op == Break),
            Return => {
                let result = self.optional(inst.operand(0), type_of(self.function.result).kind);
                self.body.push(Statement::Return(result));
            }
            Kill => self.body.push(Statement::Discard),
            _ => {}
        }
        None
    }
}
