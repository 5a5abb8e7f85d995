//! Turns the loads of attributes into loads of variables.

use heaviside_ir::{Inst, Interpolation, Op, Place, Rate, Semantic, Type, Value};

use super::ports::Port;
use super::survey::Load;
use super::{Linked, Linker};
use crate::attribute::words;

impl Linker<'_> {
    pub(super) fn link_loads(&mut self) -> Linked {
        for position in 0..self.scratch.survey.loads.len() {
            let load = self.scratch.survey.loads[position];
            self.load = load.at;
            // A vector access is free until the first of its words claims it for a port.
            if self.program.main[load.source].op == load.access.op {
                self.program.main[load.source] = Inst::NOP;
            }
            let found = match load.access.op {
                Op::ReadBackAttribute => self.scratch.outputs.port_of(load.word),
                _ => self.input_port(load.word)?,
            };
            self.program.main[load.at] = match found {
                Some((port, component)) => self.load_component(&load, port, component as u8),
                None => Inst::constant(Type::U32, words::default_bits(load.word).into()),
            };
        }
        Ok(())
    }

    /// The instruction that gives one component of a port, in place of a load.
    #[inline]
    fn load_component(&mut self, load: &Load, port: Port, component: u8) -> Inst {
        let (ty, source) = (self.program[port.variable].ty(), self.program.main[load.source]);
        let extract =
            |vector| Inst::new(Op::Extract, ty.component(), [vector]).with_component(component);
        if source.op != Op::Nop && source.place().variable == port.variable {
            return extract(load.source);
        }
        let whole = self.load_port(load, port);
        if ty.components() == 1 {
            whole
        } else if source.op == Op::Nop && load.source != load.at {
            self.program.main[load.source] = whole;
            extract(load.source)
        } else if matches!(whole.op, Op::LoadInput | Op::LoadOutput) {
            let place = Place { variable: port.variable, component: Some(component) };
            Inst { ty: ty.component(), ..whole }.with_place(place)
        } else {
            extract(self.scratch.edits.insert(&mut self.program.main, load.at, whole))
        }
    }

    /// The instruction that reads the whole of a port as a load reads its attribute.
    fn load_port(&mut self, &Load { access, source, .. }: &Load, port: Port) -> Inst {
        let element = port.element.map_or(Value::NONE, |element| {
            let room = &mut (source.0..source.0);
            self.scratch.edits.constant(&mut self.program.main, room, element.into())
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
