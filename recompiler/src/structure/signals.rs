//! Gives each signal that is tested a flag, and drops the others.

use heaviside_ir::refill;

use super::order::Position;
use super::{FLAGS, Step};

/// What a pending jump is going to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label(u32);

impl Label {
    pub(super) fn join(join: Position) -> Self {
        Self(2 * join)
    }

    pub(super) fn repeat(header: Position) -> Self {
        Self(2 * header + 1)
    }
}

/// A step, or something done to a signal. Each is lowered, then raised by its jumps, then tested at most once.
#[derive(Clone, Copy, Debug)]
pub(super) enum Draft {
    Step(Step),
    Lower(Label),
    Raise(Label),
    Test { label: Label, negate: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Carrier {
    Untested,
    /// The label's number in the one variable that all such labels share. Booleans make better
    /// code, but a phi for each of thousands, as a huge switch would need, makes quadratic code.
    Number,
    Flag(u8),
}

#[derive(Debug, Default)]
pub(super) struct Signals {
    carriers: Vec<Carrier>,
}

impl Signals {
    pub(super) fn resolve(&mut self, drafts: &[Draft], positions: Position, steps: &mut Vec<Step>) {
        refill(&mut self.carriers, 2 * positions as usize, Carrier::Untested);
        for draft in drafts {
            if let Draft::Test { label, .. } = draft {
                self.carriers[label.0 as usize] = Carrier::Number;
            }
        }
        let mut free_flags: u32 = (1 << FLAGS) - 1;
        steps.clear();
        for &draft in drafts {
            let label = match draft {
                Draft::Step(step) => {
                    steps.push(step);
                    continue;
                }
                Draft::Lower(label) | Draft::Raise(label) | Draft::Test { label, .. } => label.0,
            };
            let carrier = &mut self.carriers[label as usize];
            if matches!(draft, Draft::Lower(_)) && *carrier == Carrier::Number && free_flags != 0 {
                *carrier = Carrier::Flag(free_flags.trailing_zeros() as u8);
                free_flags &= free_flags - 1;
            }
            steps.push(match (draft, *carrier) {
                (_, Carrier::Untested) => continue,
                (Draft::Test { negate, .. }, Carrier::Flag(flag)) => {
                    free_flags |= 1 << flag;
                    Step::IfFlag { flag, negate }
                }
                (Draft::Test { negate, .. }, Carrier::Number) => Step::IfLabel { label, negate },
                (_, Carrier::Flag(flag)) => {
                    Step::SetFlag { flag, value: matches!(draft, Draft::Raise(_)) }
                }
                (Draft::Raise(_), Carrier::Number) => Step::SetLabel(label),
                (_, Carrier::Number) => Step::SetLabel(0),
            });
        }
    }
}
