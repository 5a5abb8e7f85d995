//! Walks the placement and writes the steps.
//!
//! A jump that is neither inlined nor a plain `break` or `continue` is *pending*: it raises a signal
//! and falls out of the constructs around it. A join runs unguarded if every jump that can fall to
//! it is meant for it, and otherwise tests its signal. Counts of pending jumps decide which.

use heaviside_ir::refill;

use super::Step;
use super::graph::{Graph, Kind};
use super::loops::Loops;
use super::order::{Order, Position};
use super::placement::{Placement, Region};
use super::signals::{Draft, Label};

/// The jumps that have fallen to this point of a loop's body, by where they are going.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Pending {
    /// To a join further on in the body.
    forward: u32,
    /// To the next iteration.
    repeat: u32,
    /// Out of the loop.
    leave: u32,
}

/// An open loop, or the whole program.
#[derive(Clone, Copy, Debug, Default)]
struct Frame {
    pending: Pending,
    /// Jumps to this body from the inner loop that is open; they fall here when it ends.
    arriving: Pending,
    /// Jumps out of this loop.
    escapes: u32,
    /// Switches open in the body, out of which a `break` cannot reach.
    switches: u32,
}

#[derive(Clone, Copy, Debug)]
enum Task {
    Region(Region),
    Edge {
        source: Position,
        target: Position,
    },
    /// The second arm of a branch, and what was pending before the first.
    SecondArm {
        source: Position,
        target: Position,
        before: Pending,
    },
    Case {
        source: Position,
        successor: u32,
    },
    /// A join, and what was pending before the region that it follows.
    Join {
        join: Position,
        before: Pending,
    },
    EndIf,
    EndLoop(Position),
}

#[derive(Debug, Default)]
pub(super) struct Emitter {
    tasks: Vec<Task>,
    frames: Vec<Frame>,
    /// The pending jumps to each join.
    incoming: Vec<u32>,
    pub(super) drafts: Vec<Draft>,
}

/// The analyses that the walk reads.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub(super) graph: &'a Graph,
    pub(super) order: &'a Order,
    pub(super) loops: &'a Loops,
    pub(super) placement: &'a Placement,
}

impl Layout<'_> {
    fn is_inlined(&self, source: Position, target: Position) -> bool {
        target > source && !self.placement.is_join(target)
    }

    /// The index of the frame in whose body an edge ends.
    fn frame_of(&self, source: Position, target: Position) -> usize {
        self.placement.loop_depth(target) + usize::from(target <= source)
    }
}

