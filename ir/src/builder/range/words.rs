//! Cheap facts about the bits of a word, which make guards needless.

use crate::{Behaviour, Builder, Op, Type, Value};

/// How many definitions deep a question looks, which keeps its cost constant.
const DEPTH: u32 = 4;
/// No access needs more alignment than 16 bytes.
const ENOUGH_ZEROS: u32 = 4;

impl Builder {
    /// A number that the word, read as unsigned, never exceeds.
    pub fn upper_bound(&self, value: Value) -> u32 {
        self.bound(value, DEPTH)
    }

    /// Says that an input just loaded, or a component just extracted from one, never exceeds `bound`.
    pub fn assume_at_most(&mut self, input: Value, bound: u32) {
        if self.input_bounds.last().is_none_or(|&(last, _)| last < input) {
            self.input_bounds.push((input, bound));
        }
    }

    /// Half of all questions end here, without a call.
    #[inline(always)]
    fn bound(&self, value: Value, depth: u32) -> u32 {
        let inst = &self.function[value];
        match inst.op {
            _ if inst.ty != Type::U32 => u32::MAX,
            Op::Const => inst.word(),
            _ if depth == 0 || !self.optimize || inst.op.behaviour() != Behaviour::Pure => u32::MAX,
            _ => self.bound_of_result(value, depth),
        }
    }

    fn bound_of_result(&self, value: Value, depth: u32) -> u32 {
        let inst = self.inst(value);
        let bound = |position| self.bound(inst.operand(position), depth - 1);
        let bounded = |position| Some(bound(position)).filter(|&bound| bound != u32::MAX);
        let constant = |position| self.as_constant(inst.operand(position));
        let all_bits_of = |bound: u32| u32::MAX.checked_shr(bound.leading_zeros()).unwrap_or(0);
        let if_positive = |bound: u32| (bound as i32 >= 0).then_some(bound);
        let known = match inst.op {
            Op::BitAnd | Op::UMin => Some(bound(0).min(bound(1))),
            Op::BitOr | Op::BitXor => bounded(0).map(|first| all_bits_of(first | bound(1))),
            // A signed clamp may also come as the maximum of zero and a minimum.
            Op::SMax
                if let Some((_, most)) =
                    self.as_binary_with_constant(inst.operand(0), Op::SMin) =>
            {
                constant(1)
                    .and_then(if_positive)
                    .zip(if_positive(most))
                    .map(|(least, most)| least.max(most))
            }
            Op::UMax | Op::SMax => bounded(0).map(|first| first.max(bound(1))),
            Op::Select => bounded(2).map(|second| second.max(bound(1))),
            Op::SMin if self.is_positive(inst.operand(0), depth - 1) => if_positive(bound(1)),
            Op::IAdd => bounded(0).and_then(|first| first.checked_add(bound(1))),
            Op::IMul => bounded(0).and_then(|first| first.checked_mul(bound(1))),
            Op::UDiv => constant(1).and_then(|divisor| bound(0).checked_div(divisor)),
            Op::URem => bound(1).checked_sub(1),
            Op::Shl => constant(1).and_then(|count| bound(0).checked_mul(1u32.checked_shl(count)?)),
            Op::UShr => constant(1).and_then(|count| bound(0).checked_shr(count)),
            Op::UField => constant(2).and_then(|count| Some(1u32.checked_shl(count)? - 1)),
            Op::UConvert => {
                1u32.checked_shl(8 * self.ty(inst.operand(0)).bytes()).map(|end| end - 1)
            }
            Op::BitCount => Some(32),
            Op::WarpLane => Some(31),
            Op::LoadInput | Op::Extract => {
                let position = self.input_bounds.binary_search_by_key(&value, |&(input, _)| input);
                position.ok().map(|position| self.input_bounds[position].1)
            }
            _ => None,
        };
        known.unwrap_or(u32::MAX)
    }

    fn is_positive(&self, value: Value, depth: u32) -> bool {
        let floor = self.as_binary_with_constant(value, Op::SMax);
        floor.is_some_and(|(_, low)| low as i32 >= 0) || self.bound(value, depth) as i32 >= 0
    }

    /// A number of the word's lowest bits that are always zero.
    pub fn low_zero_bits(&self, value: Value) -> u32 {
        self.zeros(value, DEPTH)
    }

    #[inline(always)]
    fn zeros(&self, value: Value, depth: u32) -> u32 {
        let inst = &self.function[value];
        match inst.op {
            Op::Const => inst.word().trailing_zeros(),
            _ if depth == 0 || !self.optimize || inst.op.behaviour() != Behaviour::Pure => 0,
            _ => self.zeros_of_result(value, depth),
        }
    }

    fn zeros_of_result(&self, value: Value, depth: u32) -> u32 {
        let inst = self.inst(value);
        let zeros = |position| self.zeros(inst.operand(position), depth - 1);
        match inst.op {
            Op::IAdd
            | Op::ISub
            | Op::BitOr
            | Op::BitXor
            | Op::UMin
            | Op::UMax
            | Op::SMin
            | Op::SMax => match zeros(0) {
                0 => 0,
                first => first.min(zeros(1)),
            },
            Op::Select => zeros(1).min(zeros(2)),
            Op::BitAnd => zeros(0).max(zeros(1)),
            Op::IMul => (zeros(0) + zeros(1)).min(32),
            Op::Shl => match self.as_constant(inst.operand(1)).unwrap_or(0).min(32) {
                count @ ENOUGH_ZEROS.. => count,
                count => (zeros(0) + count).min(32),
            },
            Op::INeg => zeros(0),
            _ => 0,
        }
    }
}
