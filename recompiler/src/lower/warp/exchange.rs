//! Ballots and shuffles through shared memory. Every lane of the workgroup must run them, active or not.

use heaviside_ir::{
    Atomic, Buffer, BufferId, Builder, BuiltIn, Inst, Op, Program, Source, Space, Type, Value,
};

use super::{LANES, threads};

pub(super) struct Exchange {
    lanes: u32,
    /// The caller's thread in the workgroup, that thread's warp, and its lane there.
    thread: Value,
    warp: Value,
    pub(super) lane: Value,
    /// The lane's bit of a ballot, and the other bits.
    own_bit: Value,
    other_bits: Value,
    /// A word for each warp, and one for each lane. They are declared when first used.
    ballots: Option<BufferId>,
    values: Option<BufferId>,
}

fn declare(buffer: &mut Option<BufferId>, program: &mut Program, words: u32) -> BufferId {
    *buffer.get_or_insert_with(|| {
        program.add_buffer(Buffer::new(Space::Shared, Source::Internal, 4 * words))
    })
}

fn barrier(b: &mut Builder) {
    b.push(Inst::new(Op::Barrier, Type::Void, []));
}

impl Exchange {
    /// Adds what all exchanges need, so it must come first in the function.
    pub(super) fn new(b: &mut Builder, program: &mut Program) -> Self {
        let thread = program.load_built_in(b, BuiltIn::LocalInvocationIndex);
        let (lane, one) = (b.bit_and_imm(thread, LANES - 1), b.constant(1));
        let own_bit = b.shl(one, lane);
        Self {
            lanes: threads(program),
            thread,
            warp: b.ushr_imm(thread, LANES.ilog2()),
            lane,
            own_bit,
            other_bits: b.bit_not(own_bit),
            ballots: None,
            values: None,
        }
    }

    fn warps(&self) -> u32 {
        self.lanes.div_ceil(LANES)
    }

    /// The result of a warp operation whose operands are already in the new function.
    pub(super) fn perform(
        &mut self,
        b: &mut Builder,
        program: &mut Program,
        inst: Inst,
        active: Value,
    ) -> Value {
        if inst.op == Op::WarpBallot {
            let vote = b.and(active, inst.operand(0));
            let ballots = self.post_votes(b, program, vote);
            let ballot = self.read_votes(b, ballots, self.warp);
            barrier(b);
            return ballot;
        }
        let words = self.warps() * LANES;
        let values = declare(&mut self.values, program, words);
        b.push(Inst::new(Op::Store, Type::U32, [self.thread, inst.operand(0)]).with_buffer(values));
        barrier(b);
        let within = if inst.op == Op::QuadShuffle { 3 } else { LANES - 1 };
        let (first, lane) =
            (b.bit_and_imm(self.thread, !within), b.bit_and_imm(inst.operand(1), within));
        let source = b.bit_or(first, lane);
        let value = b.push(Inst::new(Op::Load, Type::U32, [source]).with_buffer(values));
        barrier(b);
        value
    }

    /// Whether a condition holds in any lane of the workgroup.
    pub(super) fn any_in_workgroup(
        &mut self,
        b: &mut Builder,
        program: &mut Program,
        condition: Value,
    ) -> Value {
        let ballots = self.post_votes(b, program, condition);
        let votes = (0..self.warps()).fold(Builder::ZERO, |votes, warp| {
            let warp = b.constant(warp);
            let ballot = self.read_votes(b, ballots, warp);
            b.bit_or(votes, ballot)
        });
        barrier(b);
        b.ine(votes, Builder::ZERO)
    }

    /// Each lane rewrites its own bit, so the words never need clearing.
    fn post_votes(&mut self, b: &mut Builder, program: &mut Program, vote: Value) -> BufferId {
        let warps = self.warps();
        let ballots = declare(&mut self.ballots, program, warps);
        let vote = b.select(vote, self.own_bit, Builder::ZERO);
        for (atomic, operand) in [(Atomic::BitAnd, self.other_bits), (Atomic::BitOr, vote)] {
            let update = Inst::new(Op::Atomic, Type::U32, [self.warp, operand]);
            b.push(update.with_buffer(ballots).with_atomic(atomic));
        }
        barrier(b);
        ballots
    }

    /// Nothing writes the bits of the lanes that a partial warp lacks.
    fn read_votes(&self, b: &mut Builder, ballots: BufferId, warp: Value) -> Value {
        let word = b.push(Inst::new(Op::Load, Type::U32, [warp]).with_buffer(ballots));
        if self.lanes.is_multiple_of(LANES) {
            return word;
        }
        let (is_partial, present) =
            (b.ieq_imm(warp, self.lanes / LANES), b.constant((1 << (self.lanes % LANES)) - 1));
        let mask = b.select(is_partial, present, Builder::ONES);
        b.bit_and(word, mask)
    }
}
