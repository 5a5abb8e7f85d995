//! The layout of the scratch buffer.
//!
//! A header comes first, then the table of primitives of a draw with restart, then the outputs of
//! the vertex program, then those of the geometry program. The last two hold one word of every
//! thread before the next word of any, so that neighbouring threads use neighbouring addresses.

use heaviside_ir::{DrawBuffer, Value};

use super::code::Code;
use crate::draw::SCRATCH_HEADER_WORDS;

/// The words of the header.
pub(super) mod header {
    /// The instances for which the buffer had no room. Embedders may read this one.
    pub const LOST_INSTANCES: u32 = 0;
    /// The arguments of a dispatch with a thread for each vertex.
    pub const VERTEX_DISPATCH: u32 = 1;
    /// Those of one with a thread for each geometry invocation, or without that stage, each primitive.
    pub const INVOCATION_DISPATCH: u32 = 4;
    pub const DRAW: u32 = 8;
    /// The vertices or indices of one instance.
    pub const VERTICES: u32 = 12;
    /// The primitives of one instance.
    pub const PRIMITIVES: u32 = 13;
    pub const INSTANCES: u32 = 14;
    /// The first vertex, or the first index.
    pub const FIRST: u32 = 15;
    pub const BASE_VERTEX: u32 = 16;
    pub const FIRST_INSTANCE: u32 = 17;
    /// Where the outputs of each program start.
    pub const VERTEX_OUTPUTS: u32 = 18;
    pub const GEOMETRY_OUTPUTS: u32 = 19;
    /// For each feedback buffer, the word of its bound range at which this draw starts.
    pub const FEEDBACK_STARTS: u32 = 20;
    /// For each stream, the primitives that its buffers have room for.
    pub const FEEDBACK_ROOM: u32 = 24;
    pub(super) const END: u32 = 28;
}

const _: () = assert!(header::END <= SCRATCH_HEADER_WORDS);

impl Code<'_> {
    pub(super) fn header(&mut self, word: u32) -> Value {
        let index = self.b.constant(word);
        self.load(DrawBuffer::Scratch, index)
    }

    pub(super) fn set_header(&mut self, first: u32, words: &[Value]) {
        for (index, &word) in (first..).zip(words) {
            let index = self.b.constant(index);
            self.store(DrawBuffer::Scratch, index, word);
        }
    }
}

/// A part of the scratch buffer in which every thread of a step has equally many words.
#[derive(Clone, Copy)]
pub(super) struct Region {
    start: Value,
    pub(super) threads: Value,
}

impl Region {
    /// The region whose start is in this word of the header.
    pub(super) fn new(code: &mut Code<'_>, start: u32, threads: Value) -> Self {
        Self { start: code.header(start), threads }
    }

    fn index(self, code: &mut Code<'_>, thread: Value, word: Value) -> Value {
        let first = code.b.iadd(self.start, thread);
        code.multiply_add(word, self.threads, first)
    }

    pub(super) fn load(self, code: &mut Code<'_>, thread: Value, word: Value) -> Value {
        let index = self.index(code, thread, word);
        code.load(DrawBuffer::Scratch, index)
    }

    pub(super) fn store(self, code: &mut Code<'_>, thread: Value, word: Value, value: Value) {
        let index = self.index(code, thread, word);
        code.store(DrawBuffer::Scratch, index, value);
    }
}
