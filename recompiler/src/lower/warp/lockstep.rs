//! Rebuilds a function so that the whole workgroup does its shared work together.
//!
//! Every lane runs every arm of a shared branch, and every iteration of a shared loop while any lane
//! needs one; a boolean says whether it is active there. Phis become selects on those booleans.

use std::convert::Infallible;
use std::ops::Range;

use heaviside_ir::{
    Behaviour, Builder, Function, Inst, Op, Program, Rewriter, Type, Value, refill,
};

use super::EXCHANGES;
use super::exchange::Exchange;
use super::schedule::{Item, Schedule, Work, end_of};
use super::uniformity::Uniformity;
use crate::{ErrorKind, limits};

#[derive(Debug, Default)]
pub(super) struct State {
    /// The lanes that are active after each item.
    active: Vec<Value>,
    /// By old value. Of a phi: what the lanes that have arrived bring. Of a marker that edges reach:
    /// those lanes. Of a switch: the lanes that some case has taken.
    arrived: Vec<Value>,
    /// For each open loop: its new marker, and the phis of its active lanes and of those that left.
    loops: Vec<[Value; 3]>,
    /// By old value: the last instruction that reads it. Empty until a run needs it.
    last_readers: Vec<Value>,
    /// The values that leave the current run, each with what the other lanes get.
    exported: Vec<(Value, Value)>,
}

struct Lockstep<'a> {
    state: &'a mut State,
    b: &'a mut Builder,
    rewriter: &'a mut Rewriter,
    function: &'a Function,
    program: &'a mut Program,
    exchange: Exchange,
    emulates_warps: bool,
}

impl State {
    pub(super) fn rewrite(
        &mut self,
        builder: &mut Builder,
        rewriter: &mut Rewriter,
        program: &mut Program,
        schedule: &Schedule,
        uniformity: &Uniformity,
        optimize: bool,
    ) -> Result<(), ErrorKind> {
        // Each edge selects every register that its join takes, so much growth is known beforehand.
        let selects = schedule.items.iter().map(|item| match item.work {
            Work::Edge { marker, .. } => program.main.phis(marker).count(),
            _ => 0,
        });
        limits::check_instructions(builder, selects.sum())?;
        let mut function = program.main.take_body();
        rewriter.start(builder, &function, optimize);
        refill(&mut self.active, schedule.items.len(), Value::NONE);
        refill(&mut self.arrived, function.insts.len(), Value::NONE);
        self.last_readers.clear();
        let mut lockstep = Lockstep {
            state: self,
            exchange: Exchange::new(builder, program),
            b: builder,
            rewriter,
            function: &function,
            program,
            emulates_warps: schedule.emulates_warps,
        };
        let mut barrier_phase = None;
        for (position, item) in schedule.items.iter().enumerate() {
            if matches!(item.work, Work::Barrier)
                && barrier_phase.replace(item.phase) != Some(item.phase)
            {
                lockstep.b.push(Inst::new(Op::Barrier, Type::Void, []));
            }
            let is_last = position + 1 == schedule.items.len();
            lockstep.state.active[item.id as usize] = lockstep.item(item, is_last, uniformity);
            limits::check_growth(lockstep.b)?;
        }
        builder.finish(&mut function);
        program.main.swap_body(&mut function);
        Ok(())
    }

    fn find_last_readers(&mut self, function: &Function) {
        self.last_readers.resize(function.insts.len(), Value::NONE);
        for (value, inst) in function.iter() {
            let reader = match inst.op {
                Op::Nop => continue,
                // The phis of a loop's header read on the back edges too.
                Op::Phi => end_of(function, inst.opening_marker()).unwrap_or(value).max(value),
                _ => value,
            };
            function.operands(inst).for_each(|operand| {
                let last = &mut self.last_readers[operand.index()];
                *last = reader.max(*last);
            });
        }
    }
}

