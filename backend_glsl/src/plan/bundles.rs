//! The `bundle_operations` workaround: a sweep that finds the vector operations that the guest's compiler took apart.
//!
//! NVIDIA's GLSL compiler spends little longer on a vector operation than on a scalar one. Each lane
//! of a bundle is the operation that it was, so no result changes. All are computed where the first
//! stands, so a later one joins only if its operands are ready there.

use heaviside_ir::{Behaviour, Function, Inst, Op, Place, Type, Value};

use super::{Plan, Role};

/// How many instructions after a first lane are searched for the others.
const REACH: usize = 64;

/// Float operations of one kind that do not depend on each other.
#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    lanes: [Value; 4],
    /// For each position, the operand of each lane.
    operands: [[Value; 4]; 3],
    width: u8,
}

impl Bundle {
    fn of(first: Value, operands: [Value; 3]) -> Self {
        Self { lanes: [first; 4], operands: operands.map(|operand| [operand; 4]), width: 1 }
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
            function[own].op != Op::Const && (1..width).contains(&equal.count())
        };
        if width < self.lanes.len() && !operands.iter().enumerate().any(repeats) {
            self.lanes[width] = lane;
            (0..3).for_each(|position| self.operands[position][width] = operands[position]);
            self.width += 1;
        }
    }
}

/// What an operand is a component of. Operands with equal origins are a swizzle or a literal together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Literal,
    Row {
        buffer: u16,
        row: u32,
    },
    Input(u16),
    /// The value that holds it, or the first lane of its bundle. It is ready after that.
    Value(Value),
}

impl Plan {
    #[inline(never)]
    pub(super) fn find_bundles(&mut self, function: &Function) {
        for (value, inst) in function.iter() {
            if self.may_be_lane(value, inst)
                && let Some(bundle) = self.widest_bundle(function, value)
            {
                let slot = self.bundles.len() as u32;
                for &lane in bundle.lanes() {
                    let role = if lane == value { Role::FirstLane } else { Role::Lane };
                    (self[lane].role, self[lane].slot) = (role, slot);
                }
                self.bundles.push(bundle);
            }
        }
    }

    #[inline]
    fn may_be_lane(&self, value: Value, inst: &Inst) -> bool {
        (Op::FAdd as u8..=Op::Cos as u8).contains(&(inst.op as u8))
            && inst.op != Op::FNeg
            && inst.ty == Type::F32
            && !self[value].is_tracked
            && !self[value].is_lane()
    }

    /// The best bundle that starts with `first`, if any saves work.
    fn widest_bundle(&self, function: &Function, first: Value) -> Option<Bundle> {
        // Unused arguments are zero, which has an origin too.
        let (op, operands) = (function[first].op, function[first].args.map(Value));
        let own = operands.map(|operand| self.origin(function, operand));
        // One whose operands are all swizzles, and one for each operand that a constructor may gather.
        let mut plain = Bundle::of(first, operands);
        let mut gathering = [plain; 3];
        let is_straight = |inst: &&Inst| {
            !matches!(inst.op.behaviour(), Behaviour::Structure | Behaviour::Terminator)
        };
        let following = function.insts[first.index() + 1..].iter().take(REACH);
        for (inst, lane) in following.take_while(is_straight).zip((first.0 + 1..).map(Value)) {
            if inst.op != op || !self.may_be_lane(lane, inst) {
                continue;
            }
            let mut operands = inst.args.map(Value);
            let mut theirs = operands.map(|operand| self.origin(function, operand));
            if theirs.iter().any(|origin| matches!(origin, &Origin::Value(at) if at >= first)) {
                continue;
            }
            let matches = |a, b| u8::from(own[0] == theirs[a]) + u8::from(own[1] == theirs[b]);
            if matches!(op, Op::FAdd | Op::FMul | Op::Fma) && matches(1, 0) > matches(0, 1) {
                operands.swap(0, 1);
                theirs.swap(0, 1);
            }
            if theirs == own {
                plain.offer(function, lane, operands);
            }
            for (gathered, bundle) in gathering.iter_mut().enumerate() {
                if (0..3).all(|position| position == gathered || theirs[position] == own[position])
                {
                    bundle.offer(function, lane, operands);
                }
            }
        }
        // Gathering costs about as much as one operation.
        let gathering = gathering.into_iter().max_by_key(|bundle| bundle.width);
        let gathering = gathering.filter(|bundle| bundle.width > plain.width + 1);
        gathering.or((plain.width > 1).then_some(plain))
    }

    #[inline]
    fn origin(&self, function: &Function, mut value: Value) -> Origin {
        if function[value].op == Op::FNeg
            && self.is_repeated_modifier(&function.insts, &function[value])
        {
            value = function[value].operand(0);
        }
        let inst = &function[value];
        match inst.op {
            Op::Const => Origin::Literal,
            Op::Uniform => Origin::Row { buffer: inst.aux, row: inst.args[0] / 16 },
            Op::LoadInput if inst.args == [0; 3] => {
                Origin::Input(Place::from_aux(inst.aux).variable.0)
            }
            Op::Extract if self.is_repeated_modifier(&function.insts, inst) => {
                Origin::Value(inst.operand(0))
            }
            _ if self[value].is_lane() => Origin::Value(self.bundle(value).lanes[0]),
            _ => Origin::Value(value),
        }
    }

    /// The bundle of which a value is a lane.
    #[inline]
    pub fn bundle(&self, lane: Value) -> &Bundle {
        &self.bundles[self[lane].slot as usize]
    }
}
