//! Raising: finds again the vectors, built-in functions and loops that a compiler took apart.
//!
//! Nothing here knows how the tree is printed.

mod align;
mod dots;
mod guards;
mod idioms;
mod integers;
mod kinship;
mod outline;
mod prune;
mod roll;
mod sums;
mod variables;
mod vectors;

pub(crate) use self::prune::{keep_only, prune};
use crate::tree::{Id, Shader};

/// Whether every result keeps its bits. A step that does not regroups float arithmetic, or takes
/// what the source language leaves undefined not to happen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bits {
    Kept,
    Changed,
}

/// Gives something better for one scalar, whose operands have had their turn.
type Rule = fn(&mut Shader, Id) -> Option<Id>;
type Step = (fn(&mut Shader), Bits);

/// One sweep carries them all, after the removal of guards.
const RULES: [(Rule, Bits); 2] =
    [(integers::recognize, Bits::Kept), (sums::optional_term, Bits::Changed)];

const EXPRESSIONS: [Step; 4] = [
    (sums::flatten, Bits::Changed),
    (variables::group, Bits::Kept),
    (vectors::grow, Bits::Changed),
    (idioms::recognize, Bits::Changed),
];

/// Which steps are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Raiser {
    pub(crate) must_keep_bits: bool,
}

impl Raiser {
    fn allows(self, bits: Bits) -> bool {
        bits == Bits::Kept || !self.must_keep_bits
    }

    fn run(self, steps: &[Step], shader: &mut Shader) {
        steps.iter().filter(|step| self.allows(step.1)).for_each(|step| step.0(shader));
    }

    /// Finds vectors and built-in functions.
    pub(crate) fn expressions(self, shader: &mut Shader, keeps_guards: bool) {
        let guards = (!keeps_guards).then_some((guards::remove as Rule, Bits::Changed));
        shader.rewrite(|shader, id, operands, _| {
            let id = shader.tree.remake(id, operands);
            let rules = guards.iter().chain(&RULES).filter(|rule| self.allows(rule.1));
            rules.fold(id, |id, rule| rule.0(shader, id).unwrap_or(id))
        });
        self.run(&EXPRESSIONS, shader);
    }

    /// Rolls unrolled sums. It comes before constant buffers get their members, as it makes arrays of rows.
    pub(crate) fn loops(self, shader: &mut Shader) {
        self.run(&[(roll::roll, Bits::Changed)], shader);
    }

    /// Makes functions of what is repeated.
    pub(crate) fn functions(self, shader: &mut Shader) {
        self.run(&[(outline::outline, Bits::Kept)], shader);
    }
}
