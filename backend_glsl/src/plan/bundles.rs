//! The `bundle_operations` workaround: a sweep that finds the vector operations that the guest's compiler took apart.
//!
//! NVIDIA's GLSL compiler spends little longer on a vector operation than on a scalar one. Each lane
//! of a bundle is the operation that it was, so no result changes. All are computed where the first
//! stands, so a later one joins only if its operands are ready there.

use heaviside_ir::{Behaviour, Function, Inst, Op, Type, Value};

use super::{Plan, Role};
use crate::text::Word;

/// How many instructions after a first lane are searched for the others.
const REACH: u32 = 64;

/// Float operations of one kind that do not depend on each other.
#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    lanes: [Value; 4],
    /// For each position, the operand of each lane.
    operands: [[Value; 4]; 3],
    width: u8,
}

impl Bundle {
    fn of(first: Value, [a, b, c]: [Value; 3]) -> Self {
        Self { lanes: [first; 4], operands: [[a; 4], [b; 4], [c; 4]], width: 1 }
    }

    /// The operations, in order.
    #[inline]
    pub fn lanes(&self) -> &[Value] {
        &self.lanes[..self.width.into()]
    }

    /// Their operands at a position.
    #[inline]
    pub fn operands(&self, position: usize) -> &[Value] {
        &self.operands[position][..self.width.into()]
    }

    /// Adds a lane if there is room, unless that repeats a component which the lanes do not all share.
    /// Such a lane is usually the first of the next vector.
    fn offer(&mut self, function: &Function, lane: Value, operands: [Value; 3]) {
        let width = usize::from(self.width);
        let repeats = |(position, &own): (usize, &Value)| {
            let equal = self.operands(position).iter().filter(|&&other| other == own);
            width > 1 && function[own].op != Op::Const && (1..width).contains(&equal.count())
        };
        if width < self.lanes.len() && !operands.iter().enumerate().any(repeats) {
            self.lanes[width] = lane;
            (0..3).for_each(|position| self.operands[position][width] = operands[position]);
            self.width += 1;
        }
    }
}

/// What an operand is a component of. Operands with equal origins are a swizzle or a literal together.
///
/// It is the position of the value that holds it, or is negative for what needs no computing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Origin(i64);

impl Origin {
    const LITERAL: Self = Self(-1);

    fn value(value: Value) -> Self {
        Self(value.0.into())
    }

    fn input(variable: u16) -> Self {
        Self(-2 - i64::from(variable))
    }

    fn row(buffer: u16, row: u32) -> Self {
        Self(-((1 + i64::from(buffer)) << 32 | i64::from(row)))
    }
}

/// What the search knows of an instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate {
    /// For a lane, the first of its bundle.
    origin: Origin,
    /// The next operation of its kind that may be a lane, before any marker.
    next: Value,
}

/// Whether several of the operation are worth joining. A negation costs nothing where it is read.
fn has_vector_form(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FSub | FMul | Fma | FDiv | FAbs | FMin | FMax | Saturate)
        || matches!(
            op,
            RoundEven | Floor | Ceil | Trunc | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos
        )
}

impl Plan {
    #[inline(never)]
    pub(super) fn find_bundles(&mut self, function: &Function) {
        self.find_candidates(function);
        for first in (0..self.candidates.len() as u32).map(Value) {
            if self.candidates[first.index()].next != Value::NONE
                && !self[first].is_lane()
                && let Some(bundle) = self.widest_bundle(function, first)
            {
                let slot = self.bundles.len() as u32;
                for &lane in bundle.lanes() {
                    let role = if lane == first { Role::FirstLane } else { Role::Lane };
                    (self[lane].role, self[lane].slot) = (role, slot);
                    self.candidates[lane.index()].origin = Origin::value(first);
                }
                self.bundles.push((bundle, Word::default()));
            }
        }
    }

