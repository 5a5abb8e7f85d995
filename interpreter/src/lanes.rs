//! Sets of a subgroup's lanes.

use std::ops::{BitOrAssign, SubAssign};

/// A set of lanes, which iterates from the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lanes(pub u128);

impl Lanes {
    /// The most lanes that a set holds.
    pub const MOST: u32 = u128::BITS;

    pub fn first(count: usize) -> Self {
        Self(u128::MAX.unbounded_shr(Self::MOST - count as u32))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn contains(self, lane: usize) -> bool {
        lane < Self::MOST as usize && self.0 >> lane & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lane = rest.trailing_zeros() as usize;
            rest &= rest.checked_sub(1)?;
            Some(lane)
        })
    }

    /// Those for which `holds` does.
    pub fn filter(self, holds: impl Fn(usize) -> bool) -> Self {
        Self(self.iter().fold(0, |set, lane| set | u128::from(holds(lane)) << lane))
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl SubAssign for Lanes {
    fn sub_assign(&mut self, other: Self) {
        self.0 &= !other.0;
    }
}
