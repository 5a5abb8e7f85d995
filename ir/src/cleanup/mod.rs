//! Dead code removal, type inference and the record of what is used: one sweep back, one forward.

mod demand;

use self::demand::{AS_FLOAT, AS_INTEGER, Class, Demand, LIVE, Rule, for_each_demand};
use crate::{Behaviour, BufferId, Function, Inst, Op, Program, Space, Type, Usage, Value, refill};

/// The pass that readies a program for lowering or for a back end. It is reusable.
///
/// Dead instructions become [`Op::Nop`], so values keep their numbers. Phis, selects, shuffles and
/// loads take the word type that their readers want; casts are implicit, so the choice affects
/// only how many a back end writes.
#[derive(Debug, Default)]
pub struct Cleanup {
    demands: Vec<Demand>,
    /// Values behind the sweep whose demand grew through a loop's back edge.
    revisit: Vec<Value>,
    /// The instructions that the forward sweep must look at, last first.
    unsettled: Vec<Value>,
    /// For each construct that the sweep is in, whether the code after it, in its own arm, is live.
    enclosing: Vec<bool>,
}

/// Where the backward sweep is.
#[derive(Default)]
struct Place {
    /// Whether the code after it in its arm is live.
    arm_is_live: bool,
    open_loops: i32,
}

impl Cleanup {
    /// Runs the pass. With `typed_views`, a bound buffer may be read as floats as well as integers.
    pub fn run(&mut self, program: &mut Program, typed_views: bool) {
        Usage::reset(program);
        let Program { main, helpers, usage, buffers, .. } = program;
        let is_flexible_buffer = |buffer: BufferId| {
            typed_views
                && matches!(buffers[usize::from(buffer.0)].space, Space::Uniform | Space::Storage)
        };
        for function in helpers.iter_mut().chain([main]) {
            self.find_demands(function, usage, is_flexible_buffer);
            self.apply(function, usage, is_flexible_buffer);
        }
        Usage::note_samplers(program);
    }

    /// Sweeps backwards. What has a fixed type is settled on the way; the rest waits in `unsettled`.
    #[inline(never)]
    fn find_demands(
        &mut self,
        function: &mut Function,
        usage: &mut Usage,
        is_flexible_buffer: impl Fn(BufferId) -> bool + Copy,
    ) {
        refill(&mut self.demands, function.insts.len(), 0);
        self.unsettled.clear();
        let mut place = Place::default();
        let mut end = function.insts.len();
        while let Some(index) = self.sweep_simple(
            &mut function.insts[..end],
            usage,
            is_flexible_buffer,
            place.open_loops > 0,
        ) {
            end = index;
            self.visit(function, Value(index as u32), usage, &mut place);
        }
    }

    /// Apart from the sweep, so that its state stays in registers.
    #[inline(never)]
    fn visit(&mut self, function: &Function, value: Value, usage: &mut Usage, place: &mut Place) {
        let inst = &function[value];
        match inst.op.behaviour() {
            Behaviour::Structure => {
                place.open_loops +=
                    i32::from(inst.op == Op::EndLoop) - i32::from(inst.op == Op::Loop);
                self.unsettled.push(value);
                return self.visit_structure(function, value, &mut place.arm_is_live);
            }
            Behaviour::Effect | Behaviour::Terminator => {
                self.demands[value.index()] |= LIVE;
                place.arm_is_live = true;
            }
            _ => {}
        }
        if Rule::of(inst.op).has_free_type {
            self.unsettled.push(value);
        } else {
            usage.note(inst);
        }
        let demands = &mut self.demands[..];
        for_each_demand(function, inst, demands[value.index()], |operand, demand| {
            demands[operand.index()] |= demand;
        });
    }

    /// Settles instructions from the last one back, and gives the position of the first that it
    /// cannot: a marker, an effect, or a live instruction of the rarer kinds. Leaving them all to
    /// [`Self::visit`] would add a tenth to a translation.
    #[inline(always)]
    fn sweep_simple(
        &mut self,
        insts: &mut [Inst],
        usage: &mut Usage,
        is_flexible_buffer: impl Fn(BufferId) -> bool,
        is_in_loop: bool,
    ) -> Option<usize> {
        let demands = &mut self.demands[..insts.len()];
        for index in (0..insts.len()).rev() {
            let (inst, demand) = (&insts[index], demands[index]);
            let rule @ Rule { class, wanted, .. } = Rule::of(inst.op);
            if demand == 0 {
                match class {
                    Class::Constant if !is_in_loop || inst.ty.is_words() => {}
                    Class::Fixed => return Some(index),
                    // The next iteration may yet need it.
                    _ if is_in_loop => self.unsettled.push(Value(index as u32)),
                    _ => insts[index] = Inst::NOP,
                }
            } else if *class == Class::Plain {
                usage.note_plain(inst);
                // An unused argument is zero, which names the absent operand.
                for (&operand, &demand) in inst.args.iter().zip(wanted) {
                    demands[operand as usize] |= demand;
                }
            } else if *class == Class::Constant {
                // A comparison of constants may be all that a program does with their type.
                if !inst.ty.is_words() {
                    usage.types.insert(inst.ty);
                }
            } else if inst.op == Op::Uniform {
                let is_float = demand == AS_FLOAT && is_flexible_buffer(inst.buffer());
                let ty = if is_float { Type::F32 } else { Type::U32 };
                usage.note(&Inst { op: Op::Uniform, ty, ..*inst });
                insts[index].ty = ty;
            } else if inst.op == Op::Extract
                && !Rule::of(insts[inst.operand(0).index()].op).has_free_type
            {
                let vector = inst.operand(0).index();
                demands[vector] |= demand;
                insts[index].ty = insts[vector].ty.component();
                usage.note_plain(&insts[index]);
            } else if *class == Class::Free {
                self.unsettled.push(Value(index as u32));
                for (position, &operand) in inst.args.iter().enumerate() {
                    demands[operand as usize] |= rule.demand(position, demand);
                }
            } else {
                return Some(index);
            }
        }
        None
    }

