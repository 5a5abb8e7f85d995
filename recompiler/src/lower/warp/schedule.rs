//! Cuts a function into the work that all lanes do together, and the runs between that each does alone.
//!
//! A construct is *shared* if it holds a barrier, an emulated exchange, or a way out of a shared
//! construct. Work is ordered by the number of barriers before it, so the barriers in different arms
//! of a branch become one, as they are on the guest.

use std::ops::Range;

use heaviside_ir::{Behaviour, Function, Op, Value, refill};

use super::EXCHANGES;

#[derive(Clone, Debug)]
pub(super) enum Work {
    Start,
    /// Instructions, and whole constructs that are not shared.
    Run(Range<u32>),
    Barrier,
    Exchange(Value),
    /// The arm after a marker of a branch or a switch.
    Arm {
        construct: Value,
        marker: Value,
    },
    /// Lanes arrive at a marker, whose phis take this operand.
    Edge {
        marker: Value,
        operand: u32,
    },
    /// The end of a branch or a switch. It is whole if every lane that entered arrives.
    Join {
        marker: Value,
        is_whole: bool,
    },
    Loop(Value),
    EndLoop {
        marker: Value,
        is_whole: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub(super) work: Work,
    /// Its number, in the order of the function.
    pub(super) id: u32,
    /// The item whose active lanes it takes over.
    pub(super) after: u32,
    pub(super) phase: u32,
}

/// A shared construct that is open.
#[derive(Clone, Copy, Debug)]
struct Open {
    marker: Value,
    entry: Cursor,
    edges: u32,
    back_edges: u32,
    /// [`Schedule::departures`] when it was opened.
    departures: u32,
    /// The latest phase in which an arm ends.
    last_phase: u32,
    /// The position in the stack of the innermost loop.
    innermost_loop: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    item: u32,
    phase: u32,
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub(super) items: Vec<Item>,
    /// A barrier that could not be merged with those of an earlier arm.
    pub(super) unmatched_barrier: Option<Value>,
    /// Whether exchanges go through shared memory.
    pub(super) emulates_warps: bool,
    /// The markers, the terminators and the operations that lanes must do together.
    landmarks: Vec<Value>,
    is_shared: Vec<bool>,
    markers: Vec<Value>,
    loops: Vec<Value>,
    open: Vec<Open>,
    /// `None` after a terminator.
    cursor: Option<Cursor>,
    /// The shared returns so far, and the shared jumps of the open loops.
    departures: u32,
    /// No work may move before a loop's marker, which starts this phase.
    floor: u32,
    latest_phase: u32,
    latest_barrier_phase: u32,
}

/// The marker that closes the construct which this one opens.
pub(super) fn end_of(function: &Function, marker: Value) -> Option<Value> {
    let inst = &function[marker];
    match inst.op {
        Op::If | Op::Switch | Op::Loop => Some(inst.end_marker()),
        _ => None,
    }
}

impl Schedule {
    pub(super) fn compute(&mut self, function: &Function, emulates_warps: bool) {
        let is_joint = |op: Op| op == Op::Barrier || (emulates_warps && EXCHANGES.contains(&op));
        self.emulates_warps = emulates_warps;
        self.landmarks.clear();
        for (value, inst) in function.iter() {
            let is_landmark = match inst.op.behaviour() {
                Behaviour::Structure | Behaviour::Terminator => inst.op != Op::Phi,
                Behaviour::Convergent | Behaviour::Effect => is_joint(inst.op),
                _ => false,
            };
            if is_landmark {
                self.landmarks.push(value);
            }
        }
        refill(&mut self.is_shared, function.insts.len(), false);
        self.share(function, |_, _, op, _| is_joint(op));
        // Lanes may really leave once nothing that they share can follow.
        let last = self.landmarks.iter().copied().filter(|value| self.is_shared[value.index()]);
        let last =
            last.map(|value| end_of(function, value).unwrap_or(value)).max().unwrap_or_default();
        self.share(function, |_, value, op, _| op == Op::Return && value < last);
        self.share(function, |is_shared, _, op, innermost| {
            matches!(op, Op::Break | Op::Continue) && is_shared[innermost.index()]
        });
        self.list_items(function);
        self.items.sort_unstable_by_key(|item| {
            (item.phase, !matches!(item.work, Work::Barrier), item.id)
        });
    }

