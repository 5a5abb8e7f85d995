//! The guest's vertex program as a compute one, with a thread for each vertex of each instance.

use heaviside_ir::{BuiltIn, Inst, Op, Semantic, Value};

use super::attributes::Element;
use super::code::Code;
use super::interface::Interface;
use super::scratch::{Region, header};
use super::{Conversion, keep_built_in};
use crate::ErrorKind;
use crate::draw::word;
use crate::memory::first_words;

/// Where the outputs of the vertex program lie, and the vertices of one instance.
pub(super) fn outputs(code: &mut Code<'_>) -> (Region, Value) {
    let [vertices, instances] = [header::VERTICES, header::INSTANCES].map(|at| code.header(at));
    let threads = code.b.imul(vertices, instances);
    (Region::new(code, header::VERTEX_OUTPUTS, threads), vertices)
}

pub(super) struct Vertex<'a> {
    interface: &'a Interface,
    outputs: Region,
    thread: Value,
    element: Element,
    base_vertex: Value,
}

impl<'a> Vertex<'a> {
    /// Finds the thread's vertex. A thread that has none, or has the restart index, returns.
    pub(super) fn begin(code: &mut Code<'_>, interface: &'a Interface) -> Self {
        let (outputs, vertices) = outputs(code);
        let thread = code.own_item(outputs.threads);
        let [instance, position] = code.divide(thread, vertices);
        let [first, base_vertex, first_instance] =
            [header::FIRST, header::BASE_VERTEX, header::FIRST_INSTANCE].map(|at| code.header(at));
        let position = code.b.iadd(first, position);
        let is_indexed = code.is_set(word::INDEX_BYTES);
        let from_index = |code: &mut Code<'_>| {
            let index = code.index_at(position);
            let restarts = code.is_restart(index);
            let is_vertex = code.b.not(restarts);
            code.return_unless(is_vertex);
            [code.b.iadd(index, base_vertex)]
        };
        let [vertex] = code.either(is_indexed, from_index, [position]);
        let element = Element { vertex, instance, first_instance };
        Self { interface, outputs, thread, element, base_vertex }
    }

    fn load_input(&self, code: &mut Code<'_>, load: &Inst) -> Result<Value, ErrorKind> {
        let place = load.place();
        let variable = self.interface.variable(place.variable);
        let Element { vertex, instance, first_instance } = self.element;
        Ok(match variable.semantic {
            Semantic::BuiltIn(BuiltIn::VertexIndex) => vertex,
            Semantic::BuiltIn(BuiltIn::InstanceId) => instance,
            Semantic::BuiltIn(BuiltIn::InstanceIndex) => code.b.iadd(instance, first_instance),
            Semantic::BuiltIn(BuiltIn::BaseVertex) => self.base_vertex,
            Semantic::BuiltIn(BuiltIn::BaseInstance) => first_instance,
            Semantic::BuiltIn(BuiltIn::DrawIndex) => code.described(word::DRAW_INDEX),
            Semantic::Location { location, component } if variable.elements.is_none() => {
                let first = usize::from(component + place.component.unwrap_or(0));
                let count = load.ty.components();
                let words = first_words(count, |component| {
                    code.fetch(self.element, (location, first + component), variable.component_type)
                });
                code.b.vector(&words[..count])
            }
            _ => keep_built_in(code, variable)?,
        })
    }
}

impl Conversion for Vertex<'_> {
    fn replace(&mut self, code: &mut Code<'_>, inst: &Inst) -> Result<Option<Value>, ErrorKind> {
        let Self { interface, outputs, thread, .. } = *self;
        Ok(Some(match inst.op {
            Op::LoadInput => self.load_input(code, inst)?,
            Op::LoadOutput => interface
                .reach(code, inst, 0)?
                .load(code, |code, word| outputs.load(code, thread, word)),
            Op::StoreOutput => interface
                .reach(code, inst, 0)?
                .store(code, |code, word, value| outputs.store(code, thread, word, value)),
            _ => return Ok(None),
        }))
    }
}
