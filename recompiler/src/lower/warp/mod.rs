//! Gives the guest's 32-lane warps and its barriers their meaning on any host.
//!
//! Wider subgroups are cut into warps. In a compute program, those too narrow for the lanes that
//! exchange are replaced by shared memory.
//! In other stages the guest cannot choose which lanes share a warp, so a narrow subgroup
//! is simply a warp with few lanes active.

mod exchange;
mod lockstep;
mod quad;
mod schedule;
mod subgroup;
mod uniformity;

use heaviside_ir::{Feature, Op, Profile, Program, Stage};

pub(super) use self::subgroup::map_to_subgroups;
use self::uniformity::Uniformity;
use super::Context;
use crate::ErrorKind;

const LANES: u32 = 32;
const QUAD: u32 = 4;
/// The operations through which lanes see each other.
const EXCHANGES: [Op; 3] = [Op::WarpBallot, Op::WarpShuffle, Op::QuadShuffle];

/// The buffers that these passes reuse.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    uniformity: uniformity::Uniformity,
    schedule: schedule::Schedule,
    lockstep: lockstep::State,
}

/// The feature for want of which a compute program's warps must be emulated, if there is one.
fn missing_for_warps(program: &Program, profile: &Profile) -> Option<Feature> {
    let (features, ops) = (&profile.features, &program.usage.ops);
    if !ops.contains_any(&EXCHANGES) {
        None
    } else if ops.contains(Op::WarpBallot) && !features.subgroup_ballot {
        Some(Feature::SubgroupBallot)
    } else if ops.contains_any(&[Op::WarpShuffle, Op::QuadShuffle]) && !features.subgroup_shuffle {
        Some(Feature::SubgroupShuffle)
    } else if profile.limits.min_subgroup_size < lanes_that_exchange(program)
        && !can_require_warps(program, profile)
    {
        Some(Feature::SubgroupSizeControl)
    } else {
        None
    }
}

/// The most neighbouring threads of a compute program that see each other. A subgroup that holds
/// so many can stand in for their warp.
fn lanes_that_exchange(program: &Program) -> u32 {
    let is_in_quads = !program.usage.ops.contains_any(&[Op::WarpBallot, Op::WarpShuffle]);
    threads(program).min(if is_in_quads { QUAD } else { LANES })
}

fn threads(program: &Program) -> u32 {
    program.modes.workgroup_size.into_iter().fold(1, u32::saturating_mul)
}

/// Full subgroups can be required only if they divide the workgroup's width.
fn can_require_warps(program: &Program, profile: &Profile) -> bool {
    let sizes = profile.limits.min_subgroup_size..=profile.limits.max_subgroup_size;
    profile.features.subgroup_size_control
        && sizes.contains(&LANES)
        && program.modes.workgroup_size[0].is_multiple_of(LANES)
}

/// Makes every lane of a workgroup reach each barrier together, as hosts demand and guests do not,
/// and emulates warps with such barriers where the host's subgroups cannot stand in.
pub(super) fn run_in_lockstep(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if program.stage != Stage::Compute {
        return Ok(false);
    }
    let missing = missing_for_warps(program, context.profile);
    let uniformity = &mut context.warp.uniformity;
    let ops = &program.usage.ops;
    if let Some(feature) = missing {
        // Only its loops need to know where the lanes are together.
        if ops.contains(Op::Loop) {
            uniformity.compute(program);
        }
        program.fall_back(feature);
    } else if ops.contains(Op::Barrier) && ops.contains_any(&[Op::If, Op::Switch]) {
        uniformity.compute(program);
        if uniformity.are_barriers_converged() {
            return Ok(false);
        }
    } else {
        return Ok(false);
    }
    rewrite_in_lockstep(context, program, missing.is_some())?;
    Ok(true)
}

/// Finds where a program's invocations are together.
pub(super) fn uniformity_of<'a>(context: &'a mut Context<'_>, program: &Program) -> &'a Uniformity {
    context.warp.uniformity.compute(program);
    &context.warp.uniformity
}

/// Takes a control stage's barriers out of its branches, and from behind its exits. All invocations
/// must run each loop that holds a barrier or an exit alike.
pub(super) fn bring_to_barriers(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<(), ErrorKind> {
    context.warp.uniformity.compute(program);
    rewrite_in_lockstep(context, program, false)
}

fn rewrite_in_lockstep(
    context: &mut Context<'_>,
    program: &mut Program,
    emulates_warps: bool,
) -> Result<(), ErrorKind> {
    let Scratch { uniformity, schedule, lockstep } = context.warp;
    schedule.compute(&program.main, emulates_warps);
    if let Some(address) =
        schedule.unmatched_barrier.and_then(|barrier| program.main.address(barrier))
    {
        program.approximate(address, "barriers in different arms of a branch run one arm after the other when a loop holds one");
    }
    lockstep.rewrite(
        context.builder,
        context.rewriter,
        program,
        schedule,
        uniformity,
        context.profile.optimize,
    )
}
