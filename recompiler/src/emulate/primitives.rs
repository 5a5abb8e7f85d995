//! The finished primitives, as the steps that record and draw them read them: those that the
//! geometry program emitted, or without one, the draw's own.

use heaviside_ir::{OutputTopology, Value};

use super::code::Code;
use super::geometry::list;
use super::scratch::{Region, header};
use super::topology::Corners;
use super::{Pipeline, vertex};

/// One run of the geometry program. Without that program, each of the draw's primitives counts as
/// an invocation that emits itself.
#[derive(Clone, Copy)]
pub(super) struct Invocation {
    /// Its number among all invocations of the draw.
    pub(super) thread: Value,
    /// Its number among those of its primitive.
    pub(super) number: Value,
    /// Its primitive's number within the instance.
    pub(super) primitive: Value,
    pub(super) vertex_outputs: Region,
    /// The threads of the vertex program that made its primitive's vertices.
    pub(super) corners: Corners,
}

impl Invocation {
    pub(super) fn new(code: &mut Code<'_>, pipeline: &Pipeline<'_>, thread: Value) -> Self {
        let invocations = code.b.constant(pipeline.invocations());
        let [in_draw, number] = code.divide(thread, invocations);
        let primitives = code.header(header::PRIMITIVES);
        let [instance, primitive] = code.divide(in_draw, primitives);
        let (vertex_outputs, vertices) = vertex::outputs(code);
        let corners = code.corners(pipeline.input, primitive).map(|position| match position {
            Value::NONE => Value::NONE,
            _ => code.multiply_add(instance, vertices, position),
        });
        Self { thread, number, primitive, vertex_outputs, corners }
    }
}

/// The vertices of one finished primitive.
pub(super) struct Primitive {
    region: Region,
    /// For each vertex, the thread that wrote it.
    threads: [Value; 3],
    /// For each vertex, where it starts among that thread's words.
    starts: [Value; 3],
    corners: usize,
}

/// One of those vertices.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    region: Region,
    thread: Value,
    start: Value,
}

impl Primitive {
    pub(super) fn corner(&self, code: &mut Code<'_>, position: Value) -> Corner {
        let [thread, start] =
            [self.threads, self.starts].map(|each| code.pick(&each[..self.corners], position));
        Corner { region: self.region, thread, start }
    }
}

impl Corner {
    /// One word of the last stage's outputs.
    pub(super) fn load(self, code: &mut Code<'_>, word: u32) -> Value {
        let word = code.b.iadd_imm(self.start, word);
        self.region.load(code, self.thread, word)
    }
}

impl Pipeline<'_> {
    /// The invocations of one instance.
    pub(super) fn threads_of_instance(&self, code: &mut Code<'_>) -> Value {
        let primitives = code.header(header::PRIMITIVES);
        code.b.imul_imm(primitives, self.invocations())
    }

    /// The invocations of the whole draw.
    pub(super) fn threads(&self, code: &mut Code<'_>) -> Value {
        let (each, instances) = (self.threads_of_instance(code), code.header(header::INSTANCES));
        code.b.imul(each, instances)
    }

    /// A word of an invocation's list for a stream, if there is a geometry program.
    fn listed(&self, code: &mut Code<'_>, thread: Value, stream: u8, word: Value) -> Option<Value> {
        let emitted = self.geometry?;
        let (threads, word) = (self.threads(code), code.b.iadd_imm(word, emitted.list(stream)));
        Some(emitted.region(code, threads).load(code, thread, word))
    }

    /// How many primitives an invocation gave to a stream.
    pub(super) fn count(&self, code: &mut Code<'_>, thread: Value, stream: u8) -> Value {
        let word = code.b.constant(list::COUNT);
        self.listed(code, thread, stream, word).unwrap_or_else(|| code.b.constant(1))
    }

    /// How many primitives the invocations before it gave to a stream that is recorded.
    pub(super) fn earlier(&self, code: &mut Code<'_>, thread: Value, stream: u8) -> Value {
        let word = code.b.constant(list::EARLIER);
        self.listed(code, thread, stream, word).unwrap_or(thread)
    }

    /// One of the primitives that an invocation gave to a stream.
    pub(super) fn primitive(
        &self,
        code: &mut Code<'_>,
        (thread, stream): (Value, u8),
        number: Value,
    ) -> Primitive {
        let corners = self.corners() as usize;
        let word = code.b.iadd_imm(number, list::ENTRIES);
        let (Some(emitted), Some(entry)) = (self.geometry, self.listed(code, thread, stream, word))
        else {
            let invocation = Invocation::new(code, self, thread);
            let mut threads = [Value::NONE; 3];
            for (thread, &own) in threads.iter_mut().zip(self.input.own_vertices()) {
                *thread = invocation.corners[own as usize];
            }
            let starts = [code.b.constant(0); 3];
            return Primitive { region: invocation.vertex_outputs, threads, starts, corners };
        };
        let (first, is_odd) = (code.b.ushr_imm(entry, 1), code.b.has_bits(entry, 1));
        let vertices = match emitted.modes.output_topology {
            OutputTopology::TriangleStrip => code.strip_triangle(first, is_odd),
            _ => [0, 1, 2].map(|offset| code.b.iadd_imm(first, offset)),
        };
        let starts = vertices.map(|vertex| code.b.imul_imm(vertex, emitted.interface.words));
        let threads = self.threads(code);
        Primitive { region: emitted.region(code, threads), threads: [thread; 3], starts, corners }
    }
}
