//! Instructions between lanes and between warps.

use super::common::*;

const VOTE_MODE: Field = bits(48, 2);

/// Which of a pair of operands are immediates: bit 0 for the first.
const SHUFFLE_IMMEDIATES: Field = bits(28, 2);
const LANE: Field = bits(20, 5).immediate();
const BOUNDS: Field = bits(34, 13).immediate();

const BARRIER_IMMEDIATES: Field = bit(44).then(43, 1);
const THREAD_COUNT: Field = bits(20, 12).immediate();
const BARRIER_MODE: Field = bits(32, 2).then(35, 2).through(variants!(BarrierMode:
    Sync Arrive ReduceCount Scan  Sync Arrive ReduceAnd Scan  Sync Arrive ReduceOr Scan  Sync Arrive _ Scan
));
/// By the predicate and the bit of the mode that uses one; other modes must have `PT`.
const BARRIER_PREDICATES: [u8; 32] = {
    let (mut table, mut predicate) = ([RESERVED; 32], 0);
    table[Predicate::TRUE.index as usize] = Predicate::TRUE.index;
    while predicate < 16 {
        table[16 + predicate] = predicate as u8;
        predicate += 1;
    }
    table
};
const BARRIER_STATE: Field = bits(32, 2);

const AT_MOST: Field = bit(29);

instructions! {
    /// Asks `predicate` of the active lanes. `dest` receives a bit for each lane where it holds.
    Vote "VOTE{mode} ({dest}, ){dest_predicate}, {predicate}" {
        dest: Register = DEST,
        dest_predicate: Predicate = QUERY_DEST,
        predicate: Predicate = PREDICATE,
        mode: VoteMode = VOTE_MODE,
    } forms {
        0x50d8,
    }

    /// Votes on clipping, for the `CSM` and `FCSM` condition codes.
    VoteVtg "VOTE.VTG{mode} {planes}" {
        mode: ClipVote = VOTE_MODE,
        /// The clip tests that count.
        planes: u32 = bits(20, 28),
    } forms {
        0x50e0,
    }

    /// Reads `a` in the lane that `b` and `mode` choose. Bits 0-4 of `c` clamp the lane and bits 8-12
    /// mask its segment; `dest_predicate` tells whether it was in range.
    Shfl "SHFL{mode} {dest_predicate}, {dest}, {a}, {b}, {c}" [NO_REUSE] {
        dest: Register = DEST,
        dest_predicate: Predicate = SIDE_DEST,
        a: Register = A,
        b: Source = B,
        c: Source = C,
        mode: ShuffleMode = bits(30, 2),
    } forms {
        0xef10 [Is(SHUFFLE_IMMEDIATES, 0)],
        0xef10 [Is(SHUFFLE_IMMEDIATES, 1)] { b: LANE },
        0xef10 [Is(SHUFFLE_IMMEDIATES, 2)] { c: BOUNDS },
        0xef10 [Is(SHUFFLE_IMMEDIATES, 3)] { b: LANE, c: BOUNDS },
    }

    /// A barrier among the warps of a workgroup.
    Bar "BAR{mode} {barrier}<{mode=.SYNC,.RED.POPC,.RED.AND,.RED.OR}{thread_count=0};, {thread_count}><{mode=.SYNC,.ARV}{predicate=PT};, {predicate}>" [Is(bit(34), 0)] {
        /// Which of the 16 barriers.
        barrier: Source = A,
        /// How many threads take part; zero for all.
        thread_count: Source = B,
        /// What a reduction or a scan works on.
        predicate: Predicate = PREDICATE.then(33, 1).through(&BARRIER_PREDICATES),
        mode: BarrierMode = BARRIER_MODE,
    } forms {
        0xf0a8 [Is(BARRIER_IMMEDIATES, 0)],
        0xf0a8 [Is(BARRIER_IMMEDIATES, 1)] { barrier: A.immediate() },
        0xf0a8 [Is(BARRIER_IMMEDIATES, 2)] { thread_count: THREAD_COUNT },
        0xf0a8 [Is(BARRIER_IMMEDIATES, 3)] { barrier: A.immediate(), thread_count: THREAD_COUNT },
    }

    /// Reads barrier state; after `BAR.RED`, its count into `dest` and its truth into `dest_predicate`.
    B2r "B2R{mode} {dest}<{mode=.BAR}, {barrier};(, {dest_predicate})>" {
        dest: Register = DEST,
        dest_predicate: Predicate = PT,
        /// The barrier, for [`BarrierState::Barrier`].
        barrier: u8 = ABSENT,
        mode: BarrierState = BARRIER_STATE,
    } forms {
        0xf0b8 [Is(BARRIER_STATE, 0)] { barrier: A },
        0xf0b8 [Is(BARRIER_STATE, 1), Is(A, 0xff)] { dest_predicate: QUERY_DEST },
        0xf0b8 [Is(BARRIER_STATE, 2), Is(A, 0xff)],
    }

    /// Writes barrier state.
    R2b "R2B{mode} {barrier}, {a}" [NO_REUSE] {
        a: Register = B,
        /// The barrier.
        barrier: u8 = bits(28, 4),
        mode: BarrierState = BARRIER_STATE,
    } forms {
        0xf0c0,
    }

    /// Waits for the warp's earlier instructions.
    Depbar "DEPBAR<{at_most=0}( {scoreboards});{at_most=1}.LE SB{scoreboard:0|1|2|3|4|5}, {pending}(, {scoreboards})>" {
        /// A bit for each scoreboard that must be empty.
        scoreboards: u8 = bits(0, 6).written(Notation::Set),
        /// Also waits until `scoreboard` counts no more than `pending`.
        at_most: bool = AT_MOST,
        /// See `at_most`.
        scoreboard: u8 = bits(26, 3).through(&[0, 1, 2, 3, 4, 5]),
        /// See `at_most`.
        pending: u8 = bits(20, 6),
    } forms {
        0xf0f0 [Is(AT_MOST, 0)] { scoreboard: ABSENT, pending: ABSENT },
        0xf0f0 [Is(AT_MOST, 1)],
    }

    /// Activates every lane of each quad that has an active one, until `RAM`.
    Sam "SAM" [Unguarded, SHORT_OPCODE] {} forms {
        0xe370,
    }

    /// Restores the lanes that were active before `SAM`.
    Ram "RAM" [Unguarded, SHORT_OPCODE] {} forms {
        0xe380,
    }
}