impl Lockstep<'_> {
    /// Does one item's work, and gives the lanes that are active after it.
    fn item(&mut self, item: &Item, is_last: bool, uniformity: &Uniformity) -> Value {
        let active = self.state.active[item.after as usize];
        match item.work {
            Work::Start => return Builder::TRUE,
            Work::Barrier => {}
            Work::Run(ref range) => self.run(range.clone(), active, is_last),
            Work::Exchange(value) => self.copy(value.0..value.0 + 1, active),
            Work::Arm { construct, marker } => {
                let is_taken = self.is_taken(construct, marker);
                return self.b.and(active, is_taken);
            }
            Work::Edge { marker, operand } => self.edge(marker, operand, active),
            Work::Join { marker, is_whole } => {
                for (phi, _) in self.function.phis(marker) {
                    self.rewriter.set(phi, self.state.arrived[phi.index()]);
                }
                return if is_whole { active } else { self.lanes_at(marker) };
            }
            Work::Loop(marker) => return self.begin_loop(marker, active),
            Work::EndLoop { marker, is_whole } => {
                let left = self.end_loop(marker, uniformity);
                return if is_whole { active } else { left };
            }
        }
        active
    }

    fn lanes_at(&self, marker: Value) -> Value {
        self.state.arrived[marker.index()].present().unwrap_or(Builder::FALSE)
    }

    /// Copies instructions for every lane to run. Only the active ones take part in an exchange.
    fn copy(&mut self, range: Range<u32>, active: Value) {
        let Self { b, rewriter, function, program, exchange, emulates_warps, .. } = self;
        let Ok(()) = rewriter.replace_in::<Infallible>(b, function, range, |b, inst| {
            Ok(match inst.op {
                _ if !*emulates_warps => None,
                Op::WarpLane => Some(exchange.lane),
                op => EXCHANGES.contains(&op).then(|| exchange.perform(b, program, inst, active)),
            })
        });
    }

    /// Copies instructions under a branch for the active lanes, and carries their values out of it.
    fn run(&mut self, range: Range<u32>, active: Value, is_last: bool) {
        let function = self.function;
        let insts = &function.insts[range.start as usize..range.end as usize];
        let mut ops =
            insts.iter().map(|inst| inst.op).filter(|op| op.behaviour() != Behaviour::Constant);
        // A construct that no edge leaves was shared, and is gone.
        if ops.clone().all(|op| op == Op::Unreachable) {
            return;
        }
        let is_guarded = match ops.clone().next_back() {
            // Other work follows, which no terminator may cut off.
            Some(last) if last.behaviour() == Behaviour::Terminator && !is_last => true,
            _ => active != Builder::TRUE && ops.any(|op| op.behaviour() != Behaviour::Pure),
        };
        if !is_guarded {
            return self.copy(range, active);
        }
        let marker = self.b.begin_if(active);
        self.copy(range.clone(), active);
        self.state.exported.clear();
        if self.b.is_reachable() {
            self.list_exported(range, marker);
        }
        self.b.end_if();
        for &(value, filler) in &self.state.exported {
            let inside = self.rewriter.get(value);
            self.rewriter.set(value, self.b.phi(marker, self.b.ty(inside), [inside, filler]));
        }
    }

    /// Lists the values of a run that were made after `marker`, and that later code reads.
    fn list_exported(&mut self, run: Range<u32>, marker: Value) {
        if self.state.last_readers.is_empty() {
            self.state.find_last_readers(self.function);
        }
        for value in run.clone().map(Value) {
            if self.state.last_readers[value.index()].0 >= run.end
                && let inside = self.rewriter.get(value)
                && inside > marker
                && self.b.inst(inside).op.behaviour() != Behaviour::Constant
            {
                let filler = self.b.filler(self.b.ty(inside));
                self.state.exported.push((value, filler));
            }
        }
    }

    fn is_taken(&mut self, construct: Value, marker: Value) -> Value {
        let selector = self.rewriter.get(self.function[construct].operand(0));
        let inst = &self.function[marker];
        if inst.op != Op::Case {
            return self.b.not_if(selector, inst.op == Op::Else);
        }
        let (constants, taken_earlier) = (self.function.list(inst), self.lanes_at(construct));
        if constants.is_empty() {
            return self.b.not(taken_earlier);
        }
        let is_taken = constants.iter().fold(Builder::FALSE, |is_taken, &constant| {
            let matches = self.b.ieq(selector, self.rewriter.get(constant));
            self.b.or(is_taken, matches)
        });
        self.state.arrived[construct.index()] = self.b.or(taken_earlier, is_taken);
        is_taken
    }

    fn edge(&mut self, marker: Value, operand: u32, active: Value) {
        for (phi, inst) in self.function.phis(marker) {
            let brought = self.rewriter.get(self.function.list(inst)[operand as usize]);
            let arrived = &mut self.state.arrived[phi.index()];
            *arrived = arrived
                .present()
                .map_or(brought, |earlier| self.b.select(active, brought, earlier));
        }
        self.state.arrived[marker.index()] = self.b.or(self.lanes_at(marker), active);
    }

    /// Lanes that leave wait out the other iterations, so the loop also carries what they left with.
    fn begin_loop(&mut self, marker: Value, active: Value) -> Value {
        let (function, end) = (self.function, self.function[marker].end_marker());
        for (phi, inst) in function.phis(end) {
            self.state.arrived[phi.index()] = self.b.filler(inst.ty);
        }
        let new = self.b.begin_loop([]);
        let [active, left] =
            [active, Builder::FALSE].map(|entry| self.b.phi(new, Type::Bool, [entry]));
        for (phi, inst) in function.phis(marker) {
            let entry = self.rewriter.get(function.list(inst)[0]);
            self.rewriter.set(phi, self.b.phi(new, inst.ty, [entry]));
        }
        for (phi, inst) in function.phis(end) {
            let carried = self.b.phi(new, inst.ty, [self.state.arrived[phi.index()]]);
            self.state.arrived[phi.index()] = carried;
            self.rewriter.set(phi, carried);
        }
        self.state.arrived[end.index()] = left;
        self.state.loops.push([new, active, left]);
        active
    }

    fn end_loop(&mut self, end: Value, uniformity: &Uniformity) -> Value {
        let (function, marker) = (self.function, self.function[end].opening_marker());
        let [new, active, left] = self.state.loops.pop().unwrap_or_default();
        let going_on = self.lanes_at(marker);
        let repeats = if uniformity.is_converged(marker) {
            going_on
        } else {
            self.exchange.any_in_workgroup(self.b, self.program, going_on)
        };
        let is_done = self.b.not(repeats);
        self.b.break_if(is_done);
        self.b.end_loop();

        let phis = function.phis(marker).chain(function.phis(end));
        let carried =
            phis.map(|(phi, _)| (self.rewriter.get(phi), self.state.arrived[phi.index()]));
        for (phi, next) in
            carried.chain([(active, going_on), (left, self.state.arrived[end.index()])])
        {
            let entry = self.b.function().list(&self.b.inst(phi))[0];
            self.b.set_phi_operands(phi, [entry, next.present().unwrap_or(entry)]);
        }
        for (phi, inst) in function.phis(end) {
            self.rewriter.set(phi, self.b.phi(new, inst.ty, [self.state.arrived[phi.index()]]));
        }
        self.b.phi(new, Type::Bool, [self.lanes_at(end)])
    }
}
