//! A function, with what running it needs to know of its nesting.

use heaviside_ir::{Behaviour, Function, Op, Program, Value};

/// Where one instruction stands in its function's nesting.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    /// The marker that opens its construct.
    pub construct: Value,
    /// The marker that opens its arm or loop body. For a marker, this is the arm that follows.
    arm: Value,
    /// For a marker that opens an arm or a loop body: the marker that ends it.
    arm_end: Value,
    /// The edge that lanes take which reach it.
    pub edge: Option<Edge>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// The marker at which the lanes arrive.
    pub target: Value,
    /// Which operand of that marker's phis they bring.
    pub operand: usize,
}

pub(crate) struct Routine<'a> {
    pub function: &'a Function,
    /// The number of values in the functions before it. No function is running twice at once, so
    /// all can keep their values in one array.
    pub first_slot: usize,
    pub parameters: Vec<Value>,
    pub links: Vec<Link>,
}

impl<'a> Routine<'a> {
    /// The helpers of a verified program, and then its entry point.
    pub fn all(program: &'a Program) -> Vec<Self> {
        let mut slots = 0;
        let routine = |function: &'a Function| {
            let parameters = function.iter().filter(|(_, inst)| inst.op == Op::Parameter);
            let first_slot = slots;
            slots += function.insts.len();
            let parameters = parameters.map(|(value, _)| value).collect();
            Self { function, first_slot, parameters, links: link(function) }
        };
        program.helpers.iter().chain([&program.main]).map(routine).collect()
    }

    pub fn slot(&self, value: Value) -> usize {
        self.first_slot + value.index()
    }

    /// The marker at which other lanes may run when none is left after this instruction.
    pub fn end_of_arm(&self, value: Value) -> Option<Value> {
        self.links[self.links[value.index()].arm.index()].arm_end.present()
    }
}

fn link(function: &Function) -> Vec<Link> {
    let mut links = vec![Link::default(); function.insts.len()];
    let mut edges_so_far = vec![0; function.insts.len()];
    let (mut construct, mut arm, mut innermost_loop) = Default::default();
    let mut outer = Vec::new();
    // Whether lanes get here from the instruction before.
    let mut falls_through = true;
    for (value, inst) in function.iter() {
        let mut target = None;
        match inst.op {
            Op::If | Op::Switch | Op::Loop => {
                outer.push((construct, arm, innermost_loop));
                (construct, arm, falls_through) = (value, value, inst.op != Op::Switch);
                if inst.op == Op::Loop {
                    (innermost_loop, target) = (value, Some(value));
                }
            }
            Op::Else | Op::Case | Op::EndIf | Op::EndSwitch | Op::EndLoop => {
                let end = function[construct].end_marker();
                links[arm.index()].arm_end = value;
                target = falls_through.then_some(end);
                (arm, falls_through) = (value, true);
                if value == end {
                    (construct, arm, innermost_loop) = outer.pop().unwrap_or_default();
                }
            }
            Op::Break => target = Some(function[innermost_loop].end_marker()),
            Op::Continue => target = Some(innermost_loop),
            _ => {}
        }
        falls_through &= inst.op.behaviour() != Behaviour::Terminator;
        let edge = target.map(|target| {
            edges_so_far[target.index()] += 1;
            Edge { target, operand: edges_so_far[target.index()] - 1 }
        });
        links[value.index()] = Link { construct, arm, arm_end: Value::NONE, edge };
    }
    links
}
