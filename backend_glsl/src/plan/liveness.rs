//! Whether a value is still needed at a point, answered from its uses and the tree of arms.

use heaviside_ir::{Value, refill};

/// The most arms and uses that one question looks at, which keeps planning linear. Beyond them a
/// value counts as live, at the cost of a copy.
const PATIENCE: usize = 64;

/// An arm of a branch, a loop's body, or the whole function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arm {
    /// The markers that open and close it.
    pub start: Value,
    pub end: Value,
    /// The markers that open and close its construct.
    pub construct: (Value, Value),
    pub parent: u32,
    pub is_terminated: bool,
    pub is_loop: bool,
}

/// What is known of a phi or one of its inputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Life {
    /// The phi in whose variable it would best be kept, if it flows into any.
    pub goal: Value,
    /// For such a phi: the variable that what flows into it should take.
    pub choice: Option<u32>,
    /// The first of its uses that the forward sweep has not passed; 0 for none.
    next_use: u32,
    last_use: Value,
}

/// A link of a value's list of uses, which is in the order of the stream but within a block.
#[derive(Clone, Copy, Debug, Default)]
struct Use {
    position: Value,
    next: u32,
}

/// The uses of values, and the arms that the forward sweep has entered.
#[derive(Debug, Default)]
pub struct Liveness {
    /// Only the entries of phis and their inputs mean anything.
    pub lives: Vec<Life>,
    pub arms: Vec<Arm>,
    /// The arm that the forward sweep is in.
    pub current: u32,
    uses: Vec<Use>,
}

impl Liveness {
    pub fn reset(&mut self, length: usize) {
        if self.lives.len() < length {
            self.lives.resize(length, Life::default());
        }
        refill(&mut self.uses, 1, Use::default());
        self.arms.clear();
        self.arms.push(Arm { end: Value(length as u32), ..Arm::default() });
        self.current = 0;
    }

    /// Records a use; the backward sweep calls this.
    #[inline(never)]
    pub fn note_use(&mut self, value: Value, position: Value) {
        let life = &mut self.lives[value.index()];
        let next = std::mem::replace(&mut life.next_use, self.uses.len() as u32);
        life.last_use = life.last_use.max(position);
        self.uses.push(Use { position, next });
    }

    /// Records that a value flows into a phi. A loop's phi outbids others, as its copies repeat.
    pub fn note_flow(&mut self, source: Value, phi: Value, is_back_edge: bool) {
        let onward = self.lives[phi.index()].goal.present().filter(|_| !is_back_edge);
        let goal = &mut self.lives[source.index()].goal;
        if is_back_edge || goal.present().is_none_or(|goal| goal >= source) {
            *goal = onward.unwrap_or(phi);
        }
    }

    #[inline]
    pub fn arm(&self) -> &Arm {
        &self.arms[self.current as usize]
    }

    /// Whether a path from `position`, which is in the current arm, reaches a use of the value.
    pub fn is_live(&mut self, value: Value, position: Value) -> bool {
        self.is_read_again_by_a_loop(value) || self.is_read_after(value, position)
    }

    fn is_read_again_by_a_loop(&self, value: Value) -> bool {
        let last_use = self.lives[value.index()].last_use;
        let mut arm = self.arm();
        for _ in 0..PATIENCE {
            if arm.start < value {
                return false;
            }
            if arm.is_loop && last_use > arm.start {
                return true;
            }
            arm = &self.arms[arm.parent as usize];
        }
        true
    }

    fn is_read_after(&mut self, value: Value, position: Value) -> bool {
        let next_use = &mut self.lives[value.index()].next_use;
        while *next_use != 0 && self.uses[*next_use as usize].position <= position {
            *next_use = self.uses[*next_use as usize].next;
        }
        let mut link = *next_use;
        let mut arm = self.arm();
        for _ in 0..PATIENCE {
            let Use { position: used_at, next } = self.uses[link as usize];
            if link == 0 || used_at > arm.end && arm.is_terminated {
                return false;
            } else if used_at <= arm.end {
                return true;
            } else if used_at <= arm.construct.1 {
                // It is in a later arm of the same branch.
                link = next;
            } else {
                arm = &self.arms[arm.parent as usize];
            }
        }
        true
    }
}
