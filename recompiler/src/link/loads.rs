//! Turns the loads of attributes into loads of variables.

use heaviside_ir::{Inst, Interpolation, Op, Place, Rate, Semantic, Type, Value};

use super::ports::{Components, Port};
use super::survey::Load;
use super::{Linked, Linker};
use crate::attribute::{word_of, words};

fn extraction(vector: Value, component: usize) -> Inst {
    Inst::new(Op::Extract, Type::F32, [vector]).with_component(component as u8)
}

impl Linker<'_> {
    pub(super) fn link_loads(&mut self) -> Linked {
        for position in 0..self.scratch.survey.loads.len() {
            let load = self.scratch.survey.loads[position].clone();
            self.link_load(&load)?;
        }
        Ok(())
    }

    #[inline]
    fn link_load(&mut self, load: &Load) -> Linked {
        // A vector access is free until the first of its words claims it for a port.
        if self.program.main[load.source].op == load.access.op {
            self.program.main[load.source] = Inst::NOP;
        }
        // The words of the port that the access is known to load.
        let mut loaded = Components::default();
        for at in load.words.clone().map(Value) {
            let inst = &mut self.program.main[at];
            let word =
                word_of(&load.access) + if at == load.source { 0 } else { inst.component().into() };
            if let Some(component) = loaded.position(word) {
                *inst = inst.with_component(component as u8);
                continue;
            }
            self.load = at;
            let found = match load.access.op {
                Op::ReadBackAttribute => self.scratch.outputs.port_of(word),
                _ => self.input_port(word)?,
            };
            self.program.main[at] = match found {
                Some((port, component)) if self.claim(load, port) => {
                    loaded = port.components;
                    extraction(load.source, component)
                }
                Some((port, component)) => self.load_apart(load, port, component),
                None => Inst::constant(Type::U32, words::default_bits(word).into()),
            };
        }
        Ok(())
    }

    /// Makes a vector access load a port if it is free, and says whether it loads that port.
    #[inline]
    fn claim(&mut self, load: &Load, port: Port) -> bool {
        let source = self.program.main[load.source];
        if source.op != Op::Nop {
            return source.place().variable == port.variable;
        }
        let are_vectors = self.load != load.source && self.program[port.variable].components > 1;
        if are_vectors {
            self.program.main[load.source] = self.load_port(load, port);
        }
        are_vectors
    }

    /// The instruction that gives one component of a port, with no help from a vector access.
    fn load_apart(&mut self, load: &Load, port: Port, component: usize) -> Inst {
        let whole = self.load_port(load, port);
        if whole.ty.components() == 1 {
            whole
        } else if matches!(whole.op, Op::LoadInput | Op::LoadOutput) {
            let place = Place { variable: port.variable, component: Some(component as u8) };
            Inst { ty: whole.ty.component(), ..whole }.with_place(place)
        } else {
            extraction(self.inserter.insert(&mut self.program.main, self.load, whole), component)
        }
    }

    /// The instruction that reads the whole of a port as a load reads its attribute.
    fn load_port(&mut self, &Load { access, source, .. }: &Load, port: Port) -> Inst {
        let element = port.element.map_or(Value::NONE, |element| {
            let element = Inst::constant(Type::U32, element.into());
            self.inserter.insert(&mut self.program.main, source, element)
        });
        let variable = &self.program[port.variable];
        let varies = variable.interpolation != Interpolation::Flat
            && matches!(variable.semantic, Semantic::Location { .. });
        let vertex = if variable.rate == Rate::Vertex { access.operand(0) } else { Value::NONE };
        let (op, operands) = match access.op {
            Op::InterpolateAttribute if varies => {
                match [0, 1].map(|at| access.operand(at).present()) {
                    [Some(sample), _] => (Op::InterpolateAtSample, [element, sample]),
                    [_, Some(offset)] => (Op::InterpolateAtOffset, [element, offset]),
                    [None, None] => (Op::InterpolateAtCentroid, [element, Value::NONE]),
                }
            }
            Op::ReadBackAttribute => (Op::LoadOutput, [vertex, element]),
            _ => (Op::LoadInput, [vertex, element]),
        };
        Inst::new(op, variable.ty(), operands).with_place(Place::whole(port.variable))
    }
}
