//! The copies that set phis on an edge. They happen at once, so their order is worked out.

use heaviside_ir::{Op, Value};

use super::Writer;
use crate::text::Word;

/// One phi that must be set.
#[derive(Clone, Copy, Debug)]
struct Copy {
    phi: Value,
    source: Value,
    /// Where [`Copies::reads`] lists the other copies whose variables the source reads.
    reads: (usize, usize),
    /// How many such reads of this copy's variable are still to be written.
    readers: u32,
    /// The temporary that holds the source, where a cycle had to be broken.
    saved: Option<Word<11>>,
    is_done: bool,
}

/// The buffers for ordering copies.
#[derive(Debug, Default)]
pub struct Copies {
    pending: Vec<Copy>,
    reads: Vec<usize>,
    ready: Vec<usize>,
    /// For each variable, the pending copy that sets it; stale entries are told by their phi.
    setters: Vec<usize>,
    /// For each phi, the edges whose copies are written elsewhere.
    moved: Vec<[Value; 2]>,
}

impl Copies {
    pub fn reset(&mut self) {
        self.moved.clear();
    }
}

impl Writer<'_> {
    /// The copies on the edge from `position` that do something.
    pub(super) fn needed_copies(&self, position: Value) -> impl Iterator<Item = (Value, Value)> {
        let copies = (0..self.plan.edge_length(position))
            .map(move |index| self.plan.copy(self.function, position, index));
        copies.filter(move |&(phi, source)| self.is_needed(position, phi, source))
    }

    pub(super) fn is_needed(&self, position: Value, phi: Value, source: Value) -> bool {
        self.function[source].op != Op::Undef
            && self.plan.variable_of(source) != self.plan.variable_of(phi)
            && self.copies.moved.get(phi.index()).is_none_or(|edges| !edges.contains(&position))
    }

    pub(super) fn has_copies(&self, position: Value) -> bool {
        self.needed_copies(position).next().is_some()
    }

    /// Leaves a phi out of the copies on the edge from `position`: the caller writes it elsewhere.
    pub(super) fn move_copy(&mut self, phi: Value, position: Value) {
        self.copies.moved.resize(self.function.insts.len(), [Value::NONE; 2]);
        let edges = &mut self.copies.moved[phi.index()];
        *edges = [position, edges[0]];
    }

    /// Writes the copies on the edge from `position`, each before any that overwrites what it reads.
    pub(super) fn copy_edge(&mut self, position: Value) {
        let mut copies = self.needed_copies(position);
        let (first, second) = (copies.next(), copies.next());
        drop(copies);
        let Some((phi, source)) = first else { return };
        if second.is_none() {
            return self.copy(phi, source, position);
        }
        self.list_copies(position);
        let Copies { pending, ready, .. } = &mut *self.copies;
        ready.extend((0..pending.len()).rev().filter(|&index| pending[index].readers == 0));
        for index in 0..self.copies.pending.len() {
            self.write_ready_copies(position);
            if !self.copies.pending[index].is_done {
                self.save_source(index, position);
            }
        }
        self.write_ready_copies(position);
    }

    fn list_copies(&mut self, position: Value) {
        let mut pending = std::mem::take(&mut self.copies.pending);
        pending.clear();
        pending.extend(self.needed_copies(position).map(|(phi, source)| Copy {
            phi,
            source,
            reads: (0, 0),
            readers: 0,
            saved: None,
            is_done: false,
        }));
        let (mut reads, mut setters) =
            (std::mem::take(&mut self.copies.reads), std::mem::take(&mut self.copies.setters));
        reads.clear();
        setters.resize(self.plan.variables.len(), 0);
        for (index, copy) in pending.iter().enumerate() {
            if let Some(variable) = self.plan.variable_of(copy.phi) {
                setters[variable] = index;
            }
        }
        for index in 0..pending.len() {
            let start = reads.len();
            self.for_each_named(pending[index].source, &mut |named| {
                let Some(variable) = self.plan.variable_of(named) else { return };
                let setter = setters[variable];
                if let Some(copy) = pending.get_mut(setter).filter(|_| setter != index)
                    && self.plan.variable_of(copy.phi) == Some(variable)
                {
                    copy.readers += 1;
                    reads.push(setter);
                }
            });
            pending[index].reads = (start, reads.len());
        }
        (self.copies.pending, self.copies.reads, self.copies.setters) = (pending, reads, setters);
    }

    /// Calls `visit` with each value that a value's text names by its variable.
    pub(super) fn for_each_named(&self, value: Value, visit: &mut impl FnMut(Value)) {
        if self.plan[value].has_variable() {
            return visit(value);
        }
        for operand in self.function.operands(&self.function[value]) {
            self.for_each_named(operand, visit);
        }
    }

    fn write_ready_copies(&mut self, position: Value) {
        while let Some(index) = self.copies.ready.pop() {
            let copy = self.copies.pending[index];
            self.copies.pending[index].is_done = true;
            if let Some(name) = copy.saved {
                self.indent();
                self.target(copy.phi);
                self.text.push(" = ").word(&name);
                self.end_line(";\n", position);
            } else {
                self.copy(copy.phi, copy.source, position);
                self.release(index);
            }
        }
    }

    /// Writes one copy. It is credited to the operation that nests in it, or else to `position`.
    pub(super) fn copy(&mut self, phi: Value, source: Value, position: Value) {
        let is_operation =
            self.function[source].op.inline_operands() != 0 && !self.plan[source].has_variable();
        self.indent();
        self.assignment(phi, source);
        self.end_line(";\n", if is_operation { source } else { position });
    }

    fn save_source(&mut self, index: usize, position: Value) {
        let copy = self.copies.pending[index];
        let (name, ty) = (self.plan.new_name(b't'), self.plan[copy.phi].ty);
        self.indent().word(ty.name()).byte(b' ').word(&name).push(" = ");
        self.argument(copy.source, ty);
        self.end_line(";\n", position);
        self.copies.pending[index].saved = Some(name);
        self.release(index);
    }

    /// Notes that a copy's source has been read.
    fn release(&mut self, index: usize) {
        let Copies { pending, reads, ready, .. } = &mut *self.copies;
        let (start, end) = pending[index].reads;
        for &other in &reads[start..end] {
            pending[other].readers -= 1;
            if pending[other].readers == 0 {
                ready.push(other);
            }
        }
    }
}
