//! Writes the statements of a routine.

use std::fmt::Write;

use hashbrown::HashMap;

use super::Printer;
use super::expression::Site;
use super::signs::Subject;
use super::spelling::{number, type_name};
use crate::tree::{Id, Kind, Op, Shader, Statement};

/// For some variables, another whose name they can have. What a loop leaves behind has the name that
/// it had in the loop, and a result that an arm only passes on has the name that it gets outside.
pub(super) fn shared_storage(shader: &Shader) -> HashMap<Id, Id> {
    let (mut shared, mut owners) = (HashMap::new(), hashbrown::HashSet::new());
    let mut passed_on = Vec::new();
    for body in shader.routines.iter().map(|it| &it.body) {
        // For each open construct, its first epoch and that of the innermost loop's variables.
        let mut open = Vec::<(u32, Option<u32>)>::new();
        for (position, (statement, next)) in body.iter().zip(&body[1.min(body.len())..]).enumerate()
        {
            match (statement, next) {
                (Statement::Loop, &Statement::Epoch(epoch)) => open.push((epoch, Some(epoch))),
                (Statement::End, _) => _ = open.pop(),
                (Statement::Assign(copies), Statement::Break) => {
                    for &[variable, value] in copies {
                        let is_own = matches!(shader.tree[value].op, Op::Variable(it) if open.last().is_some_and(|open| open.1 == Some(it.epoch)));
                        if is_own && !shared.contains_key(&variable) && owners.insert(value) {
                            shared.insert(variable, value);
                        }
                    }
                }
                (
                    Statement::Assign(copies),
                    Statement::Else | Statement::Case(_) | Statement::End,
                ) => {
                    for &[variable, value] in copies {
                        let is_inner = matches!(shader.tree[value].op, Op::Variable(it) if open.last().is_some_and(|open| it.epoch > open.0));
                        if is_inner && !shared.contains_key(&value) {
                            shared.insert(value, variable);
                            passed_on.push(value);
                        }
                    }
                }
                _ if statement.opens() => {
                    let first = body[position..].iter().find_map(|it| {
                        if let Statement::Epoch(epoch) = it { Some(*epoch) } else { None }
                    });
                    open.push((first.unwrap_or(u32::MAX), open.last().and_then(|it| it.1)));
                }
                _ => {}
            }
        }
    }
    for inner in passed_on.into_iter().rev() {
        if let Some(&outermost) = shared.get(&shared[&inner]) {
            shared.insert(inner, outermost);
        }
    }
    shared
}

/// The position from which a routine does nothing but end.
fn idle_from(body: &[Statement]) -> usize {
    let (mut open, mut start) = (Vec::new(), 0);
    for (position, statement) in body.iter().enumerate() {
        open.extend(statement.opens().then_some(matches!(statement, Statement::If(_))));
        let is_idle = match statement {
            Statement::End => open.pop() == Some(true),
            Statement::Assign(copies) => copies.is_empty(),
            _ => {
                matches!(statement, Statement::Epoch(_) | Statement::Else | Statement::Return(None))
            }
        };
        start = if is_idle { start } else { position + 1 };
    }
    start
}

/// A routine's statements without those that would be written as nothing.
struct Lines<'a> {
    body: &'a [Statement],
    /// Positions in the body.
    shown: Vec<usize>,
    /// For each line that opens a construct, the line that closes it.
    ends: HashMap<usize, usize>,
    /// For each line that opens a loop, how many lines start its next turn.
    continues: HashMap<usize, usize>,
    /// The variables that get their values on the ways to the start of each epoch.
    variables: HashMap<u32, Vec<Id>>,
}

impl<'a> Lines<'a> {
    fn get(&self, line: usize) -> Option<&'a Statement> {
        self.shown.get(line).map(|&position| &self.body[position])
    }
}

/// A construct that is being written.
struct Open {
    is_loop: bool,
    /// For a `switch`, its selector and whether a case has begun.
    switch: Option<(Id, bool)>,
    /// The variable that a `for` counts in.
    counter: Option<Id>,
}

