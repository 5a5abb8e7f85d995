//! The `bundle_operations` workaround: a sweep that finds the vector operations that the guest's compiler took apart.
//!
//! NVIDIA's GLSL compiler spends about as long on a scalar operation as on a vector one. Each lane
//! of a bundle is the operation that it was, so no result changes.

use heaviside_ir::{Function, Op, Type, Value};

use super::{Plan, Role};

/// Neighbouring float operations of one kind that do not depend on each other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bundle {
    lanes: [Value; 4],
    width: u8,
    /// A bit for each operand whose lanes do not come from one vector or one scalar.
    gathered: u8,
}

impl Bundle {
    fn of(first: Value) -> Self {
        Self { lanes: [first; 4], width: 1, gathered: 0 }
    }

    /// Gathering two operands costs the operation that it saves.
    fn is_futile(&self) -> bool {
        self.width == 2 && self.gathered != 0
    }

    /// The operations, in order.
    #[inline]
    pub fn lanes(&self) -> &[Value] {
        &self.lanes[..self.width.into()]
    }
}

/// What an operand is a lane of. Operands with equal origins are a swizzle or a literal together.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin(u64);

impl Origin {
    const LITERAL: Self = Self(0);

    /// The vector that holds it, or else itself.
    fn value(value: Value) -> Self {
        Self(value.0.into())
    }

    fn bundle(slot: u32) -> Self {
        Self(1 << 32 | u64::from(slot))
    }

    fn row(buffer: u16, row: u32) -> Self {
        Self((2 + u64::from(buffer)) << 32 | u64::from(row))
    }
}

impl Plan {
    #[inline(never)]
    pub(super) fn find_bundles(&mut self, function: &Function) {
        // The operation of the open bundle, or one that no lane has.
        let (mut open, mut open_op) = (Bundle::default(), Op::Nop);
        for (value, inst) in function.iter() {
            let is_lane = match inst.op {
                Op::Nop | Op::Const => continue,
                _ if self[value].is_tracked => false,
                Op::Uniform | Op::Extract => continue,
                Op::LoadInput if inst.args == [0; 3] => continue,
                Op::FNeg | Op::FAbs if !open.lanes.contains(&inst.operand(0)) => continue,
                Op::FNeg | Op::FAbs => false,
                op => {
                    (Op::FAdd as u8..=Op::Cos as u8).contains(&(op as u8)) && inst.ty == Type::F32
                }
            };
            if is_lane
                && inst.op == open_op
                && let Some(wider) = self.extended(function, open, value)
            {
                open = wider;
                continue;
            }
            if open.width > 1 && !open.is_futile() {
                self.close(open);
            }
            (open, open_op) = (Bundle::of(value), if is_lane { inst.op } else { Op::Nop });
        }
    }

    /// The bundle with one more lane, and without its first if that only happened to come before.
    fn extended(&self, function: &Function, bundle: Bundle, value: Value) -> Option<Bundle> {
        if !bundle.is_futile() {
            return self.with_lane(function, bundle, value);
        }
        match self.with_lane(function, Bundle::of(bundle.lanes[1]), value) {
            Some(pair) if pair.gathered == 0 => Some(pair),
            pair => self.with_lane(function, bundle, value).or(pair),
        }
    }

    /// Adds a lane, if that leaves at most one operand to be gathered.
    #[inline(always)]
    fn with_lane(&self, function: &Function, mut bundle: Bundle, value: Value) -> Option<Bundle> {
        if usize::from(bundle.width) >= bundle.lanes.len() {
            return None;
        }
        let (first, inst) = (&function[bundle.lanes[0]], &function[value]);
        // Unused arguments are zero in both.
        for position in 0..3 {
            let (own, theirs) = (inst.operand(position), first.operand(position));
            if own != theirs && self.origin(function, own) != self.origin(function, theirs) {
                bundle.gathered |= 1 << position;
                if !bundle.gathered.is_power_of_two() || bundle.lanes.contains(&own) {
                    return None;
                }
            }
        }
        bundle.lanes[usize::from(bundle.width)] = value;
        bundle.width += 1;
        Some(bundle)
    }

    #[inline(always)]
    fn origin(&self, function: &Function, mut value: Value) -> Origin {
        if matches!(function[value].op, Op::FNeg | Op::FAbs) {
            value = function[value].operand(0);
        }
        let inst = &function[value];
        match inst.op {
            Op::Const => Origin::LITERAL,
            Op::Uniform => Origin::row(inst.aux, inst.args[0] / 16),
            Op::Extract => Origin::value(inst.operand(0)),
            _ if self[value].is_lane() => Origin::bundle(self[value].slot),
            _ => Origin::value(value),
        }
    }

    fn close(&mut self, bundle: Bundle) {
        let slot = self.bundles.len() as u32;
        for (lane, &value) in (1..).zip(bundle.lanes()) {
            let role = if lane == bundle.width { Role::LastLane } else { Role::Lane };
            (self[value].role, self[value].slot) = (role, slot);
        }
        self.bundles.push(bundle);
    }

    /// The bundle of which a value is a lane.
    #[inline]
    pub fn bundle(&self, lane: Value) -> &Bundle {
        &self.bundles[self[lane].slot as usize]
    }
}
