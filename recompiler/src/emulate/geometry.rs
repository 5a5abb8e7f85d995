//! The guest's geometry program as a compute one, with a thread for each invocation.
//!
//! Every thread has room for the most that it may emit, so none waits to learn where its output
//! goes, and the order of the threads is the guest's order of primitives.

use heaviside_ir::{BufferId, Builder, BuiltIn, Inst, Modes, Op, Rate, Semantic, Space, Value};

use super::code::Code;
use super::interface::{Interface, Reach, words_of};
use super::primitives::Invocation;
use super::scratch::{Region, header};
use super::{Conversion, Pipeline, keep_built_in};
use crate::ErrorKind;

/// The guest's geometry streams.
pub(super) const STREAMS: u8 = 4;

/// What one invocation leaves in the scratch buffer: its vertices, and then for each stream that is
/// drawn or recorded, a list of primitives.
#[derive(Clone, Copy)]
pub(super) struct Emitted<'a> {
    pub(super) interface: &'a Interface,
    pub(super) modes: Modes,
    /// A bit for each stream that has a list.
    streams: u8,
}

/// The words of a stream's list.
pub(super) mod list {
    /// How many primitives there are.
    pub const COUNT: u32 = 0;
    /// How many the invocations before it have emitted. Only transform feedback needs this.
    pub const EARLIER: u32 = 1;
    /// For each primitive, twice its first vertex, plus one if it is an odd one of its strip.
    pub const ENTRIES: u32 = 2;
}

impl<'a> Emitted<'a> {
    pub(super) fn new(interface: &'a Interface, modes: Modes) -> Self {
        let streams =
            interface.outputs().fold(1, |streams, (output, _)| streams | 1 << output.stream);
        Self { interface, modes, streams }
    }

    /// The most primitives of one invocation.
    pub(super) fn most_primitives(&self) -> u32 {
        (self.modes.output_vertices + 1).saturating_sub(self.modes.output_topology.vertices())
    }

    fn streams(&self) -> impl Iterator<Item = u8> {
        (0..STREAMS).filter(|stream| self.streams >> stream & 1 == 1)
    }

    /// Where a stream's list starts.
    pub(super) fn list(&self, stream: u8) -> u32 {
        let earlier_lists = self.streams().filter(|&other| other < stream).count() as u32;
        let vertices = self.modes.output_vertices * self.interface.words;
        vertices + earlier_lists * (list::ENTRIES + self.most_primitives())
    }

    /// The words of one invocation.
    pub(super) fn words(&self) -> u32 {
        self.list(STREAMS)
    }

    pub(super) fn region(&self, code: &mut Code<'_>, threads: Value) -> Region {
        Region::new(code, header::GEOMETRY_OUTPUTS, threads)
    }
}

/// The words of a thread's state, which its outputs follow.
mod state {
    pub const VERTICES: u32 = 0;
    /// The vertices of the strip that is being emitted.
    pub const STRIP: u32 = 1;
    /// For each stream, its primitives.
    pub const PRIMITIVES: u32 = 2;
    pub const OUTPUTS: u32 = PRIMITIVES + super::STREAMS as u32;
}

pub(super) struct Geometry<'a> {
    pipeline: &'a Pipeline<'a>,
    emitted: Emitted<'a>,
    invocation: Invocation,
    region: Region,
    /// Private words. Drivers keep them in registers, as their indices are constants.
    state: BufferId,
}

impl<'a> Geometry<'a> {
    /// Finds the thread's primitive. A thread that has none returns.
    pub(super) fn begin(
        code: &mut Code<'_>,
        pipeline: &'a Pipeline<'a>,
        emitted: Emitted<'a>,
    ) -> Self {
        let threads = pipeline.threads(code);
        let thread = code.own_item(threads);
        let invocation = Invocation::new(code, pipeline, thread);
        let words = state::OUTPUTS + emitted.interface.words;
        let (region, state) = (emitted.region(code, threads), code.array(Space::Private, words));
        let geometry = Self { pipeline, emitted, invocation, region, state };
        for word in 0..words {
            geometry.set(code, word, Builder::ZERO);
        }
        geometry
    }

    fn get(&self, code: &mut Code<'_>, word: u32) -> Value {
        let index = code.b.constant(word);
        code.load_from(self.state, index)
    }

