//! Exchanges within a quad, and the derivatives and gradients that compilers make of them.
//!
//! Recovering those does not depend on `optimize`: a host may have no shuffle at all.

use heaviside_ir::{Builder, FloatMode, Op, Stage, Type, Value};
use heaviside_isa::{ShuffleMode, Source, op};

use super::{LANE_BITS, QUAD_BITS};
use crate::lift::{Lifter, float};

/// The operand `c` of a shuffle whose segments are quads.
const QUAD_BOUNDS: u32 = QUAD_BITS << 8 | 3;

/// The most operations between a word and the branch that tests one of its bits.
const TEST_DEPTH: usize = 8;

/// What `FSWZADD` computes in one lane.
mod term {
    pub(super) const SUM: u8 = 0;
    pub(super) const B_MINUS_A: u8 = 1;
    pub(super) const A_MINUS_B: u8 = 2;
    pub(super) const B: u8 = 3;
}

/// An `FSWZADD` that adds a length in one column, or in one row, of the quad.
#[derive(Clone, Copy, Debug)]
pub(in crate::lift) struct Step {
    pub(in crate::lift) start: Value,
    pub(in crate::lift) length: Value,
    /// 0 along x, 1 along y.
    pub(in crate::lift) direction: usize,
}

/// Whether a shuffle is the first half of a derivative.
pub(in crate::lift) fn is_quad_exchange(op: &op::Shfl) -> bool {
    op.mode == ShuffleMode::Butterfly && op.c == Source::Immediate(QUAD_BOUNDS)
}

/// The direction along which alone the lanes' terms differ, with the first and the second term.
fn as_directed(
    [top_left, top_right, bottom_left, bottom_right]: [u8; 4],
) -> Option<(usize, [u8; 2])> {
    if (top_left, top_right) == (bottom_left, bottom_right) {
        Some((0, [top_left, top_right]))
    } else {
        ((top_left, bottom_left) == (top_right, bottom_right))
            .then_some((1, [top_left, bottom_left]))
    }
}

