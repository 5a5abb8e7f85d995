//! Ballots, votes and shuffles. Where a program has the guest's, its subgroups are warps.

use heaviside_ir::{Inst, Op};

use crate::lanes::Lanes;
use crate::{Bits, Fault, junk};

const QUAD_LANES: usize = 4;

/// The result in each active lane. `operand` gives an operand's value in every lane.
pub(crate) fn run<'a>(
    inst: &Inst,
    active: Lanes,
    operand: impl Fn(usize) -> &'a [Bits],
) -> Result<Vec<Bits>, Fault> {
    let votes = || active.filter(|lane| operand(0)[lane] != 0);
    let everywhere = |result: Bits| vec![result; active.len()];
    let shuffle = |source: &dyn Fn(usize) -> usize| {
        let read = |lane| if active.contains(lane) { operand(0)[lane] } else { junk(inst.ty) };
        active.iter().map(source).map(read).collect()
    };
    let in_quad = |lane: usize, place: usize| match place {
        ..QUAD_LANES => lane - lane % QUAD_LANES + place,
        _ => usize::MAX,
    };
    Ok(match inst.op {
        Op::WarpBallot | Op::SubgroupBallot => everywhere(votes().0),
        Op::WarpShuffle | Op::SubgroupShuffle => shuffle(&|lane| operand(1)[lane] as usize),
        Op::QuadShuffle => shuffle(&|lane| in_quad(lane, operand(1)[lane] as usize)),
        Op::SubgroupQuadBroadcast => shuffle(&|lane| in_quad(lane, inst.quad_lane() as usize)),
        Op::SubgroupQuadSwap => shuffle(&|lane| lane ^ inst.quad_lane() as usize),
        op => return Err(Fault::Unsupported(op)),
    })
}
