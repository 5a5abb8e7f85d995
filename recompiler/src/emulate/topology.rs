//! Which of a draw's vertices make each primitive.

use heaviside_ir::{Builder, DrawBuffer, InputTopology, Value};

use super::code::Code;
use super::scratch::header;
use crate::draw::{RESTART_WORDS, SCRATCH_HEADER_WORDS, word};

/// A value for each vertex of a primitive. Those past its last are absent.
pub(super) type Corners = [Value; 6];

/// A primitive's place in its strip. A list counts as a strip too, which restart can end.
#[derive(Clone, Copy)]
pub(super) struct InStrip {
    /// The position in the draw of the strip's first vertex.
    pub(super) start: Value,
    /// How many primitives of the strip come before it.
    pub(super) number: Value,
    pub(super) is_last: Value,
}

impl Code<'_> {
    /// The index at a position of the index buffer.
    pub(super) fn index_at(&mut self, position: Value) -> Value {
        let [size, offset] = [word::INDEX_BYTES, word::INDEX_OFFSET].map(|at| self.described(at));
        let byte = self.multiply_add(position, size, offset);
        let index = self.b.ushr_imm(byte, 2);
        let word = self.load_or_zero(DrawBuffer::Indices, index);
        let byte_in_word = self.b.bit_and_imm(byte, 3);
        let [start, width] = [byte_in_word, size].map(|bytes| self.b.shl_imm(bytes, 3));
        self.field(word, start, width, Builder::ushr)
    }

    /// From 1 to 32 bits of a word, extended as `shift_right` does.
    pub(super) fn field(
        &mut self,
        word: Value,
        start: Value,
        width: Value,
        shift_right: fn(&mut Builder, Value, Value) -> Value,
    ) -> Value {
        let end = self.b.iadd(start, width);
        let [above, spare] = [end, width].map(|bits| {
            let rest = self.b.ineg(bits);
            self.b.bit_and_imm(rest, 31)
        });
        let raised = self.b.shl(word, above);
        shift_right(self.b, raised, spare)
    }

    pub(super) fn is_restart(&mut self, index: Value) -> Value {
        let (restarts, restart) =
            (self.is_set(word::RESTARTS), self.described(word::RESTART_INDEX));
        let is_equal = self.b.ieq(index, restart);
        self.b.and(restarts, is_equal)
    }

    fn table_entry(&mut self, primitive: Value) -> [Value; RESTART_WORDS as usize] {
        let first = self.b.imul_imm(primitive, RESTART_WORDS);
        [0, 1].map(|word| self.b.iadd_imm(first, SCRATCH_HEADER_WORDS + word))
    }

    /// Enters a primitive in the table of a draw with restart.
    pub(super) fn list_primitive(&mut self, primitive: Value, place: InStrip) {
        let (doubled, is_last) =
            (self.b.shl_imm(place.number, 1), self.b.bits_if(place.is_last, 1));
        let words = [place.start, self.b.bit_or(doubled, is_last)];
        for (index, word) in self.table_entry(primitive).into_iter().zip(words) {
            self.store(DrawBuffer::Scratch, index, word);
        }
    }

    fn place_of(&mut self, primitive: Value) -> InStrip {
        let (next, primitives) = (self.b.iadd_imm(primitive, 1), self.header(header::PRIMITIVES));
        let is_last = self.b.ieq(next, primitives);
        let (doubled, is_last) = (self.b.shl_imm(primitive, 1), self.b.bits_if(is_last, 1));
        let in_only_strip = [Builder::ZERO, self.b.bit_or(doubled, is_last)];
        let restarts = self.is_set(word::RESTARTS);
        let listed = |code: &mut Self| {
            code.table_entry(primitive).map(|index| code.load(DrawBuffer::Scratch, index))
        };
        let [start, packed] = self.either(restarts, listed, in_only_strip);
        InStrip { start, number: self.b.ushr_imm(packed, 1), is_last: self.b.has_bits(packed, 1) }
    }

    /// The positions in the draw of a primitive's vertices, in the order that a geometry program sees.
    pub(super) fn corners(&mut self, topology: InputTopology, primitive: Value) -> Corners {
        let (place, step) = (self.place_of(primitive), self.described(word::STEP));
        let first = self.multiply_add(place.number, step, place.start);
        let count = topology.vertices() as usize;
        let mut corners = [Value::NONE; 6];
        for (offset, corner) in (0..).zip(&mut corners[..count]) {
            *corner = self.b.iadd_imm(first, offset);
        }
        let is_odd = self.b.has_bits(place.number, 1);
        let shared: &[Value] = match topology {
            InputTopology::Triangles => {
                let (in_strip, in_fan) =
                    (self.strip_triangle(first, is_odd), self.fan(place, first));
                let is_fan = self.is_set(word::IS_FAN);
                &self.select_each(is_fan, in_fan, in_strip)
            }
            InputTopology::TrianglesAdjacency => &self.adjacent_strip(place, first, is_odd),
            _ => return corners,
        };
        let is_list = self.b.ieq_imm(step, count as u32);
        for (corner, &shared) in corners.iter_mut().zip(shared) {
            *corner = self.b.select(is_list, *corner, shared);
        }
        corners
    }

    fn select_each<const N: usize>(
        &mut self,
        condition: Value,
        then: [Value; N],
        otherwise: [Value; N],
    ) -> [Value; N] {
        std::array::from_fn(|at| self.b.select(condition, then[at], otherwise[at]))
    }

    /// Every other triangle of a strip has two vertices exchanged, so that all wind alike. Those
    /// two are the ones that do not provoke.
    pub(super) fn strip_triangle(&mut self, first: Value, is_odd: Value) -> [Value; 3] {
        let [a, b, c] = [0, 1, 2].map(|offset| self.b.iadd_imm(first, offset));
        let last_provokes = self.is_set(word::LAST_PROVOKES);
        let odd = self.select_each(last_provokes, [b, a, c], [a, c, b]);
        self.select_each(is_odd, odd, [a, b, c])
    }

    /// The hub of a fan never provokes.
    fn fan(&mut self, place: InStrip, first: Value) -> [Value; 3] {
        let [b, c] = [1, 2].map(|offset| self.b.iadd_imm(first, offset));
        let last_provokes = self.is_set(word::LAST_PROVOKES);
        self.select_each(last_provokes, [place.start, b, c], [b, c, place.start])
    }

    /// The even vertices make the triangles. Each odd one lies across an outer edge of the strip;
    /// across an inner edge lies a vertex of the triangle before or after.
    fn adjacent_strip(&mut self, place: InStrip, first: Value, is_odd: Value) -> Corners {
        let [a, opening, b, outer, c, closing, following, preceding] =
            [0, 1, 2, 3, 4, 5, 6, -2].map(|offset: i32| self.b.iadd_imm(first, offset as u32));
        let is_first = self.b.ieq(place.number, Builder::ZERO);
        let before = self.b.select(is_first, opening, preceding);
        let after = self.b.select(place.is_last, closing, following);
        let last_provokes = self.is_set(word::LAST_PROVOKES);
        let odd = self.select_each(
            last_provokes,
            [b, before, a, outer, c, after],
            [a, outer, c, after, b, before],
        );
        self.select_each(is_odd, odd, [a, before, b, after, c, outer])
    }
}
