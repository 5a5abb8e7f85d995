//! Warp operations as the host's subgroup operations.

use heaviside_ir::{Builder, BuiltIn, Feature, Features, Inst, Op, Program, Stage, Type, Value};

use super::{EXCHANGES, LANES, QUAD, can_require_warps, quad, threads};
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
    /// Whether it may hold less than one.
    is_narrow: bool,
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
    let limits = &profile.limits;
    let [narrowest, widest] = [limits.min_subgroup_size, limits.max_subgroup_size]
        .map(|size| program.modes.subgroup_size.unwrap_or(size));
    let is_one_warp = program.stage == Stage::Compute && threads(program) <= LANES;
    let subgroups = Subgroups {
        stage: program.stage,
        ballot: is_present && subgroup_ballot,
        shuffle: is_present && subgroup_shuffle,
        quad: is_present && subgroup_quad && program.stage == Stage::Fragment,
        is_wide: widest > LANES && !is_one_warp,
        is_narrow: narrowest < LANES,
    };
    context.rewrite(program, |b, program, inst| {
        Ok(match inst.op {
            Op::WarpLane => Some(subgroups.lane(b, program)),
            Op::WarpBallot => Some(subgroups.ballot(b, program, inst.operand(0))),
            Op::WarpShuffle => Some(subgroups.shuffle(b, program, inst, LANES)),
            Op::QuadShuffle => Some(subgroups.shuffle(b, program, inst, QUAD)),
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
        let invocation = match self.stage {
            Stage::Compute if self.is_narrow => {
                program.load_built_in(b, BuiltIn::LocalInvocationIndex)
            }
            _ => self.invocation(b, program),
        };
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
        // Only in quad operations and derivatives does a host have to let helper lanes take part.
        if width == QUAD && self.stage == Stage::Fragment {
            return self.shuffle_in_quad(b, program, inst);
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
        if self.stage == Stage::Fragment { self.shuffle_in_quad(b, program, inst) } else { value }
    }

    /// Reads the fragment of the caller's quad that the low two bits of a lane name.
    fn shuffle_in_quad(self, b: &mut Builder, program: &mut Program, inst: Inst) -> Value {
        let (value, lane) = (inst.operand(0), inst.operand(1));
        let own = self.invocation(b, program);
        if !program.prefer(self.quad, Feature::SubgroupQuad) {
            return quad::shuffle(b, program, value, own, lane);
        }
        let read = |b: &mut Builder, op, lane: u32| {
            b.push(Inst::new(op, inst.ty, [value]).with_quad_lane(lane % QUAD))
        };
        let own = b.bit_and_imm(own, QUAD - 1);
        match (b.as_constant(lane), b.as_binary_with_constant(lane, Op::BitXor)) {
            (Some(lane), _) => read(b, Op::SubgroupQuadBroadcast, lane),
            (_, Some((start, flipped @ 1..QUAD))) if start == own => {
                read(b, Op::SubgroupQuadSwap, flipped)
            }
            _ => {
                let values = [0, 1, 2, 3].map(|lane| read(b, Op::SubgroupQuadBroadcast, lane));
                pick(b, values, lane)
            }
        }
    }
}
