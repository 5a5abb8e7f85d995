//! The `vary_deep_conditions` workaround.
//!
//! An older lavapipe looks for branches that depend only on a few uniforms. It follows every path from
//! the condition to its sources, and forgets where it has been. Arithmetic that uses each result twice
//! has exponentially many paths, so a few doubles in software keep it busy for ever.
//!
//! It gives up at the first source that may vary. So such a condition gets one as its first operand.

use heaviside_ir::{Builder, Function, Inst, Op, Program, Type, Value};

use super::loops::HiddenZero;
use super::{Context, splice};
use crate::ErrorKind;

/// The driver follows so many paths in about ten milliseconds.
const MOST_PATHS: u32 = 1 << 20;

/// The paths that the driver may follow from a value.
#[derive(Clone, Copy, Debug, Default)]
struct Paths {
    count: u32,
    /// Whether all end in uniforms and constants. If not, it stops after one operand's.
    is_uniform: bool,
}

/// The buffers that the pass reuses.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// By value.
    paths: Vec<Paths>,
    /// For each helper, the paths from its result.
    helpers: Vec<u32>,
    conditions: Vec<Value>,
}

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    if !context.profile.workarounds.vary_deep_conditions
        || !program.usage.ops.contains_any(&[Op::If, Op::Switch])
    {
        return Ok(false);
    }
    let mut scratch = std::mem::take(context.conditions);
    scratch.find_deep_conditions(program);
    let has_any = !scratch.conditions.is_empty();
    if has_any {
        let zero = HiddenZero::declare(program);
        let gaps = scratch.conditions.iter().map(|&it| (it.0 + 1..it.0 + 1, it));
        splice(context, program, program.main.insts.len() as u32, gaps, |copy, condition| {
            let (b, old) = (&mut *copy.b, copy.rewriter.get(condition));
            let zero = zero.compute(b);
            let new = match b.ty(old) {
                Type::Bool => Inst::new(Op::And, Type::Bool, [b.ieq(zero, Builder::ZERO), old]),
                _ => Inst::new(Op::BitOr, Type::U32, [zero, old]),
            };
            // Simplifying would put the operands in another order.
            copy.rewriter.set(condition, b.push(new));
        });
    }
    *context.conditions = scratch;
    Ok(has_any)
}

impl Scratch {
    fn find_deep_conditions(&mut self, program: &Program) {
        self.helpers.clear();
        for helper in &program.helpers {
            self.count_paths(helper);
            self.helpers.push(self.paths.iter().map(|paths| paths.count).max().unwrap_or(1));
        }
        self.count_paths(&program.main);
        let main = &program.main;
        let branches = main.insts.iter().filter(|inst| matches!(inst.op, Op::If | Op::Switch));
        let conditions = branches.map(|branch| branch.operand(0));
        self.conditions.clear();
        self.conditions.extend(conditions.filter(|it| self.paths[it.index()].count > MOST_PATHS));
        self.conditions.sort_unstable();
        self.conditions.dedup();
    }

    fn count_paths(&mut self, function: &Function) {
        self.paths.clear();
        for inst in &function.insts {
            let paths = match inst.op {
                Op::LoadInput => Paths::default(),
                op if op == Op::Call || op.behaviour().is_pure() => {
                    let operands = function.operands(inst).map(|it| self.paths[it.index()]);
                    let (sum, most, is_uniform) =
                        operands.fold((0u32, 1, true), |(sum, most, all), it| {
                            (sum.saturating_add(it.count), it.count.max(most), all && it.is_uniform)
                        });
                    let count = match op {
                        _ if !is_uniform => most,
                        Op::Call => most.saturating_mul(self.helpers[inst.callee()]),
                        _ => sum.max(1),
                    };
                    Paths { count, is_uniform }
                }
                _ => Paths::default(),
            };
            self.paths.push(paths);
        }
    }
}