    /// Marks the instructions that `selects`, given their innermost loop, and the constructs around them.
    fn share(&mut self, function: &Function, selects: impl Fn(&[bool], Value, Op, Value) -> bool) {
        for &value in &self.landmarks {
            let inst = &function[value];
            match inst.op {
                Op::If | Op::Switch | Op::Loop => {
                    self.markers.push(value);
                    self.loops.extend((inst.op == Op::Loop).then_some(value));
                }
                Op::EndIf | Op::EndSwitch | Op::EndLoop => {
                    self.markers.pop();
                    self.loops.pop_if(|_| inst.op == Op::EndLoop);
                }
                op if selects(
                    &self.is_shared,
                    value,
                    op,
                    self.loops.last().copied().unwrap_or_default(),
                ) =>
                {
                    for shared in self.markers.iter().copied().chain([value]).rev() {
                        if std::mem::replace(&mut self.is_shared[shared.index()], true) {
                            break;
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn list_items(&mut self, function: &Function) {
        self.items.clear();
        self.items.push(Item { work: Work::Start, id: 0, after: 0, phase: 0 });
        (self.cursor, self.unmatched_barrier) = (Some(Cursor::default()), None);
        self.departures = 0;
        (self.floor, self.latest_phase, self.latest_barrier_phase) = (0, 0, 0);
        // An unshared construct is skipped whole, and so stays inside a run.
        let (mut run_start, mut unshared_end) = (1, Value::NONE);
        for position in 0..self.landmarks.len() {
            let value = self.landmarks[position];
            let is_shared = self.is_shared[value.index()];
            if value <= unshared_end {
                continue;
            } else if !is_shared && let Some(end) = end_of(function, value) {
                unshared_end = end;
            } else if is_shared || function[value].op.behaviour() == Behaviour::Structure {
                self.run(function, run_start..value.0);
                self.shared(function, value);
                run_start = function.phis(value).last().map_or(value, |(phi, _)| phi).0 + 1;
            }
        }
        self.run(function, run_start..function.insts.len() as u32);
    }

    fn add(&mut self, work: Work) {
        let Some(Cursor { item: after, phase }) = self.cursor else { return };
        let (id, phase) = (self.items.len() as u32, phase.max(self.floor));
        self.items.push(Item { work, id, after, phase });
        self.cursor = Some(Cursor { item: id, phase });
        self.latest_phase = self.latest_phase.max(phase);
    }

    fn run(&mut self, function: &Function, range: Range<u32>) {
        let insts = &function.insts[range.start as usize..range.end as usize];
        if let Some(last) = insts.iter().rfind(|inst| inst.op.behaviour() != Behaviour::Constant) {
            self.add(Work::Run(range));
            self.cursor = self.cursor.filter(|_| last.op.behaviour() != Behaviour::Terminator);
        }
    }

    fn shared(&mut self, function: &Function, value: Value) {
        let op = function[value].op;
        match op {
            Op::Barrier => self.barrier(value),
            Op::If | Op::Switch | Op::Loop => self.open(op, value),
            Op::Else | Op::Case => {
                self.end_arm(function);
                if let Some(&Open { marker: construct, entry, .. }) = self.open.last() {
                    self.cursor = Some(entry);
                    self.add(Work::Arm { construct, marker: value });
                }
            }
            Op::EndIf | Op::EndSwitch | Op::EndLoop => {
                self.end_arm(function);
                self.close(op, value);
            }
            Op::Break | Op::Continue => {
                let innermost = self.open.last().map_or(0, |open| open.innermost_loop);
                let open = &mut self.open[innermost];
                let (marker, count) = match op {
                    Op::Break => (function[open.marker].end_marker(), &mut open.edges),
                    _ => (open.marker, &mut open.back_edges),
                };
                let operand = std::mem::replace(count, *count + 1);
                self.add(Work::Edge { marker, operand });
                self.depart();
            }
            Op::Return => self.depart(),
            _ => self.add(Work::Exchange(value)),
        }
    }

    fn depart(&mut self) {
        self.cursor = None;
        self.departures += 1;
    }

    fn barrier(&mut self, value: Value) {
        let Some(cursor) = &mut self.cursor else { return };
        // The nth barriers of a branch's arms are one on the guest, and merge here by getting the
        // same phase. But nothing moves before a loop, so a shared loop in one arm pushes all of
        // the later arms past it, and their barriers then follow those that they should match.
        let was_overtaken = self.open.last().is_some_and(|open| {
            let is_later_arm = open.edges > 0;
            let construct_has_barrier = open.entry.phase < self.latest_barrier_phase;
            let construct_has_loop = open.entry.phase < self.floor;
            let is_first_since_loop = cursor.phase == self.floor;
            is_later_arm && construct_has_barrier && construct_has_loop && is_first_since_loop
        });
        if was_overtaken {
            self.unmatched_barrier.get_or_insert(value);
        }
        cursor.phase += 1;
        self.latest_barrier_phase = self.latest_barrier_phase.max(cursor.phase);
        self.add(Work::Barrier);
    }

    fn start_phase(&mut self) {
        self.floor = self.latest_phase + 1;
    }

    fn open(&mut self, op: Op, marker: Value) {
        let entry = self.cursor.unwrap_or_default();
        let outer_loop = self.open.last().map_or(0, |open| open.innermost_loop);
        let innermost_loop = if op == Op::Loop { self.open.len() } else { outer_loop };
        self.open.push(Open {
            marker,
            entry,
            edges: 0,
            back_edges: 1,
            departures: self.departures,
            last_phase: 0,
            innermost_loop,
        });
        match op {
            Op::If => self.add(Work::Arm { construct: marker, marker }),
            Op::Switch => self.cursor = None,
            _ => {
                self.start_phase();
                self.add(Work::Loop(marker));
            }
        }
    }

    fn end_arm(&mut self, function: &Function) {
        let (Some(cursor), Some(open)) = (self.cursor, self.open.last_mut()) else { return };
        let (marker, operand) = (end_of(function, open.marker).unwrap_or_default(), open.edges);
        open.edges += 1;
        open.last_phase = open.last_phase.max(cursor.phase);
        self.add(Work::Edge { marker, operand });
    }

    fn close(&mut self, op: Op, marker: Value) {
        let Some(open) = self.open.pop() else { return };
        let Open { entry, edges, last_phase, .. } = open;
        self.cursor = Some(Cursor { phase: last_phase, ..entry });
        if op == Op::EndLoop {
            // The lanes that broke or continued are back. The first edge of the header is no jump.
            self.departures -= edges + open.back_edges - 1;
            self.start_phase();
            self.add(Work::EndLoop { marker, is_whole: self.departures == open.departures });
        } else if edges > 0 {
            self.add(Work::Join { marker, is_whole: self.departures == open.departures });
        }
        self.cursor = self.cursor.filter(|_| edges > 0);
    }
}