    fn set(&self, code: &mut Code<'_>, word: u32, value: Value) {
        let index = code.b.constant(word);
        code.store_to(self.state, index, value);
    }

    /// Adds one to a word of the state, and gives what it was.
    fn count(&self, code: &mut Code<'_>, word: u32) -> Value {
        let before = self.get(code, word);
        let after = code.b.iadd_imm(before, 1);
        self.set(code, word, after);
        before
    }

    fn load_input(&self, code: &mut Code<'_>, load: &Inst) -> Result<Value, ErrorKind> {
        let variable = self.emitted.interface.variable(load.place().variable);
        match variable.semantic {
            _ if variable.rate == Rate::Vertex => {}
            Semantic::BuiltIn(BuiltIn::PrimitiveId) => return Ok(self.invocation.primitive),
            Semantic::BuiltIn(BuiltIn::InvocationId) => return Ok(self.invocation.number),
            _ => return keep_built_in(code, variable),
        }
        let start = self.pipeline.vertex.first_word(variable)?;
        let Invocation { vertex_outputs, corners, .. } = self.invocation;
        let vertex =
            code.pick(&corners[..self.pipeline.input.vertices() as usize], load.operand(0));
        let reach = Reach::new(code, load, variable, start);
        Ok(reach.load(code, |code, word| vertex_outputs.load(code, vertex, word)))
    }

    /// A vertex past the most that the program declared is dropped, as it is on the guest.
    fn emit(&self, code: &mut Code<'_>, stream: u8) {
        let Emitted { interface, modes, .. } = self.emitted;
        let emitted = self.get(code, state::VERTICES);
        let has_room = code.b.ult_imm(emitted, modes.output_vertices);
        code.when(has_room, |code| {
            let vertex = self.count(code, state::VERTICES);
            let first = code.b.imul_imm(vertex, interface.words);
            for (output, start) in interface.outputs().filter(|(output, _)| output.stream == stream)
            {
                for word in start..start + words_of(output) {
                    let value = self.get(code, state::OUTPUTS + word);
                    let word = code.b.iadd_imm(first, word);
                    self.region.store(code, self.invocation.thread, word, value);
                }
            }
            if self.emitted.streams >> stream & 1 == 1 {
                self.extend_strip(code, stream, vertex);
            }
        });
    }

    /// One strip serves all streams, as only points can go to several.
    fn extend_strip(&self, code: &mut Code<'_>, stream: u8, vertex: Value) {
        let others = code.b.constant(self.emitted.modes.output_topology.vertices() - 1);
        let before = self.count(code, state::STRIP);
        let ends_primitive = code.b.ule(others, before);
        code.when(ends_primitive, |code| {
            let [first, number] = [vertex, before].map(|last| code.b.isub(last, others));
            let (doubled, is_odd) = (code.b.shl_imm(first, 1), code.b.bit_and_imm(number, 1));
            let entry = code.b.bit_or(doubled, is_odd);
            let primitive = self.count(code, state::PRIMITIVES + u32::from(stream));
            let word = code.b.iadd_imm(primitive, self.emitted.list(stream) + list::ENTRIES);
            self.region.store(code, self.invocation.thread, word, entry);
        });
    }

    fn finish(&self, code: &mut Code<'_>) {
        for stream in self.emitted.streams() {
            let primitives = self.get(code, state::PRIMITIVES + u32::from(stream));
            let word = code.b.constant(self.emitted.list(stream) + list::COUNT);
            self.region.store(code, self.invocation.thread, word, primitives);
        }
    }
}

impl Conversion for Geometry<'_> {
    fn replace(&mut self, code: &mut Code<'_>, inst: &Inst) -> Result<Option<Value>, ErrorKind> {
        let reach = |code: &mut Code<'_>| self.emitted.interface.reach(code, inst, state::OUTPUTS);
        Ok(Some(match inst.op {
            Op::LoadInput => self.load_input(code, inst)?,
            Op::LoadOutput => {
                reach(code)?.load(code, |code, word| code.load_from(self.state, word))
            }
            Op::StoreOutput => {
                reach(code)?.store(code, |code, word, value| code.store_to(self.state, word, value))
            }
            Op::EmitVertex => {
                self.emit(code, inst.stream() as u8);
                Value::NONE
            }
            Op::EndPrimitive => {
                self.set(code, state::STRIP, Builder::ZERO);
                Value::NONE
            }
            Op::Return => {
                self.finish(code);
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }
}
