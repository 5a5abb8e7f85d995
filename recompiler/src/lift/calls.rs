//! The run-time stack of the calls that are not inlined.

use heaviside_ir::{Buffer, BufferId, Builder, Inst, Op, Source, Space, Type, Value};

use super::Lifter;
use super::operands::vars;
use crate::flow::CallStack;

/// The stack: a private array, with the numbers of several calls in each word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calls {
    buffer: BufferId,
    shape: CallStack,
}

impl Calls {
    fn words(shape: CallStack) -> u32 {
        (shape.depth * shape.bits).div_ceil(u32::BITS)
    }

    /// The index of the word that holds the number at a depth, that word, and the number's first bit.
    fn slot(self, b: &mut Builder, depth: Value) -> [Value; 3] {
        let bit = b.shl_imm(depth, self.shape.bits.ilog2());
        let index = b.ushr_imm(bit, u32::BITS.ilog2());
        let index = b.umin_imm(index, Self::words(self.shape) - 1);
        let word = b.push(Inst::new(Op::Load, Type::U32, [index]).with_buffer(self.buffer));
        [index, word, b.bit_and_imm(bit, u32::BITS - 1)]
    }
}

impl Lifter<'_> {
    pub(super) fn begin_calls(&mut self, shape: CallStack) -> Calls {
        self.b.set(vars::CALL_DEPTH, Builder::ZERO);
        let array = Buffer::new(Space::Private, Source::Internal, 4 * Calls::words(shape));
        Calls { buffer: self.program.add_buffer(array), shape }
    }

    pub(super) fn push_call(&mut self, calls: Calls, number: u32) {
        self.approximate(
            "lanes may not rejoin after calls that are not inlined, and recursion thousands deep ends the thread",
        );
        self.end_straight_run();
        let depth = self.b.get(vars::CALL_DEPTH);
        let overflows = self.b.ieq_imm(depth, calls.shape.depth);
        self.b.begin_if(overflows);
        self.stop();
        self.b.end_if();
        let [index, old, first_bit] = calls.slot(self.b, depth);
        let [number, bits] = [number, calls.shape.bits].map(|it| self.b.constant(it));
        let new = self.b.insert_field(old, number, first_bit, bits);
        self.b.push(Inst::new(Op::Store, Type::U32, [index, new]).with_buffer(calls.buffer));
        let deeper = self.b.iadd_imm(depth, 1);
        self.b.set(vars::CALL_DEPTH, deeper);
    }

    pub(super) fn pop_call(&mut self, calls: Calls) {
        let depth = self.b.iadd_imm(self.b.get(vars::CALL_DEPTH), u32::MAX);
        let [_, word, first_bit] = calls.slot(self.b, depth);
        let bits = self.b.constant(calls.shape.bits);
        let number = self.b.pure(Inst::new(Op::UField, Type::U32, [word, first_bit, bits]));
        self.b.set(vars::CALL_DEPTH, depth);
        self.b.set(vars::DISPATCH, number);
    }
}
