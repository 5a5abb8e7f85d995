//! Turns each run of stores to attributes into stores to variables, of whole vectors where it can.
//!
//! A vector takes two instructions where its words took at least two, so most runs have room enough.

use std::ops::Range;

use heaviside_ir::{
    Behaviour, Builder, BuiltIn, Direction, Function, Inserter, Inst, Op, Place, Rate, Stage, Type,
    Value, Variable,
};

use super::Linker;
use super::ports::Port;
use super::survey::Run;
use crate::attribute::{WordSet, word_of, words};

impl Linker<'_> {
    pub(super) fn link_stores(&mut self) {
        let mut never_stored = match self.stage {
            Stage::Fragment => WordSet::EMPTY,
            _ => self.scratch.outputs.carried - self.scratch.survey.stored - WordSet::LEVELS,
        };
        let mut vertex = Value::NONE;
        if self.stage == Stage::TessControl {
            let is_code = |op: Op| op.behaviour() != Behaviour::Constant;
            let start = self.program.main.find_where(Value::NONE, is_code).unwrap_or_default();
            vertex = self.own_vertex(start);
            // At each exit, the defaults would be stores of several invocations to be kept in order.
            self.link_run(start.0..start.0, std::mem::take(&mut never_stored), vertex);
        }
        let end_of_vertex = if self.stage == Stage::Geometry { Op::EmitVertex } else { Op::Return };
        for position in 0..self.scratch.survey.runs.len() {
            let Run { stores, end } = self.scratch.survey.runs[position].clone();
            let is_dropped = end.is_some() && self.drop_if_unseen(Value(stores.end));
            let ends_vertex = end == Some(end_of_vertex) && !is_dropped;
            self.link_run(stores, if ends_vertex { never_stored } else { WordSet::EMPTY }, vertex);
        }
    }

    /// The vertex that a control invocation stores to.
    fn own_vertex(&mut self, before: Value) -> Value {
        let id = self.program.declare(Variable::built_in(Direction::Input, BuiltIn::InvocationId));
        let load = Inst::new(Op::LoadInput, Type::U32, []).with_place(Place::whole(id));
        self.inserter.insert(&mut self.program.main, before, load)
    }

    /// Drops the end of a vertex or a primitive if its stream is neither drawn nor recorded.
    fn drop_if_unseen(&mut self, end: Value) -> bool {
        let (inst, seen) = (&mut self.program.main[end], self.scratch.recorded_streams | 1);
        let is_unseen = inst.op != Op::Return && seen >> inst.stream() & 1 == 0;
        if is_unseen {
            *inst = Inst::NOP;
        }
        is_unseen
    }

    /// Replaces a run, adding the defaults of some words.
    fn link_run(&mut self, mut room: Range<u32>, defaults: WordSet, vertex: Value) {
        if room.is_empty() && defaults.is_empty() {
            return;
        }
        let (main, scratch) = (&mut self.program.main, &mut *self.scratch);
        let (mut given, values) = (defaults, &mut scratch.outputs.values);
        for at in room.clone() {
            let store = std::mem::replace(&mut main[Value(at)], Inst::NOP);
            values[word_of(&store)] = store.operand(1);
            given.insert(word_of(&store));
        }
        for word in defaults.iter() {
            values[word] = constant(self.inserter, main, &mut room, words::default_bits(word));
        }
        for position in 0..self.scratch.outputs.ports.len() {
            let outputs = &self.scratch.outputs;
            let port = outputs.ports[position];
            let mut components = [Value::NONE; 4];
            for (component, word) in components.iter_mut().zip(port.components.iter()) {
                *component = if given.contains(word) { outputs.values[word] } else { Value::NONE };
            }
            if components != [Value::NONE; 4] {
                self.store_port(
                    port,
                    &components[..port.components.iter().len()],
                    vertex,
                    &mut room,
                );
            }
        }
    }

    /// Stores the components that are present, in one piece if all are.
    fn store_port(
        &mut self,
        port: Port,
        components: &[Value],
        vertex: Value,
        room: &mut Range<u32>,
    ) {
        let (ty, rate) = (self.program[port.variable].ty(), self.program[port.variable].rate);
        let (main, inserter) = (&mut self.program.main, &mut *self.inserter);
        let vertex = if rate == Rate::Vertex { vertex } else { Value::NONE };
        let element =
            port.element.map_or(Value::NONE, |it| constant(inserter, main, room, it.into()));
        let store = |ty, component, value| {
            let place = Place { variable: port.variable, component };
            Inst::new(Op::StoreOutput, ty, [vertex, element, value]).with_place(place)
        };
        if components.contains(&Value::NONE) {
            for (component, &value) in (0..).zip(components).filter(|(_, it)| **it != Value::NONE) {
                inserter.insert_in(main, room, store(ty.component(), Some(component), value));
            }
            return;
        }
        let whole = as_whole(main, components).unwrap_or_else(|| {
            let vector = main.with_list(Op::Vector, ty.as_integer(), components.iter().copied());
            inserter.insert_in(main, room, vector)
        });
        inserter.insert_in(main, room, store(ty, None, whole));
    }
}

/// A word constant for the stores of a run.
fn constant(
    inserter: &mut Inserter,
    main: &mut Function,
    room: &mut Range<u32>,
    bits: u32,
) -> Value {
    match bits {
        0 => Builder::ZERO,
        _ => inserter.insert_in(main, room, Inst::constant(Type::U32, bits.into())),
    }
}

/// The scalar or vector whose components these are, in order, if there is one.
fn as_whole(main: &Function, components: &[Value]) -> Option<Value> {
    if let [only] = components {
        return Some(*only);
    }
    let vector = main[components[0]].operand(0);
    let is_part = |(position, &component): (u8, &Value)| {
        let inst = &main[component];
        inst.op == Op::Extract && (inst.operand(0), inst.component()) == (vector, position)
    };
    let is_whole =
        (0..).zip(components).all(is_part) && main[vector].ty.components() == components.len();
    is_whole.then_some(vector)
}
