//! Warp operations as the host's subgroup operations.

use heaviside_ir::{Builder, BuiltIn, Feature, Features, Inst, Op, Program, Stage, Type, Value};

use super::{EXCHANGES, LANES, can_require_warps, quad};
use crate::ErrorKind;
use crate::lower::Context;
use crate::lower::vector_indices::pick;

/// What the host offers in one stage.
#[derive(Clone, Copy)]
struct Subgroups {
    stage: Stage,
    ballot: bool,
    shuffle: bool,
    quad: bool,
    /// Whether a subgroup may hold several warps.
    is_wide: bool,
}

pub(in crate::lower) fn map_to_subgroups(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let has_exchanges = program.usage.ops.contains_any(&EXCHANGES);
    if !has_exchanges && !program.usage.ops.contains(Op::WarpLane) {
        return Ok(false);
    }
    let profile = context.profile;
    let Features { subgroup_ballot, subgroup_shuffle, subgroup_quad, .. } = profile.features;
    let (is_present, key) = match program.stage {
        // Without exchanges, which the lockstep pass may have emulated, the lane follows from the thread's index.
        Stage::Compute => (has_exchanges, None),
        Stage::Fragment => {
            (profile.features.subgroups_in_fragment, Some(Feature::SubgroupsInFragment))
        }
        _ => (profile.features.subgroups_in_vertex_stages, Some(Feature::SubgroupsInVertexStages)),
    };
    if let Some(key) = key.filter(|_| !is_present) {
        program.fall_back(key);
    }
    if program.stage == Stage::Compute && has_exchanges && can_require_warps(program, profile) {
        program.modes.subgroup_size = Some(LANES);
    }
    program.modes.reconverges = has_exchanges && profile.features.maximal_reconvergence;
    let subgroups = Subgroups {
        stage: program.stage,
        ballot: is_present && subgroup_ballot,
        shuffle: is_present && subgroup_shuffle,
        quad: is_present && subgroup_quad && program.stage == Stage::Fragment,
        is_wide: program.modes.subgroup_size.unwrap_or(profile.limits.max_subgroup_size) > LANES,
    };
    context.rewrite(program, |b, program, inst| {
        Ok(match inst.op {
            Op::WarpLane => Some(subgroups.lane(b, program)),
            Op::WarpBallot => Some(subgroups.ballot(b, program, inst.operand(0))),
            Op::WarpShuffle => Some(subgroups.shuffle(b, program, inst, LANES)),
            Op::QuadShuffle => Some(subgroups.shuffle(b, program, inst, 4)),
            _ => None,
        })
    })
}

impl Subgroups {
    fn invocation(self, b: &mut Builder, program: &mut Program) -> Value {
        match self.stage {
            _ if self.ballot || self.shuffle || self.quad => {
                program.load_built_in(b, BuiltIn::SubgroupLocalInvocationId)
            }
            Stage::Compute => program.load_built_in(b, BuiltIn::LocalInvocationIndex),
            Stage::Fragment => quad::lane(b, program),
            _ => Builder::ZERO,
        }
    }

    fn lane(self, b: &mut Builder, program: &mut Program) -> Value {
        let invocation = self.invocation(b, program);
        b.bit_and_imm(invocation, LANES - 1)
    }

    fn ballot(self, b: &mut Builder, program: &mut Program, vote: Value) -> Value {
        if !self.ballot {
            // The warp has one active lane.
            program.fall_back(Feature::SubgroupBallot);
            let (bit, lane) = (b.bits_if(vote, 1), self.lane(b, program));
            return b.shl(bit, lane);
        }
        let ballot = b.push(Inst::new(Op::SubgroupBallot, Type::U32x4, [vote]));
        if !self.is_wide {
            return b.extract(ballot, 0);
        }
        let invocation = self.invocation(b, program);
        let warp = b.field(invocation, LANES.ilog2(), 2, false);
        b.pure(Inst::new(Op::ExtractDynamic, Type::U32, [ballot, warp]))
    }

    /// Reads a lane of the caller's group of `width` lanes.
    fn shuffle(self, b: &mut Builder, program: &mut Program, inst: Inst, width: u32) -> Value {
        let (value, lane) = (inst.operand(0), inst.operand(1));
        let broadcast = |b: &mut Builder, lane: u32| {
            b.push(Inst::new(Op::SubgroupQuadBroadcast, inst.ty, [value]).with_aux(lane as u16))
        };
        if let Some(lane) = b.as_constant(lane).filter(|_| width == 4 && self.quad) {
            return broadcast(b, lane % 4);
        }
        if self.shuffle {
            let invocation = if self.is_wide || width < LANES {
                self.invocation(b, program)
            } else {
                Builder::ZERO
            };
            let first = b.bit_and_imm(invocation, !(width - 1));
            let source = b.bit_or(first, lane);
            return b.push(Inst::new(Op::SubgroupShuffle, inst.ty, [value, source]));
        }
        program.fall_back(Feature::SubgroupShuffle);
        if width == LANES && (self.ballot || self.stage == Stage::Fragment) {
            program.approximate(
                b.address(),
                "the host has no shuffle here, so a lane outside the caller's quad cannot be read",
            );
        }
        match self.stage {
            Stage::Fragment if self.quad => {
                let values = [0, 1, 2, 3].map(|lane| broadcast(b, lane));
                pick(b, values, lane)
            }
            Stage::Fragment => {
                let own = self.invocation(b, program);
                quad::shuffle(b, program, value, own, lane)
            }
            _ => value,
        }
    }
}
