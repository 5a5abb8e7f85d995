//! One subgroup, whose lanes run each instruction together.
//!
//! It walks the stream with a set of active lanes. Lanes that take an edge hand their values to its
//! phis at once, and then wait at its marker until the walk gets there.

use std::mem::take;
use std::ops::Range;

use heaviside_ir::{Behaviour, Inst, Op, Semantic, Type, Value};

use crate::lanes::Lanes;
use crate::machine::WARP_LANES;
use crate::routine::{Edge, Routine};
use crate::workgroup::Workgroup;
use crate::{Bits, Error, Fault, Rules, arithmetic, exchange, junk, word};

/// The iterations after which a subgroup lets the others run, since it may be waiting for one.
const ITERATIONS_IN_A_TURN: u32 = 16;
/// The most operands that an instruction has, but for phis, cases and calls.
const MOST_OPERANDS: usize = 6;

/// The operands of an instruction in one lane. Absent ones are zero.
pub(crate) type Operands = [Bits; MOST_OPERANDS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    AtBarrier,
    Ended,
}

/// An instruction, and the lanes that run it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Cursor {
    routine: usize,
    value: Value,
    active: Lanes,
}

pub(crate) struct Subgroup {
    pub state: State,
    threads: Range<u32>,
    /// For each slot, its value in each lane.
    values: Vec<Bits>,
    /// By the slot of a marker: the lanes that edges have brought there. At an `If` or a `Switch`,
    /// those that have yet to take an arm.
    waiting: Vec<Lanes>,
    cursor: Cursor,
    /// The calls that are in progress.
    callers: Vec<Cursor>,
    /// What one lane brings along an edge.
    brought: Vec<Bits>,
}

