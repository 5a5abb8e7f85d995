//! Barriers, and the reductions that ride on them.

use heaviside_ir::{Atomic, Buffer, Builder, Inst, Op, Source, Space, Stage, Type, Value};
use heaviside_isa::{BarrierMode, BarrierState, op};

use crate::ErrorKind;
use crate::lift::operands::vars;
use crate::lift::{Lifted, Lifter};

const SAVES_STATE: ErrorKind =
    ErrorKind::Refused("only a trap handler saves and restores barriers");

impl Lifter<'_> {
    pub(in crate::lift) fn bar(&mut self, op: op::Bar) -> Lifted {
        let is_plain = matches!(op.mode, BarrierMode::Sync | BarrierMode::Arrive);
        if self.stage != Stage::Compute {
            if !is_plain {
                return Err(ErrorKind::Invalid("only a workgroup can reduce at a barrier"));
            }
            if self.stage == Stage::TessControl {
                self.flush_outputs();
                self.barrier();
            }
            return Ok(());
        }
        let count = self.source(op.thread_count);
        let is_everyone = self.b.as_constant(count).is_some_and(|count| {
            count == 0
                || u64::from(count)
                    >= self
                        .guest
                        .workgroup_size()
                        .map(u64::from)
                        .into_iter()
                        .fold(1, u64::saturating_mul)
        });
        if !is_everyone || op.mode == BarrierMode::Arrive {
            self.approximate(
                "a barrier for some warps, or one that does not wait, holds the whole workgroup",
            );
        }
        self.barrier();
        if is_plain {
            return Ok(());
        }
        if op.mode == BarrierMode::Scan {
            self.approximate(
                "BAR.SCAN counts the whole workgroup, not the warps that came earlier",
            );
        }
        let predicate = self.predicate(op.predicate);
        let counted = self.b.not_if(predicate, op.mode == BarrierMode::ReduceAnd);
        let count = self.count_in_workgroup(counted);
        let result = match op.mode {
            BarrierMode::ReduceAnd | BarrierMode::ReduceOr => {
                let is_none = self.b.ieq(count, Builder::ZERO);
                let holds = self.b.not_if(is_none, op.mode == BarrierMode::ReduceOr);
                self.b.bits_if(holds, u32::MAX)
            }
            _ => count,
        };
        self.b.set(vars::BARRIER_RESULT, result);
        Ok(())
    }

    fn barrier(&mut self) {
        self.b.push(Inst::new(Op::Barrier, Type::Void, []));
    }

    /// The number of lanes in which a condition holds. A barrier must come before, so that no lane
    /// still reads the last count.
    fn count_in_workgroup(&mut self, condition: Value) -> Value {
        let counter = *self.scratch.warp.counter.get_or_insert_with(|| {
            self.program.add_buffer(Buffer::new(Space::Shared, Source::Internal, Type::U32.bytes()))
        });
        let update = |atomic: Atomic, operand| {
            Inst::new(Op::Atomic, Type::U32, [Builder::ZERO, operand])
                .with_buffer(counter)
                .with_atomic(atomic)
        };
        self.b.push(update(Atomic::Exchange, Builder::ZERO));
        self.barrier();
        let vote = self.b.bits_if(condition, 1);
        self.b.push(update(Atomic::IAdd, vote));
        self.barrier();
        self.b.push(Inst::new(Op::Load, Type::U32, [Builder::ZERO]).with_buffer(counter))
    }

    pub(in crate::lift) fn b2r(&mut self, op: op::B2r) -> Lifted {
        if op.mode != BarrierState::Result {
            return Err(SAVES_STATE);
        }
        let result = self.b.get(vars::BARRIER_RESULT).present().unwrap_or(Builder::ZERO);
        let holds = self.b.ine(result, Builder::ZERO);
        self.set_register(op.dest, result);
        self.set_predicate(op.dest_predicate, holds);
        Ok(())
    }

    pub(in crate::lift) fn r2b(&mut self, op: op::R2b) -> Lifted {
        if op.mode != BarrierState::Result {
            return Err(SAVES_STATE);
        }
        self.b.set(vars::BARRIER_RESULT, self.register(op.a));
        Ok(())
    }
}
