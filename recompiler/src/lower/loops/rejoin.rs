//! The `rejoin_after_loops` workaround: a subgroup barrier follows each loop.
//!
//! Where nothing else follows an inner loop, NVIDIA's compiler sends each lane that leaves it
//! straight on to the outer loop's next iteration, where a ballot or a shuffle then misses the others.

use heaviside_ir::{Api, Inst, Op, Profile, Program, Type};

use super::{after_phis, copy};
use crate::ErrorKind;
use crate::lower::Context;

const EXCHANGES: &[Op] =
    &[Op::SubgroupBallot, Op::SubgroupShuffle, Op::SubgroupQuadBroadcast, Op::SubgroupQuadSwap];

pub(in crate::lower) fn rejoin_lanes(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let Context { builder: b, rewriter, profile, .. } = context;
    let ops = &program.usage.ops;
    if !profile.workarounds.rejoin_after_loops
        || !has_subgroup_barrier(profile)
        || !ops.contains(Op::Loop)
        || !ops.contains_any(EXCHANGES)
    {
        return Ok(false);
    }
    let main = &mut program.main;
    rewriter.start(b, main, profile.optimize);
    let mut copied = 0;
    for (end, _) in main.iter().filter(|(_, inst)| inst.op == Op::EndLoop) {
        let after = after_phis(main, end);
        copy(rewriter, b, main, copied..after);
        copied = after;
        if b.is_reachable() {
            b.push(Inst::new(Op::SubgroupBarrier, Type::Void, []));
        }
    }
    copy(rewriter, b, main, copied..main.insts.len() as u32);
    b.finish(main);
    Ok(true)
}

/// The barrier came with Vulkan 1.1's subgroup operations. The older extensions, which have only
/// ballots, lack it.
fn has_subgroup_barrier(profile: &Profile) -> bool {
    profile.features.subgroup_shuffle
        || profile.features.subgroup_quad
        || profile.api == Api::Vulkan && profile.spirv_minor_version >= 3
}