impl Subgroup {
    pub fn new(routines: &[Routine<'_>], slots: usize, threads: Range<u32>) -> Self {
        let mut values = vec![0; slots * threads.len()];
        let insts = routines.iter().flat_map(|routine| &routine.function.insts);
        // Constants belong to no arm, so the walk may pass them by.
        for (inst, lanes) in insts.zip(values.chunks_mut(threads.len())) {
            match inst.op {
                Op::Const => lanes.fill(inst.bits().into()),
                Op::Undef => lanes.fill(junk(inst.ty)),
                _ => {}
            }
        }
        Self {
            state: State::Ended,
            threads,
            values,
            waiting: vec![Lanes::default(); slots],
            cursor: Cursor::default(),
            callers: Vec::new(),
            brought: Vec::new(),
        }
    }

    /// Goes to the start of the entry point.
    pub fn start(&mut self, routines: &[Routine<'_>]) {
        let (routine, active) = (routines.len() - 1, Lanes::first(self.threads.len()));
        (self.state, self.cursor) =
            (State::Running, Cursor { routine, value: Value::NONE, active });
    }

    /// Whether all its lanes wait at the barrier at which the other subgroup does.
    pub fn is_wholly_with(&self, other: &Self) -> bool {
        self.state == State::AtBarrier
            && self.cursor.value == other.cursor.value
            && self.cursor.active.len() == self.threads.len()
    }

    pub fn pass_barrier(&mut self) {
        if self.state == State::AtBarrier {
            self.state = State::Running;
        }
    }

    /// A fault of the latest instruction.
    pub fn error(&self, routines: &[Routine<'_>], fault: Fault) -> Error {
        let Cursor { routine, value, .. } = self.callers.first().copied().unwrap_or(self.cursor);
        Error::Fault { fault, address: routines[routine].function.address(value).unwrap_or(0) }
    }

    /// Runs up to a barrier, to the end, or for a few iterations of its loops.
    pub fn take_turn(&mut self, workgroup: &mut Workgroup<'_>) -> Result<(), Error> {
        let (routines, mut iterations) = (workgroup.routines, 0);
        while self.state == State::Running && iterations < ITERATIONS_IN_A_TURN {
            let routine = &routines[self.cursor.routine];
            if !self.advance(routine) {
                continue;
            }
            let inst = &routine.function[self.cursor.value];
            workgroup.count_steps(self.cursor.active.len().max(1))?;
            iterations += u32::from(inst.op == Op::EndLoop);
            self.step(workgroup, routine, inst).map_err(|fault| self.error(routines, fault))?;
        }
        Ok(())
    }

    /// Moves to the next instruction that some lane may run, and says whether the function has one.
    fn advance(&mut self, routine: &Routine<'_>) -> bool {
        if !self.cursor.active.is_empty() {
            self.cursor.value.0 += 1;
        } else if let Some(marker) = routine.end_of_arm(self.cursor.value) {
            self.cursor.value = marker;
        } else {
            match self.callers.pop() {
                Some(caller) => self.cursor = caller,
                None => self.state = State::Ended,
            }
            return false;
        }
        true
    }

    fn step(
        &mut self,
        workgroup: &mut Workgroup<'_>,
        routine: &Routine<'_>,
        inst: &Inst,
    ) -> Result<(), Fault> {
        use Op::*;
        let is_guests = matches!(
            inst.op,
            WarpLane | WarpBallot | WarpShuffle | QuadShuffle | GlobalLoad | GlobalUpdate
        );
        match (inst.op, inst.op.behaviour()) {
            _ if is_guests && workgroup.machine.rules == Rules::Host => {
                return Err(Fault::NotLowered(inst.op));
            }
            // Accesses are never reordered here, and a subgroup's lanes always meet again.
            (Phi | Fence | SubgroupBarrier, _) | (_, Behaviour::Constant) => {}
            (Barrier, _) => self.state = State::AtBarrier,
            (Call | Perform, _) => self.call(routine, inst, &workgroup.routines[inst.callee()]),
            (Return, _) => self.leave(routine, inst, workgroup.routines),
            (Unreachable, _) => return Err(Fault::Unreachable),
            (Break | Continue, _) | (_, Behaviour::Structure) => self.steer(routine, inst),
            (_, Behaviour::Convergent) => self.exchange(routine, inst)?,
            _ => self.run_each_lane(workgroup, routine, inst)?,
        }
        Ok(())
    }

    /// A value in each lane.
    fn lanes(&self, slot: usize) -> &[Bits] {
        &self.values[slot * self.threads.len()..][..self.threads.len()]
    }

    fn set(&mut self, slot: usize, lane: usize, bits: Bits) {
        self.values[slot * self.threads.len() + lane] = bits;
    }

    /// Chooses the lanes that go on after a marker or a jump.
    fn steer(&mut self, routine: &Routine<'_>, inst: &Inst) {
        let (function, here) = (routine.function, self.cursor.value);
        let link = routine.links[here.index()];
        if let Some(edge) = link.edge {
            self.take_edge(routine, edge);
        }
        let construct = routine.slot(link.construct);
        if matches!(inst.op, Op::If | Op::Switch) {
            self.waiting[construct] = take(&mut self.cursor.active);
        }
        let selector = || self.lanes(routine.slot(function[link.construct].operand(0)));
        self.cursor.active = match inst.op {
            Op::If => {
                let condition = selector();
                self.take_arm(construct, self.waiting[construct].filter(|at| condition[at] != 0))
            }
            Op::Case if !function.list(inst).is_empty() => {
                let (selector, labels) = (selector(), function.list(inst));
                let is_listed =
                    |at| labels.iter().any(|&it| Bits::from(function[it].bits()) == selector[at]);
                self.take_arm(construct, self.waiting[construct].filter(is_listed))
            }
            Op::Else | Op::Case | Op::Loop => take(&mut self.waiting[construct]),
            Op::EndLoop if !self.waiting[routine.slot(inst.opening_marker())].is_empty() => {
                self.cursor.value = inst.opening_marker();
                take(&mut self.waiting[routine.slot(self.cursor.value)])
            }
            Op::EndIf | Op::EndSwitch | Op::EndLoop => take(&mut self.waiting[routine.slot(here)]),
            _ => Lanes::default(),
        };
    }

    fn take_arm(&mut self, construct: usize, lanes: Lanes) -> Lanes {
        self.waiting[construct] -= lanes;
        lanes
    }

    fn take_edge(&mut self, routine: &Routine<'_>, Edge { target, operand }: Edge) {
        let (function, active) = (routine.function, self.cursor.active);
        let mut brought = take(&mut self.brought);
        // One phi of a loop may read another, so all are read before any is written.
        for (_, phi) in function.phis(target) {
            let source = self.lanes(routine.slot(function.list(phi)[operand]));
            brought.extend(active.iter().map(|lane| source[lane]));
        }
        let phis = function.phis(target).map(|(phi, _)| routine.slot(phi));
        let places = phis.flat_map(|slot| active.iter().map(move |lane| (slot, lane)));
        for ((slot, lane), bits) in places.zip(brought.drain(..)) {
            self.set(slot, lane, bits);
        }
        self.brought = brought;
        self.waiting[routine.slot(target)] |= active;
    }

    /// Copies one slot to another in the active lanes.
    fn copy(&mut self, from: usize, to: usize) {
        for lane in self.cursor.active.iter() {
            self.set(to, lane, self.lanes(from)[lane]);
        }
    }

    fn call(&mut self, caller: &Routine<'_>, inst: &Inst, callee: &Routine<'_>) {
        for &parameter in &callee.parameters {
            let argument =
                caller.function.list(inst)[callee.function[parameter].parameter() as usize];
            self.copy(caller.slot(argument), callee.slot(parameter));
        }
        self.callers.push(self.cursor);
        (self.cursor.routine, self.cursor.value) = (inst.callee(), Value::NONE);
    }

    fn leave(&mut self, routine: &Routine<'_>, inst: &Inst, routines: &[Routine<'_>]) {
        if let Some(call) = self.callers.last() {
            self.copy(routine.slot(inst.operand(0)), routines[call.routine].slot(call.value));
        }
        self.cursor.active = Lanes::default();
    }

    fn exchange(&mut self, routine: &Routine<'_>, inst: &Inst) -> Result<(), Fault> {
        let Cursor { value, active, .. } = self.cursor;
        let operand = |position| self.lanes(routine.slot(inst.operand(position)));
        let results = exchange::run(inst, active, operand)?;
        for (lane, bits) in active.iter().zip(results) {
            self.set(routine.slot(value), lane, bits);
        }
        Ok(())
    }

    /// Runs an instruction that sees no other lane's values, from the lowest active lane up.
    fn run_each_lane(
        &mut self,
        workgroup: &mut Workgroup<'_>,
        routine: &Routine<'_>,
        inst: &Inst,
    ) -> Result<(), Fault> {
        let (function, Cursor { value, active, .. }) = (routine.function, self.cursor);
        let (mut starts, mut count) = ([0; MOST_OPERANDS], 0);
        for (start, operand) in starts.iter_mut().zip(function.operands(inst)) {
            (*start, count) = (routine.slot(operand) * self.threads.len(), count + 1);
        }
        let from = function.operands(inst).next().map_or(Type::Void, |first| function[first].ty);
        let mut operands = [0; MOST_OPERANDS];
        for lane in active.iter() {
            for position in 0..count {
                operands[position] = self.values[starts[position] + lane];
            }
            let thread = self.threads.start + lane as u32;
            let result = run_in_thread(workgroup, thread, inst, from, &operands)?;
            self.set(routine.slot(value), lane, result);
        }
        Ok(())
    }
}

/// The result of an instruction whose first operand has the type `from`.
fn run_in_thread(
    workgroup: &mut Workgroup<'_>,
    thread: u32,
    inst: &Inst,
    from: Type,
    operands: &Operands,
) -> Result<Bits, Fault> {
    use Op::*;
    match inst.op {
        Uniform | Load | Store | Atomic | CompareSwap | BufferWords => {
            workgroup.access_buffer(thread, inst, operands)
        }
        GlobalLoad | GlobalUpdate => workgroup.access_guest(inst, operands),
        LoadInput => {
            let place = inst.place();
            let whole = match workgroup.program[place.variable].semantic {
                Semantic::BuiltIn(built_in) => workgroup.built_in(built_in, thread),
                _ => None,
            };
            let whole = whole.ok_or(Fault::Unsupported(inst.op))?;
            Ok(place.component.map_or(whole, |component| word(whole, component.into()).into()))
        }
        WarpLane => Ok((thread % WARP_LANES).into()),
        Clock => Ok(workgroup.steps.into()),
        _ => arithmetic::compute(&workgroup.floats, inst, from, operands),
    }
}