impl Emitter {
    pub(super) fn run(&mut self, layout: Layout<'_>) {
        refill(&mut self.incoming, layout.order.len() as usize, 0);
        refill(&mut self.frames, 1, Frame::default());
        self.drafts.clear();
        self.tasks.push(Task::Region(Region::code(0)));
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Region(region) => self.region(layout, region),
                Task::Edge { source, target } => self.edge(layout, source, target),
                Task::SecondArm { source, target, before } => {
                    self.second_arm(source, target, before)
                }
                Task::Case { source, successor } => self.case(layout, source, successor),
                Task::Join { join, before } => self.join(layout, join, before),
                Task::EndIf => self.step(Step::EndIf),
                Task::EndLoop(header) => self.end_loop(header),
            }
        }
    }

    fn step(&mut self, step: Step) {
        self.drafts.push(Draft::Step(step));
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the program's frame is never closed")
    }

    fn region(&mut self, layout: Layout<'_>, region: Region) {
        let first_join = layout.placement.first_join(region);
        if let Some(join) = first_join {
            let before = self.frame().pending;
            self.tasks.push(Task::Join { join, before });
        }
        let joins = std::iter::successors(first_join, |&join| layout.placement.next_join(join));
        self.drafts.extend(joins.map(|join| Draft::Lower(Label::join(join))));

        let source = region.position();
        if region.is_whole_loop() {
            self.step(Step::Loop);
            self.drafts.push(Draft::Lower(Label::repeat(source)));
            self.frames.push(Frame::default());
            self.tasks.extend([Task::EndLoop(source), Task::Region(Region::code(source))]);
            return;
        }
        let node = layout.order.node(source);
        self.step(Step::Code(node));
        let mut successors = layout.order.successors(layout.graph, source);
        match (layout.graph.node(node).kind, successors.next(), successors.next()) {
            (Kind::Exit, ..) => self.step(Step::Exit),
            (_, None, _) => {}
            (_, Some(target), None) => self.edge(layout, source, target),
            (Kind::Branch, Some(next), Some(taken)) => {
                let negate =
                    self.priority(layout, source, next) <= self.priority(layout, source, taken);
                let (first, second) = if negate { (next, taken) } else { (taken, next) };
                self.step(Step::IfTaken { node, negate });
                let before = self.frame().pending;
                self.tasks.push(Task::SecondArm { source, target: second, before });
                self.edge(layout, source, first);
            }
            _ => {
                self.step(Step::Switch(node));
                self.frame().switches += 1;
                self.tasks.push(Task::Case { source, successor: 0 });
            }
        }
    }

    /// Which arm goes first: one that ends at once lets the other follow the branch, unnested.
    fn priority(&self, layout: Layout<'_>, source: Position, target: Position) -> (u8, Position) {
        let class = if layout.is_inlined(source, target) {
            let ends = layout.graph.node(layout.order.node(target)).kind == Kind::Exit;
            let leaves_loop = !layout.loops.contains(layout.loops.innermost(source), target);
            if ends || leaves_loop { 1 } else { 3 }
        } else if layout.frame_of(source, target) + 1 < self.frames.len() {
            0
        } else if target <= source {
            2
        } else {
            4
        };
        (class, target)
    }

    fn second_arm(&mut self, source: Position, target: Position, before: Pending) {
        if self.frame().pending == before {
            self.step(Step::EndIf);
        } else {
            self.step(Step::Else);
            self.tasks.push(Task::EndIf);
        }
        self.tasks.push(Task::Edge { source, target });
    }

    fn case(&mut self, layout: Layout<'_>, source: Position, successor: u32) {
        let node = layout.order.node(source);
        let target = layout.graph.successors(node).get(successor as usize);
        if let Some(target) = target.and_then(|&target| layout.order.position(target)) {
            self.step(Step::Case { node, successor });
            self.tasks.extend([
                Task::Case { source, successor: successor + 1 },
                Task::Edge { source, target },
            ]);
        } else {
            self.step(Step::EndSwitch);
            self.frame().switches -= 1;
        }
    }

    fn edge(&mut self, layout: Layout<'_>, source: Position, target: Position) {
        if layout.is_inlined(source, target) {
            return self.tasks.push(Task::Region(Placement::outermost(target, layout.loops)));
        }
        let repeats = target <= source;
        let frame = layout.frame_of(source, target);
        let is_local = frame + 1 == self.frames.len();
        if repeats && is_local {
            return self.step(Step::Continue);
        }
        self.drafts.push(Draft::Raise(if repeats {
            Label::repeat(target)
        } else {
            Label::join(target)
        }));
        self.incoming[target as usize] += u32::from(!repeats);
        if is_local {
            self.frame().pending.forward += 1;
            return;
        }
        let arriving = &mut self.frames[frame].arriving;
        *(if repeats { &mut arriving.repeat } else { &mut arriving.forward }) += 1;
        self.frame().escapes += 1;
        if self.frame().switches == 0 {
            self.step(Step::Break);
        } else {
            self.frame().pending.leave += 1;
        }
    }

    fn join(&mut self, layout: Layout<'_>, join: Position, before: Pending) {
        if let Some(join) = layout.placement.next_join(join) {
            self.tasks.push(Task::Join { join, before });
        }
        let incoming = self.incoming[join as usize];
        let frame = self.frame();
        frame.pending.forward -= incoming;
        let now = frame.pending;
        let others =
            (now.forward > before.forward, now.repeat > before.repeat, now.leave > before.leave);
        let label = Label::join(join);
        match others {
            (false, false, false) => {}
            // All the others go one way, which a terminator can take them at once.
            (false, true, false) => {
                frame.pending = before;
                self.unless(label, Step::Continue);
            }
            (false, false, true) if frame.switches == 0 => {
                frame.pending = before;
                self.unless(label, Step::Break);
            }
            _ => {
                self.drafts.push(Draft::Test { label, negate: false });
                self.tasks.push(Task::EndIf);
            }
        }
        self.tasks.push(Task::Region(Placement::outermost(join, layout.loops)));
    }

    fn unless(&mut self, label: Label, terminator: Step) {
        self.drafts.extend([
            Draft::Test { label, negate: true },
            Draft::Step(terminator),
            Draft::Step(Step::EndIf),
        ]);
    }

    fn end_loop(&mut self, header: Position) {
        let Frame { pending, escapes, .. } = *self.frame();
        match (pending.repeat > 0, pending.leave > 0) {
            (true, true) => self.unless(Label::repeat(header), Step::Break),
            (false, true) => self.step(Step::Break),
            (_, false) => {}
        }
        self.step(Step::EndLoop);
        self.frames.pop();
        let outer = self.frame();
        let arriving = std::mem::take(&mut outer.arriving);
        let passing = escapes - arriving.forward - arriving.repeat;
        outer.pending.forward += arriving.forward;
        outer.pending.repeat += arriving.repeat;
        outer.pending.leave += passing;
        outer.escapes += passing;
    }
}