impl Lifter<'_> {
    /// The result of a shuffle that plainly reads a lane of the same quad, and is always in range.
    pub(super) fn shuffle_in_quad(
        &mut self,
        mode: ShuffleMode,
        value: Value,
        operand: Value,
        bounds: Value,
    ) -> Option<Value> {
        let bounds = self.b.as_constant(bounds)?;
        let segment_bits = bounds >> 8 & LANE_BITS;
        if (bounds | segment_bits) & LANE_BITS != LANE_BITS {
            return None;
        }
        let source = match (mode, self.b.as_constant(operand)) {
            (ShuffleMode::Index, _) if segment_bits == QUAD_BITS => {
                if self.has_whole_quads() && self.is_own_sample(value) {
                    return Some(value);
                }
                self.b.bit_and_imm(operand, 3)
            }
            (ShuffleMode::Butterfly, Some(flipped @ 1..4)) if flipped & segment_bits == 0 => {
                let lane = self.quad_lane();
                self.b.bit_xor_imm(lane, flipped)
            }
            _ => return None,
        };
        Some(self.exchange(Op::QuadShuffle, value, source))
    }

    fn quad_lane(&mut self) -> Value {
        let lane = self.lane();
        self.b.bit_and_imm(lane, 3)
    }

    pub(in crate::lift) fn fswzadd(&mut self, op: op::Fswzadd) {
        let (a, b) = (self.register(op.a), self.register(op.b));
        let terms = [6, 4, 2, 0].map(|shift| op.operations >> shift & 3);
        let directed = as_directed(terms);
        let result =
            match directed.and_then(|(direction, terms)| self.derivative(a, b, direction, terms)) {
                Some(derivative) => derivative,
                None => self.swizzled_sum(a, b, terms, float::mode(op.flush, op.rounding)),
            };
        if let Some((direction, [term::B, term::SUM] | [term::B_MINUS_A, term::B])) = directed
            && self.has_whole_quads()
        {
            self.scratch.warp.steps.push((result, Step { start: b, length: a, direction }));
        }
        self.set_float(op.dest, result, false, op.set_cc);
    }

    /// The difference between a value and its neighbour's, which every lane takes the same way round.
    fn derivative(
        &mut self,
        a: Value,
        b: Value,
        direction: usize,
        terms: [u8; 2],
    ) -> Option<Value> {
        let takes_a_first = match terms {
            [term::A_MINUS_B, term::B_MINUS_A] => true,
            [term::B_MINUS_A, term::A_MINUS_B] => false,
            _ => return None,
        };
        if a == b {
            return Some(self.b.float_op(Op::FSub, FloatMode::PRECISE, [a, b]));
        }
        let is_neighbour = |shuffled, own| {
            self.b.as_binary(shuffled, Op::QuadShuffle).is_some_and(|(value, source)| {
                let flipped = self.b.as_binary_with_constant(source, Op::BitXor);
                value == own && flipped.is_some_and(|(_, flipped)| flipped == 1 << direction)
            })
        };
        let (own, is_forward) = match (is_neighbour(a, b), is_neighbour(b, a)) {
            _ if self.stage != Stage::Fragment => return None,
            (true, _) => (b, takes_a_first),
            (_, true) => (a, !takes_a_first),
            _ => return None,
        };
        let slope = self.b.float_op(
            [Op::DerivativeX, Op::DerivativeY][direction],
            FloatMode::empty(),
            [own],
        );
        Some(if is_forward { slope } else { self.b.fneg(slope) })
    }

    fn swizzled_sum(&mut self, a: Value, b: Value, terms: [u8; 4], mode: FloatMode) -> Value {
        let lanes_with = |wanted| {
            (0..4).filter(|&lane| terms[lane] == wanted).fold(0, |lanes, lane| lanes | 1 << lane)
        };
        let [negates_a, negates_b, drops_a] = [term::B_MINUS_A, term::A_MINUS_B, term::B]
            .map(|term| self.is_quad_lane(lanes_with(term)));
        let (minus_a, minus_b) = (self.b.fneg(a), self.b.fneg(b));
        let a = self.b.select(negates_a, minus_a, a);
        let a = self.b.select(drops_a, Builder::ZERO, a);
        let b = self.b.select(negates_b, minus_b, b);
        self.b.float_op(Op::FAdd, mode, [a, b])
    }

    /// Whether the caller's bit is set in a mask of the four lanes.
    fn is_quad_lane(&mut self, lanes: u32) -> Value {
        if lanes == 0 || lanes == 0b1111 {
            return Builder::boolean(lanes != 0);
        }
        let (lanes, lane) = (self.b.constant(lanes), self.quad_lane());
        let shifted = self.b.ushr(lanes, lane);
        self.b.has_bits(shifted, 1)
    }

    /// A `MOV` in which only some lanes of each quad take part.
    #[cold]
    pub(in crate::lift) fn move_in_lanes(&mut self, op: op::Mov) {
        let mut value = self.source(op.a);
        // Each round of a gradient sample keeps one lane's result, but here gives all four.
        if !self.is_own_sample(value) {
            let takes_part = self.is_quad_lane(op.lanes.into());
            value = self.b.select(takes_part, value, self.register(op.dest));
        }
        self.set_register(op.dest, value);
    }

    /// `SAM` and `RAM`. Hosts keep whole quads running by themselves, or have none.
    pub(in crate::lift) fn set_whole_quads(&mut self, has_whole_quads: bool) {
        self.scratch.warp.has_whole_quads = has_whole_quads;
        self.scratch.warp.steps.clear();
    }

    pub(in crate::lift) fn has_whole_quads(&self) -> bool {
        self.scratch.warp.has_whole_quads
    }

    pub(in crate::lift) fn as_quad_step(&self, value: Value) -> Option<Step> {
        let steps = &self.scratch.warp.steps;
        steps
            .binary_search_by_key(&value, |&(result, _)| result)
            .ok()
            .map(|position| steps[position].1)
    }

    /// Each lane's own value, if this one is one lane's spread over its quad.
    pub(in crate::lift) fn before_broadcast(&self, value: Value) -> Value {
        self.b.as_binary_with_constant(value, Op::QuadShuffle).map_or(value, |(own, _)| own)
    }

    /// NVIDIA's compiler may skip the round of a lane that is not active, by testing the quad's part
    /// of a ballot. A recovered round serves every lane, so the part is taken to be full: then only
    /// the last round's sample is live, and the host needs no ballot.
    pub(in crate::lift) fn run_every_round(&mut self) {
        let mut tested = self.b.innermost_condition();
        for _ in 0..TEST_DEPTH {
            let inst = self.b.inst(tested);
            if inst.op == Op::UShr && self.is_active_part_of_quad(inst.operand(0), inst.operand(1))
            {
                return self.b.replace_with_constant(tested, u32::MAX);
            }
            match inst.op {
                // The guard of a shift by 32 or more.
                Op::Select if inst.ty != Type::Bool => tested = inst.operand(1),
                Op::Select | Op::Not | Op::And | Op::IEq | Op::INe | Op::SLt | Op::BitAnd => {
                    tested = inst.operand(0)
                }
                _ => return,
            }
        }
    }

    fn is_active_part_of_quad(&self, ballot: Value, shift: Value) -> bool {
        let quad = match self.b.as_binary_with_constant(shift, Op::BitAnd) {
            Some((unwrapped, LANE_BITS)) => self.b.as_binary_with_constant(unwrapped, Op::BitAnd),
            quad => quad,
        };
        self.b.as_binary(ballot, Op::WarpBallot).is_some_and(|(voters, _)| voters == Builder::TRUE)
            && quad.is_some_and(|(lane, bits)| {
                bits == QUAD_BITS && self.b.inst(lane).op == Op::WarpLane
            })
    }

    /// Notes the results of a recovered gradient sample, which are already in the lanes that want them.
    pub(in crate::lift) fn note_own_samples(&mut self, results: &[Value]) {
        let is_computed = |result: &&Value| self.b.as_constant(**result).is_none();
        self.scratch.warp.own_samples.extend(results.iter().filter(is_computed));
    }

    fn is_own_sample(&self, value: Value) -> bool {
        self.scratch.warp.own_samples.binary_search(&value).is_ok()
    }
}
