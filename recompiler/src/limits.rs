//! What a program may hold. Each limit is far above any real shader, and past it translation is refused.

use heaviside_ir::{Builder, Program};

use crate::ErrorKind;

/// A limit, with the name under which an error reports it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    what: &'static str,
    pub(crate) most: usize,
}

impl Limit {
    pub(crate) const fn new(what: &'static str, most: usize) -> Self {
        Self { what, most }
    }

    /// One of the profile's limits.
    pub(crate) fn of_host(what: &'static str, most: u32) -> Self {
        Self { what, most: most as usize }
    }

    /// Refuses a count that is past the limit.
    #[inline]
    pub(crate) fn check(self, count: usize) -> Result<(), ErrorKind> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    pub(crate) fn exceeded(self) -> ErrorKind {
        ErrorKind::Limit { what: self.what, limit: self.most as u64 }
    }
}

pub(crate) const CODE_BYTES: Limit = Limit { what: "bytes of code", most: 4 << 20 };
/// Code is copied once for each control stack that reaches it, and once for each inlined call.
pub(crate) const COPIED_WORDS: Limit =
    Limit { what: "words of code, after copying", most: 1 << 20 };
pub(crate) const CONTROL_STACK: Limit = Limit { what: "entries on the control stack", most: 4096 };
/// SPIR-V allows 1,023.
const NESTING: Limit = Limit { what: "nested constructs", most: 1000 };
/// SPIR-V allows 16,383 cases in a switch.
pub(crate) const SWITCH_CASES: Limit = Limit { what: "cases in one jump", most: 16_000 };
/// SPIR-V allows about four million ids.
const IR_INSTRUCTIONS: Limit = Limit { what: "IR instructions", most: 3 << 20 };
/// A join of many edges has an operand for each edge and each register that differs.
const IR_OPERANDS: Limit = Limit { what: "phi operands", most: 16 << 20 };
/// Following jumps back to their tables may pass a word many times.
pub(crate) const SEARCHED_WORDS: Limit =
    Limit { what: "words searched for jump tables", most: 8 << 20 };
/// The size of the stack of shared calls, which holds each call's number in as few bits as it needs.
pub(crate) const CALL_STACK_BITS: u32 = 1 << 15;

/// The IR instructions that a stage of this many words may come to. Only copies of code reach it:
/// no one guest instruction takes so many.
pub(crate) fn ir_budget(words: usize) -> usize {
    IR_INSTRUCTIONS.most.min((1 << 17) + 2048 * words)
}

/// The same while inlining has copied much code. Past it, the calls are shared instead.
pub(crate) fn inlined_ir_budget(words: usize) -> usize {
    IR_INSTRUCTIONS.most.min((1 << 16) + 32 * words)
}

/// Refuses a count of instructions that is past the builder's budget.
#[inline]
pub(crate) fn check_instructions(builder: &Builder, count: usize) -> Result<(), ErrorKind> {
    Limit { most: builder.budget.unwrap_or(IR_INSTRUCTIONS.most), ..IR_INSTRUCTIONS }.check(count)
}

/// Whether an error says that code has grown too much.
pub(crate) fn is_growth(error: &ErrorKind) -> bool {
    let limits = [IR_INSTRUCTIONS, IR_OPERANDS, NESTING];
    matches!(error, ErrorKind::Limit { what, .. } if limits.iter().any(|limit| limit.what == *what))
}

/// Refuses a function that is being built, once it has grown past a limit.
#[inline]
pub(crate) fn check_growth(builder: &Builder) -> Result<(), ErrorKind> {
    check_instructions(builder, builder.next_value().index())?;
    IR_OPERANDS.check(builder.function().lists.len() + builder.saved_variables())?;
    NESTING.check(builder.deepest())
}

/// Refuses what a lowering has made, with the builder that it used.
pub(crate) fn check_lowered(builder: &Builder, program: &Program) -> Result<(), ErrorKind> {
    check_instructions(builder, program.main.insts.len())?;
    NESTING.check(builder.deepest())
}