impl Printer<'_> {
    fn real_copies(&self, copies: &[[Id; 2]]) -> Vec<[Id; 2]> {
        copies.iter().copied().filter(|it| self.storage(it[0]) != self.storage(it[1])).collect()
    }

    fn has_names(&self, position: usize) -> bool {
        !self.schedule.named_at(self.schedule.places[position]).is_empty()
    }

    fn lines<'b>(&self, body: &'b [Statement]) -> Lines<'b> {
        let mut lines = Lines {
            body,
            shown: Vec::new(),
            ends: HashMap::new(),
            continues: HashMap::new(),
            variables: HashMap::new(),
        };
        let idle_from = idle_from(body);
        let (mut open, mut loops, mut seen) = (Vec::new(), Vec::new(), hashbrown::HashSet::new());
        for (position, statement) in body.iter().enumerate() {
            let line = lines.shown.len();
            let is_empty = match statement {
                Statement::Assign(copies) => {
                    for &[variable, _] in copies.iter().filter(|it| seen.insert(it[0])) {
                        lines
                            .variables
                            .entry(self.tree[variable].anchor)
                            .or_default()
                            .push(variable);
                    }
                    self.real_copies(copies).is_empty()
                }
                Statement::Return(None) => position >= idle_from,
                statement => matches!(statement, Statement::Epoch(_)),
            };
            match statement {
                _ if is_empty && !self.has_names(position) => continue,
                Statement::End => {
                    if lines.get(line - 1) == Some(&Statement::Else) && !self.has_names(position) {
                        lines.shown.pop();
                    }
                    let opening = open.pop().expect("the markers are balanced");
                    loops.pop_if(|it| *it == opening);
                    lines.ends.insert(opening, lines.shown.len());
                }
                Statement::Continue => {
                    *lines.continues.entry(loops[loops.len() - 1]).or_default() += 1
                }
                _ if statement.opens() => {
                    open.push(line);
                    loops.extend((*statement == Statement::Loop).then_some(line));
                }
                _ => {}
            }
            lines.shown.push(position);
        }
        lines
    }

    pub(super) fn routine(&mut self, number: usize) {
        let routine = &self.shader.routines[number];
        self.schedule.plan(self.shader, &routine.body);
        self.push("\n");
        let result = self.signs.of(Subject::Result(number as u32));
        type_name(&mut self.text, routine.result, result);
        self.text.extend([" ", &routine.name, "("]);
        for (&parameter, position) in routine.parameters.iter().zip(0..) {
            self.push(if position > 0 { ", " } else { "" });
            self.declare(parameter, Some(&char::from(b'a' + position % 8).to_string()));
        }
        self.push(")");
        self.open_block();
        let (lines, mut open, mut line) = (self.lines(&routine.body), Vec::new(), 0);
        while let Some(statement) = lines.get(line) {
            self.named_nodes(self.schedule.places[lines.shown[line]]);
            line += match *statement {
                Statement::Return(Some(value)) => {
                    self.start_line();
                    self.push("return ");
                    self.value(value, Site::signed(result));
                    self.push(";\n");
                    1
                }
                _ => self.statement(&lines, line, &mut open),
            };
        }
        self.close_block();
        self.push("\n");
    }

    fn line(&mut self, text: &str) {
        self.start_line();
        self.text.extend([text, "\n"]);
    }

    /// Declares the variables that a construct leaves behind.
    fn declare_results(&mut self, lines: &Lines<'_>, opening: usize) {
        let Some(Statement::Epoch(epoch)) = lines.body.get(lines.shown[lines.ends[&opening]] + 1)
        else {
            return;
        };
        for &variable in lines.variables.get(epoch).into_iter().flatten() {
            if !self.names.contains_key(&variable) && self.storage(variable) == variable {
                self.start_line();
                self.declare(variable, None);
                self.push(";\n");
            }
        }
    }

    /// Writes the statement on a line, and says how many lines that has taken.
    fn statement(&mut self, lines: &Lines<'_>, line: usize, open: &mut Vec<Open>) -> usize {
        let (next, last) = (lines.get(line + 1), line.checked_sub(1).and_then(|it| lines.get(it)));
        match lines.get(line).expect("the line exists") {
            Statement::Assign(copies) if next == Some(&Statement::Loop) => {
                self.named_nodes(self.schedule.places[lines.shown[line + 1]]);
                return 1 + self.begin_loop(lines, line + 1, self.real_copies(copies), open);
            }
            Statement::Loop => return self.begin_loop(lines, line, Vec::new(), open),
            Statement::Assign(copies) => {
                let counter = open
                    .last()
                    .and_then(|it| it.counter)
                    .filter(|_| next == Some(&Statement::Continue));
                let mut copies = self.real_copies(copies);
                copies.retain(|it| Some(it[0]) != counter);
                self.copies(&copies);
            }
            &Statement::Store([place, value]) => {
                self.start_line();
                self.value(place, Site::ANY);
                self.push(" = ");
                self.value(value, Site::signed(self.sign(place)));
                self.push(";\n");
            }
            &Statement::Do(id) if !self.is_named(id) => {
                self.start_line();
                self.value(id, Site::ANY);
                self.push(";\n");
            }
            &Statement::If(condition) => {
                let is_inverted =
                    next == Some(&Statement::Else) && !self.has_names(lines.shown[line + 1]);
                self.declare_results(lines, line);
                self.start_line();
                self.push("if (");
                if is_inverted {
                    self.negation(condition, Site::ANY)
                } else {
                    self.value(condition, Site::ANY)
                }
                self.push(")");
                self.open_block();
                open.push(Open { is_loop: false, switch: None, counter: None });
                return 1 + usize::from(is_inverted);
            }
            Statement::Else => {
                self.close_block();
                self.push(" else");
                self.open_block();
            }
            &Statement::Switch(selector) => {
                self.declare_results(lines, line);
                self.start_line();
                self.push("switch (");
                self.value(selector, Site::ANY);
                self.push(")");
                self.open_block();
                open.push(Open { is_loop: false, switch: Some((selector, false)), counter: None });
            }
            Statement::Case(labels) => {
                let switch = open
                    .last_mut()
                    .and_then(|it| it.switch.as_mut())
                    .expect("a case is in a switch");
                if std::mem::replace(&mut switch.1, true) {
                    self.end_case(last);
                }
                self.start_line();
                for (position, &label) in labels.iter().enumerate() {
                    self.push(if position > 0 { " case " } else { "case " });
                    let sign = self.sign(switch.0);
                    number(&mut self.text, Kind::Int, label.into(), sign);
                    self.push(":");
                }
                self.push(if labels.is_empty() { "default:" } else { "" });
                self.open_block();
            }
            Statement::End => {
                let closed = open.pop().expect("the markers are balanced");
                if closed.switch.is_some() {
                    self.end_case(last);
                }
                self.loop_depth -= usize::from(closed.is_loop);
                closed.counter.into_iter().for_each(|it| self.namer.release(&self.names[&it]));
                self.close_block();
                self.push("\n");
            }
            Statement::Continue
                if next == Some(&Statement::End) && open.last().is_some_and(|it| it.is_loop) => {}
            Statement::Continue => self.line("continue;"),
            Statement::Break => self.line("break;"),
            Statement::Discard => self.line("discard;"),
            Statement::Return(_) => self.line("return;"),
            Statement::Epoch(_) | Statement::Do(_) => {}
        }
        1
    }

    fn end_case(&mut self, last: Option<&Statement>) {
        if !last.is_some_and(Statement::leaves) {
            self.line("break;");
        }
        self.close_block();
        self.push("\n");
    }

    /// The last assignment of a loop, if it steps a variable that ends with the loop by a constant.
    fn step(&self, lines: &Lines<'_>, line: usize, starts: &[[Id; 2]]) -> Option<[Id; 2]> {
        let end = lines.ends[&line];
        let (Some(Statement::Assign(copies)), Some(Statement::Continue), Some(1)) =
            (lines.get(end - 2), lines.get(end - 1), lines.continues.get(&line))
        else {
            return None;
        };
        copies.iter().copied().find(|&[variable, value]| {
            matches!(self.tree.values(value), &[own, step] if own == variable && self.tree.is_constant(step))
                && self.tree[variable].ty == crate::tree::Ty::INT
                && !self.is_named(value)
                && starts.iter().any(|it| it[0] == variable)
                && !self.outliving.contains(&variable)
        })
    }

    /// Writes the head of a loop, and says how many lines that has taken.
    fn begin_loop(
        &mut self,
        lines: &Lines<'_>,
        line: usize,
        mut starts: Vec<[Id; 2]>,
        open: &mut Vec<Open>,
    ) -> usize {
        let step = self.step(lines, line, &starts);
        let start = step
            .and_then(|step| starts.iter().position(|it| it[0] == step[0]))
            .map(|at| starts.remove(at));
        self.copies(&starts);
        self.declare_results(lines, line);
        let exit = match [1, 2, 3].map(|distance| lines.get(line + distance)) {
            [Some(&Statement::If(condition)), Some(Statement::Break), Some(Statement::End)] => {
                Some(condition)
            }
            _ => None,
        };
        let exit =
            exit.filter(|_| (1..=3).all(|distance| !self.has_names(lines.shown[line + distance])));
        self.start_line();
        self.push(if start.is_some() { "for (" } else { "while (" });
        if let Some(start) = start {
            self.copy(start, Some(self.counter_name()));
            self.push("; ");
        }
        match exit {
            Some(condition) => self.negation(condition, Site::ANY),
            None => self.push(if start.is_some() { "" } else { "true" }),
        }
        if let Some(step) = step {
            _ = write!(self.text, "; ");
            self.copy(step, None);
        }
        self.push(")");
        self.open_block();
        self.loop_depth += 1;
        open.push(Open { is_loop: true, switch: None, counter: step.map(|it| it[0]) });
        if exit.is_some() { 4 } else { 1 }
    }
}