    fn find_candidates(&mut self, function: &Function) {
        self.candidates.clear();
        let mut latest = [Value::NONE; Op::ALL.len()];
        let mut marker = Value::NONE;
        for (value, inst) in function.iter() {
            let origin = match inst.op {
                Op::Const => Origin::LITERAL,
                Op::Uniform => Origin::row(inst.buffer().0, inst.uniform_offset() / 16),
                Op::LoadInput if !inst.is_indexed_place() => Origin::input(inst.place().variable.0),
                Op::FNeg | Op::Extract if self.is_repeated_modifier(&function.insts, inst) => {
                    self.candidates[inst.operand(0).index()].origin
                }
                _ => Origin::value(value),
            };
            self.candidates.push(Candidate { origin, next: Value::NONE });
            if has_vector_form(inst.op) && inst.ty == Type::F32 && !self[value].is_tracked {
                let previous = std::mem::replace(&mut latest[inst.op as usize], value);
                if previous > marker {
                    self.candidates[previous.index()].next = value;
                }
            } else if matches!(inst.op.behaviour(), Behaviour::Structure | Behaviour::Terminator) {
                marker = value;
            }
        }
    }

    /// The best bundle that starts with `first`, if any saves work.
    fn widest_bundle(&self, function: &Function, first: Value) -> Option<Bundle> {
        let commutes = matches!(function[first].op, Op::FAdd | Op::FMul | Op::Fma);
        let (operands, own) = self.operands_of(&function[first]);
        // One whose operands are all swizzles, and one for each operand that a constructor may gather.
        let mut plain = Bundle::of(first, operands);
        let mut gathering = [plain; 3];
        let next = |lane: &Value| self.candidates[lane.index()].next.present();
        let following = std::iter::successors(next(&first), next);
        for lane in following.take_while(|lane| lane.0 - first.0 <= REACH) {
            let (mut operands, mut theirs) = self.operands_of(&function[lane]);
            if theirs[0].max(theirs[1]).max(theirs[2]) >= Origin::value(first)
                || self[lane].is_lane()
            {
                continue;
            }
            let matches = |a, b| u8::from(own[0] == theirs[a]) + u8::from(own[1] == theirs[b]);
            if commutes && matches(1, 0) > matches(0, 1) {
                operands.swap(0, 1);
                theirs.swap(0, 1);
            }
            match [own[0] == theirs[0], own[1] == theirs[1], own[2] == theirs[2]] {
                [true, true, true] => {
                    plain.offer(function, lane, operands);
                    // With three lanes, no other bundle can be wider by two.
                    if plain.width < 3 {
                        gathering.iter_mut().for_each(|it| it.offer(function, lane, operands));
                    }
                }
                [false, true, true] => gathering[0].offer(function, lane, operands),
                [true, false, true] => gathering[1].offer(function, lane, operands),
                [true, true, false] => gathering[2].offer(function, lane, operands),
                _ => {}
            }
        }
        // Gathering costs about as much as one operation.
        let gathering = gathering.iter().max_by_key(|bundle| bundle.width);
        let gathering = gathering.filter(|bundle| bundle.width > plain.width + 1);
        gathering.or((plain.width > 1).then_some(&plain)).copied()
    }

    /// The operands, and their origins. Unused arguments are zero, which has an origin too.
    #[inline(always)]
    fn operands_of(&self, inst: &Inst) -> ([Value; 3], [Origin; 3]) {
        let origin = |position| {
            // What a negation was given may since have become a lane.
            let origin = self.candidates[inst.operand(position).index()].origin;
            usize::try_from(origin.0).map_or(origin, |holder| self.candidates[holder].origin)
        };
        ([inst.operand(0), inst.operand(1), inst.operand(2)], [origin(0), origin(1), origin(2)])
    }

    /// The bundle of which a value is a lane.
    #[inline]
    pub fn bundle(&self, lane: Value) -> &Bundle {
        &self.bundles[self[lane].slot as usize].0
    }

    /// The name of that bundle's variable, once its statement has been written.
    #[inline]
    pub fn bundle_name(&mut self, lane: Value) -> &mut Word<11> {
        let slot = self[lane].slot as usize;
        &mut self.bundles[slot].1
    }
}
