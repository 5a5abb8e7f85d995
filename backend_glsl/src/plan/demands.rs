//! How the readers of a value take its bits.

use heaviside_ir::{Behaviour, Inst, Op};

use crate::forms::{Kind, form};

/// A set of the ways below.
pub type Demand = u8;
pub const AS_FLOAT: Demand = 1;
pub const AS_INTEGER: Demand = 2;
pub const AS_SIGNED: Demand = AS_INTEGER | 4;
pub const AS_UNSIGNED: Demand = AS_INTEGER | 8;
/// A reader might skip evaluating it, as `?:` and `&&` do.
pub const OPTIONAL: Demand = 16;

/// What an instruction demands of operands that have its own type.
#[inline(always)]
pub fn shared_demand(inst: &Inst, own: Demand) -> Demand {
    if inst.ty.is_float() { AS_FLOAT } else { own & (AS_SIGNED | AS_UNSIGNED) | AS_INTEGER }
}

/// What is demanded of one operand.
#[derive(Clone, Copy)]
pub struct Wish {
    fixed: Demand,
    /// The bits that it takes from the [`shared_demand`].
    shared: Demand,
}

impl Wish {
    #[inline]
    pub const fn of(kind: Kind) -> Self {
        let fixed = match kind {
            Kind::Float => AS_FLOAT,
            Kind::Signed => AS_SIGNED,
            Kind::Unsigned => AS_UNSIGNED,
            Kind::Integer => AS_INTEGER,
            Kind::Shared | Kind::Any => 0,
        };
        Self { fixed, shared: if matches!(kind, Kind::Shared) { Demand::MAX } else { 0 } }
    }

    #[inline(always)]
    pub fn demand(self, shared: Demand) -> Demand {
        self.fixed | self.shared & shared
    }
}

/// What the backward sweep asks about an operation, made from its form.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Rule {
    /// For each inline operand.
    pub wishes: [Wish; 3],
    pub operands: u8,
    /// Whether it only computes from its inline operands, each of which its text names once.
    pub is_plain: bool,
    /// Whether a result that the IR takes for a float is one in GLSL too.
    pub keeps_floats: bool,
    /// Whether drivers simplify it as if there were no NaN, unless it is `precise`.
    pub is_precise: bool,
}

impl Rule {
    #[inline(always)]
    pub fn of(op: Op) -> &'static Self {
        static RULES: [Rule; Op::ALL.len()] = {
            let mut rules = [Rule::new(Op::Nop); _];
            let mut index = 0;
            while index < rules.len() {
                rules[index] = Rule::new(Op::ALL[index]);
                index += 1;
            }
            rules
        };
        &RULES[op as usize]
    }

    const fn new(op: Op) -> Self {
        let form = form(op);
        let [first, second, third] = form.takes;
        let mut wishes = [Wish::of(first), Wish::of(second), Wish::of(third)];
        if matches!(op, Op::Select | Op::And | Op::Or | Op::FCompare) {
            wishes[1].fixed |= OPTIONAL;
            wishes[2].fixed |= OPTIONAL;
        }
        // Its negation may need tests for NaN, which repeat the operands.
        if matches!(op, Op::FCompare) {
            wishes[0].fixed |= OPTIONAL;
        }
        Self {
            wishes,
            operands: op.inline_operands() as u8,
            is_plain: matches!(op.behaviour(), Behaviour::Pure)
                && op.inline_operands() > 0
                && !matches!(op, Op::LoadInput | Op::FCompare),
            keeps_floats: matches!(form.gives, Kind::Float | Kind::Shared)
                && !matches!(op, Op::Phi),
            is_precise: matches!(op, Op::Saturate | Op::FMin | Op::FMax),
        }
    }
}