    /// A branch is live if it holds an effect or has a live phi; a loop always is, as it may not end.
    fn visit_structure(&mut self, function: &Function, value: Value, arm_is_live: &mut bool) {
        match function[value].op {
            Op::EndIf | Op::EndSwitch | Op::EndLoop => {
                self.enclosing.push(std::mem::take(arm_is_live));
            }
            Op::If | Op::Switch | Op::Loop => {
                if *arm_is_live {
                    self.demands[value.index()] |= LIVE;
                }
                *arm_is_live |= self.enclosing.pop().unwrap_or(false);
                self.propagate(function, value);
            }
            Op::Phi if self.demands[value.index()] != 0 => self.propagate(function, value),
            _ => {}
        }
    }

    /// Passes a demand on to the operands, and follows those that the sweep has already left behind.
    fn propagate(&mut self, function: &Function, position: Value) {
        let mut next = Some(position).filter(|value| self.demands[value.index()] != 0);
        while let Some(value) = next {
            let inst = &function[value];
            let own = self.demands[value.index()];
            let mut raise = |operand: Value, demand: Demand| {
                let known = &mut self.demands[operand.index()];
                if *known | demand != *known && operand > position {
                    self.revisit.push(operand);
                }
                *known |= demand;
            };
            if let Rule { class: Class::Plain, wanted, .. } = Rule::of(inst.op) {
                inst.args
                    .iter()
                    .zip(wanted)
                    .for_each(|(&operand, &demand)| raise(Value(operand), demand));
            } else if inst.op == Op::Phi {
                function.list(inst).iter().for_each(|&operand| raise(operand, own));
                raise(inst.opening_marker(), LIVE);
            } else {
                for_each_demand(function, inst, own, &mut raise);
            }
            next = self.revisit.pop();
        }
    }

    fn apply(
        &mut self,
        function: &mut Function,
        usage: &mut Usage,
        is_flexible_buffer: impl Fn(BufferId) -> bool,
    ) {
        for index in self.unsettled.iter().rev().map(|value| value.index()) {
            let demand = self.demands[index];
            if demand == 0 {
                remove(function, index, usage);
                continue;
            }
            let inst = function.insts[index];
            if Rule::of(inst.op).class == Class::Plain {
                usage.note_plain(&inst);
                continue;
            }
            let typed_like = |sources: &[Value]| match becomes_float(function, demand, sources) {
                true => inst.ty.as_float(),
                false => inst.ty.as_integer(),
            };
            let ty = match inst.op {
                Op::Select => typed_like(&[inst.operand(1), inst.operand(2)]),
                Op::Phi | Op::Vector => typed_like(function.list(&inst)),
                Op::WarpShuffle | Op::QuadShuffle | Op::SubgroupShuffle => {
                    typed_like(&[inst.operand(0)])
                }
                Op::Uniform | Op::Load if is_flexible_buffer(inst.buffer()) => typed_like(&[]),
                Op::Store if is_flexible_buffer(inst.buffer()) => typed_like(&[inst.operand(1)]),
                Op::Extract | Op::ExtractDynamic => function[inst.operand(0)].ty.component(),
                _ => inst.ty,
            };
            function.insts[index].ty = ty;
            usage.note(&Inst { ty, ..inst });
        }
    }
}

/// Removes a dead instruction, or the whole of a dead branch.
fn remove(function: &mut Function, index: usize, usage: &mut Usage) {
    let inst = function.insts[index];
    let last = match inst.op {
        Op::If | Op::Switch => inst.end_marker().index(),
        Op::Else | Op::EndIf | Op::EndLoop | Op::Case | Op::EndSwitch => {
            return usage.ops.insert(&inst);
        }
        _ => index,
    };
    for inst in &mut function.insts[index..=last] {
        // Constants belong to no scope, and a case's are read without being demanded.
        if inst.op.behaviour() != Behaviour::Constant {
            *inst = Inst::NOP;
        }
    }
}

/// Whether a value whose type is free becomes a float: as its readers agree, or else as some source is.
#[inline(always)]
fn becomes_float(function: &Function, demand: Demand, sources: &[Value]) -> bool {
    demand == AS_FLOAT
        || (demand != AS_INTEGER && sources.iter().any(|&source| function[source].ty.is_float()))
}
