//! What the steps of an emulated draw are written with: its buffers, branches, loops and scans.

use heaviside_ir::{
    Buffer, BufferId, Builder, BuiltIn, DrawBuffer, Inst, Op, Program, Source, Space, Type, Value,
};

use crate::GuestDraw;

/// The threads of a workgroup, in a step that has a thread for each vertex or primitive.
pub(super) const WORKGROUP: u32 = 64;
/// The workgroups in one row of such a step's dispatch. Every host takes this many along an axis.
const ROW: u32 = 1 << 15;

/// Adds code to one step's program.
pub(super) struct Code<'a> {
    pub(super) b: &'a mut Builder,
    pub(super) program: &'a mut Program,
}

impl Code<'_> {
    /// The id of one of the draw's buffers, which is declared if it is new.
    pub(super) fn buffer(&mut self, which: DrawBuffer) -> BufferId {
        let (space, bytes) = match which {
            DrawBuffer::Description => (Space::Uniform, 4 * GuestDraw::DESCRIPTION_WORDS as u32),
            _ => (Space::Storage, 0),
        };
        let source = Source::Draw(which);
        match self.program.buffers.iter().position(|buffer| buffer.source == source) {
            Some(index) => BufferId(index as u16),
            None => self.program.add_buffer(Buffer::new(space, source, bytes)),
        }
    }

    /// Declares words that belong to the program.
    pub(super) fn array(&mut self, space: Space, words: u32) -> BufferId {
        self.program.add_buffer(Buffer::new(space, Source::Internal, 4 * words))
    }

    /// A word of the draw's description.
    pub(super) fn described(&mut self, word: usize) -> Value {
        let description = self.buffer(DrawBuffer::Description);
        self.b.uniform(description, 4 * word as u32)
    }

    /// Whether a word of the description is not zero.
    pub(super) fn is_set(&mut self, word: usize) -> Value {
        let word = self.described(word);
        self.b.ine(word, Builder::ZERO)
    }

    pub(super) fn load_from(&mut self, buffer: BufferId, index: Value) -> Value {
        self.b.push(Inst::new(Op::Load, Type::U32, [index]).with_buffer(buffer))
    }

    pub(super) fn store_to(&mut self, buffer: BufferId, index: Value, word: Value) {
        self.b.push(Inst::new(Op::Store, Type::U32, [index, word]).with_buffer(buffer));
    }

    pub(super) fn load(&mut self, buffer: DrawBuffer, index: Value) -> Value {
        let buffer = self.buffer(buffer);
        self.load_from(buffer, index)
    }

    pub(super) fn store(&mut self, buffer: DrawBuffer, index: Value, word: Value) {
        let buffer = self.buffer(buffer);
        self.store_to(buffer, index, word);
    }

    /// The words of the range that is bound.
    pub(super) fn length(&mut self, buffer: DrawBuffer) -> Value {
        let buffer = self.buffer(buffer);
        self.b.number(Inst::new(Op::BufferWords, Type::U32, []).with_buffer(buffer))
    }

    /// A word of a guest buffer. Past the end it is zero, as it is for a host's vertex input.
    pub(super) fn load_or_zero(&mut self, buffer: DrawBuffer, index: Value) -> Value {
        let length = self.length(buffer);
        let is_inside = self.b.ult(index, length);
        let index = self.b.select(is_inside, index, Builder::ZERO);
        let word = self.load(buffer, index);
        self.b.select(is_inside, word, Builder::ZERO)
    }

    /// `a * b + c`.
    pub(super) fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.b.imul(a, b);
        self.b.iadd(product, c)
    }

    /// `a - b`, or zero if that is negative.
    pub(super) fn excess(&mut self, a: Value, b: Value) -> Value {
        let least = self.b.umin(a, b);
        self.b.isub(a, least)
    }

    /// The quotient and the remainder.
    pub(super) fn divide(&mut self, dividend: Value, divisor: Value) -> [Value; 2] {
        let quotient = self.b.udiv(dividend, divisor);
        let product = self.b.imul(quotient, divisor);
        [quotient, self.b.isub(dividend, product)]
    }

    /// The entry of `choices` at `position`; the last for a position past them.
    pub(super) fn pick(&mut self, choices: &[Value], position: Value) -> Value {
        let (&last, others) = choices.split_last().expect("a primitive has a vertex");
        (0..).zip(others).fold(last, |otherwise, (number, &choice)| {
            let is_chosen = self.b.ieq_imm(position, number);
            self.b.select(is_chosen, choice, otherwise)
        })
    }

    pub(super) fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.b.begin_if(condition);
        then(self);
        self.b.end_if();
    }

    pub(super) fn return_unless(&mut self, condition: Value) {
        let is_done = self.b.not(condition);
        self.when(is_done, |code| code.b.terminate(Op::Return, Value::NONE));
    }

    /// The words that `then` gives where the condition holds, and `otherwise` elsewhere.
    pub(super) fn either<const N: usize>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> [Value; N],
        otherwise: [Value; N],
    ) -> [Value; N] {
        let marker = self.b.begin_if(condition);
        let then = then(self);
        self.b.end_if();
        std::array::from_fn(|at| self.b.phi(marker, Type::U32, [then[at], otherwise[at]]))
    }

    /// Runs `body` on each number from `start` up to `end`, carrying words from one to the next.
    pub(super) fn fold<const N: usize>(
        &mut self,
        [start, end]: [Value; 2],
        initial: [Value; N],
        body: impl FnOnce(&mut Self, Value, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let marker = self.b.begin_loop([]);
        let number = self.b.phi(marker, Type::U32, [start]);
        let state = initial.map(|value| self.b.phi(marker, Type::U32, [value]));
        let is_done = self.b.ule(end, number);
        self.b.break_if(is_done);
        let next = body(self, number, state);
        let next_number = self.b.iadd_imm(number, 1);
        self.b.end_loop();
        self.b.set_phi_operands(number, [start, next_number]);
        for at in 0..N {
            self.b.set_phi_operands(state[at], [initial[at], next[at]]);
        }
        state.map(|value| self.b.phi(marker, Type::U32, [value]))
    }

    /// The workgroups along x, y and z that give a thread to each of `items`.
    pub(super) fn workgroups_for(&mut self, items: Value) -> [Value; 3] {
        let groups = self.divide_up(items, WORKGROUP);
        [self.b.umin_imm(groups, ROW), self.divide_up(groups, ROW), self.b.constant(1)]
    }

    /// This thread's item in such a dispatch. A thread that has none returns.
    pub(super) fn own_item(&mut self, items: Value) -> Value {
        let group = self.program.load_built_in(self.b, BuiltIn::WorkgroupId);
        let [column, row] = [0, 1].map(|axis| self.b.extract(group, axis));
        let [row_length, width] = [ROW, WORKGROUP].map(|size| self.b.constant(size));
        let (group, lane) = (self.multiply_add(row, row_length, column), self.lane());
        let item = self.multiply_add(group, width, lane);
        let has_item = self.b.ult(item, items);
        self.return_unless(has_item);
        item
    }

    fn divide_up(&mut self, dividend: Value, divisor: u32) -> Value {
        let raised = self.b.iadd_imm(dividend, divisor - 1);
        self.b.udiv_imm(raised, divisor)
    }

    fn lane(&mut self) -> Value {
        self.program.load_built_in(self.b, BuiltIn::LocalInvocationIndex)
    }

    /// Runs `then` in the first thread of the workgroup alone.
    pub(super) fn once(&mut self, then: impl FnOnce(&mut Self)) {
        let lane = self.lane();
        let is_first = self.b.ieq(lane, Builder::ZERO);
        self.when(is_first, then);
    }

    /// The start and the end of this thread's share of `items`, in a step of one workgroup.
    pub(super) fn own_share(&mut self, items: Value) -> [Value; 2] {
        let (length, lane) = (self.divide_up(items, self.threads()), self.lane());
        let start = self.b.imul(lane, length);
        let end = self.b.iadd(start, length);
        [start, end].map(|bound| self.b.umin(bound, items))
    }

    fn threads(&self) -> u32 {
        self.program.modes.workgroup_size[0]
    }

    /// Combines a word of each thread, by the scan of Hillis and Steele (1986). Gives what the
    /// earlier threads' words make, and what all make. Zero must change nothing in `combine`.
    pub(super) fn scan(
        &mut self,
        mut word: Value,
        combine: fn(&mut Builder, Value, Value) -> Value,
    ) -> [Value; 2] {
        let (threads, lane) = (self.threads(), self.lane());
        let shared = self.array(Space::Shared, threads);
        let barrier = |code: &mut Self| code.b.push(Inst::new(Op::Barrier, Type::Void, []));
        let exchange = |code: &mut Self, word, distance| {
            code.store_to(shared, lane, word);
            barrier(code);
            let distance = code.b.constant(distance);
            let (exists, earlier) = (code.b.ule(distance, lane), code.excess(lane, distance));
            let earlier = code.load_from(shared, earlier);
            code.b.select(exists, earlier, Builder::ZERO)
        };
        for round in 0..threads.ilog2() {
            let earlier = exchange(self, word, 1 << round);
            word = combine(self.b, word, earlier);
            barrier(self);
        }
        let earlier = exchange(self, word, 1);
        let last = self.b.constant(threads - 1);
        [earlier, self.load_from(shared, last)]
    }
}
