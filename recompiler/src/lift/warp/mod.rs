//! Votes, shuffles, barriers and the derivatives that are made of them.

mod barrier;
mod quad;

use heaviside_ir::{BufferId, Builder, Inst, Op, Type, Value};
use heaviside_isa::{Predicate, ShuffleMode, VoteMode, op};

pub(super) use self::quad::is_quad_exchange;
use super::Lifter;

/// The bits of a lane's number.
const LANE_BITS: u32 = 31;
/// The bits of a lane's number that tell its quad.
const QUAD_BITS: u32 = 0x1c;

#[derive(Debug, Default)]
pub(super) struct State {
    /// Whether a `SAM` awaits its `RAM`.
    has_whole_quads: bool,
    /// The additions since the `SAM` that may be steps along a gradient.
    steps: Vec<(Value, quad::Step)>,
    /// The results of the gradient samples recovered so far, in order.
    own_samples: Vec<Value>,
    /// The shared word in which barriers count lanes.
    counter: Option<BufferId>,
}

impl Lifter<'_> {
    /// Runs before the first instruction.
    pub(super) fn begin_warps(&mut self) {
        let state = &mut self.scratch.warp;
        (state.has_whole_quads, state.counter) = (false, None);
        state.steps.clear();
        state.own_samples.clear();
    }

    pub(super) fn vote(&mut self, op: op::Vote) {
        let predicate = self.predicate(op.predicate);
        let ayes = self.ballot(predicate);
        self.set_register(op.dest, ayes);
        if op.dest_predicate == Predicate::TRUE {
            return;
        }
        let result = match op.mode {
            // The voter itself is active.
            VoteMode::Any if predicate == Builder::TRUE => predicate,
            VoteMode::All if predicate == Builder::FALSE => predicate,
            VoteMode::Any => self.b.ine(ayes, Builder::ZERO),
            VoteMode::All => self.holds_everywhere(predicate),
            VoteMode::Equal => {
                let (none, all) =
                    (self.b.ieq(ayes, Builder::ZERO), self.holds_everywhere(predicate));
                self.b.or(none, all)
            }
        };
        self.set_predicate(op.dest_predicate, result);
    }

    fn holds_everywhere(&mut self, condition: Value) -> Value {
        let negated = self.b.not(condition);
        let noes = self.ballot(negated);
        self.b.ieq(noes, Builder::ZERO)
    }

    fn ballot(&mut self, condition: Value) -> Value {
        if condition == Builder::FALSE {
            return Builder::ZERO;
        }
        self.b.push(Inst::new(Op::WarpBallot, Type::U32, [condition]))
    }

    pub(super) fn shfl(&mut self, op: op::Shfl) {
        let (value, operand, bounds) = (self.register(op.a), self.source(op.b), self.source(op.c));
        let operand = self.b.bit_and_imm(operand, LANE_BITS);
        let (result, is_inside) = match self.shuffle_in_quad(op.mode, value, operand, bounds) {
            Some(result) => (result, Builder::TRUE),
            None => self.shuffle_in_warp(op.mode, value, operand, bounds),
        };
        self.set_register(op.dest, result);
        self.set_predicate(op.dest_predicate, is_inside);
    }

    /// The value read, and whether its lane was in range. One that is not reads its own.
    fn shuffle_in_warp(
        &mut self,
        mode: ShuffleMode,
        value: Value,
        operand: Value,
        bounds: Value,
    ) -> (Value, Value) {
        let lane = self.lane();
        let segment_bits = self.b.field(bounds, 8, 5, false);
        let own_bits = self.b.bit_xor_imm(segment_bits, LANE_BITS);
        let segment = self.b.bit_and(lane, segment_bits);
        let clamp = self.b.bit_and(bounds, own_bits);
        let limit = self.b.bit_or(segment, clamp);
        let source = match mode {
            ShuffleMode::Index => {
                let in_segment = self.b.bit_and(operand, own_bits);
                self.b.bit_or(segment, in_segment)
            }
            ShuffleMode::Up => self.b.isub(lane, operand),
            ShuffleMode::Down => self.b.iadd(lane, operand),
            ShuffleMode::Butterfly => self.b.bit_xor(lane, operand),
        };
        let is_inside = match mode {
            ShuffleMode::Up => self.b.sle(limit, source),
            ShuffleMode::Index if clamp == own_bits => Builder::TRUE,
            _ => self.b.sle(source, limit),
        };
        let source = self.b.select(is_inside, source, lane);
        let stays_in_quad = mode != ShuffleMode::Butterfly
            && self.b.as_constant(segment_bits).is_some_and(|bits| bits & QUAD_BITS == QUAD_BITS);
        let result = if stays_in_quad {
            let source = self.b.bit_and_imm(source, 3);
            self.exchange(Op::QuadShuffle, value, source)
        } else {
            self.exchange(Op::WarpShuffle, value, source)
        };
        (result, is_inside)
    }

    fn exchange(&mut self, op: Op, value: Value, lane: Value) -> Value {
        if matches!(self.b.inst(value).op, Op::Const | Op::Uniform) {
            return value;
        }
        self.b.push(Inst::new(op, Type::U32, [value, lane]))
    }

    fn lane(&mut self) -> Value {
        self.b.number(Inst::new(Op::WarpLane, Type::U32, []))
    }
}
