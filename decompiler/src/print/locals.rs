//! Writes the nodes that have names, and assignments to variables.

use std::fmt::Write;

use super::Printer;
use super::expression::Site;
use super::schedule::Place;
use super::signs::Subject;
use super::spelling::type_name;
use crate::tree::{Function, Id, Ids, Kind, Op, Sign};

/// A value of this many words may be computed before an `if` that replaces it.
const SHORT: u32 = 4;

impl Printer<'_> {
    /// The variable whose name another has.
    pub(super) fn storage(&self, id: Id) -> Id {
        self.shared_storage.get(&id).copied().unwrap_or(id)
    }

    pub(super) fn is_named(&self, id: Id) -> bool {
        self.schedule.plans[id].is_named
    }

    pub(super) fn name(&mut self, id: Id) {
        self.text.push_str(&self.names[&self.shared_storage.get(&id).copied().unwrap_or(id)]);
    }

    /// What a node holds, as far as its operation shows.
    fn stem(&self, id: Id) -> String {
        use Function::*;
        let (tree, node) = (self.tree, self.tree[id]);
        let resource = tree.operands(id).first().filter(|&&it| tree[it].ty.kind == Kind::Opaque);
        if let Some(global) = resource.and_then(|&it| self.shader.global_of(it)) {
            let is_size = matches!(node.op, Op::Function(TextureSize | ImageSize));
            return format!("{}_{}", global.name, if is_size { "size" } else { "texel" });
        }
        let stem = match node.op {
            Op::Function(Normalize | Reflect) => "dir",
            Op::Function(Length | Distance) => "dist",
            Op::Function(Dot) if tree.operands(id)[0] == tree.operands(id)[1] => "length_sq",
            Op::Function(Dot)
                if tree.operands(id).iter().all(|&it| tree[it].op == Normalize.into()) =>
            {
                "cosine"
            }
            Op::Function(Floor) => "whole",
            Op::Function(Fract) => "fraction",
            Op::Function(Clamp | SClamp | UClamp) => "clamped",
            Op::Function(Mix) => "blend",
            Op::Function(Smoothstep) => "ramp",
            Op::Transform => "transformed",
            Op::Series => "sum",
            Op::Read(_) => "item",
            _ if self.coordinates.contains(&id) => {
                if node.ty.kind == Kind::Float {
                    "uv"
                } else {
                    "coord"
                }
            }
            _ if node.ty.columns > 1 => "matrix",
            _ if node.ty.kind == Kind::Bool => "test",
            Op::Variable(_) => "var",
            _ => "t",
        };
        stem.to_owned()
    }

    /// Writes a type and a new name.
    pub(super) fn declare(&mut self, id: Id, stem: Option<&str>) {
        let (ty, name) = (
            self.tree[id].ty,
            match stem {
                Some(stem) => self.namer.fresh(stem),
                None => match self.stem(id).as_str() {
                    stem @ ("t" | "var") => self.namer.numbered(stem),
                    stem => self.namer.fresh(stem),
                },
            },
        );
        let is_chosen = matches!(self.tree[id].op, Op::Variable(_) | Op::Parameter(..));
        let sign = if is_chosen { self.signs.of(Subject::Node(id)) } else { self.sign(id) };
        type_name(&mut self.text, ty, sign);
        self.text.extend([" ", &name]);
        self.names.insert(id, name);
    }

    pub(super) fn counter_name(&self) -> &'static str {
        ["i", "j", "k"][self.loop_depth.min(2)]
    }

    pub(super) fn named_nodes(&mut self, place: Place) {
        for at in 0..self.schedule.named_at(place).len() {
            let id = self.schedule.named_at(place)[at];
            self.start_line();
            self.declare(id, None);
            if self.tree[id].op == Op::Series {
                self.series(id);
            } else if self.schedule.plans[id].is_branching {
                self.branches(id);
            } else {
                self.push(" = ");
                self.expression(id, Site::signed(self.sign(id)));
                self.push(";\n");
            }
        }
    }

    fn initialize(&mut self, id: Id, value: Id) {
        self.push(" = ");
        self.value(value, Site::signed(self.sign(id)));
        self.push(";\n");
    }

    fn series(&mut self, id: Id) {
        let &[start, counter, term] = self.tree.values(id) else {
            unreachable!("a series has three operands")
        };
        let Op::Counter { count, .. } = self.tree[counter].op else {
            unreachable!("the second is its counter")
        };
        self.initialize(id, start);
        self.start_line();
        self.push("for (");
        self.declare(counter, Some(self.counter_name()));
        let name = self.names[&counter].clone();
        _ = write!(self.text, " = 0; {name} < {count}; {name}++)");
        self.open_block();
        self.named_nodes(self.schedule.inside(id, 0));
        self.start_line();
        self.name(id);
        self.push(if self.is_subtracted(term) { " -= " } else { " += " });
        self.magnitude(term, Site { takes_scalar: true, ..Site::signed(self.sign(id)) });
        self.push(";\n");
        self.close_block();
        self.push("\n");
        self.namer.release(&name);
    }

    /// Writes a choice as an `if`, after the declaration of its name.
    fn branches(&mut self, id: Id) {
        let operands = self.tree.operands(id);
        let is_short = |arm: u32| {
            let plan = self.schedule.plans[operands[arm as usize + 1]];
            self.schedule.named_at(self.schedule.inside(id, arm)).is_empty()
                && (plan.is_named || plan.length <= SHORT)
        };
        let default = [1, 0].into_iter().find(|&arm| is_short(arm));
        match default {
            Some(arm) => self.initialize(id, operands[arm as usize + 1]),
            None => self.push(";\n"),
        }
        self.start_line();
        self.push("if (");
        if default == Some(0) {
            self.negation(operands[0], Site::ANY)
        } else {
            self.value(operands[0], Site::ANY)
        }
        self.push(")");
        for arm in (0..2).filter(|&arm| Some(arm) != default) {
            self.push(if arm == 1 && default.is_none() { " else" } else { "" });
            self.open_block();
            self.named_nodes(self.schedule.inside(id, arm));
            self.start_line();
            self.name(id);
            self.initialize(id, operands[arm as usize + 1]);
            self.close_block();
        }
        self.push("\n");
    }

    /// Writes one assignment, without its semicolon. The first to a variable declares it.
    pub(super) fn copy(&mut self, [variable, value]: [Id; 2], stem: Option<&str>) {
        let (tree, variable) = (self.tree, self.storage(variable));
        let sign = self.signs.of(Subject::Node(variable));
        if !self.names.contains_key(&variable) {
            self.declare(variable, stem);
            self.push(" = ");
            return self.value(value, Site::signed(sign));
        }
        self.name(variable);
        let mut parts = tree.copy_operands(value);
        let is_same_sign = !tree[value].ty.kind.is_integer() || self.sign(value) == sign;
        let own = parts
            .iter()
            .position(|&it| self.storage(it) == variable)
            .filter(|_| !self.is_named(value) && is_same_sign);
        own.into_iter().for_each(|at| _ = parts.remove(at));
        match (own.map(|_| tree[value].op), &parts[..]) {
            (Some(Op::Add), &[step]) if matches!(tree.as_int(step), Some(1 | -1)) => {
                self.push(if tree.is_negative(step) { "--" } else { "++" });
            }
            (Some(Op::Add), &[term]) if self.is_subtracted(term) => {
                self.push(" -= ");
                self.magnitude(term, Site { takes_scalar: true, ..Site::signed(sign) });
            }
            (Some(Op::Add), terms) => {
                self.push(" += ");
                self.terms(value, terms, true);
            }
            (Some(Op::Mul), factors) => {
                self.push(" *= ");
                self.factors(value, factors, true);
            }
            _ => {
                self.push(" = ");
                self.value(value, Site::signed(sign));
            }
        }
    }

    /// The variables that the text of a node names.
    fn variables_in(&self, id: Id, found: &mut Ids) {
        match self.tree[id].op {
            _ if self.is_named(id) => {}
            Op::Variable(_) => found.push(self.storage(id)),
            _ => self.tree.values(id).iter().for_each(|&it| self.variables_in(it, found)),
        }
    }

    /// Writes assignments that happen at once, each after all that read its variable.
    pub(super) fn copies(&mut self, copies: &[[Id; 2]]) {
        let mut readers = hashbrown::HashMap::<Id, usize>::new();
        let mut pending: Vec<([Id; 2], Ids)> = Vec::new();
        for &copy in copies {
            let mut read = Ids::new();
            self.variables_in(copy[1], &mut read);
            read.retain(|it| *it != self.storage(copy[0]));
            read.iter().for_each(|&it| *readers.entry(it).or_default() += 1);
            pending.push((copy, read));
        }
        let mut delayed = Vec::new();
        while !pending.is_empty() {
            let free = pending
                .iter()
                .position(|it| readers.get(&self.storage(it.0[0])).is_none_or(|&it| it == 0));
            let ([variable, value], read) = pending.remove(free.unwrap_or(0));
            read.iter()
                .for_each(|it| readers.get_mut(it).into_iter().for_each(|count| *count -= 1));
            self.start_line();
            if free.is_some() {
                self.copy([variable, value], None);
            } else {
                // They read each other, so this one waits under another name.
                let (name, sign) = (
                    self.namer.numbered("next"),
                    self.signs.of(Subject::Node(self.storage(variable))),
                );
                type_name(&mut self.text, self.tree[variable].ty, sign);
                self.text.extend([" ", &name, " = "]);
                self.value(
                    value,
                    Site::signed(if self.tree[variable].ty.kind.is_integer() {
                        sign
                    } else {
                        Sign::Either
                    }),
                );
                delayed.push((variable, name));
            }
            self.push(";\n");
        }
        for (variable, name) in delayed {
            self.start_line();
            self.name(variable);
            self.text.extend([" = ", &name, ";\n"]);
        }
    }
}
