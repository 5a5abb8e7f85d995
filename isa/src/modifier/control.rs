//! Modifiers of flow, warp and barrier instructions.

modifiers! {
    /// A test of the condition codes.
    ConditionCode {
        False = 0 ".F",
        Less = 1 ".LT",
        Equal = 2 ".EQ",
        LessEqual = 3 ".LE",
        Greater = 4 ".GT",
        NotEqual = 5 ".NE",
        GreaterEqual = 6 ".GE",
        Ordered = 7 ".NUM",
        Unordered = 8 ".NAN",
        LessUnordered = 9 ".LTU",
        EqualUnordered = 10 ".EQU",
        LessEqualUnordered = 11 ".LEU",
        GreaterUnordered = 12 ".GTU",
        NotEqualUnordered = 13 ".NEU",
        GreaterEqualUnordered = 14 ".GEU",
        True = 15 ".T",
        NoOverflow = 16 ".OFF",
        Lower = 17 ".LO",
        NoSign = 18 ".SFF",
        LowerSame = 19 ".LS",
        Higher = 20 ".HI",
        Sign = 21 ".SFT",
        HigherSame = 22 ".HS",
        Overflow = 23 ".OFT",
        ClipAccept = 24 ".CSM_TA",
        ClipReject = 25 ".CSM_TR",
        ClipMixed = 26 ".CSM_MX",
        FrustumClipAccept = 27 ".FCSM_TA",
        FrustumClipReject = 28 ".FCSM_TR",
        FrustumClipMixed = 29 ".FCSM_MX",
        ResultLessEqual = 30 ".RLE",
        ResultGreater = 31 ".RGT",
    }

    /// What `VOTE` asks of the active lanes.
    VoteMode {
        All = 0 ".ALL",
        Any = 1 ".ANY",
        Equal = 2 ".EQ",
    }

    /// Which trivial clipping outcomes `VOTE.VTG` looks for.
    ClipVote {
        Reject = 0 ".R",
        Accept = 1 ".A",
        Both = 2 ".RA",
    }

    /// How `SHFL` finds the lane to read.
    ShuffleMode {
        Index = 0 ".IDX",
        Up = 1 ".UP",
        Down = 2 ".DOWN",
        Butterfly = 3 ".BFLY",
    }

    /// What `BAR` does. `B2R.RESULT` reads the result of a reduction or scan.
    BarrierMode {
        Sync = 0 ".SYNC",
        Arrive = 1 ".ARV",
        ReduceCount = 2 ".RED.POPC",
        Scan = 3 ".SCAN",
        ReduceAnd = 4 ".RED.AND",
        ReduceOr = 5 ".RED.OR",
    }

    /// The barrier state that `B2R` and `R2B` move.
    BarrierState {
        Barrier = 0 "(.BAR)",
        Result = 1 ".RESULT",
        Warp = 2 ".WARP",
    }

    /// The kind of a breakpoint.
    BreakpointMode {
        DrainIllegal = 0 ".DRAIN_ILLEGAL",
        Call = 1 ".CAL",
        Pause = 2 ".PAUSE",
        Trap = 3 ".TRAP",
        Interrupt = 4 ".INT",
        Drain = 5 ".DRAIN",
    }

    /// How a trap handler returns.
    TrapReturn {
        Resume = 0 "",
        Terminate = 1 ".TERMINATE",
        FallThrough = 2 ".FALLTHROUGH",
        Preempted = 3 ".PREEMPTED",
    }
}
